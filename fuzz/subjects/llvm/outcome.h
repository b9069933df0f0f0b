#pragma once

#include "fuzz/subjects/llvm/llc.h"

namespace regproof::fuzz::llvm {

/// What became of one function in one run of llc.
enum class LlcOutcome : uint8_t {
  passed,
  out_of_registers, ///< The cap was too tight, which is no fault.
  not_selected,     ///< llc has failed before the passes that are judged.
  not_proved,       ///< No execution goes wrong, but that is no pass.
  not_run,
  wrong_code,  ///< An execution of the output goes wrong.
  wrong_claim, ///< It does only if `killed`, `dead` and added implicit defs are believed.
  constraint,  ///< The values are right, but a place is not.
  verifier,    ///< One of LLVM's own verifiers objected.
  crash,
  timeout,
  out_of_memory,
  invalid_input,
  unread_output,
};

constexpr auto kOutcomeNames = std::to_array<std::string_view>(
    {"passed", "out-of-registers", "not-selected", "not-proved", "not-run", "wrong-code",
     "wrong-claim", "constraint", "verifier", "crash", "timeout", "out-of-memory", "invalid-input",
     "unread-output"});
static_assert(kOutcomeNames.size() == static_cast<size_t>(LlcOutcome::unread_output) + 1);

constexpr std::string_view name_of(LlcOutcome outcome) {
  return kOutcomeNames[static_cast<size_t>(outcome)];
}

/// One wrong interval draws any of many complaints, and any shape of wrong code.
constexpr std::string_view kLiveInterval = "live-interval";

/// The first pass that has live intervals, and hands them on.
constexpr std::string_view kCoalescer = "register-coalescer";

struct LlcResult {
  LlcOutcome outcome = LlcOutcome::not_run;
  std::string pass;   ///< As `-run-pass` spells it; empty if it is not known.
  std::string detail; ///< Tells faults of one pass apart.
  std::string message;
  Evidence evidence;
  std::vector<std::string> carriers; ///< The input's registers for the value that is lost.

  [[nodiscard]] bool is_judged_wrong() const {
    return outcome >= LlcOutcome::wrong_code && outcome <= LlcOutcome::constraint;
  }
  [[nodiscard]] bool is_fault() const { return outcome > LlcOutcome::not_run; }
  [[nodiscard]] bool is_refusal() const {
    return outcome == LlcOutcome::out_of_registers || outcome == LlcOutcome::not_selected;
  }
  [[nodiscard]] bool ends_llc() const {
    return outcome >= LlcOutcome::verifier && outcome <= LlcOutcome::out_of_memory;
  }
  /// Whether it may turn out as `wanted`, once a pass is blamed. That can only make it graver.
  [[nodiscard]] bool may_be(const LlcResult& wanted) const;
  [[nodiscard]] bool is_of_liveness() const {
    return outcome == LlcOutcome::verifier && detail == kLiveInterval;
  }
  /// Whether its pass selects instructions, or optimises them in SSA form.
  [[nodiscard]] bool is_before_span() const;
  /// The coalescer's fault with such an insertion takes any shape, so this replaces the shape.
  void name_undefined_insert();
  /// Without the parts that are empty.
  [[nodiscard]] std::string signature() const;
};

/// Why llc failed.
struct LlcFailure {
  LlcResult verdict;
  std::vector<std::string> functions; ///< Those that it names, if any.

  [[nodiscard]] std::string first_function() const { return functions.empty() ? "" : functions[0]; }
};

LlcFailure explain(const Finished& exit);

} // namespace regproof::fuzz::llvm
