#include "alloc/analysis/dominators.h"

namespace regproof::alloc {

BlockId Dominators::common_ancestor(BlockId a, BlockId b) const {
  a = ancestor(a, nodes_[b.index].depth);
  b = ancestor(b, nodes_[a.index].depth);
  while (a != b) {
    const bool may_jump = nodes_[a.index].jump != nodes_[b.index].jump;
    a = may_jump ? nodes_[a.index].jump : nodes_[a.index].parent;
    b = may_jump ? nodes_[b.index].jump : nodes_[b.index].parent;
  }
  return a;
}

void Dominators::compute(const Program& program, const Layout& layout, Graph graph) {
  nodes_.assign(program.blocks.size(), {});
  open_loops_.clear();
  is_reducible_ = true;
  for (const BlockId block : layout.order().subspan(1)) {
    const uint32_t rank = layout.rank(block);
    BlockId parent;
    uint32_t last_rank = 0;
    for (const BlockId from : program.predecessors(block, graph)) {
      last_rank = std::max(last_rank, layout.rank(from));
      if (layout.rank(from) < rank) {
        parent = parent ? common_ancestor(parent, from) : from;
      }
    }
    if (!parent) {
      continue;
    }
    while (!open_loops_.empty() && open_loops_.back().second < rank) {
      open_loops_.pop_back();
    }
    if (last_rank >= rank) {
      open_loops_.emplace_back(rank, last_rank);
    }
    const Node& above = nodes_[parent.index];
    const Node& far = nodes_[above.jump.index];
    const bool evenly_spaced = above.depth - far.depth == far.depth - nodes_[far.jump.index].depth;
    nodes_[block.index] = {parent, evenly_spaced ? far.jump : parent, above.depth + 1,
                           open_loops_.empty() ? 0 : open_loops_.back().first};
    for (const BlockId to : program[block].successors(graph)) {
      is_reducible_ = is_reducible_ && (layout.rank(to) > rank || dominates(to, block));
    }
  }
}

} // namespace regproof::alloc
