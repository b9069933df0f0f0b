#include "verifier/prove/fewest_moves.h"

#include "verifier/prove/allocations.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier {
namespace {

constexpr size_t kMostInstructions = 200;
constexpr size_t kMostAtoms = 1000;
/// Of the variables that say which register holds which atom.
constexpr size_t kMostHoldings = 100'000;

struct FileSizes {
  ir::RegisterCounts tight; ///< Likely to be enough.
  ir::RegisterCounts ample; ///< No allocation of fewer than the known moves gains by more.
  size_t live_atoms = 0;    ///< Summed over the instructions.
};

/// An allocation touches no more registers than it writes, or reads as undefined. Runs of those can
/// be pushed together above the fixed ones, if each keeps its alignment.
FileSizes choose_files(const AtomProgram& atoms, unsigned known) {
  const ir::Program& program = atoms.program;
  const ir::RegisterCounts limits = program.header.limits();
  FileSizes sizes;
  for (const ir::Bank bank : {ir::Bank::scalar, ir::Bank::vector}) {
    const auto file =
        bank == ir::Bank::scalar ? &ir::RegisterCounts::sgprs : &ir::RegisterCounts::vgprs;
    size_t fixed = 0;
    size_t touched = 0;
    size_t demand = 0;
    const auto note_place = [&](ir::Location at, unsigned size) {
      if (at && natural_bank(at) == bank && (bank == ir::Bank::vector || at < ir::kVcc)) {
        fixed = std::max<size_t>(fixed, ir::dwords_for(at.byte() + size));
      }
    };
    for (const ir::Instruction& instruction : program.instructions) {
      const bool is_phi = instruction.opcode == ir::Opcode::phi;
      if (is_copy_like(instruction.opcode) && !is_phi) {
        continue;
      }
      size_t own = 0;
      const auto note = [&](const ir::Access& access, unsigned index, size_t written) {
        for (unsigned form = 0; form <= instruction.other_forms; ++form) {
          note_place(
              access.at ? access.at
              : index < instruction.result_count
                  ? program.result_placement(instruction, form, index).fixed
                  : program.operand_placement(instruction, form, index - instruction.result_count)
                        .fixed,
              access.size());
        }
        const bool counts = access.bank == bank || is_phi;
        own += counts && !is_phi ? access.size() / ir::kDwordBytes : 0;
        touched += counts ? written + program.header.target.alignment(bank, access.size()) - 1 : 0;
      };
      unsigned index = 0;
      for (const ir::Result& result : program.results(instruction)) {
        note(result, index++, is_phi ? 0 : result.size() / ir::kDwordBytes);
      }
      for (const ir::Operand& operand : program.operands(instruction)) {
        note(operand, index++,
             static_cast<size_t>(std::ranges::count_if(atoms.read_by(operand), [&](Atom atom) {
               return !atom || atoms[atom].constant;
             })));
      }
      const Atoms& live = atoms.live_after(instruction);
      const auto in_bank = static_cast<size_t>(std::ranges::count_if(
          live, [&](Atom atom) { return bank == ir::Bank::vector || atoms[atom].is_uniform; }));
      demand = std::max(demand, own + in_bank);
      sizes.live_atoms += bank == ir::Bank::vector ? own + in_bank : 0;
    }
    sizes.ample.*file =
        static_cast<unsigned>(std::min<size_t>(limits.*file, fixed + touched + known));
    sizes.tight.*file =
        static_cast<unsigned>(std::min<size_t>(sizes.ample.*file, std::max(fixed, demand) + 2));
  }
  return sizes;
}

} // namespace

FewestMoves find_fewest_moves(const ir::Program& valid_input, unsigned known, unsigned least,
                              uint64_t resource_limit) {
  const auto undecided = [](std::string reason) {
    return FewestMoves{.reason = std::move(reason)};
  };
  if (const std::string name = uncovered_in(valid_input); !name.empty()) {
    return undecided("the search does not cover " + name);
  }
  size_t dwords = 0;
  for (const ir::Result& result : valid_input.all_results) {
    dwords += result.size() / ir::kDwordBytes;
  }
  if (valid_input.instructions.size() > kMostInstructions || dwords > kMostAtoms) {
    return undecided(
        fmt::format("the search takes at most {} instructions, with results of {} dwords",
                    kMostInstructions, kMostAtoms));
  }
  if (known <= least) {
    return {known};
  }
  const AtomProgram atoms(valid_input);
  const FileSizes sizes = choose_files(atoms, known);
  const auto search = [&](ir::RegisterCounts files) {
    if (sizes.live_atoms * std::max(files.vgprs, files.sgprs) > kMostHoldings) {
      return undecided("there are too many registers for so many values: give a lower limit");
    }
    SatSolver solver(resource_limit);
    const Allocations allocations(atoms, files, solver);
    const Minimum minimum = minimise(solver, allocations.moves(), known);
    if (minimum.answer == SatSolver::Answer::satisfiable) {
      return FewestMoves{minimum.lower_bound, allocations.witness()};
    }
    if (minimum.answer == SatSolver::Answer::unsatisfiable) {
      return undecided("it cannot be allocated without spilling");
    }
    return FewestMoves{minimum.lower_bound, std::nullopt,
                       minimum.lower_bound < known ? "Z3 has reached its resource limit" : ""};
  };
  FewestMoves best = search(sizes.ample);
  // Small files give no bound, but may give a witness.
  if (!best.reason.empty() &&
      sizes.tight.vgprs + sizes.tight.sgprs < (sizes.ample.vgprs + sizes.ample.sgprs) / 2) {
    best.witness = search(sizes.tight).witness;
  }
  if (best.lower_bound > least && atoms.has_wild_phi()) {
    best.lower_bound = 0;
    best.reason = "the search does not cover a phi that, but for its undefined operands, equals "
                  "another value";
  }
  return best;
}

} // namespace regproof::verifier
