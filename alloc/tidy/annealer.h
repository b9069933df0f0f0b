#pragma once

#include "alloc/tidy/routes.h"

namespace regproof::alloc {

/// Looks for a cheaper solution of a passage by simulated annealing. A step shifts some anchors,
/// rips up the atoms that are concerned or in the way, and routes them again, as a router of
/// circuits does. Every state is a whole solution, so the search may stop at any time.
class Annealer {
public:
  /// Returns whether it found one with fewer moves in loops or fewer in all, and more of neither.
  /// `routes` and the passage's lanes then have it.
  bool improve(Passage& passage, size_t steps);

  [[nodiscard]] const Routes& routes() const { return routes_; }

private:
  struct Shifted {
    AnchorId anchor;
    int distance;
  };
  struct Price {
    uint32_t moves = 0;
    uint32_t weighted = 0;
  };

  [[nodiscard]] Price price() const;
  [[nodiscard]] AtomId pick_costly_atom();
  [[nodiscard]] LaneId pick_lane(AtomId id);
  void propose();
  [[nodiscard]] bool may_shift(AnchorId id, int distance) const;
  void shift(AnchorId id, int distance);
  void shift_with_neighbours(AnchorId seed, int distance);
  void shift_anywhere(const Passage::Lane& lane);
  void shift_onto_route(AtomId id, const Passage::Lane& lane);
  void shift_obstacle(AtomId id);
  void trade_places();
  void shift_rivals();
  void rip_up(AtomId id);
  void clear_register(unsigned reg, Cells cells);
  bool reroute();
  void undo();
  void step(uint32_t tolerance);
  void remember();
  void recall();

  Passage* passage_ = nullptr;
  Routes routes_;
  Dice dice_;
  std::vector<uint32_t> costs_; ///< Per atom.
  uint32_t total_ = 0;

  // Of the step under way.
  unsigned favourite_ = 0;
  std::vector<Shifted> shifted_;
  std::vector<AtomId> ripped_;
  std::vector<Route> old_routes_;
  std::vector<std::pair<AtomId, uint32_t>> old_costs_;
  std::vector<bool> is_ripped_;

  std::vector<Route> best_routes_;
  std::vector<Passage::Lane> best_lanes_;
};

} // namespace regproof::alloc
