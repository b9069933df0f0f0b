#pragma once

#include "alloc/vocabulary.h"

namespace regproof::alloc {

/// Gives the spiller a place for every reload, and makes the banks independent of each other:
///
/// - an edge from a branch to a merge, or to a phi, gets a block of its own;
/// - a vector phi reads a scalar through a vector copy at the end of the predecessor.
void prepare_for_spilling(const Program& in, Program& out);

} // namespace regproof::alloc
