#include "alloc/lower/dword_search.h"

#include "alloc/lower/pair_moves.h"

namespace regproof::alloc::lowering {
namespace {

/// Among so few registers the search is complete, xors included.
constexpr size_t kCompleteRegisters = 4;
/// Enough for a pair, wherever the first happens to lie.
constexpr size_t kMostScratch = 3;

/// Numbers the registers of a copy for the search. Constants and the registers of the other file
/// come last, as registers that are never written.
class NumberedCopy {
public:
  NumberedCopy(std::span<const DwordMove> moves, const DwordSetting& setting)
      : moves_(moves), setting_(setting) {}

  [[nodiscard]] size_t size() const { return count_; }

  /// Fails if there are too many, or if one cannot hold any value.
  bool number_operands() {
    return std::ranges::all_of(moves_, [this](const DwordMove& move) {
      return may_hold_anything(move.to) &&
             (!setting_.is_scalar() || may_hold_anything(move.from.at)) && add({move.to}) &&
             add(move.from);
    });
  }

  /// Adds dead registers until there are `limit` in all: first those that complete a pair.
  void add_scratch(size_t limit) {
    ir::RegisterSet spare = *setting_.dead;
    for (const ir::Source& name : locals()) {
      spare.remove(name.at, kDwordBytes);
    }
    const auto take = [&](Location reg) {
      if (reg && count_ < limit && spare.contains(reg) && setting_.is_dead(reg) &&
          may_touch(reg, setting_.files)) {
        add({reg});
        spare.remove(reg, kDwordBytes);
      }
    };
    for (const auto& [to, from] : moves_) {
      if (to.dword() + 1 < ir::kMaxVgprs && starts_pair(to, setting_.features)) {
        take(to + kDwordBytes);
      }
      if (to.dword() > 0 && starts_pair(to - kDwordBytes, setting_.features)) {
        take(to - kDwordBytes);
      }
    }
    if (const Location pair = find_spare(spare, setting_.file, setting_.files, kPairBytes)) {
      take(pair);
      take(pair + kDwordBytes);
    }
    take(find_spare(spare, setting_.file, setting_.files, kDwordBytes));
  }

  /// No sequence is shorter without swaps, when only neighbours are written together.
  [[nodiscard]] size_t least_moves() const {
    size_t count = 0;
    for (size_t n = 0; n < count_; ++n) {
      if (source_of(names_[n].at)) {
        ++count;
        n += is_pair(n) && source_of(names_[n + 1].at) ? 1U : 0U;
      }
    }
    return count;
  }

  [[nodiscard]] SmallCopy small_copy(bool has_cycle) const {
    SmallCopy copy{.registers = static_cast<uint8_t>(count_), .allowed = SmallCopy::pair_moves};
    Location some_pair;
    for (size_t n = 0; n < count_; ++n) {
      const ir::Source* source = source_of(names_[n].at);
      const bool dead = n < locals_ && setting_.is_dead(names_[n].at);
      copy.sources[n] = source != nullptr ? number_of(*source)
                                          : (dead ? SmallCopy::kDead : static_cast<uint8_t>(n));
      if (is_pair(n)) {
        copy.pair_starts |= static_cast<uint8_t>(1U << n);
        some_pair = names_[n].at;
      }
    }
    for (size_t low = 0; low < count_ && some_pair; ++low) {
      for (size_t high = 0; high < count_; ++high) {
        if (move_pair(some_pair, names_[low], names_[high], setting_)) {
          copy.pair_sources[low] |= static_cast<uint8_t>(1U << high);
        }
      }
    }
    if (setting_.has_swap()) {
      copy.allowed |= SmallCopy::swap32;
    } else if (has_cycle && locals_ == count_ && !setting_.is_scalar()) {
      copy.allowed |= SmallCopy::xors;
    } else if (has_cycle && locals_ == count_ && setting_.scc_is_free) {
      copy.allowed |= SmallCopy::xors | SmallCopy::pair_xors;
    }
    return copy;
  }

  /// An instruction of the search, on the copy's own registers.
  [[nodiscard]] ir::MachineInstruction renamed(ir::MachineInstruction instruction) const {
    instruction.to = names_[instruction.to.dword()].at;
    for (unsigned i = 0; i < ir::source_count(instruction.opcode); ++i) {
      instruction.from[i] = names_[instruction.from[i].at.dword()];
    }
    if (instruction.opcode == Opcode::v_pk_mov) {
      return move_pair(instruction.to, instruction.from[0], instruction.from[1], setting_).value();
    }
    if (setting_.is_scalar()) {
      instruction.opcode = instruction.opcode == Opcode::v_xor ? Opcode::s_xor : Opcode::s_mov;
    }
    return instruction;
  }

private:
  [[nodiscard]] std::span<const ir::Source> locals() const { return {names_.data(), locals_}; }

  /// `count_` if it has none.
  [[nodiscard]] uint8_t number_of(ir::Source name) const {
    return static_cast<uint8_t>(std::find(names_.begin(), names_.begin() + count_, name) -
                                names_.begin());
  }

  [[nodiscard]] const ir::Source* source_of(Location reg) const {
    const auto move = std::ranges::find(moves_, reg, &DwordMove::to);
    return move == moves_.end() ? nullptr : &move->from;
  }

  [[nodiscard]] bool is_pair(size_t n) const {
    return n + 1 < locals_ && names_[n + 1].at == names_[n].at + kDwordBytes &&
           starts_pair(names_[n].at, setting_.features);
  }

  bool add(ir::Source name) {
    if (number_of(name) < count_) {
      return true;
    }
    if (count_ == names_.size()) {
      return false;
    }
    size_t place = count_++;
    if (setting_.is_local(name)) {
      for (; place > locals_ || (place > 0 && names_[place - 1].at > name.at); --place) {
        names_[place] = names_[place - 1];
      }
      ++locals_;
    }
    names_[place] = name;
    return true;
  }

  std::span<const DwordMove> moves_;
  const DwordSetting& setting_;
  std::array<ir::Source, SmallCopy::kMaxRegisters> names_; ///< Those of the file are in order.
  size_t count_ = 0;
  size_t locals_ = 0;
};

} // namespace

bool shorten_dword_copy(std::span<const DwordMove> moves, const DwordSetting& setting,
                        Tangle tangle, SequenceSearch& search, size_t first, Sequence& out) {
  const size_t given = out.size() - first;
  NumberedCopy numbered(moves, setting);
  if (!setting.searches || given < 3 || moves.size() > SmallCopy::kMaxRegisters ||
      !numbered.number_operands()) {
    return false;
  }
  const bool has_cycle = tangle == Tangle::cycle;
  // A swap settles two registers only where a destination is also a source.
  const size_t least = tangle >= Tangle::chain && setting.has_swap() ? (moves.size() + 1) / 2
                                                                     : numbered.least_moves();
  const auto try_search = [&] {
    if (out.size() - first <= least) {
      return;
    }
    SmallCopy copy = numbered.small_copy(has_cycle);
    copy.to_beat = static_cast<uint8_t>(out.size() - first);
    // Shared sources are common, and nearly all that can be gained there is in the order of moves.
    copy.detours = tangle != Tangle::shared_source || numbered.size() <= kCompleteRegisters;
    if (copy.pair_starts == 0) {
      return;
    }
    if (const Sequence& found = search.shorter(copy); !found.empty()) {
      out.resize(first);
      for (const ir::MachineInstruction& instruction : found) {
        out.push_back(numbered.renamed(instruction));
      }
    }
  };

  // More scratch can help a cycle, but makes the search incomplete, so it comes second.
  const size_t own = numbered.size();
  if (has_cycle && own < kCompleteRegisters) {
    numbered.add_scratch(kCompleteRegisters);
  }
  try_search();
  if (const size_t before = numbered.size(); has_cycle && out.size() - first > least) {
    numbered.add_scratch(std::min<size_t>(own + kMostScratch, SmallCopy::kMaxRegisters));
    if (numbered.size() > before) {
      try_search();
    }
  }
  return out.size() - first < given;
}

} // namespace regproof::alloc::lowering
