#include "alloc/coalesce/wishes.h"

#include "alloc/analysis/counting_sort.h"

#include <functional>

namespace regproof::alloc {
namespace {

/// Among moves that run equally often, those that are hardest to avoid by luck come first.
enum class Urgency : uint8_t { row, accumulator, commuted, tie, piece, phi, count };

uint32_t priority_of(Urgency urgency, uint32_t depth) {
  // A soft wish saves encoding bytes, not a move, so no loop makes it outrank one.
  const uint32_t heat = urgency <= Urgency::accumulator ? 0 : depth;
  return heat * static_cast<uint32_t>(Urgency::count) + static_cast<uint32_t>(urgency);
}

bool is_in_file(Location at) {
  return at.space() == ir::Space::vgpr || at < ir::kVcc;
}

uint8_t reachable_stride(const Program& program, const Instruction& instruction, unsigned result) {
  if (moves_bytes(instruction.opcode)) {
    const bool cheap = program.header.target.generation != ir::Generation::gfx7;
    return cheap ? (program.results(instruction)[result].size() % 2 == 0 ? 2 : 1) : kDwordBytes;
  }
  unsigned offsets = 0;
  for (unsigned form = 0; form <= instruction.other_forms; ++form) {
    offsets |= program.result_placement(instruction, form, result).offsets;
  }
  return (offsets & 0b1010) != 0 ? 1 : ((offsets & 0b0100) != 0 ? 2 : kDwordBytes);
}

/// Whether the instruction has no wish of any kind, as most have not.
bool is_indifferent(const Program& program, const Instruction& instruction) {
  bool wishes = moves_bytes(instruction.opcode) || instruction.row_from != ir::kNoOperand;
  for (const Result& result : program.results(instruction)) {
    const Location place = result.value ? result.placement.fixed : result.at;
    wishes |= result.size() != kDwordBytes || result.prefer_vcc || (place && place != ir::kScc) ||
              result.placement.tied != ir::kNoOperand || result.prefer_operand != ir::kNoOperand;
  }
  if (wishes) {
    return false;
  }
  for (const Operand& operand : program.operands(instruction)) {
    wishes |= operand.prefer_vcc || static_cast<bool>(operand.placement.fixed);
  }
  return !wishes;
}

} // namespace

void Wishes::compute(const Liveness& liveness, const Intervals& intervals, PathCounters& paths) {
  liveness_ = &liveness;
  intervals_ = &intervals;
  const Program& program = liveness.program();
  numbers_.reset(program.values.size());
  notes_.assign(program.values.size(), {});
  bulky_.clear();
  surviving_phis_.clear();
  affinities_.clear();
  vcc_needs_.clear();
  vcc_hinted_.clear();
  for (const BlockId block : liveness.layout().order()) {
    step_ = liveness.layout().first_step(block);
    for (const Instruction& instruction : program.body(block)) {
      if (!is_indifferent(program, instruction)) {
        collect(instruction, block);
      }
      ++step_;
    }
  }
  keep_vcc_clear();
  cut_surviving_phis(paths);
  const uint32_t highest =
      affinities_.empty() ? 0 : std::ranges::max(affinities_, {}, &Affinity::priority).priority;
  sort_into_runs(affinities_, highest + 1, by_priority_, first_of_priority_,
                 std::mem_fn(&Affinity::priority), std::identity{});
}

void Wishes::note_tie(const Instruction& instruction, const Result& result, BlockId block) {
  const Program& program = liveness_->program();
  const ValueId source = program.operands(instruction)[result.placement.tied].value;
  const uint32_t phi = source ? notes_[source.index].phi : UINT32_MAX;
  if (phi == UINT32_MAX || !result.value) {
    return;
  }
  notes_[result.value.index].phi = phi;
  if (program.results(program.instructions[phi])[0].value == source &&
      phi - program[block].first_instruction < program[block].instruction_count &&
      !liveness_->subranges().operands(instruction)[result.placement.tied].all_die() &&
      !std::exchange(notes_[source.index].outlives_tie, true)) {
    surviving_phis_.push_back({source, write_time(step_)});
  }
}

/// A phi that lives on is copied for the tie, and the tie's result is copied back for the next
/// trip. Along that edge the first copy is redundant, as in LLVM's `removePartialRedundancy`. Both
/// go if the phi's other readers get the copy, which leaves its register to the tie.
void Wishes::cut_surviving_phis(PathCounters& paths) {
  const Program& program = liveness_->program();
  for (const auto& [value, time] : surviving_phis_) {
    OfValue& notes = notes_[value.index];
    const auto comes_back = [&, phi = value](const Operand& operand) {
      return operand.value && operand.value != phi && notes_[operand.value.index].phi == notes.phi;
    };
    if (!program.header.options.has(ir::Option::no_partial_redundancy) &&
        std::ranges::any_of(program.operands(program.instructions[notes.phi]), comes_back)) {
      paths.count(Path::partial_redundancy,
                  Situation().about(program[value].bank, program[value].size));
      notes.leaves = time;
    }
  }
}

void Wishes::hint(ValueId value, Location at) {
  if (Location& known = notes_[value.index].hint; !known) {
    known = at;
    if (at == ir::kVcc) {
      vcc_hinted_.push_back(value);
    }
  }
}

/// A value that would be in vcc when another must be there is better off never going in.
void Wishes::keep_vcc_clear() {
  const auto life_of = [this](ValueId value) {
    return intervals_->hull(liveness_->subranges().of_value(value)[0]);
  };
  for (const ValueId value : vcc_hinted_) {
    const TimeSpan life = life_of(value);
    const auto next = std::ranges::upper_bound(vcc_needs_, life.start, {}, &VccNeed::time);
    if (next == vcc_needs_.end() || next->value == value) {
      continue;
    }
    // The other value is put there at its definition, unless a still earlier need forbids that.
    const uint32_t defined = next->value ? life_of(next->value).start : next->time;
    const bool waits = next == vcc_needs_.begin() || defined >= next[-1].time;
    if ((waits ? defined : next->time) < life.end) {
      notes_[value.index].hint = {};
    }
  }
}

void Wishes::wish(const ir::Access& a, unsigned a_byte, const ir::Access& b, unsigned b_byte,
                  uint32_t priority, Path kind) {
  if (a.value && b.value && a.value != b.value && a.bank == b.bank) {
    const int distance =
        static_cast<int>(a.bytes.offset + a_byte) - static_cast<int>(b.bytes.offset + b_byte);
    affinities_.push_back({priority, a.value, b.value, static_cast<int16_t>(distance), kind,
                           priority >= static_cast<uint32_t>(Urgency::count)});
  }
}

void Wishes::collect(const Instruction& instruction, BlockId block) {
  const uint32_t depth = liveness_->layout().depth(block);
  const Program& program = liveness_->program();
  const ir::Options options = program.header.options;
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  if (moves_bytes(instruction.opcode) && instruction.opcode != Opcode::phi &&
      !options.has(ir::Option::no_share_lanes)) {
    numbers_.note(program, instruction);
  }
  for (unsigned i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (!result.value || instruction.opcode == Opcode::reload) {
      continue;
    }
    OfValue& notes = notes_[result.value.index];
    notes.pinned = result.placement.fixed && is_in_file(result.placement.fixed)
                       ? result.placement.fixed
                       : Location();
    if (instruction.opcode == Opcode::phi) {
      notes.phi = program.index_of(instruction);
    }
    if (result.size() < kDwordBytes) {
      notes.narrow_stride = reachable_stride(program, instruction, i);
    }
    if (result.prefer_vcc) {
      hint(result.value, ir::kVcc);
    }
    if (liveness_->subranges().results(instruction)[i].count > 1 ||
        result.size() > 2 * kDwordBytes || notes.pinned) {
      notes.is_bulky = true;
      bulky_.push_back(result.value);
    }
  }

  if (instruction.opcode == Opcode::phi) {
    for (size_t i = 0; i < operands.size() && !options.has(ir::Option::no_join_phis); ++i) {
      const BlockId from = program.predecessors(block, ir::graph_of(results[0].bank))[i];
      wish(results[0], 0, operands[i], 0,
           priority_of(Urgency::phi, std::min(depth, liveness_->layout().depth(from))),
           Path::join_phi);
    }
  } else if (!moves_bytes(instruction.opcode)) {
    collect_soft_wishes(instruction, block);
  } else if (const bool is_copy = instruction.opcode == Opcode::copy;
             !options.has(is_copy ? ir::Option::no_join_copies : ir::Option::no_join_vectors)) {
    for_each_piece(program, instruction, [&](const Piece& piece) {
      wish(results[piece.result], piece.result_byte, operands[piece.operand], piece.operand_byte,
           priority_of(Urgency::piece, depth), is_copy ? Path::join_copy : Path::join_vector);
    });
  }
}

void Wishes::collect_soft_wishes(const Instruction& instruction, BlockId block) {
  const uint32_t depth = liveness_->layout().depth(block);
  const Program& program = liveness_->program();
  const ir::Options options = program.header.options;
  const auto operands = program.operands(instruction);
  for (const Operand& operand : operands) {
    const Location fixed = operand.placement.fixed;
    if (!fixed && !operand.prefer_vcc) {
      continue;
    }
    if (operand.value && fixed != ir::kScc && operand.bytes.offset == 0) {
      hint(operand.value, fixed ? fixed : ir::kVcc);
    }
    if (ir::is_vcc(fixed)) {
      vcc_needs_.push_back({read_time(step_), operand.value});
    }
  }
  const bool may_join = !options.has(ir::Option::no_join_copies);
  for (const Result& result : program.results(instruction)) {
    if (ir::is_vcc(result.value ? result.placement.fixed : result.at)) {
      vcc_needs_.push_back({write_time(step_), result.value});
    }
    if (!may_join) {
      continue;
    }
    const auto wish_on = [&](unsigned operand, Urgency urgency) {
      wish(result, 0, operands[operand], 0, priority_of(urgency, depth), Path::join_copy);
    };
    if (const uint8_t tied = result.placement.tied; tied != ir::kNoOperand) {
      wish_on(tied, Urgency::tie);
      note_tie(instruction, result, block);
      if (!options.has(ir::Option::no_commute) &&
          (tied == instruction.commute_a || tied == instruction.commute_b)) {
        wish_on(tied == instruction.commute_a ? instruction.commute_b : instruction.commute_a,
                Urgency::commuted);
      }
    } else if (result.prefer_operand != ir::kNoOperand) {
      wish_on(result.prefer_operand, Urgency::accumulator);
    }
  }
  for (size_t i = instruction.row_from; may_join && i + 1 < operands.size(); ++i) {
    wish(operands[i], round_up(operands[i].size(), kDwordBytes), operands[i + 1], 0,
         priority_of(Urgency::row, depth), Path::join_vector);
  }
}

} // namespace regproof::alloc
