#pragma once

#include "fuzz/prove/judge.h"

namespace regproof::fuzz {

/// The task for a copy inside a program or a fuzzer's input. Only a small one is searched for a
/// shorter sequence: it names at most six registers, and has no whole-wave entry.
ProofTask embedded_task(const ir::Target& target, const ir::ParallelCopy& copy);

/// Lowers `assigned`, and gives a task for each parallel copy that takes an instruction, in program
/// order. Positions are those of `input`: of the copy, or else of the next instruction that has
/// one.
std::vector<ProofTask> program_tasks(const ir::Program& input, const ir::Program& assigned);

} // namespace regproof::fuzz
