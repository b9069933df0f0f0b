#pragma once

#include "alloc/lower/dword_copy.h"

namespace regproof::alloc::lowering {

/// Finds pairs of destinations that no one instruction fills from their sources, but whose two
/// values also end up side by side elsewhere. Each takes one 64-bit move after all else is done.
class RepeatedPairs {
public:
  /// Returns whether it found any. If so, the copy is `other_moves` with `dead`, then `last_moves`.
  bool find(std::span<const DwordMove> moves, const DwordSetting& setting);

  [[nodiscard]] std::span<const DwordMove> other_moves() const { return other_moves_; }
  [[nodiscard]] const ir::RegisterSet& dead() const { return dead_; }
  [[nodiscard]] const Sequence& last_moves() const { return last_moves_; }

private:
  /// A destination, or a source that is not written, and what it holds in the end.
  struct Holder {
    ir::Location reg;
    ir::Source value;
    bool is_read = false; ///< By one of the last moves, so it cannot be written by a later one.
    bool is_last = false;
  };

  void list_holders(std::span<const DwordMove> moves, const DwordSetting& setting);
  [[nodiscard]] bool is_pair(size_t low, const DwordSetting& setting) const;
  bool repeat(size_t low, const DwordSetting& setting);

  std::vector<Holder> holders_; ///< By register.
  std::vector<DwordMove> other_moves_;
  ir::RegisterSet dead_;
  Sequence last_moves_;
};

} // namespace regproof::alloc::lowering
