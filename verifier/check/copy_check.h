#pragma once

#include "verifier/check/finding.h"
#include "verifier/check/sequence.h"

namespace regproof::verifier::checking {

/// The `copy` rule for one parallel copy. `sequence` is working memory.
std::optional<Finding> check_lowered_copy(const ir::Target& target, const ir::ParallelCopy& copy,
                                          std::span<const ir::MachineInstruction> instructions,
                                          Sequence& sequence);

} // namespace regproof::verifier::checking
