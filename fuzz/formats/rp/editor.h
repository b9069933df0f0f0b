#pragma once

#include "fuzz/formats/rp/draft.h"
#include "fuzz/formats/rp/feature_dice.h"
#include "fuzz/formats/rp/survey.h"
#include "verifier/check/check.h"

namespace regproof::fuzz {

/// Edits of a valid input program, for the mutator and the reducer. An edit may leave loose ends:
/// blocks out of reach, phis that no longer match their edges, operands whose value is gone.
/// `finish` ties them up.
class Editor {
public:
  explicit Editor(Draft& draft) : draft_(draft) {}

  /// The program must stay as it is until the next `open`. Edits name its blocks, values and
  /// instructions.
  void open(const ir::Program& program);
  /// Throws away the edits so far.
  void revert() { draft_.load(*program_); }
  [[nodiscard]] const Survey& survey() const { return survey_; }

  /// Writes the edited program, and says whether it is valid and its mask code as right as the
  /// original's. An operand whose value is out of reach gets another if there are dice, and else
  /// becomes a constant or `undef`.
  bool finish(ir::Program& result, Labels labels, FeatureDice* dice = nullptr);

  /// Whether the mask code of the open program can be proved right. That of a real shader is
  /// opaque.
  bool has_right_masks();

  void erase(uint32_t instruction) { draft_.erase(survey_.block_of(instruction), instruction); }
  /// Whether it can go without harm to the shape of its block or to the mask code.
  [[nodiscard]] bool is_plain(uint32_t instruction) const;
  using Choice = bool (*)(const ir::Program&, const Survey&, uint32_t instruction);
  /// Erases the plain instructions of a range that are chosen, by default all, if it has any.
  bool erase_plain(uint32_t first, uint32_t end, Choice is_chosen = nullptr);
  /// Makes the readers of `value` read `source`, which is as large, instead.
  void forward(ir::ValueId value, const ir::Operand& source);
  /// Changes the size of a result of an opaque instruction. Opaque readers follow suit.
  bool resize(ir::ValueId value, unsigned size);

  // Each edit of the control flow returns false if it does not apply.

  /// Makes a branch always go one way.
  bool decide_branch(ir::BlockId block, unsigned successor);
  /// Sends all lanes one way at a divergent branch.
  bool decide_lanes(ir::BlockId block, unsigned successor);
  /// Erases an instruction and all the mask code that depends on it.
  bool erase_mask_code(uint32_t instruction);
  /// Erases all mask code, and lets the lanes follow the wave.
  bool make_uniform();
  bool exit_at(ir::BlockId block);
  /// Makes a block jump straight to a later one, which cuts off what lay between.
  bool skip_to(ir::BlockId block, ir::BlockId later);
  /// Joins a block with its one successor, which has no other predecessor.
  bool absorb_successor(ir::BlockId block);
  /// Leads the edges into a block to its one successor, and drops its code.
  bool bypass(ir::BlockId block);
  /// Lets `heir` take the place of `block` in the phis of the successors that `heir` now has.
  void hand_over_phis(ir::BlockId block, ir::BlockId heir);

private:
  void set_terminator(ir::BlockId block, ir::Opcode opcode);
  void keep_one_stretch_of_lanes(ir::BlockId first, ir::BlockId second);
  void prune_blocks();
  void strip_vector_code(ir::BlockId block);
  void match_phis_to_edges();
  void mend_operands(ir::Program& result, FeatureDice* dice);
  bool substitute(const ir::Program& result, ir::Operand& operand, ProgramPoint point,
                  FeatureDice& dice) const;

  Draft& draft_;
  const ir::Program* program_ = nullptr;
  Survey survey_;
  Survey result_survey_;
  std::optional<bool> masks_were_right_;
  bool flow_changed_ = false;
  verifier::Checker checker_;
  Sketch sketch_;
};

/// Points an operand at the bytes of `source` from `offset` on. It keeps its size and constraints.
void redirect(ir::Operand& operand, const ir::Operand& source, unsigned offset);

/// Makes an operand a zero, or `undef` if it is too wide for that, and keeps what it can of its
/// constraints.
void blank(ir::Operand& operand);

} // namespace regproof::fuzz
