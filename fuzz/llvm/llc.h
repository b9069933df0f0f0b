#pragma once

#include "fuzz/campaign/worker.h"
#include "verifier/mir/function.h"

#include <string>
#include <vector>

namespace regproof::fuzz::llvm {

struct Llc {
  std::string path;
  std::string version; ///< Such as `22.1.8`.
  unsigned major = 0;
  InputLimits limits; ///< For one function.

  /// What a campaign folder calls it, such as `llc-22`.
  [[nodiscard]] std::string harness() const;
};

/// `name` is a path, or is looked up as the shell would. Throws `UserError` unless it is an llc
/// with the AMDGPU back end.
Llc find_llc(const std::string& name, const InputLimits& limits);

/// What llc is asked to do.
struct Pipeline {
  std::string processor;
  std::string attributes; ///< For `-mattr`.
  ir::Target target;
  std::string start_before = "detect-dead-lanes";
  std::string stop_after; ///< By default, the last rewriter.
  bool scheduler = false;
  bool verifiers = false;
};

Pipeline pipeline_for(ir::Target target);

/// The options in the comments of a file, such as its RUN line, laid over `pipeline_for`. `target`
/// outranks the file. Throws `ir::InputError`.
Pipeline stated_pipeline(std::string_view text, std::optional<ir::Target> target);

/// The program that the RUN line names, if it is a plain `llc` or `llc-N`. Nothing else in a file
/// is ever run.
std::optional<std::string> stated_llc(std::string_view text);

/// Those that change code, from the pipeline's start to the last rewriter, as `-stop-after` takes
/// them.
std::vector<std::string> passes_of(const Llc& llc, const Pipeline& pipeline);

/// The line for LLVM's test runner, without its end. `program` stands for llc.
std::string run_line(std::string_view program, const Llc& llc, const Pipeline& pipeline);

/// The function, under a RUN line that states its processor and holds for any version.
std::string print_input(const verifier::mir::Function& function, const Pipeline& pipeline);

struct LlcExit {
  enum class Limit : uint8_t { kept, time, memory };

  int status = 0; ///< As `waitpid` gives it.
  Limit limit = Limit::kept;
  std::string output;
  std::string errors;
};

/// Runs one process on `text`, whose time limit grows with `functions`. Throws `Interrupted`.
LlcExit run_llc(const Llc& llc, const Pipeline& pipeline, std::string_view text, size_t functions);

} // namespace regproof::fuzz::llvm
