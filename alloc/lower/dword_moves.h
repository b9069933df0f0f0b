#pragma once

#include "alloc/lower/copy_lowering.h"
#include "alloc/lower/dword_search.h"
#include "alloc/lower/repeated_pairs.h"

namespace regproof::alloc::lowering {

/// Lowers a parallel copy of whole registers within one file.
///
/// Each register has one source, so the moves form trees that may hang from cycles. A tree takes
/// one instruction for each move, leaves first. So does a cycle with a tree, which holds a copy of
/// one of its registers. A bare cycle takes one more, given a temporary, and any leaf is one until
/// it is written.
///
/// Neighbours that one instruction can fill are matched first, and wait for each other for as long
/// as anything else can go on.
class DwordMoves {
public:
  DwordMoves(SequenceSearch& search, CopyCounts& counts) : search_(search), counts_(counts) {}

  /// No move is an identity. Fails only on a scalar cycle with scc live and no SGPR to spare.
  bool run(std::span<const DwordMove> moves, const DwordSetting& setting, Sequence& out);

private:
  static constexpr unsigned kRegisters = 256;

  struct Register {
    ir::Source from;
    ir::Location copy;    ///< A destination of a tree that receives this register.
    ir::Location partner; ///< The neighbour with which it is to be written.
    uint16_t readers = 0; ///< Moves from it that are not yet ordered, other than its partner's.
    bool pending = false;
  };

  /// Registers, or pairs, each of which takes the next one's value.
  struct Cycle {
    ir::Location start;
    unsigned length = 0;
    unsigned size = ir::kDwordBytes;
  };

  /// What bare cycles may destroy, either before the trees or after them.
  struct CycleScratch {
    ir::Location single;
    ir::Location pair;
    bool xors = true;
  };

  Register& at(ir::Location reg) { return registers_[reg.dword()]; }
  [[nodiscard]] bool is_scalar() const { return setting_.is_scalar(); }
  [[nodiscard]] bool has_swap() const { return setting_.has_swap(); }
  [[nodiscard]] bool is_local(ir::Source from) const { return setting_.is_local(from); }
  ir::Location pair_source(ir::Location low);

  void move(ir::Location to, ir::Source from, unsigned size, Sequence& out) const;
  void combine(ir::Location to, ir::Location a, ir::Location b);
  bool lower(std::span<const DwordMove> moves);
  void match_pairs();
  void part(ir::Location reg);
  void order_trees();
  void settle(ir::Location reg);
  void find_cycles();
  void add_cycle(ir::Location start, unsigned size);
  CycleScratch room(bool before_trees);
  ir::Location shift(const Cycle& cycle);
  void rotate_through(const Cycle& cycle, ir::Location saved);
  void rotate_by_swaps(const Cycle& cycle);
  void rotate_both(const Cycle& first, const Cycle& second, ir::Location temporary);
  void rotate_pairs(const CycleScratch& room);
  bool rotate_bare_cycles(const CycleScratch& room);
  bool lower_cycles();

  SequenceSearch& search_;
  CopyCounts& counts_;
  DwordSetting setting_;
  std::span<const DwordMove> moves_;
  Sequence* out_ = nullptr;
  std::array<Register, kRegisters + 1> registers_{}; ///< The last one has a neighbour too.
  std::vector<ir::Location> ready_;
  std::vector<ir::Location> halves_of_pairs_; ///< Ready, but their neighbours may soon be too.
  Tangle tangle_ = Tangle::none;
  Sequence trees_;
  RepeatedPairs repeated_;
  std::vector<Cycle> bare_cycles_;
  std::vector<Cycle> copied_cycles_;
};

} // namespace regproof::alloc::lowering
