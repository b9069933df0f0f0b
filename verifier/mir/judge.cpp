#include "verifier/mir/judge.h"

#include "verifier/mir/execution/execute.h"
#include "verifier/mir/path_program.h"
#include "verifier/mir/placement.h"
#include "verifier/mir/proof/prove.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

/// Where the proof has failed, a fault is likely, and may need a rare path.
execution::Effort search_for(const Comparison& comparison) {
  constexpr unsigned kLeastRuns = 12;
  return {kLeastRuns, 200'000 + 100 * uint64_t{comparison.input.size}};
}

/// Under the least strict rules that still reject the output.
void add_witness(const Comparison& comparison, execution::Witness witness, Strictness strictness,
                 Judgement& judgement) {
  const auto try_with = [&](Strictness laxer) {
    std::optional<execution::Witness> graver =
        execution::execute(comparison, laxer, search_for(comparison)).witness;
    if (!graver) {
      return false;
    }
    witness = *std::move(graver);
    return true;
  };
  const auto touches_one_lane = [](const std::pair<const Line*, const Line*>& pair) {
    return pair.first->operation.quirk == Quirk::reads_lane ||
           pair.first->operation.quirk == Quirk::writes_lane;
  };
  const auto rename = [&witness](Rule rule, std::string_view kind, const std::string& cause) {
    Finding& finding = witness.fault.finding;
    const ir::Location at = finding.at;
    (finding = make_finding(rule, kind, "", cause + finding.message)).at = at;
  };
  judgement.offence = Offence::wrong_code;
  if (strictness.liveness_claims && !try_with({false, strictness.inactive_lanes})) {
    judgement.offence = Offence::wrong_claim;
    judgement.is_claim_of_interval = std::ranges::any_of(
        witness.writers, [](const Line* line) { return is_note_of_interval(*line->instruction); });
    rename(Rule::wrong_claim, "read-after-end",
           fmt::format("a register is read after {} has given it up: ",
                       judgement.is_claim_of_interval ? "its live interval"
                                                      : "a `killed`, a `dead` or an implicit def"));
  } else if (strictness.inactive_lanes && std::ranges::any_of(comparison.pairs, touches_one_lane) &&
             !try_with({false, false})) {
    judgement.offence = Offence::inactive_lane;
    rename(Rule::inactive_lane, "wrong-value", "");
  }
  judgement.lane = witness.lane;
  judgement.shape = shape_of(comparison, witness);
  judgement.carriers = carriers_of(comparison, witness);
  judgement.marks = marks_of(comparison, witness);
  judgement.path = program_of_path(comparison, witness);
  judgement.faults.push_back(std::move(witness.fault));
}

} // namespace

Judgement judge(const Function& input, const Function& output, const JudgeOptions& options) {
  const Comparison comparison(input, output, options.machine.target);
  const Strictness strictness{!options.allowed.contains(Rule::wrong_claim),
                              !options.allowed.contains(Rule::inactive_lane)};
  Judgement judgement{.standing = Standing::proved, .offence = Offence::constraint};
  if (comparison.mismatch) {
    judgement = {.faults = {*comparison.mismatch},
                 .shape = {"changed-instruction",
                           "The output does not have the instructions of the input."}};
  } else {
    judgement.faults = check_placement(comparison, options.machine);
    judgement.reason = proof::prove(comparison, strictness);
    const bool is_proved = judgement.reason.empty();
    execution::Sample sample =
        execution::execute(comparison, strictness,
                           is_proved ? execution::Effort{options.runs} : search_for(comparison));
    if (sample.witness) {
      judgement.standing = Standing::unjudged;
      add_witness(comparison, *std::move(sample.witness), strictness, judgement);
      judgement.faults.back().finding.message +=
          is_proved ? "\n  The proof accepts this, which is a fault of regproof's." : "";
    } else if (!is_proved) {
      judgement.standing = Standing::sampled;
      judgement.reached =
          comparison.pairs.empty()
              ? 1
              : static_cast<double>(sample.reached) / static_cast<double>(comparison.pairs.size());
    }
  }
  judgement.allowed = std::erase_if(judgement.faults, [&options](const Fault& fault) {
    return options.allowed.contains(fault.finding.rule);
  });
  if (judgement.standing == Standing::unjudged && judgement.faults.empty()) {
    judgement.reason =
        "an allowed finding has ended the check of this function, and may hide others";
  }
  if (!judgement.faults.empty() && judgement.faults.back().finding.rule == Rule::constraint) {
    judgement.offence = Offence::constraint;
  }
  if (!judgement.faults.empty() && comparison.is_guess) {
    return {.reason =
                "plain MIR does not say which instruction is which, nor what may be rewritten. As "
                "they are paired, " +
                judgement.faults.back().finding.message};
  }
  judgement.standing = judgement.faults.empty() ? judgement.standing : Standing::faulty;
  return judgement;
}

} // namespace regproof::verifier::mir
