#pragma once

#include "alloc/analysis/dominators.h"
#include "alloc/coalesce/value_numbers.h"

#include <vector>

namespace regproof::alloc {

/// Finds where to build a vector that does not change in a loop: at the end of the block that
/// dominates the outermost such loop. It then takes registers throughout the loop, so each nest of
/// loops gets only a few.
class Hoister {
public:
  struct Hoist {
    uint32_t before; ///< An instruction.
    uint32_t create;
    auto operator<=>(const Hoist&) const = default;
  };

  void reset(const Program& program, const Layout& layout, const ValueNumbers& numbers);

  /// For a `create` of the block, or a `copy` of one scalar to a vector. Returns whether it is
  /// hoisted.
  bool consider(BlockId block, const Instruction& create);

  /// In the order of their places, once all have been considered.
  [[nodiscard]] std::span<const Hoist> sorted();
  /// The most that any point gains in pressure.
  [[nodiscard]] ir::RegisterCounts added_pressure() const { return added_; }

private:
  [[nodiscard]] bool seems_invariant(const Instruction& create, const Layout::Loop& loop) const;
  [[nodiscard]] BlockId block_of(uint32_t instruction) const;
  [[nodiscard]] bool is_computable(const Instruction& create, BlockId block, uint32_t before);

  const Program* program_ = nullptr;
  const Layout* layout_ = nullptr;
  const ValueNumbers* numbers_ = nullptr;
  LazyDominators dominators_;
  std::vector<PerBank<unsigned>> taken_; ///< Dwords, per loop that is in no other.
  std::vector<LoopId> nest_;             ///< Per loop: that loop.
  std::vector<Hoist> hoists_;
  ir::RegisterCounts added_;
};

} // namespace regproof::alloc
