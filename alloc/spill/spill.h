#pragma once

#include "alloc/paths.h"
#include "alloc/pressure/linear_region.h"

namespace regproof::alloc {

/// Writes the program with the scalar or the vector bank kept within `file_size`; see
/// `plan_spills`. Scalars go to lanes, in VGPRs from the limit downwards, and vectors to slots. A
/// reload defines its part again under the same name, so there is no SSA to repair. Returns the
/// dwords of storage used.
uint32_t spill(const Liveness& liveness, const LinearRegion& region, Bank bank, unsigned file_size,
               Program& out, PathCounters& paths);

} // namespace regproof::alloc
