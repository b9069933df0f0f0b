#pragma once

#include "fuzz/formats/aco/generator.h"

namespace regproof::fuzz::mesa {

/// Throws `UserError` if ACO does not compile for the machine.
ShaderCase generate_case(TraitDice& dice, const Machine& machine, std::optional<uint32_t> size);

/// Draws the limits and all else in the header that no statement depends on.
void vary_header(CaseHeader& header, TraitDice& dice, const Machine& machine);

/// Puts in what the user has said of the machine. Throws `UserError` likewise.
void apply_machine(CaseHeader& header, const Machine& machine);

/// A few edits, some of which may take statements from `donor`.
ShaderCase mutate_case(ShaderCase shader, const ShaderCase* donor, TraitDice& dice,
                       const Machine& machine);

} // namespace regproof::fuzz::mesa
