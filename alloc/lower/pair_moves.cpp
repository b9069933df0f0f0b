#include "alloc/lower/pair_moves.h"

#include <bit>

namespace regproof::alloc::lowering {
namespace {

using ir::MachineInstruction;
using ir::Source;

/// The inline constants that are no integers, as a float and as a double.
struct InlineReal {
  uint32_t single;
  uint64_t pair;
};

constexpr InlineReal inline_real(float value) {
  return {std::bit_cast<uint32_t>(value), std::bit_cast<uint64_t>(double{value})};
}

std::span<const InlineReal> inline_reals(const CopyFeatures& features) {
  constexpr InlineReal kInverseTwoPi{0x3E22F983, 0x3FC45F306DC9C882};
  static constexpr std::array kReals{inline_real(0.5F),  inline_real(-0.5F), inline_real(1.0F),
                                     inline_real(-1.0F), inline_real(2.0F),  inline_real(-2.0F),
                                     inline_real(4.0F),  inline_real(-4.0F), kInverseTwoPi};
  return std::span(kReals).first(kReals.size() - (features.inverse_two_pi ? 0 : 1));
}

bool needs_no_literal(uint64_t bits, unsigned size, const CopyFeatures& features) {
  return is_inline(bits, size) || std::ranges::any_of(inline_reals(features), [=](InlineReal real) {
           return bits == (size == kPairBytes ? real.pair : real.single);
         });
}

std::optional<MachineInstruction> load_scalar_pair(Location to, uint64_t bits,
                                                   const DwordSetting& setting) {
  const auto is_operand = [&](uint64_t value) {
    return value <= UINT32_MAX || needs_no_literal(value, kPairBytes, setting.features);
  };
  if (is_operand(bits)) {
    return MachineInstruction{Opcode::s_mov, kPairBytes, to, {constant(bits)}};
  }
  if (!setting.scc_is_free) {
    return std::nullopt;
  }
  // A literal is extended with zeros, so the high half has to come from an inline constant.
  if (is_operand(~bits)) {
    return MachineInstruction{Opcode::s_not, kPairBytes, to, {constant(~bits)}};
  }
  for (const InlineReal real : inline_reals(setting.features)) {
    if (is_operand(bits ^ real.pair)) {
      return MachineInstruction{
          Opcode::s_xor, kPairBytes, to, {constant(real.pair), constant(bits ^ real.pair)}};
    }
  }
  return std::nullopt;
}

/// With a literal in the long encoding, `v_ashrrev_i64` by 0 extends the sign.
bool fits_vector_move(uint64_t bits, const CopyFeatures& features) {
  return (features.mov64_literal && bits <= UINT32_MAX) ||
         (features.vop3_literal && ~bits <= INT32_MAX) ||
         needs_no_literal(bits, kPairBytes, features);
}

/// It takes no literal, reads each register as half of an even pair, and only one pair of SGPRs.
bool fits_packed_move(Source low, Source high, const CopyFeatures& features) {
  const auto fits = [&](Source half) {
    return half.at ? half.at != ir::kM0 && half.at != ir::kScc
                   : needs_no_literal(half.constant, kDwordBytes, features);
  };
  const bool scalars = low.at.space() == ir::Space::sgpr && high.at.space() == ir::Space::sgpr;
  return fits(low) && fits(high) && (!scalars || low.at.dword() / 2 == high.at.dword() / 2);
}

bool moves_dword(const MachineInstruction& instruction) {
  return instruction.size == kDwordBytes &&
         (instruction.opcode == Opcode::v_mov || instruction.opcode == Opcode::s_mov);
}

std::optional<MachineInstruction> fuse(const MachineInstruction& earlier,
                                       const MachineInstruction& later,
                                       const DwordSetting& setting) {
  const auto& [low, high] =
      std::minmax(earlier, later, [](const auto& a, const auto& b) { return a.to < b.to; });
  if (!moves_dword(low) || !moves_dword(high) || high.to != low.to + kDwordBytes ||
      later.from[0].at == earlier.to) {
    return std::nullopt;
  }
  return move_pair(low.to, low.from[0], high.from[0], setting);
}

} // namespace

std::optional<MachineInstruction> move_pair(Location to, Source low, Source high,
                                            const DwordSetting& setting) {
  const CopyFeatures& features = setting.features;
  if (!starts_pair(to, features)) {
    return std::nullopt;
  }
  if (low.at && high.at == low.at + kDwordBytes && starts_pair(low.at, features)) {
    return MachineInstruction{
        setting.is_scalar() ? Opcode::s_mov : Opcode::v_mov, kPairBytes, to, {low}};
  }
  if (!low.at && !high.at) {
    const uint64_t bits = low.constant | high.constant << 32;
    if (setting.is_scalar()) {
      return load_scalar_pair(to, bits, setting);
    }
    if (fits_vector_move(bits, features)) {
      return MachineInstruction{Opcode::v_mov, kPairBytes, to, {constant(bits)}};
    }
  }
  if (setting.is_scalar() && low.at == ir::kScc && high == constant(0)) {
    return MachineInstruction{Opcode::s_cselect, kPairBytes, to, {constant(1), constant(0)}};
  }
  if (features.packed_mov && !setting.is_scalar() && fits_packed_move(low, high, features)) {
    return MachineInstruction{Opcode::v_pk_mov, kPairBytes, to, {low, high}};
  }
  return std::nullopt;
}

void fuse_moves(Sequence& sequence, size_t first, const DwordSetting& setting) {
  size_t end = first;
  for (size_t next = first; next < sequence.size(); ++next) {
    if (const auto both =
            end > first ? fuse(sequence[end - 1], sequence[next], setting) : std::nullopt) {
      sequence[end - 1] = *both;
    } else {
      sequence[end++] = sequence[next];
    }
  }
  sequence.resize(end);
}

} // namespace regproof::alloc::lowering
