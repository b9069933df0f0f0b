#pragma once

#include "verifier/mir/function.h"

#include <span>

namespace regproof::verifier::mir {

/// Whether copies and phis tie one of these virtual registers to an insertion of nothing, so that
/// the coalescer tries to give them one register. That is an `INSERT_SUBREG` of undef, or the
/// `COPY` of undef into a part that it becomes.
bool is_tied_to_undefined_insert(const Function& function, std::span<const std::string> names);

} // namespace regproof::verifier::mir
