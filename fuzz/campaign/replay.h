#pragma once

#include "fuzz/campaign/worker.h"
#include "fuzz/io/machine_choice.h"

#include <map>

namespace regproof::fuzz {

/// Runs inputs through one harness, in another process that is replaced whenever it dies. A crash,
/// a hang or too much memory is a verdict like any other.
class Replayer {
public:
  /// The limits are for inputs of the size that fuzzing makes, and grow with larger ones.
  Replayer(HarnessProgram harness, const InputLimits& limits)
      : harness_(std::move(harness)), limits_(limits) {}

  /// Throws `UserError` if the harness cannot run, and `Interrupted`.
  Verdict run(std::string_view input);

  [[nodiscard]] const HarnessProgram& harness() const { return harness_; }

private:
  HarnessProgram harness_;
  InputLimits limits_;
  size_t scale_ = 1; ///< Of the worker's limits.
  std::unique_ptr<Worker> worker_;
};

struct Replayed {
  HarnessProgram harness;
  std::string input; ///< As that harness got it.
  std::optional<Failure> failure;
};

/// Replays files, each through the harness that it is for.
class FileReplayer {
public:
  /// `harness` is for `find_harness`, and outranks what a file says; it may be empty.
  FileReplayer(std::string harness, const MachineChoice& machine, const InputLimits& limits)
      : chosen_harness_(std::move(harness)), machine_(machine), limits_(limits) {}

  /// Sends every file to `harness`.
  void choose(const HarnessProgram& harness) {
    chosen_harness_ = harness.name;
    replayers_.try_emplace(harness.name, harness, limits_);
  }

  /// Takes a saved finding, a raw libFuzzer artifact or corpus entry, a program or an ACO dump.
  /// Throws `UserError` for a file that no harness accepts.
  Replayed replay(const std::string& path);

private:
  std::optional<Replayed> try_each(const std::vector<std::string>& names, std::string_view input);

  std::string chosen_harness_;
  MachineChoice machine_;
  InputLimits limits_;
  std::map<std::string, Replayer> replayers_;
};

/// `path` itself, or for a folder the reproducers anywhere below it, sorted.
std::vector<std::string> list_reproducers(const std::string& path);

} // namespace regproof::fuzz
