#include "verifier/prove/allocations.h"

#include <algorithm>

namespace regproof::verifier {
namespace {

using ir::BlockId;
using ir::kDwordBytes;
using ir::Location;

template <class Map> Literal literal_at(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? kFalse : found->second;
}

/// That the atom is in some register: in one of the scalar unit, if `is_scalar`.
Clause somewhere(const Allocations::Holdings& holdings, Atom atom, bool is_scalar = false) {
  Clause clause;
  for (auto entry = holdings.lower_bound({atom, {}});
       entry != holdings.end() && entry->first.first == atom; ++entry) {
    if (!is_scalar || entry->first.second.space() == ir::Space::sgpr) {
      clause.push_back(entry->second);
    }
  }
  return clause;
}

Clause any_of(const Allocations::Starts& starts) {
  Clause clause;
  for (const auto& [at, literal] : starts) {
    clause.push_back(literal);
  }
  return clause;
}

} // namespace

Allocations::Allocations(const AtomProgram& atoms, ir::RegisterCounts files, SatSolver& solver)
    : atoms_(atoms), program_(atoms.program), solver_(solver), steps_(program_.instructions.size()),
      moves_(atoms.size()) {
  for (unsigned number = 0; number < std::min(files.sgprs, ir::kVcc.dword()); ++number) {
    registers_.push_back(ir::sgpr(number));
  }
  registers_.insert(registers_.end(), {ir::kVcc, ir::kVcc + kDwordBytes, ir::kM0, ir::kScc});
  for (unsigned number = 0; number < files.vgprs; ++number) {
    registers_.push_back(ir::vgpr(number));
  }
  for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
    entries_.push_back(add_holdings(atoms.live_in(block)));
  }
  for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
    const Holdings* state = &entries_[block.index];
    for (const ir::Instruction& instruction : program_.body(block)) {
      if (!is_copy_like(instruction.opcode)) {
        add_step(instruction, *state);
        state = &steps_[program_.index_of(instruction)].left;
      }
    }
    for (const BlockId successor : program_[block].linear) {
      const uint32_t edge = program_.predecessor_index(successor, ir::Graph::linear, block);
      add_copy(*state, entries_[successor.index],
               [&](Atom atom) { return atoms.before_edge(atom, successor, edge); });
    }
  }
}

bool Allocations::exists(Location at) const {
  return std::ranges::binary_search(registers_, at);
}

bool Allocations::may_start(const ir::Access& access, const ir::Placement& placement,
                            Location at) const {
  const unsigned size = access.size();
  for (unsigned byte = 0; byte < size; byte += kDwordBytes) {
    if (!exists(at + byte)) {
      return false;
    }
  }
  if (const Location fixed = access.at ? access.at : placement.fixed) {
    return at == fixed;
  }
  const unsigned alignment =
      access.unaligned ? 1 : program_.header.target.alignment(access.bank, size);
  return natural_bank(at) == access.bank && at.dword() % alignment == 0 &&
         !(access.avoid.vcc && overlaps(at, size, ir::kVcc, 2 * kDwordBytes)) &&
         !(access.avoid.m0 && at == ir::kM0) && !(access.avoid.scc && at == ir::kScc);
}

Allocations::Holdings Allocations::add_holdings(const Atoms& live) {
  Holdings holdings;
  for (const Location at : registers_) {
    std::vector<Literal> rivals;
    for (const Atom atom : live) {
      const AtomFacts& facts = atoms_[atom];
      if (at == ir::kScc ? facts.is_boolean : at.space() == ir::Space::vgpr || facts.is_uniform) {
        rivals.push_back(holdings[{atom, at}] = solver_.add_variable());
      }
    }
    solver_.add_at_most_one(rivals);
  }
  for (const Atom atom : live) {
    if (!atoms_[atom].constant) {
      solver_.add(somewhere(holdings, atom));
    }
  }
  return holdings;
}

/// A move needs no variable for its source, since a live atom is always somewhere.
void Allocations::add_copy(const Holdings& before, const Holdings& after,
                           const std::function<Atom(Atom)>& source_of) {
  std::map<std::pair<Atom, Location>, Literal> moved;
  for (const auto& [place, holds] : after) {
    const auto& [atom, at] = place;
    const Atom source = source_of(atom);
    if (!source || atoms_[source].constant) {
      continue;
    }
    const auto [move, is_new] = moved.try_emplace({source, at});
    if (is_new) {
      moves_[source.index].push_back(move->second = solver_.add_variable());
    }
    solver_.add({!holds, literal_at(before, {source, at}), move->second});
    if (at.space() == ir::Space::sgpr) { // No copy goes from a VGPR to an SGPR.
      Clause has_source = somewhere(before, source, true);
      has_source.push_back(!holds);
      solver_.add(std::move(has_source));
    }
  }
}

void Allocations::add_results(const ir::Instruction& instruction, Step& step) {
  const Atoms& live = atoms_.live_after(instruction);
  std::map<Location, std::vector<Literal>> writers;
  for (const ir::Result& result : program_.results(instruction)) {
    Starts& starts = step.results.emplace_back();
    for (const Location at : registers_) {
      bool is_possible = false;
      for (unsigned form = 0; form <= instruction.other_forms; ++form) {
        const ir::Placement& placement = program_.result_placement(
            instruction, form, static_cast<unsigned>(step.results.size() - 1));
        is_possible |=
            may_start(result, placement, at) && (at != ir::kScc || result.at || placement.fixed);
      }
      if (!is_possible) {
        continue;
      }
      const Literal here = starts[at] = solver_.add_variable();
      for (unsigned dword = 0; dword < result.size() / kDwordBytes; ++dword) {
        writers[at + dword * kDwordBytes].push_back(here);
        if (result.value && live.contains(atoms_.of(result.value)[dword])) {
          step.left[{atoms_.of(result.value)[dword], at + dword * kDwordBytes}] = here;
        }
      }
    }
    solver_.add(any_of(starts));
    solver_.add_at_most_one(any_of(starts));
  }
  for (const auto& [at, literals] : writers) {
    solver_.add_at_most_one(step.results.size() > 1 ? literals : std::vector<Literal>());
  }
  for (const auto& [place, holds] : step.read) {
    if (!live.contains(place.first)) {
      continue;
    }
    const std::vector<Literal>& destroyers = writers[place.second];
    const Literal survives = step.left[place] = destroyers.empty() ? holds : solver_.add_variable();
    for (const Literal destroyer : destroyers) {
      solver_.add({!survives, !destroyer});
    }
    if (!destroyers.empty()) {
      solver_.add({!survives, holds});
    }
  }
  for (const Atom atom : live) {
    solver_.add(somewhere(step.left, atom));
  }
}

void Allocations::add_variant(const ir::Instruction& instruction, Step& step, Variant variant) {
  const auto results = program_.results(instruction);
  const auto operands = program_.operands(instruction);
  const Literal unless = !variant.is_chosen;
  const auto result_placement = [&](unsigned result) -> const ir::Placement& {
    return program_.result_placement(instruction, variant.form, result);
  };
  for (unsigned position = 0; position < operands.size(); ++position) {
    const ir::Operand& source = *variant.sources[position];
    const ir::Placement& placement =
        program_.operand_placement(instruction, variant.form, position);
    bool is_tied = false;
    for (unsigned result = 0; result < results.size(); ++result) {
      is_tied |= result_placement(result).tied == position;
    }
    Starts& starts = variant.operands.emplace_back();
    if (!source.value &&
        !(source.is_constant() && (placement.in_register || placement.fixed || is_tied))) {
      continue;
    }
    const std::vector<Atom>& read = atoms_.read_by(source);
    const bool may_be_scc = source.value ? program_[source.value].boolean : source.constant <= 1;
    for (const Location at : registers_) {
      if (may_start(operands[position], placement, at) && (at != ir::kScc || may_be_scc)) {
        const Literal here = starts[at] = solver_.add_variable();
        for (unsigned dword = 0; dword < read.size(); ++dword) {
          solver_.add({!here, read[dword]
                                  ? literal_at(step.read, {read[dword], at + dword * kDwordBytes})
                                  : kTrue});
        }
      }
    }
    Clause is_placed = any_of(starts);
    is_placed.push_back(unless);
    solver_.add(std::move(is_placed));
    for (unsigned result = 0; result < results.size(); ++result) {
      const bool is_its_tie = result_placement(result).tied == position;
      const bool are_apart =
          !is_its_tie && (operands[position].late_kill || results[result].early_clobber);
      for (const auto& [at, written] : step.results[result]) {
        solver_.add({unless, !written, is_its_tie ? literal_at(starts, at) : kTrue});
        for (const auto& [from, here] : starts) {
          if (are_apart && overlaps(at, results[result].size(), from, source.size())) {
            solver_.add({!written, !here});
          }
        }
      }
    }
  }
  for (unsigned result = 0; result < results.size(); ++result) {
    const ir::Placement& placement = result_placement(result);
    for (const auto& [at, written] : step.results[result]) {
      if (!may_start(results[result], placement, at) ||
          (at == ir::kScc && !results[result].at && !placement.fixed)) {
        solver_.add({unless, !written});
      }
    }
  }
  step.variants.push_back(std::move(variant));
}

void Allocations::add_step(const ir::Instruction& instruction, const Holdings& before) {
  Step& step = steps_[program_.index_of(instruction)];
  Atoms needed;
  for (const auto& [place, holds] : before) {
    needed.insert(place.first);
  }
  Variant variant{kTrue};
  for (const ir::Operand& operand : program_.operands(instruction)) {
    std::ranges::copy_if(atoms_.read_by(operand), std::inserter(needed, needed.end()),
                         [](Atom atom) { return static_cast<bool>(atom); });
    variant.sources.push_back(&operand);
  }
  step.read = add_holdings(needed);
  add_copy(before, step.read, std::identity());
  add_results(instruction, step);
  const bool commutes = instruction.commute_a != ir::kNoOperand;
  Clause has_variant;
  for (unsigned order = 0; order < (commutes ? 2 : 1); ++order) {
    for (variant.form = 0; variant.form <= instruction.other_forms; ++variant.form) {
      variant.is_chosen = commutes || instruction.other_forms != 0 ? solver_.add_variable() : kTrue;
      has_variant.push_back(variant.is_chosen);
      add_variant(instruction, step, variant);
    }
    if (commutes) {
      std::swap(variant.sources[instruction.commute_a], variant.sources[instruction.commute_b]);
    }
  }
  solver_.add(std::move(has_variant));
}

} // namespace regproof::verifier
