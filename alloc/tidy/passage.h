#pragma once

#include "alloc/tidy/cells.h"
#include "alloc/vocabulary.h"

#include <vector>

namespace regproof::alloc {

using AtomId = ir::Id<struct AtomTag>;
using AnchorId = ir::Id<struct AnchorTag>;
using LaneId = ir::Id<struct LaneTag>;

/// A stretch of a program as a puzzle about VGPRs, in the terms that `docs/proving.md` uses for the
/// fewest moves. Copies have vanished. What is left are atoms, each of which must be in some
/// register while it lives, and anchors, which want some atoms at fixed distances from each other.
struct Passage {
  /// Deeper loops count as this deep.
  static constexpr uint8_t kDeepest = 5;

  /// One dword of a result, of a phi, or of what the passage is entered with.
  struct Atom {
    Cells live = 0;
    Cells birth = 0; ///< The first of `live`, in which it is in one register only.
    std::vector<LaneId> lanes;
    /// Of a phi, whose top has the first lane: one for each edge. None if it comes from no VGPR.
    std::vector<AtomId> sources;
    std::vector<std::pair<AtomId, Cell>> feeds; ///< The phis that read it, and at which end.
  };

  /// An atom must be in a register for one cell or two.
  struct Lane {
    Cells cells;
    AtomId atom;
    AnchorId anchor;
    unsigned reg;
  };

  /// Lanes `[first, end)` shift together.
  struct Anchor {
    uint32_t first = 0;
    uint32_t end = 0;
    unsigned step = 1; ///< What a shift must be a multiple of; 0 if it is fixed.
    /// The lanes of all anchors of its instruction, which are the only ones that it can meet.
    uint32_t first_rival = 0;
    uint32_t end_rival = 0;
  };

  struct Edge {
    Cell from;
    uint8_t depth;
  };

  struct Moment {
    uint8_t depth = 0; ///< In loops, beyond the passage's least.
    /// The edges `[first_edge, end_edge)` of an inner top.
    uint8_t first_edge = 0;
    uint8_t end_edge = 0;
  };

  /// An atom is in a register during some cells.
  struct Presence {
    Cells cells;
    AtomId atom;
    unsigned reg;
  };

  void clear() {
    atoms.clear();
    lanes.clear();
    anchors.clear();
    edges.clear();
    moments.clear();
    given.clear();
    gaps = inner_tops = 0;
  }

  [[nodiscard]] std::span<const Edge> edges_into(unsigned top) const {
    return std::span(edges).subspan(moments[top].first_edge,
                                    moments[top].end_edge - moments[top].first_edge);
  }

  unsigned registers = 0;
  std::vector<Atom> atoms;
  std::vector<Lane> lanes;
  std::vector<Anchor> anchors;
  std::vector<Edge> edges;
  std::vector<Moment> moments; ///< Per cell.
  Cells gaps = 0;              ///< The cells that a parallel copy may come just before.
  Cells inner_tops = 0;        ///< Of the blocks whose predecessors all end in the passage.
  std::vector<Presence> given; ///< The solution that the program has.
};

} // namespace regproof::alloc
