#pragma once

#include "alloc/ir/program.h"

#include <optional>
#include <string>

namespace regproof::ir {

struct StructureFault {
  std::optional<uint32_t> instruction; ///< Index into `Program::instructions`, if one is to blame.
  std::string message;
};

/// Checks the rules of `docs/format.md` that need no analysis: indices and sizes, the shape of each
/// block and opcode, single definitions, and constraints that contradict each other. After it
/// passes, walking the program is memory-safe. Reachability, dominance and where an output puts
/// things are not judged here.
std::optional<StructureFault> check_structure(const Program& program);

} // namespace regproof::ir
