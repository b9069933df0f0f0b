#pragma once

#include "alloc/lower/dword_copy.h"

// Which single instruction fills two neighbouring registers.
namespace regproof::alloc::lowering {

/// Whether this register and the next can be one operand.
inline bool starts_pair(ir::Location reg, const CopyFeatures& features) {
  const bool even = reg.dword() % 2 == 0;
  return reg.space() == ir::Space::sgpr ? even && reg != ir::kM0
                                        : features.mov64 && (even || features.odd_pairs);
}

/// The instruction that gives `to` the value `low` and the next register `high`. It reads both
/// before it writes, so they may overlap the destination.
std::optional<ir::MachineInstruction> move_pair(ir::Location to, ir::Source low, ir::Source high,
                                                const DwordSetting& setting);

/// From instruction `first` on, joins two moves of whole registers that follow each other, where
/// one instruction does both.
void fuse_moves(Sequence& sequence, size_t first, const DwordSetting& setting);

} // namespace regproof::alloc::lowering
