#include "verifier/check/report.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::checking {

ir::BlockId block_of(const ir::Program& program, uint32_t instruction) {
  const auto after =
      std::ranges::upper_bound(program.blocks, instruction, {}, &ir::Block::first_instruction);
  return ir::BlockId(static_cast<uint32_t>(after - program.blocks.begin() - 1));
}

std::string quote(const ir::Program& program, uint32_t instruction) {
  constexpr size_t kLongest = 400;
  const ir::BlockId block = block_of(program, instruction);
  std::string text = ir::print_instruction(program, block, program.instructions[instruction]);
  if (text.size() > kLongest) {
    text.resize(text.rfind(' ', kLongest) + 1);
    text += "...";
  }
  return fmt::format("bb{}: {}", program[block].label, text);
}

std::string_view name_of(ir::Bank bank) {
  constexpr auto kNames = std::to_array<std::string_view>({"scalar", "vector", "linear"});
  return kNames[static_cast<size_t>(bank)];
}

void add_line(Finding& finding, std::string_view label, std::string_view text) {
  finding.message += fmt::format("\n  {:<13} {}", fmt::format("{}:", label), text);
}

void blame_input(Finding& finding, const ir::Program& input, uint32_t instruction) {
  finding.input_instruction = instruction;
  add_line(finding, "input", quote(input, instruction));
}

void blame_output(Finding& finding, const ir::Program& output, uint32_t instruction) {
  finding.output_instruction = instruction;
  add_line(finding, "output", quote(output, instruction));
}

} // namespace regproof::verifier::checking
