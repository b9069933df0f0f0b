#pragma once

#include "fuzz/subjects/llvm/observed_compile.h"

// Which pass is guilty of a fault.
namespace regproof::fuzz::llvm {

/// Compiles again with a snapshot after each pass, to find the first whose output is wrong. That
/// one may have been misled by a wrong live interval: then `misled_by` is set.
void blame_passes(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                  std::span<ObservedFunction> functions);

/// MIR on which as few passes as possible show the fault of a function that has been blamed.
std::optional<Kernel> isolate_passes(const Llc& llc, const Kernel& kernel,
                                     const mir::JudgeOptions& options,
                                     const ObservedFunction& function);

} // namespace regproof::fuzz::llvm
