#pragma once

#include "fuzz/generate/dice.h"
#include "fuzz/generate/generate.h"

namespace regproof::fuzz {

ir::Target draw_target(Dice& dice, const Machine& machine);
ir::Options draw_options(Dice& dice);

} // namespace regproof::fuzz
