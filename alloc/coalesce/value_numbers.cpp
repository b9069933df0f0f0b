#include "alloc/coalesce/value_numbers.h"

#include "alloc/pieces.h"

#include <optional>

namespace regproof::alloc {
namespace {

bool same_bytes(const Operand& a, const Operand& b) {
  return a.kind == b.kind && a.value == b.value && a.bytes == b.bytes && a.at == b.at &&
         a.constant == b.constant;
}

} // namespace

void ValueNumbers::compute(const Program& program, const Layout& layout, PathCounters& paths) {
  program_ = &program;
  paths_ = &paths;
  facts_.assign(program.values.size(), {});
  constants_.clear();
  special_.clear();
  for (const Instruction& instruction : program.instructions) {
    note_instruction(instruction);
  }
  in_layout_order_ = special_;
  if (!layout.keeps_block_order()) {
    in_layout_order_.clear();
    for (const BlockId block : layout.order()) {
      std::ranges::copy(special_in(block), std::back_inserter(in_layout_order_));
    }
  }
  for (const uint32_t index : in_layout_order_) {
    const Instruction& instruction = program.instructions[index];
    if (instruction.opcode == Opcode::phi) {
      number_phi(instruction);
    } else if (moves_bytes(instruction.opcode)) {
      for (unsigned i = 0; i < instruction.result_count; ++i) {
        number_result(instruction, i);
      }
    }
  }
  // A loop's phi may turn out to be trivial only once the copies in its body are known. Going
  // backwards sees inner loops first.
  for (size_t rank = layout.order().size(); rank-- > 0;) {
    const BlockId block = layout.order()[rank];
    if (layout.is_header(block)) {
      for (const Instruction& phi : phis_of(program, block)) {
        number_phi(phi);
      }
    }
  }
  for (const BlockId block : layout.order()) {
    merge_equal_phis(block);
  }
  // Shortens each chain of aliases to one step; an original is defined before its aliases.
  for (const uint32_t index : in_layout_order_) {
    for (const Result& result : program.results(program.instructions[index])) {
      if (result.value && is_alias(result.value)) {
        const Operand first = original(program.whole<Operand>(result.value));
        facts_[result.value.index].original = first.value;
        facts_[result.value.index].offset = first.bytes.offset;
      }
    }
  }
}

std::span<const uint32_t> ValueNumbers::special_in(BlockId block) const {
  return {std::ranges::lower_bound(special_, (*program_)[block].first_instruction),
          std::ranges::lower_bound(special_, (*program_)[block].end_instruction())};
}

void ValueNumbers::note_instruction(const Instruction& instruction) {
  const uint32_t index = program_->index_of(instruction);
  const bool is_removable = instruction.pure || moves_bytes(instruction.opcode);
  bool is_plain = !is_removable;
  uint8_t position = 0;
  for (const Result& result : program_->results(instruction)) {
    is_plain = is_plain && result.placement.tied == ir::kNoOperand;
    if (result.value) {
      facts_[result.value.index].definition = {index, position, is_removable};
    }
    ++position;
  }
  if (!is_plain) {
    special_.push_back(index);
  }
  if (moves_bytes(instruction.opcode)) {
    return;
  }
  const auto operands = program_->operands(instruction);
  for (const Operand& operand : operands) {
    if (!operand.value) {
      continue;
    }
    ValueFacts& facts = facts_[operand.value.index];
    unsigned offsets = operand.placement.offsets;
    for (unsigned form = 1; form <= instruction.other_forms; ++form) {
      const auto at = static_cast<unsigned>(&operand - operands.data());
      offsets |= program_->operand_placement(instruction, form, at).offsets;
    }
    facts.readable_offsets &= static_cast<uint8_t>(offsets >> (operand.bytes.offset % kDwordBytes));
    facts.updated |= operand.update;
    facts.fixed |= static_cast<bool>(operand.placement.fixed);
    facts.plainly_read |= is_plain ? dwords_touched(operand.bytes.offset, operand.size()) : 0;
  }
}

Operand ValueNumbers::simplest(const Operand& operand) const {
  const Operand read = original(operand);
  if (!read.value || facts_[read.value.index].content == Content::unknown) {
    return read;
  }
  const ValueFacts& facts = facts_[read.value.index];
  if (facts.content == Content::undefined) {
    return ir::undef_operand(read.bank, read.size());
  }
  return ir::constant_operand(constants_[facts.constant] >> (8 * read.bytes.offset), read.size(),
                              read.bank);
}

/// Makes the readers of `result` read `original` from byte `offset` on, if that is sound, costs no
/// more moves than the copy does, and is not switched off.
bool ValueNumbers::make_alias(const Result& result, ValueId original, int offset, Path reason) {
  const ir::Header& header = program_->header;
  const ir::Value& type = (*program_)[result.value];
  const ir::Value& source = (*program_)[original];
  ValueFacts& facts = facts_[result.value.index];
  const auto byte = static_cast<unsigned>(offset);
  const bool lies_within =
      original != result.value && offset >= 0 && byte + type.size <= source.size;
  const bool same_type = type.bank == source.bank && type.boolean == source.boolean;
  const bool cuts_linear = type.bank == Bank::linear && type.size != source.size;
  const bool stays_equal = !facts.updated && !is_updated(original);
  if (!lies_within || !same_type || cuts_linear || !stays_equal || result.placement.fixed) {
    return false;
  }
  const unsigned in_dword = byte % kDwordBytes;
  const bool reachable = in_dword == 0 || (facts.readable_offsets >> in_dword & 1) != 0;
  const bool aligned = byte / kDwordBytes % header.target.alignment(type.bank, type.size) == 0;
  const auto off =
      reason == Path::propagate ? ir::Option::no_propagate : ir::Option::no_erase_identical;
  if (!reachable || !aligned || header.options.has(off)) {
    return false;
  }
  facts.original = original;
  facts.offset = static_cast<uint8_t>(byte);
  paths_->count(
      reason, Situation(program_->instructions[facts.definition.instruction].opcode).about(result));
  return true;
}

void ValueNumbers::number_result(const Instruction& instruction, unsigned index) {
  const Result& result = program_->results(instruction)[index];
  if (!result.value || is_updated(result.value)) {
    return;
  }
  bool undefined = true;
  bool constant = result.size() <= sizeof(uint64_t);
  uint64_t bits = 0;
  // Undefined bytes agree with any original.
  bool one_original = true;
  std::optional<std::pair<ValueId, int>> source;
  for_each_piece(*program_, instruction, [&](const Piece& piece) {
    if (piece.result != index) {
      return;
    }
    const Operand whole = program_->operands(instruction)[piece.operand];
    const Operand content = slice(simplest(whole), piece.operand_byte, piece.size);
    undefined = undefined && content.is_undef();
    constant = constant && content.is_constant();
    bits |= constant ? content.constant << (8 * piece.result_byte) : 0;
    if (!whole.is_undef()) {
      const Operand read = original(whole);
      const std::pair here(read.value, static_cast<int>(read.bytes.offset + piece.operand_byte) -
                                           static_cast<int>(piece.result_byte));
      one_original = one_original && read.value && source.value_or(here) == here;
      source = here;
    }
  });

  const bool reassembles =
      instruction.opcode == Opcode::create || instruction.opcode == Opcode::insert;
  if (one_original && source &&
      make_alias(result, source->first, source->second,
                 reassembles ? Path::erase_identical : Path::propagate)) {
    return;
  }
  const ir::Options options = program_->header.options;
  ValueFacts& facts = facts_[result.value.index];
  if (undefined && !options.has(ir::Option::no_erase_undefined)) {
    facts.content = Content::undefined;
  } else if (constant && !options.has(ir::Option::no_rematerialise)) {
    facts.content = Content::constant;
    facts.constant = static_cast<uint32_t>(constants_.size());
    constants_.push_back(bits);
  }
}

/// A phi whose operands are one value, or the phi itself, is that value.
bool ValueNumbers::number_phi(const Instruction& phi) {
  const Result& result = program_->results(phi)[0];
  if (!result.value || is_alias(result.value)) {
    return false;
  }
  std::optional<Operand> only;
  for (const Operand& operand : program_->operands(phi)) {
    const Operand read = original(operand);
    if (read.value == result.value) {
      continue;
    }
    if (!read.value || !same_bytes(read, only.value_or(read))) {
      return false;
    }
    only = read;
  }
  return only && make_alias(result, only->value, only->bytes.offset, Path::erase_identical);
}

void ValueNumbers::merge_equal_phis(BlockId block) {
  const auto phis = phis_of(*program_, block);
  if (phis.size() < 2) {
    return;
  }
  hashed_phis_.clear();
  for (const Instruction& phi : phis) {
    if (const ValueId value = program_->results(phi)[0].value; value && !is_alias(value)) {
      uint64_t hash = 0;
      for (const Operand& operand : program_->operands(phi)) {
        const Operand read = original(operand);
        hash = (hash + read.value.index + read.constant) * 0x9e3779b97f4a7c15U + read.bytes.offset;
      }
      hashed_phis_.emplace_back(hash, &phi);
    }
  }
  std::ranges::sort(hashed_phis_);
  for (size_t first = 0, at = 1; at < hashed_phis_.size(); ++at) {
    const Instruction& kept = *hashed_phis_[first].second;
    const Instruction& phi = *hashed_phis_[at].second;
    const auto equal = [this](const Operand& a, const Operand& b) {
      return same_bytes(original(a), original(b));
    };
    if (hashed_phis_[first].first != hashed_phis_[at].first ||
        !std::ranges::equal(program_->operands(kept), program_->operands(phi), equal) ||
        !make_alias(program_->results(phi)[0], program_->results(kept)[0].value, 0,
                    Path::erase_identical)) {
      first = at;
    }
  }
}

} // namespace regproof::alloc
