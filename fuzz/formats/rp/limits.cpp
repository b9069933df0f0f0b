#include "fuzz/formats/rp/limits.h"

#include "fuzz/core/at_hand.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

/// What a program needs in one file.
struct Need {
  unsigned demand = 0;
  unsigned bound = 0;
  unsigned least = 0;
  unsigned most = 0; ///< The size of the target's file.
};

Need need_of(const alloc::RegisterNeeds& needs, const Target& target,
             unsigned RegisterCounts::* file) {
  return {needs.demand.*file, needs.bound.*file, needs.least.*file, target.max_registers().*file};
}

unsigned within(const Need& need, unsigned limit) {
  return std::min(std::max({limit, need.least, 1U}), need.most);
}

std::optional<unsigned> draw_limit(FeatureDice& dice, const Need& need) {
  if (dice.uses(Feature::no_limit)) {
    return std::nullopt;
  }
  if (need.least > 1 && dice.uses(Feature::refused_limit)) {
    return std::min(need.least - dice.mostly_low(1, need.least - 1), need.most);
  }
  unsigned limit = 0;
  if (need.least < need.demand && dice.uses(Feature::spilling_limit)) {
    limit = dice.percent(40) ? need.least : dice.between(need.least, need.demand - 1);
  } else if (dice.uses(Feature::roomy_limit)) {
    limit = need.bound + dice.mostly_low(1, 16);
  } else {
    limit = dice.percent(50) ? need.bound : dice.between(need.demand, need.bound + 1);
  }
  return within(need, limit);
}

} // namespace

template <class Choose>
bool RegisterLimits::set(Program& program, const Machine& machine, Choose choose) {
  Header& header = program.header;
  announce_program(program);
  const auto needs = allocator_.measure_valid(program);
  bool fits = true;
  const auto set_one = [&](std::optional<unsigned>& limit, std::optional<unsigned> given,
                           unsigned RegisterCounts::* file) {
    const Need need = need_of(needs.value_or(alloc::RegisterNeeds{}), header.target, file);
    fits &= need.least <= std::min(given.value_or(need.most), need.most);
    // A program that the allocator finds invalid is left for the harness to report.
    if (given) {
      limit = std::min(*given, need.most);
    } else if (needs) {
      limit = choose(need, limit);
    }
  };
  set_one(header.vgpr_limit, machine.vgpr_limit, &RegisterCounts::vgprs);
  set_one(header.sgpr_limit, machine.sgpr_limit, &RegisterCounts::sgprs);
  return fits;
}

bool RegisterLimits::draw(Program& program, FeatureDice& dice, const Machine& machine) {
  return set(program, machine,
             [&](const Need& need, std::optional<unsigned>) { return draw_limit(dice, need); });
}

bool RegisterLimits::adjust(Program& program, FeatureDice& dice, const Machine& machine) {
  return set(program, machine, [&](const Need& need, std::optional<unsigned> old) {
    if (!old) {
      return draw_limit(dice, need);
    }
    const unsigned nudged = dice.percent(30) ? std::max(*old + dice.below(3), 1U) - 1 : *old;
    return std::optional(within(need, std::min(nudged, need.bound + 2)));
  });
}

} // namespace regproof::fuzz
