#include "verifier/mir/function.h"

#include "verifier/mir/names.h"

#include <stdexcept>

namespace regproof::verifier::mir {

uint32_t Function::add_register(std::string_view class_name) {
  const std::optional<RegisterType> type = find_class(class_name);
  if (!type) {
    throw std::invalid_argument("no register class " + std::string(class_name));
  }
  const auto index = static_cast<uint32_t>(registers.size());
  registers.push_back({std::to_string(index), std::string(class_name), type->bank, type->size});
  return index;
}

Operand Function::use(uint32_t virtual_register) const {
  return {.kind = Operand::Kind::virtual_register,
          .bytes = {0, registers[virtual_register].size},
          .index = virtual_register};
}

Operand Function::def(uint32_t virtual_register) const {
  Operand operand = use(virtual_register);
  operand.def = true;
  return operand;
}

size_t Function::instruction_count() const {
  size_t count = 0;
  for (const Block& block : blocks) {
    count += block.instructions.size();
  }
  return count;
}

Instruction make_instruction(std::string_view opcode, std::vector<Operand> operands) {
  const std::optional<Meaning> meaning = find_opcode(opcode);
  if (!meaning) {
    throw std::invalid_argument("no opcode " + std::string(opcode));
  }
  return {.opcode = std::string(opcode), .meaning = *meaning, .operands = std::move(operands)};
}

Operand immediate_operand(int64_t value) {
  return {.kind = Operand::Kind::immediate, .immediate = value};
}

Operand block_operand(uint32_t block) {
  return {.kind = Operand::Kind::block, .index = block};
}

Operand subregister_operand(ir::ByteRange bytes) {
  return {.kind = Operand::Kind::subregister, .bytes = bytes};
}

Operand physical_operand(ir::Location at, unsigned size) {
  return {.kind = Operand::Kind::physical_register, .bytes = {0, size}, .at = at};
}

Operand as_implicit(Operand operand) {
  operand.implicit = true;
  return operand;
}

} // namespace regproof::verifier::mir
