#include "verifier/prove/atoms.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace regproof::verifier {
namespace {

using ir::BlockId;
using ir::kDwordBytes;
using ir::Opcode;

/// Until a phi's operand is known, it may be anything.
constexpr Atom kNotYetKnown{Atom::kNone - 1};

std::string uncovered_in(const ir::Program& program, const ir::Instruction& instruction) {
  const auto uncovered_access = [](const ir::Access& access) -> std::string {
    if (access.bank == ir::Bank::linear) {
      return "linear VGPRs";
    }
    return (access.size() | access.bytes.offset | access.placement.fixed.byte()) % kDwordBytes != 0
               ? "parts of a dword"
               : "";
  };
  if (is_mask_operation(instruction.opcode) || is_marker(instruction.opcode)) {
    return "masks and divergent flow";
  }
  if (instruction.pure) {
    return "pure instructions, which may be cloned";
  }
  if (instruction.byte_offset % kDwordBytes != 0) {
    return "parts of a dword";
  }
  for (const ir::Result& result : program.results(instruction)) {
    if (is_exec(result.at)) {
      return "writes to exec";
    }
    if (is_terminator(instruction.opcode)) {
      return "results of a terminator";
    }
    if (is_copy_like(instruction.opcode) && result.placement.fixed) {
      return "fixed results of a copy";
    }
    if (std::string name = uncovered_access(result); !name.empty()) {
      return name;
    }
  }
  for (const ir::Operand& operand : program.operands(instruction)) {
    if (is_exec(operand.at) && is_copy_like(instruction.opcode)) {
      return "copies of exec";
    }
    if (std::string name = uncovered_access(operand); !name.empty()) {
      return name;
    }
  }
  return "";
}

std::vector<BlockId> reverse_postorder(const ir::Program& program) {
  std::vector<BlockId> order;
  std::vector<bool> is_seen(program.blocks.size());
  is_seen[0] = true;
  for (std::vector<BlockId> path{BlockId(0)}; !path.empty();) {
    const ir::Successors& successors = program[path.back()].linear;
    const BlockId* next =
        std::ranges::find_if(successors, [&](BlockId block) { return !is_seen[block.index]; });
    if (next == successors.end()) {
      order.insert(order.begin(), path.back());
      path.pop_back();
    } else {
      is_seen[next->index] = true;
      path.push_back(*next);
    }
  }
  return order;
}

} // namespace

std::string uncovered_in(const ir::Program& program) {
  if (std::ranges::any_of(program.blocks,
                          [](const ir::Block& block) { return block.linear != block.logical; })) {
    return "masks and divergent flow";
  }
  for (const ir::Instruction& instruction : program.instructions) {
    if (std::string name = uncovered_in(program, instruction); !name.empty()) {
      return name;
    }
  }
  return "";
}

AtomProgram::AtomProgram(const ir::Program& covered)
    : program(covered), own_(covered.values.size()), values_(covered.values.size()) {
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    for (const ir::Instruction& instruction : program.body(block)) {
      const bool is_phi = instruction.opcode == Opcode::phi;
      for (const ir::Result& result : program.results(instruction)) {
        for (unsigned dword = 0; result.value && dword < result.size() / kDwordBytes &&
                                 (is_phi || !is_copy_like(instruction.opcode));
             ++dword) {
          own_[result.value.index].push_back(
              is_phi
                  ? add_atom({}, {block, &instruction, dword})
                  : add_atom({result.bank == ir::Bank::scalar, program[result.value].boolean}, {}));
        }
      }
    }
  }
  // Optimistic value numbering, so that no two atoms are equal on all paths.
  const std::vector<BlockId> order = reverse_postorder(program);
  for (size_t round = 0, quiet = 0; quiet < 2 && round <= facts_.size() + 2; ++round) {
    ++quiet;
    for (const BlockId block : order) {
      quiet = number_phis(block) ? 0 : quiet;
      for (const ir::Instruction& instruction : program.body(block)) {
        if (!is_copy_like(instruction.opcode)) {
          for (const ir::Result& result : program.results(instruction)) {
            if (result.value) {
              values_[result.value.index] = own_[result.value.index];
            }
          }
        } else if (instruction.opcode != Opcode::phi) {
          follow_copy(instruction);
        }
      }
    }
  }
  for (const ir::Operand& operand : program.all_operands) {
    reads_.push_back(resolve(operand));
  }
  derive_facts_of_phis();
  find_liveness();
}

Atom AtomProgram::add_atom(AtomFacts facts, PhiOrigin origin) {
  facts_.push_back(facts);
  origins_.push_back(origin);
  return Atom(static_cast<uint32_t>(facts_.size() - 1));
}

Atom AtomProgram::constant(uint32_t bits) {
  const auto known = std::ranges::find(facts_, std::optional(bits), &AtomFacts::constant);
  return known == facts_.end() ? add_atom({true, bits <= 1, bits}, {})
                               : Atom(static_cast<uint32_t>(known - facts_.begin()));
}

std::vector<Atom> AtomProgram::resolve(const ir::Operand& operand) {
  std::vector<Atom> atoms(operand.size() / kDwordBytes);
  for (size_t dword = 0; dword < atoms.size(); ++dword) {
    if (operand.is_constant()) {
      atoms[dword] = constant(static_cast<uint32_t>(operand.constant >> (32 * dword)));
    } else if (operand.value) {
      const std::vector<Atom>& whole = values_[operand.value.index];
      atoms[dword] =
          whole.empty() ? kNotYetKnown : whole[operand.bytes.offset / kDwordBytes + dword];
    }
  }
  return atoms;
}

void AtomProgram::follow_copy(const ir::Instruction& copy) {
  const auto operands = program.operands(copy);
  const ptrdiff_t offset = copy.byte_offset / kDwordBytes;
  std::vector<Atom> row;
  if (copy.opcode == Opcode::insert) {
    row = resolve(operands[0]);
    std::ranges::copy(resolve(operands[1]), row.begin() + offset);
  } else {
    for (const ir::Operand& operand : operands) {
      std::ranges::copy(resolve(operand), std::back_inserter(row));
    }
    row.erase(row.begin(), row.begin() + offset);
  }
  auto next = row.begin();
  for (const ir::Result& result : program.results(copy)) {
    const auto first = std::exchange(next, next + result.size() / kDwordBytes);
    values_[result.value.index].assign(first, next);
  }
}

/// Whether any has changed.
bool AtomProgram::number_phis(BlockId block) {
  std::map<std::vector<Atom>, Atom> by_operands;
  std::vector<std::pair<ir::ValueId, std::vector<Atom>>> numbered; // Phis read before any writes.
  for (const ir::Instruction& phi : program.body(block)) {
    if (phi.opcode != Opcode::phi) {
      break;
    }
    auto& [value, atoms] =
        numbered.emplace_back(program.results(phi)[0].value, std::vector<Atom>());
    for (const Atom own : own_[value.index]) {
      std::vector<Atom> operands;
      for (const ir::Operand& operand : program.operands(phi)) {
        operands.push_back(resolve(operand)[atoms.size()]);
      }
      Atoms distinct(operands.begin(), operands.end());
      distinct.erase(kNotYetKnown);
      // A constant is at hand on every edge, so it can stand for what is undefined.
      if (distinct.size() == 2 && distinct.contains(Atom()) &&
          (*this)[*distinct.begin()].constant) {
        distinct.erase(Atom());
      }
      atoms.push_back(distinct.size() == 1 ? *distinct.begin()
                                           : by_operands.try_emplace(operands, own).first->second);
    }
  }
  bool has_changed = false;
  for (const auto& [value, atoms] : numbered) {
    has_changed |= std::exchange(values_[value.index], atoms) != atoms;
  }
  return has_changed;
}

Atom AtomProgram::before_edge(Atom atom, BlockId block, size_t edge) const {
  const PhiOrigin& origin = origins_[atom.index];
  return origin.block == block ? read_by(program.operands(*origin.phi)[edge])[origin.dword] : atom;
}

void AtomProgram::derive_facts_of_phis() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (Atom atom(0); atom.index < size(); ++atom.index) {
      const PhiOrigin& origin = origins_[atom.index];
      AtomFacts& facts = facts_[atom.index];
      for (size_t edge = 0; origin.phi != nullptr && edge < origin.phi->operand_count; ++edge) {
        if (const Atom source = before_edge(atom, origin.block, edge)) {
          const AtomFacts& from = (*this)[source];
          has_changed |=
              (facts.is_uniform && !from.is_uniform) || (facts.is_boolean && !from.is_boolean);
          facts.is_uniform &= from.is_uniform;
          facts.is_boolean &= from.is_boolean;
        }
      }
    }
  }
}

void AtomProgram::find_liveness() {
  live_in_.resize(program.blocks.size());
  live_after_.resize(program.instructions.size());
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto index = static_cast<uint32_t>(program.blocks.size()); index-- > 0;) {
      const BlockId block(index);
      Atoms live;
      const auto need = [&](Atom atom) {
        if (atom && !(*this)[atom].constant) {
          live.insert(atom);
        }
      };
      for (const BlockId successor : program[block].linear) {
        for (const Atom atom : live_in(successor)) {
          need(before_edge(atom, successor,
                           program.predecessor_index(successor, ir::Graph::linear, block)));
        }
      }
      for (const ir::Instruction& instruction : program.body(block) | std::views::reverse) {
        if (is_copy_like(instruction.opcode)) {
          continue;
        }
        live_after_[program.index_of(instruction)] = live;
        for (const ir::Result& result : program.results(instruction)) {
          std::erase_if(live, [&](Atom atom) {
            return result.value && std::ranges::count(of(result.value), atom) != 0;
          });
        }
        for (const ir::Operand& operand : program.operands(instruction)) {
          std::ranges::for_each(read_by(operand), need);
        }
      }
      has_changed |= std::exchange(live_in_[index], live) != live;
    }
  }
}

bool AtomProgram::has_wild_phi() const {
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    const size_t edges = program.predecessors(block, ir::Graph::linear).size();
    for (const Atom one : live_in(block)) {
      for (const Atom other : live_in(block)) {
        bool may_share = one < other;
        bool has_undefined = false;
        for (size_t edge = 0; edge < edges && may_share; ++edge) {
          const Atom a = before_edge(one, block, edge);
          const Atom b = before_edge(other, block, edge);
          has_undefined |= !a || !b;
          may_share = !a || !b || a == b || Atoms{a, b} == Atoms{one, other};
        }
        if (may_share && has_undefined) {
          return true;
        }
      }
    }
  }
  return false;
}

} // namespace regproof::verifier
