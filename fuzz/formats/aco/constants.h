#pragma once

#include "fuzz/core/dice.h"
#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// One that needs no literal. For a lane mask, it is all lanes or none.
Reference random_inline_constant(Dice& dice, RegisterClass type);

/// Mostly of the patterns for which ACO has a shorter way than a move of a literal.
Reference random_constant(Dice& dice, RegisterClass type);

} // namespace regproof::fuzz::mesa
