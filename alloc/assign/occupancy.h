#pragma once

#include "alloc/vocabulary.h"

#include <algorithm>
#include <optional>

namespace regproof::alloc {

/// One bit for each register of a file.
class RegisterMask {
public:
  static constexpr unsigned kRegisters = 256;

  /// Registers `[first, end)`.
  static RegisterMask range(unsigned first, unsigned end) {
    RegisterMask mask;
    for (unsigned word = 0; word < kWords; ++word) {
      mask.words_[word] = below(end, word) & ~below(first, word);
    }
    return mask;
  }

  void set(unsigned reg, bool on) {
    const uint64_t bit = uint64_t{1} << (reg % 64);
    words_[reg / 64] = on ? words_[reg / 64] | bit : words_[reg / 64] & ~bit;
  }
  [[nodiscard]] bool operator[](unsigned reg) const {
    return (words_[reg / 64] >> (reg % 64) & 1) != 0;
  }
  [[nodiscard]] bool any() const { return (words_[0] | words_[1] | words_[2] | words_[3]) != 0; }

  [[nodiscard]] RegisterMask without(const RegisterMask& other) const {
    RegisterMask rest;
    for (unsigned word = 0; word < kWords; ++word) {
      rest.words_[word] = words_[word] & ~other.words_[word];
    }
    return rest;
  }

  [[nodiscard]] RegisterMask operator&(const RegisterMask& other) const {
    return without(without(other));
  }

  /// Bit k is bit `k + count` of this mask, for a count below 64.
  [[nodiscard]] RegisterMask shifted_down(unsigned count) const {
    RegisterMask shifted = *this;
    for (unsigned word = 0; count != 0 && word < kWords; ++word) {
      const uint64_t carried = word + 1 < kWords ? words_[word + 1] << (64 - count) : 0;
      shifted.words_[word] = words_[word] >> count | carried;
    }
    return shifted;
  }

  /// The registers at which `length` set bits in a row begin, of those that leave `residue` when
  /// divided by `alignment`, which is 1, 2 or 4.
  [[nodiscard]] RegisterMask starts(unsigned length, unsigned alignment,
                                    unsigned residue = 0) const {
    RegisterMask runs = *this;
    for (unsigned covered = 1; covered < length;) {
      const unsigned shift = std::min(covered, length - covered);
      runs = runs & runs.shifted_down(shift);
      covered += shift;
    }
    if (alignment > 1) {
      for (uint64_t& word : runs.words_) {
        word &= (alignment == 2 ? UINT64_MAX / 0b11 : UINT64_MAX / 0b1111) << residue;
      }
    }
    return runs;
  }

  /// As `starts(2, 2)`.
  [[nodiscard]] RegisterMask aligned_pairs() const {
    RegisterMask pairs = *this;
    for (uint64_t& word : pairs.words_) {
      word &= word >> 1 & UINT64_MAX / 0b11;
    }
    return pairs;
  }

  /// The first register, from the bottom or from the top, that `accept` takes.
  template <class Accept>
  [[gnu::always_inline]] std::optional<unsigned> find(bool from_top, Accept accept) const {
    for (unsigned step = 0; step < kWords; ++step) {
      const unsigned word = from_top ? kWords - 1 - step : step;
      for (uint64_t bits = words_[word]; bits != 0;) {
        const auto bit =
            static_cast<unsigned>(from_top ? 63 - std::countl_zero(bits) : std::countr_zero(bits));
        if (accept(64 * word + bit)) {
          return 64 * word + bit;
        }
        bits ^= uint64_t{1} << bit;
      }
    }
    return std::nullopt;
  }

  /// As `find`, for the start of `length` registers: it tries multiples of the length first.
  /// Vectors that keep to those leave holes that other vectors can use.
  template <class Accept>
  std::optional<unsigned> find_start(unsigned length, bool from_top, Accept accept) const {
    const RegisterMask tidy = starts(1, std::min(4U, std::bit_floor(length)));
    const std::optional<unsigned> found = tidy.find(from_top, accept);
    return found ? found : without(tidy).find(from_top, accept);
  }

  template <class Visit> void for_each(Visit visit) const {
    for (unsigned word = 0; word < kWords; ++word) {
      for_each_bit(words_[word], [&](unsigned bit) { visit(64 * word + bit); });
    }
  }

private:
  static constexpr unsigned kWords = kRegisters / 64;

  static uint64_t below(unsigned reg, unsigned word) {
    const unsigned count = std::clamp(reg, 64 * word, 64 * word + 64) - 64 * word;
    return count == 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
  }

  std::array<uint64_t, kWords> words_{};
};

/// Bytes `[first, end)` of one file.
struct Stretch {
  unsigned first = 0;
  unsigned end = 0;

  /// What writing `size` bytes at `at` destroys, in whole granules of 1, 2 or 4 bytes.
  static Stretch of(Location at, unsigned size, unsigned granule = 1) {
    return {at.byte() & ~(granule - 1), (at.byte() + size + granule - 1) & ~(granule - 1)};
  }
  [[nodiscard]] bool is_one_register() const {
    return end - first == kDwordBytes && first % kDwordBytes == 0;
  }
  [[nodiscard]] unsigned first_register() const { return first / kDwordBytes; }
  [[nodiscard]] unsigned end_register() const { return dwords_for(end); }
  [[nodiscard]] uint8_t bytes_in(unsigned reg) const {
    const unsigned start = reg * kDwordBytes;
    return static_cast<uint8_t>(low_bits(std::min(end - start, kDwordBytes)) &
                                ~low_bits(std::max(first, start) - start));
  }
};

/// Which bytes of a file are taken.
class Occupancy {
public:
  [[nodiscard]] bool is_free(Stretch bytes) const {
    if (bytes.is_one_register()) {
      return taken_[bytes.first_register()] == 0;
    }
    for (unsigned reg = bytes.first_register(); reg < bytes.end_register(); ++reg) {
      if (taken_[reg] != 0 && (taken_[reg] & bytes.bytes_in(reg)) != 0) {
        return false;
      }
    }
    return true;
  }
  void take(Stretch bytes) {
    if (bytes.is_one_register()) {
      taken_[bytes.first_register()] = low_bits(kDwordBytes);
      busy_.set(bytes.first_register(), true);
      return;
    }
    for (unsigned reg = bytes.first_register(); reg < bytes.end_register(); ++reg) {
      taken_[reg] |= bytes.bytes_in(reg);
      busy_.set(reg, true);
    }
  }
  void free(Stretch bytes) {
    if (bytes.is_one_register()) {
      taken_[bytes.first_register()] = 0;
      busy_.set(bytes.first_register(), false);
      return;
    }
    for (unsigned reg = bytes.first_register(); reg < bytes.end_register(); ++reg) {
      taken_[reg] &= static_cast<uint8_t>(~bytes.bytes_in(reg));
      busy_.set(reg, taken_[reg] != 0);
    }
  }

  /// Visits those of the bytes that are taken.
  template <class Visit> void for_each_taken(Stretch bytes, Visit visit) const {
    for (unsigned reg = bytes.first_register(); reg < bytes.end_register(); ++reg) {
      for_each_bit(taken_[reg] & bytes.bytes_in(reg),
                   [&](unsigned byte) { visit(reg * kDwordBytes + byte); });
    }
  }

  /// Visits the longest stretches among the bytes that are free.
  template <class Visit> void for_each_free_run(Stretch bytes, Visit visit) const {
    unsigned first = bytes.first;
    for_each_taken(bytes, [&](unsigned byte) {
      if (first < byte) {
        visit(Stretch{first, byte});
      }
      first = byte + 1;
    });
    if (first < bytes.end) {
      visit(Stretch{first, bytes.end});
    }
  }

  /// The registers with any byte taken.
  [[nodiscard]] const RegisterMask& busy() const { return busy_; }

private:
  std::array<uint8_t, RegisterMask::kRegisters> taken_{};
  RegisterMask busy_;
};

/// The registers that one bank may use at one point.
class Window {
public:
  Window() = default;
  Window(Bank bank, unsigned first, unsigned end)
      : bank_(bank), first_(first), end_(end), mask_(RegisterMask::range(first, end)) {}

  [[nodiscard]] Bank bank() const { return bank_; }
  [[nodiscard]] unsigned first() const { return first_; }
  [[nodiscard]] unsigned end() const { return end_; }
  [[nodiscard]] const RegisterMask& mask() const { return mask_; }
  /// Linear values keep to the top, so that their region can shrink without moving them.
  [[nodiscard]] bool fills_from_top() const { return bank_ == Bank::linear; }

  [[nodiscard]] Location location(unsigned reg, unsigned byte = 0) const {
    return (bank_ == Bank::scalar ? ir::sgpr(reg) : ir::vgpr(reg)) + byte;
  }

  /// Whether the bytes lie in the window or, for scalars, in vcc or m0.
  [[nodiscard]] bool holds(Location at, unsigned size) const {
    const unsigned end = dwords_for(at.byte() + size);
    if (at.dword() >= first_ && end <= end_) {
      return true;
    }
    return bank_ == Bank::scalar && ((at >= ir::kVcc && end <= ir::kVcc.dword() + 2) ||
                                     (at == ir::kM0 && size == kDwordBytes));
  }

  /// Whether a copy that leaves `taken` occupied finds the spare SGPR that a live scc calls for.
  [[nodiscard]] bool has_scratch(const RegisterMask& taken) const {
    return !taken[ir::kScc.dword()] || !taken[ir::kM0.dword()] || !taken[ir::kVcc.dword()] ||
           !taken[ir::kVcc.dword() + 1] || mask_.without(taken).any();
  }

private:
  Bank bank_ = Bank::scalar;
  unsigned first_ = 0;
  unsigned end_ = 0;
  RegisterMask mask_;
};

/// Where something may start, whatever else is in the file.
struct Shape {
  uint8_t size = kDwordBytes;
  uint8_t offsets = 1; ///< Bit k: at byte k of a register.
  uint8_t alignment = 1;
  ir::Avoid avoid;

  [[nodiscard]] bool allows(Location at) const {
    if ((offsets >> at.byte_in_dword() & 1) == 0 || (at.dword() & (alignment - 1U)) != 0) {
      return false;
    }
    return !((avoid.vcc && ir::overlaps(at, size, ir::kVcc, 2 * kDwordBytes)) ||
             (avoid.m0 && at == ir::kM0) || (avoid.scc && at == ir::kScc));
  }

  void restrict_to(const Shape& other) {
    offsets &= other.offsets;
    alignment = std::max(alignment, other.alignment);
    avoid = {avoid.vcc || other.avoid.vcc, avoid.m0 || other.avoid.m0,
             avoid.scc || other.avoid.scc};
  }
};

/// For what an instruction reads or writes in one of its forms.
inline Shape shape_of(const ir::Target& target, const ir::Access& access,
                      const ir::Placement& placement) {
  return {access.bytes.size, placement.offsets,
          static_cast<uint8_t>(target.alignment(access.bank, access.size())), access.avoid};
}

/// For what only copies touch. Narrow values keep to offsets that one instruction can move.
inline Shape natural_shape(const ir::Target& target, Bank bank, unsigned size) {
  uint8_t offsets = 1;
  if (size <= 2 && target.generation != ir::Generation::gfx7) {
    offsets = size == 1 ? 0b1111 : 0b0101;
  }
  return {
      static_cast<uint8_t>(size), offsets, static_cast<uint8_t>(target.alignment(bank, size)), {}};
}

} // namespace regproof::alloc
