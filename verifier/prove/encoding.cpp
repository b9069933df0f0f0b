#include "verifier/prove/encoding.h"

#include <algorithm>
#include <bit>

namespace regproof::verifier {
namespace {

using enum ir::Generation;
using enum ir::Opcode;
using Fault = std::optional<std::string_view>;

constexpr unsigned kFirstVgprWithoutSwap16 = 128;

std::vector<uint64_t> inline_integers(unsigned size) {
  std::vector<uint64_t> values;
  for (int64_t value = -16; value <= 64; ++value) {
    values.push_back(low_bytes(static_cast<uint64_t>(value), size));
  }
  return values;
}

std::vector<uint64_t> inline_words(unsigned size, bool with_inverse_two_pi) {
  std::vector<uint64_t> values = inline_integers(size);
  for (const float value : {0.5F, -0.5F, 1.0F, -1.0F, 2.0F, -2.0F, 4.0F, -4.0F}) {
    values.push_back(size == kPairBytes ? std::bit_cast<uint64_t>(double{value})
                                        : std::bit_cast<uint32_t>(value));
  }
  if (with_inverse_two_pi) {
    values.push_back(size == kPairBytes ? 0x3FC45F306DC9C882 : 0x3E22F983);
  }
  return values;
}

std::vector<uint64_t> inline_parts(unsigned size) {
  std::vector<uint64_t> values;
  for (const uint64_t dword : inline_words(kDwordBytes, true)) {
    for (unsigned offset = 0; offset < kDwordBytes; offset += size) {
      values.push_back(low_bytes(dword >> (8 * offset), size));
    }
  }
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

bool has_opcode(ir::Generation generation, ir::Opcode opcode, unsigned size) {
  const bool dword = size == kDwordBytes;
  const bool narrow = (size == 2 && generation >= gfx8) ||
                      (size == 1 && generation >= gfx8 && !has_true16(generation));
  switch (opcode) {
  case s_mov:
  case s_xor:
  case s_not:
  case s_cselect:
    return dword || size == kPairBytes;
  case v_mov:
    return dword || narrow || size == kPairBytes;
  case v_pk_mov:
    return size == kPairBytes && generation == gfx90a;
  case v_xor:
    return dword || narrow;
  case v_swap:
    return (dword && generation >= gfx9) || (size == 2 && has_true16(generation));
  case v_perm:
    return dword && generation >= gfx8;
  case s_cmp_lg:
  case v_alignbyte:
  case v_and:
  case v_or:
  case v_lshl:
  case v_lshr:
    return dword;
  default:
    return false;
  }
}

Fault register_fault(ir::Generation generation, ir::Location at, unsigned size) {
  if (!register_exists(generation, at) || !register_exists(generation, at + (size - 1))) {
    return "the target has no such register";
  }
  const bool any_pair = size == kPairBytes && is_vgpr(at) && generation != gfx90a;
  if (at.byte() % (any_pair ? kDwordBytes : size) != 0) {
    return "an operand is not aligned to its size";
  }
  return {};
}

Fault operand_fault(ir::Generation generation, const MachineInstruction& instruction) {
  const bool scalar = is_scalar(instruction.opcode);
  if (is_vgpr(instruction.to) == scalar ||
      (instruction.to == ir::kScc) != (instruction.opcode == s_cmp_lg)) {
    return "it cannot write that register";
  }
  for (const ir::Source& source : sources_of(instruction)) {
    if (!source.at) {
      continue;
    }
    if (scalar && is_vgpr(source.at)) {
      return "a scalar instruction cannot read a VGPR";
    }
    if (const Fault fault = register_fault(generation, source.at, instruction.source_size())) {
      return fault;
    }
    if (instruction.opcode == v_pk_mov && (source.at == ir::kM0 || source.at == ir::kScc)) {
      return "m0 and scc are no halves of pairs";
    }
  }
  return register_fault(generation, instruction.to, instruction.size);
}

/// The distinct literals and SGPRs that an instruction reads.
struct ScalarReads {
  unsigned literals = 0;
  unsigned sgprs = 0;
  bool wide_literal = false;
};

ScalarReads scalar_reads(ir::Generation generation, const MachineInstruction& instruction) {
  ScalarReads reads;
  const auto sources = sources_of(instruction);
  const auto holder = instruction.opcode == v_pk_mov ? even_pair_of : register_of;
  for (size_t index = 0; index < sources.size(); ++index) {
    const ir::Source& source = sources[index];
    const bool repeated = std::ranges::any_of(sources.first(index), [&](const ir::Source& other) {
      return source.at ? holder(other.at) == holder(source.at) : other == source;
    });
    if (repeated || is_vgpr(source.at)) {
      continue;
    }
    if (source.at) {
      ++reads.sgprs;
    } else if (!is_inline(generation, source.constant, instruction.source_size())) {
      ++reads.literals;
      reads.wide_literal |=
          instruction.size == kPairBytes && (source.constant >> kPairLiteralBits) != 0 &&
          !(has_signed_form(generation, instruction.opcode) && is_negative_dword(source.constant));
    }
  }
  return reads;
}

/// The 32-bit encodings take a literal on every generation, but only beside a VGPR.
bool has_short_encoding(const ir::Target& target, const MachineInstruction& instruction) {
  switch (instruction.opcode) {
  case v_mov:
    return instruction.size == kDwordBytes ||
           (instruction.size == kPairBytes && target.info().v_mov_b64);
  case v_xor:
  case v_and:
  case v_or:
    return is_vgpr(instruction.from[0].at) || is_vgpr(instruction.from[1].at);
  case v_lshl:
  case v_lshr:
    return is_vgpr(instruction.from[0].at);
  default:
    return false;
  }
}

Fault vector_source_fault(const ir::Target& target, const MachineInstruction& instruction,
                          ScalarReads reads) {
  const ir::Generation generation = target.generation;
  const bool only_vgprs = std::ranges::all_of(
      sources_of(instruction), [](const ir::Source& source) { return is_vgpr(source.at); });
  const bool sdwa = instruction.size < kDwordBytes && !has_true16(generation);
  if (!only_vgprs && (instruction.opcode == v_swap || (sdwa && generation == gfx8))) {
    return "it reads VGPRs only";
  }
  if (instruction.opcode == v_swap && instruction.size == 2 &&
      std::max(instruction.to, instruction.from[0].at).dword() >= kFirstVgprWithoutSwap16) {
    return "v_swap_b16 reaches only v0 to v127";
  }
  if (instruction.opcode == v_alignbyte && has_true16(generation) &&
      instruction.from[2].constant > UINT16_MAX) {
    return "its count has 16 bits";
  }
  if (reads.literals != 0 &&
      (sdwa || (generation < gfx10 && !has_short_encoding(target, instruction)))) {
    return "this form takes no literal";
  }
  if (reads.literals + reads.sgprs > (generation >= gfx10 ? 2U : 1U)) {
    return "it has more scalar sources than the constant bus takes";
  }
  return {};
}

} // namespace

bool register_exists(ir::Generation generation, ir::Location byte) {
  if (byte.space() != ir::Space::sgpr) {
    return is_vgpr(byte) && byte.dword() < ir::kMaxVgprs;
  }
  const unsigned numbered = generation == gfx7 ? 104 : (generation >= gfx10 ? 106 : 102);
  return byte.dword() < numbered || ir::is_vcc(byte) || ir::is_exec(byte) ||
         register_of(byte) == ir::kM0 || register_of(byte) == ir::kScc;
}

std::span<const uint64_t> inline_constants(ir::Generation generation, unsigned size) {
  static const std::array dwords{inline_words(4, false), inline_words(4, true)};
  static const std::array pairs{inline_words(8, false), inline_words(8, true)};
  static const std::array halves{inline_parts(2), inline_integers(2)};
  static const std::vector bytes = inline_parts(1);
  if (size < kDwordBytes) {
    return size == 1 ? bytes : halves[has_true16(generation) ? 1 : 0];
  }
  return (size == kDwordBytes ? dwords : pairs)[generation >= gfx8 ? 1 : 0];
}

bool is_inline(ir::Generation generation, uint64_t value, unsigned size) {
  const auto values = inline_constants(generation, size);
  return std::ranges::find(values, low_bytes(value, size)) != values.end();
}

Fault encoding_fault(const ir::Target& target, const MachineInstruction& instruction) {
  const ir::Generation generation = target.generation;
  if (!has_opcode(generation, instruction.opcode, instruction.size)) {
    return "the target has no such copy instruction";
  }
  if (const Fault fault = operand_fault(generation, instruction)) {
    return fault;
  }
  const ScalarReads reads = scalar_reads(generation, instruction);
  if (reads.literals > 1) {
    return "it has two literals";
  }
  if (reads.wide_literal) {
    return "a 64-bit constant must be inline, or a literal of 32 bits as the instruction extends "
           "it";
  }
  return is_scalar(instruction.opcode) ? Fault{} : vector_source_fault(target, instruction, reads);
}

} // namespace regproof::verifier
