#pragma once

#include "verifier/prove/atoms.h"
#include "verifier/prove/sat.h"

#include <functional>
#include <map>

namespace regproof::verifier {

/// All allocations of a program within some files, as clauses. A parallel copy may stand before any
/// instruction and on any edge, and an atom may be in several registers at once.
class Allocations {
public:
  Allocations(const AtomProgram& atoms, ir::RegisterCounts files, SatSolver& solver);

  /// Each literal is true if a register is written by a move. They are grouped by the atom.
  [[nodiscard]] const std::vector<std::vector<Literal>>& moves() const { return moves_; }

  /// The assigned program that the solver's model stands for.
  [[nodiscard]] ir::Program witness() const;

  /// Whether that register holds that atom. It is false for a pair that is absent.
  using Holdings = std::map<std::pair<Atom, ir::Location>, Literal>;
  /// Whether an operand or a result starts at that register.
  using Starts = std::map<ir::Location, Literal>;

  /// One form, with the operands in one order.
  struct Variant {
    Literal is_chosen;
    uint8_t form = 0;
    std::vector<const ir::Operand*> sources; ///< By position.
    std::vector<Starts> operands;            ///< Empty for one that needs no register.
  };

  struct Step {
    Holdings read; ///< Once the copy before it has run.
    Holdings left;
    std::vector<Starts> results;
    std::vector<Variant> variants;
  };

private:
  [[nodiscard]] bool exists(ir::Location at) const;
  [[nodiscard]] bool may_start(const ir::Access& access, const ir::Placement& placement,
                               ir::Location at) const;
  Holdings add_holdings(const Atoms& live);
  void add_copy(const Holdings& before, const Holdings& after,
                const std::function<Atom(Atom)>& source_of);
  void add_results(const ir::Instruction& instruction, Step& step);
  void add_variant(const ir::Instruction& instruction, Step& step, Variant variant);
  void add_step(const ir::Instruction& instruction, const Holdings& before);

  const AtomProgram& atoms_;
  const ir::Program& program_;
  SatSolver& solver_;
  std::vector<ir::Location> registers_; ///< In order.
  std::vector<Holdings> entries_;       ///< By block.
  std::vector<Step> steps_;             ///< By instruction.
  std::vector<std::vector<Literal>> moves_;
};

} // namespace regproof::verifier
