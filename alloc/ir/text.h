#pragma once

#include "alloc/ir/input_error.h"
#include "alloc/ir/program.h"

#include <string>
#include <string_view>

// The `.rp` text format, described in `docs/format.md`.
namespace regproof::ir {

constexpr unsigned kFormatVersion = 1;

/// Returns a linked program, or throws `InputError`. It checks syntax, types and limits; the rules
/// of a well-formed program are for `check_structure` and the verifier.
Program parse_program(std::string_view text);

std::string print_program(const Program& program);

/// One line, without indentation or line end. `block` is needed to name a phi's predecessors.
std::string print_instruction(const Program& program, BlockId block,
                              const Instruction& instruction);

/// Such as `v3`, `s[4:7]`, `v3.h1` or `vcc`.
std::string print_location(Location at, unsigned size);

/// Equality of everything that the text holds: the order of the value and name tables, unused
/// entries in them, and source positions do not count.
bool same_program(const Program& a, const Program& b);

} // namespace regproof::ir
