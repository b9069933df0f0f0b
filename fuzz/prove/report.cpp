#include "fuzz/prove/report.h"

#include "fuzz/core/wording.h"
#include "verifier/prove/assembly.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

std::string listing(std::string_view title, const ProofResult& result,
                    const verifier::Sequence& sequence) {
  std::string text = fmt::format("{:<11}{}\n", title, counted(sequence.size(), "instruction"));
  for (const std::string& line : assembly_lines(result, sequence)) {
    text += fmt::format("  {}\n", line);
  }
  return text;
}

std::string explain(const verifier::Judgement& judgement) {
  if (judgement.verdict == verifier::ProofVerdict::proved) {
    return "correct, and no sequence of this set on these registers is shorter";
  }
  if (judgement.optimum) {
    return fmt::format("correct, but the optimum is {}", *judgement.optimum);
  }
  if (judgement.correct) {
    return fmt::format("correct, and the optimum is at least {}; {}", judgement.lower_bound,
                       judgement.reason);
  }
  return judgement.reason;
}

} // namespace

std::vector<std::string> assembly_lines(const ProofResult& result,
                                        const verifier::Sequence& sequence) {
  std::vector<std::string> lines;
  for (const ir::MachineInstruction& instruction : sequence) {
    lines.push_back(verifier::print_assembly(result.set.target, instruction));
  }
  return lines;
}

std::string describe(const ProofResult& result) {
  const verifier::Judgement& judgement = result.judgement;
  std::string text = fmt::format("copy:      {}\nset:       {}\nregisters: {}\nscratch:   {}\n",
                                 result.copy.empty() ? "nothing" : result.copy, result.set.name(),
                                 result.registers, result.scratch);
  if (result.sequence) {
    text += listing("sequence:", result, *result.sequence);
  }
  if (judgement.verdict == verifier::ProofVerdict::beaten) {
    text += listing("shorter:", result, judgement.shorter);
  }
  return text + fmt::format("verdict:   {}: {}", name_of(judgement.verdict), explain(judgement));
}

std::string describe_verdicts(const ProofTally& tally) {
  using enum verifier::ProofVerdict;
  return fmt::format("{} proved, {} beaten, {} undecided, {} wrong", tally[proved], tally[beaten],
                     tally[undecided], tally[wrong]);
}

std::string describe_lengths(const ProofTally& tally) {
  std::string text = fmt::format("the optimum is known for {}: {} instructions where {} do",
                                 tally.decided, tally.decided_length, tally.decided_optimum);
  if (tally.length != tally.decided_length) {
    text +=
        fmt::format("; in all, {} where at least {} are needed", tally.length, tally.lower_bound);
  }
  return text;
}

std::optional<Failure> failure_of(const ProofResult& result) {
  switch (result.judgement.verdict) {
  case verifier::ProofVerdict::wrong:
    return make_failure("copy", "wrong-sequence", describe(result));
  case verifier::ProofVerdict::beaten:
    return make_failure("minimal", "beaten", describe(result));
  default:
    return std::nullopt;
  }
}

} // namespace regproof::fuzz
