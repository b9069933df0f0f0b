#pragma once

#include "verifier/mir/execution/execute.h"

namespace regproof::verifier::mir {

/// The end of a witness's path as one block, for a picture of what each register held. The faulty
/// instruction is the last before the exit.
ir::Program program_of_path(const Comparison& comparison, const execution::Witness& witness);

} // namespace regproof::verifier::mir
