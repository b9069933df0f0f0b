#pragma once

#include "alloc/ir/cursor.h"

#include <span>

namespace regproof::verifier::aco {

/// A constant as ACO prints it, which leaves its width open.
struct Constant {
  enum class Spelling : uint8_t { integer, real, hexadecimal, trap_register };

  uint64_t value = 0; ///< Sign-extended; for a `real`, which of the nine inline ones it is.
  Spelling spelling = Spelling::integer;
  uint8_t digits = 0; ///< Of a `hexadecimal`.
  uint8_t size = 0;   ///< In bytes, where something other than the dump has told.

  /// Whether it takes a dword of its own in the encoding.
  [[nodiscard]] bool is_literal() const;
  [[nodiscard]] uint64_t bits(unsigned bytes) const;
  /// Whether ACO would print a constant of that many bytes in this way.
  [[nodiscard]] bool may_have_size(unsigned bytes) const;
  /// `1.0` and `0x3f800000` differ: to a 16- or 64-bit operation they are not the same.
  bool operator==(const Constant& other) const {
    return value == other.value && spelling == other.spelling;
  }
};

/// gfx12 passes workgroup ids in trap registers, which lie outside the file that is allocated and
/// keep their contents. So each reads as a constant of its own.
constexpr Constant trap_constant(ir::Location at) {
  constexpr uint64_t kMark = 0x74740000; // "tt"
  return {kMark + at.dword(), Constant::Spelling::trap_register};
}

/// Leaves the blanks that follow.
Constant read_constant(ir::Cursor& line);

/// One operand of a `p_create_vector`.
struct Part {
  const Constant* constant = nullptr;
  unsigned size = 0; ///< To be found, for a constant.
};

enum class Sharing : uint8_t { impossible, even, uneven };

/// Gives each constant a size of at least `least` bytes so that the parts add up to `total`.
Sharing share_bytes(std::span<Part> parts, unsigned total, unsigned least);

} // namespace regproof::verifier::aco
