#include "alloc/pressure/lane_liveness.h"

#include "alloc/vocabulary.h"

#include <numeric>
#include <ranges>

namespace regproof::alloc {

/// Solves one value at a time, and visits only the blocks in which it is touched or wanted.
class LaneLiveness::Solver {
public:
  Solver(const Program& program, const std::vector<bool>& restarts, LaneLiveness& out)
      : program_(program), restarts_(restarts), out_(out), flow_(program.blocks.size()) {}

  void run() {
    first_mention_.assign(program_.values.size() + 2, 0);
    for_each_mention([this](ValueId value, Mention) { ++first_mention_[value.index + 2]; });
    std::partial_sum(first_mention_.begin(), first_mention_.end(), first_mention_.begin());
    mentions_.resize(first_mention_.back());
    for_each_mention([this](ValueId value, Mention mention) {
      mentions_[first_mention_[value.index + 1]++] = mention;
    });

    for (ValueId value(0); value.index < program_.values.size(); ++value.index) {
      const Graph graph = ir::graph_of(program_[value].bank);
      gather_steps(value);
      spread_wanted(graph);
      spread_defined(graph);
      record(value);
    }
    out_.first_sighting_.push_back(static_cast<uint32_t>(out_.sightings_.size()));
  }

private:
  enum class Role : uint8_t { operand, phi_operand, result };
  struct Mention {
    BlockId block;
    uint32_t instruction;
    uint32_t access; ///< Index into `all_operands` or `all_results`.
    Role role;
  };
  /// All that one instruction does to the value.
  struct Step {
    BlockId block;
    uint32_t instruction;
    LaneMask read;
    LaneMask written;
    LaneMask ended; ///< Written, or left undefined.
    LaneMask wanted_after;
  };
  struct Flow {
    LaneMask ended;
    LaneMask wanted_in;
    LaneMask wanted_out;
    LaneMask defined_in;
    LaneMask defined_out;
    bool visited = false;
  };

  template <class Visit> void for_each_mention(Visit visit) const {
    for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
      for (const Instruction& instruction : program_.body(block)) {
        const bool phi = instruction.opcode == Opcode::phi;
        const uint32_t at =
            phi ? program_[block].first_instruction : program_.index_of(instruction);
        for (uint32_t i = 0; i < instruction.operand_count; ++i) {
          if (const ValueId value = program_.operands(instruction)[i].value) {
            const BlockId where =
                phi ? program_.predecessors(block, graph_of_phi(program_, instruction))[i] : block;
            visit(value, {where, at, instruction.first_operand + i,
                          phi ? Role::phi_operand : Role::operand});
          }
        }
        for (uint32_t i = 0; i < instruction.result_count; ++i) {
          if (const ValueId value = program_.results(instruction)[i].value) {
            visit(value, {block, at, instruction.first_result + i, Role::result});
          }
        }
      }
    }
  }

  Flow& visit(BlockId block) {
    if (!std::exchange(flow_[block.index].visited, true)) {
      visited_.push_back(block);
    }
    return flow_[block.index];
  }

  void gather_steps(ValueId value) {
    steps_.clear();
    for (uint32_t at = first_mention_[value.index]; at < first_mention_[value.index + 1]; ++at) {
      const Mention& mention = mentions_[at];
      if (mention.role == Role::phi_operand) {
        visit(mention.block).wanted_out |=
            lanes_of(program_, program_.all_operands[mention.access]);
        continue;
      }
      if (steps_.empty() || steps_.back().instruction != mention.instruction) {
        steps_.push_back({mention.block, mention.instruction});
      }
      Step& step = steps_.back();
      if (mention.role == Role::operand) {
        step.read |= lanes_of(program_, program_.all_operands[mention.access]);
      } else {
        step.written |= lanes_of(program_, program_.all_results[mention.access]);
        const bool restarts = !restarts_.empty() && restarts_[mention.access];
        step.ended |= restarts ? LaneMask(ir::ByteRange(0, program_[value].size)) : step.written;
      }
    }
    for (const Step& step : steps_) {
      Flow& flow = visit(step.block);
      flow.wanted_in |= step.read - flow.ended;
      flow.ended |= step.ended;
      flow.defined_out = (flow.defined_out - step.ended) | step.written;
    }
  }

  void spread_wanted(Graph graph) {
    for (work_ = visited_; !work_.empty();) {
      const BlockId block = work_.back();
      work_.pop_back();
      Flow& flow = flow_[block.index];
      flow.wanted_in |= flow.wanted_out - flow.ended;
      for (const BlockId from : program_.predecessors(block, graph)) {
        if (flow.wanted_in - flow_[from.index].wanted_out) {
          visit(from).wanted_out |= flow.wanted_in;
          work_.push_back(from);
        }
      }
    }
  }

  void spread_defined(Graph graph) {
    for (work_ = visited_; !work_.empty();) {
      const BlockId block = work_.back();
      work_.pop_back();
      Flow& flow = flow_[block.index];
      flow.defined_out |= flow.defined_in - flow.ended;
      for (const BlockId to : program_[block].successors(graph)) {
        Flow& next = flow_[to.index];
        if (const LaneMask more = (flow.defined_out & next.wanted_in) - next.defined_in) {
          next.defined_in |= more;
          work_.push_back(to);
        }
      }
    }
  }

  uint32_t index_of(LaneMask mask) {
    constexpr size_t kRecentMasks = 4;
    std::vector<LaneMask>& masks = out_.masks_;
    if (!mask) {
      return 0;
    }
    for (size_t back = 1; back <= std::min(kRecentMasks, masks.size()); ++back) {
      if (masks[masks.size() - back] == mask) {
        return static_cast<uint32_t>(masks.size() - back);
      }
    }
    masks.push_back(mask);
    return static_cast<uint32_t>(masks.size() - 1);
  }

  void record(ValueId value) {
    for (const BlockId block : visited_) {
      const Flow& flow = flow_[block.index];
      if (const LaneMask out = flow.wanted_out & flow.defined_out; out || flow.defined_in) {
        out_.boundaries_[block.index].push_back({value, index_of(flow.defined_in), index_of(out)});
      }
    }
    // From here on, `wanted_out` and `defined_in` move through their block.
    for (Step& step : std::views::reverse(steps_)) {
      LaneMask& wanted = flow_[step.block.index].wanted_out;
      step.wanted_after = std::exchange(wanted, (wanted - step.ended) | step.read);
    }
    out_.first_sighting_.push_back(static_cast<uint32_t>(out_.sightings_.size()));
    for (const Step& step : steps_) {
      LaneMask& live = flow_[step.block.index].defined_in;
      const uint32_t before = index_of(live);
      live = ((live - step.ended) | step.written) & step.wanted_after;
      out_.sightings_.push_back({step.instruction, before, index_of(live)});
    }
    for (const BlockId block : visited_) {
      flow_[block.index] = {};
    }
    visited_.clear();
  }

  const Program& program_;
  const std::vector<bool>& restarts_;
  LaneLiveness& out_;
  std::vector<Mention> mentions_; ///< By value, then in the order of the program.
  std::vector<uint32_t> first_mention_;
  std::vector<Step> steps_;
  std::vector<Flow> flow_; ///< Per block.
  std::vector<BlockId> visited_;
  std::vector<BlockId> work_;
};

LaneLiveness::LaneLiveness(const Program& program, const std::vector<bool>& restarts)
    : masks_(1), boundaries_(program.blocks.size()) {
  Solver(program, restarts, *this).run();
}

std::vector<ValueLanes> LaneLiveness::at_boundary(BlockId block, uint32_t Boundary::* side) const {
  std::vector<ValueLanes> live;
  for (const Boundary& boundary : boundaries_[block.index]) {
    if (boundary.*side != 0) {
      live.push_back({boundary.value, masks_[boundary.*side]});
    }
  }
  return live;
}

std::vector<ValueLanes> LaneLiveness::live_in(BlockId block) const {
  return at_boundary(block, &Boundary::in);
}

std::vector<ValueLanes> LaneLiveness::live_out(BlockId block) const {
  return at_boundary(block, &Boundary::out);
}

LaneLiveness::Around LaneLiveness::around(uint32_t instruction, ValueId value) const {
  const auto end = sightings_.begin() + first_sighting_[value.index + 1];
  const auto found = std::ranges::lower_bound(sightings_.begin() + first_sighting_[value.index],
                                              end, instruction, {}, &Sighting::instruction);
  if (found == end || found->instruction != instruction) {
    throw std::invalid_argument("the instruction does not touch the value");
  }
  return {masks_[found->before], masks_[found->after]};
}

} // namespace regproof::alloc
