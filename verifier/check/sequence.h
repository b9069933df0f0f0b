#pragma once

#include "alloc/ir/parallel_copy.h"
#include "verifier/check/vocabulary.h"

#include <optional>
#include <span>
#include <unordered_map>

namespace regproof::verifier::checking {

/// One byte, in terms of what storage held when a sequence of machine instructions began.
class Term {
public:
  enum class Kind : uint8_t {
    constant,
    start,   ///< The byte that was at `location()`, in the same lane.
    truth,   ///< 0 or 1: whether the scalar dword that was at `location()` is not zero.
    sum,     ///< An xor of several terms.
    scaled,  ///< A term that is 0 or 1, times a constant.
    unknown, ///< Junk. Two with the same payload are equal, unless that is 0.
  };

  constexpr Term() = default;
  constexpr Term(Kind kind, uint32_t payload, ir::Space space = ir::Space::none)
      : bits_(uint64_t{static_cast<uint8_t>(kind)} << 40 |
              uint64_t{static_cast<uint8_t>(space)} << 32 | payload) {}
  static constexpr Term constant(uint64_t bits) {
    return {Kind::constant, static_cast<uint8_t>(bits)};
  }
  static constexpr Term start(ir::Location at) { return {Kind::start, at.byte(), at.space()}; }
  static constexpr Term unknown() { return {Kind::unknown, 0}; }

  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(bits_ >> 40); }
  [[nodiscard]] constexpr uint32_t payload() const { return static_cast<uint32_t>(bits_); }
  [[nodiscard]] constexpr ir::Location location() const {
    return {static_cast<ir::Space>(bits_ >> 32 & 0xFF), payload()};
  }
  [[nodiscard]] constexpr bool is_constant() const { return kind() == Kind::constant; }
  constexpr auto operator<=>(const Term&) const = default;

private:
  uint64_t bits_ = 0;
};

using Terms = std::array<Term, ir::kDwordBytes>;

/// What a sequence has made of one dword of storage.
struct Effect {
  ir::Location at;
  /// In the lanes that were active at the start, and in the others. Scalars use the first only.
  std::array<Terms, 2> halves;
  uint32_t writer; ///< The last instruction that wrote it.
};

/// The meaning of machine instructions. Bytes are followed as sums over GF(2), separately in the
/// active and the inactive lanes, so that what a sequence borrows and restores has no net effect.
class Sequence {
public:
  Sequence() { by_register_.fill(kUntouched); }

  void begin(const ir::Target& target);
  /// Promises that the dword at `at` starts as 0 or 1.
  void assume_boolean(ir::Location at) { booleans_.push_back(at); }

  /// Whether the net effect could no longer say all that is known, if `next` joined this sequence.
  bool would_blur(const ir::MachineInstruction& next);
  /// The instruction must have an encoding.
  void step(const ir::MachineInstruction& instruction, uint32_t index);
  /// Call after the last step.
  std::span<const Effect> finish();

  [[nodiscard]] bool empty() const { return effects_.empty(); }
  [[nodiscard]] Terms initial(ir::Location dword) const;
  [[nodiscard]] Terms current(ir::Location dword, unsigned half) const;
  /// If the dword is 0 where scc or a truth is 0, and otherwise a constant above 1: that bit.
  [[nodiscard]] std::optional<Term> spread_bit(const Terms& dword) const;
  /// The last instruction that wrote the dword, or none.
  [[nodiscard]] std::optional<uint32_t> writer(ir::Location dword) const;

private:
  static constexpr uint32_t kUntouched = UINT32_MAX;
  using Bytes = std::array<Term, 8>;
  struct Sum {
    uint32_t first; ///< In `addends_`, which are sorted and never sums themselves.
    uint32_t count;
  };

  [[nodiscard]] uint32_t find(ir::Location at) const;
  Effect& touch(ir::Location at, uint32_t writer);
  [[nodiscard]] Bytes read(const ir::Source& source, unsigned size, unsigned half) const;
  void write(ir::Location at, unsigned size, const Bytes& bytes, unsigned half, uint32_t writer);
  std::optional<unsigned> half_under_exec();
  unsigned choose_half();
  void merge_halves();
  [[nodiscard]] bool mixes_lanes(ir::Location at) const;

  Term add(Term a, Term b);
  [[nodiscard]] std::span<const Term> addends(const Term& term) const;
  [[nodiscard]] bool is_boolean(ir::Location dword) const;
  [[nodiscard]] bool is_bit(Term term) const;
  [[nodiscard]] Term not_zero(const Bytes& bytes, unsigned size) const;
  Term select(Term condition, Term set, Term clear);
  Bytes compute(const ir::MachineInstruction& instruction, unsigned half);

  unsigned mask_dwords_ = 2;
  std::vector<ir::Location> booleans_;
  std::array<Terms, 2> mask_{}; ///< The exec that tells the two halves apart.
  bool mask_changed_ = false;
  uint32_t junk_labels_ = 0;
  std::vector<Effect> effects_;
  std::array<uint32_t, 3 * ir::kMaxVgprs> by_register_;
  std::unordered_map<uint64_t, uint32_t> by_memory_;
  std::array<bool, ir::kMaxVgprs> lane_written_{};
  std::vector<Sum> sums_;
  std::vector<Term> addends_;
  std::vector<std::pair<Term, uint8_t>> scaled_;
};

} // namespace regproof::verifier::checking
