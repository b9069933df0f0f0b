#include "verifier/mir/memory_order.h"

#include "verifier/mir/names.h"
#include "verifier/mir/text.h"

#include <algorithm>
#include <map>

namespace regproof::verifier::mir {
namespace {

/// Of the lines of one input block that the output has had so far, those that came last there.
class Latest {
public:
  /// A line that was after `line` in the input, and must stay so.
  const Line* add(const Line& line) {
    const MemoryAccess& memory = line.instruction->memory;
    const Line* overtaken = line.operation.is_ordered ? any_ : barrier_;
    for (uint64_t byte = memory.offset; memory.pointer != 0 && byte < memory.offset + memory.size;
         ++byte) {
      auto& [access, store] = bytes_[{memory.pointer, byte}];
      overtaken = later(overtaken, memory.writes ? access : store);
      access = later(access, &line);
      store = memory.writes ? later(store, &line) : store;
    }
    any_ = later(any_, &line);
    barrier_ = line.operation.is_ordered ? later(barrier_, &line) : barrier_;
    return later(overtaken, &line) == &line ? nullptr : overtaken;
  }

private:
  static const Line* later(const Line* a, const Line* b) {
    return a == nullptr || (b != nullptr && b > a) ? b : a;
  }

  const Line* any_ = nullptr;
  const Line* barrier_ = nullptr;
  std::map<std::pair<uint64_t, uint64_t>, std::pair<const Line*, const Line*>> bytes_;
};

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [text](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

} // namespace

std::optional<Fault> check_memory_order(const Comparison& comparison) {
  for (const std::vector<Line>& lines : comparison.output.lines) {
    std::map<uint32_t, Latest> by_block;
    for (const Line& line : lines) {
      const Line* original = line.pair == kUnpaired ? nullptr : comparison.pairs[line.pair].first;
      if (original == nullptr ||
          (!original->operation.is_ordered && !original->instruction->memory.reads &&
           !original->instruction->memory.writes)) {
        continue;
      }
      if (const Line* overtaken = by_block[original->block].add(*original)) {
        Fault fault{make_finding(Rule::form, "order", "",
                                 "two instructions have changed places, though one has side "
                                 "effects or writes the memory of the other"),
                    line.instruction->position};
        quote(fault.finding, "output", comparison.output, line);
        quote(fault.finding, "now behind", comparison.output,
              *comparison.pairs[overtaken->pair].second);
        return fault;
      }
    }
  }
  return std::nullopt;
}

void guess_effects(Instruction& instruction, std::string_view operands) {
  const std::string& opcode = instruction.opcode;
  const bool has_results =
      !instruction.operands.empty() && std::ranges::any_of(instruction.operands, &Operand::def);
  const std::string_view flags = operands.substr(
      0, std::min({operands.find(" from "), operands.find(" into "), operands.find(" on ")}));
  if (operands.empty()) { // LLVM too assumes the worst of an access that it knows nothing of.
    const bool is_access = mentions(opcode, {"LOAD", "STORE", "ATOMIC"}) ||
                           opcode.starts_with("DS_") || opcode.starts_with("IMAGE_");
    const bool may_move = mentions(opcode, {"SCHED_", "IGLP_"}) || opcode.starts_with("EXP");
    const bool has_side_effects =
        opcode == "INLINEASM"
            ? instruction.operands.size() > 1 && (instruction.operands[1].immediate & 1) != 0
            : !has_results;
    instruction.is_ordered = is_access || (has_side_effects && !may_move);
  } else {
    instruction.is_ordered =
        mentions(flags, {"volatile", "monotonic", "acquire", "release", "acq_rel", "seq_cst"});
    instruction.memory = {.reads = mentions(flags, {"load"}) && !mentions(flags, {"invariant"}),
                          .writes = mentions(flags, {"store"})};
  }
  instruction.is_removable = has_results && !instruction.is_ordered && !instruction.memory.writes;

  // Such as `(store (s64) into %ir.p + 4, addrspace 1)`.
  std::string_view bits = word_after(flags, " (s");
  const std::string_view pointer = word_after(operands, " %ir.");
  if (const std::optional<unsigned> size = take_number(bits);
      size && *size <= 8 * ir::kMaxValueBytes && !pointer.empty() &&
      !mentions(operands, {" - ", "addrspace 7", "addrspace 8", "addrspace 9"})) {
    std::string_view offset = word_after(operands, " + ");
    instruction.memory.pointer =
        std::hash<std::string_view>()(pointer.substr(0, pointer.find(')')));
    instruction.memory.offset = take_number(offset).value_or(0);
    instruction.memory.size = *size / 8;
  }
}

} // namespace regproof::verifier::mir
