#include "verifier/prove/assembly.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;
using ir::Source;

std::string print_constant(uint64_t bits, unsigned size) {
  const uint64_t negated = low_bytes(0 - bits, size);
  if (negated >= 1 && negated <= 16) {
    return fmt::format("-{}", negated);
  }
  return bits <= 64 ? fmt::format("{}", bits) : fmt::format("{:#x}", low_bytes(bits, size));
}

/// The whole register or pair that holds an operand.
std::string print_operand(const Source& source, unsigned size) {
  if (!source.at) {
    return print_constant(source.constant, size);
  }
  const ir::Location whole = register_of(source.at);
  return whole == ir::kScc ? "src_scc" : ir::print_location(whole, std::max(size, kDwordBytes));
}

std::string print_operands(std::span<const Source> operands, unsigned size) {
  std::string text;
  for (const Source& operand : operands) {
    text += (text.empty() ? "" : ", ") + print_operand(operand, size);
  }
  return text;
}

std::string print_half(const Source& source) {
  const char* half = source.at.byte_in_dword() == 0 ? ".l" : ".h";
  return print_operand(source, 2) + (is_vgpr(source.at) ? half : "");
}

std::string print_true16(const MachineInstruction& instruction) {
  std::string operands = print_half({instruction.to});
  std::string op_sel;
  bool scalar_high_half = false;
  for (const Source& source : sources_of(instruction)) {
    operands += ", " + print_half(source);
    op_sel += fmt::format("{},", source.at.byte_in_dword() / 2);
    scalar_high_half |= !is_vgpr(source.at) && source.at.byte_in_dword() != 0;
  }
  const std::string_view name = name_of(instruction.opcode);
  if (!scalar_high_half) {
    return fmt::format("{}_b16 {}", name, operands);
  }
  return fmt::format("{}_b16_e64 {} op_sel:[{}{}]", name, operands, op_sel,
                     instruction.to.byte_in_dword() / 2);
}

/// The dword operand that SDWA takes a narrow one from, and the offset in it.
std::pair<Source, unsigned> sdwa_holder(ir::Generation generation, const Source& source,
                                        unsigned size) {
  for (unsigned offset = 0; !source.at && offset < kDwordBytes; offset += size) {
    for (const uint64_t dword : inline_constants(generation, kDwordBytes)) {
      if (low_bytes(dword >> (8 * offset), size) == low_bytes(source.constant, size)) {
        return {{.constant = dword}, offset};
      }
    }
  }
  return {source, source.at.byte_in_dword()};
}

std::string print_sdwa(ir::Generation generation, const MachineInstruction& instruction) {
  const unsigned size = instruction.size;
  const auto select = [&](unsigned offset) {
    return fmt::format("{}_{}", size == 1 ? "BYTE" : "WORD", offset / size);
  };
  std::string operands = print_operand({instruction.to}, size);
  std::string selects;
  for (unsigned index = 0; index < ir::source_count(instruction.opcode); ++index) {
    const auto [holder, offset] = sdwa_holder(generation, instruction.from[index], size);
    operands += ", " + print_operand(holder, kDwordBytes);
    selects += fmt::format(" src{}_sel:{}", index, select(offset));
  }
  return fmt::format("{}_b32_sdwa {} dst_sel:{} dst_unused:UNUSED_PRESERVE{}",
                     name_of(instruction.opcode), operands, select(instruction.to.byte_in_dword()),
                     selects);
}

/// A register is named by the even pair that holds it, and `op_sel` picks the half.
std::string print_packed_move(ir::Location to, const Source& low, const Source& high) {
  const auto operand = [](const Source& half) {
    return half.at ? print_operand({even_pair_of(half.at)}, kPairBytes)
                   : print_operand(half, kDwordBytes);
  };
  return fmt::format("v_pk_mov_b32 {}, {}, {} op_sel:[{},{}]", print_operand({to}, kPairBytes),
                     operand(low), operand(high), low.at.dword() % 2, high.at.dword() % 2);
}

std::string print_pair_move(const ir::Target& target, const MachineInstruction& instruction) {
  const Source& source = instruction.from[0];
  const std::string to = print_operand({instruction.to}, kPairBytes);
  const std::string from = print_operand(source, kPairBytes);
  if (target.info().v_mov_b64) {
    return fmt::format("v_mov_b64 {}, {}", to, from);
  }
  if (target.generation == ir::Generation::gfx90a && source.at &&
      source.at == even_pair_of(source.at)) {
    return print_packed_move(instruction.to, source, {source.at + kDwordBytes});
  }
  if (target.generation == ir::Generation::gfx7) {
    return fmt::format("v_lshr_b64 {}, {}, 0", to, from);
  }
  const bool extends_sign = !source.at && is_negative_dword(source.constant) &&
                            !is_inline(target.generation, source.constant, kPairBytes);
  return fmt::format("{} {}, 0, {}", extends_sign ? "v_ashrrev_i64" : "v_lshrrev_b64", to, from);
}

} // namespace

std::string print_assembly(const ir::Target& target, const MachineInstruction& instruction) {
  const ir::Generation generation = target.generation;
  const ir::Opcode opcode = instruction.opcode;
  const unsigned size = instruction.size;
  if (size < kDwordBytes) {
    return size == 2 && (has_true16(generation) || opcode == v_swap)
               ? print_true16(instruction)
               : print_sdwa(generation, instruction);
  }
  const auto& [a, b, c] = instruction.from;
  const std::string to = print_operand({instruction.to}, size);
  const std::string sources = print_operands(sources_of(instruction), size);
  const std::string_view name = name_of(opcode);
  if (opcode == s_cmp_lg) {
    return "s_cmp_lg_u32 " + sources;
  }
  if (opcode == v_mov && size == kPairBytes) {
    return print_pair_move(target, instruction);
  }
  if (opcode == v_pk_mov) {
    return print_packed_move(instruction.to, a, b);
  }
  if (opcode == v_lshl || opcode == v_lshr) {
    return fmt::format("{}rev_b32 {}, {}", name, to, print_operands(std::array{b, a}, size));
  }
  if ((opcode == v_xor || opcode == v_and || opcode == v_or) && is_vgpr(a.at) && !is_vgpr(b.at)) {
    // The short encoding wants its VGPR last.
    return fmt::format("{}_b32 {}, {}", name, to, print_operands(std::array{b, a}, size));
  }
  if (opcode == v_perm && !c.at) {
    return fmt::format("v_perm_b32 {}, {}, {:#010x}", to, print_operands(std::array{a, b}, size),
                       c.constant);
  }
  const bool half_count = opcode == v_alignbyte && is_vgpr(c.at) && has_true16(generation);
  return fmt::format("{}_b{} {}, {}{}", name, 8 * size, to, sources, half_count ? ".l" : "");
}

} // namespace regproof::verifier
