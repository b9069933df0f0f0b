#pragma once

#include "verifier/aco/copy_sites.h"
#include "verifier/aco/machine_code.h"
#include "verifier/check/finding.h"

namespace regproof::verifier::aco {

/// Runs the lines on real bits, in one active and one inactive lane, from `runs` different states.
/// A finding is the first byte that ends wrong. None proves nothing.
std::optional<Finding> execute_copy(const CopySite& site, std::span<const MachineLine> lines,
                                    unsigned runs);

} // namespace regproof::verifier::aco
