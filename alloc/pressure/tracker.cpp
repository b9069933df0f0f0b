#include "alloc/pressure/tracker.h"

#include "alloc/vocabulary.h"

namespace regproof::alloc {
namespace {

/// The registers that one value takes as an instruction starts, and as it ends.
std::pair<int, int> dwords_during(const RegisterOperand& operand, LaneMask above, LaneMask below,
                                  Convention convention) {
  if (convention == Convention::llvm_upward) {
    return {above.dwords() + operand.early_defs.dwords(),
            (below - operand.defs).dwords() + operand.defs.dwords()};
  }
  if (convention == Convention::llvm_downward) {
    return {above.dwords(), (above | operand.defs).dwords()};
  }
  return {(above | operand.early_defs).dwords(),
          (below | operand.defs | operand.late_uses).dwords()};
}

} // namespace

PressureTracker::PressureTracker(const Program& program, Convention convention)
    : program_(&program), convention_(convention), position_(program.values.size()) {}

void PressureTracker::start(std::span<const ValueLanes> live) {
  discovering_ = false;
  known_.clear();
  pressure_ = peak_ = {};
  for (const ValueLanes& lanes : live) {
    add_live(lanes);
  }
}

void PressureTracker::start_discovering() {
  start({});
  discovering_ = true;
}

PressureTracker::Known PressureTracker::known(ValueId value) const {
  const uint32_t position = position_[value.index];
  return position < known_.size() && known_[position].value == value ? known_[position] : Known{};
}

PressureTracker::Known& PressureTracker::remember(ValueId value) {
  if (!known(value).value) {
    position_[value.index] = static_cast<uint32_t>(known_.size());
    known_.push_back({value});
  }
  return known_[position_[value.index]];
}

/// A dead value is forgotten unless discovery needs it, which keeps `live()` as cheap as its
/// answer.
void PressureTracker::set_live(ValueId value, LaneMask lanes) {
  Known& state = remember(value);
  state.live = lanes;
  state.seen |= lanes;
  if (!lanes && !discovering_) {
    position_[known_.back().value.index] = position_[value.index];
    state = known_.back();
    known_.pop_back();
  }
}

void PressureTracker::add_live(ValueLanes lanes) {
  const LaneMask old = live(lanes.value);
  pressure_.add((*program_)[lanes.value].bank, (old | lanes.lanes).dwords() - old.dwords());
  peak_.raise(pressure_);
  set_live(lanes.value, old | lanes.lanes);
}

void PressureTracker::remove_live(ValueLanes lanes) {
  const LaneMask old = live(lanes.value);
  pressure_.add((*program_)[lanes.value].bank, (old - lanes.lanes).dwords() - old.dwords());
  set_live(lanes.value, old - lanes.lanes);
}

PressureTracker::Crossing PressureTracker::cross(const RegisterOperand& operand, const Known& state,
                                                 Direction direction) const {
  const LaneMask live_defs = operand.defs - operand.dead_defs;
  Crossing crossing;
  if (discovering_) {
    const LaneMask near = direction == Direction::up ? live_defs : operand.uses;
    crossing.found = (operand.through | near) - state.seen;
  }
  if (direction == Direction::up) {
    crossing.below = state.live | crossing.found;
    crossing.above = (crossing.below - operand.defs) | operand.uses;
  } else {
    crossing.above = state.live | crossing.found | operand.uses;
    crossing.below = (crossing.above - operand.last_uses - operand.defs) | live_defs;
  }
  return crossing;
}

PressureTracker::Step PressureTracker::predict(const RegisterOperands& instruction,
                                               Direction direction) const {
  Step step{pressure_, pressure_, peak_};
  Pressure ending = pressure_;
  for (const RegisterOperand& operand : instruction.values()) {
    const Known state = known(operand.value);
    const auto [found, above, below] = cross(operand, state, direction);
    const auto [at_start, at_end] = dwords_during(operand, above, below, convention_);
    const int held = state.live.dwords();
    step.at.add(operand.bank, at_start - held);
    ending.add(operand.bank, at_end - held);
    step.beyond.add(operand.bank, (direction == Direction::up ? above : below).dwords() - held);
    step.peak.add(operand.bank, found.dwords());
  }
  step.at.raise(ending);
  // Linear values have a region of their own, so neither bank takes over what the other lets go.
  step.at.vgprs = step.at.vector + step.at.linear;
  step.peak.raise(step.at);
  return step;
}

PressureTracker::Step PressureTracker::take(const RegisterOperands& instruction,
                                            Direction direction) {
  const Step step = predict(instruction, direction);
  for (const RegisterOperand& operand : instruction.values()) {
    Known& state = remember(operand.value);
    const auto [found, above, below] = cross(operand, state, direction);
    state.discovered |= found;
    state.seen |= above | below | operand.defs;
    set_live(operand.value, direction == Direction::up ? above : below);
  }
  pressure_ = step.beyond;
  peak_ = step.peak;
  return step;
}

PressureTracker::Step PressureTracker::recede(const RegisterOperands& instruction) {
  return take(instruction, Direction::up);
}

PressureTracker::Step PressureTracker::advance(const RegisterOperands& instruction) {
  return take(instruction, Direction::down);
}

PressureTracker::Step PressureTracker::if_receded(const RegisterOperands& instruction) const {
  return predict(instruction, Direction::up);
}

PressureTracker::Step PressureTracker::if_advanced(const RegisterOperands& instruction) const {
  return predict(instruction, Direction::down);
}

std::vector<ValueLanes> PressureTracker::list(LaneMask Known::* lanes) const {
  std::vector<ValueLanes> listed;
  for (const Known& state : known_) {
    if (state.*lanes) {
      listed.push_back({state.value, state.*lanes});
    }
  }
  std::ranges::sort(listed, {}, &ValueLanes::value);
  return listed;
}

LaneMask PressureTracker::live(ValueId value) const {
  return known(value).live;
}

std::vector<ValueLanes> PressureTracker::live() const {
  return list(&Known::live);
}

std::vector<ValueLanes> PressureTracker::discovered() const {
  return list(&Known::discovered);
}

} // namespace regproof::alloc
