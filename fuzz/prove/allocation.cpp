#include "fuzz/prove/allocation.h"

#include "verifier/check/moves.h"
#include "verifier/judge.h"

namespace regproof::fuzz {

AllocationProof prove_allocation(const ir::Program& valid_input, const ir::Program& assigned,
                                 uint64_t resource_limit) {
  using enum verifier::ProofVerdict;
  const verifier::MoveCounts counts = verifier::count_moves(valid_input, assigned);
  const bool spills = counts.spills + counts.reloads != 0;
  const auto forced = static_cast<unsigned>(counts.forced_moves);
  verifier::FewestMoves fewest = verifier::find_fewest_moves(
      valid_input, spills ? UINT32_MAX : static_cast<unsigned>(counts.moved_dwords), forced,
      resource_limit);
  AllocationProof proof{.moves = counts.avoidable_moves,
                        .lower_bound = fewest.lower_bound - std::min(fewest.lower_bound, forced),
                        .witness = assigned,
                        .witness_moves = counts.avoidable_moves,
                        .reason = std::move(fewest.reason)};
  if (fewest.witness) {
    verifier::Judge judge;
    if (const verifier::Findings findings = judge.judge(valid_input, *fewest.witness);
        !findings.empty()) {
      proof.reason = "the verifier rejects the search's witness, which is a fault of regproof's: " +
                     findings.front().message;
      return proof;
    }
    proof.witness = *std::move(fewest.witness);
    proof.witness_moves = verifier::count_moves(valid_input, proof.witness).avoidable_moves;
  }
  if (proof.reason.empty() && proof.witness_moves != proof.lower_bound) {
    proof.reason =
        "the witness does not have the moves of the bound, which is a fault of regproof's";
    return proof;
  }
  if (proof.reason.empty()) {
    proof.optimum = proof.lower_bound;
  }
  if (spills) {
    proof.reason = proof.optimum ? "the allocation spills, and the optimum is of those that do not"
                                 : proof.reason;
  } else if (proof.witness_moves < proof.moves) {
    proof.verdict = beaten;
  } else if (proof.optimum) {
    proof.verdict = proved;
  }
  return proof;
}

} // namespace regproof::fuzz
