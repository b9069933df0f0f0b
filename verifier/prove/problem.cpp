#include "verifier/prove/problem.h"

#include "alloc/ir/text.h"

#include <numeric>
#include <set>

namespace regproof::verifier {
namespace {

constexpr unsigned kWholeRegister = 0xF;
constexpr size_t kMaxSearchedRegisters = 12;
constexpr size_t kMaxSearchedUnits = 24;

/// The dead bytes that are not destinations.
ir::RegisterSet free_bytes(const ir::ParallelCopy& copy) {
  ir::RegisterSet free = copy.dead;
  for (const ir::CopyEntry& entry : copy.entries) {
    free.remove(entry.to, entry.size);
  }
  return free;
}

/// The registers of a file with free bytes: whole aligned pairs, whole registers, then the rest.
std::vector<Location> scratch_by_worth(const ir::ParallelCopy& copy, ir::Space file) {
  const ir::RegisterSet free = free_bytes(copy);
  std::vector<Location> found;
  for (unsigned number = 0; number < ir::kMaxVgprs; ++number) {
    const Location at{file, number * kDwordBytes};
    const bool reachable = is_vgpr(at)
                               ? number < copy.files.vgprs
                               : number < copy.files.sgprs || ir::is_vcc(at) || at == ir::kM0;
    if (reachable && free.bytes_of_register(at) != 0) {
      found.push_back(at);
    }
  }
  std::ranges::sort(found, {}, [&](Location at) {
    const Location partner{file, at.byte() ^ kDwordBytes};
    if (free.bytes_of_register(at) != kWholeRegister) {
      return std::pair(2, at);
    }
    return std::pair(free.bytes_of_register(partner) == kWholeRegister ? 0 : 1, at);
  });
  return found;
}

/// An SGPR can also stage a constant or a scalar on its way to a VGPR.
bool can_serve(const ir::ParallelCopy& copy, ir::Space file) {
  return std::ranges::any_of(copy.entries, [&](const ir::CopyEntry& entry) {
    return file == ir::Space::vgpr ? is_vgpr(entry.to) : !is_vgpr(entry.from.at);
  });
}

} // namespace

void CopyProblem::allow(Location at, unsigned size) {
  for (Location whole = register_of(at); at && whole < at + size; whole = whole + kDwordBytes) {
    const auto place = std::ranges::lower_bound(registers, whole);
    if (whole != ir::kScc && (place == registers.end() || *place != whole)) {
      registers.insert(place, whole);
    }
  }
}

void CopyProblem::allow_named(const Sequence& sequence) {
  for (const ir::CopyEntry& entry : copy.entries) {
    allow(entry.to, entry.size);
    allow(entry.from.at, entry.size);
  }
  for (const ir::MachineInstruction& instruction : sequence) {
    allow(instruction.to, instruction.size);
    for (const ir::Source& source : sources_of(instruction)) {
      allow(source.at, instruction.source_size());
    }
  }
}

void CopyProblem::allow_scratch(unsigned count) {
  for (const ir::Space file : {ir::Space::vgpr, ir::Space::sgpr}) {
    unsigned added = 0;
    for (const Location at :
         can_serve(copy, file) ? scratch_by_worth(copy, file) : std::vector<Location>{}) {
      if (added == count || std::ranges::binary_search(registers, at)) {
        continue;
      }
      allow(at, kDwordBytes);
      if (is_small()) {
        ++added;
      } else {
        std::erase(registers, at);
      }
    }
  }
}

unsigned CopyProblem::natural_unit() const {
  unsigned unit = kDwordBytes;
  for (const ir::CopyEntry& entry : copy.entries) {
    unit = std::gcd(unit, entry.to.byte() | entry.from.at.byte() | entry.size);
  }
  const ir::RegisterSet free = free_bytes(copy);
  for (const Location whole : registers) {
    for (unsigned byte = 1; byte < kDwordBytes; ++byte) {
      if (free.contains(whole + byte) != free.contains(whole + (byte - 1))) {
        unit = std::gcd(unit, byte);
      }
    }
  }
  return unit;
}

bool CopyProblem::is_small() const {
  return registers.size() <= kMaxSearchedRegisters &&
         registers.size() * kDwordBytes <= kMaxSearchedUnits * std::min(set.unit, natural_unit());
}

unsigned CopyProblem::counting_bound() const {
  std::set<unsigned> vgprs;
  std::set<unsigned> sgpr_pairs;
  bool scc = false;
  for (const ir::CopyEntry& entry : copy.entries) {
    for (unsigned byte = 0; entry.from.at != entry.to && byte < entry.size; ++byte) {
      const unsigned number = (entry.to + byte).dword();
      if (is_vgpr(entry.to)) {
        vgprs.insert(number);
      } else if (entry.to == ir::kScc) {
        scc = true;
      } else {
        sgpr_pairs.insert(number / 2);
      }
    }
  }
  // Without a swap, only neighbours are written together. An xor can write scc on the side.
  size_t vector = (vgprs.size() + 1) / 2;
  if (set.target.generation < ir::Generation::gfx9) {
    for (auto low = vgprs.begin(); low != vgprs.end() && !set.basic; ++low) {
      vgprs.erase(*low + 1);
    }
    vector = vgprs.size();
  }
  return static_cast<unsigned>(vector + std::max<size_t>(sgpr_pairs.size(), scc ? 1 : 0));
}

std::string CopyProblem::describe_scratch() const {
  const ir::RegisterSet free = free_bytes(copy);
  std::string text;
  const auto add = [&](const std::string& name) { text += (text.empty() ? "" : ", ") + name; };
  for (const Location whole : registers) {
    for (unsigned byte = 0, end = 0; byte < kDwordBytes; byte = end + 1) {
      for (end = byte; end < kDwordBytes && free.contains(whole + end);) {
        ++end;
      }
      if (end > byte) {
        add(ir::print_location(whole + byte, end - byte));
      }
    }
  }
  if (free.contains(ir::kScc) && !std::ranges::all_of(registers, is_vgpr)) {
    add("scc");
  }
  return text.empty() ? "none" : text;
}

} // namespace regproof::verifier
