#include "fuzz/formats/rp/generate.h"

#include "fuzz/formats/rp/flow.h"
#include "fuzz/formats/rp/header.h"
#include "fuzz/formats/rp/limits.h"
#include "fuzz/formats/rp/shape.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

/// Labels and ids only have to be unique. An odd factor permutes the numbers below a power of two.
void scatter_labels(Program& program, FeatureDice& dice) {
  const uint32_t factor = dice.between(1, 1000) * 2 + 1;
  const uint32_t shift = dice.below(1000);
  const uint32_t modulus = program.instructions.size() < 1000 ? 1U << 20 : 1U << 30;
  const auto scatter = [&](uint32_t& label) { label = (label * factor + shift) % modulus; };
  for (Block& block : program.blocks) {
    scatter(block.label);
  }
  for (Value& value : program.values) {
    scatter(value.label);
  }
  for (Instruction& instruction : program.instructions) {
    scatter(instruction.id.index);
  }
}

} // namespace

struct Generator::State {
  Policy policy;
  Builder builder;
  Program program;
  RegisterLimits limits;

  void build(uint32_t size);
  void drain(uint32_t end);
};

/// Gives what is still in scope its last use, in the instructions that are left before `end`.
void Generator::State::drain(uint32_t end) {
  while (builder.size() < end) {
    const uint32_t left = end - builder.size();
    const auto waiting = static_cast<unsigned>(builder.scope.size());
    if (left > waiting + 1) {
      emit_code(builder);
    } else {
      emit_sink(builder, (waiting + left - 1) / left + builder.dice.below(2));
    }
  }
}

void Generator::State::build(uint32_t size) {
  builder.start();
  builder.block = builder.draft.add_block();
  builder.per_lane = true;
  const ProgramShape& shape = builder.shape;
  const uint32_t sinks = std::max((shape.pressure.vgprs + shape.shelf.vgprs) / shape.room.vgprs,
                                  (shape.pressure.sgprs + shape.shelf.sgprs) / shape.room.sgprs);
  const uint32_t body_end = size - 3 - std::min(sinks, size / 4);
  Flow flow(builder, body_end, true);
  if (builder.dice.uses(Feature::empty_entry)) {
    flow.next_block();
  }
  emit_start(builder);
  flow.sequence(body_end);
  empty_shelf(builder);
  drain(std::max(size - 1, builder.size() + 1));
  flow.exit();

  std::vector<BlockId> order{BlockId(0)};
  order.insert(order.end(), flow.blocks().begin(), flow.blocks().end());
  if (order.size() > 2 && builder.dice.uses(Feature::shuffled_blocks)) {
    builder.dice.shuffle(std::span(order).subspan(1));
  }
  builder.draft.finish(program, Labels::tighten, order);
  if (builder.dice.uses(Feature::sparse_labels)) {
    scatter_labels(program, builder.dice);
  }
}

Generator::Generator(const Policy& policy) : state_(ir::make_pimpl<State>()) {
  state_->policy = policy;
}

const Program& Generator::generate(const Request& request) {
  Builder& builder = state_->builder;
  FeatureDice& dice = builder.dice;
  dice.start(request.seed, state_->policy);
  const uint32_t size = std::clamp(request.size ? *request.size : draw_size(dice, request.scale),
                                   kMinGeneratedSize, kMaxGeneratedSize);
  Header header;
  header.target = draw_target(dice, request.machine);
  builder.shape = draw_shape(dice, request, size);
  header.options = draw_options(dice, size);
  RegisterCounts& room = builder.shape.room;
  for (;;) {
    builder.draft.clear();
    builder.draft.pool.header = header;
    state_->build(size);
    if (!builder.shape.has_limits || state_->limits.draw(state_->program, dice, request.machine) ||
        room == RegisterCounts{1, 1}) {
      return state_->program;
    }
    room = {(room.vgprs + 1) / 2, (room.sgprs + 1) / 2};
  }
}

const FeatureCounts& Generator::counts() const {
  return state_->builder.dice.counts();
}

} // namespace regproof::fuzz
