#include "fuzz/formats/copy/random_copy.h"

#include "fuzz/core/dice.h"

namespace regproof::fuzz {
namespace {

using ir::kDwordBytes;
using ir::Location;
using ir::Space;

/// Entries meet each other only if they are drawn from a few registers: the last ones of each file.
constexpr unsigned kWindowDwords = 10;
constexpr size_t kMostEntries = 40;

/// Edits a case by trial: an entry that would make it invalid is left out.
class CopyEditor {
public:
  CopyEditor(CopyCase subject, uint64_t seed) : case_(std::move(subject)) { dice_ = Dice(seed); }

  CopyCase fresh(const Machine& machine) {
    case_ = {};
    choose_target(machine);
    const unsigned most_sgprs = std::min(case_.target.max_registers().sgprs, ir::kVcc.dword());
    case_.copy.files = {any_vgpr_count(), dice_.below(dice_.percent(10) ? most_sgprs + 1 : 9)};
    case_.copy.entries.push_back({.to = ir::kM0});
    for (unsigned edits = 1 + dice_.below(6); edits > 0; --edits) {
      add_entries();
    }
    if (case_.copy.entries.size() > 1) {
      case_.copy.entries.erase(case_.copy.entries.begin());
    }
    for (unsigned edits = dice_.below(6); edits > 0; --edits) {
      toggle_dead();
    }
    return case_;
  }

  CopyCase mutated(const Machine& machine) {
    if (dice_.percent(25) || case_.copy.entries.size() > kMostEntries) {
      return fresh(machine);
    }
    for (unsigned edits = 1 + dice_.below(3); edits > 0; --edits) {
      const unsigned roll = dice_.below(100);
      if (roll < 40) {
        add_entries();
      } else if (roll < 65) {
        remove_entry();
      } else if (roll < 90) {
        toggle_dead();
      } else {
        choose_target(machine);
      }
    }
    return is_valid(case_) ? case_ : fresh(machine);
  }

private:
  struct EntryShape {
    Space file;
    unsigned unit; ///< Sizes and addresses are multiples of this.
    bool whole_wave;
  };

  void choose_target(const Machine& machine) {
    const auto generations = ir::all_generations();
    do {
      case_.target.generation =
          machine.generation.value_or(generations[dice_.below(generations.size())].generation);
    } while (!machine.generation && machine.wave_size == 32 && !case_.target.info().wave32);
    case_.target.processor = machine.processor;
    case_.target.wave_size =
        case_.target.info().wave32 ? machine.wave_size.value_or(dice_.percent(50) ? 32 : 64) : 64;
  }

  /// Encodings, and words of bits, end at multiples of 64, so the window often lies across one.
  unsigned any_vgpr_count() {
    constexpr unsigned kWord = 64;
    const unsigned kind = dice_.below(100);
    if (kind < 15) {
      const unsigned boundary = kWord * dice_.between(1, ir::kMaxVgprs / kWord);
      return std::min(boundary + dice_.between(2, kWindowDwords - 2), ir::kMaxVgprs);
    }
    return 1 + dice_.below(kind < 20 ? ir::kMaxVgprs : 8);
  }

  EntryShape any_shape() {
    if (dice_.percent(30)) {
      return {Space::sgpr, kDwordBytes, false};
    }
    return dice_.percent(12) ? EntryShape{Space::vgpr, kDwordBytes, true}
                             : EntryShape{Space::vgpr, 1U << dice_.below(3), false};
  }

  unsigned any_size(EntryShape shape) {
    return shape.unit * (dice_.percent(60) ? 1 : 1 + dice_.below(4));
  }

  /// It may lie outside the file if that is too small.
  Location any_place(EntryShape shape, unsigned size) {
    if (shape.file == Space::sgpr && dice_.percent(20)) {
      constexpr std::array kNamed{ir::kVcc,  ir::kVcc + kDwordBytes,  ir::kM0,  ir::kScc,
                                  ir::kExec, ir::kExec + kDwordBytes, ir::kScc, ir::kVcc};
      return kNamed[dice_.below(kNamed.size())];
    }
    const ir::RegisterCounts files = case_.copy.files;
    const unsigned end = (shape.file == Space::sgpr ? files.sgprs : files.vgprs) * kDwordBytes;
    const unsigned span = dice_.percent(3) ? end : std::min(end, kWindowDwords * kDwordBytes);
    const unsigned starts = span < size ? 1 : (span - size) / shape.unit + 1;
    return {shape.file, end - span + dice_.below(starts) * shape.unit};
  }

  ir::Source any_constant(unsigned size) {
    constexpr auto kEdges =
        std::to_array<uint64_t>({0, 1, 64, 65, UINT64_MAX, UINT64_MAX - 15, 0x3c00, 0x3f800000,
                                 0x3ff0000000000000, 0x3fc45f306dc9c882, 0x3ff0000000001234,
                                 0x80000000, 0xffffffff80000000, 0xffffffff7fffffff});
    const uint64_t bits = dice_.percent(60) ? kEdges[dice_.below(kEdges.size())] : dice_.next();
    return {.constant = ir::constant_operand(bits, size).constant};
  }

  void try_entry(EntryShape shape, Location to, ir::Source from, unsigned size) {
    case_.copy.entries.push_back({to, from, static_cast<uint8_t>(size), shape.whole_wave});
    if (!is_valid(case_)) {
      case_.copy.entries.pop_back();
    }
  }

  void add_entries() {
    const EntryShape shape = any_shape();
    const unsigned roll = dice_.below(100);
    if (roll < 50) {
      add_move(shape);
    } else if (roll < 80) {
      add_cycle(shape);
    } else {
      add_shuffle(shape);
    }
  }

  void add_move(EntryShape shape) {
    const unsigned size = any_size(shape);
    const EntryShape source{!shape.whole_wave && dice_.percent(20) ? Space::sgpr : shape.file,
                            shape.unit, shape.whole_wave};
    const ir::Source from =
        dice_.percent(20) ? any_constant(size) : ir::Source{any_place(source, size)};
    try_entry(shape, any_place(shape, size), from, size);
  }

  void add_cycle(EntryShape shape) {
    const unsigned size = any_size(shape);
    const Location first = any_place(shape, size);
    Location to = first;
    for (unsigned links = 1 + dice_.below(4); links > 0; --links) {
      const Location from = any_place(shape, size);
      try_entry(shape, to, {from}, size);
      to = from;
    }
    try_entry(shape, to, {first}, size);
  }

  /// Neighbours of unequal sizes change their order, as in a compaction.
  void add_shuffle(EntryShape shape) {
    std::vector<std::pair<unsigned, unsigned>> pieces; // Offset and size, in their new order.
    unsigned total = 0;
    for (unsigned count = 2 + dice_.below(4); count > 0; --count) {
      const unsigned size = any_size(shape);
      pieces.emplace(pieces.begin() + dice_.below(pieces.size() + 1), total, size);
      total += size;
    }
    const Location base = any_place(shape, total);
    Location to = base;
    for (const auto& [offset, size] : pieces) {
      try_entry(shape, to, {base + offset}, size);
      to = to + size;
    }
  }

  void remove_entry() {
    auto& entries = case_.copy.entries;
    if (entries.size() > 1) {
      entries.erase(entries.begin() + dice_.below(entries.size()));
    }
  }

  void toggle_dead() {
    const EntryShape shape = any_shape();
    const bool scc = dice_.percent(25);
    const unsigned size = scc ? kDwordBytes : shape.unit;
    const Location at = scc ? ir::kScc : any_place(shape, size);
    const ir::RegisterSet before = case_.copy.dead;
    if (before.contains(at)) {
      case_.copy.dead.remove(at, size);
    } else {
      case_.copy.dead.add(at, size);
    }
    if (!is_valid(case_)) {
      case_.copy.dead = before;
    }
  }

  CopyCase case_;
  Dice dice_;
};

} // namespace

CopyCase random_copy(const Machine& machine, uint64_t seed) {
  return CopyEditor({}, seed).fresh(machine);
}

CopyCase mutate_copy(CopyCase subject, const Machine& machine, uint64_t seed) {
  return CopyEditor(std::move(subject), seed).mutated(machine);
}

} // namespace regproof::fuzz
