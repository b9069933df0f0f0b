#pragma once

#include "alloc/analysis/layout.h"
#include "alloc/paths.h"

#include <vector>

namespace regproof::alloc {

/// One bit for each dword that bytes `[first, first + size)` of a value touch.
constexpr uint32_t dwords_touched(unsigned first, unsigned size) {
  return first + size <= kDwordBytes
             ? 1
             : low_bits(dwords_for(first + size)) & ~low_bits(first / kDwordBytes);
}

/// Finds what each value of an SSA program really is: bytes of another value, a constant,
/// undefined, or itself. Reading the original in place of a copy is what lets two live ranges that
/// overlap but hold the same bytes share a register.
class ValueNumbers {
public:
  struct Definition {
    uint32_t instruction = UINT32_MAX;
    uint8_t result = 0;
    bool is_removable = false; ///< By a pure or copy-like instruction.
  };

  void compute(const Program& program, const Layout& layout, PathCounters& paths);

  [[nodiscard]] Definition definition(ValueId value) const {
    return facts_[value.index].definition;
  }
  [[nodiscard]] bool is_cheap(ValueId value) const {
    const Definition found = definition(value);
    return found.is_removable &&
           alloc::is_cheap(*program_, program_->instructions[found.instruction]);
  }
  [[nodiscard]] bool is_alias(ValueId value) const {
    return static_cast<bool>(facts_[value.index].original);
  }

  /// The indices, rising, of the instructions that are pure or copy-like or have a tie. All others
  /// are plain: they stay, and read their operands wherever those lie.
  [[nodiscard]] std::span<const uint32_t> special() const { return special_; }
  /// Bit k: a plain instruction reads dword k of the value.
  [[nodiscard]] uint32_t plainly_read(ValueId value) const {
    return facts_[value.index].plainly_read;
  }

  /// The same bytes, read from the value that first held them.
  [[nodiscard]] Operand original(Operand operand) const {
    while (operand.value && facts_[operand.value.index].original) {
      const ValueFacts& facts = facts_[operand.value.index];
      operand.bytes = {unsigned{operand.bytes.offset} + facts.offset, operand.size()};
      operand.value = facts.original;
    }
    return operand;
  }

  /// As `original`, or a constant or `undef` where that is what they are. For copy-like operations.
  [[nodiscard]] Operand simplest(const Operand& operand) const;

  /// Whether some instruction overwrites the value in place, which makes copies of it differ.
  [[nodiscard]] bool is_updated(ValueId value) const { return facts_[value.index].updated; }

  /// Whether some instruction reads the value from a fixed place.
  [[nodiscard]] bool is_fixed(ValueId value) const { return facts_[value.index].fixed; }

private:
  enum class Content : uint8_t { unknown, constant, undefined };

  struct ValueFacts {
    Definition definition;
    ValueId original;
    uint32_t plainly_read = 0;
    uint32_t constant = 0; ///< Index into `constants_`.
    uint8_t offset = 0;
    uint8_t readable_offsets =
        0b1111; ///< Bit k: every reader can reach it at byte k of a register.
    Content content = Content::unknown;
    bool updated = false;
    bool fixed = false;
  };

  [[nodiscard]] std::span<const uint32_t> special_in(BlockId block) const;
  void note_instruction(const Instruction& instruction);
  void number_result(const Instruction& instruction, unsigned index);
  bool number_phi(const Instruction& phi);
  void merge_equal_phis(BlockId block);
  bool make_alias(const Result& result, ValueId original, int offset, Path reason);

  const Program* program_ = nullptr;
  PathCounters* paths_ = nullptr;
  std::vector<ValueFacts> facts_;
  std::vector<uint64_t> constants_;
  std::vector<uint32_t> special_;
  std::vector<uint32_t> in_layout_order_;
  std::vector<std::pair<uint64_t, const Instruction*>> hashed_phis_;
};

} // namespace regproof::alloc
