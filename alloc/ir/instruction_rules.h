#pragma once

#include "alloc/ir/program.h"

#include <fmt/core.h>

// The parts of `check_structure` that look at one instruction.
namespace regproof::ir {

/// Carries a broken rule up to `check_structure`, which knows the instruction.
struct BrokenRule {
  std::string message;
};

[[noreturn]] void throw_broken_rule(fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] void broken(fmt::format_string<Args...> format, Args&&... arguments) {
  throw_broken_rule(format, fmt::make_format_args(arguments...));
}

inline void require(bool holds, const char* rule) {
  if (!holds) [[unlikely]] {
    throw_broken_rule(rule, {});
  }
}

inline bool is_bare_exec(const Access& access) {
  return !access.value && is_exec(access.at);
}

inline bool is_boolean(const Program& program, const Access& access) {
  return access.value && program[access.value].boolean;
}

/// Whether the operand is certain to read 0 or 1.
inline bool reads_boolean(const Program& program, const Operand& operand) {
  return operand.is_constant() ? operand.constant <= 1 && operand.size() == kDwordBytes
                               : operand.is_undef() || is_boolean(program, operand);
}

/// Indices, sizes and attributes, at any stage. The other two rely on it.
void check_fields(const Program& program, const Instruction& instruction);

/// What an opcode other than `opaque` asks of its results and operands, at any stage.
void check_shape(const Program& program, BlockId block, const Instruction& instruction);

/// What an input may ask of the allocator.
void check_constraints(const Program& program, const Instruction& instruction);

} // namespace regproof::ir
