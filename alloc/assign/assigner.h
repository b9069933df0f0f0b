#pragma once

#include "alloc/assign/live_range_split.h"
#include "alloc/assign/place_without_moves.h"
#include "alloc/assign/usher.h"
#include "alloc/pressure/linear_region.h"

#include <optional>

// SSA tree-scan assignment, after ACO's `register_allocation`. Definitions are visited before their
// uses, so an instruction finds all that is live already placed. `Usher` clears the places that
// `GroupPlan` has for its results, and `MoveFreePlacer` tries to fit it in as things lie; failing
// that, `LiveRangeSplitter` makes room with one parallel copy.
//
// Between instructions every live part has one place in `RegisterFile`, and two share a dword only
// if it has the same value number in both.
// ACO renames a value that it moves and repairs SSA; here a block takes over the places of one
// predecessor, and `Emitter` reconciles the others with phis.
namespace regproof::alloc {

/// Scans the blocks in layout order and gives every operand and result a place. It cannot run short
/// in files that are at least as large as `measure_bound` says.
class Assigner {
public:
  std::optional<Shortage> run(const Liveness& liveness, const Coalescer& coalescer,
                              const LinearRegion& region, const Files& files,
                              Assignment& assignment, PathCounters& paths);

private:
  [[nodiscard]] std::optional<Bank> enter(BlockId block);
  [[nodiscard]] std::optional<Bank> enter_graph(BlockId block, Graph graph);
  [[nodiscard]] BlockId choose_source(BlockId block, Graph graph) const;
  [[nodiscard]] std::optional<Bank> resize_region(const Instruction& instruction, bool per_lane);
  [[nodiscard]] std::optional<Bank> assign(const Instruction& instruction);
  [[nodiscard]] std::optional<Bank> assign_bank_by_bank(const Instruction& instruction);
  bool assign_without_moves(const Instruction& instruction);
  [[nodiscard]] bool should_commute(const Instruction& instruction) const;
  void set_window(Bank bank, unsigned region);
  [[nodiscard]] bool overflows(Bank bank) const;
  [[nodiscard]] bool has_scratch() const;

  AssignContext context_;
  Usher usher_{context_};
  MoveFreePlacer move_free_{context_};
  LiveRangeSplitter splitter_{context_};
  const Liveness* liveness_ = nullptr;
  const LinearRegion* region_ = nullptr;
  Files files_;
  bool forced_ = false;
};

} // namespace regproof::alloc
