#include "fuzz/formats/rp/shape.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr uint32_t kLeastLargeSize = 500;
constexpr uint32_t kLargestSize = 80'000; // Past any count of 16 bits.

constexpr std::array kConstructs{Feature::uniform_if, Feature::uniform_loop, Feature::uniform_graph,
                                 Feature::divergent_if, Feature::divergent_loop};

/// Most faults live in tiny, full files.
unsigned draw_pressure(FeatureDice& dice, unsigned most) {
  const unsigned kind = dice.below(100);
  if (kind < 10) {
    return dice.between(1, 2);
  }
  const unsigned top = kind < 45 ? 6 : (kind < 80 ? 14 : (kind < 94 ? 40 : most));
  return dice.between(top / 3, top);
}

unsigned draw_room(FeatureDice& dice, unsigned pressure) {
  if (pressure <= 2) {
    return pressure;
  }
  return dice.percent(40) ? dice.between(2, 4) : dice.between(std::max(2U, pressure / 2), pressure);
}

void favour_blocks(FeatureDice& dice) {
  if (dice.uses(Feature::many_blocks)) {
    for (unsigned count = dice.between(1, 3); count > 0; --count) {
      const Feature construct = dice.pick(kConstructs);
      dice.favour(construct, dice.between(20, 60));
    }
  }
}

Scale draw_scale(FeatureDice& dice, Scale requested, uint32_t size) {
  return requested == Scale::usual && size >= kLeastLargeSize && dice.allows(Feature::large_program)
             ? dice.pick(std::array{Scale::long_shader, Scale::long_tangle, Scale::full_files})
             : requested;
}

/// No pressure is above `most`, but for the room that wide tuples take.
ProgramShape draw_usual(FeatureDice& dice, RegisterCounts most = {.vgprs = 270, .sgprs = 115}) {
  ProgramShape shape;
  shape.pressure.vgprs = draw_pressure(dice, most.vgprs);
  shape.pressure.sgprs = draw_pressure(dice, most.sgprs) + 1;
  if (dice.allows(Feature::wide_tuple) && dice.percent(50)) {
    shape.pressure.vgprs += dice.between(8, 48);
    shape.pressure.sgprs += dice.between(0, 40);
  }
  shape.room.vgprs = draw_room(dice, shape.pressure.vgprs);
  shape.room.sgprs = draw_room(dice, shape.pressure.sgprs);
  if (dice.allows(Feature::long_range)) {
    shape.shelf.vgprs = dice.below(shape.pressure.vgprs / 2 + 2);
    shape.shelf.sgprs = dice.below(shape.pressure.sgprs / 2 + 2);
  }
  return shape;
}

ProgramShape draw_long_shader(FeatureDice& dice, const Machine& machine) {
  if (dice.percent(25)) {
    favour_blocks(dice);
  }
  dice.favour(Feature::plain_code, dice.between(88, 98));
  dice.favour(Feature::force_option, 0);
  ProgramShape shape = draw_usual(dice, {.vgprs = 120, .sgprs = 50});
  // Whatever such an instruction needs, the target's files hold it.
  shape.room = {std::min(shape.room.vgprs, 16U), std::min(shape.room.sgprs, 12U)};
  dice.favour(Feature::no_limit, 90);
  shape.has_limits = machine.vgpr_limit || machine.sgpr_limit || !dice.uses(Feature::no_limit);
  return shape;
}

/// The shelf holds what the scope leaves of the files, or many files' worth.
void fill_files(ProgramShape& shape, FeatureDice& dice, uint32_t size) {
  dice.favour(Feature::full_file, 100);
  if (!dice.uses(Feature::full_file)) {
    return;
  }
  const bool has_large_frame = dice.uses(Feature::large_frame);
  shape.pressure.vgprs = dice.between(12, 80);
  shape.pressure.sgprs = dice.between(10, 40);
  shape.room.vgprs = dice.between(8, 32);
  shape.room.sgprs = dice.between(8, 16);
  const auto fill = [&](unsigned file, unsigned pressure) {
    const unsigned frame = has_large_frame && dice.percent(70) ? dice.below(2 * size) : 0;
    return dice.between(file - file / 6, file) - pressure + std::min(frame, 16 * file);
  };
  shape.shelf.vgprs = fill(kMaxVgprs, shape.pressure.vgprs);
  shape.shelf.sgprs = fill(kVcc.dword(), shape.pressure.sgprs);
}

} // namespace

uint32_t draw_size(FeatureDice& dice, Scale scale) {
  if (scale == Scale::usual) {
    return dice.percent(92) ? dice.between(50, 120) : dice.between(120, 300);
  }
  // Each doubling is as likely as the last. A short program fills the files as well as a long one.
  unsigned doublings = dice.below(scale == Scale::full_files ? 2 : 4);
  if (scale == Scale::long_shader && dice.percent(3)) {
    doublings = dice.between(4, 7);
  }
  const uint32_t least = kLeastLargeSize << doublings;
  return dice.between(least, std::min(2 * least, kLargestSize));
}

ProgramShape draw_shape(FeatureDice& dice, const Request& request, uint32_t size) {
  const Machine& machine = request.machine;
  const Scale scale = draw_scale(dice, request.scale, size);
  if (dice.allows(Feature::plain_code)) {
    dice.favour(Feature::plain_code, dice.between(50, 85));
  }
  if (scale != Scale::usual) {
    dice.note(Feature::large_program);
  }
  ProgramShape shape;
  switch (scale) {
  case Scale::usual:
    shape = draw_usual(dice);
    break;
  case Scale::long_shader:
    shape = draw_long_shader(dice, machine);
    break;
  case Scale::long_tangle:
    favour_blocks(dice);
    shape = draw_usual(dice);
    break;
  case Scale::full_files:
    favour_blocks(dice);
    shape = draw_usual(dice);
    fill_files(shape, dice, size);
    break;
  }
  // An instruction may need its room twice over, and the file must still hold it.
  shape.room.vgprs = std::clamp(machine.vgpr_limit.value_or(192) / 2, 1U, shape.room.vgprs);
  shape.room.sgprs = std::clamp(machine.sgpr_limit.value_or(72) / 2, 1U, shape.room.sgprs);
  return shape;
}

} // namespace regproof::fuzz
