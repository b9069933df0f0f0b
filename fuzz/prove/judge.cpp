#include "fuzz/prove/judge.h"

#include "alloc/ir/text.h"
#include "fuzz/prove/typed_copy.h"
#include "verifier/prove/assembly.h"

#include <fmt/core.h>

#include <future>
#include <mutex>

namespace regproof::fuzz {
namespace {

using verifier::CopyProblem;
using verifier::Sequence;

/// The sequence's end if the set holds all of it.
auto first_outside(const verifier::InstructionSet& set, const Sequence& sequence) {
  return std::ranges::find_if(sequence, [&](const auto& one) { return !set.contains(one); });
}

/// The widest unit whose set holds the sequence, or a dword if none does.
unsigned unit_of(verifier::InstructionSet set, const Sequence& sequence) {
  for (set.unit = ir::kDwordBytes; set.unit != 0; set.unit /= 2) {
    if (first_outside(set, sequence) == sequence.end()) {
      return set.unit;
    }
  }
  return ir::kDwordBytes;
}

void complete_problem(ProofTask& task, const Sequence& sequence) {
  CopyProblem& problem = task.problem;
  problem.set.unit = task.unit.value_or(unit_of(problem.set, sequence));
  problem.allow_named(sequence);
  problem.allow_scratch(task.scratch);
  problem.set.unit = std::min(problem.set.unit, problem.natural_unit());
}

std::string print_registers(std::span<const ir::Location> registers) {
  std::string text;
  for (size_t first = 0, end = 0; first < registers.size(); first = end) {
    const bool numbered = verifier::is_vgpr(registers[first]) || registers[first] < ir::kVcc;
    for (end = first + 1; numbered && end < registers.size() && registers[end] != ir::kVcc &&
                          registers[end] == registers[end - 1] + ir::kDwordBytes;) {
      ++end;
    }
    text +=
        (first == 0 ? "" : ", ") +
        ir::print_location(registers[first], static_cast<unsigned>(end - first) * ir::kDwordBytes);
  }
  return text.empty() ? "none" : text;
}

} // namespace

std::optional<Sequence> CopyJudge::lower(const ProofTask& task) {
  const verifier::InstructionSet& set = task.problem.set;
  alloc::Repertoire repertoire = alloc::Repertoire::of(set.target);
  repertoire.unit = task.exact ? set.unit : task.unit.value_or(1);
  repertoire.masks = !set.basic;
  repertoire.features.mov64 &= !set.basic;
  Sequence sequence;
  return lowering_.lower(task.problem.copy, repertoire, sequence) ? std::optional(sequence)
                                                                  : std::nullopt;
}

ProofResult CopyJudge::judge(ProofTask task) {
  const std::optional<Sequence> sequence = task.sequence ? task.sequence : lower(task);
  const Sequence rival = task.foreign ? lower(task).value_or(Sequence{}) : Sequence{};
  if (!task.exact) {
    task.problem.allow_named(rival);
    complete_problem(task, sequence.value_or(Sequence{}));
  }
  const CopyProblem& problem = task.problem;
  ProofResult result{print_entries(problem.copy), problem.set,  print_registers(problem.registers),
                     problem.describe_scratch(),  sequence,     {},
                     task.correctness_only,       task.position};
  if (!sequence) {
    result.judgement.reason = fmt::format("the lowering needs a dead {} for this copy",
                                          lowering_.lacked() == ir::Space::vgpr ? "VGPR" : "SGPR");
    return result;
  }
  result.judgement = task.correctness_only ? prover_.check(problem, *sequence)
                                           : prover_.judge(problem, *sequence, rival);
  const auto outside = first_outside(problem.set, *sequence);
  if (outside != sequence->end() && !task.foreign &&
      result.judgement.verdict != verifier::ProofVerdict::wrong) {
    result.judgement = {.verdict = verifier::ProofVerdict::wrong,
                        .reason =
                            fmt::format("'{}' is outside the instruction set",
                                        verifier::print_assembly(problem.set.target, *outside))};
  }
  return result;
}

void ProofTally::add(const ProofResult& result) {
  const verifier::Judgement& judgement = result.judgement;
  if (result.is_correct_only()) {
    ++correct_only;
    return;
  }
  ++cases;
  ++verdicts.at(static_cast<size_t>(judgement.verdict));
  if (judgement.correct) {
    length += result.sequence->size();
    lower_bound += judgement.lower_bound;
  }
  if (judgement.optimum) {
    ++decided;
    decided_length += result.sequence->size();
    decided_optimum += *judgement.optimum;
  }
}

ProofBatch batch_of(std::vector<ProofTask> tasks) {
  const size_t size = tasks.size();
  return {size, [all = std::move(tasks)](size_t index) { return all[index]; }};
}

std::vector<ProofResult> judge_all(const ProofBatch& batch, const ProofSettings& settings) {
  std::vector<ProofResult> results(batch.size);
  ProofTally tally;
  std::mutex tally_mutex;
  const auto work = [&](size_t first) {
    CopyJudge judge(settings.resource_limit);
    for (size_t index = first; index < batch.size; index += settings.jobs) {
      results[index] = judge.judge(batch.task(index));
      const std::scoped_lock lock(tally_mutex);
      tally.add(results[index]);
      if (settings.progress) {
        settings.progress(tally);
      }
    }
  };
  std::vector<std::future<void>> others;
  for (size_t job = 1; job < std::min<size_t>(settings.jobs, batch.size); ++job) {
    others.push_back(std::async(std::launch::async, work, job));
  }
  work(0);
  for (std::future<void>& other : others) {
    other.get();
  }
  return results;
}

} // namespace regproof::fuzz
