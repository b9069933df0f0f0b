#include "fuzz/formats/aco/constants.h"

#include <bit>

namespace regproof::fuzz::mesa {
namespace {

uint64_t inline_integer(Dice& dice) {
  return dice.percent(30) ? 0 : uint64_t{dice.between(0, 80)} - 16;
}

uint32_t reversed(uint32_t bits) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 32; ++i) {
    result |= (bits >> i & 1) << (31 - i);
  }
  return result;
}

uint32_t patterned_dword(Dice& dice) {
  const auto noise = static_cast<uint32_t>(dice.next());
  const auto small = static_cast<uint32_t>(inline_integer(dice));
  const unsigned shift = dice.below(32);
  switch (dice.below(9)) {
  case 0:
    return 1U << shift;
  case 1:
    return ~(1U << shift);
  case 2:
    return static_cast<uint32_t>(static_cast<int16_t>(noise));
  case 3:
    return reversed(small);
  case 4:
    return (UINT32_MAX >> noise % 32) << shift;
  case 5:
    return small << 16 | (static_cast<uint32_t>(inline_integer(dice)) & 0xffff);
  case 6:
    return (noise & 0x55555555) * 3;
  case 7:
    return (noise & 0xff) * dice.pick(std::array{0x1U, 0x100U, 0x101U, 0x01010101U});
  default:
    return noise;
  }
}

} // namespace

Reference random_inline_constant(Dice& dice, RegisterClass type) {
  if (type.kind == RegisterKind::mask || type == kBoolean) {
    return constant(dice.percent(50) ? 0 : (type == kBoolean ? 1 : UINT64_MAX), type.bytes);
  }
  if (type.bytes == 1 || dice.percent(70)) {
    return constant(inline_integer(dice), type.bytes);
  }
  // 0.5, 1, 2 or 4, with either sign.
  const unsigned width = 8U * type.bytes;
  const unsigned exponent_bits = type.bytes == 2 ? 5 : (type.bytes == 4 ? 8 : 11);
  const uint64_t exponent = (1U << (exponent_bits - 1)) - 2 + dice.below(4);
  const uint64_t sign = dice.below(2);
  return constant(sign << (width - 1) | exponent << (width - 1 - exponent_bits), type.bytes);
}

Reference random_constant(Dice& dice, RegisterClass type) {
  if (type.bytes == 8 || type.kind == RegisterKind::mask || type == kBoolean || dice.percent(30)) {
    return random_inline_constant(dice, type);
  }
  return constant(patterned_dword(dice), type.bytes);
}

} // namespace regproof::fuzz::mesa
