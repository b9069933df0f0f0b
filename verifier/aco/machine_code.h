#pragma once

#include "alloc/ir/parallel_copy.h"
#include "alloc/ir/target.h"

#include <optional>
#include <span>
#include <string>

// The instructions that ACO lowers copies to, as the hardware sees them: a source is a whole
// register unless a selector says otherwise, whichever bytes ACO's own operand names.
namespace regproof::verifier::aco {

enum class Computation : uint8_t {
  move, ///< Extends a narrower source.
  swap,
  xor_,
  and_,
  or_,
  not_,
  is_unequal,
  add,
  subtract,
  add_f16,
  multiply,
  multiply_24,
  shift_left, ///< For each shift, source 0 is the distance.
  shift_right,
  shift_right_signed,
  align_bytes,
  permute,
  pack_halves,
  pack_saturated,
  insert_float_as_byte,
  reverse_bits,
  double_bits,
  bit_mask,
};

/// The bytes of a register that an instruction addresses, or a constant that has been cut likewise.
struct Field {
  ir::Location at;
  uint8_t size = 0;
  bool sign_extends = false;
  uint64_t constant = 0;

  bool operator==(const Field&) const = default;
};

struct MachineLine {
  std::string_view text;
  Computation computation = Computation::move;
  Field to;
  std::array<Field, 3> from{};
  unsigned source_count = 0;
  bool zeroes_rest = false; ///< Of the register, if `to` is narrower.
  bool sets_scc = false;    ///< To whether the result is not zero.
  // What `v_pack_b32_f16` may do to its halves.
  bool flushes_denormals = false;
  bool quiets_nans = false;

  [[nodiscard]] std::span<const Field> sources() const { return {from.data(), source_count}; }
};

struct MachineCode {
  std::vector<MachineLine> lines;
  std::string unknown;     ///< Why some line has no meaning here; empty if all have.
  std::string unencodable; ///< Likewise, why the target cannot run one.
};

/// What lowered code runs on.
struct WaveSetup {
  ir::Target target;
  ir::RegisterCounts files;       ///< Those that the wave is given.
  bool flushes_denormals = false; ///< Of 16 bits.
};

/// One instruction a line, as `aco_print_instr` prints it.
MachineCode decode_machine_code(std::string_view text, const WaveSetup& wave);

/// The result of a line that is no swap, from the values of its sources. Nothing where this is not
/// known to the bit, which is so for most floating-point operands.
std::optional<uint64_t> compute(const MachineLine& line, const std::array<uint64_t, 3>& sources);

constexpr uint64_t low_bytes(uint64_t bits, unsigned size) {
  return size >= sizeof bits ? bits : bits & ((uint64_t{1} << (8 * size)) - 1);
}

/// The field's value, from bits that start with its bytes.
constexpr uint64_t extended(const Field& field, uint64_t bits) {
  const uint64_t value = low_bytes(bits, field.size);
  const bool is_negative = field.sign_extends && (value >> (8 * field.size - 1)) != 0;
  return is_negative ? low_bytes(value | UINT64_MAX << (8 * field.size), ir::kDwordBytes) : value;
}

} // namespace regproof::verifier::aco
