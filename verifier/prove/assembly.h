#pragma once

#include "alloc/ir/input_error.h"
#include "verifier/prove/encoding.h"

#include <string>
#include <string_view>

// Copy instructions in the syntax of LLVM's AMDGPU assembler, with `+real-true16` from gfx11 on.
namespace regproof::verifier {

std::string print_assembly(ir::Generation generation, const ir::MachineInstruction& instruction);

/// Reads one instruction a line, and passes over comments, labels, directives and waits. Throws
/// `ir::InputError` for anything whose meaning the prover does not know. Whether a target has the
/// instructions is for `encoding_fault`.
Sequence parse_assembly(std::string_view text);

} // namespace regproof::verifier
