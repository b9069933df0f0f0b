#pragma once

#include "alloc/ir/program.h"
#include "fuzz/io/machine_choice.h"

#include <string>
#include <vector>

namespace regproof::fuzz {

/// One program of a file.
struct LoadedProgram {
  ir::Program program;
  std::vector<std::string> warnings; ///< Each with its place.
};

/// Reads `.rp` text, or the allocator's input from an ACO dump; `-` is standard input. Throws
/// `UserError`. The program is linked, but whether it is valid is for the verifier to say.
LoadedProgram load_program(const std::string& path, const MachineChoice& machine);

} // namespace regproof::fuzz
