#include "alloc/tidy/passage_reader.h"

#include "alloc/pieces.h"

#include <numeric>

namespace regproof::alloc {
namespace {

bool is_vector(const ir::Access& access) {
  return AssignedProgram::is_vector(access);
}

/// One dword of the access, without its place.
Operand name_of(const ir::Access& access, unsigned dword) {
  Operand name;
  name.value = access.value;
  name.bytes = {access.value ? access.bytes.offset + dword * kDwordBytes : 0, kDwordBytes};
  return name;
}

} // namespace

bool AssignedProgram::suits_passage(const Instruction& instruction) const {
  const auto results = program->results(instruction);
  const auto operands = program->operands(instruction);
  const auto is_whole = [](const ir::Access& access) {
    return (access.at.byte() | access.size()) % kDwordBytes == 0;
  };
  const auto suits = [&](const ir::Access& access) {
    return !is_vector(access) ||
           (is_whole(access) && access.at.dword() + dwords_for(access.size()) <= registers);
  };
  if (std::ranges::none_of(results, is_vector) && std::ranges::none_of(operands, is_vector)) {
    return true;
  }
  if (!std::ranges::all_of(results, suits) || !std::ranges::all_of(operands, suits)) {
    return false;
  }
  if (moves_bytes(instruction.opcode)) {
    // An insert or an extract of whole dwords may still start within one.
    bool is_aligned = true;
    for_each_piece(*program, instruction, [&is_aligned](const Piece& piece) {
      is_aligned &= (piece.result_byte | piece.operand_byte) % kDwordBytes == 0;
    });
    return is_aligned && std::ranges::all_of(operands, is_whole);
  }
  const Instruction& model = constrained->instructions[models[program->index_of(instruction)]];
  for (unsigned i = 0; i < results.size(); ++i) {
    if (constrained->results(model)[i].early_clobber &&
        constrained->result_placement(model, instruction.chosen_form, i).tied != ir::kNoOperand) {
      return false;
    }
  }
  return true;
}

unsigned AssignedProgram::cells_of(const Instruction& instruction) const {
  const auto operands = program->operands(instruction);
  if (std::ranges::none_of(program->results(instruction), is_vector)) {
    return std::ranges::any_of(operands, is_vector) ? 1 : 0;
  }
  return moves_bytes(instruction.opcode) && std::ranges::all_of(operands, is_vector) &&
                 std::ranges::all_of(program->results(instruction), is_vector)
             ? 0
             : 2;
}

/// The number of excerpts if there is none.
size_t PassageReader::excerpt_ending(BlockId block) const {
  const auto found = std::ranges::lower_bound(excerpts_, block, {}, &Excerpt::block);
  return found != excerpts_.end() && found->block == block &&
                 found->end == (*assigned_->program)[block].end_instruction()
             ? static_cast<size_t>(found - excerpts_.begin())
             : excerpts_.size();
}

bool PassageReader::is_inner(size_t excerpt) const {
  const Program& program = *assigned_->program;
  const BlockId block = excerpts_[excerpt].block;
  const auto from = program.predecessors(block, Graph::logical);
  const auto phis = phis_of(program, block);
  return excerpts_[excerpt].first == program[block].first_instruction + phis.size() &&
         !from.empty() && from[0] < block &&
         std::ranges::all_of(
             from, [&](BlockId source) { return excerpt_ending(source) < excerpts_.size(); }) &&
         std::ranges::all_of(
             phis,
             [&](const Instruction& phi) {
               return !is_vector(program.results(phi)[0]) ||
                      (from.size() > 1 && assigned_->suits_passage(phi));
             });
}

Cell PassageReader::add_cell(BlockId block, uint32_t before, bool is_gap) {
  const auto cell = static_cast<Cell>(passage_->moments.size());
  passage_->moments.push_back(
      {static_cast<uint8_t>(std::min<uint32_t>(assigned_->layout->depth(block), UINT8_MAX))});
  passage_->gaps |= is_gap ? only(cell) : 0;
  origin_->before.push_back(before);
  excerpt_of_cell_.push_back(static_cast<uint8_t>(
      std::ranges::lower_bound(excerpts_, block, {}, &Excerpt::block) - excerpts_.begin()));
  grid_.insert(grid_.end(), state_.begin(), state_.end());
  return cell;
}

PassageReader::TokenId PassageReader::add_token(Cells birth) {
  tokens_.push_back({birth});
  return static_cast<TokenId>(tokens_.size() - 1);
}

void PassageReader::need(TokenId token, unsigned cell, const Operand& name) {
  needs_.push_back({token, static_cast<Cell>(cell), name});
}

/// Until the atoms are known, a lane has a token in place of one.
void PassageReader::pin(unsigned reg, unsigned cell) {
  const auto lane = static_cast<uint32_t>(passage_->lanes.size());
  passage_->lanes.push_back({only(cell), AtomId(holds(cell)[reg]),
                             AnchorId(static_cast<uint32_t>(passage_->anchors.size())), reg});
  passage_->anchors.push_back({lane, lane + 1, 0});
  need(holds(cell)[reg], cell);
}

/// Its moves only change what the registers hold. What it takes from elsewhere, it defines.
void PassageReader::read_copy(BlockId block, const Instruction& instruction) {
  const Program& program = *assigned_->program;
  const uint32_t index = program.index_of(instruction);
  origin_->dissolved.push_back(index);
  const size_t first_remnant = origin_->remnants.size();
  const size_t first_arrival = state_.size();
  for_each_piece(program, instruction, [&](const Piece& piece) {
    const Result to =
        slice(program.results(instruction)[piece.result], piece.result_byte, piece.size);
    const Operand from =
        slice(program.operands(instruction)[piece.operand], piece.operand_byte, piece.size);
    if (!is_vector(to)) {
      origin_->remnants.push_back({index, to, from, {}, 0});
      return;
    }
    for (unsigned byte = 0; byte < piece.size; byte += kDwordBytes) {
      if (is_vector(from)) {
        const TokenId token = state_[(from.at + byte).dword()];
        state_.push_back(static_cast<TokenId>((to.at + byte).dword()));
        state_.push_back(token);
      } else {
        origin_->remnants.push_back(
            {index, slice(to, byte, kDwordBytes), slice(from, byte, kDwordBytes), {}, 0});
      }
    }
  });
  for (size_t at = first_arrival; at < state_.size(); at += 2) {
    state_[state_[at]] = state_[at + 1];
  }
  state_.resize(first_arrival);
  if (origin_->remnants.size() == first_remnant) {
    return;
  }
  const auto written = static_cast<Cell>(add_cell(block, index, true) + 1);
  for (PassageOrigin::Remnant& remnant : std::span(origin_->remnants).subspan(first_remnant)) {
    if (is_vector(remnant.result)) {
      const TokenId token = state_[remnant.result.at.dword()] = add_token(only(written));
      remnant.atom = AtomId(token);
      remnant.cell = written;
      need(token, written, name_of(remnant.result, 0));
    }
  }
  add_cell(block, index, false);
}

/// Operands, then results. Wishes that are met, for an accumulator or a row, are kept like ties.
void PassageReader::list_touches(const Instruction& instruction, Cells read, Cells written) {
  Program& program = *assigned_->program;
  const Program& constrained = *assigned_->constrained;
  const Instruction& model =
      constrained.instructions[assigned_->models[program.index_of(instruction)]];
  touches_.clear();
  const auto add = [&](ir::Access& access, Cells cells, bool is_fixed) {
    const unsigned step =
        is_fixed ? 0 : program.header.target.alignment(Bank::vector, access.size());
    touches_.push_back(
        {is_vector(access) ? &access : nullptr, cells, static_cast<unsigned>(touches_.size()),
         static_cast<unsigned>(touches_.size()), step, is_fixed || access.size() > kDwordBytes});
  };
  const auto bind_last = [&](unsigned operand, Location at) {
    Touch& own = touches_.back();
    if (own.access != nullptr && touches_[operand].access != nullptr && own.access->at == at) {
      own.leader = touches_[operand].leader;
      Touch& leader = touches_[own.leader];
      leader.step = leader.step == 0 || own.step == 0 ? 0 : std::max(leader.step, own.step);
      leader.is_anchored = true;
    }
  };
  const auto operands = program.operands(instruction);
  for (unsigned i = 0; i < operands.size(); ++i) {
    add(operands[i], read | (constrained.operands(model)[i].late_kill ? written : 0),
        static_cast<bool>(constrained.operand_placement(model, instruction.chosen_form, i).fixed));
    if (i > model.row_from) {
      bind_last(i - 1, operands[i - 1].at + operands[i - 1].size());
    }
  }
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    const Result& wanted = constrained.results(model)[i];
    const ir::Placement& placement =
        constrained.result_placement(model, instruction.chosen_form, i);
    add(program.results(instruction)[i], written | (wanted.early_clobber ? read : 0),
        placement.fixed || wanted.at);
    touches_.back().is_anchored |= wanted.early_clobber;
    if (const uint8_t operand =
            placement.tied != ir::kNoOperand ? placement.tied : wanted.prefer_operand;
        operand != ir::kNoOperand) {
      bind_last(operand, operands[operand].at);
    }
  }
}

void PassageReader::read_instruction(BlockId block, const Instruction& instruction) {
  const uint32_t index = assigned_->program->index_of(instruction);
  const bool writes = assigned_->cells_of(instruction) == 2;
  const Cell read = add_cell(block, index, true);
  list_touches(instruction, only(read), writes ? only(read + 1U) : 0);
  for (const Touch& result : std::span(touches_).subspan(instruction.operand_count)) {
    for (unsigned k = 0; result.access != nullptr && k < dwords_for(result.access->size()); ++k) {
      const unsigned reg = result.access->at.dword() + k;
      state_[reg] = add_token(result.cells);
      holds(read)[reg] = has(result.cells, read) ? state_[reg] : holds(read)[reg];
    }
  }
  if (writes) {
    add_cell(block, index, false);
  }
  std::ranges::sort(touches_, {},
                    [](const Touch& touch) { return std::pair(touch.leader, touch.position); });
  const auto first_lane = static_cast<uint32_t>(passage_->lanes.size());
  const size_t first_anchor = passage_->anchors.size();
  const Touch* leader = nullptr;
  for (const Touch& touch : touches_) {
    if (touch.access == nullptr) {
      continue;
    }
    const auto lane = static_cast<uint32_t>(passage_->lanes.size());
    if (leader == nullptr || leader->leader != touch.leader) {
      leader = &touch;
      if (touch.is_anchored) {
        passage_->anchors.push_back({lane, lane, touch.step, first_lane});
      }
    }
    const unsigned last = end_of(touch.cells) - 1;
    const unsigned first_register = touch.access->at.dword();
    origin_->sites.push_back({&touch.access->at, leader->is_anchored ? LaneId(lane) : LaneId(),
                              AtomId(holds(last)[first_register]), static_cast<Cell>(last)});
    for (unsigned k = 0; k < dwords_for(touch.access->size()); ++k) {
      const TokenId token = holds(last)[first_register + k];
      need(token, last, name_of(*touch.access, k));
      if (leader->is_anchored) {
        passage_->lanes.push_back({touch.cells, AtomId(token),
                                   AnchorId(static_cast<uint32_t>(passage_->anchors.size() - 1)),
                                   first_register + k});
        ++passage_->anchors.back().end;
      }
    }
  }
  for (Passage::Anchor& anchor : std::span(passage_->anchors).subspan(first_anchor)) {
    anchor.end_rival = static_cast<uint32_t>(passage_->lanes.size());
  }
}

void PassageReader::read_excerpt(size_t index, const LiveAfter& live_after) {
  const Program& program = *assigned_->program;
  const Excerpt& excerpt = excerpts_[index];
  // Only an excerpt at the top of its block needs the first, and only one at the end the last.
  const ir::Block& block = program[excerpt.block];
  const bool is_inside = excerpt.end != block.end_instruction() && !spans_[index].is_inner;
  const PerLaneCode code =
      is_inside ? PerLaneCode{excerpt.first, excerpt.end} : per_lane_code(program, excerpt.block);
  std::iota(state_.begin(), state_.end(), static_cast<TokenId>(index * state_.size()));
  Span& span = spans_[index];
  span.top = add_cell(excerpt.block, code.first, false);
  for (const TokenId token : state_) {
    tokens_[token].birth = only(span.top);
  }
  for (uint32_t at = excerpt.first; at < excerpt.end; ++at) {
    const Instruction& instruction = program.instructions[at];
    if (!moves_bytes(instruction.opcode)) {
      if (assigned_->cells_of(instruction) != 0) {
        read_instruction(excerpt.block, instruction);
      }
    } else if (std::ranges::any_of(program.results(instruction), is_vector)) {
      read_copy(excerpt.block, instruction);
    }
  }
  span.end = add_cell(excerpt.block, std::min(excerpt.end, code.last), true);
  const auto pin_all = [&](const RegisterMask& live) {
    (live & RegisterMask::range(0, passage_->registers)).for_each([&](unsigned reg) {
      pin(reg, span.end);
    });
  };
  if (excerpt.end != block.end_instruction()) {
    pin_all(live_after(excerpt, {}));
    return;
  }
  for (const BlockId to : block.logical) {
    const auto found = std::ranges::lower_bound(excerpts_, to, {}, &Excerpt::block);
    if (found == excerpts_.end() || found->block != to ||
        !spans_[static_cast<size_t>(found - excerpts_.begin())].is_inner) {
      pin_all(live_after(excerpt, to));
    }
  }
}

/// Visits `(token, operand)` for each edge into the inner top whose token this is. Where a phi
/// reads no VGPR there is no token, and the operand is one dword of what it does read.
template <class Visit> void PassageReader::for_each_source(TokenId token, Visit visit) {
  const Program& program = *assigned_->program;
  const size_t excerpt = token / passage_->registers;
  const unsigned reg = token % passage_->registers;
  const auto phis = phis_of(program, excerpts_[excerpt].block);
  const auto phi = std::ranges::find_if(phis, [&](const Instruction& candidate) {
    const Result& result = program.results(candidate)[0];
    return is_vector(result) && ir::overlaps(result.at, result.size(), ir::vgpr(reg), 1);
  });
  const auto edges = passage_->edges_into(spans_[excerpt].top);
  for (size_t i = 0; i < edges.size(); ++i) {
    const Operand from =
        phi == phis.end()
            ? ir::bare<Operand>(ir::vgpr(reg), kDwordBytes)
            : slice(program.operands(*phi)[i],
                    (reg - program.results(*phi)[0].at.dword()) * kDwordBytes, kDwordBytes);
    visit(is_vector(from) ? holds(edges[i].from)[from.at.dword()] : kNoToken, from);
  }
}

PassageReader::TokenId PassageReader::original(TokenId token) const {
  while (token != kNoToken && tokens_[token].same_as != kNoToken) {
    token = tokens_[token].same_as;
  }
  return token;
}

/// Finds the tokens of inner tops that anything needs, and which of them are just another token.
void PassageReader::find_phis() {
  phis_.clear();
  const auto reach = [&](TokenId token, const Operand& = {}) {
    if (token != kNoToken && !std::exchange(tokens_[token].is_needed, true) &&
        (tokens_[token].birth & passage_->inner_tops) != 0) {
      phis_.push_back(token);
    }
  };
  for (const Need& needed : needs_) {
    reach(needed.token);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (size_t next = 0; next < phis_.size(); ++next) {
    for_each_source(phis_[next], reach);
  }
  std::ranges::sort(phis_);
  for (size_t known = 0; known != phis_.size();) {
    known = phis_.size();
    std::erase_if(phis_, [&](TokenId phi) {
      std::optional<TokenId> only_source;
      bool is_trivial = true;
      for_each_source(phi, [&](TokenId token, const Operand&) {
        if (const TokenId source = original(token); source != phi) {
          is_trivial = is_trivial && source != kNoToken && only_source.value_or(source) == source;
          only_source = source;
        }
      });
      tokens_[phi].same_as = is_trivial ? only_source.value_or(kNoToken) : kNoToken;
      return tokens_[phi].same_as != kNoToken;
    });
  }
}

AtomId PassageReader::atom_of(TokenId token) {
  token = original(token);
  if (!tokens_[token].atom) {
    tokens_[token].atom = AtomId(static_cast<uint32_t>(passage_->atoms.size()));
    passage_->atoms.push_back({.live = tokens_[token].birth, .birth = tokens_[token].birth});
    token_of_atom_.push_back(token);
    origin_->names.push_back(name_of({}, 0));
    origin_->foreign_sources.emplace_back();
  }
  return tokens_[token].atom;
}

/// From the cell back to the atom's birth, on every path.
void PassageReader::mark_live(AtomId id, unsigned cell) {
  Cells& live = passage_->atoms[id.index].live;
  for (Cells pending = only(cell); pending != 0;) {
    const unsigned end = end_of(pending);
    const unsigned top = spans_[excerpt_of_cell_[end - 1]].top;
    const Cells stretch = cells_in(top, end);
    pending &= ~stretch;
    if ((live & stretch) == 0) {
      for (const Passage::Edge& edge : passage_->edges_into(top)) {
        pending |= only(edge.from);
      }
    }
    live |= stretch & ~cells_before(end_of(live & stretch));
  }
}

/// What the passage is entered with is pinned, and each phi is an anchor.
void PassageReader::add_top_lanes() {
  for (size_t excerpt = 0; excerpt < spans_.size(); ++excerpt) {
    const Span& span = spans_[excerpt];
    const auto first_lane = static_cast<uint32_t>(passage_->lanes.size());
    const size_t first_anchor = passage_->anchors.size();
    for (unsigned reg = 0; reg < passage_->registers; ++reg) {
      if (const AtomId id = tokens_[excerpt * passage_->registers + reg].atom) {
        const auto lane = static_cast<uint32_t>(passage_->lanes.size());
        passage_->lanes.push_back(
            {only(span.top), id, AnchorId(static_cast<uint32_t>(passage_->anchors.size())), reg});
        passage_->anchors.push_back({lane, lane + 1, span.is_inner ? 1U : 0U, first_lane});
        passage_->atoms[id.index].lanes.emplace_back(lane);
      }
    }
    for (Passage::Anchor& anchor : std::span(passage_->anchors).subspan(first_anchor)) {
      anchor.end_rival = static_cast<uint32_t>(passage_->lanes.size());
    }
  }
}

void PassageReader::add_given() {
  const auto cells = static_cast<unsigned>(passage_->moments.size());
  for (unsigned reg = 0; reg < passage_->registers; ++reg) {
    for (unsigned first = 0, end = 0; first < cells; first = end) {
      const TokenId token = holds(first)[reg];
      while (end < cells && holds(end)[reg] == token) {
        ++end;
      }
      const AtomId id = tokens_[token].is_needed ? tokens_[original(token)].atom : AtomId();
      if (const Cells stay = id ? passage_->atoms[id.index].live & cells_in(first, end) : 0) {
        passage_->given.push_back({stay, id, reg});
      }
    }
  }
}

void PassageReader::read(const AssignedProgram& assigned, std::span<const Excerpt> excerpts,
                         const LiveAfter& live_after, Passage& passage, PassageOrigin& origin) {
  const Program& program = *assigned.program;
  assigned_ = &assigned;
  excerpts_ = excerpts;
  passage_ = &passage;
  origin_ = &origin;
  passage.clear();
  passage.registers = assigned.registers;
  origin = {};
  state_.resize(passage.registers);
  tokens_.assign(excerpts.size() * passage.registers, {});
  spans_.clear();
  excerpt_of_cell_.clear();
  grid_.clear();
  needs_.clear();
  token_of_atom_.clear();
  for (size_t index = 0; index < excerpts.size(); ++index) {
    spans_.push_back({0, 0, is_inner(index)});
  }
  for (size_t index = 0; index < excerpts.size(); ++index) {
    read_excerpt(index, live_after);
  }
  const uint8_t least = std::ranges::min(passage.moments, {}, &Passage::Moment::depth).depth;
  for (Passage::Moment& moment : passage.moments) {
    moment.depth = std::min(Passage::kDeepest, static_cast<uint8_t>(moment.depth - least));
  }
  for (size_t index = 0; index < excerpts.size(); ++index) {
    if (!spans_[index].is_inner) {
      continue;
    }
    const BlockId block = excerpts[index].block;
    Passage::Moment& top = passage.moments[spans_[index].top];
    passage.inner_tops |= only(spans_[index].top);
    origin.inner_tops.push_back({block, spans_[index].top});
    top.first_edge = static_cast<uint8_t>(passage.edges.size());
    const auto from = program.predecessors(block, Graph::logical);
    for (const BlockId source : from) {
      const Cell end = spans_[excerpt_ending(source)].end;
      passage.edges.push_back(
          {end, from.size() == 1 ? top.depth : std::min(top.depth, passage.moments[end].depth)});
    }
    top.end_edge = static_cast<uint8_t>(passage.edges.size());
    for (const Instruction& phi : phis_of(program, block)) {
      if (is_vector(program.results(phi)[0])) {
        origin.dissolved.push_back(program.index_of(phi));
      }
    }
  }

  find_phis();
  for (const Need& needed : needs_) {
    const AtomId id = atom_of(needed.token);
    mark_live(id, needed.cell);
    origin.names[id.index] = origin.names[id.index].value ? origin.names[id.index] : needed.name;
  }
  for (AtomId id(0); id.index < passage.atoms.size(); ++id.index) {
    const Cells birth = passage.atoms[id.index].birth;
    if ((birth & passage.inner_tops) == 0) {
      continue;
    }
    const Passage::Edge* edge = passage.edges_into(first_of(birth)).data();
    for_each_source(token_of_atom_[id.index], [&](TokenId token, const Operand& from) {
      const AtomId source = token == kNoToken ? AtomId() : atom_of(token);
      passage.atoms[id.index].sources.push_back(source);
      origin.foreign_sources[id.index].push_back(from);
      if (source) {
        mark_live(source, edge->from);
        passage.atoms[source.index].feeds.emplace_back(id, edge->from);
      }
      ++edge;
    });
  }
  const auto resolve = [this](AtomId& id) {
    id = id ? atom_of(static_cast<TokenId>(id.index)) : id;
  };
  const size_t known_lanes = passage.lanes.size();
  add_top_lanes();
  for (LaneId lane(0); lane.index < known_lanes; ++lane.index) {
    resolve(passage.lanes[lane.index].atom);
    passage.atoms[passage.lanes[lane.index].atom.index].lanes.push_back(lane);
  }
  for (PassageOrigin::Site& site : origin.sites) {
    resolve(site.atom);
  }
  for (PassageOrigin::Remnant& remnant : origin.remnants) {
    resolve(remnant.atom);
  }
  add_given();
}

} // namespace regproof::alloc
