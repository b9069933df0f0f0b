#pragma once

#include "alloc/ir/parallel_copy.h"
#include "alloc/ir/target.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

// Which copy instructions each generation can encode. This is stated here from the ISA, apart
// from the lowering and from the static rules.
namespace regproof::verifier {

using ir::kDwordBytes;
using ir::Location;
using ir::MachineInstruction;

using Sequence = std::vector<ir::MachineInstruction>;

constexpr unsigned kPairBytes = 2 * ir::kDwordBytes;
/// The `v_perm` selectors that give 0x00 and 0xff.
constexpr unsigned kSelectZero = 12;
constexpr unsigned kSelectOnes = 13;
/// An instruction on 64 untyped bits extends its literal with zeros.
constexpr unsigned kPairLiteralBits = 32;

constexpr uint64_t low_bytes(uint64_t bits, unsigned size) {
  return size >= sizeof bits ? bits : bits & ((uint64_t{1} << (8 * size)) - 1);
}
constexpr unsigned byte_of(uint64_t bits, unsigned index) {
  return static_cast<unsigned>(bits >> (8 * index)) & 0xFFU;
}
constexpr ir::Location register_of(ir::Location byte) {
  return byte - byte.byte_in_dword();
}
constexpr bool is_vgpr(ir::Location at) {
  return at.space() == ir::Space::vgpr;
}
constexpr bool is_scalar(ir::Opcode opcode) {
  return opcode >= ir::Opcode::s_mov && opcode <= ir::Opcode::s_cselect;
}
constexpr bool has_true16(ir::Generation generation) {
  return generation >= ir::Generation::gfx11;
}

/// Whether the instruction can also be had with a 64-bit literal that is extended with its sign.
constexpr bool has_signed_form(ir::Generation generation, ir::Opcode opcode) {
  return opcode == ir::Opcode::v_mov && generation >= ir::Generation::gfx10;
}
/// Whether the 64 bits are a negative number of 32.
constexpr bool is_negative_dword(uint64_t bits) {
  return ~bits <= INT32_MAX;
}
constexpr ir::Location even_pair_of(ir::Location byte) {
  return byte - byte.byte() % kPairBytes;
}

inline std::span<const ir::Source> sources_of(const ir::MachineInstruction& instruction) {
  return {instruction.from.data(), ir::source_count(instruction.opcode)};
}

/// Whether the generation has the register that holds this byte.
bool register_exists(ir::Generation generation, ir::Location byte);

/// The values of `size` bytes that an operand can have without a literal. SDWA reaches every
/// aligned part of an inline dword.
std::span<const uint64_t> inline_constants(ir::Generation generation, unsigned size);
bool is_inline(ir::Generation generation, uint64_t value, unsigned size);

/// Why the target cannot encode the instruction; nothing if it can.
std::optional<std::string_view> encoding_fault(const ir::Target& target,
                                               const ir::MachineInstruction& instruction);

} // namespace regproof::verifier
