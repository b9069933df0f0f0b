#pragma once

#include "alloc/assign/context.h"

#include <vector>

namespace regproof::alloc {

/// The common case: assigns an instruction whose operands can stay where they are and whose results
/// find free registers. Each attempt either succeeds or leaves the state as it was.
class MoveFreePlacer {
public:
  explicit MoveFreePlacer(AssignContext& context) : context_(context) {}

  void reset() {
    pending_.clear();
    released_.clear();
    sources_.clear();
    place_to_clear_ = {};
  }

  /// For the instructions that make up most of a program, which have no late operand and at most
  /// one result to find room for: a whole number of dwords that is not early, tied or fixed.
  bool place_ordinary(const Instruction& instruction);
  /// With `picky`, a result whose group has a place for it takes that or nothing.
  bool place(const Instruction& instruction, Assignment::FormChoice choice, BankSet banks,
             bool picky);
  bool place_copy(const Instruction& instruction, BankSet banks);
  /// After `place_copy` has failed: where its result would be worth evicting for, if anywhere.
  Location take_place_to_clear() { return std::exchange(place_to_clear_, {}); }
  /// For the phis of one graph and the scratch of the jumps into their block.
  bool place_phis(const Liveness& liveness, BlockId block, Graph graph);

private:
  struct Pending {
    const Instruction* instruction;
    unsigned result;
    Request request;
    Location at;
    uint32_t first_source = 0;
    uint32_t source_count = 0;
  };
  struct Released {
    SubrangeId part;
    Location at;
  };

  bool accept_operands(const Instruction& instruction, Assignment::FormChoice choice,
                       BankSet banks);
  void release_dying(const Instruction& instruction, Assignment::FormChoice choice, BankSet banks);
  void add_pending(const Instruction& instruction, BankSet banks, unsigned form);
  [[nodiscard]] Location forced_place(const Pending& pending, unsigned form) const;
  [[nodiscard]] Location preferred_place(const Instruction& instruction, unsigned result,
                                         const Request& request, bool picky) const;
  bool reserve_preferred(Pending& pending, bool picky);
  [[nodiscard]] Location place_as_it_lies(const Operand& operand, const ir::Placement& placement,
                                          const SubrangeSpan& span) const;
  bool reserve(Pending& pending, Location at);
  bool reserve_over_sources();
  [[nodiscard]] bool may_share(const Pending& pending, Location at) const;
  bool place_over_equals(Pending& pending);
  void add_phi_sources(const Liveness& liveness, BlockId block, const Instruction& phi);
  bool finish(bool succeeded);

  AssignContext& context_;
  std::vector<Pending> pending_;
  std::vector<Released> released_;
  std::vector<SourcePiece> sources_;
  Location place_to_clear_;
};

/// The input operand that stands at `position` in the output.
inline unsigned operand_at_position(const Instruction& instruction, Assignment::FormChoice choice,
                                    unsigned position) {
  if (choice.commuted && (position == instruction.commute_a || position == instruction.commute_b)) {
    return unsigned{instruction.commute_a} + instruction.commute_b - position;
  }
  return position;
}

} // namespace regproof::alloc
