#include "verifier/check/moves.h"

#include "verifier/check/copy_meaning.h"
#include "verifier/check/pairing.h"

#include <algorithm>

namespace regproof::verifier {
namespace {

using ir::Location;
using ir::Opcode;

/// One piece of a copy or one operand of a phi.
struct CountedMove {
  const ir::Result& result;
  const ir::Operand& operand;
  unsigned result_byte;
  unsigned operand_byte;
  unsigned size;
  uint64_t weight;

  /// A result without a location is taken to start a register.
  [[nodiscard]] unsigned dwords() const {
    return ir::dwords_for((result.at.byte() + result_byte) % ir::kDwordBytes + size);
  }
};

/// By block, from the loops of the linear graph.
std::vector<uint64_t> weights_of(const ir::Program& program) {
  constexpr uint64_t kTrips = 8;
  constexpr uint64_t kHeaviest = uint64_t{1} << 30; // Ten loops, so that no sum overflows.
  checking::FlowGraph graph;
  graph.reset(static_cast<uint32_t>(program.blocks.size()));
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    for (const ir::BlockId successor : program.blocks[block].linear) {
      graph.add_edge(block, successor.index);
    }
  }
  graph.analyse();
  graph.find_loops();
  std::vector<uint64_t> weights(program.blocks.size(), 1);
  for (const checking::Node block : graph.order()) {
    const bool is_header = graph.loop_of(block) == block;
    const checking::Node around = is_header ? graph.outer_loop(block) : graph.loop_of(block);
    weights[block] = std::min(kHeaviest, (around == checking::kNone ? 1 : weights[around]) *
                                             (is_header ? kTrips : 1));
  }
  return weights;
}

template <class Visit>
void for_each_move(const ir::Program& program, ir::BlockId block,
                   const ir::Instruction& instruction, std::span<const uint64_t> weights,
                   Visit visit) {
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  if (instruction.opcode == Opcode::phi) {
    const auto from = program.predecessors(block, graph_of(results[0].bank));
    for (size_t i = 0; i < operands.size(); ++i) {
      visit(CountedMove{results[0], operands[i], 0, 0, operands[i].size(),
                        std::min(weights[block.index], weights[from[i].index])});
    }
    return;
  }
  checking::for_each_copied_run(program, instruction, [&](const checking::CopiedRun& run) {
    visit(CountedMove{run.result, run.operand, run.result_byte, run.operand_byte, run.size,
                      weights[block.index]});
  });
}

bool is_memory(Location at) {
  return at.space() == ir::Space::slot || at.space() == ir::Space::lane;
}

bool is_forced(const CountedMove& move) {
  return move.operand.is_storage() && (is_exec(move.result.at) != is_exec(move.operand.at) ||
                                       move.result.bank != move.operand.bank);
}

void count_move(const CountedMove& move, bool other, MoveCounts& counts) {
  const Location to = move.result.at + move.result_byte;
  if (move.operand.is_undef() || (move.operand.at && to == move.operand.at + move.operand_byte)) {
    return;
  }
  uint64_t& count = is_memory(to)                ? counts.spills
                    : is_memory(move.operand.at) ? counts.reloads
                    : other                      ? counts.other_moved_dwords
                    : move.operand.is_constant() ? counts.const_dwords
                                                 : counts.moved_dwords;
  count += move.dwords();
  counts.weighted_moves += &count == &counts.moved_dwords ? move.weight * move.dwords() : 0;
}

void count_preferences(const ir::Program& input, const ir::Instruction& model,
                       const ir::Program& assigned, const ir::Instruction& kept,
                       MoveCounts& counts) {
  for (unsigned i = 0; i < model.result_count; ++i) {
    const ir::Result& wanted = input.results(model)[i];
    const Location at = assigned.results(kept)[i].at;
    if (wanted.prefer_vcc) {
      ++counts.vcc_preferences;
      counts.vcc_met += at == ir::kVcc ? 1U : 0U;
    }
    if (wanted.prefer_operand != ir::kNoOperand) {
      ++counts.accumulator_preferences;
      counts.accumulator_met += at == assigned.operands(kept)[wanted.prefer_operand].at ? 1U : 0U;
    }
  }
}

} // namespace

MoveCounts count_moves(const ir::Program& input, const ir::Program& assigned,
                       std::span<const ir::StableId> other_copies) {
  std::vector<ir::StableId> others(other_copies.begin(), other_copies.end());
  std::ranges::sort(others);
  MoveCounts counts;
  uint64_t weighted_forced = 0;
  std::vector<uint64_t> weights = weights_of(input);
  for (ir::BlockId block(0); block.index < input.blocks.size(); ++block.index) {
    for (const ir::Instruction& instruction : input.body(block)) {
      if (is_copy_like(instruction.opcode) && !std::ranges::binary_search(others, instruction.id)) {
        for_each_move(input, block, instruction, weights, [&](const CountedMove& move) {
          counts.forced_moves += is_forced(move) ? move.dwords() : 0;
          weighted_forced += is_forced(move) ? move.weight * move.dwords() : 0;
        });
      }
    }
  }
  checking::FlowGraphs graphs;
  checking::ProgramPairing pairing(graphs);
  if (pairing.run(input, assigned)) {
    return {};
  }
  weights = weights_of(assigned);
  for (ir::BlockId block(0); block.index < assigned.blocks.size(); ++block.index) {
    for (const ir::Instruction& instruction : assigned.body(block)) {
      const uint32_t model = pairing.model(assigned.index_of(instruction));
      if (is_copy_like(instruction.opcode)) {
        const bool other = std::ranges::binary_search(others, instruction.id);
        for_each_move(assigned, block, instruction, weights,
                      [&](const CountedMove& move) { count_move(move, other, counts); });
      } else if (model != checking::kNone) {
        count_preferences(input, input.instructions[model], assigned, instruction, counts);
      }
    }
  }
  counts.weighted_moves -= std::min(counts.weighted_moves, weighted_forced);
  counts.avoidable_moves = counts.moved_dwords - std::min(counts.moved_dwords, counts.forced_moves);
  return counts;
}

} // namespace regproof::verifier
