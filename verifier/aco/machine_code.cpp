#include "verifier/aco/machine_code.h"

#include "verifier/aco/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace regproof::verifier::aco {
namespace {

using enum Computation;
using enum ir::Generation;
using ir::kDwordBytes;

enum MachineTrait : uint8_t {
  kSetsScc = 1 << 0,
  kLongOnly = 1 << 1,   ///< VOP3, which holds no literal before gfx10.
  kHalfFloats = 1 << 2, ///< An inline constant such as 1.0 has its 16-bit pattern.
  kSignedLiteral = 1 << 3,
};

struct MachineOpcode {
  std::string_view name;
  Computation computation;
  uint8_t result_size;
  std::array<uint8_t, 3> source_sizes;
  uint8_t traits = 0;
  ir::Generation since = gfx7;
};

constexpr auto kMachineOpcodes = std::to_array<MachineOpcode>({
    {"v_mov_b32", move, 4, {4}},
    {"s_mov_b32", move, 4, {4}},
    {"s_mov_b64", move, 8, {8}},
    {"s_movk_i32", move, 4, {}},
    {"v_mov_b16", move, 2, {2}, 0, gfx11},
    {"v_cvt_u32_u16", move, 4, {2}, 0, gfx11},
    {"v_swap_b32", swap, 4, {4, 4}, 0, gfx9},
    {"v_swap_b16", swap, 2, {2, 2}, 0, gfx11},
    {"v_xor_b32", xor_, 4, {4, 4}},
    {"v_xor_b16", xor_, 2, {2, 2}, kLongOnly, gfx11},
    {"s_xor_b32", xor_, 4, {4, 4}, kSetsScc},
    {"s_xor_b64", xor_, 8, {8, 8}, kSetsScc},
    {"v_and_b32", and_, 4, {4, 4}},
    {"v_or_b32", or_, 4, {4, 4}},
    {"s_not_b32", not_, 4, {4}, kSetsScc},
    {"s_not_b64", not_, 8, {8}, kSetsScc},
    {"s_cmp_lg_i32", is_unequal, 4, {4, 4}},
    {"s_cmp_lg_u32", is_unequal, 4, {4, 4}},
    {"s_add_u64", add, 8, {8, 8}, 0, gfx12},
    {"s_sub_u64", subtract, 8, {8, 8}, 0, gfx12},
    {"v_add_u16_e64", add, 2, {2, 2}, kLongOnly, gfx10},
    {"v_sub_u16_e64", subtract, 2, {2, 2}, kLongOnly, gfx10},
    {"v_add_f16", add_f16, 2, {2, 2}, kHalfFloats, gfx8},
    {"v_mul_lo_u32", multiply, 4, {4, 4}, kLongOnly},
    {"v_mul_u32_u24", multiply_24, 4, {4, 4}},
    {"v_lshlrev_b32", shift_left, 4, {4, 4}},
    {"v_lshrrev_b32", shift_right, 4, {4, 4}},
    {"v_lshrrev_b64", shift_right, 8, {4, 8}, kLongOnly, gfx8},
    {"v_ashrrev_i64", shift_right_signed, 8, {4, 8}, kLongOnly | kSignedLiteral, gfx8},
    {"v_alignbyte_b32", align_bytes, 4, {4, 4, 4}, kLongOnly},
    {"v_perm_b32", permute, 4, {4, 4, 4}, kLongOnly, gfx8},
    {"v_pack_b32_f16", pack_halves, 4, {2, 2}, kLongOnly | kHalfFloats, gfx9},
    {"s_pack_ll_b32_b16", pack_halves, 4, {2, 2}, 0, gfx9},
    {"v_cvt_pk_u16_u32", pack_saturated, 4, {4, 4}},
    {"v_cvt_pk_u8_f32", insert_float_as_byte, 4, {4, 4, 4}, kLongOnly},
    {"v_bfrev_b32", reverse_bits, 4, {4}},
    {"s_brev_b32", reverse_bits, 4, {4}},
    {"s_brev_b64", reverse_bits, 8, {8}},
    {"s_bitreplicate_b64_b32", double_bits, 8, {4}, 0, gfx9},
    {"s_bfm_b32", bit_mask, 4, {4, 4}},
    {"s_bfm_b64", bit_mask, 8, {4, 4}},
});

class MachineDecoder {
public:
  MachineDecoder(const WaveSetup& wave, MachineCode& code)
      : target_(wave.target), files_(wave.files), flushes_denormals_(wave.flushes_denormals),
        code_(code) {}

  void add(const Listing& listing, const Line& line) {
    line_ = &line;
    const auto results = listing.results(line);
    const auto operands = listing.operands(line);
    opcode_ = std::ranges::find(kMachineOpcodes, line.name, &MachineOpcode::name);
    if (opcode_ == kMachineOpcodes.end() || results.empty() || !results[0].at ||
        std::ssize(operands) != std::ranges::count_if(opcode_->source_sizes, std::identity()) ||
        line.dpp || line.clamps || line.scales || line.immediate.has_value() != operands.empty() ||
        std::ranges::any_of(operands, [](const Item& item) {
          return item.signs != Signs{} || item.selectors.swizzle != Swizzle{} ||
                 (!item.at && !item.is_constant());
        })) {
      code_.unknown = fmt::format("the meaning of '{}' is not known", line.text);
      return;
    }
    MachineLine& added =
        code_.lines.emplace_back(MachineLine{.text = line.text,
                                             .computation = opcode_->computation,
                                             .to = field_of(results[0], opcode_->result_size),
                                             .sets_scc = (opcode_->traits & kSetsScc) != 0});
    added.zeroes_rest =
        added.to.size < kDwordBytes && (line.sdwa ? !line.preserves : target_.generation < gfx10);
    if (added.computation == pack_halves && (opcode_->traits & kHalfFloats) != 0) {
      added.flushes_denormals = flushes_denormals_;
      added.quiets_nans = target_.generation >= gfx12;
    }
    for (const Item& operand : operands) {
      added.from[added.source_count] = field_of(operand, opcode_->source_sizes[added.source_count]);
      ++added.source_count;
    }
    if (line.immediate) {
      const auto extended = static_cast<uint32_t>(static_cast<int16_t>(*line.immediate));
      added.from[added.source_count++] = {.size = 4, .constant = extended};
    }
    // Its second result and second source are implied.
    added.source_count = added.computation == swap ? 1 : added.source_count;
    check_encoding(added, operands);
  }

private:
  [[nodiscard]] Field field_of(const Item& item, unsigned size) const {
    const SdwaSelector& selector = item.selectors.sdwa;
    const unsigned byte = selector.size != 0
                              ? selector.byte
                              : (size == 2 && item.selectors.half == Half::high ? 2 : 0);
    Field field{.size = static_cast<uint8_t>(
                    selector.size != 0 ? std::min<unsigned>(selector.size, size) : size),
                .sign_extends = selector.sign_extends};
    if (!item.is_constant()) {
      field.at = item.at - item.at.byte_in_dword() + byte;
      return field;
    }
    uint64_t bits =
        item.constant.bits((opcode_->traits & kHalfFloats) != 0 ? 2 : std::max(size, kDwordBytes));
    if (item.is_literal() && (opcode_->traits & kSignedLiteral) != 0) {
      bits = static_cast<uint64_t>(static_cast<int32_t>(bits));
    }
    field.constant = extended(field, bits >> (8 * byte));
    return field;
  }

  void refuse(std::string_view cause) {
    if (code_.unencodable.empty()) {
      code_.unencodable = fmt::format("{}: {}", cause, line_->text);
    }
  }

  void check_encoding(const MachineLine& added, std::span<const Item> operands) {
    const bool is_vector = line_->name.starts_with("v_");
    if (target_.generation < opcode_->since ||
        (line_->sdwa && (target_.generation < gfx8 || target_.generation >= gfx11))) {
      refuse(fmt::format("{} has no such instruction", target_.info().name));
    }
    if (is_vector != (added.to.at.space() == ir::Space::vgpr) ||
        (added.to.at == ir::kScc) != (added.computation == is_unequal)) {
      refuse("the instruction cannot write there");
    }
    for (const Field& field : {added.to, added.from[0], added.from[1], added.from[2]}) {
      const unsigned end = ir::dwords_for(field.at.byte() + field.size);
      if (field.at.space() == ir::Space::vgpr
              ? end > files_.vgprs
              : field.at && field.at < ir::kVcc && end > files_.sgprs) {
        refuse("a register lies beyond those that the wave is given");
      } else if (field.at.space() == ir::Space::sgpr && field.size == 8 &&
                 field.at.dword() % 2 != 0) {
        refuse("a pair of SGPRs starts at an odd one");
      } else if (field.at.space() == ir::Space::vgpr && !is_vector) {
        refuse("a scalar instruction cannot reach a VGPR");
      }
    }
    if (is_vector) {
      check_scalar_sources(operands);
    }
  }

  void check_scalar_sources(std::span<const Item> operands) {
    unsigned on_bus = 0;
    for (auto item = operands.begin(); item != operands.end(); ++item) {
      const auto is_same = [&](const Item& other) {
        return other.at.space() == item->at.space() && other.at.dword() == item->at.dword() &&
               other.constant == item->constant;
      };
      const bool is_scalar = item->at.space() == ir::Space::sgpr || item->is_literal();
      on_bus += is_scalar && std::none_of(operands.begin(), item, is_same) ? 1U : 0U;
      if (item->is_literal() &&
          (line_->sdwa || ((opcode_->traits & kLongOnly) != 0 && target_.generation < gfx10))) {
        refuse("this encoding holds no literal");
      } else if (item->at.space() != ir::Space::vgpr &&
                 ((line_->sdwa && target_.generation == gfx8) || opcode_->computation == swap)) {
        refuse("this encoding takes only VGPRs");
      }
    }
    if (on_bus > (target_.generation >= gfx10 && opcode_->result_size != 8 ? 2 : 1)) {
      refuse("too many SGPRs and literals for the constant bus");
    }
  }

  const ir::Target& target_;
  ir::RegisterCounts files_;
  bool flushes_denormals_;
  MachineCode& code_;
  const Line* line_ = nullptr;
  const MachineOpcode* opcode_ = nullptr;
};

uint64_t permuted(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned i = 0; i < kDwordBytes; ++i) {
    const uint64_t selector = selectors >> (8 * i) & 0xff;
    const bool is_full = selector > 12 || (selector >= 8 && selector < 12 &&
                                           (bytes >> (16 * (selector - 8) + 15) & 1) != 0);
    result |= (selector < 8 ? bytes >> (8 * selector) & 0xff : (is_full ? 0xff : 0)) << (8 * i);
  }
  return result;
}

/// Bit i of the result is bit `source(i)` of `bits`.
template <class Source> uint64_t gathered(uint64_t bits, unsigned width, Source source) {
  uint64_t result = 0;
  for (unsigned i = 0; i < width; ++i) {
    result |= (bits >> source(i) & 1) << i;
  }
  return result;
}

uint64_t as_half_float(const MachineLine& line, uint64_t bits) {
  const uint64_t exponent = bits >> 10 & 31;
  if (exponent == 0 && line.flushes_denormals) {
    return bits & 0x8000;
  }
  return exponent == 31 && (bits & 0x3ff) != 0 && line.quiets_nans ? bits | 0x200 : bits;
}

std::optional<uint64_t> with_float_as_byte(uint64_t bits, uint64_t byte, uint64_t into) {
  const auto number = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (number != std::floor(number) || number < 0 || number > 255) {
    return std::nullopt;
  }
  const uint64_t shift = 8 * (byte % kDwordBytes);
  return (into & ~(uint64_t{0xff} << shift)) | static_cast<uint64_t>(number) << shift;
}

} // namespace

MachineCode decode_machine_code(std::string_view text, const WaveSetup& wave) {
  MachineCode code;
  MachineDecoder decoder(wave, code);
  // A campaign decodes thousands of copies a second, so these keep their memory.
  thread_local Listing listing;
  listing.lines.clear();
  listing.items.clear();
  Temporaries temporaries(0);
  code.lines.reserve(static_cast<size_t>(std::ranges::count(text, '\n')));
  ir::Lines lines(text);
  for (ir::Cursor line; lines.next(line);) {
    try {
      if (!line.at_end()) {
        // Lowering keeps the names of temporaries on mere parts of them.
        temporaries.forget_classes();
        Remarks remarks;
        read_line(line, {temporaries, listing, remarks});
        decoder.add(listing, listing.lines.back());
        // Some of these opcodes never reach the allocator, and so are unknown to the reader.
        if (remarks.unjudged.size() > (listing.lines.back().kind() == Kind::unknown ? 1 : 0)) {
          code.unknown = remarks.unjudged.back().message;
        }
      }
    } catch (const ir::InputError& error) {
      code.unknown = fmt::format("{} cannot be read: {}", ir::excerpt(line.rest()), error.what());
    }
  }
  return code;
}

std::optional<uint64_t> compute(const MachineLine& line, const std::array<uint64_t, 3>& sources) {
  const auto [a, b, c] = sources;
  const unsigned width = line.to.size == 8 ? 64 : 32;
  const uint64_t distance = a % width;
  switch (line.computation) {
  case move:
  case swap:
    return a;
  case xor_:
    return a ^ b;
  case and_:
    return a & b;
  case or_:
    return a | b;
  case not_:
    return ~a;
  case is_unequal:
    return a != b;
  case add:
    return a + b;
  case subtract:
    return a - b;
  case add_f16: {
    const uint64_t exponent = a >> 10 & 31;
    return b == 0 && (a == 0 || (exponent != 0 && exponent != 31)) ? std::optional(a)
                                                                   : std::nullopt;
  }
  case multiply:
    return a * b;
  case multiply_24:
    return low_bytes(a, 3) * low_bytes(b, 3);
  case shift_left:
    return b << distance;
  case shift_right:
    return b >> distance;
  case shift_right_signed:
    return static_cast<uint64_t>(static_cast<int64_t>(b) >> distance);
  case align_bytes:
    return (a << 32 | b) >> (8 * (c % kDwordBytes));
  case permute:
    return permuted(a << 32 | b, c);
  case pack_halves:
    return as_half_float(line, a) | as_half_float(line, b) << 16;
  case pack_saturated:
    return std::min<uint64_t>(a, 0xffff) | std::min<uint64_t>(b, 0xffff) << 16;
  case insert_float_as_byte:
    return with_float_as_byte(a, b, c);
  case reverse_bits:
    return gathered(a, width, [width](unsigned i) { return width - 1 - i; });
  case double_bits:
    return gathered(a, width, [](unsigned i) { return i / 2; });
  case bit_mask:
    return ((uint64_t{1} << distance) - 1) << (b % width);
  }
  return std::nullopt;
}

} // namespace regproof::verifier::aco
