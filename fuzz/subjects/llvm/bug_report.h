#pragma once

#include "fuzz/subjects/llvm/observed_compile.h"

// A finding as LLVM's maintainers would want it.
namespace regproof::fuzz::llvm {

/// The comments that a case starts with: its RUN line, its signature and what goes wrong.
std::string print_header(const Llc& llc, const Kernel& kernel, const Failure& failure);

/// For wrong code in a file with that header: `report.md`, with the MIR and the assembly marked,
/// and `one-pass.mir` if the guilty pass also fails alone. Nothing without the plug-in.
Attachments attachments_for(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                            const Failure& failure);

} // namespace regproof::fuzz::llvm
