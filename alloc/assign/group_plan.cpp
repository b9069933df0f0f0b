#include "alloc/assign/group_plan.h"

namespace regproof::alloc {
namespace {

/// Counts the registers of the stays at which `clashes(register, time)`, up to `enough`.
template <class Clashes>
unsigned count_clashes(std::span<const Coalescer::Stay> stays, unsigned base, unsigned enough,
                       Clashes clashes) {
  unsigned count = 0;
  for (const Coalescer::Stay& stay : stays) {
    for (unsigned column = stay.first_column; column < stay.end_column; ++column) {
      if (clashes(base + column, stay.time) && ++count >= enough) {
        return count;
      }
    }
  }
  return count;
}

unsigned clashes_with(const Timetable& timetable, std::span<const Coalescer::Stay> stays,
                      unsigned base, unsigned enough) {
  return count_clashes(stays, base, enough, [&](unsigned reg, TimeSpan time) {
    return timetable.is_claimed(reg, time);
  });
}

void enter(Timetable& timetable, std::span<const Coalescer::Stay> stays, Location base,
           bool claimed) {
  for (const Coalescer::Stay& stay : stays) {
    for (unsigned column = stay.first_column; base && column < stay.end_column; ++column) {
      timetable.set(base.dword() + column, stay.time, claimed);
    }
  }
}

} // namespace

RegisterMask GroupPlan::possible_bases(const Coalescer::Group& group) const {
  return registers_->file(group.bank)
      .window.mask()
      .starts(group.columns, group.modulus / kDwordBytes, group.residue / kDwordBytes);
}

/// The first of the bases with the fewest clashes, if those are fewer than `best` has.
template <class Clashes>
Location GroupPlan::choose_base(GroupId id, const RegisterMask& bases, Location best,
                                unsigned fewest, Clashes clashes) const {
  const Coalescer::Group& group = (*coalescer_)[id];
  const Window& window = registers_->file(group.bank).window;
  bases.find_start(group.columns, window.fills_from_top(), [&](unsigned base) {
    if (const unsigned count = clashes(base, fewest); count < fewest) {
      best = window.location(base);
      fewest = count;
    }
    return fewest == 0;
  });
  return best;
}

void GroupPlan::draw_up(const Coalescer& coalescer, RegisterFile& registers) {
  coalescer_ = &coalescer;
  registers_ = &registers;
  groups_.assign(coalescer.group_count(), {});
  for (const Bank bank : kBanks) {
    begun_[bank].reset(registers.file(bank).timetable.steps());
  }
  order_.clear();
  for (GroupId id(0); id.index < coalescer.group_count(); ++id.index) {
    const Coalescer::Group& group = coalescer[id];
    const uint64_t urgency = group.pinned ? 0 : UINT8_MAX - group.columns;
    if (group.pinned || group.columns > 1) {
      order_.emplace_back(urgency << 32 | ~group.time.end, id);
    }
  }
  std::ranges::sort(order_);
  for (const auto& [key, id] : order_) {
    const Coalescer::Group& group = coalescer[id];
    RegisterFile::BankFile& file = registers.file(group.bank);
    Planned& planned = groups_[id.index];
    if (group.pinned && file.window.holds(group.pinned, group.columns * kDwordBytes)) {
      planned = {group.pinned, true};
      enter(begun_[group.bank], coalescer.stays(id), planned.base, true);
    } else {
      const auto clashes = [&](unsigned base, unsigned enough) {
        return clashes_with(file.timetable, coalescer.stays(id), base, enough);
      };
      // Nearly every group finds a base without a clash, and to look for that one is quicker.
      const RegisterMask bases = possible_bases(group);
      planned.base = choose_base(id, bases, {}, 1, clashes);
      planned.base = planned.base ? planned.base : choose_base(id, bases, {}, UINT32_MAX, clashes);
    }
    enter(file.timetable, coalescer.stays(id), planned.base, true);
  }
}

bool GroupPlan::has_tenant(Bank bank, unsigned reg, TimeSpan time) const {
  bool found = false;
  if (registers_->file(bank).occupancy.busy()[reg]) {
    registers_->for_each_resident(
        bank, {reg * kDwordBytes, (reg + 1) * kDwordBytes},
        [&](SubrangeId part) { found = found || coalescer_->intervals().may_overlap(part, time); });
  }
  return found;
}

/// With the values that are in the file, and the groups that have begun.
unsigned GroupPlan::firm_clashes(GroupId id, unsigned base, unsigned enough) const {
  const Bank bank = (*coalescer_)[id].bank;
  return count_clashes(coalescer_->stays(id), base, enough, [&](unsigned reg, TimeSpan time) {
    return begun_[bank].is_claimed(reg, time) || has_tenant(bank, reg, time);
  });
}

/// A base whose registers are all empty, and that no other group will want.
Location GroupPlan::find_vacant_base(GroupId id) const {
  const Coalescer::Group& group = (*coalescer_)[id];
  const RegisterFile::BankFile& file = registers_->file(group.bank);
  const RegisterMask empty = file.window.mask().without(file.occupancy.busy());
  return choose_base(id, possible_bases(group) & empty.starts(group.columns, 1), {}, 1,
                     [&](unsigned base, unsigned enough) {
                       return file.timetable.is_wanted(base, group.columns, group.time)
                                  ? clashes_with(file.timetable, coalescer_->stays(id), base,
                                                 enough)
                                  : 0;
                     });
}

void GroupPlan::settle(GroupId id) {
  Planned& planned = groups_[id.index];
  planned.has_begun = true;
  const Coalescer::Group& group = (*coalescer_)[id];
  const auto stays = coalescer_->stays(id);
  const unsigned clashes =
      planned.base ? firm_clashes(id, planned.base.dword(), UINT32_MAX) : UINT32_MAX / 4;
  if (clashes != 0) {
    Timetable& timetable = registers_->file(group.bank).timetable;
    enter(timetable, stays, planned.base, false);
    // A clash with a plan counts half, since that group can still look again.
    const auto half_clashes = [&](unsigned base, unsigned enough) {
      const unsigned firm = 2 * firm_clashes(id, base, (enough + 1) / 2);
      return firm < enough ? firm + clashes_with(timetable, stays, base, 1) : firm;
    };
    const Location vacant = find_vacant_base(id);
    planned.base =
        vacant ? vacant
               : choose_base(id, possible_bases(group), planned.base, 2 * clashes, half_clashes);
    enter(timetable, stays, planned.base, true);
  }
  enter(begun_[group.bank], stays, planned.base, true);
}

} // namespace regproof::alloc
