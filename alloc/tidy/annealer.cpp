#include "alloc/tidy/annealer.h"

namespace regproof::alloc {
namespace {

constexpr Routes::Weights kPlainWeights{1, 1, 1, 1, 1, 1};
constexpr Routes::Weights kTrueWeights{1, 8, 64, 512, 4096, 32768};
/// Flatter than the true ones, so that the search can still pass through a move in a loop.
constexpr Routes::Weights kSearchWeights{4, 5, 6, 7, 8, 9};
constexpr size_t kMostShifted = 10;
/// At first, one step in this many may add a move.
constexpr size_t kColdness = 16;

} // namespace

Annealer::Price Annealer::price() const {
  Price price;
  for (AtomId id(0); id.index < costs_.size(); ++id.index) {
    if (costs_[id.index] != 0) {
      price.moves += routes_.cost(id, kPlainWeights);
      price.weighted += routes_.cost(id, kTrueWeights);
    }
  }
  return price;
}

AtomId Annealer::pick_costly_atom() {
  AtomId id(0);
  for (uint32_t rest = dice_.roll(total_); rest >= costs_[id.index]; ++id.index) {
    rest -= costs_[id.index];
  }
  return id;
}

/// Of the atom, or of a phi that it is connected with; none if there is none.
LaneId Annealer::pick_lane(AtomId id) {
  const Passage::Atom& atom = passage_->atoms[id.index];
  const size_t lanes = atom.lanes.size();
  const size_t choice = dice_.roll(std::max<size_t>(1, lanes + atom.feeds.size()));
  if (choice < lanes) {
    return atom.lanes[choice];
  }
  return atom.feeds.empty() ? LaneId()
                            : passage_->atoms[atom.feeds[choice - lanes].first.index].lanes[0];
}

bool Annealer::may_shift(AnchorId id, int distance) const {
  const Passage::Anchor& anchor = passage_->anchors[id.index];
  if (anchor.step == 0 || distance == 0 ||
      (static_cast<unsigned>(distance) & (anchor.step - 1)) != 0 ||
      std::ranges::count(shifted_, id, &Shifted::anchor) != 0) {
    return false;
  }
  for (uint32_t at = anchor.first; at < anchor.end; ++at) {
    if (passage_->lanes[at].reg + static_cast<unsigned>(distance) >= passage_->registers) {
      return false;
    }
  }
  return true;
}

void Annealer::shift(AnchorId id, int distance) {
  const Passage::Anchor& anchor = passage_->anchors[id.index];
  for (uint32_t at = anchor.first; at < anchor.end; ++at) {
    passage_->lanes[at].reg += static_cast<unsigned>(distance);
  }
}

/// Its neighbours are the anchors that have one of its atoms in the same register. It takes none of
/// them along, or some, or all.
void Annealer::shift_with_neighbours(AnchorId seed, int distance) {
  const size_t first = shifted_.size();
  if (may_shift(seed, distance)) {
    shifted_.push_back({seed, distance});
  }
  const unsigned reluctance = dice_.roll(4);
  for (size_t next = first; next < shifted_.size(); ++next) {
    const Passage::Anchor& anchor = passage_->anchors[shifted_[next].anchor.index];
    for (uint32_t at = anchor.first; at < anchor.end && reluctance != 0; ++at) {
      const Passage::Lane& lane = passage_->lanes[at];
      const auto take_along = [&](LaneId id) {
        const Passage::Lane& other = passage_->lanes[id.index];
        if (other.reg == lane.reg && shifted_.size() < kMostShifted &&
            may_shift(other.anchor, distance) && (reluctance != 1 || dice_.one_in(2))) {
          shifted_.push_back({other.anchor, distance});
        }
      };
      const Passage::Atom& atom = passage_->atoms[lane.atom.index];
      std::ranges::for_each(atom.lanes, take_along);
      for (const auto& feed : atom.feeds) {
        take_along(passage_->atoms[feed.first.index].lanes[0]);
      }
      for (const AtomId source : atom.sources) {
        if (source) {
          std::ranges::for_each(passage_->atoms[source.index].lanes, take_along);
        }
      }
    }
  }
  for (size_t next = first; next < shifted_.size(); ++next) {
    shift(shifted_[next].anchor, distance);
  }
}

/// To the freest of a few places.
void Annealer::shift_anywhere(const Passage::Lane& lane) {
  const Passage::Anchor& anchor = passage_->anchors[lane.anchor.index];
  constexpr int kTries = 6;
  int best = 0;
  unsigned fewest = UINT32_MAX;
  for (int turn = 0; turn < kTries; ++turn) {
    const int distance = static_cast<int>(dice_.roll(passage_->registers) - lane.reg);
    if (!may_shift(lane.anchor, distance)) {
      continue;
    }
    unsigned clashes = 0;
    for (uint32_t at = anchor.first; at < anchor.end; ++at) {
      const Passage::Lane& moved = passage_->lanes[at];
      const unsigned reg = moved.reg + static_cast<unsigned>(distance);
      clashes += (routes_.is_free(reg, moved.cells) ? 0U : 1U) +
                 (routes_.is_free(reg, passage_->atoms[moved.atom.index].live) ? 0U : 1U);
    }
    if (clashes < fewest) {
      best = distance;
      fewest = clashes;
    }
  }
  shift_with_neighbours(lane.anchor, best);
}

/// An anchor of the same instruction that is now in the way takes the vacated place, or some other.
void Annealer::shift_rivals() {
  for (size_t next = 0; next < shifted_.size(); ++next) {
    const auto [id, distance] = shifted_[next];
    const Passage::Anchor& anchor = passage_->anchors[id.index];
    for (uint32_t rival = anchor.first_rival; rival < anchor.end_rival; ++rival) {
      const Passage::Lane& other = passage_->lanes[rival];
      for (uint32_t at = anchor.first; other.anchor != id && at < anchor.end; ++at) {
        const Passage::Lane& own = passage_->lanes[at];
        if (own.reg != other.reg || own.atom == other.atom || (own.cells & other.cells) == 0) {
          continue;
        }
        if (may_shift(other.anchor, -distance) && dice_.one_in(2)) {
          shift_with_neighbours(other.anchor, -distance);
        } else {
          shift_anywhere(other);
        }
      }
    }
  }
}

/// To a register that its atom is in anyway.
void Annealer::shift_onto_route(AtomId id, const Passage::Lane& lane) {
  const Route& route = routes_[id];
  unsigned reg = passage_->lanes[pick_lane(id).index].reg;
  for (unsigned k = dice_.roll(route.count), turn = 0; reg == lane.reg && turn < route.count;
       ++turn) {
    reg = route.registers[(k + turn) % route.count];
  }
  shift_with_neighbours(lane.anchor, static_cast<int>(reg - lane.reg));
}

/// Sends away something that keeps the atom from staying in one of its registers.
void Annealer::shift_obstacle(AtomId id) {
  favourite_ = routes_[id].registers[dice_.roll(routes_[id].count)];
  const AtomId other = dice_.pick(routes_.visitors(favourite_));
  for (const LaneId at : passage_->atoms[other.index].lanes) {
    const Passage::Lane& lane = passage_->lanes[at.index];
    if (other != id && lane.reg == favourite_ && shifted_.empty() &&
        (lane.cells & passage_->atoms[id.index].live) != 0) {
      shift_anywhere(lane);
    }
  }
}

/// What has been where the first anchor has gone takes its old place.
void Annealer::trade_places() {
  const auto [id, distance] = shifted_[0];
  const Passage::Anchor& anchor = passage_->anchors[id.index];
  const Passage::Lane& lane = passage_->lanes[anchor.first + dice_.roll(anchor.end - anchor.first)];
  for (const AtomId other : routes_.visitors(lane.reg)) {
    const Passage::Atom& tenant = passage_->atoms[other.index];
    if (other == lane.atom || (tenant.live & passage_->atoms[lane.atom.index].live) == 0) {
      continue;
    }
    for (const LaneId at : tenant.lanes) {
      if (passage_->lanes[at.index].reg == lane.reg) {
        shift_with_neighbours(passage_->lanes[at.index].anchor, -distance);
      }
    }
  }
}

/// Starts from an atom that is moved, or from the operand of a phi that is.
void Annealer::propose() {
  AtomId id = pick_costly_atom();
  if (const auto& sources = passage_->atoms[id.index].sources;
      !sources.empty() && dice_.one_in(2)) {
    const AtomId source = dice_.pick(sources);
    id = source ? source : id;
  }
  favourite_ = dice_.roll(passage_->registers);
  const unsigned tenths = dice_.roll(10);
  const LaneId lane = pick_lane(id);
  const bool shifts_own = lane && tenths < 6;
  if (shifts_own && tenths < 4) {
    shift_onto_route(id, passage_->lanes[lane.index]);
  } else if (shifts_own) {
    shift_anywhere(passage_->lanes[lane.index]);
  } else if (tenths < 8) {
    shift_obstacle(id);
  } else if (tenths < 9 && !passage_->lanes.empty()) {
    shift_anywhere(dice_.pick(passage_->lanes));
  }
  if (!shifted_.empty() && dice_.one_in(4)) {
    trade_places();
  }
  shift_rivals();
  if (shifted_.empty() || !shifts_own) {
    rip_up(id);
  }
  if (shifted_.empty()) {
    clear_register(favourite_, passage_->atoms[id.index].live);
  }
}

void Annealer::rip_up(AtomId id) {
  if (id && !is_ripped_[id.index]) {
    is_ripped_[id.index] = true;
    ripped_.push_back(id);
    old_routes_.push_back(routes_[id]);
    routes_.lift(id);
  }
}

void Annealer::clear_register(unsigned reg, Cells cells) {
  const std::vector<AtomId>& visitors = routes_.visitors(reg);
  for (size_t at = visitors.size(); at-- > 0 && !routes_.is_free(reg, cells);) {
    if ((routes_[visitors[at]].in(reg)&cells) != 0) {
      rip_up(visitors[at]);
    }
  }
}

/// The atoms of the shifted anchors choose first, and then those that they pushed aside.
bool Annealer::reroute() {
  for (const Shifted& shifted : shifted_) {
    const Passage::Anchor& anchor = passage_->anchors[shifted.anchor.index];
    for (uint32_t at = anchor.first; at < anchor.end; ++at) {
      const Passage::Lane& lane = passage_->lanes[at];
      const Passage::Atom& atom = passage_->atoms[lane.atom.index];
      rip_up(lane.atom);
      if (!atom.sources.empty() && atom.lanes[0].index == at) {
        std::ranges::for_each(atom.sources, [this](AtomId source) { rip_up(source); });
      }
    }
  }
  const bool is_greedy = dice_.one_in(2);
  for (const Shifted& shifted : shifted_) {
    const Passage::Anchor& anchor = passage_->anchors[shifted.anchor.index];
    for (uint32_t at = anchor.first; at < anchor.end; ++at) {
      const Passage::Lane& lane = passage_->lanes[at];
      clear_register(lane.reg, is_greedy ? passage_->atoms[lane.atom.index].live : lane.cells);
    }
  }
  return std::ranges::all_of(ripped_, [this](AtomId id) { return routes_.lay_lanes(id); }) &&
         std::ranges::all_of(ripped_, [this](AtomId id) {
           return routes_.complete(id, std::exchange(favourite_, dice_.roll(passage_->registers)),
                                   dice_);
         });
}

void Annealer::undo() {
  for (const AtomId id : ripped_) {
    routes_.lift(id);
  }
  for (size_t i = 0; i < ripped_.size(); ++i) {
    routes_.lay(ripped_[i], old_routes_[i]);
  }
  for (const Shifted& shifted : shifted_) {
    shift(shifted.anchor, -shifted.distance);
  }
  for (size_t i = old_costs_.size(); i-- > 0;) {
    const auto [id, cost] = old_costs_[i];
    total_ += cost - std::exchange(costs_[id.index], cost);
  }
}

void Annealer::step(uint32_t tolerance) {
  const uint32_t limit = total_ + tolerance;
  const auto update_cost = [this](AtomId id) {
    const uint32_t cost = routes_.cost(id, kSearchWeights);
    old_costs_.emplace_back(id, costs_[id.index]);
    total_ += cost - std::exchange(costs_[id.index], cost);
  };
  propose();
  const bool is_whole = reroute();
  for (const AtomId id : ripped_) {
    is_ripped_[id.index] = false;
    if (is_whole) {
      update_cost(id);
      for (const auto& feed : passage_->atoms[id.index].feeds) {
        update_cost(feed.first);
      }
    }
  }
  if (!is_whole || total_ > limit) {
    undo();
  }
  shifted_.clear();
  ripped_.clear();
  old_routes_.clear();
  old_costs_.clear();
}

void Annealer::remember() {
  best_routes_ = routes_.all();
  best_lanes_ = passage_->lanes;
}

void Annealer::recall() {
  passage_->lanes = best_lanes_;
  for (AtomId id(0); id.index < best_routes_.size(); ++id.index) {
    routes_.lift(id);
  }
  for (AtomId id(0); id.index < best_routes_.size(); ++id.index) {
    routes_.lay(id, best_routes_[id.index]);
  }
}

bool Annealer::improve(Passage& passage, size_t steps) {
  passage_ = &passage;
  dice_ = {};
  if (!routes_.start(passage)) {
    return false;
  }
  is_ripped_.assign(passage.atoms.size(), false);
  costs_.clear();
  total_ = 0;
  for (AtomId id(0); id.index < passage.atoms.size(); ++id.index) {
    total_ += costs_.emplace_back(routes_.cost(id, kSearchWeights));
  }
  const Price given = price();
  const uint32_t first = total_;
  uint32_t best = total_;
  remember();
  for (size_t done = 0; done < steps && total_ != 0; ++done) {
    // Each further move is allowed with a chance that falls to nothing.
    uint32_t tolerance = 0;
    while (dice_.roll(steps * kColdness) < steps - done) {
      tolerance += kSearchWeights[1];
    }
    step(tolerance);
    if (total_ < best) {
      if (const Price now = price(); now.moves <= given.moves && now.weighted <= given.weighted) {
        best = total_;
        remember();
      }
    }
  }
  recall();
  return best < first;
}

} // namespace regproof::alloc
