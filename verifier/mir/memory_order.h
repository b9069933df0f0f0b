#pragma once

#include "verifier/mir/comparison.h"

namespace regproof::verifier::mir {

/// No access to memory may cross an instruction with side effects, nor a store to the same bytes.
/// Whether two different pointers can meet is for LLVM's alias analysis to say, and is not judged.
std::optional<Fault> check_memory_order(const Comparison& comparison);

/// Fills in `memory`, `is_ordered` and `is_removable` of an instruction that was read from plain
/// MIR. `operands` is what follows its `::`.
void guess_effects(Instruction& instruction, std::string_view operands);

} // namespace regproof::verifier::mir
