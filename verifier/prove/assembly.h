#pragma once

#include "alloc/ir/input_error.h"
#include "verifier/prove/encoding.h"

#include <string>
#include <string_view>

// Copy instructions in the syntax of LLVM's AMDGPU assembler, with `+real-true16` from gfx11 on.
namespace regproof::verifier {

std::string print_assembly(const ir::Target& target, const ir::MachineInstruction& instruction);

/// Reads one instruction a line, and passes over comments, labels, waits and the directives that
/// cannot change the code. Throws `ir::InputError` for anything whose meaning the prover does not
/// follow, and for a spelling that the target lacks. Its operands are for `encoding_fault`.
Sequence parse_assembly(const ir::Target& target, std::string_view text);

} // namespace regproof::verifier
