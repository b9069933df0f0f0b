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

template <class Clashes>
Location GroupPlan::choose_base(GroupId id, Location best, unsigned fewest, Clashes clashes) const {
  const Coalescer::Group& group = (*coalescer_)[id];
  const Window& window = registers_->file(group.bank).window;
  window.mask()
      .starts(group.columns, group.modulus / kDwordBytes, group.residue / kDwordBytes)
      .find_start(group.columns, window.fills_from_top(), [&](unsigned base) {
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
      order_.emplace_back(urgency << 32 | group.time.start, id);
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
      planned.base = choose_base(id, {}, UINT32_MAX, [&](unsigned base, unsigned enough) {
        return clashes_with(file.timetable, coalescer.stays(id), base, enough);
      });
    }
    enter(file.timetable, coalescer.stays(id), planned.base, true);
  }
}

unsigned GroupPlan::clashes_with_tenants(GroupId id, unsigned base, unsigned enough) const {
  const Bank bank = (*coalescer_)[id].bank;
  const RegisterFile::BankFile& file = registers_->file(bank);
  return count_clashes(coalescer_->stays(id), base, enough, [&](unsigned reg, TimeSpan time) {
    bool clashes = false;
    if (file.occupancy.busy()[reg]) {
      registers_->for_each_resident(
          bank, {reg * kDwordBytes, (reg + 1) * kDwordBytes}, [&](SubrangeId part) {
            clashes = clashes || coalescer_->intervals().may_overlap(part, time);
          });
    }
    return clashes || begun_[bank].is_claimed(reg, time);
  });
}

void GroupPlan::settle(GroupId id) {
  Planned& planned = groups_[id.index];
  planned.has_begun = true;
  const Bank bank = (*coalescer_)[id].bank;
  const auto stays = coalescer_->stays(id);
  const unsigned clashes =
      planned.base ? clashes_with_tenants(id, planned.base.dword(), UINT32_MAX) : UINT32_MAX / 4;
  if (clashes != 0) {
    Timetable& timetable = registers_->file(bank).timetable;
    enter(timetable, stays, planned.base, false);
    planned.base = choose_base(id, planned.base, 2 * clashes, [&](unsigned base, unsigned enough) {
      const unsigned firm = 2 * clashes_with_tenants(id, base, enough / 2 + 1);
      return firm < enough ? firm + clashes_with(timetable, stays, base, 1) : firm;
    });
    enter(timetable, stays, planned.base, true);
  }
  enter(begun_[bank], stays, planned.base, true);
}

} // namespace regproof::alloc
