#include "verifier/prove/instruction_set.h"

#include <fmt/core.h>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;

/// Each unit of the result is one aligned unit of the sources, or else all zeros or all ones.
bool selects_units(uint64_t selector, const InstructionSet& set) {
  for (unsigned byte = 0; byte < kDwordBytes; ++byte) {
    const unsigned within = byte % set.unit;
    const unsigned first = byte_of(selector, byte - within);
    const bool fill = (first == kSelectZero || first == kSelectOnes) && !set.basic;
    const bool moved = first < kPairBytes && first % set.unit == 0;
    if (!(fill || moved) || byte_of(selector, byte) != first + (fill ? 0 : within)) {
      return false;
    }
  }
  return true;
}

bool masks_units(uint64_t mask, unsigned unit) {
  for (unsigned byte = 0; byte < kDwordBytes; byte += unit) {
    const uint64_t part = low_bytes(mask >> (8 * byte), unit);
    if (part != 0 && part != low_bytes(UINT64_MAX, unit)) {
      return false;
    }
  }
  return true;
}

/// Whether a constant operand moves data by whole units, and by less than a register.
bool steps_by_units(const ir::Source& amount, unsigned per_byte, unsigned unit) {
  return !amount.at && amount.constant % (per_byte * unit) == 0 && amount.constant != 0 &&
         amount.constant < per_byte * kDwordBytes;
}

bool is_basic(const ir::MachineInstruction& instruction) {
  const ir::Opcode opcode = instruction.opcode;
  const bool listed = opcode == s_mov || opcode == s_xor || (opcode >= v_mov && opcode <= v_perm);
  const auto data = sources_of(instruction).first(std::min(ir::source_count(opcode), 2U));
  return listed && (is_scalar(opcode) || instruction.size <= kDwordBytes) &&
         std::ranges::all_of(
             data, [](const ir::Source& source) { return source.at && source.at != ir::kScc; });
}

} // namespace

bool InstructionSet::contains(const ir::MachineInstruction& instruction) const {
  if (encoding_fault(target, instruction) || instruction.size < unit ||
      (basic && !is_basic(instruction))) {
    return false;
  }
  const auto& [a, b, c] = instruction.from;
  const auto is_literal = [&](const ir::Source& source) {
    return !source.at && !is_inline(target.generation, source.constant, kDwordBytes);
  };
  switch (instruction.opcode) {
  case v_alignbyte:
    return steps_by_units(c, 1, unit);
  case v_perm:
    return target.generation >= ir::Generation::gfx10 && unit < kDwordBytes && !c.at &&
           selects_units(c.constant, *this) && !is_literal(a) && !is_literal(b);
  case v_and:
    return unit < kDwordBytes && !a.at && is_vgpr(b.at) && masks_units(a.constant, unit);
  case v_or:
    return unit < kDwordBytes && is_vgpr(b.at);
  case v_lshl:
  case v_lshr:
    return steps_by_units(b, 8, unit);
  default:
    return true;
  }
}

std::string InstructionSet::name() const {
  return fmt::format("{}{}, {}-bit units", target.info().name, basic ? " basic" : "", 8 * unit);
}

} // namespace regproof::verifier
