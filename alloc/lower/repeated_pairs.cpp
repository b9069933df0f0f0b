#include "alloc/lower/repeated_pairs.h"

#include "alloc/lower/pair_moves.h"

namespace regproof::alloc::lowering {

bool RepeatedPairs::find(std::span<const DwordMove> moves, const DwordSetting& setting) {
  list_holders(moves, setting);
  last_moves_.clear();
  dead_ = *setting.dead;
  const auto changes = [](const Holder& holder) { return holder.value.at != holder.reg; };
  for (size_t low = 0; low < holders_.size(); ++low) {
    if (is_pair(low, setting) && changes(holders_[low]) && changes(holders_[low + 1]) &&
        (move_pair(holders_[low].reg, holders_[low].value, holders_[low + 1].value, setting) ||
         repeat(low, setting))) {
      ++low;
    }
  }
  other_moves_.clear();
  for (const Holder& holder : holders_) {
    if (changes(holder) && !holder.is_last) {
      other_moves_.push_back({holder.reg, holder.value});
    }
  }
  return !last_moves_.empty();
}

void RepeatedPairs::list_holders(std::span<const DwordMove> moves, const DwordSetting& setting) {
  holders_.clear();
  ir::RegisterSet listed;
  for (const auto& [to, from] : moves) {
    holders_.push_back({to, from});
    listed.add(to, 1);
  }
  for (const auto& [to, from] : moves) {
    if (setting.is_local(from) && !listed.contains(from.at)) {
      holders_.push_back({from.at, from});
      listed.add(from.at, 1);
    }
  }
  std::ranges::sort(holders_, {}, &Holder::reg);
}

bool RepeatedPairs::is_pair(size_t low, const DwordSetting& setting) const {
  const Location reg = holders_[low].reg;
  return low + 1 < holders_.size() && holders_[low + 1].reg == reg + kDwordBytes &&
         starts_pair(reg, setting.features) && may_hold_anything(reg);
}

/// Leaves the pair at `low` to the last moves, if another holds the same values.
bool RepeatedPairs::repeat(size_t low, const DwordSetting& setting) {
  const std::span<Holder> pair = std::span(holders_).subspan(low, 2);
  if (pair[0].is_read || pair[1].is_read) {
    return false;
  }
  for (size_t other = 0; other < holders_.size(); ++other) {
    if (holders_[other].value != pair[0].value || (other + 1 >= low && other <= low + 1) ||
        !is_pair(other, setting) || holders_[other + 1].value != pair[1].value) {
      continue;
    }
    for (size_t half = 0; half < 2; ++half) {
      Holder& source = holders_[other + half];
      if (!source.is_last) {
        dead_.remove(source.reg, kDwordBytes);
      }
      source.is_read = pair[half].is_last = true;
    }
    dead_.add(pair[0].reg, kPairBytes);
    last_moves_.push_back(
        move_pair(pair[0].reg, {holders_[other].reg}, {holders_[other + 1].reg}, setting).value());
    return true;
  }
  return false;
}

} // namespace regproof::alloc::lowering
