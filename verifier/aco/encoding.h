#pragma once

#include "verifier/aco/pairing.h"

namespace regproof::verifier::aco {

/// A rule that the printed instruction breaks, of which the IR knows nothing.
struct EncodingFault {
  Rule rule;
  std::string_view kind;
  std::string message;
};

/// How ACO has encoded one opaque instruction of its input.
struct Encoding {
  uint32_t line = 0; ///< After allocation.
  /// As the input has them: in its order, with a literal that went into `imm:` put back. Empty if
  /// they are as printed.
  std::vector<Item> operands;
  uint8_t form = 0;
  std::optional<EncodingFault> fault;
};

/// A quick test that most lines pass, after which `decode` would have nothing to say: the opcode is
/// the same, and everything starts a register and is addressed as it was.
inline bool is_encoded_as_before(const Listings& listings, uint32_t origin, const Line& line) {
  const Line& old = listings.before.lines[origin];
  if (old.opcode != line.opcode || line.kind() == Kind::unknown || line.sdwa ||
      old.result_count != line.result_count || old.operand_count != line.operand_count ||
      listings.input.instructions[origin].other_forms != 0) {
    return false;
  }
  const Item* before = listings.before.results(old).data();
  unsigned changes = 0;
  for (const Item& item : listings.after.results_and_operands(line)) {
    changes |= item.at.byte_in_dword() | static_cast<unsigned>(item.select ^ before++->select);
  }
  return changes == 0;
}

/// Reads the encoding off the opcode and modifiers of `line`, which stands for line `origin`.
void decode(const Listings& listings, uint32_t origin, uint32_t line, Encoding& encoding);

} // namespace regproof::verifier::aco
