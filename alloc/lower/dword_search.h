#pragma once

#include "alloc/lower/dword_copy.h"
#include "alloc/lower/search.h"

namespace regproof::alloc::lowering {

/// Why the plain rules may have missed the shortest sequence.
enum class Tangle : uint8_t {
  none,
  shared_source,
  chain, ///< Moves wait for each other, and that parts a pair or may let a detour form one.
  cycle,
};

/// Searches a small copy of whole registers for a detour that lets 64-bit instructions do two
/// things at once. If that is shorter than the instructions of `out` from `first` on, it replaces
/// them.
bool shorten_dword_copy(std::span<const DwordMove> moves, const DwordSetting& setting,
                        Tangle tangle, SequenceSearch& search, size_t first, Sequence& out);

} // namespace regproof::alloc::lowering
