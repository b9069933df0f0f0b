#include "verifier/mir/judge.h"

#include "verifier/mir/execution/execute.h"
#include "verifier/mir/path_program.h"
#include "verifier/mir/placement.h"
#include "verifier/mir/proof/prove.h"

namespace regproof::verifier::mir {
namespace {

/// Where the proof has failed, a fault is likely, and may need a rare path.
execution::Effort search_for(const Comparison& comparison) {
  constexpr unsigned kLeastRuns = 12;
  return {kLeastRuns, 200'000 + 100 * uint64_t{comparison.input.size}};
}

void add_witness(const Comparison& comparison, execution::Witness witness, Strictness strictness,
                 Judgement& judgement) {
  judgement.offence = witness.fault.finding.rule == Rule::inactive_lane ? Offence::inactive_lane
                                                                        : Offence::wrong_code;
  if (strictness.liveness_claims) {
    strictness.liveness_claims = false;
    if (auto real = execution::execute(comparison, strictness, search_for(comparison)).witness) {
      return add_witness(comparison, *std::move(real), strictness, judgement);
    }
    judgement.offence = Offence::wrong_claim;
    Finding& finding = witness.fault.finding;
    const ir::Location at = finding.at;
    finding = make_finding(
        Rule::wrong_claim, "read-after-end", "",
        "a register is read after a `killed`, a `dead` or an implicit def has given it up: " +
            finding.message);
    finding.at = at;
  }
  judgement.lane = witness.lane;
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
    judgement = {.faults = {*comparison.mismatch}};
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
  if (judgement.standing == Standing::unjudged) {
    judgement.reason =
        "an allowed finding has ended the check of this function, and may hide others";
  }
  if (!judgement.faults.empty() && judgement.faults.back().finding.rule == Rule::constraint) {
    judgement.offence = Offence::constraint;
  }
  if (!judgement.faults.empty() && comparison.is_guess) {
    return {.reason = "some instructions look alike, so the text does not say which is which. As "
                      "they are paired, " +
                      judgement.faults.back().finding.message};
  }
  judgement.standing = judgement.faults.empty() ? judgement.standing : Standing::faulty;
  return judgement;
}

} // namespace regproof::verifier::mir
