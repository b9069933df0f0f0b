#include "alloc/assign/packing.h"

#include "alloc/internal_error.h"

#include <tuple>

namespace regproof::alloc {
namespace {

bool takes_both_moments(const PackingItem& item) {
  return item.before.size != 0 && item.after.size != 0;
}

/// Whether each fits just where the other does.
bool are_alike(const PackingItem& a, const PackingItem& b) {
  const auto needs = [](const PackingItem& item) {
    return std::tuple(item.shape.size, item.shape.offsets, item.shape.alignment,
                      item.shape.avoid.vcc, item.shape.avoid.m0, item.shape.avoid.scc,
                      item.before.size, item.before.granule, item.after.size, item.after.granule,
                      item.gone_after);
  };
  return needs(a) == needs(b);
}

} // namespace

void Packing::reset(const Window& window, const Timetable& timetable) {
  window_ = window;
  timetable_ = &timetable;
  items_.clear();
  evictions_ = 0;
}

/// Visits `(moment, bytes)` for all that the item would take at `at`.
template <class Visit>
void Packing::for_each_stretch(const PackingItem& item, Location at, Visit visit) const {
  if (padding_) {
    const unsigned dwords = item.fixed
                                ? dwords_for(at.byte_in_dword() + item.shape.size)
                                : round_up(dwords_for(item.shape.size), item.shape.alignment);
    const Stretch padded{at.dword() * kDwordBytes, (at.dword() + dwords) * kDwordBytes};
    for (const unsigned moment : {0U, 1U}) {
      if (item.fixed || (moment == 0 ? item.before : item.after).size != 0) {
        visit(moment, padded);
      }
    }
    return;
  }
  if (item.before.size != 0) {
    visit(0U, Stretch::of(at, item.before.size, item.before.granule));
  }
  if (item.gone_after != 0) {
    for_each_bit(low_bits(dwords_for(item.after.size)) & ~item.gone_after, [&](unsigned dword) {
      const unsigned skipped = dword * kDwordBytes;
      visit(1U, Stretch::of(at + skipped, std::min(kDwordBytes, item.after.size - skipped)));
    });
  } else if (item.after.size != 0) {
    visit(1U, Stretch::of(at, item.after.size, item.after.granule));
  }
}

bool Packing::may_start(const PackingItem& item, Location at) const {
  const unsigned size =
      padding_ ? round_up(item.shape.size, item.shape.alignment * kDwordBytes) - at.byte_in_dword()
               : item.shape.size;
  return item.shape.allows(at) && window_.holds(at, size);
}

bool Packing::fits(const PackingItem& item, Location at) const {
  bool free = true;
  for_each_stretch(item, at, [&](unsigned moment, Stretch bytes) {
    free = free && taken_[moment].is_free(bytes);
  });
  return free;
}

void Packing::put(ItemIndex index, Location at) {
  items_[index].at = at;
  for_each_stretch(items_[index], at, [&](unsigned moment, Stretch bytes) {
    taken_[moment].take(bytes);
    std::fill(occupant_[moment].begin() + bytes.first, occupant_[moment].begin() + bytes.end,
              index);
  });
}

void Packing::lift(ItemIndex index) {
  for_each_stretch(items_[index], items_[index].at,
                   [&](unsigned moment, Stretch bytes) { taken_[moment].free(bytes); });
  items_[index].at = {};
}

/// Starts afresh with only the fixed items in place, and all others homeless.
bool Packing::put_fixed(const Occupancy& backdrop) {
  taken_ = {backdrop, backdrop};
  locked_.assign(items_.size(), false);
  homeless_.clear();
  for (size_t position = 0; position < items_.size(); ++position) {
    const auto index = static_cast<ItemIndex>(position);
    PackingItem& item = items_[index];
    item.at = {};
    if (!item.fixed) {
      homeless_.push_back(index);
      continue;
    }
    if (item.fixed != ir::kScc && !window_.holds(item.fixed, item.shape.size)) {
      return false;
    }
    // Fixed operands overlap only where they are the same bytes, and none of them is ever lifted.
    put(index, item.fixed);
    locked_[index] = true;
  }
  return true;
}

Location Packing::find_lowest(const PackingItem& item, unsigned floor) const {
  // In a large, full file, trying every register for every item would make compaction quadratic.
  RegisterMask starts = window_.mask()
                            .without(RegisterMask::range(0, floor))
                            .starts(dwords_for(item.shape.size), item.shape.alignment);
  if (item.shape.offsets == 1 && item.before.size >= kDwordBytes) {
    starts = starts.without(taken_[0].busy());
  }
  if (item.shape.offsets == 1 && item.after.size >= kDwordBytes && (item.gone_after & 1) == 0) {
    starts = starts.without(taken_[1].busy());
  }
  Location found;
  starts.find(false, [&](unsigned reg) {
    for_each_bit(item.shape.offsets, [&](unsigned byte) {
      const Location at = window_.location(reg, byte);
      if (!found && may_start(item, at) && fits(item, at)) {
        found = at;
      }
    });
    return static_cast<bool>(found);
  });
  if (!found && window_.bank() == Bank::scalar && !padding_) {
    for (const Location named : {ir::kM0, ir::kVcc, ir::kVcc + kDwordBytes}) {
      if (may_start(item, named) && fits(item, named)) {
        return named;
      }
    }
  }
  return found;
}

Location Packing::find_gap(const PackingItem& item) const {
  if (item.wanted && may_start(item, item.wanted) && fits(item, item.wanted)) {
    return item.wanted;
  }
  RegisterMask empty = window_.mask();
  empty = item.before.size != 0 ? empty.without(taken_[0].busy()) : empty;
  empty = item.after.size != 0 ? empty.without(taken_[1].busy()) : empty;
  const unsigned dwords = dwords_for(item.shape.size);
  const auto byte = static_cast<unsigned>(std::countr_zero(item.shape.offsets));
  const auto unwanted = empty.starts(dwords, item.shape.alignment)
                            .find_start(dwords, window_.fills_from_top(), [&](unsigned reg) {
                              return !timetable_->is_wanted(reg, dwords, item.lifetime) &&
                                     may_start(item, window_.location(reg, byte));
                            });
  return unwanted ? window_.location(*unwanted, byte) : find_lowest(item);
}

void Packing::collect_occupants(const PackingItem& item, Location at) {
  occupants_.clear();
  for_each_stretch(item, at, [&](unsigned moment, Stretch bytes) {
    taken_[moment].for_each_taken(bytes, [&](unsigned byte) {
      const ItemIndex occupant = occupant_[moment][byte];
      if ((occupants_.empty() || occupants_.back() != occupant) &&
          std::ranges::find(occupants_, occupant) == occupants_.end()) {
        occupants_.push_back(occupant);
      }
    });
  });
}

Location Packing::find_cheapest_window(const PackingItem& item) {
  // A move costs far more than a second choice for an item that has to move anyway.
  constexpr unsigned kMoveCost = 8;
  Location best;
  unsigned best_cost = UINT32_MAX;
  const RegisterMask empty = window_.mask().without(taken_[0].busy()).without(taken_[1].busy());
  unsigned widest_gap = 0;
  while (widest_gap < dwords_for(item.shape.size) && empty.starts(widest_gap + 1, 1).any()) {
    ++widest_gap;
  }
  const auto consider = [&](Location at) {
    if (!may_start(item, at)) {
      return;
    }
    collect_occupants(item, at);
    unsigned cost = at == item.wanted ? 0 : 2;
    for (const ItemIndex index : occupants_) {
      const PackingItem& occupant = items_[index];
      if (locked_[index]) {
        return;
      }
      const unsigned dwords = dwords_for(occupant.shape.size);
      cost += (occupant.at == occupant.current ? kMoveCost * dwords : 0) + dwords * dwords;
      // An occupant that fits in no gap must evict in its turn.
      cost += dwords > widest_gap && takes_both_moments(occupant) ? kMoveCost * dwords : 0;
    }
    if (cost < best_cost) {
      best = at;
      best_cost = cost;
    }
  };
  window_.mask()
      .starts(dwords_for(item.shape.size), item.shape.alignment)
      .for_each([&](unsigned reg) {
        for_each_bit(item.shape.offsets,
                     [&](unsigned byte) { consider(window_.location(reg, byte)); });
      });
  return best;
}

bool Packing::settle() {
  padding_ = false;
  return put_fixed() && put_homeless(true);
}

bool Packing::settle_around(const Occupancy& backdrop) {
  padding_ = false;
  return put_fixed(backdrop) && put_homeless(false);
}

bool Packing::meets_locked(const PackingItem& item) const {
  const Stretch own = Stretch::of(item.current, item.shape.size, kDwordBytes);
  for (size_t index = 0; index < items_.size(); ++index) {
    if (locked_[index] && ir::overlaps(items_[index].at, items_[index].shape.size,
                                       {item.current.space(), own.first}, own.end - own.first)) {
      return true;
    }
  }
  return false;
}

/// Items that insist on a place take it, and then all that can stay do so. Those that share
/// registers go on doing so only if nothing will be lifted.
void Packing::put_unmoved(bool keeps_sharing) {
  std::erase_if(homeless_, [this](ItemIndex index) {
    const PackingItem& item = items_[index];
    if (!item.insists || !may_start(item, item.wanted) || !fits(item, item.wanted)) {
      return false;
    }
    put(index, item.wanted);
    locked_[index] = true;
    return true;
  });
  const auto may_stay = [this](const PackingItem& item) {
    const bool in_reach =
        item.current == ir::kScc || (item.current && window_.holds(item.current, item.shape.size));
    return in_reach && (item.is_anywhere_fine || item.shape.allows(item.current));
  };
  std::erase_if(homeless_, [&](ItemIndex index) {
    const PackingItem& item = items_[index];
    if (!keeps_sharing || !item.may_share || !may_stay(item) || meets_locked(item)) {
      return false;
    }
    put(index, item.current);
    return true;
  });
  std::erase_if(homeless_, [&](ItemIndex index) {
    const PackingItem& item = items_[index];
    if (!may_stay(item)) {
      return false;
    }
    if (!fits(item, item.current)) {
      ++evictions_;
      return false;
    }
    put(index, item.current);
    return true;
  });
}

bool Packing::put_homeless(bool may_evict) {
  put_unmoved(!may_evict);
  // An item that evicts is locked, so each does so at most once and the loop ends.
  const auto difficulty = [this](ItemIndex index) {
    const PackingItem& item = items_[index];
    return std::tuple(item.shape.size, takes_both_moments(item), static_cast<bool>(item.wanted));
  };
  for (size_t budget = items_.size() * (items_.size() + 1); !homeless_.empty(); --budget) {
    require(budget != 0, "eviction ends within its step budget");
    const auto hardest = std::ranges::max_element(homeless_, {}, difficulty);
    const ItemIndex index = *hardest;
    homeless_.erase(hardest);
    Location at = find_gap(items_[index]);
    if (!at) {
      at = may_evict ? find_cheapest_window(items_[index]) : Location();
      if (!at) {
        return false;
      }
      collect_occupants(items_[index], at);
      for (const ItemIndex occupant : occupants_) {
        evictions_ += items_[occupant].at == items_[occupant].current ? 1U : 0U;
        lift(occupant);
        homeless_.push_back(occupant);
      }
      locked_[index] = true;
    }
    put(index, at);
  }
  return true;
}

/// First fit, greatest key first. Equal items keep their order in the file, which saves moves.
template <class Key> bool Packing::pack_in_order(Key key) {
  if (!put_fixed()) {
    return false;
  }
  std::ranges::sort(homeless_, [&](ItemIndex a, ItemIndex b) {
    return std::tuple(key(items_[b]), items_[a].current, a) <
           std::tuple(key(items_[a]), items_[b].current, b);
  });
  const PackingItem* last = nullptr;
  return std::ranges::all_of(homeless_, [&](ItemIndex index) {
    // Nothing is lifted here, so an item finds no room below the last one that was like it.
    const PackingItem& item = items_[index];
    const Location at =
        find_lowest(item, last != nullptr && are_alike(*last, item) ? last->at.dword() : 0);
    last = &item;
    if (at) {
      put(index, at);
    }
    return static_cast<bool>(at);
  });
}

bool Packing::compact() {
  padding_ = false;
  const auto lasting_first = [](const PackingItem& item) {
    return std::tuple(takes_both_moments(item), item.gone_after == 0, item.shape.alignment,
                      item.shape.size);
  };
  const auto bulky_first = [](const PackingItem& item) {
    return std::tuple(item.shape.alignment, item.shape.size, takes_both_moments(item));
  };
  return pack_in_order(lasting_first) || pack_in_order(bulky_first);
}

bool Packing::compact_padded() {
  padding_ = true;
  // Padded items in falling order of alignment leave no hole between them. So each stretch between
  // fixed registers wastes one hole at its start, one where the lasting items end, and a tail.
  return pack_in_order([](const PackingItem& item) {
    return std::tuple(takes_both_moments(item), item.shape.alignment, item.shape.size);
  });
}

} // namespace regproof::alloc
