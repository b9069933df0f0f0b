#pragma once

#include "fuzz/formats/rp/draft.h"
#include "fuzz/formats/rp/feature_dice.h"

namespace regproof::fuzz {

/// Adds constraints that cannot contradict each other to an instruction that has none.
class ConstraintMaker {
public:
  /// Fixed places and clobbers stay within about `reach` registers, so that small files remain
  /// possible.
  ConstraintMaker(FeatureDice& dice, Draft& draft, Sketch& sketch, ir::RegisterCounts reach)
      : dice_(dice), draft_(draft), sketch_(sketch), reach_(reach) {}

  /// Whatever the opcode allows.
  void constrain();
  /// Fixes nearly everything and clobbers more, as a calling convention does.
  void constrain_as_call();

private:
  void constrain_copy_like();
  void add_clobber();
  void add_shared_constraints();
  void add_unaligned(ir::Access& access);
  void add_avoid(ir::Access& access);
  void add_preferences();
  void add_commute();
  void add_forms();
  void place_all();
  void place_narrow(ir::Access& access, bool is_result);
  void place_operand(unsigned position);
  void place_result(ir::Result& result);
  void tie(ir::Result& result);
  /// These undo what they set if it contradicts the rest.
  bool fix(ir::Access& access, ir::Location place);
  bool fix_anywhere(ir::Access& access);

  ir::Location numbered_place(ir::Bank bank, unsigned size);
  [[nodiscard]] bool is_boolean(const ir::Access& access) const;
  [[nodiscard]] bool can_sit_at(const ir::Access& access, ir::Location place) const;
  [[nodiscard]] ir::Location place_of(const ir::Result& result) const;
  [[nodiscard]] bool is_consistent() const;
  [[nodiscard]] bool is_consistent(const ir::Result& result) const;

  FeatureDice& dice_;
  Draft& draft_;
  Sketch& sketch_;
  ir::RegisterCounts reach_;
};

} // namespace regproof::fuzz
