#pragma once

#include "alloc/allocator.h"
#include "alloc/pressure/linear_region.h"
#include "alloc/pressure/peak.h"

namespace regproof::alloc {

/// The SGPRs that addressing scratch memory takes from the top of a file, whatever its size.
unsigned frame_room(const ir::Target& target);

/// The whole of `docs/fit.md` for one program.
struct Needs {
  RegisterNeeds sizes;
  Alone scalar_alone;
  Alone vector_alone;
  unsigned lane_vgprs = 0; ///< In `sizes.least`, for spilled scalars.
};
Needs measure_needs(const Liveness& liveness, const LinearRegion& region);

} // namespace regproof::alloc
