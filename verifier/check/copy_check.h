#pragma once

#include "verifier/check/finding.h"
#include "verifier/check/sequence.h"

// The `copy` rule, by symbolic execution. `Sequence` runs the instructions on bytes that are sums
// over GF(2) of the initial contents, which makes xor swaps exact, for active and inactive lanes
// apart. At the end each destination byte must be its source, and every other byte that is not dead
// must be as it was. A byte that the terms cannot express equals no source, so the rule errs only
// towards a finding. It specifies what ACO's `handle_operands` and our `CopyLowering` do.
namespace regproof::verifier::checking {

/// The `copy` rule for one parallel copy. `sequence` is working memory.
std::optional<Finding> check_lowered_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                                          std::span<const ir::MachineInstruction> instructions,
                                          Sequence& sequence);

/// Its meaning alone, for steps that stand for other instructions and need no encoding. The dwords
/// at `booleans` are 0 or 1.
bool performs_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                   std::span<const ir::Location> booleans,
                   std::span<const ir::MachineInstruction> steps, Sequence& sequence);

} // namespace regproof::verifier::checking
