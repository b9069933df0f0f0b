#pragma once

#include "verifier/aco/pairing.h"

namespace regproof::verifier::aco {

struct Allocation {
  ir::Program output; ///< Instruction n stands for line n of the listing after allocation.
  /// What only the dump shows: wrong encodings, names in two registers, wave64 overlaps.
  Findings findings;
};

/// Makes an assigned program from the listing after allocation.
Allocation import_allocation(const Listings& listings, const Temporaries& temporaries,
                             std::span<const ir::StableId> origins, std::vector<Warning>& warnings);

} // namespace regproof::verifier::aco
