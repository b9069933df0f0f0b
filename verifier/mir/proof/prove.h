#pragma once

#include "verifier/mir/comparison.h"

// The judge that follows one lane, which may be any, down all paths of both functions.
//
// First it finds each way in which that lane can get from one decision of the wave to the next: on
// or off, and waiting in which masks. Along such a passage every vector write either happens or
// does not. Then it carries each claim "this operand is what the input reads" backwards through the
// passages, until the claim meets the one instruction that gives both values. The cost is that of a
// liveness analysis, times the depth of nesting.
namespace regproof::verifier::mir::proof {

/// Empty if the output is right on all paths, in all lanes. Else why that was not shown, which
/// need not be a fault.
std::string prove(const Comparison& comparison, Strictness strictness);

} // namespace regproof::verifier::mir::proof
