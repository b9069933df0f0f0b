#pragma once

#include "fuzz/core/settings.h"
#include "fuzz/core/verdict.h"
#include "verifier/mir/standing.h"

#include <functional>

// A compiler that is watched while it compiles a user's own file.
namespace regproof::fuzz {

struct KernelRequest {
  Machine machine;
  InputLimits limits{.timeout = Seconds(600), .memory_mib = 4096}; ///< For one file.
  verifier::RuleSet allowed;
  std::optional<unsigned> runs;     ///< Executions of a function that is proved.
  std::vector<std::string> options; ///< For the compiler. They outrank those of the file.
};

struct FunctionVerdict {
  std::string name;
  verifier::mir::Standing standing{};
  std::string reason; ///< Why it is not proved.
  double reached = 1; ///< The share of its instructions that execution has run.
  size_t instructions = 0;
  size_t allowed = 0; ///< Findings that were left out.
};

struct KernelFinding {
  Failure failure;
  std::string function; ///< Empty if the compiler names none, and likewise the pass.
  std::string pass;
  std::optional<unsigned> lane;
  Evidence evidence;
};

struct KernelVerdict {
  std::vector<FunctionVerdict> functions;
  std::vector<KernelFinding> findings;
  std::string unjudged; ///< If not empty, why the file may have more functions than these.
  std::string error;    ///< If not empty, why the compiler refuses the file.
  std::vector<std::string> warnings;
};

struct KernelChecker {
  std::string title;
  std::vector<std::string_view> extensions; ///< Of the files to take from a folder.
  /// Throws `UserError`.
  std::function<KernelVerdict(const std::string& path)> check;
};

} // namespace regproof::fuzz
