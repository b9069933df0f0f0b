#include "verifier/mir/lines.h"

#include "verifier/mir/operations.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

using Kind = Operand::Kind;

bool decides(Meaning meaning) {
  return meaning == Meaning::branch_if_set || meaning == Meaning::branch_if_clear ||
         meaning == Meaning::si_if || meaning == Meaning::si_else || meaning == Meaning::si_loop;
}

uint32_t target_of(const Instruction& branch) {
  const auto found = std::ranges::find(branch.operands, Kind::block, &Operand::kind);
  if (found == branch.operands.end()) {
    wrong_operands(branch);
  }
  return found->index;
}

Operand condition_of(const Instruction& branch, const ir::Target& target) {
  const std::string_view opcode = branch.opcode;
  const bool is_of_scc = opcode.starts_with("S_CBRANCH_SCC");
  Operand condition =
      is_of_scc ? physical_operand(ir::kScc, ir::kDwordBytes)
                : physical_operand(opcode.starts_with("S_CBRANCH_VCC") ? ir::kVcc : ir::kExec,
                                   target.mask_bytes());
  condition.undef =
      opcode == "SI_BR_UNDEF" ||
      (!is_exec(condition.at) && std::ranges::any_of(branch.operands, &Operand::undef));
  return condition;
}

BlockExit exit_of(const Function& function, uint32_t index, const ir::Target& target) {
  const Block& block = function.blocks[index];
  BlockExit exit;
  const Instruction* last = nullptr; ///< After which nothing runs.
  for (const Instruction& instruction : block.instructions) {
    const Meaning meaning = instruction.meaning;
    // Until `SI_IF` is lowered, the copies of its mask stand behind it.
    const bool may_follow_branch =
        meaning == Meaning::jump ||
        (meaning == Meaning::move && exit.branch != nullptr && exit.branch->meaning > Meaning::end);
    if (last != nullptr || (exit.branch != nullptr && !may_follow_branch)) {
      outside_subset(instruction.position, instruction.opcode + " after a terminator");
    }
    if (decides(meaning)) {
      exit = {{target_of(instruction)}, &instruction, condition_of(instruction, target)};
    } else if (meaning == Meaning::jump || meaning == Meaning::end) {
      last = &instruction;
    }
  }
  const auto& listed = block.listed_successors;
  const bool falls_through = index + 1 < function.blocks.size() &&
                             (!listed || std::ranges::count(*listed, index + 1) != 0);
  if (last != nullptr ? last->meaning == Meaning::jump : falls_through) {
    exit.successors.push_back(last != nullptr ? target_of(*last) : index + 1);
  } else if (exit.branch != nullptr) {
    outside_subset(exit.branch->position, "a branch that falls out of the function");
  }
  if (exit.branch != nullptr && exit.successors[0] == exit.successors[1]) {
    exit = {{exit.successors[0]}};
  } else if (exit.branch != nullptr && exit.branch->meaning != Meaning::branch_if_set &&
             exit.branch->meaning != Meaning::si_loop) {
    std::swap(exit.successors[0], exit.successors[1]);
  }
  exit.first_terminator =
      static_cast<size_t>(std::ranges::find_if(block.instructions, decides, &Instruction::meaning) -
                          block.instructions.begin());
  const auto is_taken = [&exit](uint32_t to) {
    return std::ranges::count(exit.successors, to) != 0;
  };
  if (listed && !std::ranges::all_of(*listed, is_taken)) {
    outside_subset(block.position, "a successor that no branch leads to");
  }
  return exit;
}

/// So that each piece is one half of a register, or whole registers.
void cut_off_halves(std::vector<Operand>& pieces) {
  unsigned offset = 0;
  for (size_t i = 0; i < pieces.size(); offset += pieces[i++].bytes.size) {
    const unsigned size = pieces[i].bytes.size;
    const unsigned first = offset % ir::kDwordBytes != 0 ? 2 : size - size % ir::kDwordBytes;
    if (first != 0 && first < size) {
      const Operand rest = slice(pieces[i], {first, size - first});
      pieces[i] = slice(pieces[i], {0, first});
      pieces.insert(pieces.begin() + static_cast<ptrdiff_t>(i) + 1, rest);
    }
  }
}

class LineReader {
public:
  LineReader(const Function& function, const ir::Target& target)
      : function_(function), target_(target) {}

  Line read(const Instruction& instruction, uint32_t block) {
    Line line{&instruction, instruction.meaning, block};
    if (line.meaning == Meaning::implicit_def &&
        std::any_of(function_.blocks[block].instructions.data(), &instruction, is_wrexec)) {
      line.meaning = Meaning::kill;
    } else if (line.meaning >= Meaning::move && line.meaning <= Meaning::implicit_def &&
               !is_opaque_move(instruction)) {
      line.move = as_move(function_, instruction);
      cut_off_halves(line.move.sources);
      line.is_whole_wave = instruction.opcode == "WWM_COPY";
    } else if (!has_own_meaning(line)) {
      line.meaning = line.meaning == Meaning::logic && has_masks(line, {0, 1, 2}) ? Meaning::logic
                                                                                  : Meaning::other;
      line.operation = operation_of(function_, instruction, target_, SIZE_MAX);
    }
    if (line.meaning == Meaning::logic) { // Constants too.
      line.operation.commutes = false;
      line.operation.inputs = {{line[1], 0, 1}, {line[2], 0, 2}};
      for (Input& input : line.operation.inputs) {
        input.operand.bytes.size = static_cast<uint8_t>(target_.mask_bytes());
      }
    }
    if (line.meaning == Meaning::si_else || line.meaning == Meaning::si_end_cf) {
      line.wakes_at_top = line.meaning == Meaning::si_else || !is_defined_above(line);
    }
    if (line.meaning == Meaning::logic || line.meaning == Meaning::logic_into_exec) {
      line.logic = logic_of(instruction.opcode);
    }
    return line;
  }

private:
  [[nodiscard]] bool is_defined_above(const Line& line) const {
    return std::any_of(function_.blocks[line.block].instructions.data(), line.instruction,
                       [&line](const Instruction& earlier) {
                         return earlier.meaning != Meaning::phi &&
                                std::ranges::any_of(
                                    earlier.operands, [&line](const Operand& operand) {
                                      return operand.def && overlap(operand, line[0]);
                                    });
                       });
  }

  /// One with a modifier changes its data.
  static bool is_opaque_move(const Instruction& move) {
    const std::vector<Operand>& operands = move.operands;
    return move.opcode == "V_MOV_B16_t16_e64" && operands.size() > 3 &&
           (operands[1].immediate != 0 || operands[3].immediate != 0);
  }

  /// Whether those operands are masks: the first a register, and the others perhaps constants.
  [[nodiscard]] bool has_masks(const Line& line, std::initializer_list<size_t> positions) const {
    return std::ranges::all_of(positions, [&](size_t i) {
      return i < line.instruction->operands.size() &&
             ((i != 0 && line[i].kind == Kind::immediate) ||
              (line[i].is_storage() && line[i].bytes.size == target_.mask_bytes() &&
               function_.bank_of(line[i]) == ir::Bank::scalar));
    });
  }

  /// No kind stands for any register.
  static bool has_operands(const Line& line, std::initializer_list<std::optional<Kind>> kinds) {
    size_t i = 0;
    return kinds.size() <= line.instruction->operands.size() &&
           std::ranges::all_of(kinds, [&](std::optional<Kind> kind) {
             const Operand& operand = line[i++];
             return kind ? operand.kind == *kind : operand.is_storage();
           });
  }

  /// Throws if it has one, but not the operands for it.
  bool has_own_meaning(Line& line) const {
    bool fits = true;
    switch (line.meaning) {
    case Meaning::phi:
      phi_sources(function_, *line.instruction, {});
      break;
    case Meaning::save:
    case Meaning::restore:
      fits = has_operands(line, {{}, Kind::stack_slot}) &&
             line[0].def == (line.meaning == Meaning::restore);
      line.is_whole_wave = line.instruction->opcode.starts_with("SI_SPILL_WWM");
      if (has_operands(line, {{}, Kind::stack_slot, {}, Kind::immediate}) &&
          line[3].immediate != 0) {
        outside_subset(line.instruction->position, "a spill with an offset");
      }
      break;
    case Meaning::save_to_lane:
    case Meaning::restore_from_lane: {
      const size_t vgpr = line.meaning == Meaning::save_to_lane ? 0 : 1;
      fits = has_operands(line, {{}, {}, Kind::immediate}) &&
             line[0].bytes.size == ir::kDwordBytes && line[1].bytes.size == ir::kDwordBytes &&
             function_.bank_of(line[vgpr]) == ir::Bank::vector &&
             function_.bank_of(line[1 - vgpr]) == ir::Bank::scalar &&
             static_cast<uint64_t>(line[2].immediate) < target_.wave_size;
      break;
    }
    case Meaning::logic_into_exec:
      return has_masks(line, {0, 1});
    case Meaning::si_if_break:
      fits = has_masks(line, {0, 1, 2});
      break;
    case Meaning::si_if:
    case Meaning::si_else:
      fits = has_masks(line, {0, 1});
      break;
    case Meaning::enter_whole_wave:
    case Meaning::si_loop:
    case Meaning::si_end_cf:
      fits = has_masks(line, {0});
      break;
    case Meaning::kill:
    case Meaning::bundle:
    case Meaning::jump:
    case Meaning::branch_if_set:
    case Meaning::branch_if_clear:
      break;
    default:
      return false;
    }
    if (!fits) {
      wrong_operands(*line.instruction);
    }
    return true;
  }

  const Function& function_;
  const ir::Target& target_;
};

} // namespace

std::vector<uint32_t> blocks_in_order(const Side& side) {
  std::vector<uint32_t> order;
  std::vector<bool> is_seen(side.exits.size());
  for (std::vector<uint32_t> open{0}; !open.empty();) {
    const uint32_t block = open.back();
    open.pop_back();
    if (!is_seen[block]) {
      is_seen[block] = true;
      order.push_back(block);
      open.insert(open.end(), side.exits[block].successors.rbegin(),
                  side.exits[block].successors.rend());
    }
  }
  return order;
}

Side read_lines(const Function& function, const ir::Target& target) {
  Side side{&function, std::vector<std::vector<Line>>(function.blocks.size())};
  for (uint32_t block = 0; block < function.blocks.size(); ++block) {
    side.exits.push_back(exit_of(function, block, target));
  }
  LineReader reader(function, target);
  for (const uint32_t block : blocks_in_order(side)) {
    const std::vector<Instruction>& instructions = function.blocks[block].instructions;
    side.lines[block].reserve(instructions.size());
    for (const Instruction& instruction : instructions) {
      side.lines[block].push_back(reader.read(instruction, block));
    }
    side.size += instructions.size();
  }
  return side;
}

} // namespace regproof::verifier::mir
