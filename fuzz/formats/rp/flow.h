#pragma once

#include "fuzz/formats/rp/join.h"

namespace regproof::fuzz {

/// Emits code with control flow. Every construct starts and ends in per-lane code, with the same
/// lanes active, so it can be put anywhere in such code.
class Flow {
public:
  /// The builder's size should not pass `end`. `whole_wave` says that no lane is waiting elsewhere
  /// and that some are active.
  Flow(Builder& builder, uint32_t end, bool whole_wave)
      : builder_(builder), end_(end), whole_wave_(whole_wave) {}

  /// Emits statements until the builder's size is about `end`.
  void sequence(uint32_t end);
  /// Emits one construct, if the dice want one that has room before `end`.
  bool construct(uint32_t end);
  /// Goes on in a new block.
  void next_block();
  void exit();

  /// The blocks that it has added, in an order in which only loops go backwards.
  [[nodiscard]] const std::vector<ir::BlockId>& blocks() const { return order_; }

private:
  enum class Jump : uint8_t { none, leave, repeat };

  struct Loop {
    Meeting header;
    Meeting exit;
    bool divergent =
        false; ///< The mask stack ends with its lanes on entry, then those still in it.
    bool may_repeat = false;  ///< It has a back edge.
    bool may_wait = false;    ///< Lanes may continue early, so the header sets exec.
    bool has_waiting = false; ///< Some may have done so on this trip.
    bool may_be_empty = true; ///< The latch may be reached after the last lane has left.
    unsigned masks = 0;       ///< The height of the mask stack in its body.
  };

  // flow.cpp: blocks and edges.
  Meeting new_meeting();
  void link(Meeting& to, ir::Graph graph);
  Join start_block(Meeting& meeting);
  void enter(Meeting& meeting);
  void enter_with_lanes(Meeting& meeting);
  void begin_lanes(bool needs_marker);
  void end_lanes(bool needs_marker);
  void emit_wave_code();
  void emit_jump(Meeting& to);
  void emit_branch(const ir::Operand& condition, Meeting& taken, Meeting& not_taken);
  void add_terminator_extras();
  void go_to(Meeting& to);
  void branch_uniformly(Meeting& a, Meeting& b);
  uint32_t draw_end(uint32_t end, uint32_t least);

  // uniform_flow.cpp
  void uniform_if(uint32_t end);
  void uniform_jump(Meeting& to);
  void early_exit();
  void uniform_graph(uint32_t end);
  void fan_in(uint32_t end);
  void emit_graph(std::span<const unsigned> detours, uint32_t end);

  // divergent_flow.cpp
  void divergent_if(uint32_t end, Jump jump);
  void enter_arm(Meeting& arm, std::optional<ir::Operand> any_active, Meeting& after);
  void emit_arm(bool has_lanes, Meeting& after, Meeting& merge, Jump jump, uint32_t end);
  void emit_divergent_jump(Jump jump, bool has_lanes, Meeting& after);
  void loop(uint32_t end, bool divergent);
  void emit_latch(Loop& loop);
  bool jump_out(uint32_t end);
  void branch_wave(const ir::Operand& condition, Meeting& taken, Meeting& not_taken,
                   bool not_taken_is_logical);
  ir::Operand emit_mask_operation(ir::Opcode opcode, ir::ValueId first, ir::ValueId* result);
  void enter_and_restore_exec(Meeting& meeting, size_t masks);
  void emit_exec_copy(ir::ValueId mask);
  void emit_exec_detour();

  Builder& builder_;
  uint32_t end_;
  bool whole_wave_;
  MaskStack masks_;
  Loop* loop_ = nullptr; ///< The loop that a break or continue here would belong to.
  unsigned depth_ = 0;
  unsigned divergent_jumps_ = 0;
  std::vector<ir::BlockId> order_;
};

} // namespace regproof::fuzz
