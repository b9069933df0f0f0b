#pragma once

#include "fuzz/harness/harness.h"

namespace regproof::fuzz {

/// Takes an input program, corrupts its outputs, and holds the static rules against the
/// interpreter. It also takes an input followed by one output, which is what it saves.
HarnessFactory make_corrupt_harness;

} // namespace regproof::fuzz
