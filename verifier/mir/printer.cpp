#include "verifier/mir/names.h"
#include "verifier/mir/text.h"

#include <fmt/format.h>

#include <utility>

namespace regproof::verifier::mir {
namespace {

/// Without the last three keys, the first spill of a VGPR fails LLVM's verifier.
constexpr std::string_view kKernelKeys = R"(tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'
)";

void append_virtual(std::string& text, const Function& function, const Operand& operand) {
  const VirtualRegister& named = function.registers[operand.index];
  (text += '%') += named.name;
  if (function.is_part(operand)) {
    (text += '.') += subregister_name(operand.bytes);
  }
  if (operand.def || operand.undef) {
    (text += ':') += named.class_name;
  }
}

void append_operand(std::string& text, const Function& function, const Operand& operand) {
  if (operand.implicit) {
    text += operand.def ? "implicit-def " : "implicit ";
  }
  text += operand.undef ? "undef " : "";
  text += operand.ends_life && operand.is_physical() ? (operand.def ? "dead " : "killed ") : "";
  text += operand.early_clobber ? "early-clobber " : "";
  switch (operand.kind) {
  case Operand::Kind::virtual_register:
    append_virtual(text, function, operand);
    break;
  case Operand::Kind::physical_register:
  case Operand::Kind::special_register:
    (text += '$') += physical_register_name(operand.at, operand.bytes.size);
    break;
  case Operand::Kind::symbol:
    text += function.symbols[operand.index];
    break;
  case Operand::Kind::clobbers:
    text += "clobbers(...)";
    break;
  case Operand::Kind::immediate:
    text += std::to_string(operand.immediate);
    break;
  case Operand::Kind::block:
    (text += "%bb.") += std::to_string(function.blocks[operand.index].number);
    break;
  case Operand::Kind::subregister:
    (text += "%subreg.") += subregister_name(operand.bytes);
    break;
  case Operand::Kind::stack_slot:
    (text += "%stack.") += std::to_string(operand.index);
    break;
  }
  if (operand.tied_def != ir::kNoOperand) {
    text += fmt::format("(tied-def {})", operand.tied_def);
  }
}

void append_instruction(std::string& text, const Function& function,
                        const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  size_t next = 0;
  for (; next < operands.size() && operands[next].def && !operands[next].implicit; ++next) {
    text += next == 0 ? "" : ", ";
    append_operand(text, function, operands[next]);
  }
  text += next == 0 ? "" : " = ";
  // An instruction that may raise an exception is never dropped or moved.
  text += instruction.meaning == Meaning::multiply_add ? "nofpexcept " : "";
  text += instruction.opcode;
  for (const char* separator = " "; next < operands.size(); ++next, separator = ", ") {
    text += separator;
    text += operands[next].def && !operands[next].implicit ? "def " : "";
    append_operand(text, function, operands[next]);
  }
}

void append_block(std::string& text, const Function& function, const Block& block) {
  text += fmt::format("  bb.{}:\n", block.number);
  if (block.listed_successors) {
    text += "    successors:";
    for (const char* separator = " "; const uint32_t successor : *block.listed_successors) {
      text += std::exchange(separator, ", ");
      append_operand(text, function, block_operand(successor));
    }
    text += '\n';
  }
  for (const char* separator = "    liveins: "; const Operand& operand : block.live_ins) {
    text += std::exchange(separator, ", ");
    append_operand(text, function, operand);
  }
  text += block.live_ins.empty() ? "" : "\n";
  const std::vector<Instruction>& all = block.instructions;
  for (size_t i = 0; i < all.size(); ++i) {
    text += "    ";
    append_instruction(text, function, all[i]);
    const bool goes_on = i + 1 < all.size() && all[i + 1].bundled;
    text += goes_on == all[i].bundled ? "\n" : (goes_on ? " {\n" : "\n    }\n");
  }
}

} // namespace

std::string print_functions(std::span<const Function* const> functions) {
  std::string text = "--- |\n";
  for (const Function* function : functions) {
    text += fmt::format("  define amdgpu_kernel void @{}()", function->name);
    if (function->vgpr_cap) {
      text += fmt::format(R"( "amdgpu-num-vgpr"="{}")", *function->vgpr_cap);
    }
    if (function->sgpr_cap) {
      text += fmt::format(R"( "amdgpu-num-sgpr"="{}")", *function->sgpr_cap);
    }
    text += " { ret void }\n";
  }
  text += "...\n";
  for (const Function* function : functions) {
    text += fmt::format("---\nname: {}\n{}body: |\n", function->name, kKernelKeys);
    for (const Block& block : function->blocks) {
      append_block(text, *function, block);
    }
    text += "...\n";
  }
  return text;
}

std::string print_function(const Function& function) {
  return print_functions(std::array{&function});
}

std::string print_instruction(const Function& function, const Instruction& instruction) {
  std::string text;
  append_instruction(text, function, instruction);
  return text;
}

} // namespace regproof::verifier::mir
