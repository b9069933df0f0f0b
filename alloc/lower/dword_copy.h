#pragma once

#include "alloc/lower/encoding.h"

#include <span>

// A parallel copy of whole registers into one file, and what it may use.
namespace regproof::alloc::lowering {

constexpr unsigned kPairBytes = 2 * ir::kDwordBytes;

struct DwordMove {
  ir::Location to;
  ir::Source from;
};

struct DwordSetting {
  ir::Space file = ir::Space::vgpr;
  const ir::RegisterSet* dead = nullptr;
  ir::RegisterCounts files;
  CopyFeatures features;
  bool searches = true;
  /// Whether any instruction may set scc: it is dead, and no move reads or writes it.
  bool scc_is_free = false;

  [[nodiscard]] bool is_scalar() const { return file == ir::Space::sgpr; }
  [[nodiscard]] bool has_swap() const { return !is_scalar() && features.swap; }
  [[nodiscard]] bool is_local(ir::Source from) const { return from.at.space() == file; }
  [[nodiscard]] bool is_dead(ir::Location reg) const;
};

constexpr bool may_hold_anything(ir::Location reg) {
  return reg != ir::kScc && !ir::is_exec(reg);
}

/// Whether the register may serve as scratch, if it is dead.
bool may_touch(ir::Location reg, ir::RegisterCounts files);

/// The lowest whole register, or even-aligned pair, of `file` that is in `spare` and may be
/// touched.
ir::Location find_spare(const ir::RegisterSet& spare, ir::Space file, ir::RegisterCounts files,
                        unsigned size);

} // namespace regproof::alloc::lowering
