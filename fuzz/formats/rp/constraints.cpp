#include "fuzz/formats/rp/constraints.h"

#include <algorithm>
#include <utility>

namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr auto kFormNames = std::to_array<std::string_view>(
    {"form_1", "form_2", "form_3", "form_4", "form_5", "form_6", "form_7"});
static_assert(kFormNames.size() == kMaxForms - 1);

/// Whether the allocator has a say in where it goes.
bool is_placed(const Operand& operand) {
  return operand.value || operand.is_constant();
}

bool destroys(const Result& result, Location at, Location other, unsigned other_size) {
  const unsigned granule = result.placement.granule;
  const unsigned before = at.byte() % granule;
  const unsigned size = (before + result.size() + granule - 1) / granule * granule;
  return overlaps(at - before, size, other, other_size);
}

/// Three SGPRs may be fixed anywhere.
unsigned fixed_alignment(const Target& target, Bank bank, unsigned size) {
  return bank == Bank::scalar && size == 3 * kDwordBytes ? 1 : target.alignment(bank, size);
}

bool can_share_place(const Operand& a, const Operand& b) {
  return a.value && a.value == b.value &&
         a.placement.fixed.byte() + b.bytes.offset == b.placement.fixed.byte() + a.bytes.offset;
}

} // namespace

bool ConstraintMaker::is_boolean(const Access& access) const {
  return access.value && draft_.pool[access.value].boolean;
}

bool ConstraintMaker::can_sit_at(const Access& access, Location place) const {
  const unsigned alignment = fixed_alignment(draft_.pool.header.target, access.bank, access.size());
  const bool avoided = (access.avoid.vcc && overlaps(place, access.size(), kVcc, 8)) ||
                       (access.avoid.m0 && place == kM0) || (access.avoid.scc && place == kScc);
  return !avoided && place.dword() % alignment == 0 &&
         (access.placement.offsets >> place.byte_in_dword() & 1) != 0;
}

/// A result that is tied to a fixed operand is as good as fixed.
Location ConstraintMaker::place_of(const Result& result) const {
  if (!result.value) {
    return result.at;
  }
  const uint8_t tied = result.placement.tied;
  return tied == kNoOperand ? result.placement.fixed : sketch_.operands[tied].placement.fixed;
}

bool ConstraintMaker::is_consistent(const Result& result) const {
  const Location place = place_of(result);
  if (!place) {
    return true;
  }
  const uint8_t tied = result.placement.tied;
  if (result.value && (!can_sit_at(result, place) || (tied != kNoOperand && place == kScc))) {
    return false;
  }
  for (const Result& other : sketch_.results) {
    if (&other != &result && destroys(result, place, place_of(other), other.size())) {
      return false;
    }
  }
  for (unsigned i = 0; i < sketch_.operands.size(); ++i) {
    const Operand& operand = sketch_.operands[i];
    const bool kept_apart = operand.late_kill || (result.early_clobber && i != tied);
    if (kept_apart && destroys(result, place, operand.placement.fixed, operand.size())) {
      return false;
    }
  }
  return true;
}

bool ConstraintMaker::is_consistent() const {
  const auto& operands = sketch_.operands;
  for (auto a = operands.begin(); a != operands.end(); ++a) {
    const Location place = a->placement.fixed;
    const auto clashes = [&](const Operand& b) {
      return overlaps(place, a->size(), b.placement.fixed, b.size()) && !can_share_place(*a, b);
    };
    if (place && (!can_sit_at(*a, place) || std::any_of(operands.begin(), a, clashes))) {
      return false;
    }
  }
  return std::ranges::all_of(sketch_.results,
                             [this](const Result& result) { return is_consistent(result); });
}

Location ConstraintMaker::numbered_place(Bank bank, unsigned size) {
  const Target& target = draft_.pool.header.target;
  const unsigned alignment = fixed_alignment(target, bank, size);
  const unsigned reach = bank == Bank::scalar ? std::min(reach_.sgprs, 96U) : reach_.vgprs;
  const unsigned last = std::max(reach, dwords_for(size)) - dwords_for(size);
  const unsigned number = dice_.between(0, last) / alignment * alignment;
  return bank == Bank::scalar ? sgpr(number) : vgpr(number);
}

bool ConstraintMaker::fix(Access& access, Location place) {
  access.placement.fixed = place;
  if (!is_consistent()) {
    access.placement.fixed = {};
  }
  return static_cast<bool>(access.placement.fixed);
}

bool ConstraintMaker::fix_anywhere(Access& access) {
  if (access.bank == Bank::linear) {
    return false;
  }
  const bool scalar = access.bank == Bank::scalar;
  if (scalar && access.size() <= 8 && dice_.wants(Feature::vcc) &&
      fix(access, access.size() == 4 && dice_.percent(20) ? kVcc + 4 : kVcc)) {
    dice_.note(Feature::vcc);
    return true;
  }
  if (scalar && access.size() == 4 && dice_.wants(Feature::m0) && fix(access, kM0)) {
    dice_.note(Feature::m0);
    return true;
  }
  unsigned byte = dice_.below(kDwordBytes);
  while ((access.placement.offsets >> byte & 1) == 0) {
    byte = (byte + 1) % kDwordBytes;
  }
  return fix(access, numbered_place(access.bank, access.size()) + byte);
}

void ConstraintMaker::place_narrow(Access& access, bool is_result) {
  const unsigned spare = dwords_for(access.size()) * kDwordBytes - access.size();
  if (spare == 0 || access.bank != Bank::vector) {
    return;
  }
  if (dice_.uses(Feature::offsets)) {
    const unsigned possible = (2U << spare) - 1;
    const unsigned natural = access.size() % 2 == 0 ? possible & 0b0101 : possible;
    access.placement.offsets =
        static_cast<uint8_t>(dice_.percent(70) ? natural : dice_.between(1, possible));
  }
  if (is_result && dice_.uses(Feature::narrow_write)) {
    access.placement.granule = dice_.percent(access.size() % 2 == 0 ? 25 : 65) ? 1 : 2;
  }
}

void ConstraintMaker::place_operand(unsigned position) {
  Operand& operand = sketch_.operands[position];
  if (operand.is_constant() && dice_.uses(Feature::loaded_literal)) {
    operand.placement.in_register = true;
  }
  place_narrow(operand, false);
  const bool fits_scc =
      is_boolean(operand) || (operand.is_constant() && operand.constant <= 1 &&
                              operand.bank == Bank::scalar && operand.size() == 4);
  if (fits_scc && dice_.wants(Feature::scc) && fix(operand, kScc)) {
    dice_.note(Feature::scc);
    return;
  }
  for (unsigned i = 0; i < position; ++i) {
    Operand& twin = sketch_.operands[i];
    if (operand.value && twin.value == operand.value && dice_.wants(Feature::fixed_twice) &&
        (twin.placement.fixed || fix_anywhere(twin)) && fix_anywhere(operand)) {
      dice_.note(Feature::fixed_twice);
      return;
    }
  }
  if (dice_.wants(Feature::fixed_operand) && fix_anywhere(operand)) {
    dice_.note(Feature::fixed_operand);
  }
}

void ConstraintMaker::tie(Result& result) {
  const size_t count = sketch_.operands.size();
  // Commuting matters only to a result that is tied to one of the pair.
  const size_t first = sketch_.head.commute_a != kNoOperand
                           ? dice_.pick(std::array{sketch_.head.commute_a, sketch_.head.commute_b})
                           : dice_.below(count);
  for (size_t tried = 0; tried < count; ++tried) {
    const auto position = static_cast<uint8_t>((first + tried) % count);
    const Operand& operand = sketch_.operands[position];
    const auto is_tied = [&](const Result& other) { return other.placement.tied == position; };
    if (is_exec(operand) || operand.bank != result.bank || operand.size() < result.size() ||
        operand.late_kill || operand.update || std::ranges::any_of(sketch_.results, is_tied) ||
        (operand.placement.offsets & result.placement.offsets) == 0) {
      continue;
    }
    const bool smaller = operand.size() > result.size();
    if ((smaller && !dice_.wants(Feature::smaller_tie)) ||
        (operand.is_constant() && !dice_.wants(Feature::tied_constant))) {
      continue;
    }
    result.placement.tied = position;
    if (!is_consistent()) {
      result.placement.tied = kNoOperand;
      continue;
    }
    if (dice_.percent(30)) {
      result.placement.fixed = operand.placement.fixed;
    }
    dice_.note(Feature::tie);
    if (smaller) {
      dice_.note(Feature::smaller_tie);
    }
    if (operand.is_constant()) {
      dice_.note(Feature::tied_constant);
    }
    return;
  }
}

void ConstraintMaker::place_result(Result& result) {
  place_narrow(result, true);
  if (is_boolean(result) && dice_.wants(Feature::scc) && fix(result, kScc)) {
    dice_.note(Feature::scc);
  } else if (dice_.wants(Feature::fixed_result) && fix_anywhere(result)) {
    dice_.note(Feature::fixed_result);
  } else if (dice_.wants(Feature::tie) || (sketch_.head.commute_a != kNoOperand &&
                                           dice_.allows(Feature::tie) && dice_.percent(60))) {
    tie(result);
  }
}

void ConstraintMaker::place_all() {
  for (unsigned i = 0; i < sketch_.operands.size(); ++i) {
    if (is_placed(sketch_.operands[i])) {
      place_operand(i);
    }
  }
  for (Result& result : sketch_.results) {
    if (result.value) {
      place_result(result);
    }
  }
}

void ConstraintMaker::add_clobber() {
  const auto is_vector = [](const Access& access) { return access.bank == Bank::vector; };
  const bool has_lanes = std::ranges::any_of(sketch_.results, is_vector) ||
                         std::ranges::any_of(sketch_.operands, is_vector);
  const Bank bank = has_lanes && dice_.percent(50) ? Bank::vector : Bank::scalar;
  unsigned size = dice_.mostly_low(1, 3) * kDwordBytes;
  Location place = numbered_place(bank, size);
  if (bank == Bank::scalar && dice_.percent(70)) {
    place = dice_.pick(std::array{kScc, kScc, kScc, kVcc, kM0});
    size = place == kVcc ? 8 : 4;
  }
  sketch_.results.push_back(bare<Result>(place, size));
  if (is_consistent()) {
    dice_.note(Feature::clobber);
  } else {
    sketch_.results.pop_back();
  }
}

void ConstraintMaker::add_avoid(Access& access) {
  if (access.bank == Bank::scalar && dice_.uses(Feature::avoid)) {
    const unsigned bits = dice_.between(1, 7);
    access.avoid = {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
  }
}

void ConstraintMaker::add_unaligned(Access& access) {
  access.unaligned = access.value && access.size() > kDwordBytes && dice_.uses(Feature::unaligned);
}

void ConstraintMaker::add_shared_constraints() {
  for (Operand& operand : sketch_.operands) {
    if (is_placed(operand)) {
      operand.late_kill = dice_.uses(Feature::late_kill);
      add_avoid(operand);
      add_unaligned(operand);
    }
  }
  for (Result& result : sketch_.results) {
    if (result.value) {
      result.early_clobber = dice_.uses(Feature::early_clobber);
      add_avoid(result);
      add_unaligned(result);
    }
  }
}

void ConstraintMaker::add_preferences() {
  const auto prefer_vcc = [this](Access& access) {
    access.prefer_vcc = access.value && access.bank == Bank::scalar && access.size() <= 8 &&
                        dice_.uses(Feature::prefer_vcc);
  };
  std::ranges::for_each(sketch_.operands, prefer_vcc);
  std::ranges::for_each(sketch_.results, prefer_vcc);
  for (Result& result : sketch_.results) {
    if (result.value && !sketch_.operands.empty()) {
      const unsigned position = dice_.below(sketch_.operands.size());
      const Operand& operand = sketch_.operands[position];
      if (operand.value && operand.bank == result.bank && dice_.uses(Feature::prefer_operand)) {
        result.prefer_operand = static_cast<uint8_t>(position);
      }
    }
  }
}

void ConstraintMaker::add_commute() {
  const auto& operands = sketch_.operands;
  for (unsigned b = 1; b < operands.size(); ++b) {
    const unsigned a = dice_.below(b);
    const auto is_plain = [](const Operand& operand) {
      return is_placed(operand) && !operand.update;
    };
    if (is_plain(operands[a]) && is_plain(operands[b]) && operands[a].bank == operands[b].bank &&
        operands[a].size() == operands[b].size() && dice_.uses(Feature::commute)) {
      sketch_.head.commute_a = static_cast<uint8_t>(a);
      sketch_.head.commute_b = static_cast<uint8_t>(b);
      return;
    }
  }
}

/// Each form is drawn in line, where the checks look, and then moved out.
void ConstraintMaker::add_forms() {
  const unsigned count = dice_.percent(90) ? dice_.between(1, 2) : dice_.between(3, kMaxForms - 1);
  for (unsigned i = 0; i < count; ++i) {
    place_all();
    Sketch::Form& form = sketch_.forms.emplace_back();
    form.name = draft_.name(kFormNames[i]);
    for (Result& result : sketch_.results) {
      form.placements.push_back(std::exchange(result.placement, {}));
    }
    for (Operand& operand : sketch_.operands) {
      form.placements.push_back(std::exchange(operand.placement, {}));
    }
  }
}

void ConstraintMaker::constrain_copy_like() {
  add_preferences();
  if (sketch_.head.opcode != Opcode::copy || !dice_.wants(Feature::fixed_copy)) {
    return;
  }
  for (Result& result : sketch_.results) {
    if (result.value && ((is_boolean(result) && dice_.wants(Feature::scc) && fix(result, kScc)) ||
                         fix_anywhere(result))) {
      dice_.note(Feature::fixed_copy);
    }
  }
}

void ConstraintMaker::constrain() {
  if (is_copy_like(sketch_.head.opcode)) {
    constrain_copy_like();
    return;
  }
  add_shared_constraints();
  add_preferences();
  if (sketch_.head.opcode == Opcode::opaque) {
    while (sketch_.results.size() < 8 && dice_.wants(Feature::clobber)) {
      add_clobber();
    }
    add_commute();
    if (sketch_.operands.size() > 1 && dice_.uses(Feature::row)) {
      sketch_.head.row_from = static_cast<uint8_t>(dice_.below(sketch_.operands.size() - 1));
    }
    if (dice_.uses(Feature::forms)) {
      add_forms();
    }
  }
  place_all();
}

void ConstraintMaker::constrain_as_call() {
  const auto pin = [this](Access& access, bool is_result) {
    place_narrow(access, is_result);
    for (unsigned tries = dice_.below(6); tries > 0 && !fix_anywhere(access); --tries) {
    }
  };
  for (Operand& operand : sketch_.operands) {
    if (is_placed(operand)) {
      pin(operand, false);
    }
  }
  for (Result& result : sketch_.results) {
    if (result.value) {
      pin(result, true);
    }
  }
  for (unsigned count = dice_.allows(Feature::clobber) ? dice_.below(5) : 0; count > 0; --count) {
    add_clobber();
  }
}

} // namespace regproof::fuzz
