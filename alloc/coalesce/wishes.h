#pragma once

#include "alloc/analysis/intervals.h"
#include "alloc/coalesce/dword_numbers.h"
#include "alloc/paths.h"

#include <ranges>
#include <vector>

namespace regproof::alloc {

/// What the instructions of a program would like of the places of its values.
class Wishes {
public:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// A move is saved if `b` starts `distance` bytes after `a`.
  struct Affinity {
    uint32_t priority;
    ValueId a;
    ValueId b;
    int16_t distance;
    Path kind;
    bool is_in_loop;
  };

  struct OfValue {
    Location hint;        ///< Where some instruction wants it.
    Location pinned;      ///< Where in its file its definition is fixed.
    uint32_t phi = kNone; ///< The phi that it is, or that a chain of ties makes it from.
    /// When it leaves its place to a result that is tied to it, if it does.
    uint32_t leaves = kNone;
    uint8_t narrow_stride = kDwordBytes; ///< The byte steps that its definition can reach.
    bool is_bulky = false;               ///< It is planned for even if it joins nothing.
    bool outlives_tie = false;
  };

  void compute(const Liveness& liveness, const Intervals& intervals, PathCounters& paths);

  [[nodiscard]] const OfValue& operator[](ValueId value) const { return notes_[value.index]; }
  [[nodiscard]] const DwordNumbers& numbers() const { return numbers_; }
  [[nodiscard]] std::span<const ValueId> bulky_values() const { return bulky_; }
  /// The deepest in loops first. Among equals the later is first: a value is best joined where it
  /// dies.
  [[nodiscard]] auto affinities() const { return std::views::reverse(by_priority_); }

private:
  /// An instruction must have this value, or a clobber, in vcc.
  struct VccNeed {
    uint32_t time;
    ValueId value;
  };
  /// A result is tied to a phi of its block that lives on.
  struct SurvivingPhi {
    ValueId value;
    uint32_t time;
  };

  void note_tie(const Instruction& instruction, const Result& result, BlockId block);
  void cut_surviving_phis(PathCounters& paths);
  void hint(ValueId value, Location at);
  void keep_vcc_clear();
  void collect(const Instruction& instruction, BlockId block);
  void collect_soft_wishes(const Instruction& instruction, BlockId block);
  void wish(const ir::Access& a, unsigned a_byte, const ir::Access& b, unsigned b_byte,
            uint32_t priority, Path kind);

  const Liveness* liveness_ = nullptr;
  const Intervals* intervals_ = nullptr;
  DwordNumbers numbers_;
  std::vector<OfValue> notes_;
  std::vector<ValueId> bulky_;
  std::vector<Affinity> by_priority_;

  uint32_t step_ = 0;
  std::vector<VccNeed> vcc_needs_; ///< In the order of time.
  std::vector<ValueId> vcc_hinted_;
  std::vector<SurvivingPhi> surviving_phis_;
  std::vector<Affinity> affinities_;
  std::vector<uint32_t> first_of_priority_;
};

} // namespace regproof::alloc
