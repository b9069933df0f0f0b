#include "alloc/coalesce/cheap_values.h"

#include "alloc/pieces.h"
#include "alloc/pressure/instruction_demand.h"

namespace regproof::alloc {

void CheapValues::reset(const Program& program, const ValueNumbers& numbers,
                        std::span<const uint32_t> recomputed) {
  in_ = &program;
  numbers_ = &numbers;
  recomputed_ = recomputed;
  clones_.assign(recomputed.size(), {});
  moves_.clear();
}

ValueId& CheapValues::clone(const Instruction& reader, unsigned operand) {
  const auto found = std::ranges::lower_bound(recomputed_, reader.first_operand + operand);
  return clones_[static_cast<size_t>(found - recomputed_.begin())];
}

const Instruction* CheapValues::source(const Instruction& reader, unsigned operand) const {
  const bool is_moved = moves_bytes(reader.opcode) || tied_result(*in_, reader, operand) != nullptr;
  if (!is_moved || in_->header.options.has(ir::Option::no_rematerialise)) {
    return nullptr;
  }
  const Operand& written = in_->operands(reader)[operand];
  const Operand read =
      moves_bytes(reader.opcode) ? numbers_->simplest(written) : numbers_->original(written);
  if (!read.value || read.size() != (*in_)[read.value].size || numbers_->is_updated(read.value) ||
      (moves_bytes(reader.opcode) && read.bank != in_->results(reader)[0].bank)) {
    return nullptr;
  }
  return numbers_->is_cheap(read.value)
             ? &in_->instructions[numbers_->definition(read.value).instruction]
             : nullptr;
}

void CheapValues::note_move(const Instruction& reader, unsigned operand, ValueId cheap) {
  const auto note = [&](const Result& result, int distance, ValueId commuted = {}) {
    if (result.value) {
      moves_.push_back({reader.first_operand + operand, result.value, cheap, distance, commuted});
    }
  };
  if (reader.opcode == Opcode::phi) {
    note(in_->results(reader)[0], 0);
  } else if (moves_bytes(reader.opcode)) {
    for_each_piece(*in_, reader, [&](const Piece& piece) {
      if (piece.operand == operand) {
        note(in_->results(reader)[piece.result],
             static_cast<int>(piece.result_byte - piece.operand_byte));
      }
    });
  } else {
    const bool commutes = operand == reader.commute_a || operand == reader.commute_b;
    const unsigned other = unsigned{reader.commute_a} + reader.commute_b - operand;
    note(*tied_result(*in_, reader, operand), 0,
         commutes ? numbers_->original(in_->operands(reader)[other]).value : ValueId());
  }
}

} // namespace regproof::alloc
