#include "fuzz/formats/rp/flow.h"

#include <algorithm>
#include <utility>

// Divergent ifs and loops. An if pushes the lanes that will meet again at its end. A loop pushes
// those that entered it, then those that have not left it. A break or continue takes the active
// lanes out of every mask down to its loop, so that no restore wakes them too early.
namespace regproof::fuzz {

using namespace ir;

/// `first` combined with exec. The result goes to `*result`, or to exec if that is null. Returns a
/// condition that holds unless the outcome is empty.
Operand Flow::emit_mask_operation(Opcode opcode, ValueId first, ValueId* result) {
  Sketch& sketch = builder_.sketch;
  sketch.reset(opcode);
  sketch.operands = {builder_.whole(first), builder_.exec<Operand>()};
  Operand condition = builder_.exec<Operand>();
  if (result != nullptr) {
    *result = builder_.add_result(builder_.mask_type());
    condition = opcode == Opcode::mask_save ? condition : builder_.whole(*result);
  } else {
    sketch.results.push_back(builder_.exec<Result>());
  }
  if (opcode == Opcode::mask_save || builder_.dice.percent(75)) {
    const ValueId flag = builder_.add_result(type_of(Bank::scalar, kDwordBytes, true));
    condition = builder_.dice.percent(60) ? builder_.whole(flag) : condition;
  }
  if (opcode == Opcode::mask_save) {
    sketch.results.push_back(builder_.exec<Result>());
  }
  builder_.constrainer().constrain();
  builder_.emit();
  return condition;
}

void Flow::emit_exec_copy(ValueId mask) {
  builder_.sketch.reset(Opcode::copy);
  builder_.sketch.operands.push_back(builder_.whole(mask));
  builder_.sketch.results.push_back(builder_.exec<Result>());
  // A scalar that moves in the same parallel copy may take the register that the mask leaves.
  if (builder_.dice.wants(Feature::parallel_copy)) {
    if (const ValueId other = builder_.find_in_bank(Bank::scalar)) {
      builder_.dice.note(Feature::parallel_copy);
      builder_.sketch.operands.push_back(builder_.whole(other));
      builder_.add_result(builder_.type(other));
      builder_.retire(other);
    }
  }
  builder_.emit_and_keep();
}

/// Saves exec, sets it to a constant for the sake of some code of the wave, and restores it.
void Flow::emit_exec_detour() {
  Sketch& sketch = builder_.sketch;
  sketch.reset(Opcode::copy);
  sketch.operands.push_back(builder_.exec<Operand>());
  const ValueId saved = builder_.add_result(builder_.mask_type());
  builder_.emit();
  sketch.reset(Opcode::copy);
  const bool all = builder_.dice.percent(70);
  sketch.operands.push_back(
      constant_operand(all ? UINT64_MAX : builder_.dice.next(), builder_.target().mask_bytes()));
  sketch.results.push_back(builder_.exec<Result>());
  builder_.emit();
  emit_opaque(builder_);
  emit_exec_copy(saved);
}

/// Exec gets mask number `masks`, and only those below it are kept.
void Flow::enter_and_restore_exec(Meeting& meeting, size_t masks) {
  Join join = start_block(meeting);
  const bool by_phi = builder_.dice.uses(Feature::exec_phi);
  masks_.resize(masks);
  for (unsigned slot = 0; slot < masks; ++slot) {
    masks_[slot] = join.merge_mask(slot);
  }
  const auto top = static_cast<unsigned>(masks);
  if (by_phi) {
    join.emit_exec_phi(top);
    join.merge();
  } else {
    const ValueId mask = join.merge_mask(top);
    join.merge();
    emit_wave_code();
    emit_exec_copy(mask);
  }
  begin_lanes(!by_phi);
}

/// A branch in the linear graph alone. If `not_taken` is also the logical successor, the edge to it
/// always gets a block: lanes do not count as sleeping on an edge that is in both graphs.
void Flow::branch_wave(const Operand& condition, Meeting& taken, Meeting& not_taken,
                       bool not_taken_is_logical) {
  emit_wave_code();
  if (!not_taken_is_logical && builder_.dice.uses(Feature::critical_edge)) {
    emit_branch(condition, taken, not_taken);
    return;
  }
  Meeting side = new_meeting();
  emit_branch(condition, taken, side);
  enter(side);
  emit_wave_code();
  emit_jump(not_taken);
}

void Flow::emit_divergent_jump(Jump jump, bool has_lanes, Meeting& after) {
  Loop& loop = *loop_;
  const bool leaves = jump == Jump::leave;
  Meeting& target = leaves ? loop.exit : loop.header;
  builder_.dice.note(leaves ? Feature::divergent_break : Feature::divergent_continue);
  ++divergent_jumps_;
  link(target, Graph::logical);
  end_lanes(true);
  Operand any_left;
  for (size_t slot = masks_.size(); slot-- > (leaves ? loop.masks - 1 : loop.masks);) {
    any_left = emit_mask_operation(Opcode::mask_andn2, masks_[slot], &masks_[slot]);
  }
  // Going straight back to the header is safe only if that brings a lane there.
  const bool early = (leaves || has_lanes) && builder_.dice.uses(Feature::leave_loop_early);
  loop.has_waiting |= !leaves;
  loop.may_be_empty |= !leaves || !early;
  if (early) {
    branch_wave(any_left, after, target, true);
  } else {
    emit_jump(after);
  }
}

/// The wave goes on at `after`, and the lanes at `merge` unless they jump.
void Flow::emit_arm(bool has_lanes, Meeting& after, Meeting& merge, Jump jump, uint32_t end) {
  const unsigned jumps_before = divergent_jumps_;
  sequence(end);
  if (jump != Jump::none) {
    emit_divergent_jump(jump, has_lanes && divergent_jumps_ == jumps_before, after);
    return;
  }
  link(merge, Graph::logical);
  end_lanes(false);
  emit_jump(after);
}

/// Leaves a block that has just set exec for `arm`, and enters that.
void Flow::enter_arm(Meeting& arm, std::optional<Operand> any_active, Meeting& after) {
  if (any_active) {
    branch_wave(*any_active, arm, after, false);
  } else {
    emit_jump(arm);
  }
  enter_with_lanes(arm);
}

void Flow::divergent_if(uint32_t end, Jump jump) {
  FeatureDice& dice = builder_.dice;
  const ValueId condition = emit_condition(builder_, builder_.mask_type());
  Meeting first = new_meeting();
  Meeting second = new_meeting();
  Meeting merge = new_meeting();
  first.takes_vector_phis = second.takes_vector_phis = false;
  link(first, Graph::logical);
  link(second, Graph::logical);
  end_lanes(true);
  const size_t outer_masks = masks_.size();
  const Operand any_first =
      emit_mask_operation(Opcode::mask_save, condition, &masks_.emplace_back());
  ++builder_.divergent_depth;

  // With no branch around either arm, the second can invert the mask itself.
  const bool skips_first = dice.uses(Feature::skip_empty_arm);
  const bool skips_second = dice.uses(Feature::skip_empty_arm);
  std::optional<Meeting> invert;
  if (skips_first || skips_second || dice.percent(40)) {
    invert = new_meeting();
  }
  Meeting& after_first = invert ? *invert : second;
  const bool first_jumps = dice.percent(65);
  const uint32_t arms_end = end - std::min(end, 4U);
  enter_arm(first, skips_first ? std::optional(any_first) : std::nullopt, after_first);
  emit_arm(skips_first, after_first, merge, first_jumps ? jump : Jump::none,
           draw_end(arms_end - std::min(arms_end, 4U), 0));

  enter(after_first);
  emit_wave_code();
  const Operand any_second = emit_mask_operation(Opcode::mask_andn2, masks_.back(), nullptr);
  if (invert) {
    enter_arm(second, skips_second ? std::optional(any_second) : std::nullopt, merge);
  } else {
    begin_lanes(true);
  }
  emit_arm(skips_second, merge, merge, first_jumps ? Jump::none : jump, arms_end);
  --builder_.divergent_depth;
  enter_and_restore_exec(merge, outer_masks);
}

bool Flow::jump_out(uint32_t end) {
  constexpr uint32_t kUniformCost = 3;
  constexpr uint32_t kDivergentCost = 14;
  if (loop_ == nullptr || builder_.size() + kUniformCost > end) {
    return false;
  }
  FeatureDice& dice = builder_.dice;
  if (loop_->divergent && builder_.size() + kDivergentCost <= end) {
    const bool repeats = loop_->may_wait && dice.wants(Feature::divergent_continue);
    if (repeats || dice.wants(Feature::divergent_break)) {
      const uint32_t most = std::min(end, builder_.size() + 3 * kDivergentCost);
      divergent_if(draw_end(most, 0), repeats ? Jump::repeat : Jump::leave);
      return true;
    }
  }
  // The wave may jump as a whole only if that strands no lane in the middle of the loop.
  if (masks_.size() != loop_->masks) {
    return false;
  }
  if (!loop_->has_waiting && dice.uses(Feature::uniform_break)) {
    uniform_jump(loop_->exit);
    return true;
  }
  if (loop_->may_repeat && dice.uses(Feature::uniform_continue)) {
    uniform_jump(loop_->header);
    return true;
  }
  return false;
}

void Flow::emit_latch(Loop& loop) {
  if (!loop.may_repeat) {
    go_to(loop.exit);
    return;
  }
  if (loop.exit.logical.empty()) {
    branch_uniformly(loop.header, loop.exit);
  } else if (loop.divergent && loop.may_be_empty) {
    link(loop.header, Graph::logical);
    end_lanes(true);
    const bool in_exec = !loop.has_waiting && builder_.dice.percent(50);
    branch_wave(in_exec ? builder_.exec<Operand>() : builder_.whole(masks_.back()), loop.header,
                loop.exit, false);
  } else {
    go_to(loop.header);
  }
}

void Flow::loop(uint32_t end, bool divergent) {
  FeatureDice& dice = builder_.dice;
  Loop loop{new_meeting(), new_meeting()};
  loop.divergent = divergent && dice.allows(Feature::divergent_break);
  loop.may_repeat = !dice.uses(Feature::single_trip_loop);
  // Phis of one input reach the later passes only if the rewriter does not fold them.
  if (!loop.may_repeat && dice.percent(60)) {
    builder_.draft.pool.header.options.set(Option::no_erase_identical);
  }
  loop.may_wait = loop.divergent && loop.may_repeat && dice.allows(Feature::divergent_continue);
  loop.may_be_empty = !whole_wave_ || builder_.divergent_depth > 0;
  const size_t outer_masks = masks_.size();
  if (loop.divergent) {
    builder_.sketch.reset(Opcode::copy);
    builder_.sketch.operands.push_back(builder_.exec<Operand>());
    masks_.resize(outer_masks + 2, builder_.add_result(builder_.mask_type()));
    builder_.emit();
    ++builder_.divergent_depth;
  }
  loop.masks = static_cast<unsigned>(masks_.size());
  go_to(loop.header);

  Join join = start_block(loop.header);
  const bool by_phi = loop.may_wait && dice.uses(Feature::exec_phi);
  if (loop.divergent) {
    masks_.back() = join.merge_mask(loop.masks - 1, true);
  }
  if (by_phi) {
    join.emit_exec_phi(loop.masks - 1);
  }
  join.open(Scope(builder_.scope));
  if (loop.may_wait && !by_phi) {
    emit_exec_copy(masks_.back());
  }
  begin_lanes(loop.may_wait && !by_phi);

  Loop* const outer = std::exchange(loop_, &loop);
  const uint32_t body_end = end - std::min(end, loop.divergent ? 5U : 2U);
  if (loop.divergent) {
    sequence(draw_end(body_end - std::min(body_end, 14U), 0));
    if (loop.exit.logical.empty()) {
      divergent_if(draw_end(body_end, 0), Jump::leave);
    }
  }
  sequence(body_end);
  emit_latch(loop);
  loop_ = outer;
  join.close(true);
  if (loop.divergent) {
    --builder_.divergent_depth;
    enter_and_restore_exec(loop.exit, outer_masks);
  } else {
    enter_with_lanes(loop.exit);
  }
}

} // namespace regproof::fuzz
