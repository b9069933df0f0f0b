#include "fuzz/formats/rp/flow.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr unsigned kUsualDepth = 4;
constexpr unsigned kMaxDepth = 14;
/// Leaves room for the constructs that are open when the limit comes near.
constexpr uint32_t kMostBlocks = kMaxBlocks - 10'000;

} // namespace

Meeting Flow::new_meeting() {
  return {builder_.draft.add_block()};
}

/// A logical edge is linked where per-lane code ends, since a vector phi may read only the scalars
/// that exist by then.
void Flow::link(Meeting& to, Graph graph) {
  builder_.draft[builder_.block].successors(graph).add(to.block);
  to.edges(graph).push_back({builder_.block, builder_.scope, masks_});
}

Join Flow::start_block(Meeting& meeting) {
  builder_.block = meeting.block;
  builder_.per_lane = false;
  order_.push_back(meeting.block);
  return {builder_, meeting, builder_.size() < end_ ? 1 + (end_ - builder_.size()) / 3 : 0};
}

void Flow::enter(Meeting& meeting) {
  Join join = start_block(meeting);
  masks_.resize(meeting.linear[0].masks.size());
  for (unsigned slot = 0; slot < masks_.size(); ++slot) {
    masks_[slot] = join.merge_mask(slot);
  }
  if (meeting.linear.size() > 1 && builder_.dice.percent(20) &&
      builder_.dice.uses(Feature::exec_phi)) {
    join.emit_idle_exec_phi();
  }
  join.merge();
}

void Flow::enter_with_lanes(Meeting& meeting) {
  enter(meeting);
  begin_lanes(false);
}

void Flow::emit_wave_code() {
  for (unsigned i = 0; i < 3 && builder_.size() < end_ && builder_.dice.uses(Feature::wave_code);
       ++i) {
    emit_code(builder_);
  }
  if (builder_.size() + 4 <= end_ &&
      builder_.dice.permits(
          {Feature::wave_code, Feature::exec_operand, Feature::copy, Feature::constant_copy}) &&
      builder_.dice.uses(Feature::exec_detour)) {
    emit_exec_detour();
  }
}

void Flow::begin_lanes(bool needs_marker) {
  if (needs_marker || (builder_.size() < end_ && builder_.dice.uses(Feature::spare_markers))) {
    emit_wave_code();
    builder_.sketch.reset(Opcode::lanes_begin);
    builder_.emit();
  }
  builder_.per_lane = true;
}

void Flow::end_lanes(bool needs_marker) {
  builder_.per_lane = false;
  if (needs_marker || (builder_.size() < end_ && builder_.dice.uses(Feature::spare_markers))) {
    builder_.sketch.reset(Opcode::lanes_end);
    builder_.emit();
    emit_wave_code();
  }
}

void Flow::emit_jump(Meeting& to) {
  builder_.sketch.reset(Opcode::jump);
  if (builder_.dice.uses(Feature::jump_scratch)) {
    builder_.add_result(type_of(Bank::scalar, builder_.dice.percent(70) ? 8 : 4));
  }
  builder_.emit();
  link(to, Graph::linear);
}

void Flow::add_terminator_extras() {
  FeatureDice& dice = builder_.dice;
  if (dice.uses(Feature::branch_extras)) {
    for (unsigned count = dice.below(3); count > 0; --count) {
      if (const ValueId value = builder_.find_in_bank(Bank::scalar)) {
        builder_.sketch.operands.push_back(builder_.read(value, 2));
        builder_.maybe_retire(value);
      }
    }
    for (unsigned count = dice.below(3); count > 0; --count) {
      builder_.add_result(builder_.random_type(Bank::scalar, 2));
    }
  }
  builder_.constrainer().constrain();
}

void Flow::emit_branch(const Operand& condition, Meeting& taken, Meeting& not_taken) {
  builder_.sketch.reset(Opcode::branch);
  builder_.sketch.operands.push_back(condition);
  add_terminator_extras();
  builder_.emit();
  link(taken, Graph::linear);
  link(not_taken, Graph::linear);
}

void Flow::exit() {
  end_lanes(false);
  builder_.sketch.reset(Opcode::exit);
  add_terminator_extras();
  builder_.emit();
}

void Flow::go_to(Meeting& to) {
  link(to, Graph::logical);
  end_lanes(false);
  emit_jump(to);
}

void Flow::next_block() {
  Meeting next = new_meeting();
  go_to(next);
  enter_with_lanes(next);
}

void Flow::branch_uniformly(Meeting& a, Meeting& b) {
  FeatureDice& dice = builder_.dice;
  const bool boolean = dice.allows(Feature::boolean) || dice.percent(70);
  const ValueId condition = emit_condition(builder_, type_of(Bank::scalar, kDwordBytes, boolean));
  // Code between a compare and its branch is what makes scc live across copies.
  if (builder_.size() < end_ && dice.percent(25)) {
    emit_code(builder_);
  }
  const bool swapped = dice.percent(50);
  link(swapped ? b : a, Graph::logical);
  link(swapped ? a : b, Graph::logical);
  end_lanes(false);
  emit_branch(builder_.whole(condition), swapped ? b : a, swapped ? a : b);
}

/// Where a part that needs `least` instructions is to stop. Most are small, whatever the program.
uint32_t Flow::draw_end(uint32_t end, uint32_t least) {
  const uint32_t left = end - std::min(end, builder_.size());
  const uint32_t most = std::min(left, builder_.dice.percent(2) ? 20'000U : 150U);
  return builder_.size() + builder_.dice.between(std::min(least, left), most);
}

bool Flow::construct(uint32_t end) {
  struct Kind {
    Feature feature;
    uint32_t least; ///< Instructions that its bare skeleton takes.
    void (*emit)(Flow&, uint32_t end);
  };
  static constexpr auto kKinds = std::to_array<Kind>({
      {Feature::divergent_if, 14, [](Flow& f, uint32_t to) { f.divergent_if(to, Jump::none); }},
      {Feature::divergent_loop, 28, [](Flow& f, uint32_t to) { f.loop(to, true); }},
      {Feature::uniform_loop, 8, [](Flow& f, uint32_t to) { f.loop(to, false); }},
      {Feature::uniform_if, 6, [](Flow& f, uint32_t to) { f.uniform_if(to); }},
      {Feature::uniform_graph, 12, [](Flow& f, uint32_t to) { f.uniform_graph(to); }},
      {Feature::many_predecessors, 12, [](Flow& f, uint32_t to) { f.fan_in(to); }},
  });
  FeatureDice& dice = builder_.dice;
  const bool deep = dice.wants(Feature::deep_nest);
  if (depth_ >= (deep ? kMaxDepth : kUsualDepth) || builder_.draft.blocks.size() > kMostBlocks) {
    return false;
  }
  // A deep nest is mostly of uniform loops, whose depth goes into weights and distances.
  constexpr size_t kUniformLoop = 2;
  static_assert(kKinds[kUniformLoop].feature == Feature::uniform_loop);
  const size_t first = deep && dice.percent(60) ? kUniformLoop : dice.below(kKinds.size());
  for (size_t tried = 0; tried < kKinds.size(); ++tried) {
    const Kind& kind = kKinds[(first + tried) % kKinds.size()];
    if (builder_.size() + kind.least <= end &&
        (deep ? dice.allows(kind.feature) : dice.wants(kind.feature))) {
      dice.note(kind.feature);
      if (++depth_ > kUsualDepth) {
        dice.note(Feature::deep_nest);
      }
      // Both need room to get beyond a few levels, or beyond the bits of a word.
      const bool large = deep || kind.feature == Feature::many_predecessors;
      kind.emit(*this, draw_end(end, large ? 100 : kind.least));
      --depth_;
      return true;
    }
  }
  return false;
}

void Flow::sequence(uint32_t end) {
  while (builder_.size() < end) {
    if ((whole_wave_ && depth_ == 0 && tend_shelf(builder_)) || emit_arithmetic(builder_) ||
        jump_out(end) || construct(end)) {
      continue;
    }
    if (whole_wave_ && builder_.divergent_depth == 0 && builder_.size() + 4 <= end &&
        builder_.draft.blocks.size() <= kMostBlocks && builder_.dice.uses(Feature::early_exit)) {
      early_exit();
    } else {
      emit_code(builder_);
    }
  }
}

} // namespace regproof::fuzz
