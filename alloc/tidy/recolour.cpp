#include "alloc/tidy/recolour.h"

#include <ranges>

namespace regproof::alloc {
namespace {

constexpr size_t kStepsPerMove = 10;
/// On top of those, so that a few moves are searched well.
constexpr size_t kExtraSteps = 128;
/// Reading a passage takes about as long as this many steps.
constexpr size_t kLeastSteps = 16;
/// A program is thick with moves if it has one for this many instructions.
constexpr size_t kThickness = 12;

/// A program takes at most this many steps, and one more for each instruction.
constexpr size_t kMostSteps = 20'000;

/// In any other program, the moves that make room are searched if there are no more than this.
constexpr size_t kFewMoves = 12;

/// Dwords that a copy-like operation moves between VGPRs: all, or those of a value to itself.
size_t moves_of(const Program& program, const Instruction& instruction, bool counts_all) {
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  size_t moves = 0;
  unsigned byte = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Result& to = results[instruction.opcode == Opcode::copy ? i : 0];
    if (operands[i].at != to.at + byte && AssignedProgram::is_vector(operands[i]) &&
        (counts_all || operands[i].value == to.value)) {
      moves += dwords_for(operands[i].size());
    }
    byte += instruction.opcode == Opcode::create ? operands[i].size() : 0;
  }
  return moves;
}

void mark(RegisterMask& live, Location at, unsigned size) {
  for (unsigned reg = at.dword(); reg < dwords_for(at.byte() + size); ++reg) {
    live.set(reg, true);
  }
}

} // namespace

/// Emitting keeps the order of all that is not copy-like. No passage has a linear VGPR.
void Recolourer::find_models() {
  const Program& program = *assigned_.program;
  models_.assign(program.instructions.size(), 0);
  uint32_t model = 0;
  for (const Instruction& instruction : program.instructions) {
    if (!moves_bytes(instruction.opcode)) {
      while (moves_bytes(assigned_.constrained->instructions[model].opcode)) {
        ++model;
      }
      models_[program.index_of(instruction)] = model++;
    }
  }
  assigned_.models = models_;
  for (const Result& result : program.all_results) {
    if (result.bank == Bank::linear && result.at.space() == ir::Space::vgpr) {
      assigned_.registers = std::min(assigned_.registers, result.at.dword());
    }
  }
}

/// A passage ends where it is full, and before an instruction that does not suit one.
void Recolourer::cut(bool counts_all) {
  const Program& program = *assigned_.program;
  excerpts_.clear();
  candidates_.assign(1, {});
  const auto next_passage = [this] {
    const auto end = static_cast<uint32_t>(excerpts_.size());
    candidates_.push_back({end, end});
  };
  const auto next_excerpt = [this](BlockId block, uint32_t first) {
    excerpts_.push_back({block, first, first});
    ++candidates_.back().end;
    candidates_.back().cells += 2;
  };
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    if (!program.is_logical(block)) {
      continue;
    }
    if (candidates_.back().cells + 2 > kMaxCells) {
      next_passage();
    }
    const auto phis = phis_of(program, block);
    next_excerpt(block, program[block].first_instruction + static_cast<uint32_t>(phis.size()));
    for (const Instruction& instruction : program.body(block)) {
      const uint32_t index = program.index_of(instruction);
      if (instruction.opcode != Opcode::phi) {
        const bool suits = assigned_.suits_passage(instruction);
        const unsigned cells = assigned_.cells_of(instruction);
        if (!suits || candidates_.back().cells + cells > kMaxCells) {
          next_passage();
          next_excerpt(block, suits ? index : index + 1);
        }
        if (!suits) {
          continue;
        }
        candidates_.back().cells += cells;
        excerpts_.back().end = index + 1;
      }
      if (moves_bytes(instruction.opcode)) {
        candidates_.back().moves += moves_of(program, instruction, counts_all);
      }
    }
  }
}

RegisterMask Recolourer::live_on_edge(BlockId from, BlockId to) const {
  const Program& program = *assigned_.program;
  RegisterMask live;
  const Assignment::Snapshot exit = assignment_->blocks[from.index].exit[Graph::logical];
  liveness_->for_each(liveness_->live_in(to, Graph::logical), [&](SubrangeId part) {
    mark(live, assignment_->locate(exit, part), liveness_->subranges()[part].size());
  });
  const uint32_t edge = program.predecessor_index(to, Graph::logical, from);
  for (const Instruction& phi : phis_of(program, to)) {
    if (graph_of_phi(program, phi) == Graph::logical) {
      if (const Operand& read = program.operands(phi)[edge]; AssignedProgram::is_vector(read)) {
        mark(live, read.at, read.size());
      }
    }
  }
  return live;
}

/// A register that is partly live counts as live.
RegisterMask Recolourer::live_before(BlockId block, uint32_t instruction) {
  const Program& program = *assigned_.program;
  if (std::exchange(cursor_block_, block) != block) {
    cursor_ = program[block].end_instruction();
    live_ = {};
    for (const BlockId to : program[block].logical) {
      live_on_edge(block, to).for_each([this](unsigned reg) { live_.set(reg, true); });
    }
  }
  while (cursor_ > instruction) {
    const Instruction& passed = program.instructions[--cursor_];
    for (const Result& result : program.results(passed)) {
      if (AssignedProgram::is_vector(result)) {
        live_ = live_.without(RegisterMask::range(
            dwords_for(result.at.byte()), (result.at.byte() + result.size()) / kDwordBytes));
      }
    }
    for (const Operand& operand : program.operands(passed)) {
      if (AssignedProgram::is_vector(operand)) {
        mark(live_, operand.at, operand.size());
      }
    }
  }
  return live_;
}

void Recolourer::run(const Liveness& liveness, const Assignment& assignment, const Files& files,
                     Program& assigned, PathCounters& paths) {
  const auto count_moves = [&assigned](bool counts_all) {
    size_t moves = 0;
    for (const Instruction& instruction : assigned.instructions) {
      moves += moves_bytes(instruction.opcode) ? moves_of(assigned, instruction, counts_all) : 0;
    }
    return moves;
  };
  size_t moves = count_moves(true);
  const bool is_thorough = files.slots != 0 || moves * kThickness >= assigned.instructions.size();
  if (!is_thorough) {
    const bool made_room =
        std::ranges::count(assignment.moves, Bank::vector, &Assignment::InsertedMove::bank) != 0;
    moves = made_room ? count_moves(false) : 0;
  }
  if (moves == 0 || (!is_thorough && moves > kFewMoves)) {
    return;
  }
  // It takes more registers only where they cost no occupancy.
  const ir::Target& target = assigned.header.target;
  const unsigned registers = std::min(
      files.usable_vgprs(),
      target.largest_files(target.occupancy(assigned.header.usage.value().registers)).vgprs);
  liveness_ = &liveness;
  assignment_ = &assignment;
  assigned_ = {&assigned, &liveness.program(), {}, &liveness.layout(), registers};
  find_models();
  cut(is_thorough);
  cursor_block_ = {};
  writer_.reset(assigned);
  const size_t budget =
      std::min(kExtraSteps + kStepsPerMove * moves, kMostSteps + assigned.instructions.size());
  for (const Candidate& candidate : std::views::reverse(candidates_)) {
    const size_t steps = budget * candidate.moves / moves;
    if (steps < kLeastSteps) {
      continue;
    }
    reader_.read(
        assigned_, std::span(excerpts_).subspan(candidate.first, candidate.end - candidate.first),
        [this](const Excerpt& excerpt, BlockId to) {
          return to ? live_on_edge(excerpt.block, to) : live_before(excerpt.block, excerpt.end);
        },
        passage_, origin_);
    if (annealer_.improve(passage_, steps)) {
      const bool in_loop = liveness.layout().depth(excerpts_[candidate.first].block) != 0;
      paths.count(Path::recolour, Situation().with(Context::loop, in_loop));
      writer_.add(passage_, origin_, annealer_.routes());
    }
  }
  writer_.finish();
}

} // namespace regproof::alloc
