#include "fuzz/formats/rp/mutate.h"

#include "fuzz/core/settings.h"
#include "fuzz/formats/rp/header.h"
#include "fuzz/formats/rp/limits.h"
#include "fuzz/formats/rp/mutations.h"
#include "fuzz/formats/rp/slice.h"

namespace regproof::fuzz {

using namespace ir;

namespace {

/// libFuzzer keeps the smallest input for each feature, so without a floor its corpus would wither.
constexpr size_t kFloor = 60;
constexpr size_t kCeiling = 300;
/// A smaller program is not worth editing.
constexpr size_t kSmallest = 4;
/// A larger real program is only sliced.
constexpr size_t kLargestWhole = 100'000;

constexpr unsigned kFreshPercent = 12;
constexpr unsigned kAttempts = 8;

enum class MutationEffect : uint8_t { grows, keeps_size, shrinks };

struct Mutation {
  bool (Mutations::*apply)();
  MutationEffect effect;
  unsigned weight;
};

constexpr auto kMutations = std::to_array<Mutation>({
    {&Mutations::insert_code, MutationEffect::grows, 14},
    {&Mutations::insert_flow, MutationEffect::grows, 5},
    {&Mutations::add_phi, MutationEffect::grows, 8},
    {&Mutations::erase_code, MutationEffect::shrinks, 14},
    {&Mutations::drop_flow, MutationEffect::shrinks, 6},
    {&Mutations::move_instruction, MutationEffect::keeps_size, 10},
    {&Mutations::rewire_operand, MutationEffect::keeps_size, 15},
    {&Mutations::swap_operands, MutationEffect::keeps_size, 8},
    {&Mutations::change_constraints, MutationEffect::keeps_size, 12},
    {&Mutations::change_size, MutationEffect::keeps_size, 8},
});

const Mutation& draw_mutation(FeatureDice& dice) {
  for (unsigned left = dice.below(100); const Mutation& mutation : kMutations) {
    if (left < mutation.weight) {
      return mutation;
    }
    left -= mutation.weight;
  }
  return kMutations.back();
}

bool suits(const Program& program, const Machine& machine) {
  const Target& target = program.header.target;
  const size_t size = program.instructions.size();
  return size >= kSmallest && size <= kMaxCorpusInstructions &&
         (!machine.generation ||
          (machine.generation == target.generation && machine.processor == target.processor)) &&
         machine.wave_size.value_or(target.wave_size) == target.wave_size;
}

} // namespace

struct Mutator::State {
  State(const Policy& features, const Machine& fixed)
      : policy(features), machine(fixed), generator(features) {}

  Policy policy;
  Machine machine;
  Generator generator;
  RegisterLimits limits;
  Builder builder;
  Editor editor{builder.draft};
  Slicer slicer;
  Program current;
  Program next;
  FeatureCounts counts;

  /// Tries `edit` until it gives a valid program, which then becomes the current one.
  template <class Edit> bool apply(Edit edit) {
    editor.open(current);
    for (unsigned attempt = 0; attempt < kAttempts; ++attempt) {
      Mutations mutations(builder, editor, current);
      if (edit(mutations) && editor.finish(next, Labels::tighten, &builder.dice) &&
          next.instructions.size() <=
              std::max(kMaxCorpusInstructions, current.instructions.size())) {
        std::swap(current, next);
        return true;
      }
      editor.revert();
    }
    return false;
  }

  bool mutate_code();
  void mutate_header();
  bool finish();
};

bool Mutator::State::mutate_code() {
  const size_t size = current.instructions.size();
  return apply([&](Mutations& mutations) {
    const Mutation& mutation = draw_mutation(builder.dice);
    const bool barred = (mutation.effect == MutationEffect::grows && size >= kCeiling) ||
                        (mutation.effect == MutationEffect::shrinks && size <= kFloor);
    return !barred && (mutations.*mutation.apply)();
  });
}

void Mutator::State::mutate_header() {
  FeatureDice& dice = builder.dice;
  if (dice.percent(50)) {
    current.header.options = draw_options(dice, current.instructions.size());
    return;
  }
  // The wave size is built into the mask code.
  const Machine same_wave{.generation = machine.generation,
                          .wave_size = current.header.target.wave_size,
                          .processor = machine.processor};
  apply([&](Mutations&) {
    builder.draft.pool.header.target = draw_target(dice, same_wave);
    builder.draft.pool.header.sgpr_limit.reset();
    return true;
  });
}

/// Brings the size back up and the limits into line with the new demand.
bool Mutator::State::finish() {
  const size_t size = current.instructions.size();
  if (size < kFloor && !apply([&](Mutations& mutations) {
        return mutations.grow(static_cast<uint32_t>(kFloor - size));
      })) {
    return false;
  }
  return builder.dice.percent(50) ? limits.draw(current, builder.dice, machine)
                                  : limits.adjust(current, builder.dice, machine);
}

Mutator::Mutator(const Policy& policy, const Machine& machine)
    : state_(ir::make_pimpl<State>(policy, machine)) {}

const Program& Mutator::fresh(uint64_t seed, std::optional<uint32_t> size, Scale scale) {
  return state_->generator.generate({seed, size, state_->machine, scale});
}

const Program& Mutator::mutate(const Program& program, uint64_t seed) {
  FeatureDice& dice = state_->builder.dice;
  dice.start(seed, state_->policy);
  if (!suits(program, state_->machine) || dice.percent(kFreshPercent)) {
    return fresh(dice.next());
  }
  state_->current = program;
  for (unsigned count = dice.mostly_low(1, 3); count > 0; --count) {
    if (dice.percent(10)) {
      state_->mutate_header();
    } else {
      state_->mutate_code();
    }
  }
  return state_->finish() ? state_->current : fresh(dice.next());
}

const Program& Mutator::cross_over(const Program& program, const Program& donor, uint64_t seed) {
  FeatureDice& dice = state_->builder.dice;
  dice.start(seed, state_->policy);
  if (!suits(program, state_->machine) || program.instructions.size() >= kCeiling) {
    return mutate(program, seed);
  }
  // Either argument may be an earlier result, so neither is overwritten while it is still needed.
  const Program own_donor = &donor == &state_->current ? donor : Program{};
  const Program& source = &donor == &state_->current ? own_donor : donor;
  state_->current = program;
  const bool spliced =
      state_->apply([&](Mutations& mutations) { return mutations.splice(source); });
  return spliced && state_->finish() ? state_->current : fresh(dice.next());
}

const Program& Mutator::vary(const Program& real, uint64_t seed) {
  constexpr unsigned kWholePercent = 20;
  FeatureDice& dice = state_->builder.dice;
  Policy tight = state_->policy;
  tight[Feature::no_limit] = tight[Feature::roomy_limit] = Switch::off;
  dice.start(seed, tight);
  const bool may_be_whole = real.instructions.size() <= kLargestWhole;
  const Program* chosen = may_be_whole && dice.percent(kWholePercent) ? &real : nullptr;
  for (unsigned attempt = 0; chosen == nullptr && attempt < kAttempts; ++attempt) {
    const uint32_t least = 25U << dice.below(5);
    chosen = state_->slicer.cut(real, dice.between(least, 2 * least), dice);
  }
  if (chosen == nullptr && !may_be_whole) {
    return fresh(dice.next());
  }
  Program& current = state_->current = chosen != nullptr ? *chosen : real;
  for (unsigned count = dice.mostly_low(0, 3); count > 0; --count) {
    state_->mutate_code();
  }
  // Half of the time it is allocated with the options that its owner uses.
  if (dice.percent(50)) {
    current.header.options = draw_options(dice, current.instructions.size());
  }
  state_->limits.draw(current, dice, state_->machine);
  return current;
}

const FeatureCounts& Mutator::counts() const {
  for (const FeatureInfo& info : kFeatures) {
    state_->counts[info.feature] =
        state_->builder.dice.counts()[info.feature] + state_->generator.counts()[info.feature];
  }
  return state_->counts;
}

} // namespace regproof::fuzz
