#include "alloc/lower/dword_moves.h"

#include "alloc/lower/pair_moves.h"

#include <utility>

namespace regproof::alloc::lowering {
namespace {

using ir::kScc;
using ir::Source;

/// Longer chains are not searched for detours that would form a pair.
constexpr size_t kShortChain = 5;

/// Whether two of the moves have one source. It errs towards yes, and only for long lists.
bool shares_source(std::span<const DwordMove> moves) {
  constexpr size_t kCompared = 16;
  for (size_t i = 1; i < std::min(moves.size(), kCompared); ++i) {
    for (const DwordMove& earlier : moves.first(i)) {
      if (earlier.from == moves[i].from) {
        return true;
      }
    }
  }
  return moves.size() > kCompared;
}

} // namespace

bool DwordMoves::run(std::span<const DwordMove> moves, const DwordSetting& setting, Sequence& out) {
  setting_ = setting;
  if (moves.size() <= 1) {
    for (const DwordMove& only : moves) {
      move(only.to, only.from, kDwordBytes, out);
    }
    return true;
  }
  out_ = &out;
  setting_.scc_is_free = is_scalar() && setting.is_dead(kScc) &&
                         std::ranges::none_of(moves, [](const DwordMove& each) {
                           return each.to == kScc || each.from.at == kScc;
                         });
  const size_t first = out.size();
  tangle_ = Tangle::none;
  const bool fans_out = moves.size() > 2 && shares_source(moves);
  if (fans_out && repeated_.find(moves, setting_)) {
    setting_.dead = &repeated_.dead();
    if (!lower(repeated_.other_moves())) {
      return false;
    }
    setting_.dead = setting.dead;
    out.insert(out.end(), repeated_.last_moves().begin(), repeated_.last_moves().end());
  } else if (!lower(moves)) {
    return false;
  }
  tangle_ = std::max(tangle_, fans_out ? Tangle::shared_source : Tangle::none);
  if (tangle_ != Tangle::none &&
      shorten_dword_copy(moves, setting_, tangle_, search_, first, out)) {
    ++counts_.exact_solves;
  }
  return true;
}

bool DwordMoves::lower(std::span<const DwordMove> moves) {
  moves_ = moves;
  for (const auto& [to, from] : moves) {
    Register& reg = at(to);
    reg.from = from;
    reg.pending = true;
    if (is_local(from)) {
      ++at(from.at).readers;
    }
  }

  const size_t first = out_->size();
  match_pairs();
  order_trees();
  find_cycles();
  const bool lowered = lower_cycles();
  if (tangle_ != Tangle::none) {
    fuse_moves(*out_, first, setting_);
  }

  for (const auto& [to, from] : moves) {
    at(to) = {};
    if (is_local(from)) {
      at(from.at) = {};
    }
  }
  return lowered;
}

/// The pair of the same file that the pending moves of this register and the next read, if they do.
Location DwordMoves::pair_source(Location low) {
  const Register& first = at(low);
  const Register& second = at(low + kDwordBytes);
  const bool in_step = first.pending && second.pending && is_local(first.from) &&
                       second.from.at == first.from.at + kDwordBytes;
  return in_step && starts_pair(low, setting_.features) &&
                 starts_pair(first.from.at, setting_.features)
             ? first.from.at
             : Location{};
}

void DwordMoves::move(Location to, Source from, unsigned size, Sequence& out) const {
  if (to == kScc) {
    out.push_back({Opcode::s_cmp_lg, kDwordBytes, to, {from, constant(0)}});
  } else {
    out.push_back(
        {is_scalar() ? Opcode::s_mov : Opcode::v_mov, static_cast<uint8_t>(size), to, {from}});
  }
}

void DwordMoves::combine(Location to, Location a, Location b) {
  out_->push_back({is_scalar() ? Opcode::s_xor : Opcode::v_xor, kDwordBytes, to, {Source{a}, {b}}});
}

/// Taking pairs from the low end of each row of destinations gives as many as there can be.
void DwordMoves::match_pairs() {
  for (const DwordMove& each : moves_) {
    if (each.to.dword() > 0 && at(each.to - kDwordBytes).pending) {
      continue;
    }
    for (Location low = each.to; at(low).pending && at(low + kDwordBytes).pending;
         low = low + kDwordBytes) {
      const Location high = low + kDwordBytes;
      if (!at(low).partner && move_pair(low, at(low).from, at(high).from, setting_)) {
        for (const auto& [reg, partner] : {std::pair(low, high), std::pair(high, low)}) {
          at(reg).partner = partner;
          if (at(partner).from.at == reg) {
            --at(reg).readers;
          }
        }
      }
    }
  }
}

/// Makes two single moves of the pair that `reg` is in. Its partner does not read it.
void DwordMoves::part(Location reg) {
  tangle_ = Tangle::chain;
  const Location partner = std::exchange(at(reg).partner, {});
  at(partner).partner = {};
  if (at(reg).from.at == partner) {
    ++at(partner).readers;
  }
}

/// Puts the moves that are on no cycle in `trees_`, each after all that read its destination.
void DwordMoves::order_trees() {
  trees_.clear();
  ready_.clear();
  halves_of_pairs_.clear();
  for (const DwordMove& each : moves_) {
    if (at(each.to).readers == 0) {
      ready_.push_back(each.to);
    }
  }
  for (size_t next = 0; next < ready_.size() || !halves_of_pairs_.empty();) {
    const bool may_wait = next < ready_.size();
    const Location to = may_wait ? ready_[next++] : halves_of_pairs_.back();
    if (!may_wait) {
      halves_of_pairs_.pop_back();
    }
    if (!at(to).pending) {
      continue;
    }
    const Location partner = at(to).partner;
    if (partner && at(partner).readers == 0) {
      const auto [low, high] = std::minmax(to, partner);
      trees_.push_back(move_pair(low, at(low).from, at(high).from, setting_).value());
      settle(low);
      settle(high);
    } else if (partner && may_wait) {
      halves_of_pairs_.push_back(to);
    } else if (!partner || at(partner).from.at != to) {
      if (partner) {
        part(to);
      }
      move(to, at(to).from, kDwordBytes, trees_);
      settle(to);
    }
  }
}

/// Notes that the move to `reg` has been ordered.
void DwordMoves::settle(Location reg) {
  Register& done = at(reg);
  done.pending = false;
  if (!is_local(done.from)) {
    return;
  }
  Register& source = at(done.from.at);
  source.copy = reg;
  if (done.from.at != done.partner && --source.readers == 0 && source.pending) {
    ready_.push_back(done.from.at);
    if (moves_.size() <= kShortChain) {
      tangle_ = Tangle::chain;
    }
  }
}

void DwordMoves::find_cycles() {
  bare_cycles_.clear();
  copied_cycles_.clear();
  for (const DwordMove& each : moves_) {
    if (!at(each.to).pending) {
      continue;
    }
    // Two cycles that run side by side are one cycle of pairs.
    const bool is_high = each.to.dword() > 0 && pair_source(each.to - kDwordBytes);
    const Location start = is_high ? each.to - kDwordBytes : each.to;
    Location next = pair_source(start);
    while (next && next != start) {
      next = pair_source(next);
    }
    if (next) {
      add_cycle(start, kPairBytes);
    } else {
      add_cycle(each.to, kDwordBytes);
    }
  }
}

void DwordMoves::add_cycle(Location start, unsigned size) {
  Cycle cycle{start, 0, size};
  unsigned copied_singles = 0;
  bool copied = false;
  Location reg = start;
  do {
    const Location copy = at(reg).copy;
    const Location last_copy = at(reg + (size - kDwordBytes)).copy;
    copied_singles += copy || last_copy ? 1U : 0U;
    if (copy && (size == kDwordBytes ||
                 (starts_pair(copy, setting_.features) && last_copy == copy + kDwordBytes))) {
      copied = true;
      cycle.start = reg;
    }
    at(reg).pending = at(reg + (size - kDwordBytes)).pending = false;
    ++cycle.length;
    reg = at(reg).from.at;
  } while (reg != start);

  if (size == kPairBytes && !copied && copied_singles != 0) {
    add_cycle(start, kDwordBytes);
    add_cycle(start + kDwordBytes, kDwordBytes);
    return;
  }
  ++counts_.dword_cycles;
  tangle_ = Tangle::cycle;
  (copied ? copied_cycles_ : bare_cycles_).push_back(cycle);
}

DwordMoves::CycleScratch DwordMoves::room(bool before_trees) {
  ir::RegisterSet spare = *setting_.dead;
  if (before_trees) {
    for (const DwordMove& each : moves_) {
      spare.add(each.to, kDwordBytes);
    }
  }
  for (const auto& [to, from] : moves_) {
    if (!before_trees) {
      spare.remove(to, kDwordBytes);
    } else if (is_local(from)) {
      spare.remove(from.at, kDwordBytes);
    }
  }
  return {.single = find_spare(spare, setting_.file, setting_.files, kDwordBytes),
          .pair = find_spare(spare, setting_.file, setting_.files, kPairBytes),
          .xors = !is_scalar() || spare.contains(kScc)};
}

/// Does every move of the cycle but the one that reads its start, and returns that one's
/// destination.
Location DwordMoves::shift(const Cycle& cycle) {
  Location reg = cycle.start;
  for (; at(reg).from.at != cycle.start; reg = at(reg).from.at) {
    move(reg, at(reg).from, cycle.size, *out_);
  }
  return reg;
}

void DwordMoves::rotate_through(const Cycle& cycle, Location saved) {
  move(shift(cycle), {saved}, cycle.size, *out_);
}

void DwordMoves::rotate_by_swaps(const Cycle& cycle) {
  for (Location reg = cycle.start; at(reg).from.at != cycle.start; reg = at(reg).from.at) {
    const Location other = at(reg).from.at;
    if (is_scalar()) {
      swap_by_xors(Opcode::s_xor, reg, other, cycle.size, *out_);
      continue;
    }
    for (unsigned byte = 0; byte < cycle.size; byte += kDwordBytes) {
      swap_pieces(reg + byte, other + byte, kDwordBytes, {.features = setting_.features}, *out_);
    }
  }
}

/// One temporary serves two cycles at once: it holds the xor of their starts, and one of the two
/// values is always at hand to recover the other.
void DwordMoves::rotate_both(const Cycle& first, const Cycle& second, Location temporary) {
  combine(temporary, first.start, second.start);
  const Location first_end = shift(first);
  combine(first_end, temporary, second.start);
  combine(shift(second), temporary, first_end);
}

/// Lowers each bare cycle of pairs, or leaves two cycles of registers in its place.
void DwordMoves::rotate_pairs(const CycleScratch& room) {
  for (size_t i = 0; i < bare_cycles_.size(); ++i) {
    Cycle& cycle = bare_cycles_[i];
    if (cycle.size != kPairBytes) {
      continue;
    }
    const bool swaps_win = has_swap() && cycle.length <= 3;
    if (room.pair && !swaps_win) {
      move(room.pair, {cycle.start}, kPairBytes, *out_);
      rotate_through(cycle, room.pair);
    } else if (is_scalar() && room.xors && (cycle.length <= 4 || !room.single)) {
      rotate_by_swaps(cycle);
    } else if (is_scalar() && room.single && cycle.length <= 3) {
      ++counts_.scc_saves;
      move(room.single, {kScc}, kDwordBytes, *out_);
      rotate_by_swaps(cycle);
      move(kScc, {room.single}, kDwordBytes, *out_);
    } else {
      cycle.size = kDwordBytes;
      bare_cycles_.push_back({cycle.start + kDwordBytes, cycle.length, kDwordBytes});
    }
  }
  std::erase_if(bare_cycles_, [](const Cycle& cycle) { return cycle.size == kPairBytes; });
}

bool DwordMoves::rotate_bare_cycles(const CycleScratch& room) {
  rotate_pairs(room);
  for (size_t i = 0; i < bare_cycles_.size(); ++i) {
    const Cycle& cycle = bare_cycles_[i];
    if (has_swap() || (!room.single && room.xors)) {
      rotate_by_swaps(cycle);
    } else if (!room.single) {
      return false;
    } else if (room.xors && i + 1 < bare_cycles_.size()) {
      rotate_both(cycle, bare_cycles_[++i], room.single);
    } else {
      counts_.scc_detours += room.xors ? 0U : 1U;
      move(room.single, {cycle.start}, kDwordBytes, *out_);
      rotate_through(cycle, room.single);
    }
  }
  bare_cycles_.clear();
  return true;
}

bool DwordMoves::lower_cycles() {
  CycleScratch after;
  if (!bare_cycles_.empty()) {
    const auto worth = [](const CycleScratch& room) {
      return (room.single ? 4 : 0) + (room.pair ? 2 : 0) + (room.xors ? 1 : 0);
    };
    const CycleScratch before = room(true);
    after = room(false);
    if (worth(before) > worth(after) && !rotate_bare_cycles(before)) {
      return false;
    }
  }
  out_->insert(out_->end(), trees_.begin(), trees_.end());
  for (const Cycle& cycle : copied_cycles_) {
    if (has_swap() && cycle.size == kDwordBytes) {
      rotate_by_swaps(cycle);
    } else {
      rotate_through(cycle, at(cycle.start).copy);
    }
  }
  return rotate_bare_cycles(after);
}

} // namespace regproof::alloc::lowering
