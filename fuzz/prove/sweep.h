#pragma once

#include "fuzz/prove/judge.h"

#include <string_view>

namespace regproof::fuzz {

/// Every copy among a few registers of one file. Each unit is dead or ends with any unit's
/// old value, its own included. Copies that differ only by renaming registers count once.
struct Sweep {
  verifier::InstructionSet set;
  ir::Space file = ir::Space::vgpr;
  unsigned registers = 1;
  /// 2 leaves a live register between neighbours, so that none form a pair and all are alike.
  unsigned stride = 1;

  /// Where byte `byte` of the sweep's registers is.
  [[nodiscard]] ir::Location place(unsigned byte) const {
    return {file, byte / ir::kDwordBytes * stride * ir::kDwordBytes + byte % ir::kDwordBytes};
  }
};

/// Reads a name such as `gfx10-halves-3`, `gfx9-tuple-4`, `salu-dwords-4` or, for `target`,
/// `bytes-2`. Throws `UserError`.
Sweep find_sweep(std::string_view name, ir::Target target);

struct SweepSelection {
  /// Takes this many cases, each as likely as any other, in place of all.
  std::optional<size_t> sample;
  uint64_t seed = 1;
  /// Then keeps every `slices`th from the `slice`th on, counted from 0.
  size_t slice = 0;
  size_t slices = 1;
};

constexpr size_t kMaxSweepCases = 250'000;

/// Throws `UserError` if more than `kMaxSweepCases` are selected.
ProofBatch sweep_batch(const Sweep& sweep, const SweepSelection& selection = {});

/// An exact task with no entry yet: the sweep's registers are all that may be used, and they and
/// scc are dead.
ProofTask blank_task(const Sweep& sweep);

} // namespace regproof::fuzz
