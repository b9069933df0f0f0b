#include "fuzz/cli/dump_copies.h"

#include "fuzz/core/wording.h"
#include "fuzz/prove/program_copies.h"
#include "fuzz/prove/typed_copy.h"

#include <fmt/core.h>

namespace regproof::cli {

size_t DumpCopies::add(const ir::Target& target, std::span<const verifier::aco::CopySite> copies,
                       const verifier::RuleSet& allowed, size_t& allowed_count) {
  size_t findings = 0;
  for (const verifier::aco::CopySite& site : copies) {
    if (site.moves_nothing()) {
      continue;
    }
    const fuzz::CopyVerdict verdict = lowerer_.judge(target, site);
    if (!verdict.unjudged.empty()) {
      results_.add_unjudged(file_, site.position,
                            fmt::format("{}: {}", site.describe(), verdict.unjudged));
      continue;
    }
    ++judged_;
    instructions_ += verdict.instructions;
    if (verdict.failure && allowed.contains(verifier::Rule::copy)) {
      ++allowed_count;
    } else if (verdict.failure) {
      Json& entry = results_.add_finding(*verdict.failure, fuzz::print_place(file_, site.position));
      entry["file"] = file_;
      entry["line"] = site.position.line;
      ++findings;
    } else if (const std::optional<unsigned> optimum =
                   optimum_of(target, site.copy, verdict.instructions)) {
      ++compared_;
      compared_instructions_ += verdict.instructions;
      // ACO has a few instructions that the prover lacks, and so may be below it.
      above_optimum_ += verdict.instructions - std::min<size_t>(*optimum, verdict.instructions);
    }
  }
  return findings;
}

std::optional<unsigned> DumpCopies::optimum_of(const ir::Target& target, ir::ParallelCopy copy,
                                               size_t known_length) {
  if (copy.entries.empty()) {
    return std::nullopt;
  }
  copy.files = target.max_registers();
  const fuzz::ProofTask task = fuzz::embedded_task(target, copy);
  const auto mixes_with_exec = [](const ir::CopyEntry& entry) { return ir::is_exec(entry.to); };
  if (task.correctness_only ||
      (copy.entries.size() > 1 && std::ranges::any_of(copy.entries, mixes_with_exec))) {
    return std::nullopt;
  }
  if (const unsigned bound = task.problem.counting_bound(); known_length <= bound) {
    return bound;
  }
  const auto [known, is_new] =
      optima_.try_emplace(fuzz::print_entries(copy) + ' ' + task.problem.describe_scratch());
  if (is_new) {
    known->second = prover_.judge(task).judgement.optimum;
  }
  return known->second;
}

void DumpCopies::finish() {
  results_["copies"] = {{"judged", judged_},
                        {"instructions", instructions_},
                        {"with_optimum", compared_},
                        {"instructions_with_optimum", compared_instructions_},
                        {"above_optimum", above_optimum_}};
  results_.print(fmt::format(
      "copies: {} lowered to {}; the optimum is known for {}, whose {} are {} above it\n", judged_,
      fuzz::counted(instructions_, "instruction"), compared_,
      fuzz::counted(compared_instructions_, "instruction"), above_optimum_));
}

} // namespace regproof::cli
