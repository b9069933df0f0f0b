#pragma once

#include "fuzz/formats/mir/case.h"
#include "fuzz/os/watchdog.h"

#include <string>
#include <vector>

namespace regproof::fuzz::llvm {

struct Plugin {
  std::string path;
  std::string trouble; ///< If not empty, why llc has none.
};

struct Llc {
  std::string path;
  std::string version; ///< Such as `22.1.8`.
  unsigned major = 0;
  InputLimits limits; ///< For one function.
  Plugin plugin;

  /// What a campaign folder calls it, such as `llc-22`.
  [[nodiscard]] std::string name() const;
};

/// `name` is a path, or is looked up as the shell would. Throws `UserError` unless it is an llc
/// with the AMDGPU back end.
Llc find_llc(const std::string& name, const InputLimits& limits);

/// The program that the RUN line names, if it is a plain `llc` or `llc-N`. Nothing else in a file
/// is ever run.
std::optional<std::string> stated_llc(std::string_view text);

/// Those that change code, from the first pass to the last rewriter, as `-stop-after` takes
/// them.
std::vector<std::string> passes_of(const Llc& llc, const LlcOptions& options);

std::vector<std::string> command_line(const Llc& llc, const LlcOptions& options);

/// Runs one process on `text`, whose time limit grows with `functions`. Throws `Interrupted`.
Finished run_llc(const Llc& llc, const LlcOptions& options, std::string_view text,
                 size_t functions);

} // namespace regproof::fuzz::llvm
