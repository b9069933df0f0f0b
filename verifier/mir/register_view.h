#pragma once

#include "verifier/mir/function.h"

namespace regproof::verifier::mir {

/// A function's virtual registers, as they are read and written: no SSA is built, and instructions
/// keep no meaning. It is for liveness and pressure, and points into its function.
struct RegisterView {
  /// Value N is register N. Each instruction that can be reached has its twin, and a block that
  /// falls through gains a `jump`.
  ir::Program program;
  /// For each result: it has the `undef` flag, and so leaves the other lanes undefined.
  std::vector<bool> restarts;
  std::vector<const Instruction*> sources; ///< For each instruction; null for such a `jump`.
};

/// Throws `ir::InputError` for what lies outside the subset.
RegisterView view_registers(const Function& function);

} // namespace regproof::verifier::mir
