#include "alloc/lower/subdword_moves.h"

#include "alloc/lower/pair_moves.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace regproof::alloc::lowering {
namespace {

/// So few registers are searched together even if they are independent, since one may lend dead
/// bytes to another.
constexpr size_t kJointRegisters = 3;
/// How long a sequence to look for where gathering found none.
constexpr size_t kLastResortLength = 8;

bool reads_vgpr(const Pick& pick) {
  return pick.at.space() == ir::Space::vgpr;
}

bool reads_outside(const Pick& pick) {
  return pick.kind != Pick::Kind::anything && !reads_vgpr(pick);
}

bool is_dead(const Goal& goal) {
  return goal.picks == Picks{};
}

bool changes(const Goal& goal) {
  for (unsigned i = 0; i < kDwordBytes; ++i) {
    if (goal.picks[i] != Pick{} && goal.picks[i] != Pick::of(goal.reg + i)) {
      return true;
    }
  }
  return false;
}

/// Where the register comes from, if that is one whole register or constant.
std::optional<ir::Source> whole_source(const Goal& goal) {
  ir::Source from{goal.picks[0].at};
  for (unsigned i = 0; i < kDwordBytes; ++i) {
    const Pick& pick = goal.picks[i];
    if (from.at ? pick != Pick::of(register_of(from.at) + i) : pick.kind != Pick::Kind::constant) {
      return std::nullopt;
    }
    from.constant |= uint64_t{pick.constant} << (8 * i);
  }
  return from;
}

/// Whether what the register takes from other VGPRs can be told in aligned halves.
bool moves_in_halves(const Goal& goal) {
  for (unsigned i = 0; i < kDwordBytes; ++i) {
    const Pick& pick = goal.picks[i];
    const Pick& partner = goal.picks[i ^ 1U];
    if (reads_vgpr(pick) && (pick.at.byte() % 2 != i % 2 ||
                             (reads_vgpr(partner) && partner.at.byte() != (pick.at.byte() ^ 1U)))) {
      return false;
    }
  }
  return true;
}

/// One instruction for each register that changes. A swap changes two, but gains nothing unless two
/// of them read others that change.
size_t least_length(std::span<const Goal> goals) {
  size_t changing = 0;
  size_t entangled = 0;
  for (const Goal& goal : goals) {
    const auto reads_changing = [&](const Pick& pick) {
      return std::ranges::any_of(goals, [&](const Goal& other) {
        return other.reg == register_of(pick.at) && other.reg != goal.reg && changes(other);
      });
    };
    changing += changes(goal) ? 1U : 0U;
    entangled += std::ranges::any_of(goal.picks, reads_changing) ? 1U : 0U;
  }
  return entangled >= 2 ? (changing + 1) / 2 : changing;
}

} // namespace

bool SubdwordMoves::run(const ir::ParallelCopy& copy, const ir::RegisterSet& dead,
                        const Repertoire& repertoire, Sequence& out) {
  repertoire_ = repertoire;
  files_ = copy.files;
  dead_ = &dead;
  spare_ = dead;
  out_ = &out;
  members_.clear();
  for (const ir::CopyEntry& entry : copy.entries) {
    if (entry.to.space() == ir::Space::vgpr && !entry.whole_wave && entry.to != entry.from.at) {
      add_entry(entry);
    }
  }
  sort_into_groups();

  for (auto first = members_.begin(); first != members_.end();) {
    const bool whole = first->turn == Turn::whole_registers;
    const auto last = std::find_if(first, members_.end(), [&](const Member& member) {
      return whole ? member.turn != first->turn : member.group != first->group;
    });
    const std::span<const Member> members(first, last);
    if (!(whole ? lower_whole_registers(members) : lower_group(members))) {
      return false;
    }
    for (const Member& member : members) {
      for (unsigned i = 0; i < kDwordBytes; ++i) {
        if (member.goal.picks[i] == Pick{}) {
          spare_.add(member.goal.reg + i, 1);
        }
      }
    }
    first = last;
  }
  return true;
}

/// The goal of a register that no entry writes.
Goal SubdwordMoves::untouched(Location reg) const {
  const unsigned unit = repertoire_.unit;
  const unsigned live = ~dead_->bytes_of_register(reg);
  Goal goal{reg, {}};
  for (unsigned i = 0; i < kDwordBytes; ++i) {
    if ((live >> (i - i % unit) & ((1U << unit) - 1)) != 0) {
      goal.picks[i] = Pick::of(reg + i);
    }
  }
  return goal;
}

unsigned SubdwordMoves::member_for(Location byte) {
  const Location reg = register_of(byte);
  uint8_t& index = member_index_.at(reg.dword());
  if (index >= members_.size() || members_[index].goal.reg != reg) {
    index = static_cast<uint8_t>(members_.size());
    members_.push_back({untouched(reg), index});
    spare_.remove(reg, kDwordBytes);
  }
  return index;
}

unsigned SubdwordMoves::group_of(unsigned member) {
  while (members_[member].group != member) {
    member = members_[member].group = members_[members_[member].group].group;
  }
  return member;
}

void SubdwordMoves::add_entry(const ir::CopyEntry& entry) {
  for (unsigned i = 0; i < entry.size; ++i) {
    const Location to = entry.to + i;
    const Pick pick =
        entry.from.at
            ? Pick::of(entry.from.at + i)
            : Pick::of_constant(static_cast<uint8_t>(i < 8 ? entry.from.constant >> (8 * i) : 0));
    const unsigned member = member_for(to);
    members_[member].goal.picks[to.byte_in_dword()] = pick;
    if (reads_vgpr(pick)) {
      const unsigned a = group_of(member_for(pick.at));
      const unsigned b = group_of(member);
      members_[std::max(a, b)].group = std::min(a, b);
    }
  }
}

void SubdwordMoves::sort_into_groups() {
  const auto count = static_cast<unsigned>(members_.size());
  for (unsigned i = 0; i < count; ++i) {
    members_[i].group = count <= kJointRegisters ? 0 : group_of(i);
    if (changes(members_[i].goal) && !whole_source(members_[i].goal)) {
      members_[members_[i].group].turn = Turn::other;
    }
  }
  for (const Member& member : members_) {
    Turn& turn = members_[member.group].turn;
    if (turn == Turn::other && is_dead(member.goal)) {
      turn = Turn::with_dead_register;
    }
  }
  for (Member& member : members_) {
    member.turn = members_[member.group].turn;
  }
  std::ranges::sort(members_, {}, [](const Member& member) {
    return std::tuple(member.turn, member.group, member.goal.reg);
  });
}

bool SubdwordMoves::lower_whole_registers(std::span<const Member> members) {
  moves_.clear();
  for (const Member& member : members) {
    if (changes(member.goal)) {
      moves_.push_back({member.goal.reg, whole_source(member.goal).value()});
    } else if (is_dead(member.goal)) {
      spare_.add(member.goal.reg, kDwordBytes);
    }
  }
  return dwords_.run(
      moves_, {ir::Space::vgpr, &spare_, files_, repertoire_.features, repertoire_.searches_dwords},
      *out_);
}

bool SubdwordMoves::lower_group(std::span<const Member> members) {
  goals_.clear();
  for (const Member& member : members) {
    goals_.push_back(member.goal);
  }
  add_helper();

  const size_t first = out_->size();
  const bool gathered = gather_.run(goals_, repertoire_, *out_);
  const size_t length = gathered ? out_->size() - first : kLastResortLength + 1;
  counts_.subdword_cycles += gather_.met_cycle() ? 1U : 0U;
  if (members.size() <= SmallCopy::kMaxUnits / 2 && length > least_length(goals_) &&
      improve(members.size(), length)) {
    ++counts_.exact_solves;
    out_->resize(first);
    out_->insert(out_->end(), found_.begin(), found_.end());
  } else if (!gathered) {
    return false;
  }
  fuse_moves(*out_, first, {.features = repertoire_.features});
  return true;
}

/// Adds the register outside the group that has the most bytes to spare, if any has.
void SubdwordMoves::add_helper() {
  Location best;
  int most = 0;
  const ir::RegisterSet::Words& words = spare_.words(ir::Space::vgpr);
  constexpr unsigned kPerWord = 64 / kDwordBytes;
  for (unsigned number = 0; number < files_.vgprs && most < int{kDwordBytes}; ++number) {
    if (words[number / kPerWord] == 0) {
      number |= kPerWord - 1;
    } else if (const int count = std::popcount(spare_.bytes_of_register(ir::vgpr(number)));
               count > most) {
      most = count;
      best = ir::vgpr(number);
    }
  }
  if (best) {
    goals_.push_back(untouched(best));
    for (unsigned i = 0; i < kDwordBytes; ++i) {
      if (!spare_.contains(best + i)) {
        goals_.back().picks[i] = Pick::of(best + i);
      }
    }
  }
}

/// The moves between the VGPRs of the group, if they are few enough to search. What comes from
/// elsewhere is written afterwards, so until then those bytes are dead.
std::optional<SmallCopy> SubdwordMoves::as_small_copy(size_t own_registers) const {
  SmallCopy copy;
  copy.unit = std::ranges::all_of(goals_, moves_in_halves) ? 2 : 1;
  if (own_registers <= 2 && repertoire_.unit == 1 &&
      std::ranges::any_of(std::span(goals_).first(own_registers), [](const Goal& goal) {
        return reads_vgpr(goal.picks[0]) != reads_vgpr(goal.picks[1]) ||
               reads_vgpr(goal.picks[2]) != reads_vgpr(goal.picks[3]);
      })) {
    copy.unit = 1;
  }
  const size_t most = SmallCopy::kMaxUnits / copy.units_per_register();
  if (own_registers > most) {
    return std::nullopt;
  }
  const size_t count = std::max(own_registers, std::min({goals_.size(), most, kJointRegisters}));
  copy.registers = static_cast<uint8_t>(count);
  std::fill_n(copy.sources.begin(), copy.units(), SmallCopy::kDead);

  Location highest;
  for (unsigned byte = 0; byte < count * kDwordBytes; ++byte) {
    const Goal& goal = goals_[byte / kDwordBytes];
    const Pick& pick = goal.picks[byte % kDwordBytes];
    highest = std::max(highest, goal.reg);
    if (reads_vgpr(pick)) {
      const auto source = std::ranges::find(goals_, register_of(pick.at), &Goal::reg);
      const auto source_byte = (source - goals_.begin()) * kDwordBytes + pick.at.byte_in_dword();
      copy.sources[byte / copy.unit] = static_cast<uint8_t>(source_byte / copy.unit);
    }
  }

  const CopyFeatures& features = repertoire_.features;
  const auto allow = [&copy](bool condition, SmallCopy::Allowed what) {
    copy.allowed |= condition ? uint8_t{what} : uint8_t{0};
  };
  allow(true, SmallCopy::xors);
  allow(features.sdwa, SmallCopy::bytes);
  allow(features.sdwa || features.true16, SmallCopy::halves);
  allow(features.vop3_literal, SmallCopy::permute);
  allow(features.swap, SmallCopy::swap32);
  allow(can_swap(highest, highest, 2, repertoire_), SmallCopy::swap16);
  return copy;
}

/// Leaves a sequence for the group in `found_`, if it finds one shorter than `to_beat`.
bool SubdwordMoves::improve(size_t own_registers, size_t to_beat) {
  std::optional<SmallCopy> copy = as_small_copy(own_registers);
  if (!copy) {
    return false;
  }
  std::array<Location, SmallCopy::kMaxRegisters> names;
  bool any_outside = false;
  for (unsigned n = 0; n < goals_.size(); ++n) {
    Goal& goal = goals_[n];
    if (n < copy->registers) {
      names[n] = goal.reg;
    }
    for (unsigned i = 0; i < kDwordBytes; ++i) {
      any_outside |= reads_outside(goal.picks[i]);
      if (reads_vgpr(goal.picks[i])) {
        goal.picks[i] = Pick::of(goal.reg + i);
      }
    }
  }
  outside_.clear();
  if ((any_outside && !gather_.run(goals_, repertoire_, outside_)) || outside_.size() >= to_beat) {
    return false;
  }
  copy->to_beat = static_cast<uint8_t>(std::min<size_t>(to_beat - outside_.size(), UINT8_MAX));
  found_.clear();
  if (!search_.improve(*copy, names, found_)) {
    return false;
  }
  found_.insert(found_.end(), outside_.begin(), outside_.end());
  return true;
}

} // namespace regproof::alloc::lowering
