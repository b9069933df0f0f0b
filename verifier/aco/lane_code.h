#pragma once

#include "verifier/aco/listing.h"
#include "verifier/aco/remarks.h"

// The IR's `lanes_end` does two things: vector code stops there, and vector phis are copied there.
// ACO's `p_logical_end` does less. Vector code may follow it until exec is written, and from Mesa
// 25.0.1 the phis are copied just before the branch. So the marker is moved to where it is true.
namespace regproof::verifier::aco {

/// For an allocator of ours, which places the copies itself.
void extend_lane_code(Listing& before);

/// For Mesa's own allocation. Returns whether the other place for the copies might give another
/// verdict.
bool extend_lane_code(Listing& before, Listing& after, PhiCopies place, Temporaries& temporaries,
                      Remarks& remarks);

} // namespace regproof::verifier::aco
