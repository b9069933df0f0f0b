#pragma once

#include "verifier/mir/meaning.h"

namespace regproof::verifier::mir {

/// For each node of an output, the block of the input that it is; none for a block on an edge. LLVM
/// renumbers blocks, so they are matched by walking both graphs from the entry.
std::vector<ir::BlockId> pair_blocks(const ir::Program& input, const Function& output,
                                     const Flow& flow);

} // namespace regproof::verifier::mir
