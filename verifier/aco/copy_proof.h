#pragma once

#include "verifier/aco/copy_sites.h"
#include "verifier/aco/machine_code.h"
#include "verifier/check/sequence.h"

namespace regproof::verifier::aco {

/// Whether the lines perform the copy for all contents of the registers. Each is restated in the
/// instructions of the `copy` rule, which then follows the bytes. False may only mean that some
/// line does more than move bytes. `sequence` is working memory.
bool prove_copy(const ir::Target& target, const CopySite& site, std::span<const MachineLine> lines,
                checking::Sequence& sequence);

} // namespace regproof::verifier::aco
