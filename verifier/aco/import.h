#pragma once

#include "verifier/aco/constraints.h"

namespace regproof::verifier::aco {

/// Makes the input program from the listing before allocation. Instruction n, with the id n, stands
/// for line n; value n stands for temporary n.
ir::Program import_input(const Listing& listing, const Temporaries& temporaries, ir::Target target,
                         Purpose purpose, std::vector<Warning>& warnings);

} // namespace regproof::verifier::aco
