#include "alloc/spill/prepare.h"

#include "alloc/fresh_labels.h"

#include <vector>

namespace regproof::alloc {
namespace {

class Preparer {
public:
  Preparer(const Program& in, Program& out)
      : in_(in), out_(out), value_labels_(in.values), block_labels_(in.blocks) {}

  void run() {
    out_.start_from(in_);
    out_.header.stage = ir::Stage::rewritten;
    find_edge_needs();
    // Each new block comes right after its source, which keeps the order of every phi's operands.
    uint32_t count = 0;
    for (uint32_t index = 0; index < in_.blocks.size(); ++index) {
      moved_to_.emplace_back(count++);
      for (const BlockId to : in_.blocks[index].linear) {
        count += is_split(BlockId(index), to, Graph::linear) ? 1U : 0U;
      }
    }
    for (uint32_t index = 0; index < in_.blocks.size(); ++index) {
      emit_block(BlockId(index));
    }
    out_.link();
  }

private:
  void find_edge_needs() {
    needs_code_.resize(in_.blocks.size());
    stand_in_.resize(in_.all_operands.size());
    for (uint32_t index = 0; index < in_.blocks.size(); ++index) {
      for (const Graph graph : kGraphs) {
        needs_code_[index][graph] = in_.predecessors(BlockId(index), graph).size() > 1;
      }
      for (const Instruction& phi : phis_of(in_, BlockId(index))) {
        needs_code_[index][graph_of_phi(in_, phi)] = true;
        for (unsigned i = 0; in_.results(phi)[0].bank == Bank::vector && i < phi.operand_count;
             ++i) {
          if (const Operand& read = in_.operands(phi)[i];
              read.is_storage() && read.bank == Bank::scalar) {
            stand_in_[phi.first_operand + i] =
                value_labels_.add_value(out_, {.bank = Bank::vector, .size = read.bytes.size});
          }
        }
      }
    }
  }

  /// Only linear edges get a block. It is on the logical edge too, unless the source has no other:
  /// vector code for that edge belongs in the source, whose mask is the right one.
  [[nodiscard]] bool is_split(BlockId from, BlockId to, Graph graph) const {
    const auto branches = [&](Graph in) {
      return in_[from].successors(in).size() == 2 && in_[from].successors(in).contains(to);
    };
    return branches(Graph::linear) && branches(graph) &&
           (needs_code_[to.index][Graph::linear] ||
            (branches(Graph::logical) && needs_code_[to.index][Graph::logical]));
  }

  void emit_stand_ins(BlockId from, BlockId to) {
    const uint32_t operand = in_.predecessor_index(to, Graph::logical, from);
    for (const Instruction& phi : phis_of(in_, to)) {
      if (graph_of_phi(in_, phi) == Graph::logical && stand_in_[phi.first_operand + operand]) {
        out_.add_instruction(Opcode::copy);
        out_.add_result(out_.whole<Result>(stand_in_[phi.first_operand + operand]));
        out_.add_operand(in_.operands(phi)[operand]);
      }
    }
  }

  void emit_block(BlockId block) {
    const BlockId twin = out_.add_block(in_[block].label);
    const uint32_t lanes_end = per_lane_code(in_, block).last;
    for (const Instruction& instruction : in_.body(block)) {
      if (in_.index_of(instruction) == lanes_end && in_[block].logical.size() == 1) {
        emit_stand_ins(block, in_[block].logical.blocks[0]);
      }
      const auto operands = out_.operands(out_.add_clone(in_, instruction));
      for (unsigned i = 0; i < operands.size(); ++i) {
        if (const ValueId stand_in = stand_in_[instruction.first_operand + i]) {
          operands[i] = out_.whole<Operand>(stand_in);
        }
      }
    }
    for (const BlockId to : in_[block].logical) {
      out_[twin].logical.add(moved_to_[to.index]);
    }
    for (const BlockId to : in_[block].linear) {
      const bool split = is_split(block, to, Graph::linear);
      const BlockId next = split ? emit_edge_block(block, to) : moved_to_[to.index];
      out_[twin].linear.add(next);
      if (is_split(block, to, Graph::logical)) {
        out_[twin].logical.blocks[in_[block].logical.blocks[0] == to ? 0 : 1] = next;
      }
    }
  }

  BlockId emit_edge_block(BlockId from, BlockId to) {
    const BlockId edge = out_.add_block(block_labels_.next());
    out_[edge].linear.add(moved_to_[to.index]);
    if (is_split(from, to, Graph::logical)) {
      out_[edge].logical.add(moved_to_[to.index]);
      emit_stand_ins(from, to);
    }
    out_.add_instruction(Opcode::jump);
    return edge;
  }

  const Program& in_;
  Program& out_;
  FreshLabels value_labels_;
  FreshLabels block_labels_;
  std::vector<PerGraph<bool>> needs_code_; ///< Per block: whether edges into it may carry code.
  std::vector<ValueId> stand_in_;          ///< Per operand.
  std::vector<BlockId> moved_to_;
};

} // namespace

void prepare_for_spilling(const Program& in, Program& out) {
  Preparer(in, out).run();
}

} // namespace regproof::alloc
