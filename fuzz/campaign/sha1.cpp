#include "fuzz/campaign/sha1.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstdint>

// As FIPS 180-4 defines it.
namespace regproof::fuzz {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 5>;

uint32_t round_term(unsigned round, uint32_t b, uint32_t c, uint32_t d) {
  switch (round / 20) {
  case 0:
    return ((b & c) | (~b & d)) + 0x5a827999;
  case 1:
    return (b ^ c ^ d) + 0x6ed9eba1;
  case 2:
    return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
  default:
    return (b ^ c ^ d) + 0xca62c1d6;
  }
}

void add_block(State& state, std::string_view block) {
  std::array<uint32_t, 80> words{};
  for (size_t i = 0; i < kBlockBytes; ++i) {
    words[i / 4] = words[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  }
  for (size_t i = 16; i < words.size(); ++i) {
    words[i] = std::rotl(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
  }
  State next = state;
  for (unsigned round = 0; round < words.size(); ++round) {
    const auto [a, b, c, d, e] = next;
    next = {std::rotl(a, 5) + round_term(round, b, c, d) + e + words[round], a, std::rotl(b, 30), c,
            d};
  }
  for (size_t i = 0; i < state.size(); ++i) {
    state[i] += next[i];
  }
}

} // namespace

std::string sha1(std::string_view bytes) {
  std::string padded = std::string(bytes) + '\x80';
  padded.resize((padded.size() + 8 + kBlockBytes - 1) / kBlockBytes * kBlockBytes);
  for (size_t i = 0; i < 8; ++i) {
    padded[padded.size() - 1 - i] = static_cast<char>(uint64_t{bytes.size()} * 8 >> (8 * i));
  }
  State state{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  for (size_t at = 0; at < padded.size(); at += kBlockBytes) {
    add_block(state, std::string_view(padded).substr(at, kBlockBytes));
  }
  return fmt::format("{:08x}{:08x}{:08x}{:08x}{:08x}", state[0], state[1], state[2], state[3],
                     state[4]);
}

bool is_sha1(std::string_view name) {
  return name.size() == 40 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace regproof::fuzz
