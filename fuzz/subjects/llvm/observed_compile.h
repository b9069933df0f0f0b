#pragma once

#include "fuzz/formats/ll/run_line.h"
#include "fuzz/subjects/llvm/outcome.h"
#include "verifier/mir/snapshots.h"

// llc with the plug-in loaded, and the verdicts on what the plug-in has seen.
namespace regproof::fuzz::llvm {

/// A module, and how llc is to compile it.
struct Kernel {
  std::string bytes; ///< LLVM IR, as text or bitcode, or MIR.
  bool is_mir = false;
  Words options;
};

/// Runs llc without the plug-in, and with its output on standard output.
Finished compile_plainly(const Llc& llc, const Kernel& kernel);

Kernel without_verifiers(Kernel kernel);
Kernel with_verifiers(Kernel kernel);

/// Whether it is `-run-pass`, or says where to start or stop.
bool chooses_passes(const std::string& option);
/// `greedy` for `greedy,1`.
std::string without_instance(std::string_view pass);

/// What the plug-in is asked for, beyond the first and the last snapshot of each function.
struct PluginRequest {
  Words every_pass; ///< The numbers of the only functions to print, after each pass.
  bool events = false;
  /// If there are any, it prints no snapshot, and the output is llc's own with these comments.
  Words marks;
};

/// LLVM's verifiers stay off, since they object to the numbers that the plug-in gives instructions.
Finished run_observed(const Llc& llc, const Kernel& kernel, const PluginRequest& request);

struct ObservedFunction : mir::CompileJudgement {
  std::string name;
  std::string number; ///< In its module.
  bool is_complete = false;
  std::string events;
  bool follows_undefined_insert = false; ///< The coalescer is guilty, and had one to join.
};

struct Observation {
  std::vector<ObservedFunction> functions; ///< As far as llc has got.
  Finished exit;                           ///< Its output is the snapshots.
};

/// A fault is blamed on the last pass.
Observation observe(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                    const PluginRequest& request = {});

/// It names no pass.
LlcResult result_of(const mir::Judgement& judgement);
LlcResult result_of(const ObservedFunction& function);

} // namespace regproof::fuzz::llvm
