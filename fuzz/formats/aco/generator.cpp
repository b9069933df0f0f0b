#include "fuzz/formats/aco/generator.h"

#include "fuzz/formats/aco/constants.h"

#include <algorithm>
#include <bit>

namespace regproof::fuzz::mesa {
namespace {

constexpr size_t kDeepestGenerated = 5;
/// How far back an operand is sought, which keeps a long case linear.
constexpr size_t kMostCandidates = 160;

bool is_data(RegisterClass type) {
  return type.kind == RegisterKind::scalar || type.kind == RegisterKind::vector;
}

RegisterClass resized(RegisterClass type, unsigned bytes) {
  return {type.kind, static_cast<uint8_t>(bytes)};
}

} // namespace

TraitDice::TraitDice(uint64_t seed, const Switches& switches) : Dice(seed) {
  for (size_t i = 0; i < kTraits.size(); ++i) {
    const bool drawn = percent(kTraits[i].programs);
    const unsigned weight = 1U << below(3);
    const bool allowed = switches[i] == Switch::on || (switches[i] == Switch::varied && drawn);
    weights_[static_cast<Trait>(i)] = allowed ? weight : 0;
  }
  weights_[Trait::none] = 1;
}

CaseGenerator::CaseGenerator(const CaseHeader& header, uint32_t id_bound, TraitDice& dice)
    : CaseWriter(header, id_bound), dice_(dice), keeping_percent_(dice.between(40, 130)),
      scalar_percent_(dice.between(10, 70)) {
  const unsigned share = dice.between(25, 100);
  for (const OpcodeForm& form : forms_of(header.target)) {
    const bool is_scalar = form.outline.opcode.starts_with("s_");
    const bool is_rare = form.trait >= Trait::linear && form.trait != Trait::none;
    const unsigned copies =
        dice.weight(form.trait) * (is_rare ? 2 : 1) * (is_scalar && scalar_percent_ > 45 ? 3 : 1);
    const bool is_narrow = std::ranges::any_of(
        form.outline.definitions, [](auto& result) { return result.type.is_subdword(); });
    if (dice.allows(form.version) && (!is_narrow || dice.allows(Trait::subdword)) &&
        (dice.percent(share) || is_rare)) {
      forms_.insert(forms_.end(), copies, &form);
    }
  }
}

template <class Fits> std::optional<Reference> CaseGenerator::pick_value(Fits fits) {
  const std::span<const Scope::Value> values = scope().values();
  const bool wants_unread = dice_.percent(35);
  const bool wants_recent = dice_.percent(40);
  const Scope::Value* chosen = nullptr;
  unsigned total = 0;
  unsigned rank = 0;
  for (const Scope::Value& value : values.last(std::min(values.size(), kMostCandidates))) {
    if (!value.has_ended && fits(value.type)) {
      ++rank;
      const unsigned weight =
          (wants_recent ? rank * rank : 1) * (wants_unread && !value.is_read ? 16 : 1);
      chosen = dice_.below(total += weight) < weight ? &value : chosen;
    }
  }
  return chosen != nullptr ? std::optional(temporary(chosen->id, chosen->type)) : std::nullopt;
}

std::optional<Reference> CaseGenerator::pick_of(RegisterClass type) {
  return pick_value([type](RegisterClass other) { return other == type; });
}

std::optional<Reference> CaseGenerator::supply(RegisterClass type) {
  const std::optional<Reference> known = pick_of(type);
  return known && (making_depth_ != 0 || !dice_.percent(8)) ? known : make(type);
}

Reference CaseGenerator::supply_for_phi(RegisterClass type) {
  if (dice_.allows(Trait::undefined) && type.kind != RegisterKind::mask && dice_.percent(8)) {
    return undefined(type);
  }
  if (dice_.allows(Trait::constant) && std::has_single_bit(type.bytes) && type.bytes <= 8 &&
      dice_.percent(12)) {
    return random_constant(dice_, type);
  }
  const bool from_scalar =
      type.kind == RegisterKind::vector && !type.is_subdword() && dice_.percent(8);
  const std::optional<Reference> scalar =
      from_scalar ? pick_of(scalar_class(type.dwords())) : std::nullopt;
  return scalar ? *scalar : CaseWriter::supply_for_phi(type);
}

std::optional<Reference> CaseGenerator::make(RegisterClass type) {
  constexpr unsigned kLongestChain = 2;
  std::optional<Reference> made;
  ++making_depth_;
  if (making_depth_ <= kLongestChain && (!is_data(type) || dice_.percent(60))) {
    const OpcodeForm* form = pick_form([type](const OpcodeForm& candidate) {
      return !candidate.outline.definitions.empty() &&
             candidate.outline.definitions[0].type == type;
    });
    made = form != nullptr ? add_form(*form) : std::nullopt;
  }
  if (!made && is_data(type) && type.bytes > (type.in_sgprs() ? 4 : 2) &&
      making_depth_ <= kLongestChain) {
    made = add_create(type);
  }
  if (!made && type.kind != RegisterKind::linear) {
    add(instruction("p_unit_test", {*(made = define(type))}, {}));
  }
  --making_depth_;
  return made;
}

RegisterClass CaseGenerator::random_class() {
  if (dice_.percent(scalar_percent_)) {
    return scalar_class(
        dice_.allows(Trait::vector) ? dice_.pick(std::array{1U, 2U, 2U, 2U, 3U, 4U, 4U, 8U}) : 2);
  }
  if (dice_.allows(Trait::subdword) && dice_.percent(35)) {
    return vector_class(dice_.pick(std::array{2U, 2U, 2U, 3U, 3U, 4U, 4U, 4U, 5U, 6U, 6U, 8U}));
  }
  return vector_class(4 * dice_.pick(std::array{1U, 2U, 2U, 2U, 3U, 3U, 4U, 4U, 5U, 8U}));
}

template <class Fits> const OpcodeForm* CaseGenerator::pick_form(Fits fits) {
  const size_t start = dice_.below(forms_.size());
  const size_t stride = forms_.size() % 7 == 0 ? 1 : 7; // Neighbours are often the same.
  for (size_t i = 0; i < forms_.size(); ++i) {
    if (const OpcodeForm* form = forms_[(start + i * stride) % forms_.size()]; fits(*form)) {
      return form;
    }
  }
  return nullptr;
}

std::optional<Reference> CaseGenerator::fill(std::span<const Filler> place,
                                             const Statement& so_far) {
  const auto is_unwanted = [this](const Filler& filler) {
    return filler.kind == Filler::Kind::temporary
               ? filler.reference.type.kind == RegisterKind::linear &&
                     !pick_of(filler.reference.type)
               : filler.kind != Filler::Kind::as_it_is && !dice_.allows(Trait::constant);
  };
  Filler filler = dice_.pick(place);
  for (size_t i = 0; i < place.size() && is_unwanted(filler); ++i) {
    filler = place[i];
  }
  Reference& operand = filler.reference;
  switch (filler.kind) {
  case Filler::Kind::as_it_is:
    return operand;
  case Filler::Kind::same_as_first:
    return so_far.operands[0];
  case Filler::Kind::inline_constant:
    return random_inline_constant(dice_, operand.type);
  case Filler::Kind::any_constant:
    return random_constant(dice_, operand.type);
  default:
    break;
  }
  // One value in several places of an instruction is a hard case for ties, pins and groups.
  const auto twin = std::ranges::find_if(so_far.operands, [&](const Reference& earlier) {
    return earlier.is_temporary() && earlier.type == operand.type && dice_.percent(8);
  });
  const std::optional<Reference> value =
      twin != so_far.operands.end() ? *twin : supply(operand.type);
  operand.id = value.value_or(operand).id;
  return value ? std::optional(operand) : std::nullopt;
}

std::optional<Reference> CaseGenerator::add_form(const OpcodeForm& form,
                                                 const Scope::Value* reading) {
  const Reference read = reading != nullptr ? temporary(reading->id, reading->type) : Reference{};
  const std::optional<size_t> read_at =
      reading != nullptr ? form.place_for(read.type) : std::nullopt;
  Statement statement{form.outline};
  for (const std::vector<Filler>& place : form.operands) {
    std::optional<Reference> operand = place[0].reference;
    if (statement.operands.size() == read_at) {
      *operand = place.size() == 1 ? *operand : read;
      operand->id = read.id;
    } else if (operand = fill(place, statement); !operand) {
      return std::nullopt;
    }
    statement.operands.push_back(*operand);
  }
  for (Reference& result : statement.definitions) {
    result.id = define(result.type).id;
  }
  const Reference first = statement.definitions.empty() ? undefined({})
                                                        : temporary(statement.definitions[0].id,
                                                                    statement.definitions[0].type);
  return add(std::move(statement)) ? std::optional(first) : std::nullopt;
}

/// A part of four bytes or more starts a register, and one of two bytes a half.
Reference CaseGenerator::random_part(RegisterClass whole, unsigned offset, unsigned element_bytes) {
  const unsigned room = whole.bytes - offset;
  const auto fits = [&](RegisterClass part) {
    const unsigned alignment = part.bytes >= 4 ? 4 : (part.bytes == 2 ? 2 : 1);
    return is_data(part) && part.bytes <= room && offset % alignment == 0 &&
           (part.in_sgprs() || !whole.in_sgprs()) &&
           (!part.is_subdword() || dice_.allows(Trait::subdword));
  };
  RegisterClass element = resized(whole, element_bytes);
  while (element.bytes > room || offset % element.bytes != 0) {
    element.bytes /= 2;
  }
  if (dice_.allows(Trait::undefined) && dice_.percent(8)) {
    return undefined(element);
  }
  if (dice_.allows(Trait::constant) && dice_.percent(18)) {
    return random_constant(dice_, element);
  }
  const std::optional<Reference> other = dice_.percent(25) ? pick_value(fits) : std::nullopt;
  return other ? *other : *supply(element);
}

Reference CaseGenerator::add_create(RegisterClass type) {
  const bool is_narrow = !type.in_sgprs() && dice_.allows(Trait::subdword) && type.bytes <= 12 &&
                         (type.bytes <= 4 || dice_.percent(50));
  const unsigned element_bytes = is_narrow ? dice_.pick(std::array{1U, 2U, 2U})
                                           : (type.bytes > 8 && dice_.percent(25) ? 8 : 4);
  ++making_depth_;
  std::vector<Reference> parts;
  for (unsigned offset = 0; offset < type.bytes; offset += parts.back().type.bytes) {
    const bool repeats = !parts.empty() && offset % parts.back().type.bytes == 0 &&
                         std::has_single_bit(parts.back().type.bytes) &&
                         offset + parts.back().type.bytes <= type.bytes && dice_.percent(12);
    parts.push_back(repeats ? parts.back() : random_part(type, offset, element_bytes));
  }
  --making_depth_;
  const Reference result = define(type);
  add(instruction("p_create_vector", {result}, std::move(parts)));
  return result;
}

void CaseGenerator::add_split_or_extract() {
  const bool narrows = dice_.allows(Trait::subdword) && dice_.percent(40);
  const bool scalars_narrow = gfx_level(header().target) >= 90;
  const std::optional<Reference> whole = pick_value([&](RegisterClass type) {
    return is_data(type) &&
           (narrows ? type.bytes > 1 && type.bytes <= 12 && (scalars_narrow || !type.in_sgprs())
                    : type.bytes > 4 && !type.is_subdword());
  });
  if (!whole) {
    return;
  }
  const unsigned bytes = whole->type.bytes;
  RegisterClass piece =
      whole->type.in_sgprs() && !narrows && dice_.percent(90) ? scalar_class(1) : vector_class(4);
  if (narrows) {
    piece.bytes = bytes % 2 == 0 && bytes > 2 && dice_.percent(70) ? 2 : 1;
  } else if (bytes % 8 == 0 && bytes > 8 && dice_.percent(30)) {
    piece.bytes = 8;
  }
  if (dice_.percent(35)) {
    add(instruction("p_extract_vector", {define(piece)},
                    {*whole, constant(dice_.below(bytes / piece.bytes), 4)}));
    return;
  }
  // A store is cut into pieces of several sizes.
  const bool is_uneven = !piece.in_sgprs() && dice_.percent(20);
  std::vector<Reference> pieces;
  for (unsigned offset = 0; offset < bytes; offset += pieces.back().type.bytes) {
    const unsigned wider = piece.bytes * dice_.between(1, 3);
    const bool widens = is_uneven && offset + wider < bytes + (offset != 0 ? 1 : 0) &&
                        offset % std::min(std::bit_ceil(wider), 4U) == 0;
    pieces.push_back(define(resized(piece, widens ? wider : piece.bytes)));
  }
  add(instruction("p_split_vector", std::move(pieces), {*whole}));
}

void CaseGenerator::add_reader(const Scope::Value& value) {
  const Scope::Value kept = value; // Adding moves the scope's own.
  const auto takes_it = [&](const OpcodeForm& form) {
    return form.place_for(kept.type).has_value();
  };
  const OpcodeForm* form = dice_.percent(35) ? pick_form(takes_it) : nullptr;
  if (form == nullptr || !add_form(*form, &kept)) {
    add(instruction("p_unit_test", {}, {temporary(kept.id, kept.type)}));
  }
}

void CaseGenerator::read_leftovers(size_t first) {
  const std::span<const Scope::Value> local = scope().local_values();
  std::vector<Scope::Value> leftovers;
  for (const Scope::Value& value : local.subspan(std::min(first, local.size()))) {
    const unsigned chance =
        value.is_read || value.type == kBoolean ? keeping_percent_ / 6 : keeping_percent_;
    if (!value.has_ended && dice_.percent(chance)) {
      leftovers.push_back(value);
    }
  }
  dice_.shuffle(leftovers);
  for (const Scope::Value& value : leftovers) {
    if (scope().find(value.id) != nullptr) {
      add_reader(value);
    }
  }
}

void CaseGenerator::add_hand_over() {
  wind_up();
  std::vector<Reference> operands{*supply(scalar_class(2))};
  std::array<unsigned, 2> next{};
  for (unsigned count = dice_.between(1, 8); count != 0; --count) {
    std::optional<Reference> value = pick_value([this](RegisterClass type) {
      return is_data(type) && !type.is_subdword() && type.bytes <= 16 &&
             (!type.in_sgprs() || dice_.allows(Trait::mesa_25_0));
    });
    if (value) {
      unsigned& number = next[value->type.in_sgprs() ? 0 : 1];
      const unsigned alignment = alignment_of(value->type);
      number = (number + dice_.mostly_low(0, 2) + alignment - 1) / alignment * alignment;
      value->pin = pin_at(value->type, number);
      number += value->type.dwords();
      operands.push_back(*value);
    }
  }
  add(instruction("p_jump_to_epilog", {}, std::move(operands)));
}

void CaseGenerator::add_start() {
  std::vector<Reference> arguments;
  for (unsigned count = dice_.between(2, 7); count != 0; --count) {
    arguments.push_back(define(dice_.percent(55)
                                   ? scalar_class(dice_.pick(std::array{1U, 1U, 2U, 4U}))
                                   : vector_class(dice_.pick(std::array{4U, 4U, 4U, 8U, 12U}))));
  }
  add(instruction("p_startpgm", std::move(arguments), {}));
}

std::vector<Reference> CaseGenerator::random_phis(bool may_be_uniform) {
  std::vector<Reference> phis;
  for (unsigned count = dice_.mostly_low(0, 7); count != 0; --count) {
    const std::optional<Reference> model = pick_value([&](RegisterClass type) {
      return type.kind == RegisterKind::vector || type.kind == RegisterKind::mask ||
             (may_be_uniform && type.in_sgprs());
    });
    phis.push_back(define(model ? model->type : vector_class(4)));
  }
  return phis;
}

Reference CaseGenerator::condition(bool must_be_uniform) {
  const bool diverges = !must_be_uniform && dice_.allows(Trait::divergent) && dice_.percent(60);
  return *supply(diverges ? mask_class(header().target) : kBoolean);
}

void CaseGenerator::add_arm(size_t lines) {
  if (!is_leaving_out()) {
    add_random(lines);
    read_leftovers();
  }
}

void CaseGenerator::add_jump(Keyword keyword, size_t lines) {
  add({{.operands = {condition(scope().must_break_uniformly())}}, keyword});
  add_arm(dice_.percent(70) ? 0 : lines);
  add({.keyword = Keyword::end});
}

void CaseGenerator::add_construct(const std::function<void()>& fill) {
  if (dice_.below(dice_.weight(Trait::branch) + dice_.weight(Trait::loop)) <
      dice_.weight(Trait::loop)) {
    const bool exits_together = dice_.percent(25);
    Statement loop{{.definitions = random_phis(exits_together)}, Keyword::loop};
    loop.carried = random_phis(dice_.percent(70));
    add(std::move(loop));
    if (!is_leaving_out() && dice_.percent(50)) {
      add_jump(Keyword::break_if, 0);
    }
    if (!is_leaving_out() && dice_.allows(Trait::continue_) && dice_.percent(50)) {
      add_random(dice_.below(4));
      add_jump(Keyword::continue_if, dice_.mostly_low(0, 4));
    }
    fill();
  } else {
    const Reference test = condition(false);
    add({{.definitions = random_phis(test.type == kBoolean), .operands = {test}}, Keyword::if_});
    fill();
    add({.keyword = Keyword::else_});
    add_arm(dice_.percent(40) ? 0 : dice_.mostly_low(1, 8));
  }
  add({.keyword = Keyword::end});
}

void CaseGenerator::add_one(size_t lines_left) {
  const unsigned roll = dice_.below(100);
  const bool may_nest = scope().depth() < kDeepestGenerated;
  const auto inner = static_cast<unsigned>(std::min<size_t>(lines_left, 40));
  if (roll < 9 && may_nest && (dice_.allows(Trait::branch) || dice_.allows(Trait::loop))) {
    add_construct([&] { add_arm(dice_.mostly_low(0, inner)); });
  } else if (roll < 15 && may_nest && scope().is_in_loop()) {
    const bool continues = dice_.allows(Trait::continue_) && dice_.percent(45);
    add_jump(continues ? Keyword::continue_if : Keyword::break_if, dice_.mostly_low(0, 6));
  } else if (roll >= 100 - 3 * dice_.weight(Trait::vector)) {
    add_create(random_class());
  } else if (roll >= 100 - 6 * dice_.weight(Trait::vector)) {
    add_split_or_extract();
  } else if (forms_.empty() || !add_form(*dice_.pick(forms_))) {
    make(random_class());
  }
}

void CaseGenerator::add_random(size_t count) {
  for (const size_t goal = size() + count;
       size() < goal && !is_leaving_out() && !scope().has_ended();) {
    add_one(goal - size());
  }
}

} // namespace regproof::fuzz::mesa
