#include "alloc/assign/usher.h"

namespace regproof::alloc {

Request Usher::request_for(SubrangeId part) const {
  const Subrange& moved = (*context_.subranges)[part];
  return {moved.bank,
          natural_shape(context_.target(), moved.bank, moved.size()),
          1,
          moved.value,
          moved.bytes.offset,
          {read_time(context_.step), context_.intervals->hull(part).end}};
}

bool Usher::is_at_home(SubrangeId part) const {
  const Subrange& resident = (*context_.subranges)[part];
  return context_.chooser.in_group(resident.value, resident.bytes.offset) ==
         context_.registers[part];
}

void Usher::make_way(const Instruction& instruction, const Result& member) {
  if ((*context_.coalescer)[member.value].leaves_early) {
    misplaced_.push_back(member.value);
  }
  const Location at = context_.chooser.begin(member.value, member.bytes.offset);
  if (at &&
      !context_.registers.file(member.bank).occupancy.is_free(Stretch::of(at, member.size()))) {
    clear(instruction, member, at);
  }
}

void Usher::clear(const Instruction& instruction, const Result& result, Location at) {
  RegisterFile& registers = context_.registers;
  RegisterFile::BankFile& file = registers.file(result.bank);
  const uint8_t tied = result.placement.tied;
  const ValueId source =
      tied == ir::kNoOperand ? ValueId() : context_.program->operands(instruction)[tied].value;
  if (result.bank == Bank::linear || result.placement.fixed || moves_bytes(instruction.opcode) ||
      (source && context_.coalescer->wishes()[source].leaves == Wishes::kNone) ||
      !file.window.holds(at, result.size())) {
    return;
  }
  const auto dies = [&](SubrangeId part) {
    return std::ranges::any_of(context_.subranges->operands(instruction), [&](const auto& span) {
      return part.index - span.first < span.count && span.dies(part.index - span.first);
    });
  };
  const Stretch wanted = Stretch::of(at, result.size());
  squatters_.clear();
  unsigned dwords = 0;
  bool may_move = true;
  registers.for_each_resident(result.bank, wanted, [&](SubrangeId part) {
    if (!dies(part)) {
      squatters_.push_back(part);
      dwords += (*context_.subranges)[part].dwords();
      may_move = may_move && std::ranges::count(moved_, part) == 0 &&
                 ((*context_.subranges)[part].value == source || !is_at_home(part));
    }
  });
  // A member that starts elsewhere has to move in later, and to evict these then.
  if (squatters_.empty() || !may_move || dwords > 2 * dwords_for(result.size())) {
    return;
  }
  const Occupancy before = file.occupancy;
  file.occupancy.take(wanted);
  gaps_.clear();
  for (const SubrangeId part : squatters_) {
    const Request request = request_for(part);
    const Location joined = context_.chooser.in_group(request.value, request.offset);
    const Location gap = joined && context_.chooser.is_available(request, joined)
                             ? joined
                             : context_.chooser.find_gap(request);
    if (!gap) {
      break;
    }
    file.occupancy.take(Stretch::of(gap, request.shape.size));
    gaps_.push_back(gap);
  }
  file.occupancy = before;
  if (gaps_.size() != squatters_.size()) {
    return;
  }
  context_.count(Path::make_way, result.bank, result.size());
  context_.chooser.note_eviction(result.bank);
  for (size_t i = 0; i < gaps_.size(); ++i) {
    move(instruction, Assignment::Purpose::make_way, squatters_[i], gaps_[i]);
    moved_.push_back(squatters_[i]);
  }
}

void Usher::move(const Instruction& before, Assignment::Purpose purpose, SubrangeId part,
                 Location to) {
  const Subrange& moved = (*context_.subranges)[part];
  context_.assignment->moves.push_back({context_.program->index_of(before), purpose, moved.bank,
                                        moved.value, moved.bytes, to, context_.registers[part], 0});
  context_.registers.remove(part);
  context_.registers.put(part, to);
}

/// Each destination is free when its turn comes, so the copy has no cycle and needs no scratch.
void Usher::move_misplaced(const Instruction& instruction) {
  for (const ValueId value : misplaced_) {
    const SubrangeSpan span = context_.subranges->of_value(value);
    for (unsigned k = 0; k < span.count; ++k) {
      const Request request = request_for(span[k]);
      const Location to = context_.chooser.in_group(value, request.offset);
      if (context_.registers[span[k]] && to && context_.chooser.is_available(request, to)) {
        move(instruction, Assignment::Purpose::bring_home, span[k], to);
      }
    }
  }
  misplaced_.clear();
}

/// Whether the part, which is in scc, cannot stay there through the block.
Usher::Fate Usher::fate_in(BlockId block, SubrangeId part) const {
  const Program& program = *context_.program;
  if (program.predecessors(block, Graph::linear).size() > 1 ||
      !context_.liveness->contains(context_.liveness->live_in(block, Graph::linear), part)) {
    return Fate::unknown;
  }
  for (const Instruction& instruction : program.body(block)) {
    if (std::ranges::any_of(context_.subranges->operands(instruction),
                            [&](const SubrangeSpan& span) {
                              return span.count != 0 && span[0] == part && span.dies(0);
                            })) {
      return Fate::unknown;
    }
    if (std::ranges::any_of(program.results(instruction), [](const Result& result) {
          return result.placement.fixed == ir::kScc || result.at == ir::kScc;
        })) {
      return Fate::evicted;
    }
  }
  return Fate::kept;
}

void Usher::save_scc_before(BlockId block, const Instruction& branch) {
  const SubrangeId part = context_.registers.file(Bank::scalar).resident[ir::kScc.byte()];
  if (!part) {
    return;
  }
  const Fate first = fate_in((*context_.program)[block].linear.blocks[0], part);
  const Fate second = fate_in((*context_.program)[block].linear.blocks[1], part);
  if (std::min(first, second) == Fate::unknown || std::max(first, second) != Fate::evicted) {
    return;
  }
  if (const Location gap = context_.chooser.find_gap(request_for(part))) {
    context_.count(Path::scc_eviction, Bank::scalar);
    move(branch, Assignment::Purpose::bring_home, part, gap);
  }
}

void Usher::make_way_ahead(const Layout::Loop& loop, Graph graph) {
  const Bank bank = graph == Graph::logical ? Bank::vector : Bank::scalar;
  RegisterFile& registers = context_.registers;
  const Timetable& timetable = registers.file(bank).timetable;
  const TimeSpan trip{read_time(loop.first_step), read_time(loop.end_step)};
  squatters_.clear();
  registers.for_each_resident(bank, [&](SubrangeId part) {
    const Subrange& resident = (*context_.subranges)[part];
    if (timetable.is_wanted(registers[part].dword(), resident.dwords(), trip) &&
        !is_at_home(part)) {
      squatters_.push_back(part);
    }
  });
  for (const SubrangeId part : squatters_) {
    const Request request = request_for(part);
    if (const Location gap = context_.chooser.find_gap(request);
        gap && !timetable.is_wanted(gap.dword(), dwords_for(request.shape.size), trip)) {
      registers.remove(part);
      registers.put(part, gap);
    }
  }
}

} // namespace regproof::alloc
