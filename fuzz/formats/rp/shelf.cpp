#include "fuzz/formats/rp/builder.h"

#include <algorithm>

// Values that live for hundreds of instructions, as a shader's arguments and descriptors do.
namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr unsigned kMostLoaded = 8; // Values, by one instruction.

unsigned& share_of(RegisterCounts& counts, Bank bank) {
  return bank == Bank::scalar ? counts.sgprs : counts.vgprs;
}

void shelve(Builder& builder, ValueId value) {
  const Value& type = builder.type(value);
  builder.shelf.values.push_back(value);
  share_of(builder.shelf.dwords, type.bank) += dwords_for(type.size);
  builder.dice.note(Feature::long_range);
}

ValueId take_from_shelf(Builder& builder) {
  Scope& values = builder.shelf.values;
  std::swap(values[builder.dice.below(values.size())], values.back());
  const ValueId value = values.back();
  values.pop_back();
  share_of(builder.shelf.dwords, builder.type(value).bank) -= dwords_for(builder.type(value).size);
  return value;
}

void emit_loads(Builder& builder, Bank bank, unsigned dwords) {
  builder.begin_opaque("load");
  for (unsigned left = std::min(dwords, builder.room(bank)), count = 0;
       left > 0 && count < kMostLoaded; ++count) {
    shelve(builder, builder.add_result(builder.random_type(bank, left)));
    left -= dwords_for(builder.sketch.results.back().size());
  }
  builder.constrainer().constrain();
  builder.emit();
}

} // namespace

bool tend_shelf(Builder& builder) {
  FeatureDice& dice = builder.dice;
  if (builder.shape.shelf == RegisterCounts{}) {
    return false;
  }
  // Flow may leave few such points, so a shelf that lacks much is filled in one go.
  for (const Bank bank : {Bank::vector, Bank::scalar}) {
    const unsigned held = share_of(builder.shelf.dwords, bank);
    if (held + 2 * kMostLoaded < share_of(builder.shape.shelf, bank)) {
      emit_loads(builder, bank, builder.room(bank));
      return true;
    }
  }
  const Bank bank = dice.percent(60) ? Bank::vector : Bank::scalar;
  const unsigned wanted = share_of(builder.shape.shelf, bank);
  const unsigned held = share_of(builder.shelf.dwords, bank);
  if (held >= wanted) {
    if (!builder.shelf.values.empty() && dice.percent(5)) {
      builder.scope.push_back(take_from_shelf(builder));
    }
    return false;
  }
  if (const ValueId value = builder.find_in_bank(bank); value && dice.percent(30)) {
    builder.retire(value);
    shelve(builder, value);
    return false;
  }
  emit_loads(builder, bank, wanted - held);
  return true;
}

void empty_shelf(Builder& builder) {
  while (!builder.shelf.values.empty()) {
    builder.scope.push_back(take_from_shelf(builder));
    if (builder.slack(builder.type(builder.scope.back()).bank) < 0) {
      emit_sink(builder, static_cast<unsigned>(builder.scope.size()));
    }
  }
}

} // namespace regproof::fuzz
