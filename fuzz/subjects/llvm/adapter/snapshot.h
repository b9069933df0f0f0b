#pragma once

#include "fuzz/subjects/llvm/adapter/undefined_parts.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/VirtRegMap.h>

#include <string>

// A function as text for `verifier/mir`: MIR, with what LLVM's tables say of each instruction in a
// comment behind it. `docs/kernels.md` has the format.
namespace regproof::plugin {

/// From `---` to just before the body.
std::string print_head(const llvm::MachineFunction& function, llvm::StringRef pass);

/// The line that lists the SGPRs that a callee keeps. Its VGPRs are saved only with the frame.
std::string print_preserved(const llvm::MachineFunction& function);

/// Notes for a debugger are not.
bool is_printed(const llvm::MachineInstr& instruction);

/// From `body:` to `...`. A virtual register that has a place in `assignment` is printed as that.
/// Each of the `undefined` parts gets an `IMPLICIT_DEF`.
std::string print_body(const llvm::MachineFunction& function, const llvm::VirtRegMap* assignment,
                       const UndefinedParts& undefined);

} // namespace regproof::plugin
