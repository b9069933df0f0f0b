#include "alloc/assign/emit.h"

#include "alloc/assign/place_without_moves.h"
#include "alloc/pieces.h"

#include <bitset>

namespace regproof::alloc {
namespace {

/// The spiller puts its lanes just below the limit, but the file may end sooner.
Location relocated(Location at, const ir::Header& header, const Files& files) {
  if (at.space() != ir::Space::lane) {
    return at;
  }
  return at - (header.limits().vgprs - files.size.vgprs) * ir::kLanesPerVgpr * kDwordBytes;
}

} // namespace

void Emitter::run(const Liveness& liveness, const Assignment& assignment, const Files& files,
                  Program& out, PathCounters& paths) {
  liveness_ = &liveness;
  program_ = &liveness.program();
  assignment_ = &assignment;
  paths_ = &paths;
  files_ = files;
  out_ = &out;
  used_ = {};
  next_move_ = 0;
  out.start_from(*program_);
  out.blocks.reserve(program_->blocks.size());
  out.instructions.reserve(program_->instructions.size() + assignment.moves.size());
  out.all_results.reserve(program_->all_results.size() + 2 * assignment.moves.size());
  out.all_operands.reserve(program_->all_operands.size() + 2 * assignment.moves.size());

  for (uint32_t index = 0; index < program_->blocks.size(); ++index) {
    const BlockId block(index);
    add_twin_block(out, (*program_)[block]);
    for (const Graph graph : kGraphs) {
      emit_reconciling_phis(block, graph);
    }
    for (const Instruction& instruction : program_->body(block)) {
      if (next_move_ < assignment.moves.size() &&
          assignment.moves[next_move_].before == program_->index_of(instruction)) {
        emit_moves(program_->index_of(instruction));
      }
      if (instruction.opcode == Opcode::phi) {
        emit_phi(block, instruction);
      } else if (!moves_bytes(instruction.opcode) || is_intact(instruction)) {
        emit_plain(block, instruction);
      } else {
        emit_in_pieces(instruction);
      }
    }
  }
  out.link();
  for (const Result& result : out.all_results) {
    note_use(result.at, result.size());
  }
  if (files.frame) {
    note_use(files.frame, kDwordBytes * out.header.target.info().frame_sgprs);
  }
  out.header.stage = ir::Stage::assigned;
  out.header.usage = ir::Usage{used_, files.slots, files.frame};
}

void Emitter::note_use(Location at, unsigned size) {
  const unsigned end = dwords_for(at.byte() + size);
  if (at.space() == ir::Space::vgpr) {
    used_.vgprs = std::max(used_.vgprs, end);
  } else if (at.space() == ir::Space::sgpr && at < ir::kVcc) {
    used_.sgprs = std::max(used_.sgprs, std::min(end, ir::kVcc.dword()));
  } else if (at.space() == ir::Space::lane) {
    used_.vgprs = files_.size.vgprs;
  }
}

/// Fills in a blank access, without the constraints, which an output need not repeat.
inline void Emitter::place(ir::Access& blank, const ir::Access& access, Location at) const {
  blank.value = access.value;
  blank.at = at ? at : relocated(access.at, program_->header, files_);
  blank.bytes = access.bytes;
  blank.bank = access.bank;
}

inline void Emitter::place_operand(Operand& blank, const Operand& operand, Location at) const {
  place(blank, operand, at);
  if (!blank.at) {
    blank.kind = operand.kind;
    blank.constant = operand.constant;
  }
}

void Emitter::add_result(const Result& result, Location at) {
  place(out_->add_result({}), result, at);
}

void Emitter::add_operand(const Operand& operand, Location at) {
  place_operand(out_->add_operand({}), operand, at);
}

void Emitter::emit_reconciling_phis(BlockId block, Graph graph) {
  const Assignment& assignment = *assignment_;
  const Assignment::Snapshot entry = assignment.blocks[block.index].entry[graph];
  const auto from = program_->predecessors(block, graph);
  suspects_.clear();
  bool differs = false;
  const auto suspect = [&](Assignment::Snapshot snapshot) {
    for (const Assignment::Displaced& displaced : assignment[snapshot]) {
      suspects_.push_back(displaced.part);
    }
  };
  for (const BlockId source : from) {
    if (const Assignment::Snapshot exit = assignment.blocks[source.index].exit[graph];
        exit != entry) {
      differs = true;
      suspect(exit);
    }
  }
  if (!differs) {
    return;
  }
  suspect(entry);
  std::ranges::sort(suspects_);
  suspects_.erase(std::ranges::unique(suspects_).begin(), suspects_.end());

  // Parts may share registers, and none must be written twice.
  PerBank<Occupancy> written;
  for (const SubrangeId part : suspects_) {
    const Location to = assignment.locate(entry, part);
    const auto left_at = [&](BlockId source) {
      return assignment.locate(assignment.blocks[source.index].exit[graph], part);
    };
    if (!liveness_->contains(liveness_->live_in(block, graph), part) ||
        std::ranges::all_of(from, [&](BlockId source) { return left_at(source) == to; })) {
      continue;
    }
    const auto whole = liveness_->subranges().access<Result>(part);
    const Layout& layout = liveness_->layout();
    paths_->count(Path::edge_move, Situation::at_top(layout.is_header(block))
                                       .about(whole)
                                       .with(Context::loop, layout.depth(block) != 0)
                                       .with(Context::live_scc, to == ir::kScc));
    written[whole.bank].for_each_free_run(Stretch::of(to, whole.size()), [&](Stretch run) {
      const unsigned byte = run.first - to.byte();
      out_->add_instruction(Opcode::phi);
      add_result(slice(whole, byte, run.end - run.first), to + byte);
      for (const BlockId source : from) {
        add_operand(slice(liveness_->subranges().access<Operand>(part), byte, run.end - run.first),
                    left_at(source) + byte);
      }
    });
    written[whole.bank].take(Stretch::of(to, whole.size()));
  }
}

void Emitter::emit_phi(BlockId block, const Instruction& phi) {
  const Subranges& subranges = liveness_->subranges();
  const Result& result = program_->results(phi)[0];
  const Location to = assignment_->result_at[phi.first_result];
  if (result.value && !to) {
    return;
  }
  const auto operands = program_->operands(phi);
  const auto from = program_->predecessors(block, ir::graph_of(result.bank));
  const auto place_of = [&](unsigned operand, unsigned byte) {
    Location at;
    for_each_stretch_of(subranges, subranges.operands(phi)[operand], byte, 1,
                        [&](SubrangeId part, unsigned in_part, unsigned, unsigned) {
                          at = assignment_->locate(assignment_->for_phi(from[operand], result.bank,
                                                                        subranges[part].bank),
                                                   part) +
                               in_part;
                        });
    return at;
  };

  // Where an operand does not lie in one piece, the phi is cut in two.
  std::bitset<ir::kMaxValueBytes + 1> cuts;
  for (unsigned i = 0; i < operands.size(); ++i) {
    const SubrangeSpan& span = subranges.operands(phi)[i];
    for (unsigned k = 1; k < span.count; ++k) {
      const unsigned byte = subranges.offset_in(span, k) - span.skip;
      cuts[byte] = cuts[byte] || place_of(i, byte) != place_of(i, byte - 1) + 1;
    }
  }
  for (unsigned first = 0, end = 0; first < result.size(); first = end) {
    end = cuts.any() ? first + 1 : result.size();
    while (end < result.size() && !cuts[end]) {
      ++end;
    }
    out_->add_instruction(Opcode::phi, cuts.any() ? ir::StableId() : phi.id);
    add_result(slice(result, first, end - first), to ? to + first : Location());
    for (unsigned i = 0; i < operands.size(); ++i) {
      add_operand(slice(operands[i], first, end - first), place_of(i, first));
    }
  }
}

void Emitter::emit_moves(uint32_t instruction) {
  const std::vector<Assignment::InsertedMove>& moves = assignment_->moves;
  for (const size_t first = next_move_;
       next_move_ < moves.size() && moves[next_move_].before == instruction; ++next_move_) {
    const Assignment::InsertedMove& move = moves[next_move_];
    if (next_move_ == first || move.purpose != moves[next_move_ - 1].purpose) {
      out_->add_instruction(Opcode::copy);
    }
    Result result;
    Operand operand = move.from ? Operand() : ir::constant_operand(move.constant, move.bytes.size);
    result.value = operand.value = move.value;
    result.bytes = operand.bytes = move.bytes;
    result.bank = operand.bank = move.bank;
    add_result(result, move.to);
    add_operand(operand, move.from);
  }
}

inline void Emitter::emit_plain(BlockId block, const Instruction& instruction) {
  const Assignment::FormChoice choice = assignment_->choices[program_->index_of(instruction)];
  ++out_->blocks.back().instruction_count;
  Instruction& added = out_->instructions.emplace_back();
  added.id = instruction.id;
  added.name = instruction.name;
  added.first_result = static_cast<uint32_t>(out_->all_results.size());
  added.first_operand = static_cast<uint32_t>(out_->all_operands.size());
  added.operand_count = instruction.operand_count;
  added.result_count = instruction.result_count;
  added.opcode = instruction.opcode;
  added.chosen_form = choice.form;
  added.byte_offset = instruction.byte_offset;
  const Location* at =
      instruction.opcode == Opcode::jump
          ? &assignment_->blocks[(*program_)[block].linear.blocks[0].index].jump_scratch
          : assignment_->result_at.data() + instruction.first_result;
  for (const Result& result : program_->results(instruction)) {
    place(out_->all_results.emplace_back(), result, *at++);
  }
  at = assignment_->operand_at.data() + instruction.first_operand;
  for (const Operand& operand : program_->operands(instruction)) {
    place_operand(out_->all_operands.emplace_back(), operand, *at++);
  }
  if (choice.commuted) {
    for (const unsigned i : {instruction.commute_a, instruction.commute_b}) {
      place_operand(out_->operands(added)[i] = {},
                    program_->operands(instruction)[operand_at_position(instruction, choice, i)],
                    assignment_->operand_at[instruction.first_operand + i]);
    }
  }
}

/// Whether every result has a place, and every operand lies in one piece.
bool Emitter::is_intact(const Instruction& instruction) const {
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    if (program_->results(instruction)[i].value &&
        !assignment_->result_at[instruction.first_result + i]) {
      return false;
    }
  }
  for (unsigned i = 0; i < instruction.operand_count; ++i) {
    if (program_->operands(instruction)[i].value &&
        !assignment_->operand_at[instruction.first_operand + i]) {
      return false;
    }
  }
  return true;
}

void Emitter::emit_in_pieces(const Instruction& instruction) {
  const Subranges& subranges = liveness_->subranges();
  bool started = false;
  for_each_piece(*program_, instruction, [&](const Piece& piece) {
    const Result& result = program_->results(instruction)[piece.result];
    const Location to = assignment_->result_at[instruction.first_result + piece.result];
    if (result.value && !to) {
      return;
    }
    const auto add_entry = [&](unsigned operand_byte, unsigned size, Location from) {
      if (!std::exchange(started, true)) {
        out_->add_instruction(Opcode::copy).name = instruction.name;
      }
      const unsigned byte = piece.result_byte + operand_byte - piece.operand_byte;
      add_result(slice(result, byte, size), to ? to + byte : Location());
      add_operand(slice(program_->operands(instruction)[piece.operand], operand_byte, size), from);
    };
    const uint32_t operand = instruction.first_operand + piece.operand;
    const Location whole = assignment_->operand_at[operand];
    const SubrangeSpan& span = subranges.operands(instruction)[piece.operand];
    if (whole || span.count == 0) {
      add_entry(piece.operand_byte, piece.size, whole ? whole + piece.operand_byte : Location());
      return;
    }
    const auto fragments = std::ranges::lower_bound(assignment_->fragments, operand, {},
                                                    &Assignment::Fragment::operand);
    for_each_stretch_of(subranges, span, piece.operand_byte, piece.size,
                        [&](SubrangeId part, unsigned in_part, unsigned byte, unsigned size) {
                          add_entry(byte, size, fragments[part.index - span.first].at + in_part);
                        });
  });
}

} // namespace regproof::alloc
