#pragma once

#include "alloc/lower/encoding.h"

#include <span>

// The model in which small copies are searched.
namespace regproof::alloc::lowering {

/// A copy among the first few VGPRs, cut into at most eight units of one size.
struct SmallCopy {
  static constexpr unsigned kMaxUnits = 8;
  static constexpr unsigned kMaxRegisters = kMaxUnits;
  static constexpr uint8_t kDead = UINT8_MAX;

  /// The instructions allowed, beyond moves of whole registers and `v_alignbyte`.
  enum Allowed : uint8_t {
    xors = 1 << 0,
    bytes = 1 << 1,  ///< Moves and xors of one byte.
    halves = 1 << 2, ///< Likewise of two.
    permute = 1 << 3,
    swap16 = 1 << 4,
    swap32 = 1 << 5,
    pair_moves = 1 << 6,
    pair_xors = 1 << 7,
  };

  std::array<uint8_t, kMaxUnits> sources{}; ///< The unit that each must end as, or `kDead`.
  uint8_t unit = ir::kDwordBytes;
  uint8_t registers = 0;
  uint8_t allowed = 0;
  /// For `pair_moves`, which need units of a dword. Bit n: units n and n + 1 are a pair.
  uint8_t pair_starts = 0;
  /// Bit b of element a: one instruction can fill a pair with units a and b.
  std::array<uint8_t, kMaxUnits> pair_sources{};
  bool detours = true; ///< Whether a unit may take another value than its last.
  uint8_t to_beat = 0; ///< The length of a sequence that the caller has already.

  [[nodiscard]] bool allows(Allowed what) const { return (allowed & what) != 0; }
  [[nodiscard]] unsigned units_per_register() const { return ir::kDwordBytes / unit; }
  [[nodiscard]] unsigned units() const { return registers * units_per_register(); }
  /// Whether every unit of the register stays as it is. The search never writes such a register.
  [[nodiscard]] bool is_bystander(unsigned reg) const;
  [[nodiscard]] bool permutes_bytes() const { return unit == 1 && allows(permute); }
  auto operator<=>(const SmallCopy&) const = default;
};

/// What the units hold. Byte n describes unit n: it is the xor of those initial units whose bits
/// are set.
using State = uint64_t;

constexpr unsigned kLabelBits = 8;

/// The bits of a state that `count` units from `first` take.
constexpr State units_mask(unsigned first, unsigned count) {
  return (UINT64_MAX >> (64 - kLabelBits * count)) << (kLabelBits * first);
}

constexpr uint8_t label_of(State state, unsigned unit) {
  return static_cast<uint8_t>(state >> (kLabelBits * unit));
}

/// Everything that any unit holds a part of.
constexpr uint8_t labels_in(State state) {
  state |= state >> 32;
  state |= state >> 16;
  return static_cast<uint8_t>(state | state >> 8);
}

/// One instruction, on `width` units.
struct CopyStep {
  enum class Kind : uint8_t {
    join,    ///< `to` takes `from_a` units from `a` on, then the rest from `b` on.
    combine, ///< `to = a ^ b`
    swap,    ///< Exchanges `to` and `a`.
  };

  Kind kind = Kind::join;
  uint8_t cost = 1; ///< 3 for a swap that is made of xors.
  uint8_t width = 1;
  uint8_t to = 0;
  uint8_t a = 0;
  uint8_t b = 0;
  uint8_t from_a = 1;

  [[nodiscard]] State apply(State state) const {
    const State all = units_mask(0, width);
    const State first = state >> (kLabelBits * a);
    const State second = state >> (kLabelBits * b);
    const State value = kind == Kind::combine
                            ? first ^ second
                            : (first & units_mask(0, from_a)) | second << (kLabelBits * from_a);
    const State change = (value ^ state >> (kLabelBits * to)) & all;
    return state ^ change << (kLabelBits * to) ^
           (kind == Kind::swap ? change << (kLabelBits * a) : 0);
  }
};

/// The instructions that can help with one small copy. Swaps of whole registers are left out unless
/// registers pair up, and so are permutes of bytes: the search has better ways to try both.
struct CopySteps {
  std::array<std::vector<CopyStep>, SmallCopy::kMaxRegisters> joins; ///< By the register written.
  std::array<std::vector<CopyStep>, SmallCopy::kMaxRegisters> combines; ///< Likewise.
  std::vector<CopyStep> wide;                                           ///< Swaps and pair moves.
  std::vector<CopyStep> wide_combines;

  void list(const SmallCopy& copy);
};

/// Appends the instructions for a step that led from `before` to `after`. Any move of a pair is
/// written as `v_pk_mov`.
void write_step(const SmallCopy& copy, const CopyStep& step, State before, State after,
                Sequence& out);

} // namespace regproof::alloc::lowering
