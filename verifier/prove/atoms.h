#pragma once

#include "alloc/ir/program.h"

#include <set>

// A program as the search for its fewest moves sees it. Copy-like operations are gone: each operand
// is a list of atoms.
namespace regproof::verifier {

/// One dword of the result of an opaque instruction or of a phi, or a constant. None is undefined.
using Atom = ir::Id<struct AtomTag>;
using Atoms = std::set<Atom>;

struct AtomFacts {
  bool is_uniform = true; ///< It may be in an SGPR.
  bool is_boolean = true; ///< Or in scc.
  std::optional<uint32_t> constant;
};

/// What the search does not cover, by name; empty if it covers all of a valid input.
std::string uncovered_in(const ir::Program& program);

class AtomProgram {
public:
  explicit AtomProgram(const ir::Program& covered);

  const ir::Program& program;

  [[nodiscard]] size_t size() const { return facts_.size(); }
  [[nodiscard]] const AtomFacts& operator[](Atom atom) const { return facts_[atom.index]; }
  /// Dword by dword.
  [[nodiscard]] const std::vector<Atom>& read_by(const ir::Operand& operand) const {
    return reads_[static_cast<size_t>(&operand - program.all_operands.data())];
  }
  [[nodiscard]] const std::vector<Atom>& of(ir::ValueId value) const {
    return values_[value.index];
  }
  /// What an atom at the top of a block is at the end of its predecessor number `edge`.
  [[nodiscard]] Atom before_edge(Atom atom, ir::BlockId block, size_t edge) const;

  /// Constants are never live: they are loaded where they are read.
  [[nodiscard]] const Atoms& live_in(ir::BlockId block) const { return live_in_[block.index]; }
  [[nodiscard]] const Atoms& live_after(const ir::Instruction& instruction) const {
    return live_after_[program.index_of(instruction)];
  }

  /// Whether a phi with an undefined operand might share a register with another atom. The search
  /// keeps one atom in a register, and so would miss that.
  [[nodiscard]] bool has_wild_phi() const;

private:
  struct PhiOrigin {
    ir::BlockId block;
    const ir::Instruction* phi = nullptr;
    unsigned dword = 0;
  };

  Atom add_atom(AtomFacts facts, PhiOrigin origin);
  Atom constant(uint32_t bits);
  std::vector<Atom> resolve(const ir::Operand& operand);
  void follow_copy(const ir::Instruction& copy);
  bool number_phis(ir::BlockId block);
  void derive_facts_of_phis();
  void find_liveness();

  std::vector<AtomFacts> facts_;
  std::vector<PhiOrigin> origins_;
  std::vector<std::vector<Atom>> own_;    ///< By value: the atoms that its definition could make.
  std::vector<std::vector<Atom>> values_; ///< By value: what it is; empty until that is known.
  std::vector<std::vector<Atom>> reads_;
  std::vector<Atoms> live_in_;
  std::vector<Atoms> live_after_;
};

} // namespace regproof::verifier
