#include "alloc/assign/place_without_moves.h"

#include "alloc/pressure/instruction_demand.h"

namespace regproof::alloc {

/// None if the instruction cannot read the operand from there.
inline Location MoveFreePlacer::place_as_it_lies(const Operand& operand,
                                                 const ir::Placement& placement,
                                                 const SubrangeSpan& span) const {
  const Location at = context_.registers.locate(span);
  if (placement.fixed) {
    return at == placement.fixed ? at : Location();
  }
  if (operand.bank == Bank::vector && operand.size() <= kDwordBytes) {
    return (placement.offsets >> at.byte_in_dword() & 1) != 0 ? at : Location();
  }
  return shape_of(context_.target(), operand, placement).allows(at) ? at : Location();
}

bool MoveFreePlacer::place_ordinary(const Instruction& instruction) {
  const Program& program = *context_.program;
  RegisterFile& state = context_.registers;
  const auto results = program.results(instruction);
  constexpr unsigned kNone = UINT32_MAX;
  unsigned roaming = kNone;
  unsigned flag = kNone;
  for (unsigned i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (ir::is_exec(result.at)) {
      continue;
    }
    const bool is_flag = result.placement.fixed == ir::kScc;
    if (!result.value || result.at || result.early_clobber || result.size() % kDwordBytes != 0 ||
        result.placement.tied != ir::kNoOperand || (result.placement.fixed && !is_flag) ||
        std::exchange(is_flag ? flag : roaming, i) != kNone) {
      return false;
    }
  }

  const auto spans = context_.subranges->operands(instruction);
  Location* const places = context_.assignment->operand_at.data() + instruction.first_operand;
  const Operand* const operands = program.operands(instruction).data();
  for (size_t i = 0; i < spans.size(); ++i) {
    const Operand& operand = operands[i];
    if (spans[i].count != 0) {
      if (operand.late_kill) {
        return false;
      }
      places[i] = place_as_it_lies(operand, operand.placement, spans[i]);
      if (!places[i]) {
        return false;
      }
    } else if (operand.is_constant() &&
               (operand.placement.in_register || operand.placement.fixed)) {
      return false;
    }
  }

  for (const SubrangeSpan& span : spans) {
    for_each_bit(span.dying, [&](unsigned k) { state.remove(span[k]); });
  }
  bool has_room = flag == kNone || !state.file(Bank::scalar).occupancy.busy()[ir::kScc.dword()];
  if (has_room && roaming != kNone) {
    const Request request = context_.request(instruction, roaming, 0);
    const Location at = preferred_place(instruction, roaming, request, false);
    has_room = static_cast<bool>(at);
    if (has_room) {
      context_.define(instruction, roaming, at);
    }
  }
  if (!has_room) {
    for (size_t i = 0; i < spans.size(); ++i) {
      for_each_bit(spans[i].dying, [&](unsigned k) {
        state.put(spans[i][k],
                  places[i] - spans[i].skip + context_.subranges->offset_in(spans[i], k));
      });
    }
  } else if (flag != kNone) {
    context_.define(instruction, flag, ir::kScc);
  }
  return has_room;
}

bool MoveFreePlacer::accept_operands(const Instruction& instruction, Assignment::FormChoice choice,
                                     BankSet banks) {
  const Program& program = *context_.program;
  const auto operands = program.operands(instruction);
  for (unsigned i = 0; i < operands.size(); ++i) {
    if (!banks[operands[i].bank]) {
      continue;
    }
    const unsigned source = operand_at_position(instruction, choice, i);
    const SubrangeSpan& span = context_.subranges->operands(instruction)[source];
    const ir::Placement& placement = program.operand_placement(instruction, choice.form, i);
    Location at;
    if (span.count != 0) {
      at = place_as_it_lies(operands[i], placement, span);
      if (!at) {
        return false;
      }
    } else if (operands[source].is_constant() && (placement.in_register || placement.fixed)) {
      return false;
    }
    context_.assignment->operand_at[instruction.first_operand + i] = at;
  }
  return true;
}

/// Frees what dies here, but for the parts that a late operand holds.
void MoveFreePlacer::release_dying(const Instruction& instruction, Assignment::FormChoice choice,
                                   BankSet banks) {
  const auto operands = context_.program->operands(instruction);
  const auto spans = context_.subranges->operands(instruction);
  const auto is_held = [&](SubrangeId part) {
    for (unsigned i = 0; i < operands.size(); ++i) {
      if (operands[i].late_kill &&
          spans[operand_at_position(instruction, choice, i)].overlaps({part.index, 0, 1, 0})) {
        return true;
      }
    }
    return false;
  };
  for (unsigned i = 0; i < spans.size(); ++i) {
    for_each_bit(banks[operands[i].bank] ? spans[i].dying : 0, [&](unsigned k) {
      const SubrangeId part = spans[i][k];
      if (!context_.registers[part]) {
        return;
      }
      released_.push_back({part, context_.registers[part]});
      if (!is_held(part)) {
        context_.registers.remove(part);
      }
    });
  }
}

void MoveFreePlacer::add_pending(const Instruction& instruction, BankSet banks, unsigned form) {
  const auto results = context_.program->results(instruction);
  for (unsigned i = 0; i < results.size(); ++i) {
    if (banks[results[i].bank] && context_.needs_place(instruction, i)) {
      pending_.push_back({&instruction, i, context_.request(instruction, i, form), {}});
    }
  }
}

bool MoveFreePlacer::reserve(Pending& pending, Location at) {
  if (!at) {
    return false;
  }
  RegisterFile::BankFile& file = context_.registers.file(pending.request.bank);
  const Stretch bytes = Stretch::of(at, pending.request.shape.size, pending.request.granule);
  if (!file.occupancy.is_free(bytes) ||
      (at != ir::kScc && !file.window.holds(at, pending.request.shape.size))) {
    return false;
  }
  file.occupancy.take(bytes);
  pending.at = at;
  return true;
}

/// Turns the reservations into definitions, or undoes the attempt.
bool MoveFreePlacer::finish(bool succeeded) {
  for (const Pending& pending : pending_) {
    if (pending.at) {
      context_.registers.file(pending.request.bank)
          .occupancy.free(
              Stretch::of(pending.at, pending.request.shape.size, pending.request.granule));
    }
  }
  for (const Released& released : released_) {
    if (succeeded) {
      context_.registers.remove(released.part);
    } else {
      context_.registers.put(released.part, released.at);
    }
  }
  for (const Pending& pending : pending_) {
    if (succeeded) {
      context_.define(*pending.instruction, pending.result, pending.at);
    }
  }
  pending_.clear();
  released_.clear();
  sources_.clear();
  return succeeded;
}

/// The one place that a clobber, or a fixed result, can have; else none.
Location MoveFreePlacer::forced_place(const Pending& pending, unsigned form) const {
  const Result& result = context_.program->results(*pending.instruction)[pending.result];
  return result.at
             ? result.at
             : context_.program->result_placement(*pending.instruction, form, pending.result).fixed;
}

inline Location MoveFreePlacer::preferred_place(const Instruction& instruction, unsigned result,
                                                const Request& request, bool picky) const {
  const RegisterChooser& chooser = context_.chooser;
  const Location wanted = chooser.wanted(request.value, request.offset);
  if (wanted && chooser.is_available(request, wanted)) {
    return wanted;
  }
  if (picky && chooser.in_group(request.value, request.offset)) {
    return {};
  }
  const uint8_t accumulator = context_.program->results(instruction)[result].prefer_operand;
  if (accumulator != ir::kNoOperand &&
      context_.program->operands(instruction)[accumulator].bank == request.bank) {
    const Location at = context_.assignment->operand_at[instruction.first_operand + accumulator];
    if (at && chooser.is_available(request, at) && !chooser.is_in_the_way(request, at)) {
      return at;
    }
  }
  return chooser.find_gap(request);
}

bool MoveFreePlacer::reserve_preferred(Pending& pending, bool picky) {
  return reserve(pending,
                 preferred_place(*pending.instruction, pending.result, pending.request, picky));
}

bool MoveFreePlacer::place(const Instruction& instruction, Assignment::FormChoice choice,
                           BankSet banks, bool picky) {
  if (!accept_operands(instruction, choice, banks)) {
    return false;
  }
  const Program& program = *context_.program;
  add_pending(instruction, banks, choice.form);

  // The operand that a result is tied to, unless that is `undef` and so binds nothing.
  const auto tie_of = [&](const Pending& pending) {
    const uint8_t tied = program.result_placement(instruction, choice.form, pending.result).tied;
    return tied != ir::kNoOperand && program.operands(instruction)[tied].is_undef() ? ir::kNoOperand
                                                                                    : tied;
  };
  const auto reserve_bound = [&](Pending& pending) {
    if (const uint8_t tied = tie_of(pending); tied != ir::kNoOperand) {
      const Location at = context_.assignment->operand_at[instruction.first_operand + tied];
      return at && context_.chooser.is_available(pending.request, at) && reserve(pending, at);
    }
    const Location forced = forced_place(pending, choice.form);
    return !forced || reserve(pending, forced);
  };
  const auto reserve_all = [&](bool early) {
    const auto is_due = [&](const Pending& pending) {
      return program.results(instruction)[pending.result].early_clobber == early;
    };
    return std::ranges::all_of(
               pending_,
               [&](Pending& pending) { return !is_due(pending) || reserve_bound(pending); }) &&
           std::ranges::all_of(pending_, [&](Pending& pending) {
             return !is_due(pending) || pending.at || reserve_preferred(pending, picky);
           });
  };

  // An early result is placed while the operands still hold their registers. One that is also tied
  // always fails here, and is left to the live-range splitter.
  if (!reserve_all(true)) {
    return finish(false);
  }
  release_dying(instruction, choice, banks);
  return finish(reserve_all(false));
}

/// Results that can save a move choose before any other takes a gap.
bool MoveFreePlacer::reserve_over_sources() {
  const RegisterChooser& chooser = context_.chooser;
  for (Pending& pending : pending_) {
    const auto sources = std::span(sources_).subspan(pending.first_source, pending.source_count);
    if (!pending.at) {
      reserve(pending, chooser.find_over_sources(pending.request, sources));
    }
  }
  return std::ranges::all_of(
      pending_, [&](Pending& pending) { return pending.at || reserve_preferred(pending, false); });
}

/// Whether each register that the result would find taken holds the right dword already.
bool MoveFreePlacer::may_share(const Pending& pending, Location at) const {
  const Request& request = pending.request;
  const RegisterFile& registers = context_.registers;
  const Subranges& subranges = *context_.subranges;
  if (!at || at.byte_in_dword() != 0 || !request.shape.allows(at) ||
      !registers.file(request.bank).window.holds(at, request.shape.size)) {
    return false;
  }
  const DwordNumbers& numbers = context_.coalescer->numbers();
  const Stretch bytes = Stretch::of(at, request.shape.size);
  bool agree = true;
  registers.for_each_resident(request.bank, bytes, [&](SubrangeId id) {
    const Subrange& part = subranges[id];
    const Stretch held = Stretch::of(registers[id], part.size());
    agree = agree && (held.first | held.end) % kDwordBytes == 0;
    for (unsigned reg = std::max(held.first_register(), bytes.first_register());
         agree && reg < std::min(held.end_register(), bytes.end_register()); ++reg) {
      agree =
          numbers.of(part.value, part.bytes.offset / kDwordBytes + reg - held.first_register()) ==
          numbers.of(request.value, request.offset / kDwordBytes + reg - at.dword());
    }
  });
  return agree;
}

/// Lays the one result of a copy-like operation over sources that live on, if that is its group's
/// place or saves the most moves.
bool MoveFreePlacer::place_over_equals(Pending& pending) {
  // Each part that leaves the file looks at all of them.
  constexpr size_t kMostGuests = 32;
  const Request& request = pending.request;
  if (!request.value || !context_.coalescer->numbers().has_copies(request.value) ||
      forced_place(pending, 0) ||
      context_.registers.file(request.bank).guests.size() >= kMostGuests) {
    return false;
  }
  const Location at = context_.chooser.find_over_sources(
      request, sources_, [&](Location place) { return may_share(pending, place); });
  if (!at || context_.chooser.is_available(request, at)) {
    return false;
  }
  const SubrangeSpan& span = context_.subranges->results(*pending.instruction)[pending.result];
  for (unsigned k = 0; k < span.count; ++k) {
    const Stretch bytes = Stretch::of(at + context_.subranges->offset_in(span, k),
                                      (*context_.subranges)[span[k]].size());
    if (!context_.registers.file(request.bank).occupancy.is_free(bytes)) {
      context_.registers.admit_as_guest(span[k]);
    }
  }
  context_.count(Path::share_lanes, request.bank, request.shape.size);
  context_.define(*pending.instruction, pending.result, at);
  pending_.clear();
  return true;
}

bool MoveFreePlacer::place_copy(const Instruction& instruction, BankSet banks) {
  add_pending(instruction, banks, 0);
  for (Pending& pending : pending_) {
    pending.first_source = static_cast<uint32_t>(sources_.size());
    context_.find_sources(instruction, pending.result, sources_);
    pending.source_count = static_cast<uint32_t>(sources_.size()) - pending.first_source;
  }
  const size_t known_fragments = context_.assignment->fragments.size();
  context_.record_sources(instruction, banks);
  release_dying(instruction, {}, banks);
  if (pending_.size() == 1 && place_over_equals(pending_[0])) {
    return finish(true);
  }
  place_to_clear_ = instruction.opcode == Opcode::create && !pending_.empty()
                        ? context_.chooser.find_worth_clearing(pending_[0].request, sources_)
                        : Location();
  const bool placed = !place_to_clear_ && std::ranges::all_of(pending_, [this](Pending& pending) {
    const Location forced = forced_place(pending, 0);
    return !forced || reserve(pending, forced);
  }) && reserve_over_sources();
  if (!placed) {
    context_.assignment->fragments.resize(known_fragments);
  }
  return finish(placed);
}

void MoveFreePlacer::add_phi_sources(const Liveness& liveness, BlockId block,
                                     const Instruction& phi) {
  const Program& program = *context_.program;
  const Bank bank = program.results(phi)[0].bank;
  const auto from = program.predecessors(block, ir::graph_of(bank));
  for (unsigned i = 0; i < from.size(); ++i) {
    const Operand& operand = program.operands(phi)[i];
    if (operand.bank != bank || liveness.layout().rank(from[i]) >= liveness.layout().rank(block)) {
      continue;
    }
    const Assignment::Snapshot snapshot = context_.assignment->for_phi(from[i], bank, bank);
    for_each_stretch_of(
        *context_.subranges, context_.subranges->operands(phi)[i], 0, operand.size(),
        [&](SubrangeId part, unsigned in_part, unsigned byte, unsigned size) {
          sources_.push_back({context_.assignment->locate(snapshot, part) + in_part,
                              static_cast<uint8_t>(byte), static_cast<uint8_t>(size)});
        });
  }
}

bool MoveFreePlacer::place_phis(const Liveness& liveness, BlockId block, Graph graph) {
  const Program& program = *context_.program;
  for (const Instruction& phi : phis_of(program, block)) {
    if (graph_of_phi(program, phi) == graph && context_.needs_place(phi, 0)) {
      const auto first_source = static_cast<uint32_t>(sources_.size());
      add_phi_sources(liveness, block, phi);
      pending_.push_back({&phi,
                          0,
                          context_.request(phi, 0, 0),
                          {},
                          first_source,
                          static_cast<uint32_t>(sources_.size()) - first_source});
    }
  }
  if (!reserve_over_sources()) {
    return finish(false);
  }
  const JumpScratch scratch = graph == Graph::linear ? jump_scratch(program, block) : JumpScratch{};
  if (scratch.size != 0) {
    const RegisterFile::BankFile& file = context_.registers.file(Bank::scalar);
    const auto reg = file.window.mask()
                         .without(file.occupancy.busy())
                         .starts(dwords_for(scratch.size), scratch.alignment)
                         .find(false, [](unsigned) { return true; });
    if (!reg) {
      return finish(false);
    }
    context_.assignment->blocks[block.index].jump_scratch = ir::sgpr(*reg);
  }
  return finish(true);
}

} // namespace regproof::alloc
