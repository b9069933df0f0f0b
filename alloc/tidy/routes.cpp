#include "alloc/tidy/routes.h"

namespace regproof::alloc {
namespace {

Cells covered_by(const Route& route) {
  Cells covered = 0;
  for (unsigned k = 0; k < route.count; ++k) {
    covered |= route.cells[k];
  }
  return covered;
}

} // namespace

bool Routes::start(const Passage& passage) {
  passage_ = &passage;
  routes_.resize(passage.atoms.size());
  for (Route& route : routes_) {
    route.count = 0;
  }
  busy_.assign(passage.registers, 0);
  visitors_.resize(passage.registers);
  for (std::vector<AtomId>& visitors : visitors_) {
    visitors.clear();
  }
  return std::ranges::all_of(passage.given, [this](const Passage::Presence& presence) {
    return add(presence.atom, presence.reg, presence.cells);
  });
}

uint32_t Routes::cost(AtomId id, const Weights& weights) const {
  const Passage::Atom& atom = passage_->atoms[id.index];
  const Route& route = routes_[id.index];
  uint32_t cost = 0;
  for (unsigned k = 0; k < route.count; ++k) {
    const Cells cells = route.cells[k];
    for_each_cell(cells & ~(cells << 1) & passage_->gaps & ~atom.birth,
                  [&](unsigned cell) { cost += weights[passage_->moments[cell].depth]; });
    for_each_cell(cells & passage_->inner_tops, [&](unsigned top) {
      const auto edges = passage_->edges_into(top);
      for (size_t i = 0; i < edges.size(); ++i) {
        const AtomId source = has(atom.birth, top) ? atom.sources[i] : id;
        if (source && !has(source == id ? cells : routes_[source.index].in(route.registers[k]),
                           edges[i].from)) {
          cost += weights[edges[i].depth];
        }
      }
    });
  }
  return cost;
}

bool Routes::add(AtomId id, unsigned reg, Cells cells) {
  Route& route = routes_[id.index];
  unsigned k = 0;
  while (k < route.count && route.registers[k] != reg) {
    ++k;
  }
  if (k == Route::kMostRegisters) {
    return false;
  }
  if (k == route.count) {
    route.registers[k] = static_cast<uint8_t>(reg);
    route.cells[route.count++] = 0;
    visitors_[reg].push_back(id);
  }
  route.cells[k] |= cells;
  busy_[reg] |= cells;
  return true;
}

void Routes::lift(AtomId id) {
  Route& route = routes_[id.index];
  for (unsigned k = 0; k < route.count; ++k) {
    busy_[route.registers[k]] &= ~route.cells[k];
    std::vector<AtomId>& visitors = visitors_[route.registers[k]];
    *std::ranges::find(visitors, id) = visitors.back();
    visitors.pop_back();
  }
  route.count = 0;
}

void Routes::lay(AtomId id, const Route& route) {
  for (unsigned k = 0; k < route.count; ++k) {
    add(id, route.registers[k], route.cells[k]);
  }
}

bool Routes::lay_lanes(AtomId id) {
  return std::ranges::all_of(passage_->atoms[id.index].lanes, [&](LaneId lane_id) {
    const Passage::Lane& lane = passage_->lanes[lane_id.index];
    return is_free(lane.reg, lane.cells & ~routes_[id.index].in(lane.reg)) &&
           add(id, lane.reg, lane.cells);
  });
}

/// An atom that is wanted in a register again stays there meanwhile, if nothing else is.
void Routes::connect(AtomId id) {
  const Cells live = passage_->atoms[id.index].live;
  const Route& route = routes_[id.index];
  for (unsigned k = 0; k < route.count; ++k) {
    const Cells cells = route.cells[k];
    for_each_cell(cells & ~(cells >> 1) & ~only(end_of(cells) - 1), [&](unsigned last) {
      const Cells between = live & cells_in(last + 1, first_of(cells & ~cells_before(last + 1)));
      if (is_free(route.registers[k], between)) {
        add(id, route.registers[k], between);
      }
    });
  }
}

/// One register for the whole life needs no move on any edge.
void Routes::stay_throughout(AtomId id, unsigned favourite, Dice& dice) {
  const Passage::Atom& atom = passage_->atoms[id.index];
  const Route& route = routes_[id.index];
  const Cells wanted = atom.live & ~(covered_by(route) & atom.birth);
  const unsigned first = dice.roll(route.count + 1U);
  for (unsigned turn = 0; turn <= route.count; ++turn) {
    const unsigned k = (first + turn) % (route.count + 1U);
    const unsigned reg = k == route.count ? favourite : route.registers[k];
    if (is_free(reg, wanted & ~route.in(reg))) {
      add(id, reg, wanted);
      return;
    }
  }
}

/// Enters the register that stays free for longest, at `cell` or the gap just before it.
bool Routes::hop(AtomId id, unsigned cell, Cells gap, unsigned favourite) {
  const bool may_enter =
      has(passage_->gaps | passage_->inner_tops | passage_->atoms[id.index].birth, cell);
  const Cells entry = only(cell) | (may_enter ? 0 : only(cell - 1));
  unsigned best = 0;
  unsigned best_reach = cell;
  for (unsigned turn = 0, reg = favourite; turn < passage_->registers && best_reach < kMaxCells;
       ++turn, reg = reg + 1 == passage_->registers ? 0 : reg + 1) {
    if (const unsigned reach = first_of(busy_[reg] & (gap | entry)); reach > best_reach) {
      best = reg;
      best_reach = reach;
    }
  }
  return best_reach != cell && add(id, best, entry);
}

/// Covers some of the first run of uncovered cells: from the register that the atom comes in, and
/// into the one in which it is wanted next, or else by a hop.
bool Routes::fill_gap(AtomId id, Cells uncovered, unsigned favourite, Dice& dice) {
  const Passage::Atom& atom = passage_->atoms[id.index];
  const Route& route = routes_[id.index];
  const unsigned first = first_of(uncovered);
  const unsigned end = first_of(atom.live & ~uncovered & ~cells_before(first));
  const Cells gap = uncovered & cells_before(end);
  const bool is_born = has(atom.birth, first);
  const unsigned previous =
      has(passage_->inner_tops, first) ? passage_->edges_into(first)[0].from : first - 1;
  const Cells entrances = gap & (passage_->gaps | passage_->inner_tops | atom.birth);

  unsigned from = 0;
  unsigned reach = first; // `from` is free before this cell,
  unsigned to = 0;
  unsigned arrival = end; // and `to` from this one on.
  for (unsigned k = 0; k < route.count; ++k) {
    const Cells blocked = busy_[route.registers[k]] & gap;
    if (!is_born && has(route.cells[k], previous) && std::min(end, first_of(blocked)) > reach) {
      from = route.registers[k];
      reach = std::min(end, first_of(blocked));
    }
    if (const unsigned earliest = first_of(entrances & ~cells_before(end_of(blocked)));
        end < kMaxCells && has(route.cells[k], end) && earliest < arrival) {
      to = route.registers[k];
      arrival = earliest;
    }
  }
  if (arrival < end && arrival <= reach && (reach < end || dice.one_in(2))) {
    const unsigned latest = end_of(entrances & cells_before(reach + 1)) - 1;
    const unsigned change = dice.one_in(2) ? latest : arrival;
    return (change == first || add(id, from, gap & cells_before(change))) &&
           add(id, to, gap & ~cells_before(change));
  }
  if (reach > first) {
    // A move comes before an instruction reads, so the next register takes over there.
    const bool stops_short = reach < end && !has(entrances, reach) && reach - 1 > first;
    add(id, from, gap & cells_before(stops_short ? reach - 1 : reach));
    return !stops_short ||
           hop(id, reach, gap & cells_in(reach, std::max(arrival, reach + 1)), favourite);
  }
  return hop(id, first, gap & cells_before(arrival), favourite);
}

bool Routes::complete(AtomId id, unsigned favourite, Dice& dice) {
  const Passage::Atom& atom = passage_->atoms[id.index];
  for (const auto& [phi, end] : atom.feeds) {
    const unsigned reg = passage_->lanes[passage_->atoms[phi.index].lanes[0].index].reg;
    if (is_free(reg, only(end)) && !dice.one_in(8)) {
      add(id, reg, only(end));
    }
  }
  connect(id);
  if ((atom.live & passage_->inner_tops & ~atom.birth) != 0 && dice.one_in(2)) {
    stay_throughout(id, favourite, dice);
  }
  for (Cells uncovered = 0; (uncovered = atom.live & ~covered_by(routes_[id.index])) != 0;) {
    if (!fill_gap(id, uncovered, favourite, dice)) {
      return false;
    }
  }
  return true;
}

} // namespace regproof::alloc
