#pragma once

#include "fuzz/campaign/replay.h"

namespace regproof::fuzz {

struct Shrunk {
  std::string input;                  ///< The original, if nothing smaller will do.
  std::optional<size_t> instructions; ///< If it was shrunk as a program.
  uint64_t tries = 0;
  bool finished = false; ///< No edit helps any more; otherwise time ran out or the user stopped it.
};

/// Shrinks an input that `interesting` accepts: a valid program as a program, a `CopyCase` by its
/// entries, and anything else by lines and bytes.
Shrunk shrink(const std::string& input, const std::function<bool(const std::string&)>& interesting,
              Seconds budget);

/// Keeps the signature of `failure`, whose message becomes that of the result.
Shrunk shrink_failure(const HarnessProgram& harness, const std::string& input, Failure& failure,
                      const InputLimits& limits, Seconds budget);

/// The bytes of a file, or `.rp` text if it is a dump to be read or is put on another machine.
std::string text_to_shrink(const std::string& path, const MachineChoice& machine);

/// The user's own predicate: a shell command that exits with 0 for an interesting file. The file's
/// name replaces each `{}` and is `$1`; a command that has neither gets it as a last argument.
class TestCommand {
public:
  TestCommand(std::string command, Seconds timeout);
  TestCommand(const TestCommand&) = delete;
  TestCommand& operator=(const TestCommand&) = delete;
  ~TestCommand();

  /// A command that runs out of time says no. Throws `Interrupted`.
  bool operator()(const std::string& candidate) const;
  /// If the command says no: how it ended. The user then gets to see its standard error.
  [[nodiscard]] std::optional<std::string> objection(const std::string& input) const;

private:
  [[nodiscard]] std::optional<int> run(const std::string& candidate, int errors) const;

  std::string script_;
  Seconds timeout_;
  std::string folder_;
};

} // namespace regproof::fuzz
