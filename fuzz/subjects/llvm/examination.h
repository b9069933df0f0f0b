#pragma once

#include "fuzz/subjects/llvm/observed_compile.h"

// One case, compiled alone with LLVM's verifiers and without.
namespace regproof::fuzz::llvm {

struct Examination {
  LlcResult verdict;
  /// Where the verdict is an objection of LLVM's verifier: what happens when that is off.
  std::optional<LlcResult> unverified;
  bool verifiers_object = false;

  [[nodiscard]] Failure failure() const;
  /// Whether a reduction of `original` may go on from here.
  [[nodiscard]] bool keeps(const Examination& original) const;
  /// Without a reproducer.
  [[nodiscard]] Verdict as_verdict() const;
};

/// An objection is a symptom of wrong code, and of any other fault of its own pass.
Examination combine(LlcResult verified, LlcResult unverified);

/// Ends the compile where the plug-in stops watching, unless the options end it.
Kernel within_span(Kernel kernel);

/// What has become of the first function that is faulty, or else not proved. Needs the plug-in.
LlcResult outcome_of(const Observation& seen);

Examination examine_kernel(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options);

} // namespace regproof::fuzz::llvm
