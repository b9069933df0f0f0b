// From a model of `Allocations` to the program that it stands for.
#include "verifier/prove/allocations.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier {
namespace {

using ir::BlockId;
using ir::kDwordBytes;
using ir::Location;
using Contents = std::map<Location, Atom>;

class WitnessWriter {
public:
  WitnessWriter(const AtomProgram& atoms, const SatSolver& solver)
      : atoms_(atoms), in_(atoms.program), solver_(solver) {
    out_.start_from(in_);
  }

  [[nodiscard]] Contents contents_of(const Allocations::Holdings& holdings) const {
    Contents contents;
    for (const auto& [place, holds] : holdings) {
      if (solver_.holds(holds)) {
        contents[place.second] = place.first;
      }
    }
    return contents;
  }

  void start_block(BlockId block, const Contents& entry, std::span<const Contents> exits) {
    ir::Block& twin = out_[out_.add_block(in_[block].label)];
    twin.linear = twin.logical = in_[block].linear;
    for (const auto& [at, atom] : entry) {
      out_.add_instruction(ir::Opcode::phi);
      out_.add_result(ir::bare<ir::Result>(at, kDwordBytes));
      for (size_t edge = 0; edge < exits.size(); ++edge) {
        out_.add_operand(source(exits[edge], atoms_.before_edge(atom, block, edge), at));
      }
    }
  }

  void add_step(const ir::Instruction& instruction, const Allocations::Step& step,
                const Contents& before) {
    const Allocations::Variant& variant =
        *std::ranges::find_if(step.variants, [this](const Allocations::Variant& one) {
          return solver_.holds(one.is_chosen);
        });
    std::vector<Location> results(step.results.size());
    std::vector<Location> operands(variant.operands.size());
    std::ranges::transform(step.results, results.begin(),
                           [this](auto& starts) { return chosen(starts); });
    std::ranges::transform(variant.operands, operands.begin(),
                           [this](auto& starts) { return chosen(starts); });
    for (unsigned i = 0; i < results.size(); ++i) {
      const uint8_t tied = in_.result_placement(instruction, variant.form, i).tied;
      if (tied != ir::kNoOperand && operands[tied]) {
        operands[tied] = results[i];
      }
    }
    bool has_copy = false;
    for (const auto& [at, atom] : contents_of(step.read)) {
      const ir::Operand from = source(before, atom, at);
      bool is_needed = !from.is_constant();
      for (size_t i = 0; i < operands.size(); ++i) {
        is_needed |= operands[i] && overlaps(at, 1, operands[i], variant.sources[i]->size());
      }
      if (is_needed && from.at != at) {
        if (!std::exchange(has_copy, true)) {
          out_.add_instruction(ir::Opcode::copy);
        }
        out_.add_result(ir::bare<ir::Result>(at, kDwordBytes));
        out_.add_operand(from);
      }
    }
    ir::Instruction& added = out_.add_instruction(instruction.opcode, instruction.id);
    added.name = instruction.name;
    added.chosen_form = variant.form;
    for (size_t i = 0; i < results.size(); ++i) {
      out_.add_result(placed<ir::Result>(in_.results(instruction)[i], results[i]));
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      const ir::Operand& read = *variant.sources[i];
      out_.add_operand(
          operands[i] || read.at ? placed<ir::Operand>(read, operands[i] ? operands[i] : read.at)
          : read.is_undef()      ? ir::undef_operand(read.bank, read.size())
                                 : ir::constant_operand(read.constant, read.size(), read.bank));
    }
  }

  ir::Program finish() && {
    ir::RegisterCounts used;
    const auto note = [&used](const ir::Access& access) {
      const unsigned end = ir::dwords_for(access.at.byte() + access.size());
      if (access.at.space() == ir::Space::vgpr) {
        used.vgprs = std::max(used.vgprs, end);
      } else if (access.at && access.at < ir::kVcc) {
        used.sgprs = std::max(used.sgprs, std::min(end, ir::kVcc.dword()));
      }
    };
    std::ranges::for_each(out_.all_results, note);
    std::ranges::for_each(out_.all_operands, note);
    out_.header.stage = ir::Stage::assigned;
    out_.header.usage = ir::Usage{used};
    out_.link();
    return std::move(out_);
  }

private:
  template <class Kind> static Kind placed(const ir::Access& access, Location at) {
    Kind kept = ir::bare<Kind>(at, access.size());
    kept.value = access.value;
    kept.bytes = access.bytes;
    return kept;
  }

  [[nodiscard]] Location chosen(const Allocations::Starts& starts) const {
    const auto found =
        std::ranges::find_if(starts, [this](auto& start) { return solver_.holds(start.second); });
    return found == starts.end() ? Location() : found->first;
  }

  /// SGPRs come first, and can be copied anywhere.
  [[nodiscard]] ir::Operand source(const Contents& contents, Atom atom, Location to) const {
    if (!atom) {
      return ir::undef_operand(natural_bank(to), kDwordBytes);
    }
    if (const std::optional<uint32_t> bits = atoms_[atom].constant) {
      return ir::constant_operand(*bits, kDwordBytes, natural_bank(to));
    }
    const auto kept = contents.find(to);
    return ir::bare<ir::Operand>(
        kept != contents.end() && kept->second == atom
            ? to
            : std::ranges::find(contents, atom, &Contents::value_type::second)->first,
        kDwordBytes);
  }

  const AtomProgram& atoms_;
  const ir::Program& in_;
  const SatSolver& solver_;
  ir::Program out_;
};

} // namespace

ir::Program Allocations::witness() const {
  WitnessWriter writer(atoms_, solver_);
  for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) {
    std::vector<Contents> exits;
    for (const BlockId from : program_.predecessors(block, ir::Graph::linear)) {
      exits.push_back(writer.contents_of(steps_[program_[from].end_instruction() - 1].left));
    }
    Contents contents = writer.contents_of(entries_[block.index]);
    writer.start_block(block, contents, exits);
    for (const ir::Instruction& instruction : program_.body(block)) {
      if (!is_copy_like(instruction.opcode)) {
        const Step& step = steps_[program_.index_of(instruction)];
        writer.add_step(instruction, step, contents);
        contents = writer.contents_of(step.left);
      }
    }
  }
  return std::move(writer).finish();
}

} // namespace regproof::verifier
