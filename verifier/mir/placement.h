#pragma once

#include "verifier/mir/comparison.h"

namespace regproof::verifier::mir {

/// The rules on where registers are, whatever they hold: ties, fixed registers, classes, alignment,
/// caps, reserved registers and the sizes of slots. `limits` are the user's, beside the function's
/// own.
std::vector<Fault> check_placement(const Comparison& comparison, const ir::Header& limits);

} // namespace regproof::verifier::mir
