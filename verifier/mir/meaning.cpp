#include "verifier/mir/meaning.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace regproof::verifier::mir {
namespace {

using ir::kDwordBytes;

bool is_zero(const Operand& operand) {
  return operand.kind == Operand::Kind::immediate && operand.immediate == 0;
}

/// A register of `size` bytes, or a constant cut to that size.
Operand source_of(const Instruction& instruction, Operand operand, unsigned size) {
  const bool is_constant = operand.kind == Operand::Kind::immediate ||
                           operand.kind == Operand::Kind::symbol ||
                           operand.kind == Operand::Kind::stack_slot;
  if (is_constant && size <= sizeof operand.immediate) {
    operand.bytes = {0, size};
  } else if (!operand.is_storage() || operand.def) {
    wrong_operands(instruction);
  } else if (operand.bytes.size == kDwordBytes && size == 2) {
    return slice(operand, {0, size});
  } else if (operand.bytes.size != size) {
    outside_subset(instruction.position, fmt::format("a {} of {} bytes into {}", instruction.opcode,
                                                     operand.bytes.size, size));
  }
  return operand;
}

ir::ByteRange selected(const Instruction& instruction, const Operand& index, const Operand& of) {
  if (index.kind == Operand::Kind::immediate) {
    outside_subset(instruction.position, "a sub-register index that is a number");
  }
  if (index.kind != Operand::Kind::subregister || index.bytes.end() > of.bytes.size) {
    wrong_operands(instruction);
  }
  return index.bytes;
}

/// The size in the name of a move, as in `S_MOV_B64`.
unsigned named_size(std::string_view opcode, unsigned otherwise) {
  const size_t at = opcode.find("_B");
  if (at == std::string_view::npos) {
    return otherwise;
  }
  return opcode[at + 2] == '1' ? 2 : (opcode[at + 2] == '3' ? 4 : 8);
}

Operand moved_operand(const Instruction& instruction, std::span<const Operand> operands) {
  const unsigned size = operands[0].bytes.size;
  const bool has_modifiers = instruction.opcode == "V_MOV_B16_t16_e64";
  if (operands.size() != (has_modifiers ? 4 : 2) || named_size(instruction.opcode, size) != size ||
      (instruction.opcode.ends_with("COPY") && !operands[1].is_storage())) {
    wrong_operands(instruction);
  }
  if (has_modifiers && !(is_zero(operands[1]) && is_zero(operands[3]))) {
    outside_subset(instruction.position, "a modifier on " + instruction.opcode);
  }
  return source_of(instruction, operands[has_modifiers ? 2 : 1], size);
}

std::vector<Operand> sequence_sources(const Instruction& instruction,
                                      std::span<const Operand> operands) {
  if (operands.size() % 2 != 1) {
    wrong_operands(instruction);
  }
  std::vector<std::pair<unsigned, Operand>> parts;
  for (size_t i = 1; i < operands.size(); i += 2) {
    const ir::ByteRange bytes = selected(instruction, operands[i + 1], operands[0]);
    parts.emplace_back(bytes.offset, source_of(instruction, operands[i], bytes.size));
  }
  std::ranges::sort(parts, {}, &std::pair<unsigned, Operand>::first);
  std::vector<Operand> sources;
  unsigned filled = 0;
  for (const auto& [offset, source] : parts) {
    if (offset < filled) {
      outside_subset(instruction.position, "a REG_SEQUENCE whose parts overlap");
    }
    sources.push_back(undefined(offset - filled));
    sources.push_back(source);
    filled = offset + source.bytes.size;
  }
  sources.push_back(undefined(operands[0].bytes.size - filled));
  return sources;
}

std::vector<Operand> move_sources(const Instruction& instruction,
                                  std::span<const Operand> operands) {
  const unsigned size = operands[0].bytes.size;
  if (instruction.opcode == "COPY" && operands.size() == 2 && operands[1].bytes.size == 2 &&
      size == kDwordBytes) {
    return {source_of(instruction, operands[1], 2), undefined(2)};
  }
  if (instruction.meaning == Meaning::move) {
    return {moved_operand(instruction, operands)};
  }
  if (instruction.meaning == Meaning::sequence) {
    return sequence_sources(instruction, operands);
  }
  if (instruction.meaning == Meaning::implicit_def &&
      (operands.size() == 1 || operands[1].kind == Operand::Kind::symbol)) {
    return {undefined(size)};
  }
  if (instruction.meaning == Meaning::extract && operands.size() == 3) {
    const ir::ByteRange bytes = selected(instruction, operands[2], operands[1]);
    return {source_of(instruction, slice(operands[1], bytes), size)};
  }
  if (instruction.meaning != Meaning::insert || operands.size() != 4 ||
      !operands[1].is_register()) {
    wrong_operands(instruction);
  }
  const Operand base = source_of(instruction, operands[1], size);
  const ir::ByteRange bytes = selected(instruction, operands[3], operands[0]);
  return {slice(base, {0, bytes.offset}), source_of(instruction, operands[2], bytes.size),
          slice(base, {bytes.end(), size - bytes.end()})};
}

uint32_t branch_target(const Instruction& branch) {
  const size_t count = branch.meaning == Meaning::jump ? 1 : 2;
  const std::vector<Operand>& operands = branch.operands;
  const ir::Location condition = branch.opcode.starts_with("S_CBRANCH_VCC") ? ir::kVcc : ir::kScc;
  if (operands.size() != count || operands[0].kind != Operand::Kind::block ||
      (count == 2 && (operands[1].at != condition || operands[1].def))) {
    wrong_operands(branch);
  }
  return operands[0].index;
}

} // namespace

void outside_subset(ir::SourcePosition where, std::string_view construct) {
  throw ir::InputError(
      where, fmt::format("{} is outside the subset of MIR that regproof reads", construct));
}

void wrong_operands(const Instruction& instruction) {
  outside_subset(instruction.position, instruction.opcode + " with these operands");
}

std::span<const Operand> explicit_operands(const Instruction& instruction) {
  const std::vector<Operand>& all = instruction.operands;
  const auto end = std::ranges::find_if(all, &Operand::implicit);
  if (!std::all_of(end, all.end(), std::mem_fn(&Operand::implicit))) {
    wrong_operands(instruction);
  }
  return {all.begin(), end};
}

Operand slice(Operand operand, ir::ByteRange bytes) {
  if (operand.at) {
    operand.at = operand.at + bytes.offset;
    operand.bytes = {0, bytes.size};
  } else {
    operand.bytes = {unsigned{operand.bytes.offset} + bytes.offset, bytes.size};
  }
  return operand;
}

Operand undefined(unsigned size) {
  return {.undef = true, .bytes = {0, size}};
}

bool overlap(const Operand& a, const Operand& b) {
  if (a.is_physical() && b.is_physical()) {
    return overlaps(a.at, a.bytes.size, b.at, b.bytes.size);
  }
  return a.is_virtual() && b.is_virtual() && a.index == b.index && a.bytes.offset < b.bytes.end() &&
         b.bytes.offset < a.bytes.end();
}

Move as_move(const Function& function, const Instruction& instruction) {
  const std::span<const Operand> operands = explicit_operands(instruction);
  if (operands.empty() || !operands[0].def || !operands[0].is_storage()) {
    wrong_operands(instruction);
  }
  Move move{operands[0], move_sources(instruction, operands)};
  std::erase_if(move.sources, [](const Operand& source) { return source.bytes.size == 0; });
  for (const Operand& source : move.sources) {
    if (source.is_register() && !source.undef && function.bank_of(source) == ir::Bank::vector &&
        function.bank_of(move.destination) == ir::Bank::scalar) {
      outside_subset(instruction.position, "a copy from a vector to a scalar register");
    }
  }
  return move;
}

MultiplyAdd as_multiply_add(const Instruction& instruction) {
  const std::span<const Operand> operands = explicit_operands(instruction);
  const std::string_view opcode = instruction.opcode;
  // The long encoding has a modifier before each source, and more after the last.
  const bool long_form = opcode.ends_with("_e64");
  if ((long_form ? operands.size() < 9 : operands.size() != 4) || !operands[0].def ||
      !operands[0].is_register() || operands[0].bytes.size != kDwordBytes) {
    wrong_operands(instruction);
  }
  for (size_t i = 1; long_form && i < operands.size(); ++i) {
    if ((i % 2 == 1 || i > 6) && !is_zero(operands[i])) {
      outside_subset(instruction.position, "a modifier on " + instruction.opcode);
    }
  }
  MultiplyAdd result{opcode.starts_with("V_FMA") ? "v_fma_f32" : "v_mad_f32",
                     opcode.find("MAC_") != std::string_view::npos,
                     operands[0],
                     {}};
  for (size_t i = 0; i < result.sources.size(); ++i) {
    result.sources[i] =
        source_of(instruction, operands[(i + 1) * (long_form ? 2 : 1)], kDwordBytes);
  }
  return result;
}

std::vector<Operand> phi_sources(const Function& function, const Instruction& phi,
                                 std::span<const uint32_t> predecessors) {
  const std::vector<Operand>& operands = phi.operands;
  if (operands.size() % 2 != 1 || !operands[0].def || !operands[0].is_virtual() ||
      function.is_part(operands[0])) {
    wrong_operands(phi);
  }
  std::vector<std::pair<uint32_t, size_t>> given;
  for (size_t i = 1; i < operands.size(); i += 2) {
    if (operands[i + 1].kind != Operand::Kind::block || !operands[i].is_virtual()) {
      wrong_operands(phi);
    }
    // Not every operand gets to `source_of`, and the interpreter reads them all.
    if (ir::dwords_for(operands[i].bytes.size) < ir::dwords_for(operands[0].bytes.size)) {
      outside_subset(phi.position, fmt::format("a PHI of {} bytes into {}", operands[i].bytes.size,
                                               operands[0].bytes.size));
    }
    given.emplace_back(operands[i + 1].index, i);
  }
  std::ranges::sort(given);
  std::vector<Operand> sources;
  for (const uint32_t block : predecessors) {
    const auto found = std::ranges::lower_bound(given, std::pair<uint32_t, size_t>(block, 0));
    if (found == given.end() || found->first != block) {
      throw ir::InputError(phi.position, "this PHI lacks an operand for one of its predecessors");
    }
    sources.push_back(source_of(phi, operands[found->second], operands[0].bytes.size));
  }
  return sources;
}

std::string opaque_name(const Instruction& instruction) {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.meaning == Meaning::end) {
    return std::ranges::any_of(operands, &Operand::is_register) ? instruction.opcode : "";
  }
  if (instruction.meaning != Meaning::opaque) {
    return "";
  }
  if (explicit_operands(instruction).size() != 1 || operands[0].kind != Operand::Kind::immediate) {
    wrong_operands(instruction);
  }
  return fmt::format("{}.{}", instruction.opcode, operands[0].immediate);
}

std::set<ir::Location> live_in_dwords(const Function& function) {
  std::set<ir::Location> dwords;
  for (const Operand& live : function.blocks[0].live_ins) {
    for (unsigned byte = 0; byte < live.bytes.size && !is_exec(live.at); byte += kDwordBytes) {
      dwords.insert(live.at - live.at.byte_in_dword() + byte);
    }
  }
  return dwords;
}

Ending ending_of(const Function& function, uint32_t block) {
  const Block& own = function.blocks[block];
  const auto terminates = [](const Instruction& one) { return is_terminator(one.meaning); };
  std::span<const Instruction> rest(std::ranges::find_if(own.instructions, terminates),
                                    own.instructions.end());
  Ending ending;
  if (!rest.empty() && rest[0].meaning != Meaning::jump && rest[0].meaning != Meaning::end) {
    ending = {{branch_target(rest[0])}, rest.data(), rest[0].operands[1]};
    rest = rest.subspan(1);
  }
  if (rest.size() > 1 || (!rest.empty() && ending.branch && rest[0].meaning != Meaning::jump)) {
    outside_subset(rest.back().position, rest.back().opcode + " after a terminator");
  }
  const bool stops = own.listed_successors && own.listed_successors->empty();
  if (!rest.empty() && rest[0].meaning == Meaning::jump) {
    ending.successors.push_back(branch_target(rest[0]));
  } else if (rest.empty() && !stops && block + 1 < function.blocks.size()) {
    ending.successors.push_back(block + 1);
  } else if (ending.branch) {
    outside_subset(ending.branch->position, "a branch that falls out of the function");
  }
  if (ending.branch && ending.successors[0] == ending.successors[1]) {
    ending = {{ending.successors[0]}, nullptr, {}};
  } else if (ending.branch && ending.branch->meaning == Meaning::branch_if_clear) {
    std::swap(ending.successors[0], ending.successors[1]);
  }
  const auto taken = [&](uint32_t to) { return std::ranges::count(ending.successors, to) != 0; };
  if (own.listed_successors && !std::ranges::all_of(*own.listed_successors, taken)) {
    outside_subset(own.position, "a successor that no branch leads to");
  }
  return ending;
}

Flow::Flow(const Function& function) {
  std::vector<std::optional<Ending>> endings(function.blocks.size());
  bool entry_is_target = false;
  for (std::vector<uint32_t> stack{0}; !stack.empty();) {
    const uint32_t block = stack.back();
    stack.pop_back();
    if (!endings[block]) {
      for (const uint32_t to : endings[block].emplace(ending_of(function, block)).successors) {
        entry_is_target = entry_is_target || to == 0;
        stack.push_back(to);
      }
    }
  }
  if (entry_is_target) {
    nodes.push_back({kAdded, {{0}, nullptr, {}}, {}});
  }
  std::vector<uint32_t> node_of(endings.size());
  for (uint32_t block = 0; block < endings.size(); ++block) {
    if (endings[block]) {
      node_of[block] = static_cast<uint32_t>(nodes.size());
      nodes.push_back({block, *std::move(endings[block]), {}});
    }
  }
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (uint32_t& to : nodes[node].ending.successors) {
      to = node_of[to];
      nodes[to].predecessors.push_back(node);
    }
  }
}

std::vector<uint32_t> Flow::predecessor_blocks(uint32_t node) const {
  std::vector<uint32_t> blocks;
  for (const uint32_t from : nodes[node].predecessors) {
    blocks.push_back(nodes[from].block);
  }
  return blocks;
}

} // namespace regproof::verifier::mir
