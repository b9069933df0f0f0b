#pragma once

#include "alloc/pieces.h"
#include "alloc/vocabulary.h"

#include <vector>

namespace regproof::alloc {

/// A value number for each dword of each value. A dword that a copy-like operation takes whole from
/// its own bank or from a constant has the number of its source, so two that have the same number
/// may share a register while both are live.
class DwordNumbers {
public:
  void reset(size_t values) {
    first_.assign(values, kOwn);
    copied_.clear();
  }

  /// Each copy-like operation but a phi is noted, after those that define its operands.
  void note(const Program& program, const Instruction& instruction) {
    const auto results = program.results(instruction);
    for_each_piece(program, instruction, [&](const Piece& piece) {
      const Result& result = results[piece.result];
      const Operand& read = program.operands(instruction)[piece.operand];
      const unsigned from = read.bytes.offset + piece.operand_byte;
      const unsigned to = result.bytes.offset + piece.result_byte;
      const bool is_copied = read.value && read.bank == result.bank;
      if (!result.value || result.bank == Bank::linear || !(is_copied || read.is_constant()) ||
          (from | to) % kDwordBytes != 0) {
        return;
      }
      if (uint32_t& first = first_[result.value.index]; first == kOwn) {
        first = static_cast<uint32_t>(copied_.size());
        for (unsigned dword = 0; dword < dwords_for(program[result.value].size); ++dword) {
          copied_.push_back(own(result.value, dword));
        }
      }
      for (unsigned k = 0; k < piece.size / kDwordBytes; ++k) {
        copied_[first_[result.value.index] + to / kDwordBytes + k] =
            is_copied ? of(read.value, from / kDwordBytes + k)
                      : of_constant(static_cast<uint32_t>(read.constant >> (8 * from + 32 * k)));
      }
    });
  }

  /// Whether any dword of the value has the number of another's.
  [[nodiscard]] bool has_copies(ValueId value) const { return first_[value.index] != kOwn; }

  /// The dwords of a value that copies none have consecutive numbers.
  [[nodiscard]] uint64_t of(ValueId value, unsigned dword) const {
    return has_copies(value) ? copied_[first_[value.index] + dword] : own(value, dword);
  }

private:
  static constexpr uint32_t kOwn = UINT32_MAX;

  static uint64_t own(ValueId value, unsigned dword) {
    return uint64_t{value.index} * ir::kMaxValueBytes + dword;
  }

  static uint64_t of_constant(uint32_t bits) { return own(ValueId(bits), 0) | uint64_t{1} << 48; }

  std::vector<uint32_t> first_; ///< Per value: into `copied_`.
  std::vector<uint64_t> copied_;
};

} // namespace regproof::alloc
