#pragma once

#include "fuzz/campaign/shrink.h"
#include "fuzz/cli/results.h"
#include "fuzz/llvm/campaign.h"

#include <CLI/CLI.hpp>

// What the commands do with MIR and llc.
namespace regproof::cli {

/// The features of the MIR generator that `--on` and `--off` have named.
struct MirFeatures {
  fuzz::llvm::Switches switches{};
  std::string only_in_rp; ///< A name given that only one of the two generators knows.
  std::string only_in_mir;

  /// Throws `fuzz::UserError` if a name is not one of the generator in use.
  void require_known(bool mir) const;
};

/// `--llc`, which excludes `--harness` and `--allocator`.
CLI::Option* add_llc_option(CLI::App& app, std::optional<std::string>& llc);

fuzz::llvm::Request mir_request(const MirFeatures& features, const fuzz::MachineChoice& machine);

void generate_mir(fuzz::llvm::Request request, const fuzz::MachineChoice& machine,
                  const std::string& output, Results& results);

/// Says how the CPU time of this process and its children was shared.
void add_cpu_times(Results& results);

/// Whether `replay` and `reduce` give the file to llc.
bool is_for_llc(const std::string& path, const std::optional<std::string>& llc);

struct LlcChoice {
  std::optional<std::string> llc;
  fuzz::MachineChoice machine;
  fuzz::InputLimits limits;
};

/// Adds the finding if there is one, and says whether there was.
bool replay_mir(const std::string& path, const LlcChoice& choice, Results& results);

struct ReducedMir {
  fuzz::Failure failure;
  fuzz::Shrunk shrunk;
};
ReducedMir reduce_mir(const std::string& path, const LlcChoice& choice, fuzz::Seconds time);

} // namespace regproof::cli
