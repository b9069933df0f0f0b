#pragma once

#include "alloc/ir/parallel_copy.h"
#include "alloc/ir/pimpl.h"
#include "alloc/ir/program.h"
#include "alloc/paths.h"

#include <functional>
#include <span>

// SSA destruction and the sequencing of parallel copies, which ACO does in `ssa_elimination` and
// `lower_to_hw_instr`. A backward walk over physical registers turns each copy-like operation, and
// the phis of each edge, into a parallel copy with the set of registers that are dead there.
// `CopyLowering` orders its moves and breaks its cycles, and `ProgramWriter` splices the result in,
// splitting an edge where it must. A sequence changes nothing but its destinations and dead
// registers.
namespace regproof::alloc {

/// A parallel copy that a program needs, and the instructions chosen for it.
struct LoweredCopy {
  /// Index into the assigned program's instructions: the copy-like operation, or for the copy of an
  /// edge the first phi of its destination.
  uint32_t instruction;
  const ir::ParallelCopy& copy;
  std::span<const ir::MachineInstruction> sequence;
};

/// Replaces the phis and other copy-like operations of assigned programs with machine instructions,
/// one program after another. See `docs/lowering.md`.
class Lowering {
public:
  /// Sees each copy that needs at least one instruction, in no particular order. Spills and reloads
  /// are not parallel copies.
  using CopyObserver = std::function<void(const LoweredCopy&)>;

  Lowering();

  /// `assigned` is linked and well formed. Throws `InternalError` if one of its copies has no
  /// sequence within the limits of its header, as `NoScratchVgpr` if a dead VGPR would give it one.
  /// `lowered` is then as it was.
  void lower(const ir::Program& assigned, ir::Program& lowered, const CopyObserver& observer = {});

  /// Of the last program.
  [[nodiscard]] const PathCounters& paths() const;

private:
  class Pass;
  ir::Pimpl<Pass> pass_;
};

} // namespace regproof::alloc
