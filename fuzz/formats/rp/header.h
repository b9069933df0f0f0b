#pragma once

#include "fuzz/formats/rp/feature_dice.h"
#include "fuzz/formats/rp/generate.h"

namespace regproof::fuzz {

ir::Target draw_target(FeatureDice& dice, const Machine& machine);
ir::Options draw_options(FeatureDice& dice, size_t instructions);

} // namespace regproof::fuzz
