#pragma once

#include "verifier/mir/comparison.h"

// What the names of opcodes say of their operands.
namespace regproof::verifier::mir {

/// With `implicit_operands`, only so many of those count: the rest are notes that a pass has added.
Operation operation_of(const Function& function, const Instruction& instruction,
                       const ir::Target& target, size_t implicit_operands);

/// In wave32, an implicit `$vcc` or `$exec` is its low half.
Operand in_wave(Operand operand, const ir::Target& target);

/// For the meanings `logic` and `logic_into_exec`.
Logic logic_of(std::string_view opcode);

} // namespace regproof::verifier::mir
