#pragma once

#include "alloc/ir/program.h"

// The fewest moves between registers with which a whole small program can be allocated, without
// spills. `docs/proving.md` has the method.
namespace regproof::verifier {

constexpr unsigned kDefaultAllocationLimit = 300'000'000;

struct FewestMoves {
  unsigned lower_bound = 0;
  /// The best that was found below `known`. Nothing has checked it yet.
  std::optional<ir::Program> witness;
  std::string reason; ///< Why the bound may not be reached; empty if it is.
};

/// `known` are the moves of some allocation, or `UINT32_MAX`. The search ends at `least`, if the
/// caller has no use for fewer.
FewestMoves find_fewest_moves(const ir::Program& valid_input, unsigned known, unsigned least,
                              uint64_t resource_limit = kDefaultAllocationLimit);

} // namespace regproof::verifier
