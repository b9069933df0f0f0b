#include "alloc/lower/search.h"

#include <algorithm>
#include <bit>

namespace regproof::alloc::lowering {
namespace {

constexpr size_t kMaxAnswers = 1 << 16;
constexpr unsigned kMaxLength = 9;
constexpr unsigned kMaxVisitBits = 15;
constexpr State kIdentity = 0x8040201008040201;
constexpr State kEveryUnit = 0x0101010101010101;

/// Steps that one round of deepening may try. Four units have 65,536 states, so their search is
/// complete, and so is that of six parts of registers up to four instructions.
int64_t budget_for(const SmallCopy& copy, unsigned length) {
  constexpr int64_t kComplete = 20'000'000;
  constexpr int64_t kBounded = 20'000;
  const bool few_parts = copy.units() <= 6 && copy.unit < kDwordBytes;
  return copy.units() <= 4 || (few_parts && length <= 4) ? kComplete : kBounded;
}

/// The low bit of each unit that is not zero.
State nonzero_units(State state) {
  constexpr State kLow = kEveryUnit * 0x7F;
  return (((state & kLow) + kLow) | state) >> 7 & kEveryUnit;
}

unsigned count_units(State low_bits) {
  return static_cast<unsigned>(low_bits * kEveryUnit >> 56);
}

unsigned count_labels(unsigned labels) {
  return static_cast<unsigned>(std::popcount(labels));
}

/// Calls `swap` for each exchange that sorts `order`.
template <class Swap>
void sort_by_swaps(std::array<uint8_t, SmallCopy::kMaxRegisters> order, Swap swap) {
  for (unsigned reg = 0; reg < order.size(); ++reg) {
    while (order[reg] != reg) {
      swap(reg, unsigned{order[reg]});
      std::swap(order[reg], order[order[reg]]);
    }
  }
}

} // namespace

const Sequence& SequenceSearch::shorter(const SmallCopy& copy) {
  auto answer = answers_.find(copy);
  if (answer == answers_.end()) {
    if (answers_.size() == kMaxAnswers) {
      answers_.clear();
    }
    answer = answers_.emplace(copy, solve(copy)).first;
  }
  return answer->second;
}

bool SequenceSearch::improve(const SmallCopy& copy, std::span<const ir::Location> registers,
                             Sequence& out) {
  const Sequence& found = shorter(copy);
  const auto rename = [registers](ir::Location& at) {
    at = at ? registers[at.dword()] + at.byte_in_dword() : at;
  };
  for (ir::MachineInstruction instruction : found) {
    rename(instruction.to);
    for (ir::Source& source : instruction.from) {
      rename(source.at);
    }
    out.push_back(instruction);
  }
  return !found.empty();
}

Sequence SequenceSearch::solve(const SmallCopy& copy) {
  copy_ = copy;
  per_register_ = copy.units_per_register();
  two_at_once_ = copy.allows(SmallCopy::swap16) || copy.allows(SmallCopy::pair_moves);
  steps_.list(copy);
  list_aims();

  // Xors multiply the states, so they only get to beat what moves and swaps achieve.
  Sequence best;
  unsigned to_beat = std::min(unsigned{copy.to_beat}, kMaxLength + 1);
  for (const bool with_xors : {false, true}) {
    with_xors_ = with_xors;
    if (with_xors && (!copy.allows(SmallCopy::xors) || copy.permutes_bytes())) {
      break;
    }
    if (deepen(to_beat - 1)) {
      best.clear();
      write_path(best);
      to_beat = static_cast<unsigned>(best.size());
    }
  }
  return best;
}

void SequenceSearch::list_aims() {
  aims_.clear();
  const bool rearrange = copy_.allows(SmallCopy::swap32) && !copy_.allows(SmallCopy::pair_moves);
  std::array<uint8_t, SmallCopy::kMaxRegisters> order{0, 1, 2, 3, 4, 5, 6, 7};
  do {
    Aim aim{.order = order};
    bool moves_bystander = false;
    sort_by_swaps(order, [&](unsigned a, unsigned b) {
      ++aim.swaps;
      moves_bystander |= copy_.is_bystander(a) || copy_.is_bystander(b);
    });
    for (unsigned unit = 0; unit < copy_.units(); ++unit) {
      const uint8_t source =
          copy_.sources[order[unit / per_register_] * per_register_ + unit % per_register_];
      if (source != SmallCopy::kDead) {
        aim.labels |= State{1} << source << (kLabelBits * unit);
        aim.care |= units_mask(unit, 1);
      }
    }
    if (!moves_bystander) {
      aims_.push_back(aim);
    }
  } while (rearrange && std::next_permutation(order.begin(), order.begin() + copy_.registers));
  needed_ = labels_in(aims_.front().labels);
}

bool SequenceSearch::deepen(unsigned longest) {
  // Without xors, a value that nobody needs is as good as any other.
  const State start =
      kIdentity & units_mask(0, copy_.units()) & (with_xors_ ? ~State{0} : kEveryUnit * needed_);
  path_.clear();
  for (unsigned length = with_xors_ ? 3 : 1; length <= longest; ++length) {
    budget_ = budget_for(copy_, length);
    visit_bits_ =
        length < 3 ? 0 : std::min(3 * length - 1, copy_.detours ? kMaxVisitBits : copy_.units());
    visits_.resize(std::max(visits_.size(), size_t{1} << visit_bits_));
    for (const Aim& aim : aims_) {
      aim_ = aim;
      if (++attempt_ == 0) {
        std::ranges::fill(visits_, DeadEnd{});
        attempt_ = 1;
      }
      if (aim.swaps + least_for((start ^ aim.labels) & aim.care) <= length &&
          reach(start, length - aim.swaps)) {
        return true;
      }
    }
    if (budget_ <= 0) {
      break;
    }
  }
  return false;
}

void SequenceSearch::write_path(Sequence& out) const {
  for (auto taken = path_.rbegin(); taken != path_.rend(); ++taken) {
    write_step(copy_, taken->step, taken->before, taken->after, out);
  }
  sort_by_swaps(aim_.order, [&out](unsigned a, unsigned b) {
    out.push_back({ir::Opcode::v_swap, kDwordBytes, ir::vgpr(a), {ir::Source{ir::vgpr(b)}}});
  });
}

State SequenceSearch::register_mask(unsigned reg) const {
  return units_mask(reg * per_register_, per_register_);
}

/// A lower bound on the instructions that mend the units in which `wrong` is not zero.
unsigned SequenceSearch::least_for(State wrong) const {
  const State units = nonzero_units(wrong);
  State registers = units;
  if (per_register_ >= 2) {
    registers = (registers | registers >> 8) & 0x0001000100010001;
  }
  if (per_register_ == 4) {
    registers = (registers | registers >> 16) & 0x0000000100000001;
  }
  if (!two_at_once_) {
    return count_units(registers);
  }
  const unsigned bytes = per_register_ == 1 ? 0 : count_units(units) * copy_.unit;
  return std::max((count_units(registers) + 1) / 2, ir::dwords_for(bytes));
}

/// Whether every needed value is still the xor of some units.
bool SequenceSearch::keeps_needed(State state) const {
  if ((labels_in(state) & needed_) != needed_) {
    return false;
  }
  if (!with_xors_) {
    return true;
  }
  // Gauss-Jordan elimination, on all rows at once. A needed value must end up alone in a row.
  State rows = state;
  for (unsigned unit = 0; unit < copy_.units(); ++unit) {
    if (const uint8_t row = label_of(rows, unit); row != 0) {
      const State holders = rows >> std::countr_zero(row) & kEveryUnit & ~units_mask(unit, 1);
      rows ^= holders * row;
    }
  }
  unsigned alone = 0;
  for (; rows != 0; rows >>= kLabelBits) {
    const unsigned row = label_of(rows, 0);
    alone |= (row & (row - 1)) == 0 ? row : 0;
  }
  return (alone & needed_) == needed_;
}

bool SequenceSearch::was_visited(State state, unsigned left) {
  if (visit_bits_ == 0) {
    return false;
  }
  DeadEnd& visit = visits_[state * 0x9E3779B97F4A7C15 >> (64 - visit_bits_)];
  const bool current = visit.attempt == attempt_;
  if (current && visit.state == state && visit.left >= left) {
    return true;
  }
  if (!current || visit.left <= left) {
    visit = {state, attempt_, left};
  }
  return false;
}

/// Whether `left` instructions get from `state` to the aim. If so, `path_` has them.
bool SequenceSearch::reach(State state, unsigned left) {
  const State wrong = (state ^ aim_.labels) & aim_.care;
  if (wrong == 0) {
    return true;
  }
  if (budget_ <= 0 || was_visited(state, left)) {
    return false;
  }
  for (unsigned reg = 0; reg < copy_.registers; ++reg) {
    const State mask = register_mask(reg);
    const State others = wrong & ~mask;
    if (least_for(others) >= left || copy_.is_bystander(reg)) {
      continue;
    }
    const bool may_detour =
        copy_.detours && least_for(others | units_mask(reg * per_register_, 1)) < left;
    bool reached = false;
    if (copy_.permutes_bytes()) {
      reached = permute_bytes(reg, state, left, may_detour);
    } else if (may_detour) {
      reached = take_any(steps_.joins[reg], state, left) ||
                (with_xors_ && take_any(steps_.combines[reg], state, left));
    } else if (wrong != others) {
      reached = finish_register(reg, state, left);
    }
    if (reached) {
      return true;
    }
  }
  return ((two_at_once_ || left >= 3) && take_any(steps_.wide, state, left)) ||
         (with_xors_ && take_any(steps_.wide_combines, state, left));
}

/// Nearly every step falls at the first test, so that is kept out of the recursion.
[[gnu::always_inline]] inline bool SequenceSearch::take(const CopyStep& step, State before,
                                                        State after, unsigned left) {
  return least_for((after ^ aim_.labels) & aim_.care) + step.cost <= left && after != before &&
         go_on(step, before, after, left);
}

bool SequenceSearch::go_on(const CopyStep& step, State before, State after, unsigned left) {
  const State wrong = (after ^ aim_.labels) & aim_.care;
  if ((!copy_.detours && (nonzero_units(wrong) & nonzero_units(after ^ before)) != 0) ||
      !keeps_needed(after) || !reach(after, left - step.cost)) {
    return false;
  }
  path_.push_back({step, before, after});
  return true;
}

bool SequenceSearch::take_any(std::span<const CopyStep> steps, State state, unsigned left) {
  budget_ -= std::ssize(steps);
  return std::ranges::any_of(
      steps, [&](const CopyStep& step) { return take(step, state, step.apply(state), left); });
}

/// Tries the steps that settle a register at once.
bool SequenceSearch::finish_register(unsigned reg, State state, unsigned left) {
  const State care = aim_.care & register_mask(reg);
  --budget_;
  if (care == register_mask(reg) && !keeps_needed((state & ~care) | (aim_.labels & care))) {
    return false;
  }
  const auto take_finishing = [&](std::span<const CopyStep> steps) {
    budget_ -= std::ssize(steps) / 2;
    return std::ranges::any_of(steps, [&](const CopyStep& step) {
      const State after = step.apply(state);
      return ((after ^ aim_.labels) & care) == 0 && take(step, state, after, left);
    });
  };
  return take_finishing(steps_.joins[reg]) || (with_xors_ && take_finishing(steps_.combines[reg]));
}

/// A permute of bytes has 4,096 forms, but the order of its bytes matters only if no other permute
/// follows: when it settles the register, or forms a half that a swap will deliver.
bool SequenceSearch::permute_bytes(unsigned reg, State state, unsigned left, bool may_detour) {
  const State mask = register_mask(reg);
  if (permute_around(reg, aim_.labels & mask, state, left)) {
    return true;
  }
  if (!may_detour) {
    return false;
  }
  const unsigned halves = copy_.allows(SmallCopy::swap16) ? 2 * copy_.registers : 0;
  const auto half = [this, halves](unsigned n) {
    return n == halves ? 0 : aim_.labels >> (2 * kLabelBits * n) & units_mask(0, 2);
  };
  for (unsigned low = halves + 1; low-- > 0;) {
    for (unsigned high = halves + 1; high-- > 0;) {
      const State fixed = (half(low) | half(high) << (2 * kLabelBits)) << std::countr_zero(mask);
      if ((low != high || low == halves) && permute_around(reg, fixed, state, left)) {
        return true;
      }
    }
  }
  return false;
}

/// Tries each permute that gives the register the nonzero labels of `fixed`, and fills its other
/// bytes with as many further values as fit, among them all that would otherwise be lost.
bool SequenceSearch::permute_around(unsigned reg, State fixed, State state, unsigned left) {
  const State mask = register_mask(reg);
  const unsigned unplaced = needed_ & ~unsigned{labels_in(fixed)};
  const unsigned endangered = unplaced & ~unsigned{labels_in(state & ~mask)};
  const unsigned optional = unplaced & ~endangered;
  const unsigned gaps = kDwordBytes - count_units(nonzero_units(fixed));
  const unsigned extra = std::min(gaps, count_labels(unplaced));
  --budget_;
  if (count_labels(endangered) > gaps) {
    return false;
  }
  const CopyStep step{.width = kDwordBytes, .to = static_cast<uint8_t>(reg * kDwordBytes)};
  // A swap takes bytes away in twos, so then it matters which of them share a half.
  const unsigned orders = copy_.allows(SmallCopy::swap16) && gaps > 2 && left > 1 ? 3 : 1;
  for (unsigned chosen = optional;; chosen = (chosen - 1) & optional) {
    for (unsigned order = 0; order < orders && count_labels(chosen | endangered) == extra;
         ++order) {
      std::array<uint8_t, kDwordBytes> values{};
      unsigned count = 0;
      for (unsigned rest = chosen | endangered; rest != 0; rest &= rest - 1) {
        values[count++] = static_cast<uint8_t>(rest & (0U - rest));
      }
      std::rotate(values.begin(), values.begin() + order, values.begin() + 3);
      State after = (state & ~mask) | fixed;
      count = 0;
      for (unsigned unit = step.to; unit < step.to + kDwordBytes; ++unit) {
        after |= label_of(fixed, unit) == 0 ? State{values[count++]} << (kLabelBits * unit) : 0;
      }
      budget_ -= 4;
      if (take(step, state, after, left)) {
        return true;
      }
    }
    if (chosen == 0) {
      return false;
    }
  }
}

} // namespace regproof::alloc::lowering
