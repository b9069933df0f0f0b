#pragma once

#include "alloc/assign/register_file.h"
#include "alloc/coalesce/coalescer.h"

#include <vector>

namespace regproof::alloc {

/// Where each group is to go.
///
/// Every group of several registers gets a base before the scan begins, the widest first as in
/// LLVM's greedy allocator, and its stays enter the timetable of its file. Single values, which fit
/// anywhere, then keep out of its way if they can. In a full file they cannot, so a base is final
/// only once the group's first member is defined: if others have settled there meanwhile, the group
/// looks again.
class GroupPlan {
public:
  void draw_up(const Coalescer& coalescer, RegisterFile& registers);

  /// None for a group that is wider than its window.
  [[nodiscard]] Location base(GroupId group) const { return groups_[group.index].base; }

  /// Makes the base final, as the first member is about to be written.
  void begin(GroupId group) {
    if (!groups_[group.index].has_begun) {
      settle(group);
    }
  }

private:
  struct Planned {
    Location base;
    bool has_begun = false;
  };

  [[nodiscard]] RegisterMask possible_bases(const Coalescer::Group& group) const;
  template <class Clashes>
  [[nodiscard]] Location choose_base(GroupId id, const RegisterMask& bases, Location best,
                                     unsigned fewest, Clashes clashes) const;
  [[nodiscard]] bool has_tenant(Bank bank, unsigned reg, TimeSpan time) const;
  [[nodiscard]] unsigned firm_clashes(GroupId id, unsigned base, unsigned enough) const;
  [[nodiscard]] Location find_vacant_base(GroupId id) const;
  void settle(GroupId id);

  const Coalescer* coalescer_ = nullptr;
  RegisterFile* registers_ = nullptr;
  std::vector<Planned> groups_;
  PerBank<Timetable> begun_; ///< The stays of the groups whose base is final.
  std::vector<std::pair<uint64_t, GroupId>> order_;
};

} // namespace regproof::alloc
