#include "verifier/prove/machine.h"

#include <stdexcept>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;
using ir::Source;
using Cell = Machine::Cell;

/// Inline at no size, and a legal literal at every size.
constexpr uint64_t kAnyLiteral = 0x12345679;

/// Lists instructions by trying operands against the set. It leaves out only what another candidate
/// does as well: shifts are aligns with zero, `s_not` is an xor with -1, an or of disjoint bytes is
/// an xor, and operands that commute come in one order.
class CandidateLister {
public:
  explicit CandidateLister(const Machine& machine) : machine_(machine), unit_(machine.set.unit) {}

  std::vector<InstructionTemplate> list() {
    // The plainest come first, because the first that fits is the one shown.
    for (const unsigned size : {4U, 8U, 2U, 1U}) {
      add_moves(size);
    }
    add_packed_moves();
    for (const Location to : destinations(kDwordBytes)) {
      if (is_vgpr(to)) {
        add_shuffles(to);
        add_masks(to);
      }
    }
    for (const unsigned size : {4U, 8U, 2U, 1U}) {
      add_two_source(size);
    }
    return std::move(candidates_);
  }

private:
  [[nodiscard]] std::vector<Location> places(unsigned size) const {
    std::vector<Location> found;
    for (const Location whole : machine_.registers) {
      for (unsigned offset = 0; size >= unit_ && offset < kDwordBytes; offset += size) {
        if (machine_.has(whole + (offset + size - 1))) {
          found.push_back(whole + offset);
        }
      }
    }
    return found;
  }

  /// Only one lane is modelled, so exec stays as it is wherever there are VGPRs.
  [[nodiscard]] std::vector<Location> destinations(unsigned size) const {
    std::vector<Location> found = places(size);
    if (std::ranges::any_of(machine_.registers, is_vgpr)) {
      std::erase_if(found, ir::is_exec);
    }
    return found;
  }

  [[nodiscard]] std::vector<Source> sources(unsigned size) const {
    std::vector<Source> found{{.constant = 0}};
    if (machine_.constants) {
      found.push_back({.constant = low_bytes(kAnyLiteral, size)});
    }
    for (const Location at : places(size)) {
      found.push_back({at});
    }
    return found;
  }

  [[nodiscard]] Cell source_cell(const MachineInstruction& pattern, unsigned operand,
                                 unsigned byte) const {
    if (const Location at = pattern.from.at(operand).at) {
      return machine_.cell_of(at + byte);
    }
    return machine_.constants ? machine_.constant_cell(operand, byte) : machine_.zero_cell();
  }

  /// Byte `byte` of the eight that an align or a permute reads.
  [[nodiscard]] Cell window_cell(const MachineInstruction& pattern, unsigned byte) const {
    return source_cell(pattern, byte < kDwordBytes ? 1 : 0, byte % kDwordBytes);
  }

  [[nodiscard]] std::vector<CellSource> permute_picks(const MachineInstruction& pattern) const {
    const uint64_t each_byte = low_bytes(0x01010101, unit_);
    std::vector<CellSource> picks;
    for (unsigned byte = 0; byte < kPairBytes; byte += unit_) {
      picks.push_back({window_cell(pattern, byte), byte * each_byte + low_bytes(0x0100, unit_)});
    }
    if (!machine_.set.basic) {
      picks.push_back({machine_.zero_cell(), kSelectZero * each_byte});
    }
    if (machine_.constants && !machine_.set.basic) {
      picks.push_back({machine_.ones_cell(), kSelectOnes * each_byte});
    }
    return picks;
  }

  [[nodiscard]] std::vector<CellSource> picks(const MachineInstruction& pattern,
                                              unsigned byte) const {
    const uint64_t ones = low_bytes(UINT64_MAX, unit_);
    switch (pattern.opcode) {
    case v_alignbyte:
      return {{window_cell(pattern, byte + static_cast<unsigned>(pattern.from[2].constant))}};
    case v_pk_mov:
      return {{source_cell(pattern, byte / kDwordBytes, byte % kDwordBytes)}};
    case v_perm:
      return permute_picks(pattern);
    case v_and:
      return {{source_cell(pattern, 1, byte), ones}, {machine_.zero_cell(), 0}};
    case v_or:
      return {{source_cell(pattern, 1, byte), 0},
              {machine_.ones_cell(), ones},
              {source_cell(pattern, 0, byte), 0, source_cell(pattern, 1, byte)}};
    default:
      return {{source_cell(pattern, 0, byte)}};
    }
  }

  void add(ir::Opcode opcode, unsigned size, Location to, const std::array<Source, 3>& from) {
    const MachineInstruction pattern{opcode, static_cast<uint8_t>(size), to, from};
    if (!machine_.set.contains(pattern)) {
      return;
    }
    const bool two_inputs = opcode == v_xor || (is_scalar(opcode) && opcode != s_mov);
    InstructionTemplate& candidate = candidates_.emplace_back(InstructionTemplate{pattern});
    for (unsigned byte = 0; byte < size; byte += unit_) {
      const Cell cell = machine_.cell_of(to + byte);
      candidate.writes.push_back(
          {cell, picks(pattern, byte),
           two_inputs ? source_cell(pattern, 1, byte) : machine_.zero_cell()});
      if (opcode == v_swap) {
        candidate.writes.push_back({source_cell(pattern, 0, byte), {{cell}}, machine_.zero_cell()});
      }
    }
  }

  void add_moves(unsigned size) {
    for (const Location to : destinations(size)) {
      for (const Source& from : sources(size)) {
        if (from.at != to) {
          add(is_vgpr(to) ? v_mov : s_mov, size, to, {from});
        }
        if (from.at > to) {
          add(v_swap, size, to, {from});
        }
      }
    }
  }

  void add_packed_moves() {
    const std::vector<Source> all = sources(kDwordBytes);
    for (const Location to : destinations(kPairBytes)) {
      for (const Source& low : all) {
        for (const Source& high : all) {
          add(v_pk_mov, kPairBytes, to, {low, high});
        }
      }
    }
  }

  void add_two_source(unsigned size) {
    const std::vector<Source> all = sources(size);
    for (const Location to : destinations(size)) {
      const ir::Opcode opcode = is_vgpr(to) ? v_xor : (to == ir::kScc ? s_cmp_lg : s_xor);
      for (size_t a = 0; a < all.size(); ++a) {
        for (size_t b = 0; b < all.size(); ++b) {
          // Two patterns for any constant would allow two different literals.
          if (a == b && all[a].constant != 0) {
            continue;
          }
          if (a <= b && (all[a].at || machine_.constants)) {
            add(opcode, size, to, {all[a], all[b]});
          }
          if ((a != b || !all[a].at) && machine_.has(ir::kScc)) {
            add(s_cselect, size, to, {all[a], all[b]});
          }
        }
      }
    }
  }

  void add_shuffles(Location to) {
    constexpr Source kAnySelector{.constant = 0x07060100};
    const std::vector<Source> all = sources(kDwordBytes);
    for (const Source& high : all) {
      for (const Source& low : all) {
        if (!high.at && !low.at) {
          continue; // A move of a literal does the same.
        }
        const MachineInstruction permute{v_perm, kDwordBytes, to, {high, low, kAnySelector}};
        if (machine_.set.contains(permute)) {
          if (high.at >= low.at) {
            add(v_perm, kDwordBytes, to, permute.from);
          }
          continue; // It can also align.
        }
        for (unsigned count = unit_; count < kDwordBytes; count += unit_) {
          add(v_alignbyte, kDwordBytes, to, {high, low, {.constant = count}});
        }
      }
    }
  }

  void add_masks(Location to) {
    constexpr Source kAnyMask{.constant = 0x0000FFFF};
    for (const Location from : places(kDwordBytes)) {
      if (machine_.set.target.generation < ir::Generation::gfx10) { // Later, a permute masks.
        add(v_and, kDwordBytes, to, {kAnyMask, {from}});
      }
      if (machine_.constants) {
        add(v_or, kDwordBytes, to, {kAnyMask, {from}});
      }
    }
  }

  const Machine& machine_;
  unsigned unit_;
  std::vector<InstructionTemplate> candidates_;
};

} // namespace

bool Machine::has(Location byte) const {
  return std::ranges::binary_search(registers, register_of(byte));
}

Cell Machine::cell_of(Location byte) const {
  if (!has(byte) || byte.byte() % set.unit != 0) {
    throw std::invalid_argument("the copy does not keep to the machine's registers and unit");
  }
  const auto index = std::ranges::lower_bound(registers, register_of(byte)) - registers.begin();
  return (static_cast<unsigned>(index) * kDwordBytes + byte.byte_in_dword()) / set.unit;
}

Location Machine::location_of(Cell cell) const {
  return registers[cell * set.unit / kDwordBytes] + cell * set.unit % kDwordBytes;
}

std::vector<InstructionTemplate> list_candidates(const Machine& machine) {
  return CandidateLister(machine).list();
}

Goal goal_of(const Machine& machine, const ir::ParallelCopy& copy) {
  const unsigned unit = machine.set.unit;
  Goal goal(machine.register_cells());
  for (Cell cell = 0; cell < goal.size(); ++cell) {
    if (const Location at = machine.location_of(cell); !copy.dead.contains(at)) {
      goal[cell] = Source{at};
    }
  }
  for (const ir::CopyEntry& entry : copy.entries) {
    if (entry.to == entry.from.at && !machine.has(entry.to)) {
      continue;
    }
    if (entry.from.at && register_of(entry.from.at) != ir::kScc && !machine.has(entry.from.at)) {
      throw std::invalid_argument("the copy reads a register that the machine lacks");
    }
    for (unsigned byte = 0; byte < entry.size; byte += unit) {
      const uint64_t bits = byte < kPairBytes ? entry.from.constant >> (8 * byte) : 0;
      goal[machine.cell_of(entry.to + byte)] = machine.has(entry.from.at)
                                                   ? Source{entry.from.at + byte}
                                                   : Source{.constant = low_bytes(bits, unit)};
    }
  }
  return goal;
}

} // namespace regproof::verifier
