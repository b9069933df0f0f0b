#pragma once

#include "alloc/ir/parallel_copy.h"
#include "alloc/lower/repertoire.h"

#include <array>
#include <optional>
#include <vector>

// Which instructions give one VGPR a wanted content.
namespace regproof::alloc::lowering {

using Sequence = std::vector<ir::MachineInstruction>;

/// Where one byte of a register is to come from. A byte that must be kept names itself.
struct Pick {
  enum class Kind : uint8_t { anything, byte, constant };

  Kind kind = Kind::anything;
  uint8_t constant = 0;
  ir::Location at;

  static Pick of(ir::Location byte) { return {Kind::byte, 0, byte}; }
  static Pick of_constant(uint8_t value) { return {Kind::constant, value, {}}; }
  bool operator==(const Pick&) const = default;
};

using Picks = std::array<Pick, ir::kDwordBytes>;

constexpr ir::Location register_of(ir::Location byte) {
  return byte - byte.byte_in_dword();
}

inline ir::Source constant(uint64_t bits) {
  return {{}, bits};
}

/// Whether the `size` bytes of `bits` are an integer that needs no literal.
bool is_inline(uint64_t bits, unsigned size);

/// Whether one instruction exchanges `size` bytes between these VGPRs.
bool can_swap(ir::Location a, ir::Location b, unsigned size, const Repertoire& repertoire);

/// Exchanges `size` bytes without scratch. `opcode` is `s_xor` or `v_xor`.
void swap_by_xors(ir::Opcode opcode, ir::Location a, ir::Location b, unsigned size, Sequence& out);

/// Exchanges two aligned pieces of VGPRs and keeps all else, unless the target cannot.
bool swap_pieces(ir::Location a, ir::Location b, unsigned size, const Repertoire& repertoire,
                 Sequence& out);

/// The one instruction, and the smallest if there are several, that fills the VGPR `to`.
std::optional<ir::MachineInstruction> fill_at_once(ir::Location to, const Picks& picks,
                                                   const Repertoire& repertoire);

/// Fills `to` with up to five instructions that write nothing else. It always can if the bytes that
/// change are all constants, or come from one other register and keep their distances.
bool fill_in_steps(ir::Location to, const Picks& picks, const Repertoire& repertoire,
                   Sequence& out);

} // namespace regproof::alloc::lowering
