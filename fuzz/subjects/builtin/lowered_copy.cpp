#include "fuzz/subjects/builtin/lowered_copy.h"

namespace regproof::fuzz {

ir::Program as_program(const CopyCase& subject, std::span<const ir::MachineInstruction> sequence) {
  ir::Program program;
  program.header = {.target = subject.target,
                    .stage = ir::Stage::lowered,
                    .usage = ir::Usage{.registers = subject.copy.files}};
  program.add_block(0);
  program.add_instruction(ir::Opcode::opaque, ir::StableId(0)).name = program.add_name("sources");
  for (const ir::CopyEntry& entry : subject.copy.entries) {
    if (entry.from.at) {
      const ir::Bank bank =
          entry.size % ir::kDwordBytes == 0 ? ir::natural_bank(entry.from.at) : ir::Bank::vector;
      program.add_result(program.whole<ir::Result>(program.add_value(bank, entry.size))).at =
          entry.from.at;
    }
  }
  for (const ir::MachineInstruction& machine : sequence) {
    program.add_instruction(machine.opcode);
    program.add_result(ir::bare<ir::Result>(machine.to, machine.size));
    for (const ir::Source& source : std::span(machine.from).first(source_count(machine.opcode))) {
      program.add_operand(source.at ? ir::bare<ir::Operand>(source.at, machine.source_size())
                                    : ir::constant_operand(source.constant, machine.source_size()));
    }
  }
  program.add_instruction(ir::Opcode::opaque, ir::StableId(1)).name =
      program.add_name("destinations");
  uint32_t value = 0;
  for (const ir::CopyEntry& entry : subject.copy.entries) {
    program
        .add_operand(entry.from.at ? program.whole<ir::Operand>(ir::ValueId(value++))
                                   : ir::bare<ir::Operand>(entry.to, entry.size))
        .at = entry.to;
  }
  program.add_instruction(ir::Opcode::exit, ir::StableId(2));
  program.link();
  return program;
}

} // namespace regproof::fuzz
