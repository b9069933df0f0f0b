#pragma once

#include "verifier/check/check.h"
#include "verifier/mir/function.h"

// A function of the generated subset as an input for the built-in allocator. Moves become copy-like
// operations and other instructions become opaque, with their operands' constraints as data.
// Whatever lies outside the subset throws `ir::InputError`.
namespace regproof::verifier::mir {

/// It points into its function, which must outlive it.
struct Translation {
  const Function* function = nullptr;
  ir::Program program;
  /// For each instruction of the program, the one that it stands for or serves; null for none.
  std::vector<const Instruction*> sources;
};

/// A valid input program, in SSA form whether or not the function is. Blocks keep their numbers,
/// and the first definition of `%N` is the value `%N`. Physical registers become `fixed`
/// constraints, moves become `copy` and `create`, and the caps become limits.
Translation translate_input(const Function& function, ir::Target target, Checker& checker);

} // namespace regproof::verifier::mir
