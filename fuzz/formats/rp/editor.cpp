#include "fuzz/formats/rp/editor.h"

#include "fuzz/formats/rp/masks.h"

#include <algorithm>
#include <utility>

namespace regproof::fuzz {

using namespace ir;

namespace {

void set_size(Access& access, unsigned size) {
  access.bytes.size = static_cast<uint8_t>(size);
  const unsigned possible = (2U << (dwords_for(size) * kDwordBytes - size)) - 1;
  const unsigned offsets = access.placement.offsets & possible;
  access.placement.offsets = static_cast<uint8_t>(offsets == 0 ? 1 : offsets);
}

} // namespace

void redirect(Operand& operand, const Operand& source, unsigned offset) {
  operand.kind = source.kind;
  operand.value = source.value;
  operand.at = source.at ? source.at + offset : source.at;
  operand.bank = source.value ? source.bank : operand.bank;
  operand.bytes.offset = static_cast<uint8_t>(source.value ? source.bytes.offset + offset : 0);
  operand.update = operand.update && source.value;
  operand.constant =
      source.is_constant()
          ? constant_operand(source.constant >> (8 * offset), operand.size()).constant
          : 0;
}

void blank(Operand& operand) {
  const bool fits = operand.size() <= sizeof(uint64_t);
  redirect(operand,
           fits ? constant_operand(0, operand.size()) : undef_operand(operand.bank, operand.size()),
           0);
}

void Editor::open(const Program& program) {
  program_ = &program;
  survey_.take(program);
  masks_were_right_.reset();
  revert();
}

bool Editor::is_plain(uint32_t instruction) const {
  const Opcode opcode = program_->instructions[instruction].opcode;
  return !is_terminator(opcode) && !is_marker(opcode) && !survey_.is_mask_code(instruction);
}

bool Editor::erase_plain(uint32_t first, uint32_t end, Choice is_chosen) {
  size_t erased = 0;
  for (BlockId block = survey_.block_of(first); block <= survey_.block_of(end - 1); ++block.index) {
    erased += std::erase_if(draft_[block].code, [&](uint32_t at) {
      return at >= first && at < end && is_plain(at) &&
             (is_chosen == nullptr || is_chosen(*program_, survey_, at));
    });
  }
  return erased > 0;
}

void Editor::forward(ValueId value, const Operand& source) {
  for (const uint32_t reader : survey_.readers(value)) {
    for (Operand& operand : draft_.operands(reader)) {
      if (operand.value == value) {
        redirect(operand, source, operand.bytes.offset);
      }
    }
  }
}

bool Editor::resize(ValueId value, unsigned size) {
  const Value old = (*program_)[value];
  const uint32_t source = *survey_.definition(value);
  if (draft_.opcode(source) != Opcode::opaque || old.boolean || size == old.size ||
      (old.bank != Bank::vector && size % kDwordBytes != 0)) {
    return false;
  }
  draft_.pool.values[value.index].size = static_cast<uint8_t>(size);
  set_size(*std::ranges::find(draft_.results(source), value, &Result::value), size);
  for (const uint32_t reader : survey_.readers(value)) {
    const bool follows = draft_.opcode(reader) == Opcode::opaque;
    for (Operand& operand : draft_.operands(reader)) {
      if (operand.value != value) {
        continue;
      }
      if (follows && (operand.size() == old.size || operand.size() > size)) {
        operand.bytes.offset = 0;
        set_size(operand, size);
      } else if (operand.size() > size) {
        blank(operand);
      } else if (operand.bytes.end() > size) {
        operand.bytes.offset = 0;
      }
    }
  }
  return true;
}

bool Editor::substitute(const Program& result, Operand& operand, ProgramPoint point,
                        FeatureDice& dice) const {
  const Value lost = result[operand.value];
  const size_t count = result.values.size();
  for (size_t tried = 0, first = dice.below(count); tried < count; ++tried) {
    const ValueId value(static_cast<uint32_t>((first + tried) % count));
    const Value& type = result[value];
    const bool fits = operand.update ? type.size == operand.size() : type.size >= operand.size();
    if (type.bank == lost.bank && type.boolean == lost.boolean && fits &&
        result_survey_.is_available(value, point) && !result_survey_.is_tainted(value)) {
      redirect(operand, result.whole<Operand>(value), 0);
      return true;
    }
  }
  return false;
}

void Editor::mend_operands(Program& result, FeatureDice* dice) {
  result_survey_.take(result);
  bool mended = false;
  for (const Instruction& instruction : result.instructions) {
    const auto operands = result.operands(instruction);
    for (unsigned i = 0; i < operands.size(); ++i) {
      const ProgramPoint point = result_survey_.where_read(result.index_of(instruction), i);
      if (operands[i].value && !result_survey_.is_available(operands[i].value, point)) {
        mended = true;
        if (dice == nullptr || !substitute(result, operands[i], point, *dice)) {
          blank(operands[i]);
        }
      }
    }
  }
  if (mended) {
    draft_.renumber_values(result);
    result_survey_.take(result);
  }
}

bool Editor::finish(Program& result, Labels labels, FeatureDice* dice) {
  if (std::exchange(flow_changed_, false)) {
    prune_blocks();
    match_phis_to_edges();
  }
  draft_.finish(result, labels);
  mend_operands(result, dice);
  if (!checker_.check_input(result).empty()) {
    return false;
  }
  return !find_mask_fault(result, result_survey_) || !has_right_masks();
}

bool Editor::has_right_masks() {
  if (!masks_were_right_) {
    masks_were_right_ = !find_mask_fault(*program_, survey_);
  }
  return *masks_were_right_;
}

} // namespace regproof::fuzz
