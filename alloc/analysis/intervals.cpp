#include "alloc/analysis/intervals.h"

#include <algorithm>

namespace regproof::alloc {

inline void Intervals::open(SubrangeId part, uint32_t time) {
  Interval& interval = of_part_[part.index];
  if (interval.latest.time.end == 0) {
    interval = {time, {{time, time}, 0}};
    return;
  }
  segments_.push_back(interval.latest);
  interval.latest = {{time, time}, static_cast<uint32_t>(segments_.size() - 1)};
}

inline void Intervals::close(SubrangeId part, uint32_t time) {
  uint32_t& end = of_part_[part.index].latest.time.end;
  end = std::max(end, time);
}

inline void Intervals::step(const Liveness& liveness, const Instruction& instruction, uint32_t read,
                            uint32_t write) {
  const Operand* operand = liveness.program().operands(instruction).data();
  for (const SubrangeSpan& span : liveness.subranges().operands(instruction)) {
    for_each_bit(span.dying,
                 [&](unsigned k) { close(span[k], operand->late_kill ? write + 1 : write); });
    ++operand;
  }
  const Result* result = liveness.program().results(instruction).data();
  for (const SubrangeSpan& span : liveness.subranges().results(instruction)) {
    for (unsigned k = 0; k < span.count; ++k) {
      open(span[k], result->early_clobber ? read : write);
      of_part_[span.first + k].latest.time.end = write + 1;
    }
    ++result;
  }
}

void Intervals::compute(const Liveness& liveness) {
  const Program& program = liveness.program();
  segments_.assign(1, {});
  of_part_.assign(liveness.subranges().size(), {});

  // A block outside a graph leaves no hole in that graph's intervals.
  PerGraph<Liveness::LiveSet> previous;
  PerGraph<uint32_t> previous_end;
  const auto change_to = [&](Graph graph, Liveness::LiveSet live, uint32_t time) {
    liveness.for_each_missing(previous[graph], live,
                              [&](SubrangeId part) { close(part, previous_end[graph]); });
    liveness.for_each_missing(live, previous[graph], [&](SubrangeId part) { open(part, time); });
  };
  for (const BlockId block : liveness.layout().order()) {
    uint32_t at = liveness.layout().first_step(block);
    const uint32_t top = read_time(at);
    for (const Graph graph : kGraphs) {
      if (is_in_graph(program, block, graph)) {
        change_to(graph, liveness.live_in(block, graph), top);
        previous[graph] = liveness.live_out(block, graph);
        previous_end[graph] = read_time(at + program[block].instruction_count);
      }
    }
    for (const Instruction& instruction : program.body(block)) {
      const bool is_phi = instruction.opcode == Opcode::phi;
      step(liveness, instruction, is_phi ? top : read_time(at), is_phi ? top : write_time(at));
      ++at;
    }
  }
  for (const Graph graph : kGraphs) {
    change_to(graph, {}, 0);
  }
}

ir::RegisterCounts Intervals::most_overlap(const Liveness& liveness) const {
  // Per step, for SGPRs and VGPRs. A fall wraps round, and the sum back.
  std::vector<std::array<unsigned, 2>> change(liveness.program().instructions.size() + 1);
  for (SubrangeId id(0); id.index < of_part_.size(); ++id.index) {
    const Subrange& part = liveness.subranges()[id];
    const size_t file = part.bank == Bank::scalar ? 0 : 1;
    for_each_segment(id, [&](TimeSpan time) {
      change[time.start / 2][file] += part.dwords();
      change[time.end / 2][file] -= part.dwords();
    });
  }
  ir::RegisterCounts live;
  ir::RegisterCounts most;
  for (const auto& [sgprs, vgprs] : change) {
    live = {live.vgprs + vgprs, live.sgprs + sgprs};
    most = {std::max(most.vgprs, live.vgprs), std::max(most.sgprs, live.sgprs)};
  }
  return most;
}

} // namespace regproof::alloc
