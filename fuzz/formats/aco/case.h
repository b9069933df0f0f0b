#pragma once

#include "alloc/ir/target.h"
#include "fuzz/formats/aco/shader.h"

#include <span>

// A case for ACO: real opcodes in SSA form, under structured flow. Phis are the results of an `if`
// or a `loop`, and take their operands from the lines that close an arm. So a case names no block,
// and each version of ACO gets the blocks that its own instruction selection would make.
namespace regproof::fuzz::mesa {

enum class Keyword : uint8_t { instruction, if_, break_if, continue_if, loop, else_, end };

constexpr bool opens(Keyword keyword) {
  return keyword >= Keyword::if_ && keyword <= Keyword::loop;
}

/// A condition is the one operand of its line. A loop's operands are what it starts with.
struct Statement : Operation {
  Keyword keyword = Keyword::instruction;
  std::vector<Reference> carried; ///< The phis at the top of a loop.

  [[nodiscard]] bool is(std::string_view name) const { return opcode == name; }
};

struct RegisterLimit {
  enum class Kind : uint8_t { real, absolute, above_demand };

  Kind kind = Kind::real;
  int registers = 0;

  bool operator==(const RegisterLimit&) const = default;
};

struct CaseHeader {
  ir::Target target;
  ShaderSetup setup;
  RegisterLimit vgprs;
  RegisterLimit sgprs;
};

/// The first statement is `p_startpgm`.
struct ShaderCase : CaseHeader {
  std::vector<Statement> statements;

  /// Instructions, phis and branches.
  [[nodiscard]] size_t instruction_count() const;
  /// Above every id in the case.
  [[nodiscard]] uint32_t id_bound() const;
  /// The index after the statement, and after all that it encloses.
  [[nodiscard]] size_t end_of(size_t statement) const;
};

constexpr uint32_t index_of(TempId id) {
  return static_cast<uint32_t>(id);
}
constexpr uint32_t kMostTemporaries = 8'000'000;

constexpr RegisterClass kBoolean{RegisterKind::boolean, 4};
constexpr RegisterClass scalar_class(unsigned dwords) {
  return {RegisterKind::scalar, static_cast<uint8_t>(4 * dwords)};
}
constexpr RegisterClass vector_class(unsigned bytes) {
  return {RegisterKind::vector, static_cast<uint8_t>(bytes)};
}
inline RegisterClass mask_class(const ir::Target& target) {
  return {RegisterKind::mask, static_cast<uint8_t>(target.mask_bytes())};
}

inline Reference temporary(TempId id, RegisterClass type) {
  return {.type = type, .id = id};
}
inline Reference undefined(RegisterClass type) {
  return {.what = Reference::What::undef, .type = type};
}
inline Reference constant(uint64_t bits, unsigned bytes) {
  return {.what = Reference::What::constant,
          .type = {RegisterKind::scalar, static_cast<uint8_t>(bytes)},
          .constant = bits & (UINT64_MAX >> (64 - 8 * bytes))};
}
inline Reference exec_operand(const ir::Target& target) {
  return {.what = Reference::What::bare_register, .type = mask_class(target), .pin = Pin::exec};
}
inline Statement instruction(std::string opcode, std::vector<Reference> definitions,
                             std::vector<Reference> operands) {
  return {{std::move(opcode), std::move(definitions), std::move(operands)}};
}

/// The register at which a value starts, in ACO's numbering.
inline Pin pin_at(RegisterClass type, unsigned number) {
  return static_cast<Pin>(4 * number +
                          (type.in_sgprs() ? 0 : static_cast<unsigned>(Pin::first_vgpr)));
}
/// What the first register of a value must be a multiple of.
constexpr unsigned alignment_of(RegisterClass type) {
  return !type.in_sgprs() || type.dwords() == 1 ? 1 : (type.dwords() == 2 ? 2 : 4);
}

/// As ACO numbers generations, times ten: 103 is gfx10.3. It is 0 where ACO does not go.
unsigned gfx_level(const ir::Target& target);

/// Whether the first line that is no comment says that this is such a case.
bool is_shader_case(std::string_view text);

/// Throws `ir::InputError` unless the case is valid. ACO alone knows which operands an opcode
/// takes.
ShaderCase parse_case(std::string_view text);
/// Nothing where that throws.
std::optional<ShaderCase> try_parse_case(std::string_view text);
/// Temporaries are numbered afresh, in order.
std::string print_case(const ShaderCase& shader);

} // namespace regproof::fuzz::mesa
