#pragma once

#include "verifier/mir/comparison.h"

namespace regproof::verifier::mir {

/// Fills in `given_up`, from `killed`, `dead`, and implicit defs that are no writes. Such a claim
/// is true if every path writes the register before it reads it. If it is not, the judges find out
/// whether the input has a value there.
void find_doubtful_claims(Side& output, std::span<const ir::Location> reserved);

} // namespace regproof::verifier::mir
