#pragma once

#include "alloc/ir/target.h"

#include <string>
#include <string_view>
#include <vector>

// What register allocation has to know of each of ACO's opcodes.
namespace regproof::verifier::aco {

enum class Kind : uint8_t {
  unknown,
  scalar_alu,
  scalar_memory,
  vector_alu,
  buffer,
  image,
  other, ///< Any other memory access, export or opaque pseudo-instruction.

  copy,
  named_copy, ///< A copy, unless it goes from a VGPR to an SGPR.
  create,
  split,
  extract,
  logical_phi,
  linear_phi,
  lanes_begin,
  lanes_end,

  jump,
  branch_if_zero,
  branch_unless_zero,
  end,
};

constexpr bool is_phi(Kind kind) {
  return kind == Kind::logical_phi || kind == Kind::linear_phi;
}
constexpr bool ends_block(Kind kind) {
  return kind >= Kind::jump;
}

using Traits = uint32_t;

constexpr Traits kShort = 1U << 0;        ///< Has a VOP1, VOP2 or VOPC encoding.
constexpr Traits kNoSdwa = 1U << 1;       ///< Short, and yet without SDWA.
constexpr Traits kWritesMask = 1U << 2;   ///< The last result is vcc in the short encoding.
constexpr Traits kReadsMask = 1U << 3;    ///< Operand 2 is vcc in the short encoding.
constexpr Traits kCommutes = 1U << 4;     ///< Operands 0 and 1.
constexpr Traits kHalfFromGfx9 = 1U << 5; ///< Writes 16 bits and keeps the other half.
constexpr Traits kHalfFromGfx10 = 1U << 6;
constexpr Traits kExactBytes = 1U << 7; ///< Reaches any byte and writes only its result.
constexpr Traits kUpdatesLinear = 1U << 8;
constexpr Traits kTiedTo0 = 1U << 9;
constexpr Traits kTiedTo2 = 1U << 10;
constexpr Traits kWritesLane = 1U << 11;  ///< Before gfx10, one of two different SGPRs is m0.
constexpr Traits kMove = 1U << 12;        ///< Pure if its operand is a constant.
constexpr Traits kNoSccSource = 1U << 13; ///< Operand 0 is encoded in a destination field.

/// Which of operands 0, 1 and 2 and the result can be an upper half, through opsel.
constexpr unsigned kResultPosition = 3;
constexpr Traits opsel_from_gfx9(unsigned positions) {
  return positions << 16;
}
constexpr Traits opsel_from_gfx11(unsigned positions) {
  return positions << 20;
}

struct OpcodeInfo;

/// Another opcode that ACO's allocator may put in place of one.
struct Rewrite {
  enum class Why : uint8_t {
    accumulate, ///< The result is tied to operand 2.
    immediate,  ///< The result is tied to one operand, and a literal moves into `imm:`.
    reach,      ///< The narrow operand or result starts at `byte`.
  };

  const OpcodeInfo* to = nullptr;
  Why why = Why::accumulate;
  uint8_t byte = 0;
  ir::Generation since = ir::Generation::gfx7;
};

struct OpcodeInfo {
  std::string name;
  Kind kind = Kind::unknown;
  Traits traits = 0;
  std::vector<Rewrite> rewrites;

  [[nodiscard]] bool has(Traits any) const { return (traits & any) != 0; }
  [[nodiscard]] bool has_opsel(ir::Generation generation, unsigned position) const;
  /// Whether a 16-bit result leaves the other half of its register alone.
  [[nodiscard]] bool writes_half(ir::Generation generation) const;
  [[nodiscard]] const Rewrite* rewrite(Rewrite::Why why, ir::Generation generation) const;
  [[nodiscard]] const Rewrite* rewrite_to(const OpcodeInfo& other, ir::Generation generation) const;
};

/// Of kind `unknown` for a name that is not in the tables.
const OpcodeInfo& find_opcode(std::string_view name);

} // namespace regproof::verifier::aco
