#pragma once

#include "verifier/check/pairing.h"

namespace regproof::verifier::checking {

/// What an output uses beyond ordinary registers.
struct Footprint {
  bool linear = false;                         ///< Whether anything names a linear VGPR.
  std::array<uint64_t, ir::kMaxVgprs> lanes{}; ///< For each VGPR, the spill lanes that are named.
  /// False if a location or machine instruction has no meaning, so that bytes cannot be followed.
  bool meaningful = true;
};

/// When the constraints on places are judged.
enum class Places : uint8_t { once_assigned, wherever_given };

/// The rules that look at one instruction at a time: `constraint`, `subdword`, and the encodings of
/// `copy`. Adds the first finding of each signature, up to a handful.
void check_placement(const Pairing& pairing, Places places, Footprint& footprint,
                     Findings& findings);

/// Whether a dword of the SGPR space is part of vcc, m0, exec or scc.
constexpr bool is_named_register(ir::Location at) {
  return is_vcc(at) || is_exec(at) || at.dword() == ir::kM0.dword() ||
         at.dword() == ir::kScc.dword();
}

/// The bytes that a result destroys when it writes aligned groups of `granule` bytes.
struct Extent {
  ir::Location at;
  unsigned size = 0;

  [[nodiscard]] bool meets(const Extent& other) const {
    return overlaps(at, size, other.at, other.size);
  }
};
constexpr Extent destroyed_by(ir::Location at, unsigned size, unsigned granule) {
  const unsigned before = at.byte() & (granule - 1);
  return {at - before, (before + size + granule - 1) & ~(granule - 1)};
}

} // namespace regproof::verifier::checking
