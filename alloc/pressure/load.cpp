#include "alloc/pressure/load.h"

namespace regproof::alloc {
namespace {

/// Keeps the total weight of one bank's live parts while walking forwards through the layout.
template <class Weigh> class LiveWeight {
public:
  LiveWeight(const Liveness& liveness, Bank bank, Weigh weigh)
      : liveness_(liveness), bank_(bank), weigh_(weigh), seen_(liveness.parts().size(), 0) {}

  [[nodiscard]] unsigned total() const { return total_; }

  void enter(BlockId block) {
    const Graph graph = ir::graph_of(bank_);
    const Liveness::Set live_in = liveness_.live_in(block, graph);
    liveness_.for_each_missing(live_in, previous_, [this](PartId part) { total_ += of(part); });
    liveness_.for_each_missing(previous_, live_in, [this](PartId part) { total_ -= of(part); });
    previous_ = liveness_.live_out(block, graph);
  }

  struct Change {
    unsigned read = 0;
    unsigned dying = 0;
    unsigned dying_late = 0;
    unsigned written = 0;
    unsigned written_early = 0;
  };

  Change step(const Instruction& instruction) {
    const Program& program = liveness_.program();
    const Parts& parts = liveness_.parts();
    Change change;
    visit_ += 2;
    for (unsigned i = 0; instruction.opcode != Opcode::phi && i < instruction.operand_count; ++i) {
      const PartSpan& span = parts.operands(instruction)[i];
      for (unsigned k = 0; k < span.count; ++k) {
        // The stamp is `visit_` once a part is counted, and one more once it is counted as late.
        uint32_t& seen = seen_[span.first + k];
        const unsigned weight = of(span[k]);
        if (seen < visit_) {
          seen = visit_;
          change.read += weight;
          change.dying += span.dies(k) ? weight : 0;
        }
        if (seen == visit_ && span.dies(k) && program.operands(instruction)[i].late_kill) {
          ++seen;
          change.dying_late += weight;
        }
      }
    }
    total_ -= change.dying;
    for (unsigned i = 0; i < instruction.result_count; ++i) {
      const PartSpan& span = parts.results(instruction)[i];
      for (unsigned k = 0; k < span.count; ++k) {
        const unsigned weight = of(span[k]);
        change.written += weight;
        change.written_early += program.results(instruction)[i].early_clobber ? weight : 0;
        total_ += span.dies(k) ? 0 : weight;
      }
    }
    return change;
  }

private:
  [[nodiscard]] unsigned of(PartId id) const {
    const Part& part = liveness_.parts()[id];
    return part.bank == bank_ ? weigh_(part) : 0;
  }

  const Liveness& liveness_;
  Bank bank_;
  Weigh weigh_;
  Liveness::Set previous_;
  unsigned total_ = 0;
  std::vector<uint32_t> seen_;
  uint32_t visit_ = 0;
};

void record(Profile& profile, uint32_t& point, unsigned dwords) {
  point = dwords;
  profile.peak = std::max(profile.peak, dwords);
}

Room scratch_room(const Program& program, BlockId block, Bank bank) {
  Room room;
  if (bank == Bank::scalar) {
    const JumpScratch scratch = jump_scratch(program, block);
    room.after = scratch.padded();
    room.bulk.alignment = scratch.alignment;
  }
  return room;
}

} // namespace

Bulk program_bulk(const Liveness& liveness, Bank bank) {
  const Program& program = liveness.program();
  Bulk bulk;
  for (const Result& result : program.all_results) {
    if (result.value && result.bank == bank) {
      bulk.include(program.header.target, bank, result.size());
    }
  }
  for (const Operand& operand : program.all_operands) {
    if (!operand.is_undef() && operand.bank == bank) {
      bulk.include(program.header.target, bank, operand.size());
    }
  }
  for (uint32_t index = 0; index < liveness.parts().size(); ++index) {
    const Part& part = liveness.parts()[PartId(index)];
    if (part.bank == bank && part.size() != program[part.value].size) {
      bulk.include(program.header.target, bank, part.size());
    }
  }
  return bulk;
}

void measure_demand(const Liveness& liveness, Bank bank, Profile& demand) {
  const Program& program = liveness.program();
  demand.reset(program);
  LiveWeight live(liveness, bank, [](const Part& part) { return part.dwords(); });
  for (const BlockId block : liveness.layout().order()) {
    if (!is_in_graph(program, block, ir::graph_of(bank))) {
      continue;
    }
    live.enter(block);
    unsigned at_entry = live.total();
    for (const Instruction& instruction : program.body(block)) {
      const unsigned before = live.total();
      const auto change = live.step(instruction);
      if (instruction.opcode == Opcode::phi) {
        at_entry += change.written;
        continue;
      }
      record(demand, demand.at_instruction[program.index_of(instruction)],
             std::max(before + change.written_early,
                      before - change.dying + change.dying_late + change.written));
    }
    record(demand, demand.at_entry[block.index], at_entry);
  }
}

void measure_bound(const Liveness& liveness, Bank bank, Profile& bound) {
  const Program& program = liveness.program();
  const Parts& parts = liveness.parts();
  const Bulk bulk = program_bulk(liveness, bank);
  bound.reset(program);
  RoomMeter meter;
  LiveWeight live(liveness, bank, [](const Part& part) { return unsigned{part.padded}; });
  for (const BlockId block : liveness.layout().order()) {
    if (!is_in_graph(program, block, ir::graph_of(bank))) {
      continue;
    }
    live.enter(block);
    unsigned at_entry = live.total();
    for (const Instruction& instruction : program.body(block)) {
      const unsigned before = live.total();
      const unsigned bystanders = before - live.step(instruction).read;
      if (instruction.opcode == Opcode::phi) {
        at_entry += phi_room(program, parts, instruction, bank).after;
        continue;
      }
      const Room room = meter.measure(program, parts, instruction, bank);
      const bool idle = bystanders + room.before + room.after + room.during == 0;
      record(bound, bound.at_instruction[program.index_of(instruction)],
             idle ? 0 : room.file_size(bystanders, bulk));
    }
    const Room scratch = scratch_room(program, block, bank);
    record(bound, bound.at_entry[block.index],
           at_entry + scratch.after == 0 ? 0 : scratch.file_size(at_entry, bulk));
  }
}

Alone measure_alone(const Liveness& liveness, Bank bank) {
  const Program& program = liveness.program();
  Alone worst;
  const auto consider = [&](const Room& room, const Instruction& instruction) {
    if (const unsigned size = room.file_size(0, {}); size > worst.file_size) {
      worst = {size, program.index_of(instruction)};
    }
  };
  RoomMeter meter;
  for (const BlockId block : liveness.layout().order()) {
    // A phi that writes exec cannot go through memory, so all of a block's need room at once.
    Room entry = scratch_room(program, block, bank);
    for (const Instruction& instruction : program.body(block)) {
      if (instruction.opcode != Opcode::phi) {
        consider(meter.measure(program, liveness.parts(), instruction, bank, true), instruction);
        continue;
      }
      const Room room = phi_room(program, liveness.parts(), instruction, bank);
      consider(room, instruction);
      if (!program.results(instruction)[0].value) {
        entry.before += room.before;
        entry.bulk.include(room.bulk);
      }
    }
    consider(entry, program.body(block).front());
  }
  return worst;
}

} // namespace regproof::alloc
