#pragma once

#include "alloc/ir/program.h"
#include "alloc/lower/encoding.h"

namespace regproof::alloc::lowering {

/// Appends the instructions for a `spill` or `reload`. `spare` is an SGPR that is dead afterwards,
/// or none.
void lower_spill_code(const ir::Program& program, const ir::Instruction& instruction,
                      ir::Location spare, Sequence& out);

} // namespace regproof::alloc::lowering
