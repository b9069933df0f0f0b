#include "verifier/mir/undefined_inserts.h"

#include "verifier/mir/meaning.h"

#include <algorithm>
#include <numeric>

namespace regproof::verifier::mir {
namespace {

/// Null if it replaces no part of a register whose other parts stay.
const Operand* inserted_by(const Function& function, const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.meaning == Meaning::insert) {
    return &operands[2];
  }
  return instruction.opcode == "COPY" && function.is_part(operands[0]) && !operands[0].undef
             ? &operands[1]
             : nullptr;
}

} // namespace

bool is_tied_to_undefined_insert(const Function& function, std::span<const std::string> names) {
  std::vector<uint32_t> leaders(function.registers.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&leaders](uint32_t index) {
    while (leaders[index] != index) {
      index = leaders[index] = leaders[leaders[index]];
    }
    return index;
  };
  std::vector<bool> is_undefined(leaders.size());
  for (const Instruction& instruction : all_instructions(function)) {
    if (instruction.meaning == Meaning::implicit_def && instruction.operands[0].is_virtual()) {
      is_undefined[instruction.operands[0].index] = true;
    }
  }
  std::vector<uint32_t> inserts;
  for (const Instruction& instruction : all_instructions(function)) {
    if (instruction.meaning < Meaning::phi || instruction.meaning > Meaning::extract ||
        !instruction.operands[0].is_virtual()) {
      continue;
    }
    const uint32_t result = instruction.operands[0].index;
    for (const Operand& operand : instruction.operands) {
      if (operand.is_virtual() && !operand.undef) {
        leaders[leader_of(operand.index)] = leader_of(result);
      }
    }
    if (const Operand* part = inserted_by(function, instruction);
        part != nullptr && (part->undef || (part->is_virtual() && is_undefined[part->index]))) {
      inserts.push_back(result);
    }
  }
  for (uint32_t index = 0; index < leaders.size(); ++index) {
    if (std::ranges::count(names, function.registers[index].name) != 0 &&
        std::ranges::count(inserts, leader_of(index), leader_of) != 0) {
      return true;
    }
  }
  return false;
}

} // namespace regproof::verifier::mir
