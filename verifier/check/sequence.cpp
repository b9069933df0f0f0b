#include "verifier/check/sequence.h"

#include "alloc/ir/instruction.h"

#include <algorithm>

namespace regproof::verifier::checking {
namespace {

using Kind = Term::Kind;

/// Longer sums become unknown. No copy needs them, and they would cost quadratic time.
constexpr size_t kMostAddends = 32;
constexpr Term kZero = Term::constant(0);
constexpr Term kOnes = Term::constant(0xFF);
constexpr Terms kUnknown{Term::unknown(), Term::unknown(), Term::unknown(), Term::unknown()};

bool is_register(Location at) {
  return at.space() <= Space::agpr;
}
bool is_uniform(Location at) {
  return natural_bank(at) == ir::Bank::scalar;
}
bool obeys_exec(const ir::MachineInstruction& instruction) {
  return !is_uniform(instruction.to);
}
size_t register_key(Location at) {
  return (static_cast<size_t>(at.space()) - 1) * ir::kMaxVgprs + at.dword();
}
uint64_t memory_key(Location at) {
  return uint64_t{at.dword()} << 1 | (at.space() == Space::lane ? 1U : 0U);
}
unsigned vgpr_of_lane(Location at) {
  return at.dword() / ir::kLanesPerVgpr;
}

/// `v_and` if `absorbing` is 0x00, `v_or` if it is 0xff.
Term mask_byte(Term a, Term b, Term absorbing) {
  const Term neutral = absorbing == kZero ? kOnes : kZero;
  if (a == absorbing || b == absorbing) {
    return absorbing;
  }
  if (a == neutral || b == neutral || a == b) {
    return a == neutral ? b : a;
  }
  if (a.is_constant() && b.is_constant()) {
    return Term::constant(absorbing == kZero ? a.payload() & b.payload()
                                             : a.payload() | b.payload());
  }
  return Term::unknown();
}

} // namespace

void Sequence::begin(const ir::Target& target) {
  for (const Effect& effect : effects_) {
    if (is_register(effect.at)) {
      by_register_[register_key(effect.at)] = kUntouched;
      continue;
    }
    by_memory_.erase(memory_key(effect.at));
    if (effect.at.space() == Space::lane) {
      lane_written_[vgpr_of_lane(effect.at)] = false;
    }
  }
  effects_.clear();
  sums_.clear();
  addends_.clear();
  scaled_.clear();
  booleans_.clear();
  mask_dwords_ = target.mask_bytes() / kDwordBytes;
  mask_ = {initial(ir::kExec), initial(ir::kExec + kDwordBytes)};
  mask_changed_ = false;
  junk_labels_ = 0;
}

uint32_t Sequence::find(Location at) const {
  if (is_register(at)) {
    return by_register_[register_key(at)];
  }
  const auto found = by_memory_.find(memory_key(at));
  return found == by_memory_.end() ? kUntouched : found->second;
}

bool Sequence::is_boolean(Location dword) const {
  return dword == ir::kScc || std::ranges::find(booleans_, dword) != booleans_.end();
}

Terms Sequence::initial(Location dword) const {
  if (is_boolean(dword)) {
    return {Term::start(dword), kZero, kZero, kZero};
  }
  return {Term::start(dword), Term::start(dword + 1), Term::start(dword + 2),
          Term::start(dword + 3)};
}

/// A VGPR is followed either as a whole or lane by lane. Writing it one way loses it the other.
bool Sequence::mixes_lanes(Location at) const {
  if (at.space() == Space::lane) {
    return find(ir::vgpr(vgpr_of_lane(at))) != kUntouched;
  }
  return at.space() == Space::vgpr && lane_written_[at.dword()];
}

Terms Sequence::current(Location dword, unsigned half) const {
  if (mixes_lanes(dword)) {
    return kUnknown;
  }
  const uint32_t index = find(dword);
  return index == kUntouched ? initial(dword)
                             : effects_[index].halves[is_uniform(dword) ? 0 : half];
}

std::optional<uint32_t> Sequence::writer(Location dword) const {
  const uint32_t index = find(dword);
  return index == kUntouched ? std::nullopt : std::optional(effects_[index].writer);
}

Effect& Sequence::touch(Location at, uint32_t writer) {
  uint32_t index = find(at);
  if (index == kUntouched) {
    index = static_cast<uint32_t>(effects_.size());
    (is_register(at) ? by_register_[register_key(at)] : by_memory_[memory_key(at)]) = index;
    effects_.push_back({at, {initial(at), initial(at)}, writer});
    if (at.space() == Space::lane) {
      lane_written_[vgpr_of_lane(at)] = true;
    }
  }
  effects_[index].writer = writer;
  return effects_[index];
}

Sequence::Bytes Sequence::read(const ir::Source& source, unsigned size, unsigned half) const {
  Bytes bytes;
  if (!source.at) {
    for (unsigned i = 0; i < size; ++i) {
      bytes[i] = Term::constant(source.constant >> (8 * i));
    }
    return bytes;
  }
  const unsigned offset = source.at.byte_in_dword();
  for (unsigned done = 0; done < size; done += kDwordBytes) {
    const Terms terms = current(source.at - offset + done, half);
    std::copy_n(terms.begin() + offset, std::min(size, kDwordBytes), bytes.begin() + done);
  }
  return bytes;
}

void Sequence::write(Location at, unsigned size, const Bytes& bytes, unsigned half,
                     uint32_t writer) {
  const unsigned offset = at.byte_in_dword();
  for (unsigned done = 0; done < size; done += kDwordBytes) {
    Terms& terms = touch(at - offset + done, writer).halves[half];
    for (unsigned i = 0; i < std::min(size, kDwordBytes); ++i) {
      // With a label of its own, junk can still be borrowed: it cancels in an xor.
      const Term byte = bytes[done + i];
      terms[offset + i] = byte == Term::unknown() ? Term(Kind::unknown, ++junk_labels_) : byte;
    }
  }
}

std::span<const Term> Sequence::addends(const Term& term) const {
  if (term.kind() == Kind::sum) {
    return {addends_.data() + sums_[term.payload()].first, sums_[term.payload()].count};
  }
  return {&term, term == kZero ? 0U : 1U};
}

Term Sequence::add(Term a, Term b) {
  if (a == Term::unknown() || b == Term::unknown()) {
    return Term::unknown();
  }
  std::array<Term, 2 * kMostAddends> terms;
  auto* first = terms.begin();
  auto* last = std::ranges::set_symmetric_difference(addends(a), addends(b), first).out;
  // Constants sort first, and each side has at most one.
  if (last - first >= 2 && first[1].is_constant()) {
    first[1] = Term::constant(first[0].payload() ^ first[1].payload());
    ++first;
  }
  const auto count = static_cast<uint32_t>(last - first);
  if (count <= 1) {
    return count == 0 ? kZero : *first;
  }
  if (count > kMostAddends) {
    return Term::unknown();
  }
  sums_.push_back({static_cast<uint32_t>(addends_.size()), count});
  addends_.insert(addends_.end(), first, last);
  return {Kind::sum, static_cast<uint32_t>(sums_.size() - 1)};
}

bool Sequence::is_bit(Term term) const {
  return std::ranges::all_of(addends(term), [this](Term addend) {
    return addend == Term::constant(1) || addend.kind() == Kind::truth ||
           (addend.kind() == Kind::start && is_boolean(addend.location()));
  });
}

Term Sequence::not_zero(const Bytes& bytes, unsigned size) const {
  const Location first = bytes[0].location();
  if (size == kDwordBytes && bytes[0].kind() == Kind::start && first.byte_in_dword() == 0 &&
      bytes[1] == Term::start(first + 1) && bytes[2] == Term::start(first + 2) &&
      bytes[3] == Term::start(first + 3)) {
    return {Kind::truth, first.byte(), first.space()};
  }
  Term bit = kZero;
  for (const Term byte : std::span(bytes).first(size)) {
    if (byte == kZero) {
      continue;
    }
    if (byte.is_constant()) {
      return Term::constant(1);
    }
    const Term own = byte.kind() == Kind::scaled ? scaled_[byte.payload()].first : byte;
    const bool agrees = bit == kZero || std::ranges::equal(addends(bit), addends(own));
    bit = is_bit(own) && agrees ? own : Term::unknown();
  }
  return bit;
}

std::optional<Term> Sequence::spread_bit(const Terms& dword) const {
  const auto is_spread = [](Term byte) {
    return byte.kind() == Kind::scaled || byte.kind() == Kind::truth ||
           byte == Term::start(ir::kScc);
  };
  if (dword[0].kind() != Kind::scaled && std::none_of(dword.begin() + 1, dword.end(), is_spread)) {
    return std::nullopt;
  }
  Bytes bytes;
  std::ranges::copy(dword, bytes.begin());
  const Term bit = not_zero(bytes, kDwordBytes);
  return bit == Term::start(ir::kScc) || bit.kind() == Kind::truth ? std::optional(bit)
                                                                   : std::nullopt;
}

Term Sequence::select(Term condition, Term set, Term clear) {
  if (condition.is_constant() || set == clear) {
    return condition == kZero ? clear : set;
  }
  const Term difference = add(set, clear);
  if (!difference.is_constant() || condition.kind() == Kind::unknown) {
    return Term::unknown();
  }
  if (difference.payload() <= 1) {
    return difference == kZero ? clear : add(clear, condition);
  }
  const bool inverted = set == kZero;
  scaled_.emplace_back(inverted ? add(condition, Term::constant(1)) : condition,
                       static_cast<uint8_t>(difference.payload()));
  return add(inverted ? set : clear, {Kind::scaled, static_cast<uint32_t>(scaled_.size() - 1)});
}

Sequence::Bytes Sequence::compute(const ir::MachineInstruction& instruction, unsigned half) {
  const unsigned size = instruction.size;
  const Opcode opcode = instruction.opcode;
  Bytes a = read(instruction.from[0], instruction.source_size(), half);
  if (opcode == Opcode::v_pk_mov) {
    const Bytes high = read(instruction.from[1], kDwordBytes, half);
    std::copy_n(high.begin(), kDwordBytes, a.begin() + kDwordBytes);
    return a;
  }
  if (source_count(opcode) == 1 && opcode != Opcode::s_not) {
    return a;
  }
  const Bytes b =
      read(opcode == Opcode::s_not ? ir::Source{{}, UINT64_MAX} : instruction.from[1], size, half);
  const Bytes c = source_count(opcode) == 3 ? read(instruction.from[2], size, half) : Bytes{};
  const auto pick = [&](uint32_t index) {
    return index < kDwordBytes ? b[index] : a[index - kDwordBytes];
  };
  const bool by_bytes = b[0].is_constant() && b[0].payload() % 8 == 0;
  const uint32_t shift = b[0].payload() % 32 / 8;
  Bytes bytes;
  bytes.fill(Term::unknown());
  for (unsigned i = 0; i < size; ++i) {
    if (opcode == Opcode::s_cselect) {
      bytes[i] = select(current(ir::kScc, 0)[0], a[i], b[i]);
    } else if (opcode == Opcode::v_and || opcode == Opcode::v_or) {
      bytes[i] = mask_byte(a[i], b[i], opcode == Opcode::v_and ? kZero : kOnes);
    } else if (opcode == Opcode::v_lshl && by_bytes) {
      bytes[i] = i >= shift ? a[i - shift] : kZero;
    } else if (opcode == Opcode::v_lshr && by_bytes) {
      bytes[i] = i + shift < size ? a[i + shift] : kZero;
    } else if (opcode == Opcode::v_alignbyte && c[0].is_constant() && c[0].payload() < size) {
      bytes[i] = pick(i + c[0].payload());
    } else if (opcode == Opcode::v_perm && c[i].is_constant()) {
      // Selectors 8 to 11 spread a sign bit, which is no byte of anything.
      const uint32_t selector = c[i].payload();
      bytes[i] = selector < 8    ? pick(selector)
                 : selector < 12 ? Term::unknown()
                                 : (selector == 12 ? kZero : kOnes);
    } else if (opcode <= Opcode::v_xor) {
      bytes[i] = add(a[i], b[i]); // s_xor, s_not, s_cmp_lg and v_xor.
    }
  }
  return bytes;
}

std::optional<unsigned> Sequence::half_under_exec() {
  if (find(ir::kExec) == kUntouched && find(ir::kExec + kDwordBytes) == kUntouched) {
    return 0;
  }
  bool same = true;
  bool inverted = true;
  for (unsigned dword = 0; dword < mask_dwords_; ++dword) {
    const Terms now = current(ir::kExec + dword * kDwordBytes, 0);
    for (unsigned i = 0; i < kDwordBytes; ++i) {
      const Term difference = add(now[i], mask_[dword][i]);
      same = same && difference == kZero;
      inverted = inverted && difference == kOnes;
    }
  }
  return same || inverted ? std::optional(same ? 0U : 1U) : std::nullopt;
}

void Sequence::merge_halves() {
  for (Effect& effect : effects_) {
    for (unsigned i = 0; i < kDwordBytes && !is_uniform(effect.at); ++i) {
      if (effect.halves[0][i] != effect.halves[1][i]) {
        effect.halves[0][i] = effect.halves[1][i] = Term::unknown();
      }
    }
  }
}

/// Under a mask that is neither the first nor its inverse, only what holds in all lanes is known.
unsigned Sequence::choose_half() {
  if (const auto half = half_under_exec()) {
    return *half;
  }
  merge_halves();
  mask_ = {current(ir::kExec, 0), current(ir::kExec + kDwordBytes, 0)};
  mask_changed_ = true;
  return 0;
}

bool Sequence::would_blur(const ir::MachineInstruction& next) {
  if (!by_memory_.empty() || next.opcode == Opcode::v_readlane ||
      next.opcode == Opcode::v_writelane) {
    const auto mixes = [&](Location at, unsigned size) {
      return mixes_lanes(at) || (at && size == 8 && mixes_lanes(at + kDwordBytes));
    };
    if (mixes(next.to, next.size) ||
        std::any_of(
            next.from.begin(), next.from.begin() + source_count(next.opcode),
            [&](const ir::Source& source) { return mixes(source.at, next.source_size()); })) {
      return true;
    }
  }
  return obeys_exec(next) && !half_under_exec();
}

void Sequence::step(const ir::MachineInstruction& instruction, uint32_t index) {
  const unsigned size = instruction.size;
  const unsigned half = obeys_exec(instruction) ? choose_half() : 0;
  const Bytes bytes = compute(instruction, half);
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::v_swap) {
    write(instruction.from[0].at, size, read({instruction.to}, size, half), half, index);
  }
  if (opcode != Opcode::s_cmp_lg) {
    write(instruction.to, size, bytes, half, index);
  }
  if (opcode == Opcode::s_xor || opcode == Opcode::s_not || opcode == Opcode::s_cmp_lg) {
    write(ir::kScc, kDwordBytes, {not_zero(bytes, size)}, 0, index);
  }
}

std::span<const Effect> Sequence::finish() {
  if (mask_changed_) {
    merge_halves();
  }
  return effects_;
}

} // namespace regproof::verifier::checking
