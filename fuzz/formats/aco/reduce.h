#pragma once

#include "fuzz/core/format.h"
#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// Offers ever simpler cases, each of them valid, until no edit keeps the fault.
void reduce_case(ShaderCase shader, const Oracle& oracle);

} // namespace regproof::fuzz::mesa
