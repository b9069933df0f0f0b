#include "alloc/pressure/register_operands.h"

#include "alloc/vocabulary.h"

namespace regproof::alloc {

void RegisterOperands::collect(const Program& program, const Instruction& instruction) {
  instruction_ = program.index_of(instruction);
  values_.clear();
  const auto is_phi = [&](uint32_t at) { return program.instructions[at].opcode == Opcode::phi; };
  if (instruction.opcode != Opcode::phi) {
    for (const Operand& operand : program.operands(instruction)) {
      if (operand.value) {
        const LaneMask lanes = lanes_of(program, operand);
        values_.push_back(
            {operand.value, operand.bank, lanes, operand.late_kill ? lanes : LaneMask()});
      }
    }
    add_results(program, instruction);
  } else if (instruction_ == 0 || !is_phi(instruction_ - 1)) {
    for (uint32_t at = instruction_; is_phi(at); ++at) {
      add_results(program, program.instructions[at]);
    }
  }
  merge_equal_values();
}

void RegisterOperands::add_results(const Program& program, const Instruction& instruction) {
  for (const Result& result : program.results(instruction)) {
    if (result.value) {
      const LaneMask lanes = lanes_of(program, result);
      values_.push_back({.value = result.value,
                         .bank = result.bank,
                         .defs = lanes,
                         .early_defs = result.early_clobber ? lanes : LaneMask()});
    }
  }
}

void RegisterOperands::merge_equal_values() {
  std::ranges::sort(values_, {}, &RegisterOperand::value);
  size_t kept = 0;
  for (const RegisterOperand& next : values_) {
    if (kept == 0 || values_[kept - 1].value != next.value) {
      values_[kept++] = next;
      continue;
    }
    RegisterOperand& merged = values_[kept - 1];
    merged.uses |= next.uses;
    merged.late_uses |= next.late_uses;
    merged.defs |= next.defs;
    merged.early_defs |= next.early_defs;
  }
  values_.resize(kept);
}

RegisterOperand* RegisterOperands::find(ValueId value) {
  const auto found = std::ranges::lower_bound(values_, value, {}, &RegisterOperand::value);
  return found != values_.end() && found->value == value ? &*found : nullptr;
}

void RegisterOperands::detect_dead_defs(const LaneLiveness& liveness) {
  for (RegisterOperand& operand : values_) {
    if (operand.defs) {
      operand.dead_defs = operand.defs - liveness.around(instruction_, operand.value).after;
    }
  }
}

void RegisterOperands::trim(const LaneLiveness& liveness) {
  for (RegisterOperand& operand : values_) {
    const auto [before, after] = liveness.around(instruction_, operand.value);
    operand.uses = operand.uses & before;
    operand.late_uses = operand.late_uses & before;
    operand.dead_defs = operand.defs - after;
    operand.through = after - operand.defs;
    operand.last_uses = operand.uses - operand.through;
  }
}

Pressure RegisterOperands::difference() const {
  Pressure change;
  for (const RegisterOperand& operand : values_) {
    change.add(operand.bank, (operand.through | (operand.defs - operand.dead_defs)).dwords() -
                                 (operand.through | operand.uses).dwords());
  }
  return change;
}

} // namespace regproof::alloc
