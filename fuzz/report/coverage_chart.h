#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/report/markup.h"

namespace regproof::fuzz {

/// Charts of the best coverage so far, for each harness that measures any, with a tick where each
/// of its findings was made. The axis is the time during which any run was going.
Markup draw_coverage(const std::vector<RunRecord>& runs,
                     const std::vector<ListedFinding>& findings);

/// Such as "45 s", "12 min" or "3.5 h".
std::string print_duration(double seconds);

} // namespace regproof::fuzz
