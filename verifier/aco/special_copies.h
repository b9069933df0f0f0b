#pragma once

#include "verifier/aco/stages.h"

// The copies that ACO lowers besides parallel ones.
namespace regproof::verifier::aco {

/// Executes the `v_writelane` or `v_readlane` of a `p_spill` or `p_reload`, on names in place of
/// bits.
LoweringVerdict judge_lane_copy(const ir::Target& target, const CopySite& site,
                                std::string_view code);

/// For a sample, whose last line in `code` it takes off: the parallel copy that would make the
/// registers named there hold the address. Nothing if that line is not understood.
std::optional<CopySite> address_copy_of(const CopySite& sample, std::string_view& code);

} // namespace regproof::verifier::aco
