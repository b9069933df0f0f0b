#include "fuzz/formats/rp/builder.h"

#include <algorithm>

// Copy-like operations other than phis, alone and in the patterns that a coalescer looks for.
namespace regproof::fuzz {

using namespace ir;

namespace {

/// A value in scope that one instruction has room to move whole.
ValueId find_movable(Builder& builder, unsigned min_size = 1) {
  const Bank bank = builder.random_bank();
  return builder.find(builder.scope, [&](ValueId value) {
    const Value& type = builder.type(value);
    return type.bank == bank && type.size >= min_size &&
           dwords_for(type.size) <= builder.room(bank) && (min_size == 1 || !type.boolean);
  });
}

/// The unit in which a value of this bank is cut up.
unsigned draw_grain(Builder& builder, Bank bank) {
  const bool narrow = bank == Bank::vector && builder.dice.allows(Feature::narrow_value);
  return narrow ? builder.dice.pick(std::array{1U, 2U, 2U, 4U}) : kDwordBytes;
}

/// A size of at most `left` bytes, for one of several pieces.
unsigned draw_piece(Builder& builder, unsigned grain, unsigned left) {
  const unsigned grains =
      builder.dice.percent(70) ? 1 + left / grain / 8 : builder.dice.mostly_low(1, left / grain);
  return std::min(left, grains * grain);
}

/// Adds an operand that gives a result of this type.
bool add_source(Builder& builder, Value type) {
  FeatureDice& dice = builder.dice;
  std::optional<Operand> source;
  const bool fits_constant = type.size <= sizeof(uint64_t);
  if (dice.uses(Feature::undefined)) {
    source = undef_operand(type.bank, type.size);
  } else if (same_type(type, builder.mask_type()) && builder.sketch.head.opcode == Opcode::copy &&
             dice.uses(Feature::exec_operand)) {
    source = builder.exec<Operand>();
  } else if (!fits_constant || !dice.wants(Feature::constant_copy)) {
    source = builder.find_source(builder.scope, {type});
  }
  if (!source && fits_constant && dice.allows(Feature::constant_copy)) {
    dice.note(Feature::constant_copy);
    source = builder.random_constant(type);
  }
  if (!source) {
    return false;
  }
  builder.sketch.operands.push_back(*source);
  if (source->value) {
    builder.maybe_retire(source->value);
  }
  return true;
}

ValueId emit_copy_of(Builder& builder, ValueId value) {
  builder.sketch.reset(Opcode::copy);
  builder.sketch.operands.push_back(builder.whole(value));
  const ValueId copy = builder.add_result(builder.type(value));
  builder.constrainer().constrain();
  builder.emit();
  return copy;
}

bool emit_copy(Builder& builder) {
  const bool parallel = builder.dice.wants(Feature::parallel_copy);
  builder.sketch.reset(Opcode::copy);
  RegisterCounts room = builder.shape.room;
  for (unsigned count = parallel ? builder.dice.between(2, 8) : 1; count > 0; --count) {
    const ValueId model = builder.dice.percent(70) ? find_movable(builder) : ValueId{};
    const Value type = model ? builder.type(model) : builder.random_type(builder.random_bank(), 2);
    unsigned& left = type.bank == Bank::scalar ? room.sgprs : room.vgprs;
    if (dwords_for(type.size) <= left && add_source(builder, type)) {
      left -= dwords_for(type.size);
      builder.add_result(type);
    }
  }
  if (builder.sketch.results.empty()) {
    return false;
  }
  if (builder.sketch.results.size() > 1) {
    builder.dice.note(Feature::parallel_copy);
  }
  builder.emit_and_keep();
  return true;
}

bool emit_copy_chain(Builder& builder) {
  ValueId link = find_movable(builder);
  if (!link) {
    return false;
  }
  builder.maybe_retire(link);
  for (unsigned count = builder.dice.between(2, 3); count > 0; --count) {
    link = emit_copy_of(builder, link);
    if (count == 1 || builder.dice.percent(25)) {
      builder.keep(link);
    }
  }
  return true;
}

/// `b = a; ...; a' = b`, where both may be read in between and afterwards.
bool emit_copy_back(Builder& builder) {
  const ValueId original = find_movable(builder);
  if (!original) {
    return false;
  }
  const ValueId away = emit_copy_of(builder, original);
  builder.keep(away);
  if (builder.dice.percent(60)) {
    emit_opaque(builder);
  }
  const ValueId back = emit_copy_of(builder, away);
  builder.retire(builder.dice.percent(70) ? original : away);
  builder.keep(back);
  return true;
}

/// Takes each piece from the same bytes of one of two vectors, or leaves it undefined. The result
/// is then nearly one of them, which is what misleads a coalescer.
bool emit_blend(Builder& builder) {
  FeatureDice& dice = builder.dice;
  const ValueId first = find_movable(builder, 3);
  if (!first) {
    return false;
  }
  const Value type = builder.type(first);
  const ValueId second = builder.find(builder.scope, [&](ValueId other) {
    return other != first && builder.type(other).bank == type.bank &&
           builder.type(other).size >= type.size && !builder.type(other).boolean &&
           dwords_for(builder.type(other).size) <= builder.room(type.bank);
  });
  const unsigned grain = draw_grain(builder, type.bank);
  if (!second || grain >= type.size) {
    return false;
  }
  builder.sketch.reset(Opcode::create);
  for (unsigned at = 0; at < type.size; at += builder.sketch.operands.back().size()) {
    Operand piece = builder.whole(dice.percent(50) ? first : second);
    piece.bytes = {at, draw_piece(builder, grain, type.size - at)};
    const bool hole = dice.allows(Feature::undefined) && dice.percent(30);
    dice.note(hole ? Feature::undefined : Feature::byte_range);
    builder.sketch.operands.push_back(hole ? undef_operand(type.bank, piece.size()) : piece);
  }
  builder.maybe_retire(first);
  builder.add_result(type);
  builder.emit_and_keep();
  return true;
}

bool emit_create(Builder& builder) {
  if (builder.dice.allows(Feature::byte_range) && builder.dice.percent(30) && emit_blend(builder)) {
    return true;
  }
  const Bank bank = builder.random_bank();
  const unsigned most = std::min(builder.room(bank) * kDwordBytes, kMaxValueBytes);
  const unsigned parts = builder.dice.allows(Feature::wide_tuple) && builder.dice.percent(20)
                             ? builder.dice.between(5, 16)
                             : builder.dice.between(1, 4);
  builder.sketch.reset(Opcode::create);
  unsigned size = 0;
  for (unsigned i = 0; i < parts; ++i) {
    const ValueId model = builder.dice.percent(70) ? builder.find_in_bank(bank) : ValueId{};
    const Value part = model ? builder.type(model) : builder.random_type(bank, 2);
    if (size + part.size <= most && add_source(builder, type_of(bank, part.size))) {
      size += part.size;
    }
  }
  if (size == 0) {
    return false;
  }
  builder.add_result(type_of(bank, size));
  builder.emit_and_keep();
  return true;
}

/// What to cut up, and the bank of the pieces.
struct ValueCut {
  ValueId value;
  Bank bank = Bank::vector;
  unsigned grain = kDwordBytes;
  unsigned size = 0;
};

std::optional<ValueCut> draw_cut(Builder& builder, bool may_change_bank) {
  const ValueId value = find_movable(builder, builder.dice.percent(50) ? kDwordBytes + 1 : 2);
  if (!value) {
    return std::nullopt;
  }
  ValueCut cut{value, builder.type(value).bank};
  cut.size = builder.type(value).size;
  const bool to_vector = may_change_bank && cut.bank == Bank::scalar && builder.per_lane &&
                         dwords_for(cut.size) <= builder.room(Bank::vector) &&
                         builder.dice.wants(Feature::scalar_to_vector);
  cut.bank = to_vector ? Bank::vector : cut.bank;
  cut.grain = draw_grain(builder, cut.bank);
  if (cut.grain >= cut.size && builder.dice.percent(90)) {
    return std::nullopt;
  }
  if (to_vector) {
    builder.dice.note(Feature::scalar_to_vector);
  }
  return cut;
}

void sketch_split(Builder& builder, const ValueCut& cut) {
  builder.sketch.reset(Opcode::split);
  builder.sketch.operands.push_back(builder.whole(cut.value));
  for (unsigned left = cut.size; left > 0; left -= builder.sketch.results.back().size()) {
    builder.add_result(type_of(cut.bank, draw_piece(builder, cut.grain, left)));
  }
}

bool emit_split(Builder& builder) {
  const auto cut = draw_cut(builder, true);
  if (!cut) {
    return false;
  }
  sketch_split(builder, *cut);
  if (builder.dice.percent(60)) {
    builder.retire(cut->value);
  }
  builder.emit_and_keep();
  return true;
}

/// Sets the offset of an `extract` or `insert`, and returns the type of the piece.
Value draw_piece_at_offset(Builder& builder, const ValueCut& cut) {
  const unsigned offset = builder.dice.below((cut.size + cut.grain - 1) / cut.grain) * cut.grain;
  builder.sketch.head.byte_offset = static_cast<uint8_t>(offset);
  builder.sketch.operands.push_back(builder.whole(cut.value));
  return type_of(cut.bank, draw_piece(builder, cut.grain, cut.size - offset));
}

bool emit_extract(Builder& builder) {
  const auto cut = draw_cut(builder, true);
  if (!cut) {
    return false;
  }
  builder.sketch.reset(Opcode::extract);
  builder.add_result(draw_piece_at_offset(builder, *cut));
  builder.maybe_retire(cut->value);
  builder.emit_and_keep();
  return true;
}

bool emit_insert(Builder& builder) {
  const auto cut = draw_cut(builder, true);
  if (!cut) {
    return false;
  }
  builder.sketch.reset(Opcode::insert);
  if (!add_source(builder, draw_piece_at_offset(builder, *cut))) {
    return false;
  }
  if (builder.dice.uses(Feature::undefined)) {
    builder.sketch.operands[0] = undef_operand(cut->bank, cut->size);
  } else if (builder.dice.percent(70)) {
    builder.retire(cut->value);
  }
  builder.add_result(type_of(cut->bank, cut->size));
  builder.emit_and_keep();
  return true;
}

/// Permutes the pieces of a value that then dies, which in a full file has to happen in place.
bool emit_shuffle(Builder& builder) {
  const auto cut = draw_cut(builder, false);
  if (!cut) {
    return false;
  }
  std::vector<Operand> pieces;
  if (builder.dice.percent(50)) {
    sketch_split(builder, *cut);
    builder.emit();
    for (const Result& piece : builder.sketch.results) {
      pieces.push_back(builder.whole(piece.value));
    }
  } else {
    for (unsigned byte = 0; byte < cut->size; byte += pieces.back().size()) {
      pieces.push_back(builder.whole(cut->value));
      pieces.back().bytes = {byte, draw_piece(builder, cut->grain, cut->size - byte)};
    }
  }
  builder.dice.shuffle(pieces);
  builder.sketch.reset(Opcode::create);
  builder.sketch.operands = pieces;
  builder.retire(cut->value);
  builder.add_result(builder.type(cut->value));
  builder.emit_and_keep();
  return true;
}

constexpr auto kPatterns = std::to_array<Pattern>({
    {Feature::copy, emit_copy},
    {Feature::copy_chain, emit_copy_chain},
    {Feature::copy_back, emit_copy_back},
    {Feature::create, emit_create},
    {Feature::split, emit_split},
    {Feature::extract, emit_extract},
    {Feature::insert, emit_insert},
    {Feature::shuffle, emit_shuffle},
});

} // namespace

bool emit_copy_like(Builder& builder) {
  return emit_one_of(builder, kPatterns);
}

} // namespace regproof::fuzz
