#pragma once

#include "alloc/assign/context.h"

namespace regproof::alloc {

/// Keeps the scan to the plan. A value that found no register for its whole life sits in one that a
/// group has claimed for later; when that time comes, it moves on to a gap. Nothing moves unless
/// there is a gap, and then the group's member goes elsewhere.
class Usher {
public:
  explicit Usher(AssignContext& context) : context_(context) {}

  void reset() { misplaced_.clear(); }

  /// Moves what the last instruction had to define away from its group, if that saves moves later.
  void bring_home(const Instruction& instruction) {
    if (!misplaced_.empty()) {
      move_misplaced(instruction);
    }
  }

  /// Clears the planned places of the instruction's results, by a copy of its own.
  void make_way(const Instruction& instruction) {
    moved_.clear();
    for (const Result& result : context_.program->results(instruction)) {
      if (result.value && (*context_.coalescer)[result.value].group) {
        make_way(instruction, result);
      }
    }
  }

  /// At the top of a loop: what would have to make way inside it, and so on every trip, does so on
  /// the edges into it.
  void make_way_ahead(const Layout::Loop& loop, Graph graph);

  /// A value in scc that both arms of a branch would have to save is saved once, before it.
  void save_scc_before(BlockId block, const Instruction& branch);

private:
  enum class Fate : uint8_t { unknown, kept, evicted };

  [[nodiscard]] Fate fate_in(BlockId block, SubrangeId part) const;
  [[nodiscard]] bool is_at_home(SubrangeId part) const;
  void move_misplaced(const Instruction& instruction);
  void move(const Instruction& before, Assignment::Purpose purpose, SubrangeId part, Location to);
  void make_way(const Instruction& instruction, const Result& member);
  void clear(const Instruction& instruction, const Result& result, Location at);
  [[nodiscard]] Request request_for(SubrangeId part) const;

  AssignContext& context_;
  std::vector<SubrangeId> squatters_;
  std::vector<Location> gaps_;
  std::vector<SubrangeId> moved_; ///< For this instruction. One copy cannot move a part twice.
  std::vector<ValueId> misplaced_;
};

} // namespace regproof::alloc
