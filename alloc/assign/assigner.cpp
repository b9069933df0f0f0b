#include "alloc/assign/assigner.h"

#include "alloc/internal_error.h"

#include <tuple>

namespace regproof::alloc {
namespace {

BankSet banks_touched(const Program& program, const Instruction& instruction) {
  BankSet banks{};
  for (const Result& result : program.results(instruction)) {
    banks[result.bank] = true;
  }
  for (const Operand& operand : program.operands(instruction)) {
    banks[operand.bank] = banks[operand.bank] || !operand.is_undef();
  }
  return banks;
}

} // namespace

std::optional<Shortage> Assigner::run(const Liveness& liveness, const Coalescer& coalescer,
                                      const LinearRegion& region, const Files& files,
                                      Assignment& assignment, PathCounters& paths) {
  const Program& program = liveness.program();
  liveness_ = &liveness;
  region_ = &region;
  files_ = files;
  assignment.reset(liveness);
  context_.program = &program;
  forced_ = context_.forces_slow_paths();
  context_.subranges = &liveness.subranges();
  context_.liveness = &liveness;
  context_.coalescer = &coalescer;
  context_.intervals = &coalescer.intervals();
  context_.assignment = &assignment;
  context_.paths = &paths;
  context_.registers.reset(liveness, assignment);
  usher_.reset();
  move_free_.reset();
  splitter_.reset();
  context_.registers.file(Bank::scalar).window = Window(Bank::scalar, 0, files.usable_sgprs());
  set_window(Bank::vector, region.peak());
  set_window(Bank::linear, region.peak());
  context_.chooser.reset(coalescer, context_.registers);

  for (const BlockId block : liveness.layout().order()) {
    context_.step = liveness.layout().first_step(block);
    context_.block = block;
    context_.current = nullptr;
    if (const auto bank = enter(block)) {
      return Shortage{*bank, program[block].first_instruction};
    }
    Assignment::BlockState& state = assignment.blocks[block.index];
    const bool logical = program.is_logical(block);
    const PerLaneCode code =
        logical && region.peak() != 0 ? per_lane_code(program, block) : PerLaneCode{1, 0};
    // Where the copies for vector phis run, if they come before the end of the block.
    bool copies_ahead = program[block].logical.size() == 1;
    const bool copies_on_edges = !copies_ahead;
    for (const Instruction& instruction : program.body(block)) {
      const uint32_t index = program.index_of(instruction);
      context_.current = &instruction;
      std::optional<Bank> bank;
      if (instruction.opcode != Opcode::phi && region.peak() != 0) {
        bank = resize_region(instruction, index >= code.first && index <= code.last);
      }
      if (instruction.opcode != Opcode::phi) {
        usher_.bring_home(instruction);
      }
      if (instruction.opcode == Opcode::branch && program[block].linear.size() == 2) {
        usher_.save_scc_before(block, instruction);
      }
      if (copies_ahead &&
          (instruction.opcode == Opcode::lanes_end || ir::is_terminator(instruction.opcode))) {
        state.at_vector_copies = context_.registers.take_snapshot(Graph::linear);
        copies_ahead = false;
      }
      if (!bank) {
        bank = assign(instruction);
      }
      if (bank) {
        return Shortage{*bank, index};
      }
      ++context_.step;
    }
    state.exit[Graph::linear] = context_.registers.take_snapshot(Graph::linear);
    state.exits_with_scc = context_.registers.file(Bank::scalar).occupancy.busy()[ir::kScc.dword()];
    if (logical) {
      state.exit[Graph::logical] = context_.registers.take_snapshot(Graph::logical);
    }
    if (copies_on_edges) {
      state.at_vector_copies = state.exit[Graph::linear];
    }
  }
  assignment.sort();
  return std::nullopt;
}

void Assigner::set_window(Bank bank, unsigned region) {
  const unsigned top = files_.usable_vgprs();
  const unsigned boundary = top - std::min(top, region);
  Window& window = context_.registers.file(bank).window;
  const auto [first, end] =
      bank == Bank::vector ? std::pair(0U, boundary) : std::pair(boundary, top);
  if (window.bank() != bank || window.first() != first || window.end() != end) {
    window = Window(bank, first, end);
  }
}

bool Assigner::overflows(Bank bank) const {
  const RegisterFile::BankFile& file = context_.registers.file(bank);
  return bank != Bank::scalar && file.occupancy.busy().without(file.window.mask()).any();
}

bool Assigner::has_scratch() const {
  const RegisterFile::BankFile& file = context_.registers.file(Bank::scalar);
  return file.window.has_scratch(file.occupancy.busy());
}

/// The predecessor whose state the block takes over. The edges from all others pay for what
/// differs, so the deepest in loops comes first. Then comes one that has already moved a value out
/// of scc, where it would not last, and then the one that has moved least.
BlockId Assigner::choose_source(BlockId block, Graph graph) const {
  const Layout& layout = liveness_->layout();
  BlockId best;
  const auto merit = [&](BlockId from) {
    const Assignment::BlockState& state = context_.assignment->blocks[from.index];
    return std::tuple(layout.depth(from), graph == Graph::linear && !state.exits_with_scc,
                      ~state.exit[graph].count);
  };
  for (const BlockId from : context_.program->predecessors(block, graph)) {
    if (layout.rank(from) < layout.rank(block) && (!best || merit(from) > merit(best))) {
      best = from;
    }
  }
  return best;
}

std::optional<Bank> Assigner::enter_graph(BlockId block, Graph graph) {
  const BlockId source = choose_source(block, graph);
  context_.registers.enter(block, graph,
                           source ? context_.assignment->blocks[source.index].exit[graph]
                                  : Assignment::Snapshot{});
  const bool merges = context_.program->predecessors(block, graph).size() > 1;
  const bool overflow =
      region_->peak() != 0 && overflows(graph == Graph::logical ? Bank::vector : Bank::linear);
  require(!overflow || merges || graph == Graph::linear,
          "the linear region does not grow along a logical edge");
  if (const Layout& layout = liveness_->layout(); merges && layout.is_header(block)) {
    usher_.make_way_ahead(layout[layout.loop_of(block)], graph);
  }
  for (const Instruction& phi : phis_of(*context_.program, block)) {
    if (const Result& result = context_.program->results(phi)[0];
        result.value && ir::graph_of(result.bank) == graph) {
      context_.chooser.begin(result.value, 0);
    }
  }
  if (overflow || (forced_ && merges) || !move_free_.place_phis(*liveness_, block, graph)) {
    for (const Bank bank : kBanks) {
      if (ir::graph_of(bank) == graph && !splitter_.place_entry(block, bank)) {
        return bank;
      }
    }
  }
  context_.assignment->blocks[block.index].entry[graph] = context_.registers.take_snapshot(graph);
  return std::nullopt;
}

std::optional<Bank> Assigner::enter(BlockId block) {
  if (region_->peak() != 0) {
    set_window(Bank::linear, region_->at_entry(block));
    set_window(Bank::vector, region_->for_vectors_at_entry(block));
  }
  if (const auto bank = enter_graph(block, Graph::linear)) {
    return bank;
  }
  if (!has_scratch()) {
    return Bank::scalar;
  }
  return context_.program->is_logical(block) ? enter_graph(block, Graph::logical) : std::nullopt;
}

std::optional<Bank> Assigner::resize_region(const Instruction& instruction, bool per_lane) {
  const unsigned region = region_->at(context_.program->index_of(instruction));
  for (const Bank bank : {Bank::vector, Bank::linear}) {
    if (bank == Bank::vector && !per_lane) {
      continue;
    }
    set_window(bank, region);
    if (overflows(bank)) {
      context_.count(Path::region_resize, bank);
      if (!splitter_.squeeze(instruction, bank)) {
        return bank;
      }
      if (bank == Bank::linear && !has_scratch()) {
        return Bank::scalar;
      }
    }
  }
  return std::nullopt;
}

/// Whether a tied result is better off on the other operand of a commutable pair.
bool Assigner::should_commute(const Instruction& instruction) const {
  const Program& program = *context_.program;
  if (instruction.commute_a == ir::kNoOperand ||
      program.header.options.has(ir::Option::no_commute)) {
    return false;
  }
  const auto spans = context_.subranges->operands(instruction);
  return std::ranges::any_of(program.results(instruction), [&](const Result& result) {
    const uint8_t tied = result.placement.tied;
    if (tied != instruction.commute_a && tied != instruction.commute_b) {
      return false;
    }
    const SubrangeSpan& other = spans[operand_at_position(instruction, {.commuted = true}, tied)];
    if (other.count == 0 || !other.all_die() || program.operands(instruction)[tied].is_undef()) {
      return false;
    }
    const Location joined = context_.chooser.in_group(result.value, result.bytes.offset);
    return spans[tied].count == 0 || !spans[tied].all_die() ||
           (joined && joined == context_.registers.locate(other));
  });
}

bool Assigner::assign_without_moves(const Instruction& instruction) {
  if (moves_bytes(instruction.opcode)) {
    return move_free_.place_copy(instruction, kAllBanks);
  }
  if (move_free_.place_ordinary(instruction)) {
    return true;
  }
  const auto attempt = [&](Assignment::FormChoice choice, bool picky) {
    if (!move_free_.place(instruction, choice, kAllBanks, picky)) {
      return false;
    }
    context_.assignment->choices[context_.program->index_of(instruction)] = choice;
    if (choice.commuted || choice.form != 0) {
      const Result first =
          instruction.result_count != 0 ? context_.program->results(instruction)[0] : Result{};
      context_.count(choice.commuted ? Path::commute : Path::other_form, first.bank, first.size());
    }
    return true;
  };
  if (should_commute(instruction) && attempt({.commuted = true}, false)) {
    return true;
  }
  // Another form may reach the bytes at which a narrow result's group wants it.
  const bool narrow = instruction.other_forms != 0 && instruction.result_count != 0 &&
                      context_.program->results(instruction)[0].size() < kDwordBytes;
  for (const bool picky : {true, false}) {
    for (uint8_t form = 0; (narrow || !picky) && form <= instruction.other_forms; ++form) {
      if (attempt({.form = form}, picky)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<Bank> Assigner::assign_bank_by_bank(const Instruction& instruction) {
  const BankSet touched = banks_touched(*context_.program, instruction);
  const size_t known_moves = context_.assignment->moves.size();
  bool scratch = has_scratch();
  for (const Bank bank : kBanks) {
    BankSet only{};
    only[bank] = true;
    const auto without_moves = [&] {
      return moves_bytes(instruction.opcode) ? move_free_.place_copy(instruction, only)
                                             : move_free_.place(instruction, {}, only, false);
    };
    if (!touched[bank] || (!forced_ && without_moves())) {
      continue;
    }
    if (!splitter_.place(instruction, bank, move_free_.take_place_to_clear())) {
      return bank;
    }
    if (bank == Bank::scalar) {
      scratch = context_.registers.file(bank).window.has_scratch(splitter_.busy_after_copy());
    }
  }
  if (!scratch && context_.assignment->moves.size() != known_moves) {
    return Bank::scalar;
  }
  return std::nullopt;
}

std::optional<Bank> Assigner::assign(const Instruction& instruction) {
  // Phis and the scratch of a jump are placed on entry to a block.
  if (instruction.opcode == Opcode::phi || instruction.opcode == Opcode::jump ||
      instruction.result_count + instruction.operand_count == 0) {
    return std::nullopt;
  }
  usher_.make_way(instruction);
  if (forced_ || !assign_without_moves(instruction)) {
    if (const auto bank = assign_bank_by_bank(instruction)) {
      return bank;
    }
  }
  if (moves_bytes(instruction.opcode) && !has_scratch()) {
    return Bank::scalar;
  }
  return std::nullopt;
}

} // namespace regproof::alloc
