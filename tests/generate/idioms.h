#pragma once

#include "fuzz/formats/rp/survey.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace regproof::fuzz {

/// Names the small patterns of a program, without regard to where it is from: what feeds what, what
/// vectors and phis are made of, who shares a value, and which constraints come together.
class Idioms {
public:
  explicit Idioms(const ir::Program& program) : program_(program) {
    survey_.take(program);
    std::set<std::string> seen;
    for (const ir::Instruction& instruction : program.instructions) {
      add_links(instruction);
      add_ingredients(instruction);
      add_readers(instruction);
      add_constraints(instruction);
      if (ir::is_copy_like(instruction.opcode) && !seen.insert(deed(instruction)).second) {
        names.insert(fmt::format("again: {} {}", kind(instruction), type(instruction)));
      }
    }
  }

  std::set<std::string> names;

private:
  using Words = std::set<std::string>;

  [[nodiscard]] const ir::Instruction& source(const ir::Operand& operand) const {
    return program_.instructions[survey_.definition(operand.value).value()];
  }
  [[nodiscard]] ir::BlockId block_of(const ir::Instruction& instruction) const {
    return survey_.block_of(program_.index_of(instruction));
  }

  [[nodiscard]] std::string kind(const ir::Instruction& instruction) const {
    const auto operands = program_.operands(instruction);
    if (instruction.opcode == ir::Opcode::copy && operands[0].is_constant()) {
      return "constant";
    }
    const bool is_op = instruction.opcode <= ir::Opcode::mask_save;
    return is_op ? "op" : std::string(ir::name_of(instruction.opcode));
  }
  [[nodiscard]] std::string kind(const ir::Operand& operand) const {
    return operand.value ? kind(source(operand)) : (operand.is_undef() ? "undef" : "literal");
  }

  [[nodiscard]] std::string type(const ir::Access& access) const {
    if (access.value && program_[access.value].boolean) {
      return "bool";
    }
    const char* size = access.size() % 4 != 0 ? "narrow" : (access.size() == 4 ? "dword" : "tuple");
    return fmt::format("{} {}",
                       access.bank == ir::Bank::scalar   ? "scalar"
                       : access.bank == ir::Bank::vector ? "vector"
                                                         : "linear",
                       size);
  }
  [[nodiscard]] std::string type(const ir::Instruction& instruction) const {
    return type(program_.results(instruction)[0]);
  }

  [[nodiscard]] std::string role(const ir::Instruction& reader, unsigned position) const {
    const ir::Operand& operand = program_.operands(reader)[position];
    for (const ir::Result& result : program_.results(reader)) {
      if (result.placement.tied == position || result.prefer_operand == position) {
        return result.placement.tied == position ? "tied" : "accumulator";
      }
    }
    if (operand.placement.fixed || operand.update) {
      return operand.update ? "updated" : "fixed";
    }
    return position >= reader.row_from ? "row" : kind(reader);
  }

  [[nodiscard]] std::string deed(const ir::Instruction& instruction) const {
    std::string text = fmt::format("{} {} {}", kind(instruction), instruction.byte_offset,
                                   program_.results(instruction)[0].size());
    for (const ir::Operand& operand : program_.operands(instruction)) {
      text += fmt::format(" {}:{}:{}", operand.value.index, operand.bytes.offset, operand.constant);
    }
    return text;
  }

  void add_links(const ir::Instruction& reader) {
    const auto operands = program_.operands(reader);
    for (unsigned i = 0; i < operands.size(); ++i) {
      if (!operands[i].value) {
        continue;
      }
      const ir::Instruction& middle = source(operands[i]);
      const bool dies = survey_.readers(operands[i].value).back() == program_.index_of(reader);
      names.insert(fmt::format("link: {} {} to {}, {}, {}", kind(middle), type(operands[i]),
                               role(reader, i), dies ? "dies" : "lives on",
                               block_of(middle) == block_of(reader) ? "here" : "from afar"));
      for (const ir::Operand& first : program_.operands(middle)) {
        if (first.value && ir::is_copy_like(middle.opcode)) {
          names.insert(fmt::format("chain: {} to {} {} to {}", kind(first), kind(middle),
                                   type(operands[i]), role(reader, i)));
        }
      }
    }
  }

  void add_ingredients(const ir::Instruction& instruction) {
    if (instruction.opcode != ir::Opcode::create && instruction.opcode != ir::Opcode::phi) {
      return;
    }
    Words words;
    std::set<uint32_t> values;
    std::set<uint32_t> splits;
    for (const ir::Operand& operand : program_.operands(instruction)) {
      words.insert(kind(operand));
      if (operand.value && !values.insert(operand.value.index).second) {
        words.insert("one value twice");
      }
      if (kind(operand) == "split" && !splits.insert(program_.index_of(source(operand))).second) {
        words.insert("siblings");
      }
    }
    names.insert(fmt::format("{} {} of{}: {}", kind(instruction), type(instruction),
                             instruction.operand_count > 2 ? " many" : "", fmt::join(words, ", ")));
  }

  void add_readers(const ir::Instruction& instruction) {
    for (const ir::Result& result : program_.results(instruction)) {
      if (!result.value) {
        continue;
      }
      Words words;
      for (const uint32_t reader : survey_.readers(result.value)) {
        const std::string word = kind(program_.instructions[reader]);
        if (!words.insert(word).second && word != "op") {
          words.insert(word + " again");
        }
      }
      names.insert(fmt::format("readers of {} {}: {}", kind(instruction), type(result),
                               fmt::join(words, ", ")));
    }
  }

  void add_constraints(const ir::Instruction& instruction) {
    Words words;
    const auto note = [&](bool holds, const char* word, const ir::Access& access) {
      if (holds) {
        words.insert(fmt::format("{} {}", word, type(access)));
      }
    };
    for (const ir::Result& result : program_.results(instruction)) {
      note(result.value && result.placement.fixed, "fixed result", result);
      note(result.placement.tied != ir::kNoOperand, "tied", result);
      note(result.early_clobber, "early", result);
      note(result.prefer_operand != ir::kNoOperand, "accumulates", result);
      note(result.prefer_vcc, "prefers vcc", result);
      note(result.unaligned, "unaligned result", result);
      note(!result.value, "writes", result);
    }
    for (const ir::Operand& operand : program_.operands(instruction)) {
      note(static_cast<bool>(operand.placement.fixed), "fixed", operand);
      note(operand.late_kill, "late", operand);
      note(operand.unaligned, "unaligned", operand);
      note(operand.is_storage() && !operand.value, "reads", operand);
    }
    names.insert(fmt::format("{} with: {}{}", kind(instruction), fmt::join(words, ", "),
                             instruction.other_forms != 0 ? " forms" : ""));
  }

  const ir::Program& program_;
  Survey survey_;
};

inline std::set<std::string> idioms_of(const ir::Program& program) {
  return Idioms(program).names;
}

} // namespace regproof::fuzz
