#include "fuzz/formats/aco/generate.h"

#include "fuzz/core/user_error.h"

namespace regproof::fuzz::mesa {
namespace {

/// One for each generation, and those whose quirks bear on registers. The last two are the newest.
constexpr auto kChips = std::to_array<std::string_view>(
    {"bonaire", "kabini", "polaris10", "stoney", "vega10", "vega10", "vega20", "navi10", "navi21",
     "navi21", "navi31", "navi31", "strix1", "gfx1201", "gfx1201"});
constexpr size_t kChipsOfMesa25 = 3;

ir::Target random_target(TraitDice& dice, const Machine& machine) {
  for (;;) {
    const size_t count = kChips.size() - (dice.allows(Trait::mesa_25_0) ? 0 : kChipsOfMesa25);
    ir::Target target = *ir::find_target(kChips[dice.below(count)]);
    if (machine.generation) {
      target = Machine{.generation = machine.generation, .processor = machine.processor}.applied_to(
          target);
    }
    target.wave_size = target.info().wave32 && dice.percent(50) ? 32 : 64;
    if (machine.generation || machine.wave_size != 32U || target.info().wave32) {
      return target;
    }
  }
}

RegisterLimit random_limit(TraitDice& dice, bool spills) {
  using enum RegisterLimit::Kind;
  if (spills) {
    return {above_demand, -static_cast<int>(dice.mostly_low(1, 40))};
  }
  return dice.allows(Trait::full_file) && dice.percent(85)
             ? RegisterLimit{above_demand,
                             dice.percent(75) ? 0 : static_cast<int>(dice.between(1, 3))}
             : RegisterLimit{};
}

} // namespace

void apply_machine(CaseHeader& header, const Machine& machine) {
  header.target = machine.applied_to(header.target);
  if (gfx_level(header.target) == 0) {
    throw UserError("ACO does not compile for " + std::string(header.target.info().name));
  }
  const auto apply = [](RegisterLimit& limit, std::optional<unsigned> registers) {
    if (registers) {
      limit = {RegisterLimit::Kind::absolute, static_cast<int>(*registers)};
    }
  };
  apply(header.vgprs, machine.vgpr_limit);
  apply(header.sgprs, machine.sgpr_limit);
}

void vary_header(CaseHeader& header, TraitDice& dice, const Machine& machine) {
  const unsigned spilled = dice.allows(Trait::spill) ? dice.between(1, 3) : 0;
  header.vgprs = random_limit(dice, (spilled & 1) != 0);
  header.sgprs = random_limit(dice, (spilled & 2) != 0);
  ShaderSetup& setup = header.setup;
  setup = {.stage = setup.stage, .flushes_denormals = dice.percent(35)};
  if (setup.stage == ShaderStage::compute) {
    // The largest workgroup leaves a wave the fewest registers.
    setup.workgroup_size = dice.pick(std::array{32U, 64U, 64U, 256U, 1024U});
  }
  if (dice.allows(Trait::own_memory)) {
    // Just below the reach of an offset, so that spills straddle it.
    const unsigned reach = dice.pick(std::array{64U, 2048U, 4096U, 4096U, 8192U});
    setup.scratch_bytes = reach - 4 * dice.below(12);
    setup.lds_bytes = setup.stage == ShaderStage::compute ? 256 * dice.mostly_low(0, 24) : 0;
  }
  if (dice.allows(Trait::slow_path)) {
    setup.slow_path = dice.allows(Trait::mesa_25_2) && dice.percent(50) ? SlowPath::compact_relocate
                                                                        : SlowPath::skip_optimistic;
  }
  apply_machine(header, machine);
}

ShaderCase generate_case(TraitDice& dice, const Machine& machine, std::optional<uint32_t> size) {
  CaseHeader header{.target = random_target(dice, machine)};
  if (dice.allows(Trait::wqm) || dice.allows(Trait::discard)) {
    header.setup.stage =
        dice.allows(Trait::wqm) ? ShaderStage::fragment_in_wqm : ShaderStage::fragment;
  }
  vary_header(header, dice, machine);
  // At the chip's own limits, only a long shader fills the files.
  const bool is_long = header.vgprs == RegisterLimit{} && header.sgprs == RegisterLimit{};
  const unsigned drawn = is_long ? dice.mostly_low(10, 240) : dice.mostly_low(4, 70);
  CaseGenerator generator(header, 1, dice);
  generator.add_start();
  // A third of the lines are the readers that come at the end.
  generator.add_random(size ? 2 * *size / 3 : drawn);
  generator.read_leftovers();
  if (dice.allows(Trait::fixed) && dice.percent(30)) {
    generator.add_hand_over();
  }
  return generator.finish();
}

} // namespace regproof::fuzz::mesa
