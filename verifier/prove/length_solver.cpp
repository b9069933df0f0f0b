#include "verifier/prove/length_solver.h"

#include <map>
#include <z3++.h>

// A cell's content is a row of Booleans: which initial cells it is the xor of, then the bits of a
// constant xored to them. Moves, xors, swaps, aligns, permutes and masks all act on that form
// exactly.
//
// scc does not, so it is given concrete values: the same instructions run in one world for each
// value of the Boolean inputs. In a world, a row sets scc unless it is zero, which is what the
// hardware does for nearly all data. A correct sequence is correct for that data too, so no
// refutation is false; a witness may be, and is replayed.
namespace regproof::verifier {
namespace {

using enum ir::Opcode;
using Cell = Machine::Cell;
using Row = std::vector<z3::expr>;
using State = std::vector<Row>; ///< By cell.

struct World {
  State initial;
  State current;
};

/// The choices of one step, which all worlds share.
struct StepChoices {
  Row chosen;              ///< By candidate; the last stands for no instruction.
  std::vector<Row> first;  ///< By cell written, then by cell read.
  std::vector<Row> second; ///< Likewise.
  std::array<Row, 2> constants;
  Row tested;  ///< By cell: whether its result decides scc.
  Row selects; ///< Whether the instruction is `s_cselect`; empty without scc.
};

/// The constants that an operand can hold, besides the inline ones of its size.
struct ConstantKind {
  unsigned size = 0;
  bool literal = false;
  bool signed_literal = false;

  auto operator<=>(const ConstantKind&) const = default;
};

} // namespace

class LengthSolver::Impl {
public:
  Impl(const Machine& machine, unsigned length, unsigned resource_limit)
      : machine_(machine), candidates_(list_candidates(machine)), solver_(context_, "QF_FD"),
        cells_(machine.register_cells()), constant_bits_(machine.constants ? 8 * unit() : 0) {
    solver_.set("rlimit", resource_limit);
    solver_.set("ctrl_c", false);
    add_worlds();
    for (unsigned index = 0; index < length; ++index) {
      steps_.push_back(choose_instruction());
      for (World& world : worlds_) {
        advance(world, steps_.back());
      }
      if (index > 0) {
        add_clause({!steps_[index - 1].chosen.back(), steps_[index].chosen.back()});
      }
    }
  }

  LengthResult search(const Goal& goal) {
    z3::expr_vector assumptions(context_);
    for (const World& world : worlds_) {
      for (Cell cell = 0; cell < cells_; ++cell) {
        if (!goal[cell]) {
          continue;
        }
        const Row wanted = goal[cell]->at ? world.initial[machine_.cell_of(goal[cell]->at)]
                                          : fixed_row(goal[cell]->constant);
        for (size_t bit = 0; bit < wanted.size(); ++bit) {
          const z3::expr& got = world.current[cell][bit];
          assumptions.push_back(wanted[bit].is_true() ? got : !got);
        }
      }
    }
    switch (solver_.check(assumptions)) {
    case z3::unsat:
      return {LengthResult::Feasibility::refuted};
    case z3::sat:
      return {LengthResult::Feasibility::found, witness(solver_.get_model())};
    default:
      return {};
    }
  }

private:
  [[nodiscard]] unsigned unit() const { return machine_.set.unit; }
  [[nodiscard]] bool follows_scc() const { return machine_.has(ir::kScc); }

  z3::expr fresh() {
    return context_.constant(context_.int_symbol(variables_++), context_.bool_sort());
  }
  Row fresh_row(size_t size) {
    Row row;
    std::generate_n(std::back_inserter(row), size, [&] { return fresh(); });
    return row;
  }
  z3::expr any_of(const Row& literals) {
    const std::vector<Z3_ast> raw(literals.begin(), literals.end());
    return z3::to_expr(context_, Z3_mk_or(context_, static_cast<unsigned>(raw.size()), raw.data()));
  }
  void add_clause(const Row& literals) { solver_.add(any_of(literals)); }

  void add_equal_if(const z3::expr& condition, const Row& a, const Row& b) {
    const z3::expr otherwise = !condition;
    for (size_t bit = 0; bit < a.size(); ++bit) {
      if (!b[bit].is_true()) {
        add_clause({otherwise, !a[bit], b[bit]});
      }
      if (!b[bit].is_false()) {
        add_clause({otherwise, a[bit], !b[bit]});
      }
    }
  }

  /// A constant, plus the initial content of `cell` if one is given.
  Row fixed_row(uint64_t constant, std::optional<Cell> cell = {}) {
    Row row;
    for (Cell column = 0; column < cells_; ++column) {
      row.push_back(context_.bool_val(column == cell));
    }
    for (unsigned bit = 0; bit < constant_bits_; ++bit) {
      row.push_back(context_.bool_val((constant >> bit & 1) != 0));
    }
    return row;
  }

  void add_world(bool scc, bool boolean, bool zero_data) {
    State state;
    for (Cell cell = 0; cell < cells_; ++cell) {
      const ir::Location at = machine_.location_of(cell);
      const bool known =
          zero_data || register_of(at) == ir::kScc || register_of(at) == machine_.boolean;
      const bool one = (at == ir::kScc && scc) || (at == machine_.boolean && boolean);
      state.push_back(known ? fixed_row(one ? 1 : 0) : fixed_row(0, cell));
    }
    worlds_.push_back({state, state});
  }

  void add_worlds() {
    for (unsigned inputs = 0; inputs < (machine_.boolean ? 4U : (follows_scc() ? 2U : 1U));
         ++inputs) {
      add_world(inputs % 2 != 0, inputs / 2 != 0, false);
      // Otherwise any xor of two registers would seem to set scc.
      if (machine_.writes_scc) {
        add_world(inputs % 2 != 0, inputs / 2 != 0, true);
      }
    }
  }

  StepChoices choose_instruction() {
    StepChoices step{.chosen = fresh_row(candidates_.size() + 1)};
    for (Cell cell = 0; cell < cells_; ++cell) {
      step.first.push_back(fresh_row(machine_.cells()));
      step.second.push_back(fresh_row(machine_.cells()));
    }
    add_clause(step.chosen);
    add_writes(step);
    if (machine_.constants) {
      add_constants(step);
    }
    if (follows_scc()) {
      add_scc_effects(step);
    }
    return step;
  }

  void add_writes(const StepChoices& step) {
    // Candidates that write the same cells share one literal for keeping the others.
    std::map<uint64_t, z3::expr> footprints;
    const auto keep_others = [&](const z3::expr& chosen, uint64_t written) {
      const auto [entry, is_new] = footprints.try_emplace(written, fresh());
      add_clause({!chosen, entry->second});
      for (Cell cell = 0; is_new && cell < cells_; ++cell) {
        if ((written >> cell & 1) == 0) {
          add_clause({!entry->second, step.first[cell][cell]});
          add_clause({!entry->second, step.second[cell][machine_.zero_cell()]});
        }
      }
    };
    for (size_t index = 0; index < candidates_.size(); ++index) {
      const z3::expr otherwise = !step.chosen[index];
      uint64_t written = 0;
      for (const CellWrite& write : candidates_[index].writes) {
        written |= uint64_t{1} << write.cell;
        Row picks{otherwise};
        for (const CellSource& pick : write.first) {
          picks.push_back(step.first[write.cell][pick.cell]);
        }
        add_clause(picks);
        add_clause({otherwise, step.second[write.cell][write.second]});
      }
      keep_others(step.chosen[index], written);
    }
    keep_others(step.chosen.back(), 0);
  }

  /// A literal that holds only if `bits` are a constant that the operand can encode.
  z3::expr encodable(const Row& bits, ConstantKind kind) {
    const unsigned size = kind.size;
    const z3::expr holds = fresh();
    Row ways{!holds};
    for (const uint64_t value : inline_constants(machine_.set.target.generation, size)) {
      ways.push_back(fresh());
      for (unsigned bit = 0; bit < 8 * size; ++bit) {
        add_clause({!ways.back(), (value >> bit & 1) != 0 ? bits[bit] : !bits[bit]});
      }
    }
    if (kind.literal) {
      ways.push_back(fresh());
      for (unsigned bit = kPairLiteralBits; size == kPairBytes && bit < 8 * size; ++bit) {
        add_clause({!ways.back(), !bits[bit]});
      }
    }
    if (kind.signed_literal) {
      ways.push_back(fresh());
      for (unsigned bit = kPairLiteralBits - 1; bit < 8 * size; ++bit) {
        add_clause({!ways.back(), bits[bit]});
      }
    }
    add_clause(ways);
    return holds;
  }

  void add_constants(StepChoices& step) {
    for (unsigned operand = 0; operand < 2; ++operand) {
      const Row& bits = step.constants.at(operand) = fresh_row(8 * kPairBytes);
      std::map<ConstantKind, z3::expr> kinds;
      for (size_t index = 0; index < candidates_.size(); ++index) {
        const ir::MachineInstruction& pattern = candidates_[index].pattern;
        const ir::Source& source = pattern.from.at(operand);
        const bool literal = source.constant != 0;
        const ConstantKind kind{
            pattern.source_size(), literal,
            literal && has_signed_form(machine_.set.target.generation, pattern.opcode)};
        if (operand >= ir::source_count(pattern.opcode) || source.at ||
            (literal && kind.size != kPairBytes)) {
          continue;
        }
        if (!kinds.contains(kind)) {
          kinds.emplace(kind, encodable(bits, kind));
        }
        add_clause({!step.chosen[index], kinds.at(kind)});
      }
    }
  }

  void add_scc_effects(StepChoices& step) {
    step.tested = fresh_row(cells_);
    step.selects = fresh_row(1);
    for (size_t index = 0; index < step.chosen.size(); ++index) {
      const InstructionTemplate idle;
      const InstructionTemplate& candidate = index < candidates_.size() ? candidates_[index] : idle;
      const ir::Opcode opcode = candidate.pattern.opcode;
      const z3::expr otherwise = !step.chosen[index];
      add_clause({otherwise, opcode == s_cselect ? step.selects[0] : !step.selects[0]});
      for (Cell cell = 0; cell < cells_; ++cell) {
        const bool written = std::ranges::count(candidate.writes, cell, &CellWrite::cell) != 0;
        add_clause({otherwise, written && is_scalar(opcode) && opcode != s_mov
                                   ? step.tested[cell]
                                   : !step.tested[cell]});
      }
    }
  }

  /// The registers' cells, then those of zero, ones and the step's constants.
  State readable(const World& world, const StepChoices& step) {
    State cells = world.current;
    cells.push_back(fixed_row(0));
    if (machine_.constants) {
      cells.push_back(fixed_row(UINT64_MAX));
    }
    for (const Row& bits : step.constants) {
      for (auto bit = bits.begin(); bit != bits.end(); bit += constant_bits_) {
        Row& row = cells.emplace_back(cells_, context_.bool_val(false));
        row.insert(row.end(), bit, bit + constant_bits_);
      }
    }
    return cells;
  }

  Row picked(const Row& choice, const State& cells) {
    Row row = fresh_row(cells_ + constant_bits_);
    for (Cell cell = 0; cell < cells.size(); ++cell) {
      add_equal_if(choice[cell], row, cells[cell]);
    }
    return row;
  }

  void advance(World& world, const StepChoices& step) {
    const State cells = readable(world, step);
    State next;
    for (Cell cell = 0; cell < cells_; ++cell) {
      const Row a = picked(step.first[cell], cells);
      const Row b = picked(step.second[cell], cells);
      const Row& result = next.emplace_back(fresh_row(a.size()));
      const z3::expr selects =
          follows_scc() ? step.selects[0] && step.tested[cell] : context_.bool_val(false);
      for (size_t bit = 0; bit < a.size(); ++bit) {
        add_clause({selects, !result[bit], a[bit], b[bit]});
        add_clause({selects, !result[bit], !a[bit], !b[bit]});
        add_clause({selects, result[bit], !a[bit], b[bit]});
        add_clause({selects, result[bit], a[bit], !b[bit]});
      }
      if (follows_scc()) {
        add_equal_if(selects && scc_of(cells), result, a);
        add_equal_if(selects && !scc_of(cells), result, b);
      }
    }
    add_zero_conditions(step, cells);
    if (follows_scc()) {
      update_scc(step, scc_of(cells), next);
    }
    add_conservation(cells, next);
    world.current = std::move(next);
  }

  /// Implied by linearity, but refutations are several times faster when they need not learn it: an
  /// initial cell that nothing holds never comes back, and two that only occur together never part.
  void add_conservation(const State& before, const State& after) {
    for (Cell column = 0; column < cells_; ++column) {
      const z3::expr held = fresh();
      Row holders{!held};
      for (Cell cell = 0; cell < cells_; ++cell) {
        holders.push_back(before[cell][column]);
        add_clause({!after[cell][column], held});
      }
      add_clause(holders);
      for (Cell other = 0; other < column; ++other) {
        const z3::expr apart = fresh();
        Row ways{!apart};
        for (Cell cell = 0; cell < cells_; ++cell) {
          ways.push_back(fresh());
          add_clause({!ways.back(), before[cell][column], before[cell][other]});
          add_clause({!ways.back(), !before[cell][column], !before[cell][other]});
          add_equal_if(!apart, {after[cell][column]}, {after[cell][other]});
        }
        add_clause(ways);
      }
    }
  }

  void add_zero_conditions(const StepChoices& step, const State& cells) {
    for (size_t index = 0; index < candidates_.size(); ++index) {
      for (const CellWrite& write : candidates_[index].writes) {
        if (const CellSource& pick = write.first.back(); pick.needs_zero) {
          add_clause({!step.chosen[index], !step.first[write.cell][pick.cell],
                      !any_of(cells[*pick.needs_zero])});
        }
      }
    }
  }

  [[nodiscard]] const z3::expr& scc_of(const State& state) const {
    return state[machine_.cell_of(ir::kScc)][cells_];
  }

  /// Until now the cells of scc held the difference that `s_cmp_lg` tests.
  void update_scc(const StepChoices& step, const z3::expr& old_scc, State& next) {
    Row nonzero;
    for (Cell cell = 0; cell < cells_; ++cell) {
      nonzero.push_back(step.tested[cell] && any_of(next[cell]));
    }
    for (unsigned byte = 0; byte < kDwordBytes; byte += unit()) {
      Row row = fresh_row(cells_ + constant_bits_);
      for (size_t bit = 0; bit < row.size(); ++bit) {
        solver_.add(byte == 0 && bit == cells_
                        ? row[bit] == z3::ite(any_of(step.tested) && !step.selects[0],
                                              any_of(nonzero), old_scc)
                        : !row[bit]);
      }
      next[machine_.cell_of(ir::kScc + byte)] = std::move(row);
    }
  }

  ir::MachineInstruction instantiate(const InstructionTemplate& candidate, const StepChoices& step,
                                     const z3::model& model) const {
    const auto holds = [&](const z3::expr& literal) { return model.eval(literal, true).is_true(); };
    ir::MachineInstruction instruction = candidate.pattern;
    for (unsigned operand = 0; operand < std::min(ir::source_count(instruction.opcode), 2U);
         ++operand) {
      const Row& bits = step.constants.at(operand);
      if (ir::Source& source = instruction.from.at(operand); !source.at) {
        source.constant = 0;
        for (unsigned bit = 0; !bits.empty() && bit < 8 * instruction.source_size(); ++bit) {
          source.constant |= uint64_t{holds(bits[bit])} << bit;
        }
      }
    }
    if (instruction.opcode != v_perm && instruction.opcode != v_and && instruction.opcode != v_or) {
      return instruction;
    }
    uint64_t control = 0;
    unsigned shift = 0;
    for (const CellWrite& write : candidate.writes) {
      const CellSource& pick = *std::ranges::find_if(write.first, [&](const CellSource& one) {
        return holds(step.first[write.cell][one.cell]);
      });
      const uint64_t own = low_bytes(instruction.from[0].constant >> shift, unit());
      control |= (pick.needs_zero ? own : pick.control) << shift;
      shift += 8 * unit();
    }
    instruction.from.at(instruction.opcode == v_perm ? 2 : 0).constant = control;
    return instruction;
  }

  [[nodiscard]] Sequence witness(const z3::model& model) const {
    const auto holds = [&](const z3::expr& literal) { return model.eval(literal, true).is_true(); };
    Sequence sequence;
    for (const StepChoices& step : steps_) {
      if (!holds(step.chosen.back())) {
        const auto index = std::ranges::find_if(step.chosen, holds) - step.chosen.begin();
        sequence.push_back(instantiate(candidates_[static_cast<size_t>(index)], step, model));
      }
    }
    return sequence;
  }

  Machine machine_;
  std::vector<InstructionTemplate> candidates_;
  z3::context context_;
  z3::solver solver_;
  unsigned cells_; ///< Of the registers; also the length of a row's first part.
  unsigned constant_bits_;
  int variables_ = 0;
  std::vector<World> worlds_;
  std::vector<StepChoices> steps_;
};

LengthSolver::LengthSolver(const Machine& machine, unsigned length, unsigned resource_limit)
    : impl_(ir::make_pimpl<Impl>(machine, length, resource_limit)) {}

LengthResult LengthSolver::search(const Goal& goal) {
  return impl_->search(goal);
}

} // namespace regproof::verifier
