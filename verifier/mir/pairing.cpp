#include "verifier/mir/pairing.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

/// A block that only passes control on, with at most moves and pure instructions in it. Several in
/// a row may be matched in any way.
bool is_passage(const ir::Program& input, ir::BlockId block) {
  return input.predecessors(block, ir::Graph::linear).size() == 1 &&
         input[block].linear.size() == 1 &&
         std::ranges::none_of(input.body(block), [](const ir::Instruction& one) {
           return one.opcode == ir::Opcode::opaque && !one.pure;
         });
}

bool is_passage(const Function& function, const Flow::Node& node) {
  return node.predecessors.size() == 1 && node.ending.successors.size() == 1 &&
         std::ranges::count(function.blocks[node.block].instructions, Meaning::opaque,
                            &Instruction::meaning) == 0;
}

} // namespace

std::vector<ir::BlockId> pair_blocks(const ir::Program& input, const Function& output,
                                     const Flow& flow) {
  std::vector<ir::BlockId> models(flow.nodes.size());
  std::vector<bool> taken(input.blocks.size());
  models[0] = ir::BlockId(0);
  for (std::vector<uint32_t> stack{0}; !stack.empty();) {
    const uint32_t node = stack.back();
    stack.pop_back();
    const std::vector<uint32_t>& found = flow.nodes[node].ending.successors;
    const ir::Successors& wanted = input[models[node]].linear;
    for (size_t side = 0; side < std::min<size_t>(found.size(), wanted.size()); ++side) {
      const ir::BlockId model = wanted.blocks[side];
      uint32_t to = found[side];
      // A passage has one predecessor, so this walk cannot run in a circle.
      for (const bool skip = !is_passage(input, model);
           skip && is_passage(output, flow.nodes[to]);) {
        to = flow.nodes[to].ending.successors[0];
      }
      if (!models[to] && !taken[model.index]) {
        models[to] = model;
        taken[model.index] = true;
        stack.push_back(to);
      }
    }
  }
  return models;
}

} // namespace regproof::verifier::mir
