#include "verifier/prove/prover.h"

#include "verifier/prove/assembly.h"
#include "verifier/prove/equivalence.h"
#include "verifier/prove/length_solver.h"

#include <fmt/core.h>
#include <list>
#include <utility>

namespace regproof::verifier {
namespace {

constexpr size_t kKeptSolvers = 16;
/// Up to this length one refutation settles most copies. Above it, short ones are tried first.
constexpr unsigned kLongestDirectSearch = 8;
constexpr unsigned kLongestSearch = 16;

Machine machine_for(const CopyProblem& problem) {
  Machine machine{problem.set, problem.registers};
  // Without an SGPR nothing can touch scc. While it is dead and unread, what it makes an
  // `s_cselect` do for nearly all data, a move does too.
  bool follows_scc =
      !problem.copy.dead.contains(ir::kScc) && !std::ranges::all_of(problem.registers, is_vgpr);
  for (const ir::CopyEntry& entry : problem.copy.entries) {
    machine.constants |= !entry.from.at;
    follows_scc |= entry.to == ir::kScc || register_of(entry.from.at) == ir::kScc;
    if (entry.to == ir::kScc && entry.from.at != ir::kScc) {
      machine.writes_scc = true;
      machine.boolean = entry.from.at;
    }
  }
  if (follows_scc) {
    machine.constants = true;
    machine.registers.insert(std::ranges::lower_bound(machine.registers, ir::kScc), ir::kScc);
  }
  return machine;
}

bool within_files(ir::Location at, unsigned size, ir::RegisterCounts files) {
  const unsigned last = (at + (size - 1)).dword();
  return !at || (is_vgpr(at) ? last < files.vgprs : last < files.sgprs || at >= ir::kVcc);
}

std::optional<std::string_view> instruction_fault(const CopyProblem& problem,
                                                  const ir::MachineInstruction& instruction) {
  const auto within = [&](const ir::Source& operand) {
    return within_files(operand.at, instruction.source_size(), problem.copy.files);
  };
  if (const auto fault = encoding_fault(problem.set.target, instruction)) {
    return fault;
  }
  if (!within_files(instruction.to, instruction.size, problem.copy.files) ||
      !std::ranges::all_of(sources_of(instruction), within)) {
    return "it touches a register beyond the limit";
  }
  return std::nullopt;
}

/// Why shorter sequences are not sought; nothing if they are.
std::optional<std::string_view> reason_not_to_search(const CopyProblem& problem) {
  if (std::ranges::any_of(problem.copy.entries, &ir::CopyEntry::whole_wave)) {
    return "shorter sequences are not sought for whole-wave copies";
  }
  if (!problem.is_small()) {
    return "the copy has too many registers to seek shorter sequences";
  }
  return std::nullopt;
}

} // namespace

class Prover::Solvers {
public:
  explicit Solvers(unsigned resource_limit)
      : equivalence(std::max(resource_limit, kDefaultResourceLimit)),
        resource_limit_(resource_limit) {}

  LengthSolver& length_solver(const Machine& machine, unsigned length) {
    const auto found = std::ranges::find_if(
        kept_, [&](const Kept& kept) { return kept.length == length && kept.machine == machine; });
    if (found != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, found);
    } else {
      if (kept_.size() == kKeptSolvers) {
        kept_.pop_back();
      }
      kept_.push_front({machine, length, LengthSolver(machine, length, resource_limit_)});
    }
    return kept_.front().solver;
  }

  EquivalenceChecker equivalence;

private:
  struct Kept {
    Machine machine;
    unsigned length;
    LengthSolver solver;
  };

  unsigned resource_limit_;
  std::list<Kept> kept_; ///< The one used last comes first.
};

Prover::Prover(unsigned resource_limit) : solvers_(ir::make_pimpl<Solvers>(resource_limit)) {}

Judgement Prover::check(const CopyProblem& problem, const Sequence& sequence) {
  const ir::Target& target = problem.set.target;
  for (const ir::MachineInstruction& instruction : sequence) {
    if (const auto fault = instruction_fault(problem, instruction)) {
      return {.verdict = ProofVerdict::wrong,
              .reason =
                  fmt::format("'{}' cannot be used on {}: {}", print_assembly(target, instruction),
                              target.info().name, *fault)};
    }
  }
  const EquivalenceResult result = solvers_->equivalence.check(problem.copy, target, sequence);
  switch (result.answer) {
  case EquivalenceResult::Answer::equal:
    return {.correct = true};
  case EquivalenceResult::Answer::different:
    return {.verdict = ProofVerdict::wrong, .reason = result.difference};
  default:
    return {.reason = "the resource limit was reached before correctness was decided"};
  }
}

Judgement Prover::judge(const CopyProblem& problem, const Sequence& sequence,
                        const Sequence& rival) {
  Judgement result = check(problem, sequence);
  if (!result.correct) {
    return result;
  }
  auto best = static_cast<unsigned>(sequence.size());
  const auto try_witness = [&](const Sequence& witness) {
    const bool beats = witness.size() < best &&
                       std::ranges::all_of(
                           witness, [&](const auto& one) { return problem.set.contains(one); }) &&
                       check(problem, witness).correct;
    if (beats) {
      result.verdict = ProofVerdict::beaten;
      result.shorter = witness;
      best = static_cast<unsigned>(witness.size());
    }
    return beats;
  };
  // A sequence from outside the set can undercut the bound. At 0, the empty one is the witness.
  result.lower_bound = std::min(problem.counting_bound(), best);
  if (result.lower_bound == 0 || !rival.empty()) {
    try_witness(result.lower_bound == 0 ? Sequence{} : rival);
  }

  // With zero for every constant and for scc, a correct sequence still moves the registers' bytes
  // rightly. That far smaller query refutes most lengths, so it is asked until it misleads.
  const Machine exact = machine_for(problem);
  Machine machine = exact.writes_scc ? exact : Machine{problem.set, problem.registers};
  const auto settle = [&](unsigned length) {
    const LengthResult search =
        solvers_->length_solver(machine, length).search(goal_of(machine, problem.copy));
    if (search.answer == LengthResult::Feasibility::refuted) {
      result.lower_bound = length + 1;
    } else if (search.answer == LengthResult::Feasibility::unknown) {
      result.reason = fmt::format("the resource limit was reached at length {}", length);
    } else if (!try_witness(search.witness) && std::exchange(machine, exact) == exact) {
      result.reason = fmt::format("the sequence found at length {} failed its replay", length);
    }
  };
  if (result.lower_bound < best) {
    result.reason = reason_not_to_search(problem).value_or("");
  }
  while (result.lower_bound < best && result.reason.empty()) {
    if (result.lower_bound > kLongestSearch) {
      result.reason = fmt::format("lengths above {} are not searched", kLongestSearch);
    } else {
      settle(best - 1 <= kLongestDirectSearch ? best - 1 : result.lower_bound);
    }
  }
  if (result.lower_bound >= best) {
    result.optimum = best;
    result.verdict =
        result.verdict == ProofVerdict::beaten ? ProofVerdict::beaten : ProofVerdict::proved;
  }
  return result;
}

} // namespace regproof::verifier
