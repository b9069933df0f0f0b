#include "alloc/lower/liveness.h"

#include "alloc/ir/pieces.h"

#include <algorithm>

namespace regproof::alloc::lowering {
namespace {

using ir::BlockId;
using ir::Graph;
using ir::kDwordBytes;
using ir::Opcode;

bool is_register(ir::Location at) {
  return at.space() == ir::Space::sgpr || at.space() == ir::Space::vgpr;
}

ir::Source skip_bytes(ir::Source source, unsigned bytes, unsigned size) {
  if (source.at) {
    return {source.at + bytes};
  }
  const uint64_t bits = bytes < 8 ? source.constant >> (8 * bytes) : 0;
  return {{}, size < 8 ? bits & ((uint64_t{1} << (8 * size)) - 1) : bits};
}

} // namespace

void Liveness::compute(const ir::Program& program, unsigned vgprs) {
  program_ = &program;
  sink_ = nullptr;
  stride_ = LiveRegisters::words_for(vgprs);
  live_in_.assign(program.blocks.size() * stride_, 0);
  flags_.assign(program.blocks.size(), {});
  queue_.clear();
  moves_.clear();
  lane_vgprs_.reset();
  for (auto block = static_cast<uint32_t>(program.blocks.size()); block-- > 0;) {
    settle_from(block);
  }
}

/// Brings the blocks from `first` on to their fixpoint, given that those after it were at theirs. A
/// block is walked again only when a successor has gained a register, which bounds the work by the
/// size of the register files for each instruction.
void Liveness::settle_from(uint32_t first) {
  queue_.push_back(first);
  while (!queue_.empty()) {
    std::ranges::pop_heap(queue_);
    const BlockId block(queue_.back());
    queue_.pop_back();
    walk(block);
    flags_[block.index] = {.has_copies = saw_copy_};

    uint64_t gained = 0;
    const std::span<uint64_t> known = live_in(block);
    for (size_t i = 0; i < stride_; ++i) {
      gained |= live_.words[i] & ~known[i];
      known[i] |= live_.words[i];
    }
    if (gained == 0) {
      continue;
    }
    for (const Graph graph : {Graph::linear, Graph::logical}) {
      for (const BlockId predecessor : program_->predecessors(block, graph)) {
        if (predecessor.index >= first && !flags_[predecessor.index].queued) {
          flags_[predecessor.index].queued = true;
          queue_.push_back(predecessor.index);
          std::ranges::push_heap(queue_);
        }
      }
    }
  }
}

void Liveness::report_copies(CopySink& sink) {
  sink_ = &sink;
  for (auto block = static_cast<uint32_t>(flags_.size()); block-- > 0;) {
    if (flags_[block].has_copies) {
      walk(BlockId(block));
    }
  }
  sink_ = nullptr;
}

std::span<uint64_t> Liveness::live_in(BlockId block) {
  return {live_in_.data() + block.index * stride_, stride_};
}

bool Liveness::has_phis(BlockId block) const {
  return program_->instructions[(*program_)[block].first_instruction].opcode == Opcode::phi;
}

/// Leaves in `live_` what is live after the phis of the block.
void Liveness::walk(BlockId block) {
  const ir::Program& program = *program_;
  const ir::Block& edges = program[block];
  const auto body = program.body(block);
  saw_copy_ = false;
  leave_by_edges(block);
  pass_instruction(body.back());

  const uint32_t terminator = edges.end_instruction() - 1;
  if (edges.linear.size() == 1 && has_phis(edges.linear.blocks[0])) {
    pass_phis(block, edges.linear.blocks[0], Graph::linear, {terminator}, live_);
  }
  const ir::Instruction* lanes_end = nullptr;
  if (edges.logical.size() == 1 && has_phis(edges.logical.blocks[0])) {
    const auto marker = std::ranges::find(body, Opcode::lanes_end, &ir::Instruction::opcode);
    lanes_end = marker == body.end() ? &body.back() : &*marker;
  }

  for (size_t i = body.size(); i-- > 0 && body[i].opcode != Opcode::phi;) {
    const ir::Instruction& instruction = body[i];
    if (ir::is_copy_like(instruction.opcode)) {
      pass_copy_like(instruction);
    } else if (i + 1 != body.size()) {
      pass_instruction(instruction);
    }
    if (&instruction == lanes_end) {
      pass_phis(block, edges.logical.blocks[0], Graph::logical, {program.index_of(instruction)},
                live_);
    }
  }
}

/// Sets `live_` to what is live after the terminator. Phis that run inside the block are still to
/// be passed, and those that run on its edges have been.
void Liveness::leave_by_edges(BlockId block) {
  const ir::Block& edges = (*program_)[block];
  const bool branches = edges.linear.size() == 2;
  const auto lanes_branch_to = [&](BlockId successor) {
    return edges.logical.size() == 2 && edges.logical.contains(successor);
  };
  live_ = {};
  for (const BlockId successor : edges.logical) {
    if (!(branches && edges.linear.contains(successor) && lanes_branch_to(successor) &&
          has_phis(successor))) {
      merge(successor, Graph::logical, live_);
    }
  }
  for (unsigned i = edges.linear.size(); i-- > 0;) {
    const BlockId successor = edges.linear.blocks[i];
    if (!branches || !has_phis(successor)) {
      merge(successor, Graph::linear, live_);
      continue;
    }
    const Site site{edges.end_instruction() - 1,
                    i == 0 ? Site::Kind::on_first_edge : Site::Kind::on_second_edge};
    LiveRegisters on_edge;
    merge(successor, Graph::linear, on_edge);
    pass_phis(block, successor, Graph::linear, site, on_edge);
    if (lanes_branch_to(successor)) {
      merge(successor, Graph::logical, on_edge);
      pass_phis(block, successor, Graph::logical, site, on_edge);
    }
    for (size_t word = 0; word < stride_; ++word) {
      live_.words[word] |= on_edge.words[word];
    }
  }
}

void Liveness::merge(BlockId successor, Graph graph, LiveRegisters& live) {
  const std::span<const uint64_t> words = live_in(successor);
  const bool linear = graph == Graph::linear;
  const size_t end = linear ? LiveRegisters::kLinearWords : stride_;
  for (size_t i = linear ? 0 : LiveRegisters::kLinearWords; i < end; ++i) {
    live.words[i] |= words[i];
  }
}

void Liveness::pass_phis(BlockId from, BlockId to, Graph graph, Site site, LiveRegisters& live) {
  const ir::Program& program = *program_;
  const uint32_t position = program.predecessor_index(to, graph, from);
  for (const ir::Instruction& phi : program.body(to)) {
    if (phi.opcode != Opcode::phi) {
      break;
    }
    const ir::Result& result = program.results(phi).front();
    if (ir::graph_of(result.bank) == graph) {
      add_move(result, 0, program.operands(phi)[position], 0, result.size());
    }
  }
  pass_moves(site, program[to].first_instruction, live);
}

void Liveness::pass_instruction(const ir::Instruction& instruction) {
  for (const ir::Result& result : program_->results(instruction)) {
    live_.remove(result.at, result.size(), result.bank);
  }
  for (const ir::Operand& operand : program_->operands(instruction)) {
    live_.add(operand.at, operand.size(), operand.bank);
  }
}

void Liveness::pass_copy_like(const ir::Instruction& instruction) {
  if (instruction.opcode == Opcode::spill || instruction.opcode == Opcode::reload) {
    pass_spill_or_reload(instruction);
    return;
  }
  const auto results = program_->results(instruction);
  const auto operands = program_->operands(instruction);
  ir::for_each_piece(*program_, instruction, [&](const ir::Piece& piece) {
    add_move(results[piece.result], piece.result_byte, operands[piece.operand], piece.operand_byte,
             piece.size);
  });
  const uint32_t index = program_->index_of(instruction);
  pass_moves({index}, index, live_);
}

void Liveness::pass_spill_or_reload(const ir::Instruction& instruction) {
  saw_copy_ = true;
  if (sink_ != nullptr) {
    sink_->spill_or_reload(instruction, live_);
  }
  const auto note_lanes = [this](const auto& accesses) {
    for (const ir::Access& access : accesses) {
      if (access.at.space() == ir::Space::lane) {
        lane_vgprs_.set(access.at.dword() / ir::kLanesPerVgpr % ir::kMaxVgprs);
      }
    }
  };
  note_lanes(program_->results(instruction));
  note_lanes(program_->operands(instruction));
  pass_instruction(instruction);
}

void Liveness::add_move(const ir::Result& result, unsigned result_byte, const ir::Operand& operand,
                        unsigned operand_byte, unsigned size) {
  const ir::Location to = result.at + result_byte;
  if (operand.at && to == operand.at + operand_byte) {
    return;
  }
  if (operand.is_undef() && !is_register(to)) {
    return;
  }
  require(is_register(to) && (is_register(operand.at) || !operand.is_storage()),
          "only spills and reloads move to or from memory");
  const ir::Source from = skip_bytes({operand.at, operand.constant}, operand_byte, size);
  moves_.push_back({{to, from, static_cast<uint8_t>(size), result.bank == ir::Bank::linear},
                    result.bank,
                    operand.bank,
                    operand.is_undef()});
}

/// Adds an entry for each run of live bytes that the move writes.
void Liveness::add_live_entries(const Move& move, const LiveRegisters& live) {
  const ir::CopyEntry& whole = move.entry;
  const unsigned step = move.to_bank == ir::Bank::vector ? 1 : kDwordBytes;
  for (unsigned first = 0; first < whole.size; first += step) {
    unsigned end = first;
    while (end < whole.size && live.contains(whole.to + end, move.to_bank)) {
      end += step;
    }
    if (end != first) {
      entries_.push_back({whole.to + first, skip_bytes(whole.from, first, end - first),
                          static_cast<uint8_t>(end - first), whole.whole_wave});
      source_banks_.push_back(move.from_bank);
      first = end;
    }
  }
}

/// Passes backwards over the parallel copy in `moves_`, and empties that.
void Liveness::pass_moves(Site site, uint32_t origin, LiveRegisters& live) {
  if (moves_.empty()) {
    return;
  }
  entries_.clear();
  source_banks_.clear();
  for (const Move& move : moves_) {
    if (!move.undefined) {
      add_live_entries(move, live);
    }
  }
  // Bytes that become undefined are as good as dead.
  for (const Move& move : moves_) {
    live.remove(move.entry.to, move.entry.size, move.to_bank);
  }
  moves_.clear();
  saw_copy_ |= !entries_.empty();
  if (sink_ != nullptr && !entries_.empty()) {
    sink_->parallel_copy(site, origin, entries_, live);
  }
  for (size_t i = 0; i < entries_.size(); ++i) {
    live.add(entries_[i].from.at, entries_[i].size, source_banks_[i]);
  }
}

} // namespace regproof::alloc::lowering
