#include "alloc/tidy/redundant_moves.h"

namespace regproof::alloc {
namespace {

/// Below this a number is a serial. From here on it is a constant, in its low bits.
constexpr uint64_t kFirstConstant = uint64_t{1} << 63;

bool is_register(Location at) {
  return at.space() == ir::Space::sgpr || at.space() == ir::Space::vgpr;
}

} // namespace

inline void RedundantMoves::overwrite(Location at, unsigned size) {
  if (is_register(at)) {
    File& file = file_of(at);
    for (unsigned reg = at.dword(), end = dwords_for(at.byte() + size); reg < end; ++reg) {
      file.registers[reg].number = 0;
    }
  }
}

/// Whether every path here comes through the block, and from there on through swept blocks only.
bool RedundantMoves::reaches(BlockId block, Graph graph) {
  const Dominators& dominators = dominators_.of(graph);
  return layout_->rank(block) >= dominators.reentry(block_) && dominators.dominates(block, block_);
}

RedundantMoves::Number RedundantMoves::read(Location at) {
  File& file = file_of(at);
  Write& last = file.registers[at.dword()];
  if (last.number == 0 || last.epoch != file.epoch ||
      (last.block != block_ && !reaches(last.block, file.graph))) {
    last = {++next_number_, block_, file.epoch};
  }
  return last.number;
}

RedundantMoves::Number RedundantMoves::read(const Operand& operand, unsigned dword, Bank to) {
  if (operand.is_constant()) {
    return kFirstConstant | static_cast<uint32_t>(operand.constant >> (32 * dword));
  }
  const Number number = read(operand.at + dword * kDwordBytes);
  // Lanes that have left a loop keep the copy of a scalar that their own last trip made.
  return operand.bank == to || number >= kFirstConstant
             ? number
             : number | uint64_t{layout_->loop_of(block_).index + 2} << 40;
}

/// Returns whether the piece still moves anything.
bool RedundantMoves::pass_piece(Location to, Bank bank, Operand& operand) {
  if (operand.at == to) {
    return false;
  }
  const bool is_followed = bank != Bank::linear && !operand.is_undef() && !ir::is_exec(to) &&
                           !ir::is_exec(operand.at) &&
                           (to.byte() | operand.at.byte() | operand.size()) % kDwordBytes == 0;
  bool is_redundant = is_followed;
  const size_t first = arrivals_.size();
  for (unsigned dword = 0; dword < dwords_for(to.byte_in_dword() + operand.size()); ++dword) {
    const Location at = to - to.byte_in_dword() + dword * kDwordBytes;
    arrivals_.push_back({at, is_followed ? read(operand, dword, bank) : 0});
    is_redundant = is_redundant &&
                   file_of(at).registers[at.dword()].number == arrivals_.back().number &&
                   read(at) == arrivals_.back().number;
  }
  if (is_redundant) {
    paths_->count(Path::erase_redundant, Situation()
                                             .with(Context::loop, layout_->depth(block_) != 0)
                                             .with(Context::live_scc, to == ir::kScc));
    arrivals_.resize(first);
    const unsigned size = operand.size();
    if (!operand.value || operand.bank != bank) {
      operand = ir::bare<Operand>(to, size);
    }
    operand.at = to;
  }
  return !is_redundant && !operand.is_undef();
}

void RedundantMoves::pass_copy(const Instruction& instruction) {
  const auto results = program_->results(instruction);
  const auto operands = program_->operands(instruction);
  arrivals_.clear();
  unsigned byte = 0;
  unsigned scalar_moves = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Result& result = results[instruction.opcode == Opcode::copy ? i : 0];
    if (pass_piece(result.at + byte, result.bank, operands[i])) {
      const bool moves_sgpr = result.bank == Bank::scalar && operands[i].is_storage();
      scalar_moves += result.bank == Bank::linear ? 2U : (moves_sgpr ? 1U : 0U);
    }
    byte += instruction.opcode == Opcode::copy ? 0 : operands[i].size();
  }
  // A cycle, or a linear VGPR, takes scc or a dead SGPR to move, so those must stay dead.
  sgprs_.epoch += scalar_moves > 1 ? 1 : 0;
  for (const Arrival& arrival : arrivals_) {
    File& file = file_of(arrival.at);
    file.registers[arrival.at.dword()] = {arrival.number, block_, file.epoch};
  }
}

void RedundantMoves::pass_phi(const Instruction& phi) {
  const Result& result = program_->results(phi)[0];
  overwrite(result.at, result.size());
  if (result.bank != Bank::vector &&
      std::ranges::any_of(program_->operands(phi), [&](const Operand& operand) {
        return operand.is_storage() && operand.at != result.at;
      })) {
    ++sgprs_.epoch;
  }
}

void RedundantMoves::enter(BlockId block) {
  block_ = block;
  const auto from = program_->predecessors(block, Graph::linear);
  const Number scc = from.empty() ? 0 : scc_at_exit_[from[0].index];
  const bool all_agree =
      std::ranges::all_of(from, [&](BlockId source) { return scc_at_exit_[source.index] == scc; });
  sgprs_.registers[ir::kScc.dword()] = {all_agree ? scc : 0, block, sgprs_.epoch};
}

void RedundantMoves::erase(Program& assigned, const Layout& layout, bool has_whole_wave_vgprs,
                           PathCounters& paths) {
  program_ = &assigned;
  layout_ = &layout;
  paths_ = &paths;
  dominators_.reset(assigned, layout);
  sgprs_.registers = {};
  vgprs_.registers = {};
  next_number_ = 0;
  scc_at_exit_.assign(assigned.blocks.size(), 0);
  for (const BlockId block : layout.order()) {
    enter(block);
    vgprs_.epoch += has_whole_wave_vgprs ? 1 : 0;
    for (const Instruction& instruction : assigned.body(block)) {
      if (instruction.opcode == Opcode::phi) {
        pass_phi(instruction);
      } else if (instruction.opcode == Opcode::copy || instruction.opcode == Opcode::create) {
        pass_copy(instruction);
      } else {
        for (const Result& result : assigned.results(instruction)) {
          overwrite(result.at, result.size());
        }
        sgprs_.epoch += ir::is_copy_like(instruction.opcode) ? 1U : 0U;
      }
    }
    const Write& scc = sgprs_.registers[ir::kScc.dword()];
    scc_at_exit_[block.index] = scc.epoch == sgprs_.epoch ? scc.number : 0;
  }
}

} // namespace regproof::alloc
