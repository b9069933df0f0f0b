#include "alloc/coalesce/intervals.h"

#include <algorithm>

namespace regproof::alloc {

void Intervals::open(PartId part, uint32_t time) {
  Interval& interval = of_part_[part.index];
  if (interval.latest == 0) {
    interval.start = time;
  }
  segments_.push_back({{time, time}, interval.latest});
  interval.latest = static_cast<uint32_t>(segments_.size() - 1);
}

void Intervals::close(PartId part, uint32_t time) {
  uint32_t& end = segments_[of_part_[part.index].latest].time.end;
  end = std::max(end, time);
}

void Intervals::step(const Liveness& liveness, const Instruction& instruction, uint32_t read,
                     uint32_t write) {
  const Program& program = liveness.program();
  const auto operands = liveness.parts().operands(instruction);
  for (unsigned i = 0; i < operands.size(); ++i) {
    for_each_bit(operands[i].dying, [&](unsigned k) {
      close(operands[i][k], program.operands(instruction)[i].late_kill ? write + 1 : write);
    });
  }
  const auto results = liveness.parts().results(instruction);
  for (unsigned i = 0; i < results.size(); ++i) {
    for (unsigned k = 0; k < results[i].count; ++k) {
      open(results[i][k], program.results(instruction)[i].early_clobber ? read : write);
      close(results[i][k], write + 1);
    }
  }
}

void Intervals::compute(const Liveness& liveness) {
  const Program& program = liveness.program();
  segments_.assign(1, {});
  segments_.reserve(liveness.parts().size() + program.blocks.size());
  of_part_.assign(liveness.parts().size(), {});

  // A block outside a graph leaves no hole in that graph's intervals.
  PerGraph<Liveness::Set> previous;
  PerGraph<uint32_t> previous_end;
  const auto change_to = [&](Graph graph, Liveness::Set live, uint32_t time) {
    liveness.for_each_missing(previous[graph], live,
                              [&](PartId part) { close(part, previous_end[graph]); });
    liveness.for_each_missing(live, previous[graph], [&](PartId part) { open(part, time); });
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

} // namespace regproof::alloc
