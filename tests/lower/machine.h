#pragma once

#include "alloc/ir/parallel_copy.h"
#include "alloc/ir/target.h"

#include <span>
#include <string>

namespace regproof::alloc::test {

/// Runs `sequence` on a machine with one active and one inactive lane, from contents that `seed`
/// picks. Returns how it fails to be the copy or to have an encoding, or nothing.
std::string execute(const ir::Target& target, const ir::ParallelCopy& copy,
                    std::span<const ir::MachineInstruction> sequence, uint32_t seed);

/// The copy and the sequence as text, for a failing test.
std::string describe(const ir::ParallelCopy& copy,
                     std::span<const ir::MachineInstruction> sequence);

} // namespace regproof::alloc::test
