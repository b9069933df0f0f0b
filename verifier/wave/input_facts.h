#pragma once

#include "alloc/ir/program.h"

#include <unordered_map>

namespace regproof::verifier::wave {

/// What the pure instructions of one name and shape compute. An allocator may put one in the place
/// of another, so they share all that any of them allows.
struct PureFunction {
  uint32_t salt = 0;
  /// Operands whose order makes no difference. The last bit stands for all further ones.
  uint64_t commuting = 0;
  /// Operands that only vector results depend on: no function of the active lanes gives the same
  /// scalar wherever it is moved.
  uint64_t per_lane = 0;
  bool decides_branch = false;
  const ir::Instruction* example = nullptr;
};

constexpr uint64_t operand_bit(unsigned operand) {
  return uint64_t{1} << std::min(operand, 63U);
}

/// A pure instruction of the input, and what it computes.
struct Pure {
  ir::StableId id;
  const ir::Instruction* original = nullptr;
  const PureFunction* function = nullptr;
};

/// What the interpreter has to know of an input before it runs it.
class InputFacts {
public:
  void study(const ir::Program& input);

  /// `instruction` belongs to `program`, which is the input or an output. It has no original unless
  /// it is pure.
  [[nodiscard]] Pure find_pure(const ir::Program& program,
                               const ir::Instruction& instruction) const;

  /// Whether a copy of the value may be the condition of a branch.
  [[nodiscard]] bool decides_branch(ir::ValueId value) const { return decides_[value.index] != 0; }

  /// Whether lanes part, and code that can be executed says how. Otherwise the graphs say it.
  [[nodiscard]] bool has_mask_code() const { return has_mask_code_; }

  [[nodiscard]] bool has_lanes_begin(ir::BlockId block) const {
    return blocks_[block.index].has_lanes_begin;
  }
  /// The last block that jumps back to `header`.
  [[nodiscard]] uint32_t loop_end(ir::BlockId header) const {
    return blocks_[header.index].loop_end;
  }

private:
  struct BlockFacts {
    uint32_t loop_end = 0;
    bool has_lanes_begin = false;
  };

  void trace_conditions(const ir::Program& input);
  void add_pure(const ir::Program& input, Pure& pure);

  std::vector<BlockFacts> blocks_;
  std::vector<uint8_t> decides_;
  std::vector<const ir::Instruction*> copied_by_;
  std::vector<ir::ValueId> conditions_;
  std::vector<Pure> pure_; ///< Sorted by id.
  std::unordered_map<uint64_t, PureFunction> functions_;
  bool has_mask_code_ = false;
};

/// Whether the whole wave takes one of the two logical successors together.
inline bool branches_uniformly(const ir::Block& block) {
  return block.logical.size() == 2 && block.linear.contains(block.logical.blocks[0]) &&
         block.linear.contains(block.logical.blocks[1]);
}

} // namespace regproof::verifier::wave
