#include "fuzz/formats/rp/header.h"

namespace regproof::fuzz {

using namespace ir;

Target draw_target(FeatureDice& dice, const Machine& machine) {
  const std::span<const ProcessorInfo> generations = all_generations();
  const std::span<const ProcessorInfo> processors = all_processors();
  Target target;
  do {
    // Few processors differ from the typical one in what the allocator sees, so they get a quarter.
    const size_t index = dice.below(4 * processors.size());
    const ProcessorInfo& drawn =
        index < processors.size() ? processors[index] : generations[index % generations.size()];
    target = machine.generation
                 ? Target{.generation = *machine.generation, .processor = machine.processor}
                 : *find_target(drawn.name);
  } while (!machine.generation && machine.wave_size == 32U && !target.info().wave32);
  const bool narrow = machine.wave_size ? *machine.wave_size == 32 : dice.percent(50);
  target.wave_size = narrow && target.info().wave32 ? 32 : 64;
  return target;
}

Options draw_options(FeatureDice& dice, size_t instructions) {
  Options options;
  const auto turn_on_some = [&](std::string_view prefix, unsigned chance) {
    for (size_t i = 0; i < kOptionNames.size(); ++i) {
      if (kOptionNames[i].starts_with(prefix) && dice.percent(chance)) {
        options.set(static_cast<Option>(i));
      }
    }
  };
  if (dice.uses(Feature::force_option)) {
    turn_on_some("force-", 45);
  }
  if (dice.uses(Feature::disable_option)) {
    turn_on_some("no-", dice.percent(50) ? 20 : 80);
  }
  // Recolouring takes several times as long as all else, on small programs as tight as these.
  constexpr size_t kLarge = 1000;
  if ((instructions < kLarge || dice.percent(50)) && dice.uses(Feature::no_recolour)) {
    options.set(Option::no_recolour);
  }
  // The copy harness is there for that search, which would take a seventh of the time here.
  if (dice.uses(Feature::no_dword_search)) {
    options.set(Option::no_dword_search);
  }
  return options;
}

} // namespace regproof::fuzz
