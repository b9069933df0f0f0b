#pragma once

#include "alloc/coalesce/wishes.h"

#include <vector>

// Greedy coalescing over disjoint sets with offsets. Affinities are sorted by loop depth and kind,
// and each merges two sets unless their live segments would meet in both time and bytes with
// different value numbers, or their alignments or fixed places disagree. Only a brief value that
// joins a full set goes unchecked. LLVM's `RegisterCoalescer` also joins live intervals by
// sub-range, but merges the registers; here, as with ACO's affinities, the program is untouched, so
// no join can make it wrong.
namespace regproof::alloc {

using GroupId = ir::Id<struct GroupTag>;

/// Joins values that a move would otherwise connect into groups, hottest moves first. A group gives
/// each member a byte offset from a common base, such that live bytes meet only where they are
/// equal. It is only a preference: the assigner picks the base, and may still put a member
/// elsewhere.
class Coalescer {
public:
  /// Some dwords of a group are in use for some time.
  struct Stay {
    TimeSpan time;
    uint8_t first_column;
    uint8_t end_column;
  };

  /// Bases are byte addresses that leave `residue` when divided by `modulus`.
  struct Group {
    uint32_t first_stay = 0;
    uint32_t stay_count = 0;
    TimeSpan time; ///< Covers all stays.
    Bank bank = Bank::vector;
    uint8_t columns = 0;
    uint8_t modulus = kDwordBytes;
    uint8_t residue = 0;
    Location pinned; ///< The base that a fixed member asks for.
  };

  struct Membership {
    GroupId group; ///< None for a small value that is free to go anywhere.
    uint8_t offset = 0;
    bool leaves_early = false; ///< It is defined elsewhere, and is best moved to its place at once.
  };

  void compute(const Liveness& liveness, PathCounters& paths);

  [[nodiscard]] const Intervals& intervals() const { return intervals_; }
  [[nodiscard]] const DwordNumbers& numbers() const { return wishes_.numbers(); }
  [[nodiscard]] const Wishes& wishes() const { return wishes_; }
  [[nodiscard]] const Membership& operator[](ValueId value) const { return members_[value.index]; }
  [[nodiscard]] const Group& operator[](GroupId group) const { return groups_[group.index]; }
  /// Whether `b` is to start `distance` bytes after `a`.
  [[nodiscard]] bool are_joined(ValueId a, ValueId b, int distance) const {
    return b && members_[a.index].group && members_[a.index].group == members_[b.index].group &&
           members_[b.index].offset - members_[a.index].offset == distance;
  }
  [[nodiscard]] size_t group_count() const { return groups_.size(); }
  [[nodiscard]] std::span<const Stay> stays(GroupId id) const {
    return std::span(stays_).subspan(groups_[id.index].first_stay, groups_[id.index].stay_count);
  }

private:
  /// Some bytes of a set for some time, relative to the set's root.
  struct LiveSegment {
    TimeSpan time;
    int16_t first_byte;
    int16_t end_byte;
    uint32_t next;
    uint64_t number : 63; ///< Of the first dword; those of the others follow it.
    bool is_guest : 1;    ///< It may begin in registers that hold its dwords already.
  };

  /// One for each value that has an affinity. The fields from `modulus` on describe a whole set,
  /// and are valid in its root.
  struct SetMember {
    ValueId value;
    uint32_t root = 0;
    uint32_t next = 0;
    int offset = 0;

    int modulus = 1;
    int residue = 0;
    int first_byte = 0;
    int end_byte = 0;
    int pinned = 0;
    bool is_pinned = false;
    bool is_misplaced = false; ///< Of this value: its fixed place did not suit the set.
    uint32_t saved_moves = 0;  ///< Of this value, with those in loops counted twice.
    uint32_t segments = 0;
    uint32_t segment_count = 0;
    TimeSpan time{UINT32_MAX, 0}; ///< Covers all segments.
  };

  uint32_t node_of(ValueId value);
  void add_segments(SetMember& node, SubrangeId part);
  [[nodiscard]] static bool may_share(const LiveSegment& kept, const LiveSegment& moved, int shift);
  [[nodiscard]] static bool pins_agree(const SetMember& kept, const SetMember& moved, int shift);
  [[nodiscard]] bool may_join(const SetMember& kept, const SetMember& moved, int shift) const;
  void join(const Wishes::Affinity& affinity, PathCounters& paths);
  void publish(const SetMember& root);

  const Liveness* liveness_ = nullptr;
  Intervals intervals_;
  Wishes wishes_;
  std::vector<Membership> members_;
  std::vector<Group> groups_;
  std::vector<Stay> stays_;

  std::vector<uint32_t> node_of_value_;
  std::vector<SetMember> nodes_; ///< Node 0 and segment 0 end every list.
  std::vector<LiveSegment> segments_;
};

} // namespace regproof::alloc
