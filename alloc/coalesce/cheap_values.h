#pragma once

#include "alloc/coalesce/value_numbers.h"

#include <vector>

namespace regproof::alloc {

/// The operands that could be computed again where they would be moved. A first rewriting lists
/// them, and a second recomputes those whose join has failed.
class CheapValues {
public:
  /// The operand has to move unless it starts `distance` bytes after `result`.
  struct Move {
    uint32_t operand; ///< Into `Program::all_operands`.
    ValueId result;
    ValueId source;
    int distance;
    ValueId commuted; ///< The other operand, to which the result may be tied instead.
  };

  /// `recomputed` is sorted, and names operands as `Move` does.
  void reset(const Program& program, const ValueNumbers& numbers,
             std::span<const uint32_t> recomputed);

  /// The cheap instruction that could run again in place of a move of the operand.
  [[nodiscard]] const Instruction* source(const Instruction& reader, unsigned operand) const;
  /// The same, if it is to.
  [[nodiscard]] const Instruction* recomputation(const Instruction& reader,
                                                 unsigned operand) const {
    return recomputes_any() &&
                   std::ranges::binary_search(recomputed_, reader.first_operand + operand)
               ? source(reader, operand)
               : nullptr;
  }
  [[nodiscard]] bool recomputes_any() const { return !recomputed_.empty(); }
  /// The value that a recomputed operand becomes.
  ValueId& clone(const Instruction& reader, unsigned operand);

  void note_move(const Instruction& reader, unsigned operand, ValueId cheap);
  [[nodiscard]] std::span<const Move> moves() const { return moves_; }

private:
  const Program* in_ = nullptr;
  const ValueNumbers* numbers_ = nullptr;
  std::span<const uint32_t> recomputed_;
  std::vector<ValueId> clones_;
  std::vector<Move> moves_;
};

} // namespace regproof::alloc
