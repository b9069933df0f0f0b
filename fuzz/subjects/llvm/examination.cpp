#include "fuzz/subjects/llvm/examination.h"

#include "fuzz/subjects/llvm/blame.h"

#include <algorithm>

namespace regproof::fuzz::llvm {

Failure Examination::failure() const {
  Failure failure{std::string(name_of(verdict.outcome)), verdict.signature(), verdict.message};
  if (unverified && unverified->is_fault()) {
    failure.message += "\nWith the verifiers off, " + unverified->message;
  } else if (unverified) {
    failure.message += unverified->outcome == LlcOutcome::passed
                           ? "\nWith the verifiers off, the output is right."
                           : "\nWith the verifiers off, the output is not judged.";
  }
  return failure;
}

bool Examination::keeps(const Examination& original) const {
  return verdict.is_fault() && failure().signature == original.failure().signature &&
         (original.verifiers_object || !verifiers_object);
}

Verdict Examination::as_verdict() const {
  return {.accepted = verdict.outcome < LlcOutcome::invalid_input,
          .failure = verdict.is_fault() ? std::optional(failure()) : std::nullopt,
          .refused = verdict.is_refusal(),
          .unjudged = verdict.outcome == LlcOutcome::not_proved ? verdict.message : "",
          .evidence = verdict.evidence};
}

Examination combine(LlcResult verified, LlcResult unverified) {
  const bool objects = verified.outcome == LlcOutcome::verifier;
  if (unverified.outcome == LlcOutcome::wrong_code) {
    unverified.message += objects               ? '\n' + verified.message
                          : verified.is_fault() ? "\nWith LLVM's verifiers, " + verified.message
                                                : "\nLLVM's verifiers accept it.";
    return {std::move(unverified), std::nullopt, verified.is_fault()};
  }
  if (unverified.is_refusal() || !verified.is_fault() ||
      (unverified.is_fault() && (!objects || verified.pass == unverified.pass))) {
    return {std::move(unverified)};
  }
  if (objects) {
    return {std::move(verified), std::move(unverified), true};
  }
  return {std::move(verified)};
}

Kernel within_span(Kernel kernel) {
  const auto has = [&kernel](std::string_view name) {
    return find_option(kernel.options, name) != nullptr;
  };
  if (!has("-run-pass") && !has("-stop-before") && !has("-stop-after")) {
    const bool is_optimized = std::ranges::count(kernel.options, "-O0") == 0;
    kernel.options.insert(kernel.options.end(), {is_optimized ? "-stop-after=machine-cp"
                                                              : "-stop-after=si-fix-vgpr-copies",
                                                 "-filetype=null"});
  }
  return kernel;
}

LlcResult outcome_of(const Observation& seen) {
  if (!seen.exit.succeeded()) {
    LlcResult result = explain(seen.exit).verdict;
    // What goes wrong in the selection of instructions is no concern of ours.
    const bool is_in_span = !seen.functions.empty() && !seen.functions.back().is_complete;
    return is_in_span || result.is_refusal() || result.outcome == LlcOutcome::invalid_input
               ? result
               : LlcResult{LlcOutcome::not_selected};
  }
  const auto worst = std::ranges::max_element(seen.functions, {}, &ObservedFunction::standing);
  return worst == seen.functions.end()
             ? LlcResult{LlcOutcome::not_proved, "", "",
                         "llc has run none of the passes from SSA form to machine-cp"}
             : result_of(*worst);
}

Examination examine_kernel(const Llc& llc, const Kernel& whole, const mir::JudgeOptions& options) {
  const Kernel kernel = within_span(whole);
  Observation seen = observe(llc, kernel, options);
  if (seen.exit.succeeded()) {
    blame_passes(llc, kernel, options, seen.functions);
  }
  LlcResult unverified = outcome_of(seen);
  if (unverified.is_refusal()) {
    return {std::move(unverified)};
  }
  const Finished exit = compile_plainly(llc, with_verifiers(kernel));
  LlcResult verified = exit.succeeded() ? LlcResult{LlcOutcome::passed} : explain(exit).verdict;
  if (verified.outcome == LlcOutcome::not_selected ||
      (verified.outcome == LlcOutcome::verifier && verified.is_before_span())) {
    return {{LlcOutcome::not_selected}};
  }
  return combine(std::move(verified), std::move(unverified));
}

} // namespace regproof::fuzz::llvm
