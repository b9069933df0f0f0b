#include "verifier/wave/input_facts.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier::wave {
namespace {

/// FNV-1a, so that a path is the same with every standard library.
uint64_t function_key(const ir::Program& program, const ir::Instruction& instruction) {
  uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&](uint64_t part) { hash = (hash ^ part) * 0x100000001B3; };
  for (const char letter : program.name(instruction)) {
    add(static_cast<unsigned char>(letter));
  }
  add(instruction.result_count);
  add(instruction.operand_count);
  return hash;
}

} // namespace

void InputFacts::study(const ir::Program& input) {
  blocks_.assign(input.blocks.size(), {});
  copied_by_.assign(input.values.size(), nullptr);
  pure_.clear();
  functions_.clear();
  bool graphs_differ = false;
  bool writes_exec_opaquely = false;
  for (uint32_t index = 0; index < input.blocks.size(); ++index) {
    const ir::Block& block = input.blocks[index];
    graphs_differ |= block.logical != block.linear && !branches_uniformly(block);
    for (const ir::BlockId successor : block.linear) {
      blocks_[successor.index].loop_end = index;
    }
    for (const ir::Instruction& instruction : input.body(ir::BlockId(index))) {
      blocks_[index].has_lanes_begin |= instruction.opcode == ir::Opcode::lanes_begin;
      if (instruction.pure) {
        pure_.push_back({instruction.id, &instruction});
      } else if (instruction.opcode == ir::Opcode::branch) {
        conditions_.push_back(input.operands(instruction)[0].value);
      }
      for (const ir::Result& result : input.results(instruction)) {
        if (result.value && ir::is_copy_like(instruction.opcode)) {
          copied_by_[result.value.index] = &instruction;
        }
        writes_exec_opaquely |= instruction.opcode == ir::Opcode::opaque && ir::is_exec(result.at);
      }
    }
  }
  has_mask_code_ = graphs_differ && !writes_exec_opaquely;
  trace_conditions(input);
  std::ranges::sort(pure_, {}, &Pure::id);
  for (Pure& pure : pure_) {
    add_pure(input, pure);
  }
}

void InputFacts::trace_conditions(const ir::Program& input) {
  decides_.assign(input.values.size(), 0);
  while (!conditions_.empty()) {
    const ir::ValueId value = conditions_.back();
    conditions_.pop_back();
    if (!value || std::exchange(decides_[value.index], 1) != 0) {
      continue;
    }
    if (const ir::Instruction* copy = copied_by_[value.index]) {
      const auto operands = input.operands(*copy);
      for (size_t i = 0; i < operands.size(); ++i) {
        if (copy->opcode != ir::Opcode::copy || input.results(*copy)[i].value == value) {
          conditions_.push_back(operands[i].value);
        }
      }
    }
  }
}

void InputFacts::add_pure(const ir::Program& input, Pure& pure) {
  const ir::Instruction& instruction = *pure.original;
  const uint64_t key = function_key(input, instruction);
  PureFunction& function = functions_[key];
  pure.function = &function;
  function.salt = static_cast<uint32_t>(key ^ key >> 32);
  function.example = &instruction;
  if (instruction.commute_a != ir::kNoOperand) {
    function.commuting |= operand_bit(instruction.commute_a) | operand_bit(instruction.commute_b);
  }
  bool has_wave_result = false;
  for (const ir::Result& result : input.results(instruction)) {
    has_wave_result |= result.value && result.bank != ir::Bank::vector;
    function.decides_branch |= result.value && decides_branch(result.value);
  }
  for (unsigned i = 0; has_wave_result && i < instruction.operand_count; ++i) {
    if (input.operands(instruction)[i].bank == ir::Bank::vector) {
      function.per_lane |= operand_bit(i);
    }
  }
  if ((function.per_lane & function.commuting) != 0) {
    function.per_lane |= function.commuting;
  }
}

Pure InputFacts::find_pure(const ir::Program& program, const ir::Instruction& instruction) const {
  Pure pure;
  if (instruction.id) {
    const auto found = std::ranges::lower_bound(pure_, instruction.id, {}, &Pure::id);
    if (found != pure_.end() && found->id == instruction.id) {
      pure = *found;
    }
  } else if (const auto found = functions_.find(function_key(program, instruction));
             found != functions_.end()) {
    pure = {{}, found->second.example, &found->second};
  }
  const bool same_shape = pure.original != nullptr &&
                          pure.original->result_count == instruction.result_count &&
                          pure.original->operand_count == instruction.operand_count;
  return same_shape ? pure : Pure{};
}

} // namespace regproof::verifier::wave
