#include "fuzz/prove/sweep.h"

#include "alloc/ir/cursor.h"
#include "fuzz/core/user_error.h"
#include "fuzz/prove/typed_copy.h"

#include <fmt/core.h>

#include <numeric>
#include <random>
#include <set>

namespace regproof::fuzz {
namespace {

using ir::kDwordBytes;

constexpr unsigned kMaxSweepUnits = 8;
/// Up to this many assignments, listing all costs less than drawing most of them by chance.
constexpr uint64_t kListedForSampling = 3'000'000;

/// For each unit, the unit whose old value it ends with; the number of units stands for "dead".
using Assignment = std::array<uint8_t, kMaxSweepUnits>;

/// A 64-bit move tells the registers of a pair from others, and their order too, unless every pair
/// is turned round.
bool keeps_pairs(const Sweep& sweep, const std::vector<unsigned>& names) {
  const bool scalar = sweep.file == ir::Space::sgpr;
  if (sweep.stride != 1 || sweep.registers < (scalar ? 4 : 3)) {
    return true;
  }
  if (!scalar && sweep.set.target.info().vgpr_tuple_alignment == 1) {
    return std::ranges::is_sorted(names, std::greater{});
  }
  for (unsigned low = 0; low + 1 < sweep.registers; low += 2) {
    if ((names[low] ^ 1U) != names[low + 1] || names[low] % 2 != names[0] % 2) {
      return false;
    }
  }
  return true;
}

class Classes {
public:
  explicit Classes(const Sweep& sweep)
      : per_register_(kDwordBytes / sweep.set.unit), units_(sweep.registers * per_register_) {
    std::vector<unsigned> names(sweep.registers);
    std::iota(names.begin(), names.end(), 0U);
    while (std::ranges::next_permutation(names).found) {
      if (keeps_pairs(sweep, names)) {
        add_renaming(names);
      }
    }
  }

  [[nodiscard]] uint64_t assignments() const {
    uint64_t count = 1;
    for (unsigned unit = 0; unit < units_; ++unit) {
      count *= units_ + 1;
    }
    return count;
  }

  [[nodiscard]] Assignment assignment(uint64_t number) const {
    Assignment digits{};
    for (unsigned unit = units_; unit-- > 0; number /= units_ + 1) {
      digits.at(unit) = static_cast<uint8_t>(number % (units_ + 1));
    }
    return digits;
  }

  /// Whether it is the least of its class.
  [[nodiscard]] bool represents(const Assignment& sources) const {
    return std::ranges::none_of(renamings_, [&](const Renaming& renaming) {
      for (unsigned unit = 0; unit < units_; ++unit) {
        const uint8_t renamed = renaming.to[sources[renaming.from[unit]]];
        if (renamed != sources[unit]) {
          return renamed < sources[unit];
        }
      }
      return false;
    });
  }

private:
  struct Renaming {
    std::array<uint8_t, kMaxSweepUnits + 1> to{};
    Assignment from{};
  };

  void add_renaming(const std::vector<unsigned>& names) {
    Renaming& renaming = renamings_.emplace_back();
    for (unsigned unit = 0; unit < units_; ++unit) {
      const unsigned renamed = names[unit / per_register_] * per_register_ + unit % per_register_;
      renaming.to.at(unit) = static_cast<uint8_t>(renamed);
      renaming.from.at(renamed) = static_cast<uint8_t>(unit);
    }
    renaming.to.at(units_) = static_cast<uint8_t>(units_);
  }

  unsigned per_register_;
  unsigned units_;
  std::vector<Renaming> renamings_;
};

std::vector<Assignment> list_classes(const Classes& classes) {
  std::vector<Assignment> all;
  for (uint64_t number = 0, end = classes.assignments(); number < end; ++number) {
    if (const Assignment sources = classes.assignment(number); classes.represents(sources)) {
      all.push_back(sources);
    }
  }
  return all;
}

/// The engine's output is the same everywhere, which that of a distribution is not.
std::vector<Assignment> sample_classes(const Classes& classes, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const uint64_t assignments = classes.assignments();
  constexpr size_t kFewestClassesUnlisted = 2'000;
  std::vector<Assignment> all;
  if (assignments <= kListedForSampling || count > kFewestClassesUnlisted) {
    all = list_classes(classes);
    if (count >= all.size()) {
      return all;
    }
  }
  std::set<Assignment> drawn;
  while (drawn.size() < count) {
    const Assignment sources =
        all.empty() ? classes.assignment(random() % assignments) : all[random() % all.size()];
    if (!all.empty() || classes.represents(sources)) {
      drawn.insert(sources);
    }
  }
  return {drawn.begin(), drawn.end()};
}

ProofTask task_for(const Sweep& sweep, const Assignment& sources) {
  ProofTask task = blank_task(sweep);
  ir::ParallelCopy& copy = task.problem.copy;
  const unsigned size = sweep.set.unit;
  const unsigned units = sweep.registers * kDwordBytes / size;
  for (unsigned unit = 0; unit < units; ++unit) {
    const ir::Location to = sweep.place(unit * size);
    if (sources.at(unit) != units) {
      copy.dead.remove(to, size);
    }
    if (sources.at(unit) != units && sources.at(unit) != unit) {
      copy.entries.push_back(
          {to, {sweep.place(sources.at(unit) * size)}, static_cast<uint8_t>(size)});
    }
  }
  merge_entries(copy);
  return task;
}

} // namespace

Sweep find_sweep(std::string_view name, ir::Target target) {
  const auto refuse = [&](std::string_view cause) {
    return UserError(
        fmt::format("--sweep '{}': {}. A sweep is named [TARGET-]tuple|dwords|halves|bytes-"
                    "REGISTERS, such as gfx10-halves-3 or salu-dwords-4",
                    name, cause));
  };
  std::string text(name);
  std::ranges::transform(text, text.begin(), ir::lower_case);
  std::erase_if(text,
                [](char c) { return std::string_view("-:/, ").find(c) != std::string::npos; });
  for (const auto& [word, unit] : {std::pair<std::string_view, unsigned>{"dwords", 4},
                                   {"tuple", 4},
                                   {"halves", 2},
                                   {"bytes", 1}}) {
    const size_t at = text.find(word);
    if (at == std::string::npos) {
      continue;
    }
    Sweep sweep{{target, unit}};
    const std::string chip = text.substr(0, at);
    const std::string count = text.substr(at + word.size());
    const unsigned most = kMaxSweepUnits * unit / kDwordBytes;
    sweep.registers = count.size() == 1 ? static_cast<unsigned>(count[0] - '0') : 0;
    if (sweep.registers == 0 || sweep.registers > most) {
      throw refuse(fmt::format("a sweep of {} has 1 to {} registers", word, most));
    }
    if (chip == "salu") {
      sweep.file = ir::Space::sgpr;
    } else if (const std::optional<ir::Target> named = ir::find_target(chip)) {
      sweep.set.target = *named;
    } else if (!chip.empty()) {
      throw refuse("the target is unknown");
    }
    if (sweep.file == ir::Space::sgpr && unit != kDwordBytes) {
      throw refuse("SGPRs are copied as dwords");
    }
    sweep.stride = sweep.file == ir::Space::vgpr && word != "tuple" && sweep.registers > 2 ? 2 : 1;
    return sweep;
  }
  throw refuse("the unit is missing");
}

ProofTask blank_task(const Sweep& sweep) {
  ProofTask task{.problem = {.set = sweep.set}, .exact = true};
  ir::ParallelCopy& copy = task.problem.copy;
  (sweep.file == ir::Space::vgpr ? copy.files.vgprs : copy.files.sgprs) =
      sweep.registers * sweep.stride;
  copy.dead.add(ir::kScc, kDwordBytes);
  for (unsigned byte = 0; byte < sweep.registers * kDwordBytes; byte += kDwordBytes) {
    copy.dead.add(sweep.place(byte), kDwordBytes);
    task.problem.allow(sweep.place(byte), kDwordBytes);
  }
  return task;
}

ProofBatch sweep_batch(const Sweep& sweep, const SweepSelection& selection) {
  const auto refuse_above_limit = [&](size_t count) {
    if (count / selection.slices > kMaxSweepCases) {
      throw UserError(
          fmt::format("{} cases are too many for one run, which takes {}: use a smaller "
                      "--sample, or --slice",
                      count, kMaxSweepCases));
    }
  };
  refuse_above_limit(selection.sample.value_or(0));
  const Classes classes(sweep);
  const std::vector<Assignment> all =
      selection.sample ? sample_classes(classes, *selection.sample, selection.seed)
                       : list_classes(classes);
  refuse_above_limit(all.size());
  std::vector<Assignment> kept;
  for (size_t index = selection.slice; index < all.size(); index += selection.slices) {
    kept.push_back(all[index]);
  }
  const size_t size = kept.size();
  return {size,
          [sweep, cases = std::move(kept)](size_t index) { return task_for(sweep, cases[index]); }};
}

} // namespace regproof::fuzz
