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

using Traits = uint64_t;

constexpr Traits kShort = 1U << 0;        ///< Has a VOP1, VOP2 or VOPC encoding.
constexpr Traits kNoSdwa = 1U << 1;       ///< Short, and yet without SDWA.
constexpr Traits kWritesMask = 1U << 2;   ///< The last result is a lane mask: vcc, if short.
constexpr Traits kReadsMask = 1U << 3;    ///< Operand 2 is vcc in the short encoding.
constexpr Traits kCommutes = 1U << 4;     ///< Operands 0 and 1.
constexpr Traits kHalfFromGfx9 = 1U << 5; ///< Writes 16 bits and keeps the other half.
constexpr Traits kHalfFromGfx10 = 1U << 6;
constexpr Traits kExactBytes = 1U << 7; ///< Reaches any byte and writes only its result.
constexpr Traits kUpdatesLinear = 1U << 8;
constexpr Traits kTiedTo0 = 1U << 9;
constexpr Traits kTiedTo1 = 1U << 10;
constexpr Traits kTiedTo2 = 1U << 11;
constexpr Traits kTiedToRay = 1U << 12;   ///< Results 0 and 1 replace the origin and the direction.
constexpr Traits kWritesLane = 1U << 13;  ///< Before gfx10, one of two different SGPRs is m0.
constexpr Traits kMove = 1U << 14;        ///< Pure if its operand is a constant.
constexpr Traits kNoSccSource = 1U << 15; ///< Operand 0 is encoded in a destination field.
constexpr Traits kPacked = 1U << 16;      ///< Its sources take swizzles.
constexpr Traits kMixesWidths = 1U << 17; ///< Its 16-bit sources are marked `lo()` or `hi()`.
constexpr Traits kMatrix = 1U << 18;      ///< The result is on operand 2, or clear of all operands.
constexpr Traits kAllLate = 1U << 19;     ///< Writes a result before it has read its operands.
constexpr Traits kAnySourceByte = 1U << 20; ///< A narrow operand may start at any byte.
constexpr Traits kNoM0Result = 1U << 21;    ///< Becomes a vector instruction with a scalar result.
constexpr Traits kNoVccResult = 1U << 22;
constexpr Traits kHandsOver = 1U << 23;    ///< May end a shader, in place of `s_endpgm`.
constexpr Traits kSavesExec = 1U << 24;    ///< Its first result is a lane mask.
constexpr Traits kOnlyShort = 1U << 25;    ///< Has no long encoding, except on gfx90a.
constexpr Traits kKeepsLiteral = 1U << 26; ///< Its last operand can only be a constant.
constexpr Traits kReduces = 1U << 27;      ///< Combines lanes, in its linear operands.

constexpr unsigned kMaskOperand = 2;  ///< With `kReadsMask`.
constexpr unsigned kFirstAddress = 3; ///< Of the operands of an image instruction.

/// Which of operands 0, 1 and 2 and the result can be an upper half, through opsel.
constexpr unsigned kResultPosition = 3;
constexpr Traits opsel_from_gfx9(unsigned positions) {
  return Traits{positions} << 32;
}
constexpr Traits opsel_from_gfx11(unsigned positions) {
  return Traits{positions} << 36;
}

struct OpcodeInfo;

/// Another opcode that ACO's allocator may put in place of one.
struct Rewrite {
  enum class Why : uint8_t {
    accumulate, ///< The result is tied to operand 2.
    immediate,  ///< The result is tied to one operand, and a literal moves into `imm:`.
    reach,      ///< The narrow operand or result starts at `byte`.
    narrow,     ///< A bitwise operation with a narrow result works on 16 bits.
    set_bit,    ///< The result is tied, a mask of one bit becomes its number, and scc is kept.
    clear_bit,  ///< Likewise for a mask of all bits but one.
  };

  const OpcodeInfo* to = nullptr;
  Why why = Why::accumulate;
  uint8_t byte = 0;
  ir::Generation since = ir::Generation::gfx7;
  ir::Generation last = ir::Generation::gfx12;

  [[nodiscard]] bool exists_on(ir::Generation generation) const {
    return generation >= since && generation <= last;
  }
};

struct OpcodeInfo {
  std::string name;
  Kind kind = Kind::unknown;
  Traits traits = 0;
  std::vector<Rewrite> rewrites;
  /// No processor outside these has it. One inside may lack it too.
  ir::Generation since = ir::Generation::gfx7;
  ir::Generation last = ir::Generation::gfx12;

  [[nodiscard]] bool has(Traits any) const { return (traits & any) != 0; }
  /// Whether ACO turns it into other instructions after allocation, which then find their bytes.
  [[nodiscard]] bool is_pseudo() const { return kind >= Kind::other && name.starts_with("p_"); }
  [[nodiscard]] bool has_opsel(ir::Generation generation, unsigned position) const;
  /// Whether a 16-bit result leaves the other half of its register alone.
  [[nodiscard]] bool writes_half(ir::Generation generation) const;
  [[nodiscard]] const Rewrite* rewrite(Rewrite::Why why, ir::Generation generation) const;
  [[nodiscard]] const Rewrite* rewrite_to(const OpcodeInfo& other, ir::Generation generation) const;
};

/// Of kind `unknown` for a name that is not in the tables.
const OpcodeInfo& find_opcode(std::string_view name);

} // namespace regproof::verifier::aco
