#pragma once

#include "fuzz/formats/rp/builder.h"
#include "fuzz/formats/rp/generate.h"

// What is drawn for a program as a whole, before its first instruction.
namespace regproof::fuzz {

/// In instructions.
uint32_t draw_size(FeatureDice& dice, Scale scale);

/// It also sets the dice for a program of that kind.
ProgramShape draw_shape(FeatureDice& dice, const Request& request, uint32_t size);

} // namespace regproof::fuzz
