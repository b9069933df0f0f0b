#pragma once

#include "alloc/analysis/dominators.h"
#include "alloc/coalesce/value_numbers.h"

#include <functional>
#include <vector>

namespace regproof::alloc {

/// Finds what is better built once, ahead: a vector that does not change in a loop, before the
/// outermost such loop, and a constant that is loaded again and again, where it dominates all its
/// loads. These then take registers for longer, so there are only a few of each.
class Hoister {
public:
  struct Hoist {
    uint32_t before; ///< An instruction.
    uint32_t instruction;
  };

  void reset(const Program& program, const Layout& layout, const ValueNumbers& numbers);

  /// For a `create` of the block, or a `copy` of one scalar to a vector. Returns whether it is
  /// hoisted.
  bool consider(BlockId block, const Instruction& create);

  /// For a copy-like operation of the block whose one result is this constant.
  void note_constant(BlockId block, const Instruction& load, uint64_t bits);
  /// Pools the commonest constants. Visits `(value, leader)` for each value that is not to be
  /// loaded where it was, with the one that stands for it, which may be itself.
  void pool_constants(const std::function<void(ValueId, ValueId)>& replace);

  [[nodiscard]] std::span<const Hoist> hoists() const { return hoists_; }
  /// The most that any point gains in pressure.
  [[nodiscard]] ir::RegisterCounts added_pressure() const { return added_; }

private:
  struct Load {
    Bank bank;
    uint8_t size;
    uint64_t bits;
    uint32_t instruction;
    BlockId block;
    auto operator<=>(const Load&) const = default;
  };

  void pool(std::span<const Load> loads, const std::function<void(ValueId, ValueId)>& replace);
  [[nodiscard]] bool seems_invariant(const Instruction& create, const Layout::Loop& loop) const;
  [[nodiscard]] BlockId block_of(uint32_t instruction) const;
  [[nodiscard]] bool is_computable(const Instruction& create, BlockId block, uint32_t before);

  const Program* program_ = nullptr;
  const Layout* layout_ = nullptr;
  const ValueNumbers* numbers_ = nullptr;
  LazyDominators dominators_;
  std::vector<PerBank<unsigned>> taken_; ///< Dwords, per loop that is in no other.
  std::vector<LoopId> nest_;             ///< Per loop: that loop.
  std::vector<PerGraph<uint32_t>>
      entrances_; ///< Per loop: where its hoists go, or 0 if not known yet.
  std::vector<Hoist> hoists_;
  std::vector<Load> loads_;
  ir::RegisterCounts added_;
};

} // namespace regproof::alloc
