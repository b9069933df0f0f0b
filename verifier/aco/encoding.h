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

/// Reads the encoding off the opcode and modifiers of `line`, which stands for line `origin`.
void decode(const Listings& listings, uint32_t origin, uint32_t line, Encoding& encoding);

} // namespace regproof::verifier::aco
