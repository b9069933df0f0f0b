#include "verifier/aco/constant.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>

namespace regproof::verifier::aco {
namespace {

struct InlineReal {
  std::string_view text;
  uint16_t half;
  uint32_t single;
  uint64_t wide;
};

constexpr std::array<InlineReal, 9> kReals{{
    {"0.5", 0x3800, 0x3f000000, 0x3fe0000000000000},
    {"-0.5", 0xb800, 0xbf000000, 0xbfe0000000000000},
    {"1.0", 0x3c00, 0x3f800000, 0x3ff0000000000000},
    {"-1.0", 0xbc00, 0xbf800000, 0xbff0000000000000},
    {"2.0", 0x4000, 0x40000000, 0x4000000000000000},
    {"-2.0", 0xc000, 0xc0000000, 0xc000000000000000},
    {"4.0", 0x4400, 0x40800000, 0x4010000000000000},
    {"-4.0", 0xc400, 0xc0800000, 0xc010000000000000},
    {"1/(2*PI)", 0x3118, 0x3e22f983, 0x3fc45f306dc9c882},
}};

constexpr unsigned kLargestInline = 64;

/// The likeliest first.
constexpr std::array<unsigned, 4> kSizes{4, 2, 1, 8};

} // namespace

bool Constant::is_literal() const {
  return spelling == Spelling::hexadecimal && value > kLargestInline;
}

uint64_t Constant::bits(unsigned bytes) const {
  if (spelling != Spelling::real) {
    return value;
  }
  const InlineReal& real = kReals[value];
  return bytes <= 2 ? real.half : (bytes <= 4 ? real.single : real.wide);
}

// Bytes always print with two digits, 16-bit literals with four, and wider ones without padding.
bool Constant::may_have_size(unsigned bytes) const {
  if (size != 0) {
    return bytes == size;
  }
  if (std::ranges::find(kSizes, bytes) == kSizes.end()) {
    return false;
  }
  if (spelling == Spelling::trap_register) {
    return bytes == ir::kDwordBytes;
  }
  if (spelling != Spelling::hexadecimal) {
    return bytes != 1;
  }
  if (bytes <= 2) {
    return digits == 2 * bytes;
  }
  return is_literal() && digits <= 2 * bytes && value >> (4 * (digits - 1)) != 0;
}

Constant read_constant(ir::Cursor& line) {
  const std::string_view text = line.rest();
  for (size_t i = 0; i < kReals.size(); ++i) {
    if (text.starts_with(kReals[i].text)) {
      line.advance(kReals[i].text.size());
      return {i, Constant::Spelling::real};
    }
  }
  if (!text.starts_with("0x")) {
    const bool negative = line.peek() == '-';
    line.advance(negative ? 1 : 0);
    const uint64_t magnitude = line.digits(UINT32_MAX, "a constant");
    return {negative ? 0 - magnitude : magnitude};
  }
  Constant constant{0, Constant::Spelling::hexadecimal};
  const char* first = text.data() + 2;
  const auto [stop, error] = std::from_chars(first, text.data() + text.size(), constant.value, 16);
  if (error != std::errc{} || stop - first > 16) {
    line.expected("a constant of at most 16 hexadecimal digits");
  }
  constant.digits = static_cast<uint8_t>(stop - first);
  line.advance(2 + size_t{constant.digits});
  return constant;
}

Sharing share_bytes(std::span<Part> parts, unsigned total, unsigned least) {
  const auto allows = [least](const Part& part, unsigned size) {
    return part.constant != nullptr ? size >= least && part.constant->may_have_size(size)
                                    : size == part.size;
  };
  // Bit n of `sums[i]`: the parts from i on can add up to n bytes.
  std::vector<std::bitset<ir::kMaxValueBytes + 1>> sums(parts.size() + 1);
  sums.back().set(0);
  unsigned open_bytes = total;
  unsigned constants = 0;
  for (size_t i = parts.size(); i-- > 0;) {
    if (parts[i].constant == nullptr) {
      sums[i] = sums[i + 1] << parts[i].size;
      open_bytes -= parts[i].size;
      continue;
    }
    ++constants;
    for (const unsigned size : kSizes) {
      if (allows(parts[i], size)) {
        sums[i] |= sums[i + 1] << size;
      }
    }
  }
  if (!sums[0][total]) {
    return Sharing::impossible;
  }
  Sharing sharing = Sharing::even;
  for (size_t i = 0; i < parts.size(); total -= parts[i++].size) {
    if (parts[i].constant == nullptr) {
      continue;
    }
    const auto fits = [&](unsigned size) {
      return allows(parts[i], size) && size <= total && sums[i + 1][total - size];
    };
    const unsigned share = open_bytes / constants;
    const bool even = open_bytes % constants == 0 && fits(share);
    parts[i].size = even ? share : *std::ranges::find_if(kSizes, fits);
    if (!even && std::ranges::count_if(kSizes, fits) > 1) {
      sharing = Sharing::uneven;
    }
  }
  return sharing;
}

} // namespace regproof::verifier::aco
