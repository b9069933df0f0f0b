#pragma once

#include "verifier/mir/function.h"

// How LLVM spells opcodes and registers. Each `find_` gives nothing for a name outside
// the subset.
namespace regproof::verifier::mir {

std::optional<Meaning> find_opcode(std::string_view name);
/// For any opcode at all.
Meaning meaning_of(std::string_view name);

struct RegisterType {
  ir::Bank bank;
  unsigned size;
};
/// Such as `vreg_64_align2`.
std::optional<RegisterType> find_class(std::string_view name);

/// Such as `sub1_sub2` or `sub3_hi16`.
std::optional<ir::ByteRange> find_subregister(std::string_view name);
std::string subregister_name(ir::ByteRange bytes);

/// Such as `vgpr0_vgpr1` or `vcc_lo`, without the `$`.
std::optional<Operand> find_physical_register(std::string_view name);
std::string physical_register_name(ir::Location at, unsigned size);

/// Takes the decimal number that `text` starts with, if it does.
std::optional<unsigned> take_number(std::string_view& text);

} // namespace regproof::verifier::mir
