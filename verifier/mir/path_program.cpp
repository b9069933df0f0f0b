#include "verifier/mir/path_program.h"

#include "verifier/mir/labels.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

constexpr size_t kMostSteps = 300;

class PathWriter {
public:
  PathWriter(const Comparison& comparison, ir::Program& program)
      : function_(*comparison.output.function), program_(program) {
    program.header = {.target = comparison.target, .stage = ir::Stage::rewritten};
    add_register_values(function_, program);
    label_values(function_, program);
    program.add_block(0);
  }

  /// A line that does nothing to this lane, or to a scalar, has no row.
  void add(const execution::PathStep& step, bool is_faulty) {
    const Line& line = *step.line;
    const auto touches = [&](const Operand& operand) {
      return is_drawn(operand) && (is_faulty || step.is_on || line.is_whole_wave ||
                                   function_.bank_of(operand) == ir::Bank::scalar);
    };
    const bool is_spill = line.meaning == Meaning::save || line.meaning == Meaning::restore;
    if ((line.meaning == Meaning::move && touches(line.move.destination) &&
         line.move.sources.size() == 1 && is_drawn(line.move.sources[0]) &&
         function_.bank_of(line.move.destination) == function_.bank_of(line.move.sources[0])) &&
        !is_faulty) {
      program_.add_instruction(ir::Opcode::copy);
      program_.add_result(access<ir::Result>(line.move.destination));
      program_.add_operand(access<ir::Operand>(line.move.sources[0]));
      return;
    }
    const auto counts = [&](const Operand& operand) {
      return touches(operand) && (!operand.implicit || line.meaning == Meaning::other);
    };
    const std::vector<Operand>& operands = line.instruction->operands;
    if (!is_faulty && std::ranges::none_of(operands, counts)) {
      return;
    }
    const ir::StableId id(static_cast<uint32_t>(program_.instructions.size()));
    program_.add_instruction(ir::Opcode::opaque, id).name = program_.add_name(
        line.instruction->opcode + (is_spill ? ".stack." + std::to_string(line[1].index) : ""));
    for (const Operand& operand :
         std::span(operands).first(std::min<size_t>(operands.size(), ir::kMaxOperands))) {
      if (counts(operand) && operand.def) {
        program_.add_result(access<ir::Result>(operand));
      } else if (counts(operand)) {
        program_.add_operand(access<ir::Operand>(operand));
      }
    }
  }

private:
  static bool is_drawn(const Operand& operand) {
    return operand.is_register() && (operand.def || !operand.undef) && !is_exec(operand.at);
  }

  template <class Kind> [[nodiscard]] Kind access(const Operand& operand) const {
    if (operand.is_physical()) {
      return ir::bare<Kind>(operand.at, operand.bytes.size);
    }
    Kind made = program_.whole<Kind>(ir::ValueId(operand.index));
    made.bytes = operand.bytes;
    return made;
  }

  const Function& function_;
  ir::Program& program_;
};

} // namespace

ir::Program program_of_path(const Comparison& comparison, const execution::Witness& witness) {
  ir::Program program;
  PathWriter writer(comparison, program);
  for (const execution::PathStep& step :
       std::span(witness.path).last(std::min(witness.path.size(), kMostSteps))) {
    writer.add(step, &step == &witness.path.back());
  }
  program.add_instruction(ir::Opcode::exit,
                          ir::StableId(static_cast<uint32_t>(program.instructions.size())));
  program.link();
  return program;
}

} // namespace regproof::verifier::mir
