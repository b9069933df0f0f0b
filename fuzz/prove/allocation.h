#pragma once

#include "verifier/prove/fewest_moves.h"
#include "verifier/prove/prover.h"

namespace regproof::fuzz {

/// An allocation, held against the best there is. Counts are of `avoidable_moves`.
struct AllocationProof {
  verifier::ProofVerdict verdict = verifier::ProofVerdict::undecided;
  uint64_t moves = 0;
  std::optional<uint64_t> optimum;
  uint64_t lower_bound = 0;
  /// The best allocation that is known, which has passed the verifier.
  ir::Program witness;
  uint64_t witness_moves = 0;
  std::string reason; ///< Why the optimum is not known, or says nothing of this allocation.
};

/// `assigned` must have passed the verifier.
AllocationProof prove_allocation(const ir::Program& valid_input, const ir::Program& assigned,
                                 uint64_t resource_limit = verifier::kDefaultAllocationLimit);

} // namespace regproof::fuzz
