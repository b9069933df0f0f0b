#pragma once

#include "alloc/analysis/layout.h"

#include <vector>

namespace regproof::alloc {

/// The dominator tree of one graph, from one sweep over the layout. That is exact if every backward
/// edge leads to a dominator of its source. If one does not, no block is said to dominate another.
class Dominators {
public:
  void compute(const Program& program, const Layout& layout, Graph graph);

  /// For two blocks of the graph. Each dominates itself.
  [[nodiscard]] bool dominates(BlockId a, BlockId b) const {
    return a == b || (is_reducible_ && ancestor(b, nodes_[a.index].depth) == a);
  }
  /// The last block that dominates both; none in a graph that is not reducible.
  [[nodiscard]] BlockId common(BlockId a, BlockId b) const {
    return is_reducible_ ? common_ancestor(a, b) : BlockId();
  }
  /// None for the entry, and in a graph that is not reducible.
  [[nodiscard]] BlockId parent(BlockId block) const {
    return is_reducible_ && block.index != 0 ? nodes_[block.index].parent : BlockId();
  }
  /// The rank of the last block, up to this one, to which a backward edge leads from this one or a
  /// later one; 0 if there is none. No path to the block from there on has a block of higher rank.
  [[nodiscard]] uint32_t reentry(BlockId block) const { return nodes_[block.index].reentry; }

private:
  struct Node {
    BlockId parent{0};
    BlockId jump{0}; ///< A further ancestor, spaced so that any is reached in logarithmic time.
    uint32_t depth = 0;
    uint32_t reentry = 0;
  };

  [[nodiscard]] BlockId ancestor(BlockId block, uint32_t depth) const {
    while (nodes_[block.index].depth > depth) {
      const Node& node = nodes_[block.index];
      block = nodes_[node.jump.index].depth >= depth ? node.jump : node.parent;
    }
    return block;
  }
  [[nodiscard]] BlockId common_ancestor(BlockId a, BlockId b) const;

  std::vector<Node> nodes_;
  std::vector<std::pair<uint32_t, uint32_t>> open_loops_; ///< Their first and last ranks.
  bool is_reducible_ = true;
};

/// Those of both graphs, each computed when it is first asked for.
class LazyDominators {
public:
  void reset(const Program& program, const Layout& layout) {
    program_ = &program;
    layout_ = &layout;
    is_computed_ = {};
  }
  const Dominators& of(Graph graph) {
    if (!std::exchange(is_computed_[graph], true)) {
      trees_[graph].compute(*program_, *layout_, graph);
    }
    return trees_[graph];
  }

private:
  const Program* program_ = nullptr;
  const Layout* layout_ = nullptr;
  PerGraph<Dominators> trees_;
  PerGraph<bool> is_computed_;
};

} // namespace regproof::alloc
