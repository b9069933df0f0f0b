#pragma once

#include "alloc/ir/target.h"

namespace regproof::alloc {

/// The machine instructions that a lowering may use.
struct Repertoire {
  ir::CopyFeatures features;
  /// 1, 2 or 4: only instructions that move whole aligned groups of this many bytes are used, and
  /// the copy must consist of such groups.
  unsigned unit = 1;
  /// Whether `v_and`, `v_or` and the shifts are allowed. Between VGPRs only gfx7 needs them.
  bool masks = true;
  unsigned wave_size = 64;

  /// Everything that the target has.
  static Repertoire of(const ir::Target& target) {
    return {.features = target.info().copies, .wave_size = target.wave_size};
  }

  bool operator==(const Repertoire&) const = default;
};

} // namespace regproof::alloc
