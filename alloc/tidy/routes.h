#pragma once

#include "alloc/tidy/passage.h"

#include <random>

namespace regproof::alloc {

/// Deterministic, and cheap enough to ask at every choice.
class Dice {
public:
  /// Below `sides`, which is not 0.
  unsigned roll(size_t sides) { return static_cast<unsigned>(engine_() * sides >> 31); }
  bool one_in(unsigned sides) { return roll(sides) == 0; }
  template <class Element> const Element& pick(const std::vector<Element>& from) {
    return from[roll(from.size())];
  }

private:
  std::minstd_rand engine_; // NOLINT(cert-msc32-c,cert-msc51-cpp): the same output on every run
};

/// The registers that one atom is in, and when.
struct Route {
  static constexpr unsigned kMostRegisters = 6;

  [[nodiscard]] Cells in(unsigned reg) const {
    for (unsigned k = 0; k < count; ++k) {
      if (registers[k] == reg) {
        return cells[k];
      }
    }
    return 0;
  }
  /// For a cell in which the atom lives.
  [[nodiscard]] unsigned register_at(unsigned cell) const {
    unsigned k = 0;
    while (!has(cells.at(k), cell)) {
      ++k;
    }
    return registers[k];
  }

  std::array<Cells, kMostRegisters> cells;
  std::array<uint8_t, kMostRegisters> registers;
  uint8_t count = 0;
};

/// A solution of a passage: a route for each atom, no two of which meet. An atom may be in several
/// registers at once. It enters one by a move, which is what costs.
class Routes {
public:
  /// What a move costs, by its depth in loops.
  using Weights = std::array<uint32_t, Passage::kDeepest + 1>;

  /// Takes the given solution. Returns false if an atom of it is in too many registers.
  bool start(const Passage& passage);

  [[nodiscard]] const Route& operator[](AtomId atom) const { return routes_[atom.index]; }
  [[nodiscard]] const std::vector<Route>& all() const { return routes_; }
  [[nodiscard]] bool is_free(unsigned reg, Cells cells) const { return (busy_[reg] & cells) == 0; }
  [[nodiscard]] const std::vector<AtomId>& visitors(unsigned reg) const { return visitors_[reg]; }

  /// Of the moves that bring the atom into its registers.
  [[nodiscard]] uint32_t cost(AtomId id, const Weights& weights) const;

  void lift(AtomId id);
  /// For a lifted atom, and a route that is free.
  void lay(AtomId id, const Route& route);
  /// Lays just the lanes of a lifted atom. Returns false if one is taken.
  bool lay_lanes(AtomId id);
  /// Extends those to a whole route, through `favourite` where it needs a register of its own
  /// choice. Returns false if it finds none.
  bool complete(AtomId id, unsigned favourite, Dice& dice);

private:
  bool add(AtomId id, unsigned reg, Cells cells);
  void connect(AtomId id);
  void stay_throughout(AtomId id, unsigned favourite, Dice& dice);
  bool fill_gap(AtomId id, Cells uncovered, unsigned favourite, Dice& dice);
  bool hop(AtomId id, unsigned cell, Cells gap, unsigned favourite);

  const Passage* passage_ = nullptr;
  std::vector<Route> routes_;
  std::vector<Cells> busy_;                   ///< Per register.
  std::vector<std::vector<AtomId>> visitors_; ///< Per register.
};

} // namespace regproof::alloc
