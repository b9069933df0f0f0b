#include "fuzz/formats/rp/builder.h"

#include <algorithm>

// Instructions that the allocator knows only by their constraints.
namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr auto kNames = std::to_array<std::string_view>({"add", "mul", "fma", "load", "sample"});
/// Few, so that equal pure instructions occur.
constexpr auto kPureNames = std::to_array<std::string_view>({"pure_a", "pure_b"});

/// What is left of an instruction's room in each file.
class Room {
public:
  explicit Room(RegisterCounts dwords) : left_(dwords) {}

  unsigned& operator[](Bank bank) { return bank == Bank::scalar ? left_.sgprs : left_.vgprs; }
  void take(const Access& access) {
    unsigned& left = (*this)[access.bank];
    left -= std::min(left, dwords_for(access.size()));
  }

private:
  RegisterCounts left_;
};

std::optional<Operand> draw_operand(Builder& builder, Bank bank, unsigned max_dwords) {
  FeatureDice& dice = builder.dice;
  const auto& earlier = builder.sketch.operands;
  if (!earlier.empty() && dice.wants(Feature::repeated_operand)) {
    if (const Operand twin = dice.pick(earlier); twin.value && twin.bank == bank) {
      dice.note(Feature::repeated_operand);
      const bool same = dwords_for(twin.size()) <= max_dwords && dice.percent(70);
      return same ? twin : builder.read(twin.value, max_dwords);
    }
  }
  if (dice.uses(Feature::undefined)) {
    return undef_operand(bank, builder.random_type(bank, max_dwords).size);
  }
  if (bank != Bank::linear && dice.uses(Feature::constant)) {
    return builder.random_constant(builder.random_type(bank, std::min(max_dwords, 2U)));
  }
  // Only operands of one size can commute, which chance alone seldom gives beyond a dword.
  if (!earlier.empty() && earlier.back().value && earlier.back().bank == bank &&
      dwords_for(earlier.back().size()) <= max_dwords && dice.wants(Feature::commute)) {
    const ValueId peer = builder.find(builder.scope, [&](ValueId other) {
      return other != earlier.back().value && builder.type(other).bank == bank &&
             builder.type(other).size == earlier.back().size();
    });
    if (peer) {
      return builder.whole(peer);
    }
  }
  if (!builder.shelf.values.empty() && dice.percent(15)) {
    if (const ValueId old = dice.pick(builder.shelf.values); builder.type(old).bank == bank) {
      return builder.read(old, max_dwords);
    }
  }
  const ValueId value = builder.find_in_bank(bank);
  return value ? std::optional(builder.read(value, max_dwords)) : std::nullopt;
}

Operand exec_operand(Builder& builder) {
  if (builder.dice.percent(70)) {
    return builder.exec<Operand>();
  }
  const bool upper = builder.target().wave_size == 64 && builder.dice.percent(50);
  return bare<Operand>(upper ? kExec + kDwordBytes : kExec, kDwordBytes);
}

/// Returns the type of a value that dies here, if one does.
std::optional<Value> add_operands(Builder& builder, Bank bank, unsigned count) {
  Room room(builder.shape.room);
  std::optional<Value> freed;
  for (; count > 0; --count) {
    Bank from = builder.dice.percent(75) ? bank : builder.random_bank();
    // What a scalar takes from a vector depends on exec, so such an instruction is not pure.
    if (builder.sketch.head.pure && from != bank) {
      from = Bank::scalar;
    }
    const auto operand = room[from] > 0 ? draw_operand(builder, from, room[from]) : std::nullopt;
    if (!operand) {
      continue;
    }
    builder.sketch.operands.push_back(*operand);
    room.take(*operand);
    if (operand->value && builder.maybe_retire(operand->value) && from == bank) {
      freed = builder.type(operand->value);
    }
  }
  if (!builder.sketch.head.pure && builder.dice.uses(Feature::exec_operand)) {
    builder.sketch.operands.push_back(exec_operand(builder));
  }
  return freed;
}

void mark_updates(Builder& builder) {
  auto& operands = builder.sketch.operands;
  for (Operand& operand : operands) {
    operand.update = operand.value && operand.bank == Bank::linear &&
                     operand.size() == builder.type(operand.value).size &&
                     std::ranges::count(operands, operand.value, &Operand::value) == 1 &&
                     builder.dice.uses(Feature::update);
  }
}

/// A result often takes the type of a value that has just died, as an assignment to a variable
/// does. That is what gives phis matching operands.
void add_results(Builder& builder, Bank bank, unsigned count, std::optional<Value> freed) {
  Room room(builder.shape.room);
  for (unsigned i = 0; i < count; ++i) {
    const Bank to = i == 0 || builder.sketch.head.pure ? bank : builder.random_bank();
    const int slack = builder.slack(to);
    if (room[to] == 0 || (slack <= 0 && builder.dice.percent(slack < 0 ? 90 : 50))) {
      continue;
    }
    const bool reuse =
        i == 0 && freed && dwords_for(freed->size) <= room[to] && builder.dice.percent(55);
    const unsigned most = std::min(room[to], static_cast<unsigned>(std::max(slack, 0)) + 1);
    builder.keep(builder.add_result(reuse ? *freed : builder.random_type(to, most)));
    room.take(builder.sketch.results.back());
  }
}

/// Mask arithmetic that steers nothing.
bool emit_mask_arithmetic(Builder& builder) {
  const Value mask = builder.mask_type();
  const auto is_mask = [&](ValueId value) { return same_type(builder.type(value), mask); };
  const ValueId first = builder.find(builder.scope, is_mask);
  if (!first) {
    return false;
  }
  const ValueId second = builder.find(builder.scope, is_mask);
  Sketch& sketch = builder.sketch;
  sketch.reset(
      builder.dice.pick(std::array{Opcode::mask_and, Opcode::mask_andn2, Opcode::mask_or}));
  sketch.operands.push_back(builder.whole(first));
  sketch.operands.push_back(builder.dice.uses(Feature::exec_operand) ? builder.exec<Operand>()
                                                                     : builder.whole(second));
  builder.maybe_retire(first);
  builder.add_result(mask);
  if (builder.dice.uses(Feature::boolean)) {
    builder.add_result(type_of(Bank::scalar, kDwordBytes, true));
  }
  builder.emit_and_keep();
  return true;
}

} // namespace

void emit_opaque(Builder& builder) {
  FeatureDice& dice = builder.dice;
  const Bank bank = builder.random_bank();
  if (bank == Bank::scalar && dice.percent(8) && emit_mask_arithmetic(builder)) {
    return;
  }
  const bool call = dice.uses(Feature::call);
  const bool pure =
      !call && bank != Bank::linear && builder.slack(bank) > 0 && dice.uses(Feature::pure);
  builder.begin_opaque(call ? "call" : (pure ? dice.pick(kPureNames) : dice.pick(kNames)));
  builder.sketch.head.pure = pure;

  unsigned operands = pure ? dice.below(3) : dice.between(1, dice.percent(25) ? 5 : 3);
  unsigned results = dice.pick(std::array{1U, 1U, 1U, 1U, 1U, 2U, 2U, 3U});
  if (call || dice.uses(Feature::many_operands)) {
    operands = dice.between(3, call ? 10 : 40);
    results = dice.between(1, call ? 4 : 12);
  }
  const std::optional<Value> freed = add_operands(builder, bank, operands);
  mark_updates(builder);
  add_results(builder, bank, results, freed);
  builder.sketch.head.pure = pure && !builder.sketch.results.empty();
  if (call) {
    builder.constrainer().constrain_as_call();
  } else {
    builder.constrainer().constrain();
  }
  builder.emit();
}

void emit_code(Builder& builder) {
  // Real code works on what it has just made or has long had, and takes vectors apart in several
  // steps.
  if (!builder.scope.empty() && builder.dice.wants(Feature::follow_up)) {
    const std::span latest =
        std::span(builder.scope).last(std::min<size_t>(2, builder.scope.size()));
    const bool is_old = !builder.shelf.values.empty() && builder.dice.percent(25);
    const ValueId value = builder.dice.pick(is_old ? std::span(builder.shelf.values) : latest);
    const Bank bank = builder.type(value).bank;
    if (bank == Bank::scalar || (bank == Bank::vector && builder.per_lane)) {
      builder.dice.note(Feature::follow_up);
      builder.focus = value;
    }
  }
  if (!emit_idiom(builder) && !emit_copy_like(builder) &&
      !(builder.focus && emit_copy_like(builder))) {
    emit_opaque(builder);
  }
  builder.focus = {};
}

void emit_start(Builder& builder) {
  builder.begin_opaque("start");
  for (const Bank bank : {Bank::scalar, Bank::vector}) {
    int left = std::min(builder.slack(bank), static_cast<int>(builder.room(bank)));
    for (unsigned count = 0; left > 0 && count < 40; ++count) {
      builder.keep(builder.add_result(builder.random_type(bank, static_cast<unsigned>(left))));
      left -= static_cast<int>(dwords_for(builder.sketch.results.back().size()));
    }
  }
  if (builder.dice.allows(Feature::fixed_result) && builder.dice.percent(60)) {
    builder.constrainer().constrain_as_call();
  }
  builder.emit();
}

void emit_sink(Builder& builder, unsigned count) {
  builder.begin_opaque("store");
  Room room(builder.shape.room);
  for (count = std::min(count, kMaxOperands); count > 0; --count) {
    const ValueId value = builder.find(builder.scope, [&](ValueId candidate) {
      const Value& type = builder.type(candidate);
      return room[type.bank] >= std::min(dwords_for(type.size), builder.room(type.bank));
    });
    if (!value) {
      break;
    }
    builder.sketch.operands.push_back(builder.read(value, room[builder.type(value).bank]));
    room.take(builder.sketch.operands.back());
    builder.retire(value);
  }
  builder.emit_and_keep();
}

ValueId emit_condition(Builder& builder, Value type) {
  if (builder.dice.percent(30)) {
    const ValueId old = builder.find(builder.scope, [&](ValueId value) {
      return same_type(builder.type(value), type) && !builder.is_tainted(value);
    });
    if (old) {
      builder.maybe_retire(old);
      return old;
    }
  }
  // A lane mask comes from vectors, so that lanes disagree; a `bool` mostly from scalars.
  builder.begin_opaque("compare");
  for (unsigned count = builder.dice.between(1, 2); count > 0; --count) {
    const bool per_lane = builder.per_lane && builder.dice.percent(type.boolean ? 15 : 90);
    const ValueId value = builder.find(builder.scope, [&](ValueId candidate) {
      return builder.type(candidate).bank == (per_lane ? Bank::vector : Bank::scalar) &&
             !builder.is_tainted(candidate);
    });
    if (value) {
      builder.sketch.operands.push_back(builder.read(value, 1));
      builder.maybe_retire(value);
    }
  }
  const ValueId condition = builder.add_result(type);
  builder.constrainer().constrain();
  builder.emit();
  if (builder.dice.percent(20)) {
    builder.keep(condition);
  }
  return condition;
}

} // namespace regproof::fuzz
