#include "fuzz/formats/rp/builder.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

/// Inline constants, literals, and values with bytes of 0x00 and 0xff: each is lowered differently.
constexpr auto kNotableConstants = std::to_array<uint64_t>(
    {0, 0, 1, 1, UINT64_MAX, 64, 65, 0xFF, 0xFF00, 0xFFFF0000, 0x3C00, 0x3F800000, 0x80000000,
     0xFFFFFFF0, 0x3E22F983, 0x100000000, 0x3FF0000000000000, 0xFFFFFFFF00000000});

} // namespace

void Builder::start() {
  scope.clear();
  shelf = {};
  constants.clear();
  tainted_.assign(draft.pool.values.size(), 0);
  divergent_depth = 0;
}

int Builder::slack(Bank bank) const {
  std::array<unsigned, kBankCount> bytes{};
  for (const ValueId value : scope) {
    // A narrow value counts for half a register at least, since few pack better than that.
    bytes[static_cast<size_t>(type(value).bank)] += (type(value).size + 1U) & ~1U;
  }
  const auto left = [&](unsigned dwords, Bank of) {
    return static_cast<int>(dwords) -
           static_cast<int>(bytes[static_cast<size_t>(of)] / kDwordBytes);
  };
  switch (bank) {
  case Bank::scalar:
    return left(shape.pressure.sgprs, bank);
  case Bank::linear:
    return left(shape.pressure.vgprs / 3 + 1, bank);
  default:
    return left(shape.pressure.vgprs, bank);
  }
}

Bank Builder::random_bank() {
  if (focus && dice.percent(75)) {
    return type(focus).bank;
  }
  if (dice.wants(Feature::linear_value) &&
      (divergent_depth == 0 || dice.uses(Feature::linear_in_divergent_flow))) {
    return Bank::linear;
  }
  return per_lane && dice.percent(65) ? Bank::vector : Bank::scalar;
}

Value Builder::random_type(Bank bank, unsigned max_dwords) {
  max_dwords = std::clamp(max_dwords, 1U, kMaxValueBytes / kDwordBytes);
  if (bank == Bank::scalar && dice.uses(Feature::boolean)) {
    return type_of(bank, kDwordBytes, true);
  }
  unsigned dwords = 1;
  if (max_dwords > 4 && dice.uses(Feature::wide_tuple)) {
    dwords = std::min(max_dwords, dice.percent(50) ? 8U << dice.below(3) : dice.between(5, 32));
  } else if (max_dwords > 1 && dice.uses(Feature::tuple)) {
    dwords = dice.mostly_low(2, std::min(max_dwords, 4U));
  }
  unsigned size = dwords * kDwordBytes;
  if (bank == Bank::vector && (dwords == 1 || dice.percent(40)) &&
      dice.uses(Feature::narrow_value)) {
    size -= dice.pick(std::array{1U, 2U, 2U, 2U, 2U, 3U, 3U, 3U});
  }
  return type_of(bank, size);
}

Operand Builder::random_constant(Value type) {
  uint64_t bits = dice.next();
  if (type.boolean) {
    bits &= 1;
  } else if (dice.percent(70)) {
    bits = dice.percent(60) ? dice.pick(kNotableConstants) : uint64_t{dice.below(81)} - 16;
  }
  return constant_operand(bits, type.size, type.bank);
}

ValueId Builder::find_in_bank(Bank bank, unsigned min_size) {
  return find(scope, [&](ValueId value) {
    return type(value).bank == bank && type(value).size >= min_size;
  });
}

std::optional<Operand> Builder::find_source(const Scope& values, Wanted wanted) {
  const auto usable = [&](ValueId value) { return !wanted.defined || !is_tainted(value); };
  const auto large_enough = [&](Bank bank) {
    return find(values, [&](ValueId value) {
      const Value& has = type(value);
      return has.bank == bank && usable(value) &&
             (has.size == wanted.type.size ||
              (has.size > wanted.type.size && !has.boolean && dice.allows(Feature::byte_range)));
    });
  };
  const auto exact = [&] {
    return find(values, [&](ValueId value) {
      return same_type(type(value), wanted.type) && usable(value);
    });
  };
  ValueId found;
  if (wanted.type.bank == Bank::vector && dice.wants(Feature::scalar_to_vector)) {
    found = large_enough(Bank::scalar);
    if (found) {
      dice.note(Feature::scalar_to_vector);
    }
  }
  if (!found && (wanted.type.boolean || dice.percent(70))) {
    found = exact();
  }
  if (!found && !wanted.type.boolean) {
    found = large_enough(wanted.type.bank);
  }
  return found ? std::optional(range(found, wanted.type.size, wanted.type.bank)) : std::nullopt;
}

Operand Builder::range(ValueId value, unsigned size, Bank reader) {
  Operand operand = whole(value);
  if (size == operand.size()) {
    return operand;
  }
  unsigned step = kDwordBytes;
  if (reader == Bank::vector && dice.allows(Feature::narrow_value)) {
    step = dice.percent(10) || size % 2 != 0 ? 1 : (size % kDwordBytes != 0 ? 2 : step);
  }
  operand.bytes = {dice.between(0, (operand.size() - size) / step) * step, size};
  dice.note(Feature::byte_range);
  return operand;
}

Operand Builder::read(ValueId value, unsigned max_dwords) {
  const Value has = type(value);
  const bool too_large = dwords_for(has.size) > max_dwords && dice.allows(Feature::byte_range);
  if (has.boolean || !(too_large || dice.wants(Feature::byte_range))) {
    return whole(value);
  }
  const Value part = random_type(has.bank, std::min(max_dwords, dwords_for(has.size)));
  return range(value, std::min(part.size, has.size), has.bank);
}

bool Builder::maybe_retire(ValueId value) {
  const int left = slack(type(value).bank);
  const bool last = dice.percent(left < 0 ? 90 : (left == 0 ? 50 : (left < 3 ? 20 : 5)));
  if (last) {
    retire(value);
  }
  return last;
}

void Builder::begin_opaque(std::string_view name) {
  sketch.reset(Opcode::opaque);
  sketch.head.name = draft.name(name);
}

ValueId Builder::add_value(Value type) {
  // An update could taint a linear value after it has been read, on the next trip of a loop.
  const bool linear = type.bank == Bank::linear;
  tainted_.push_back(linear && dice.allows(Feature::undefined) ? 1 : 0);
  if (linear) {
    dice.note(Feature::linear_value);
  }
  return draft.add_value(type);
}

ValueId Builder::add_result(Value type) {
  const ValueId value = add_value(type);
  sketch.results.push_back(draft.pool.whole<Result>(value));
  return value;
}

void Builder::keep(ValueId value) {
  // The second test bounds the scope whatever the dice do.
  const bool crowded = slack(type(value).bank) < -static_cast<int>(room(type(value).bank));
  if (!dice.uses(Feature::dead_result) && !crowded) {
    scope.push_back(value);
  }
}

uint32_t Builder::emit() {
  if (std::ranges::any_of(sketch.operands, [this](const Operand& op) { return is_tainted(op); })) {
    for (const Result& result : sketch.results) {
      if (result.value) {
        taint(result.value);
      }
    }
  }
  const uint32_t instruction = draft.add(sketch);
  draft[block].code.push_back(instruction);
  return instruction;
}

void Builder::emit_and_keep() {
  constrainer().constrain();
  emit();
  for (const Result& result : sketch.results) {
    if (result.value) {
      keep(result.value);
    }
  }
}

bool emit_one_of(Builder& builder, std::span<const Pattern> patterns) {
  size_t at = builder.dice.below(patterns.size());
  for (size_t tried = 0; tried < patterns.size(); ++tried) {
    const Pattern& pattern = patterns[at];
    if (builder.dice.wants(pattern.feature) && pattern.emit(builder)) {
      builder.dice.note(pattern.feature);
      return true;
    }
    at = at + 1 < patterns.size() ? at + 1 : 0;
  }
  return false;
}

} // namespace regproof::fuzz
