#pragma once

#include "fuzz/formats/rp/builder.h"

namespace regproof::fuzz {

/// The lane masks that enclosing divergent constructs will come back to, outermost first. A break
/// or continue assigns new values to them, so they need phis like any variable.
using MaskStack = std::vector<ir::ValueId>;

/// What is available on one edge.
struct JoinEdge {
  ir::BlockId from;
  Scope values;
  MaskStack masks;
};

/// A block, and the edges into it that its phis do not cover yet.
struct Meeting {
  ir::BlockId block;
  std::vector<JoinEdge> linear;
  std::vector<JoinEdge> logical;
  bool takes_vector_phis = true;

  std::vector<JoinEdge>& edges(ir::Graph graph) {
    return graph == ir::Graph::linear ? linear : logical;
  }
};

/// Starts a block: emits its phis and works out the builder's scope. A value that is available on
/// every edge into a block dominates it, so no dominator tree is needed.
class Join {
public:
  Join(Builder& builder, Meeting& meeting, unsigned max_phis)
      : builder_(builder), meeting_(meeting), phis_left_(max_phis) {}

  /// For a block whose edges are all known.
  void merge();
  /// For a block with edges still to come, on each of which all of `dominating` will be available.
  void open(const Scope& dominating);
  /// Completes the phis from the edges that have come since `open`. `is_header` says that the block
  /// dominates them all.
  void close(bool is_header);

  /// Call these before `merge` or `open`. `varies` asks for a phi even if the edges so far agree.
  ir::ValueId merge_mask(unsigned slot, bool varies = false);
  void emit_exec_phi(unsigned slot);
  /// One that leaves exec as it is on each edge.
  void emit_idle_exec_phi();

private:
  struct OpenPhi {
    uint32_t instruction = 0;
    ir::ValueId result;
    ir::ValueId initial; ///< Available on every edge.
    std::optional<unsigned> mask_slot;
  };

  void sketch_mask_phi(unsigned slot);
  Scope take_common(ir::Graph graph);
  void merge_graph(ir::Graph graph);
  bool emit_phi(ir::Graph graph, size_t seed_edge, ir::ValueId seed, const Scope& common);
  void emit_valueless_phi(ir::Graph graph);
  void emit_identical_phi(ir::Graph graph, ir::ValueId value);
  std::optional<ir::Operand> draw_operand(JoinEdge& edge, const Scope& common, Wanted wanted);
  std::optional<ir::Operand> draw_without_value(Wanted wanted);
  ir::Operand draw_late_operand(size_t position, JoinEdge& edge, bool rotate);
  ir::ValueId finish_phi(ir::Value type);
  bool may_add_phi();

  Builder& builder_;
  Meeting& meeting_;
  unsigned phis_left_;
  unsigned phis_ = 0;
  std::vector<OpenPhi> open_;
};

} // namespace regproof::fuzz
