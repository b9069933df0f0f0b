#pragma once

#include "verifier/aco/dump.h"

namespace regproof::verifier::aco {

/// ACO has no class for what may sit in scc. This marks as `bool` the values that are defined in or
/// read from scc, the sources of those, and copies and phis of nothing but such values.
void infer_booleans(ir::Program& program, std::vector<Warning>& warnings);

} // namespace regproof::verifier::aco
