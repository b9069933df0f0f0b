#pragma once

#include "fuzz/harness/harness.h"

namespace regproof::fuzz {

/// Lowers small copies and has Z3 judge them. A wrong sequence is a failure. The other verdicts are
/// only counted, since the lowering does not promise the optimum for every copy.
HarnessFactory make_prove_harness;

} // namespace regproof::fuzz
