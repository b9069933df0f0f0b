#pragma once

#include "alloc/vocabulary.h"

namespace regproof::alloc {

/// Spill lanes and linear values are assigned from the top of the file, however large that is. This
/// moves them down over the VGPRs that nothing touches, all but `spare`, so that they cost no
/// occupancy.
void close_gap_below_whole_wave_vgprs(Program& assigned, unsigned spare);

} // namespace regproof::alloc
