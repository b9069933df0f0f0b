#pragma once

#include "alloc/ir/location.h"

#include <vector>

namespace regproof::verifier::mir::execution {

using LaneMask = uint64_t;

/// Up to 64 bits, each of which may be undefined.
struct Bits {
  uint64_t ones = 0;
  uint64_t undefined = 0;

  [[nodiscard]] uint64_t known_ones() const { return ones & ~undefined; }
};

inline Bits operator~(Bits a) {
  return {~a.ones, a.undefined};
}
inline Bits operator&(Bits a, Bits b) {
  return {a.ones & b.ones,
          (a.undefined | b.undefined) & (a.undefined | a.ones) & (b.undefined | b.ones)};
}
inline Bits operator|(Bits a, Bits b) {
  return ~(~a & ~b);
}
inline Bits operator^(Bits a, Bits b) {
  return {a.ones ^ b.ones, a.undefined | b.undefined};
}

inline Bits is_nonzero(Bits bits) {
  return bits.known_ones() != 0 ? Bits{1} : Bits{0, bits.undefined != 0 ? 1U : 0U};
}

/// A dword of one lane: its bits, and above them the mask of those that are undefined.
using Word = uint64_t;
constexpr Word kUndefinedWord = 0xffffffff00000000;
constexpr Word kLowHalfOfWord = 0x0000ffff0000ffff;

/// The bits in which `found` does not keep the promise of `wanted`.
constexpr uint32_t broken_bits(Word wanted, Word found) {
  return static_cast<uint32_t>(((wanted ^ found) | found >> 32) & ~(wanted >> 32));
}

/// Which write a half of a dword comes from, in the one lane that is watched.
using Origin = uint32_t;
constexpr Origin kNoOrigin = 0;

/// What an operand holds. One of two bytes has them in the low half of a dword.
struct Value {
  unsigned lanes = 1; ///< 1 if it is the same in all.
  unsigned dwords = 0;
  std::vector<Word> words;     ///< Dword by dword.
  std::vector<Origin> origins; ///< Half by half; empty unless a lane is watched.

  void reset(unsigned lane_count, unsigned dword_count) {
    lanes = lane_count;
    dwords = dword_count;
    words.assign(size_t{lanes} * dwords, kUndefinedWord);
    origins.clear();
  }
  void assign(Bits bits, unsigned dword_count) {
    reset(1, dword_count);
    for (unsigned i = 0; i < dwords && i < 2; ++i) {
      words[i] = (bits.ones >> (32 * i) & UINT32_MAX) | bits.undefined >> (32 * i) << 32;
    }
  }
  [[nodiscard]] Word at(unsigned dword, unsigned lane) const {
    return words[dword * lanes + (lanes == 1 ? 0 : lane)];
  }
  /// Of a scalar.
  [[nodiscard]] Bits bits() const {
    const Word high = dwords > 1 ? at(1, 0) : 0;
    return {(at(0, 0) & UINT32_MAX) | high << 32, at(0, 0) >> 32 | (high & kUndefinedWord)};
  }
};

constexpr uint64_t mixed(uint64_t a, uint64_t b) {
  a = (a ^ (b * 0x9E3779B97F4A7C15)) * 0xBF58476D1CE4E5B9;
  a = (a ^ a >> 31) * 0x94D049BB133111EB;
  return a ^ a >> 29;
}

/// Fills a dword of so many lanes with bits that differ from lane to lane.
inline void fill_with_noise(Word* words, unsigned lanes, uint64_t hash) {
  const uint32_t step = static_cast<uint32_t>(hash >> 32) | 0x10001;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    words[lane] = static_cast<uint32_t>(hash) + lane * step;
  }
}

} // namespace regproof::verifier::mir::execution
