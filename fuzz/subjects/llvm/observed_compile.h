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

struct ObservedFunction : mir::CompileJudgement {
  std::string name;
  std::string number; ///< In its module.
};

struct Observation {
  std::vector<ObservedFunction> functions; ///< As far as llc has got.
  Finished exit;                           ///< Its output is the snapshots.
};

/// LLVM's verifiers stay off, since they object to the numbers that the plug-in gives instructions.
/// A fault is blamed on the last pass.
Observation observe(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options);

/// Compiles again with a snapshot after each pass, to name the guilty one for each faulty function.
void blame_passes(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                  std::span<ObservedFunction> functions);

/// For a function that is faulty, or else right.
LlcResult result_of(const mir::Judgement& judgement, std::string_view pass);

} // namespace regproof::fuzz::llvm
