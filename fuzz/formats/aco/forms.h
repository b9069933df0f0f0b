#pragma once

#include "fuzz/formats/aco/features.h"

namespace regproof::fuzz::mesa {

/// One thing that may stand in a place of a form. `form_table.h` has the notation.
struct Filler {
  enum class Kind : uint8_t { as_it_is, temporary, inline_constant, any_constant, same_as_first };

  Kind kind = Kind::as_it_is;
  Reference reference; ///< With the pin and the flags of the place.
};

/// One shape of one opcode.
struct OpcodeForm {
  Operation outline; ///< With the classes of its results, and no operands.
  std::vector<std::vector<Filler>> operands;
  Trait trait = Trait::none;
  Trait version = Trait::none;

  /// The first operand that takes a temporary of this class.
  [[nodiscard]] std::optional<size_t> place_for(RegisterClass type) const;
};

/// Those that the target has.
std::span<const OpcodeForm> forms_of(const ir::Target& target);

/// The trait that an opcode stands for, if all its forms agree.
Trait trait_of_opcode(std::string_view opcode);

} // namespace regproof::fuzz::mesa
