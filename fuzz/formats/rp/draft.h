#pragma once

#include "alloc/ir/program.h"

namespace regproof::fuzz {

/// One instruction apart from any program, where it can grow and shrink.
struct Sketch {
  struct Form {
    ir::NameId name;
    std::vector<ir::Placement> placements; ///< For each result, then each operand.
  };

  ir::Instruction head; ///< Its counts and table positions mean nothing.
  std::vector<ir::Result> results;
  std::vector<ir::Operand> operands;
  std::vector<ir::BlockId> sources; ///< For a phi, the predecessor of each operand, in any order.
  std::vector<Form> forms;          ///< Those after the first.

  void reset(ir::Opcode opcode);
  void read(const ir::Program& program, const ir::Instruction& instruction);
  /// These keep the forms, and everything that names an operand by position, in step.
  void erase_result(unsigned position);
  void erase_operand(unsigned position);
  /// Leaves the values, `update`, and whatever is written without a value.
  void drop_constraints();
};

enum class Labels : uint8_t {
  keep,
  tighten, ///< Blocks, values and instructions are numbered in order from 0.
};

/// A program under construction or being edited. Instructions sit in a pool, in no order, and each
/// block lists its own, so an edit costs no more than the block it touches.
class Draft {
public:
  struct Block {
    uint32_t label = 0;
    ir::Successors linear;
    ir::Successors logical;
    std::vector<uint32_t> code; ///< Indices into the pool.
    bool erased = false;

    [[nodiscard]] ir::Successors& successors(ir::Graph graph) {
      return graph == ir::Graph::linear ? linear : logical;
    }
  };

  /// Holds the header, the values and the names too. Its own blocks mean nothing.
  ir::Program pool;
  std::vector<Block> blocks;

  void clear();
  /// Blocks, values and instructions keep the indices that they have in `program`.
  void load(const ir::Program& program);
  /// Leaves out erased blocks and unused values and names. `order`, if given, lists every block.
  void finish(ir::Program& program, Labels labels, std::span<const ir::BlockId> order = {});

  /// For a finished program whose operands have changed since. Like `finish`, it drops the values
  /// that nothing names and numbers the others in the order in which the parser meets them. The
  /// allocator breaks ties by these numbers, so only then does the printed program behave the same.
  void renumber_values(ir::Program& program);

  Block& operator[](ir::BlockId id) { return blocks[id.index]; }
  ir::BlockId add_block();
  ir::ValueId add_value(ir::Value type);
  ir::NameId name(std::string_view text);

  /// Puts an instruction in the pool, but in no block.
  uint32_t add(const Sketch& sketch);
  uint32_t add(ir::Opcode opcode);
  void get(uint32_t instruction, Sketch& sketch) const;
  void set(uint32_t instruction, const Sketch& sketch);
  void erase(ir::BlockId block, uint32_t instruction);

  [[nodiscard]] ir::Opcode opcode(uint32_t instruction) const {
    return pool.instructions[instruction].opcode;
  }
  std::span<ir::Result> results(uint32_t instruction) {
    return pool.results(pool.instructions[instruction]);
  }
  std::span<ir::Operand> operands(uint32_t instruction) {
    return pool.operands(pool.instructions[instruction]);
  }
  /// The predecessor of each operand of a phi.
  std::span<ir::BlockId> sources(uint32_t phi) {
    return {sources_.data() + pool.instructions[phi].first_operand,
            pool.instructions[phi].operand_count};
  }
  /// The phis at the top of a block.
  [[nodiscard]] std::span<const uint32_t> phis(ir::BlockId block) const;

private:
  void store(const Sketch& sketch);
  void write_instruction(ir::Program& program, uint32_t index);
  template <class Id, class Table> void keep(Id& id, Table& kept, const Table& all);
  void take_values(ir::Program& program, const std::vector<ir::Value>& all);
  void take_names(ir::Program& program);

  std::vector<ir::BlockId> sources_; ///< Runs alongside the pool's operands.
  uint32_t next_id_ = 0;
  uint32_t next_block_label_ = 0;
  uint32_t next_value_label_ = 0;

  std::vector<ir::BlockId> new_blocks_;
  std::vector<uint32_t> new_indices_;
  std::vector<uint32_t> operand_order_;
  std::vector<ir::Value> old_values_;
};

/// Whether a result writes exec, or an operand reads it.
inline bool is_exec(const ir::Access& access) {
  return !access.value && ir::is_exec(access.at);
}

inline ir::Value type_of(ir::Bank bank, unsigned size, bool boolean = false) {
  return {0, bank, static_cast<uint8_t>(size), boolean};
}

inline bool same_type(const ir::Value& a, const ir::Value& b) {
  return a.bank == b.bank && a.size == b.size && a.boolean == b.boolean;
}

} // namespace regproof::fuzz
