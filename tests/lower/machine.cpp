#include "tests/lower/machine.h"

#include "alloc/lower/repertoire.h"

#include "alloc/ir/text.h"
#include "verifier/check/encoding.h"

#include <cstring>
#include <fmt/core.h>
#include <random>

namespace regproof::alloc::test {
namespace {

using ir::Location;
using ir::MachineInstruction;
using ir::Opcode;
using ir::Space;

constexpr unsigned kFileBytes = 1024;
constexpr unsigned kLanes = 2;

struct Machine {
  uint8_t sgprs[kFileBytes];
  uint8_t vgprs[kLanes][kFileBytes];

  uint8_t* at(Location where, unsigned lane) {
    return (where.space() == Space::sgpr ? sgprs : vgprs[lane]) + where.byte();
  }
  uint64_t read(ir::Source from, unsigned size, unsigned lane) {
    if (from.at) {
      std::memcpy(&from.constant, at(from.at, lane), size);
    }
    return from.constant;
  }
  void write(Location to, uint64_t bits, unsigned size, unsigned lane) {
    std::memcpy(at(to, lane), &bits, size);
  }
  bool is_active(unsigned lane) { return (*at(ir::kExec, 0) >> lane & 1) != 0; }

  void run(const MachineInstruction& instruction, unsigned lane) {
    const auto [opcode, size, to, from] = instruction;
    const uint64_t a = read(from[0], instruction.source_size(), lane);
    const uint64_t b = read(from[1], instruction.source_size(), lane);
    const uint64_t both = a << 32 | b;
    uint64_t value = a;
    if (opcode == Opcode::s_xor || opcode == Opcode::v_xor) {
      value = a ^ b;
    } else if (opcode == Opcode::s_not) {
      value = size == 8 ? ~a : ~a & UINT32_MAX;
    } else if (opcode == Opcode::s_cmp_lg) {
      value = a != b ? 1 : 0;
    } else if (opcode == Opcode::v_and || opcode == Opcode::v_or) {
      value = opcode == Opcode::v_and ? a & b : a | b;
    } else if (opcode == Opcode::v_alignbyte) {
      value = both >> (8 * from[2].constant);
    } else if (opcode == Opcode::s_cselect) {
      value = *at(ir::kScc, 0) != 0 ? a : b;
    } else if (opcode == Opcode::v_pk_mov) {
      value = b << 32 | a;
    } else if (opcode == Opcode::v_swap) {
      write(from[0].at, read({to}, size, lane), size, lane);
    } else if (opcode == Opcode::v_perm) {
      value = 0;
      for (unsigned i = 0; i < 4; ++i) {
        const uint64_t select = from[2].constant >> (8 * i) & 0xFF;
        value |= (select < 8 ? both >> (8 * select) & 0xFF : (select == 12 ? 0 : 0xFF)) << (8 * i);
      }
    }
    write(to, value, size, lane);
    if (opcode == Opcode::s_xor || opcode == Opcode::s_not) {
      write(ir::kScc, value != 0 ? 1 : 0, 4, 0);
    }
  }
};

bool needs_literal(uint64_t bits, unsigned size) {
  const uint64_t all = UINT64_MAX >> (64 - 8 * size);
  return bits > 64 && bits < all - 15;
}

bool has_opcode(const MachineInstruction& instruction, const alloc::CopyFeatures& features) {
  const unsigned size = instruction.size;
  const bool narrow =
      (size == 1 && features.sdwa) || (size == 2 && (features.sdwa || features.true16));
  switch (instruction.opcode) {
  case Opcode::v_mov:
    return narrow || size == 4 || (size == 8 && features.mov64);
  case Opcode::v_pk_mov:
    return size == 8 && features.packed_mov;
  case Opcode::v_xor:
    return narrow || size == 4;
  case Opcode::v_swap:
    return size == 4 ? features.swap
                     : size == 2 && features.true16 &&
                           std::max(instruction.to, instruction.from[0].at) < ir::vgpr(128);
  case Opcode::v_perm:
    return size == 4 && features.vop3_literal;
  case Opcode::s_mov:
  case Opcode::s_xor:
  case Opcode::s_not:
  case Opcode::s_cselect:
    return size >= 4 && instruction.to != ir::kScc;
  default:
    return size == 4;
  }
}

bool is_encodable(const MachineInstruction& instruction, const alloc::CopyFeatures& features,
                  ir::RegisterCounts files) {
  const auto exists = [&](Location at, unsigned size) {
    const unsigned last = (at + (size - 1)).dword();
    const bool any_pair = size == 8 && at.space() == Space::vgpr && features.odd_pairs;
    return at.byte() % (any_pair ? 4 : size) == 0 &&
           (at.space() == Space::vgpr ? last < files.vgprs : last < files.sgprs || at >= ir::kVcc);
  };
  const bool vector = instruction.to.space() == Space::vgpr;
  const unsigned size = instruction.source_size();
  const bool sdwa = size < 4 && features.sdwa;
  Location scalar;
  for (unsigned i = 0; i < ir::source_count(instruction.opcode); ++i) {
    const auto [at, constant] = instruction.from[i];
    const bool literal = !at && needs_literal(constant, size);
    if ((at && !exists(at, size)) || (sdwa && at.space() != Space::vgpr && !features.sdwa_scalar) ||
        (literal && sdwa) ||
        (vector && scalar && at.space() == Space::sgpr &&
         at.byte() / instruction.size != scalar.byte() / instruction.size)) {
      return false;
    }
    scalar = at.space() == Space::sgpr ? at : scalar;
  }
  return exists(instruction.to, instruction.size) && has_opcode(instruction, features);
}

Machine starting_machine(const ir::ParallelCopy& copy, uint32_t seed) {
  // Filling the files is the slow part, so every run starts from the same bytes, turned a little.
  static const std::vector<uint8_t> noise = [] {
    std::mt19937 random(1);
    std::vector<uint8_t> bytes(2 * sizeof(Machine));
    std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random()); });
    return bytes;
  }();
  Machine machine;
  std::memcpy(&machine, noise.data() + seed * 37 % sizeof machine, sizeof machine);
  machine.write(ir::kScc, seed & 1, 4, 0);
  *machine.at(ir::kExec, 0) = static_cast<uint8_t>((*machine.at(ir::kExec, 0) & ~3U) | 1U);
  for (const ir::CopyEntry& entry : copy.entries) {
    if (entry.to == ir::kScc && entry.from.at && entry.from.at != ir::kScc) {
      machine.write(entry.from.at, seed >> 1 & 1, 4, 0);
    }
  }
  return machine;
}

std::string describe_source(ir::Source from, unsigned size) {
  return from.at ? ir::print_location(from.at, size) : fmt::format("{:#x}", from.constant);
}

} // namespace

std::string execute(const ir::Target& target, const ir::ParallelCopy& copy,
                    std::span<const MachineInstruction> sequence, uint32_t seed) {
  Machine start = starting_machine(copy, seed);
  Machine machine = start;
  for (const MachineInstruction& instruction : sequence) {
    if (!is_encodable(instruction, alloc::CopyFeatures::of(target), copy.files) ||
        !verifier::checking::encoding_fault(target, instruction).empty()) {
      return fmt::format("{} has no encoding", ir::name_of(instruction.opcode));
    }
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (instruction.to.space() == Space::sgpr ? lane == 0 : machine.is_active(lane)) {
        machine.run(instruction, lane);
      }
    }
  }

  Machine wanted = start;
  for (const Space file : {Space::sgpr, Space::vgpr}) {
    const ir::RegisterSet::Words& dead = copy.dead.words(file);
    for (unsigned word = 0; word < dead.size(); ++word) {
      for (uint64_t bits = dead[word]; bits != 0; bits &= bits - 1) {
        const Location byte(file, 64 * word + static_cast<unsigned>(std::countr_zero(bits)));
        *wanted.at(byte, 0) = *machine.at(byte, 0);
      }
    }
  }
  for (const auto& [to, from, size, whole_wave] : copy.entries) {
    for (unsigned lane = 0; lane < (whole_wave ? kLanes : 1); ++lane) {
      if (from.at) {
        std::memcpy(wanted.at(to, lane), start.at(from.at, lane), size);
      } else {
        wanted.write(to, from.constant, size, lane);
      }
    }
  }
  return std::memcmp(&wanted, &machine, sizeof machine) == 0 ? "" : "a byte ends up wrong";
}

std::string describe(const ir::ParallelCopy& copy, std::span<const MachineInstruction> sequence) {
  std::string text;
  for (const auto& [to, from, size, whole_wave] : copy.entries) {
    text += fmt::format("{}{}={} ", whole_wave ? "l" : "", ir::print_location(to, size),
                        describe_source(from, size));
  }
  text += "dead:";
  for (const Space file : {Space::sgpr, Space::vgpr}) {
    for (Location reg(file, 0); reg.byte() < kFileBytes; reg = reg + 4) {
      if (const unsigned bytes = copy.dead.bytes_of_register(reg); bytes != 0) {
        text += fmt::format(" {}/{:04b}", ir::print_location(reg, 4), bytes);
      }
    }
  }
  for (const auto& [opcode, size, to, from] : sequence) {
    text += fmt::format("\n  {} = {}", ir::print_location(to, size), ir::name_of(opcode));
    for (unsigned i = 0; i < ir::source_count(opcode); ++i) {
      text += " " + describe_source(from[i], ir::source_size(opcode, size));
    }
  }
  return text;
}

} // namespace regproof::alloc::test
