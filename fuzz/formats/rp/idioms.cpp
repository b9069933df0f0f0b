#include "fuzz/formats/rp/builder.h"

#include <algorithm>

// What real shaders do all the time, and what independent choices would seldom put together.
namespace regproof::fuzz {

using namespace ir;

namespace {

/// A program has a few constants, which it makes into values again and again.
bool emit_constant_value(Builder& builder) {
  if (!builder.dice.permits({Feature::copy, Feature::constant_copy})) {
    return false;
  }
  constexpr size_t kConstants = 3;
  const Bank bank = builder.per_lane && builder.dice.percent(55) ? Bank::vector : Bank::scalar;
  const size_t index = builder.dice.below(kConstants);
  if (index >= builder.constants.size()) {
    const Value type = builder.random_type(bank, std::min(2U, builder.room(bank)));
    builder.constants.emplace_back(type, builder.random_constant(type));
  }
  const auto [type, constant] = builder.constants[std::min(index, builder.constants.size() - 1)];
  if ((type.bank == Bank::vector && !builder.per_lane) || builder.slack(type.bank) < 0) {
    return false;
  }
  builder.sketch.reset(Opcode::copy);
  builder.sketch.operands.push_back(constant);
  const ValueId value = builder.add_result(type);
  builder.emit_and_keep();
  // A narrow constant is mostly a piece of a wider one.
  if (type.bank == Bank::vector && type.size >= kDwordBytes &&
      builder.dice.allows(Feature::extract) && builder.dice.uses(Feature::narrow_value)) {
    builder.sketch.reset(Opcode::extract);
    builder.sketch.operands.push_back(builder.whole(value));
    builder.add_result(type_of(Bank::vector, 2));
    builder.emit_and_keep();
  }
  return true;
}

/// Does again what one of the last instructions of the block did, to the same operands.
bool emit_repetition(Builder& builder) {
  constexpr size_t kReach = 8;
  const std::vector<uint32_t>& code = builder.draft[builder.block].code;
  Sketch& sketch = builder.sketch;
  for (size_t back = 1 + builder.dice.below(2); back <= std::min(code.size(), kReach); ++back) {
    builder.draft.get(code[code.size() - back], sketch);
    const Opcode opcode = sketch.head.opcode;
    const auto is_repeatable = [&](const Access& access) {
      return !is_exec(access) && access.bank != Bank::linear &&
             (builder.per_lane || access.bank == Bank::scalar);
    };
    if ((!sketch.head.pure && (!is_copy_like(opcode) || opcode == Opcode::phi)) ||
        !std::ranges::all_of(sketch.operands, is_repeatable) ||
        !std::ranges::all_of(sketch.results, is_repeatable)) {
      continue;
    }
    // It may as well take another piece of the same size.
    if (opcode == Opcode::extract && builder.dice.percent(50)) {
      const unsigned size = sketch.results[0].size();
      sketch.head.byte_offset =
          static_cast<uint8_t>(size * builder.dice.below(sketch.operands[0].size() / size));
    }
    for (Result& result : sketch.results) {
      if (result.value) {
        result.value = builder.add_value(builder.type(result.value));
        builder.keep(result.value);
      }
    }
    builder.emit();
    return true;
  }
  return false;
}

/// Makes a vector of the latest values of a bank, such as the phis of its components.
bool emit_gather(Builder& builder) {
  if (!builder.dice.permits({Feature::create})) {
    return false;
  }
  const Bank bank = builder.random_bank();
  const unsigned most = std::min(builder.room(bank), builder.dice.between(2, 6)) * kDwordBytes;
  Sketch& sketch = builder.sketch;
  sketch.reset(Opcode::create);
  unsigned size = 0;
  for (auto value = builder.scope.rbegin(); value != builder.scope.rend() && size < most; ++value) {
    const Value& type = builder.type(*value);
    if (type.bank == bank && !type.boolean && size + type.size <= most) {
      sketch.operands.insert(sketch.operands.begin(), builder.whole(*value));
      size += type.size;
    }
  }
  if (sketch.operands.size() < 2) {
    return false;
  }
  for (Operand& operand : sketch.operands) {
    if (builder.dice.uses(Feature::undefined)) {
      operand = undef_operand(bank, operand.size());
    } else if (builder.dice.percent(75)) {
      builder.retire(operand.value);
    }
  }
  builder.add_result(type_of(bank, size));
  builder.emit_and_keep();
  return true;
}

/// Splits a vector or a part of one evenly, changes one or two components, and puts all together
/// again in order.
bool emit_componentwise(Builder& builder) {
  FeatureDice& dice = builder.dice;
  const Bank bank = builder.per_lane && dice.percent(70) ? Bank::vector : Bank::scalar;
  const bool halves = bank == Bank::vector && dice.wants(Feature::narrow_value);
  const unsigned grain = halves ? 2 : kDwordBytes;
  ValueId vector = builder.find(builder.scope, [&](ValueId value) {
    const Value& type = builder.type(value);
    return type.bank == bank && type.size > grain && type.size % grain == 0 &&
           dwords_for(type.size) <= builder.room(bank);
  });
  if (!vector || !dice.permits({Feature::split, Feature::create})) {
    return false;
  }
  Sketch& sketch = builder.sketch;
  if (const unsigned grains = builder.type(vector).size / grain;
      grains > 2 && dice.permits({Feature::extract}) && dice.percent(40)) {
    const unsigned taken = dice.between(2, grains - 1);
    sketch.reset(Opcode::extract);
    sketch.head.byte_offset = static_cast<uint8_t>(grain * dice.between(0, grains - taken));
    sketch.operands.push_back(builder.whole(vector));
    builder.maybe_retire(vector);
    vector = builder.add_result(type_of(bank, grain * taken));
    builder.emit();
  }
  sketch.reset(Opcode::split);
  sketch.operands.push_back(builder.whole(vector));
  std::vector<Operand> components;
  while (components.size() < builder.type(vector).size / grain) {
    components.push_back(builder.whole(builder.add_result(type_of(bank, grain))));
  }
  builder.emit();
  for (unsigned count = dice.between(1, 2); count > 0; --count) {
    Operand& component = components[dice.below(components.size())];
    builder.begin_opaque("fma");
    sketch.operands.push_back(component);
    component = builder.whole(builder.add_result(type_of(bank, grain)));
    builder.constrainer().constrain();
    builder.emit();
  }
  if (dice.percent(20)) {
    builder.keep(dice.pick(components).value);
  }
  if (builder.slack(bank) < 0 || dice.percent(75)) {
    builder.retire(vector);
  }
  sketch.reset(Opcode::create);
  sketch.operands = components;
  builder.add_result(builder.type(vector));
  builder.emit_and_keep();
  return true;
}

} // namespace

/// Four in five of a shader's instructions make a dword of a few others, and have no constraint
/// but that a scalar one writes scc. The result takes the place of an operand that dies.
bool emit_arithmetic(Builder& builder) {
  FeatureDice& dice = builder.dice;
  if (!dice.wants(Feature::plain_code)) {
    return false;
  }
  const Bank bank = builder.per_lane && dice.percent(80) ? Bank::vector : Bank::scalar;
  const Value dword = type_of(bank, kDwordBytes);
  const auto find_dword = [&] {
    return builder.find(builder.scope,
                        [&](ValueId one) { return same_type(builder.type(one), dword); });
  };
  const ValueId dying = find_dword();
  if (!dying && builder.slack(bank) < 0) {
    return false;
  }
  Sketch& sketch = builder.sketch;
  builder.begin_opaque("add");
  for (unsigned count = dying ? std::min(dice.mostly_low(1, 4), builder.room(bank)) : 0; count > 0;
       --count) {
    sketch.operands.push_back(builder.whole(sketch.operands.empty() ? dying : find_dword()));
  }
  if (dice.uses(Feature::constant)) {
    sketch.operands.push_back(builder.random_constant(dword));
  }
  const ValueId result = builder.add_result(dword);
  if (dying && dice.uses(Feature::prefer_operand)) {
    sketch.results[0].prefer_operand = 0;
  }
  if (bank == Bank::scalar && dice.allows(Feature::boolean) && dice.uses(Feature::scc)) {
    builder.add_result(type_of(bank, kDwordBytes, true));
    sketch.results[1].placement.fixed = kScc;
  }
  if (dying && (dice.percent(90) || builder.slack(bank) <= 0)) {
    *std::ranges::find(builder.scope, dying) = result;
  } else {
    builder.scope.push_back(result);
  }
  dice.note(Feature::plain_code);
  builder.emit();
  return true;
}

bool emit_idiom(Builder& builder) {
  static constexpr auto kIdioms = std::to_array<Pattern>({
      {Feature::constant_value, emit_constant_value},
      {Feature::repetition, emit_repetition},
      {Feature::gather, emit_gather},
      {Feature::componentwise, emit_componentwise},
  });
  return emit_one_of(builder, kIdioms);
}

} // namespace regproof::fuzz
