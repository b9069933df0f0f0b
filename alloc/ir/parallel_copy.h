#pragma once

#include "alloc/ir/location.h"
#include "alloc/ir/opcode.h"

#include <algorithm>
#include <array>
#include <vector>

// One parallel copy and the machine instructions for it, apart from any program: the currency of
// the lowering, the `copy` rule and the prover.
namespace regproof::ir {

/// A set of SGPR and VGPR bytes.
class RegisterSet {
public:
  static constexpr unsigned kWordsPerFile = 256 * kDwordBytes / 64;
  using Words = std::array<uint64_t, kWordsPerFile>;

  void add(Location at, unsigned size) {
    for_each_word(at, size, [](uint64_t& word, uint64_t bits) { word |= bits; });
  }
  void remove(Location at, unsigned size) {
    for_each_word(at, size, [](uint64_t& word, uint64_t bits) { word &= ~bits; });
  }
  [[nodiscard]] bool contains(Location byte) const {
    return (words(byte.space())[byte.byte() / 64] >> (byte.byte() % 64) & 1) != 0;
  }
  /// Bit k: whether byte k of the register that holds `at` is in the set.
  [[nodiscard]] unsigned bytes_of_register(Location at) const {
    return words(at.space())[at.byte() / 64] >> (at.dword() * kDwordBytes % 64) & 0xF;
  }

  /// Byte n of a file is bit `n % 64` of word `n / 64`.
  [[nodiscard]] const Words& words(Space file) const { return files_[file == Space::vgpr ? 1 : 0]; }
  [[nodiscard]] Words& words(Space file) { return files_[file == Space::vgpr ? 1 : 0]; }

  bool operator==(const RegisterSet&) const = default;

private:
  template <class Visit> void for_each_word(Location at, unsigned size, Visit visit) {
    for (unsigned byte = at.byte(), end = byte + size; byte < end;) {
      const unsigned count = std::min(end - byte, 64 - byte % 64);
      visit(words(at.space())[byte / 64], UINT64_MAX >> (64 - count) << (byte % 64));
      byte += count;
    }
  }

  std::array<Words, 2> files_{};
};

/// A register, or a constant of at most eight bytes where `at` is none.
struct Source {
  Location at;
  uint64_t constant = 0;

  bool operator==(const Source&) const = default;
};

struct CopyEntry {
  Location to;
  Source from;
  uint8_t size = kDwordBytes;
  bool whole_wave = false; ///< A linear VGPR: inactive lanes are copied too.

  bool operator==(const CopyEntry&) const = default;
};

/// Every source is read before any destination is written. Destinations do not overlap. Scalar and
/// whole-wave entries move whole dwords, and what goes to scc is 0 or 1. No VGPR is touched by both
/// a whole-wave entry and a per-lane one, and a copy that writes exec has no per-lane entry.
struct ParallelCopy {
  std::vector<CopyEntry> entries;
  /// Bytes that may end as anything; they can still be sources. Every other byte that is not a
  /// destination must end as it began, scc and exec included. In a VGPR this frees the active lanes
  /// only.
  RegisterSet dead;
  /// No register at or above these numbers may be touched, other than vcc, m0, exec and scc.
  RegisterCounts files;

  bool operator==(const ParallelCopy&) const = default;
};

/// The bytes that each source covers, in a machine instruction that writes `size`.
constexpr unsigned source_size(Opcode machine_opcode, unsigned size) {
  return machine_opcode == Opcode::v_pk_mov ? kDwordBytes : size;
}

/// `to` covers `size` bytes; `docs/format.md` gives the meaning of each opcode. `v_swap` exchanges
/// `to` and `from[0]`.
struct MachineInstruction {
  Opcode opcode = Opcode::v_mov;
  uint8_t size = kDwordBytes;
  Location to;
  std::array<Source, 3> from{};

  [[nodiscard]] unsigned source_size() const { return ir::source_size(opcode, size); }
  bool operator==(const MachineInstruction&) const = default;
};

constexpr unsigned source_count(Opcode machine_opcode) {
  switch (machine_opcode) {
  case Opcode::v_alignbyte:
  case Opcode::v_perm:
    return 3;
  case Opcode::s_xor:
  case Opcode::s_cmp_lg:
  case Opcode::s_cselect:
  case Opcode::v_xor:
  case Opcode::v_and:
  case Opcode::v_or:
  case Opcode::v_lshl:
  case Opcode::v_lshr:
  case Opcode::v_pk_mov:
    return 2;
  default:
    return 1;
  }
}

} // namespace regproof::ir
