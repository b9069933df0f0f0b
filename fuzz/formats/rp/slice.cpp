#include "fuzz/formats/rp/slice.h"

#include "fuzz/formats/rp/masks.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

/// Goes through the blocks in their order, as far as the last one that closes a region.
ProgramPoint Slicer::find_end(ProgramPoint first, uint32_t size) const {
  const Program& whole = *whole_;
  const uint32_t wanted = first.before + size;
  BlockId last = first.block;
  BlockId open_until = first.block; // Some edge has an end at or before this block.
  for (BlockId block = first.block;
       whole[block].end_instruction() < wanted && block.index + 1 < whole.blocks.size();) {
    const BlockId next(block.index + 1);
    bool is_closed = whole[block].linear.size() != 0;
    for (const Graph graph : {Graph::linear, Graph::logical}) {
      for (const BlockId to : whole[block].successors(graph)) {
        is_closed = is_closed && to > first.block;
        open_until = std::max(open_until, to);
      }
      for (const BlockId from : whole.predecessors(next, graph)) {
        is_closed = is_closed && from >= first.block;
        open_until = std::max(open_until, BlockId(from.index + 1));
      }
    }
    if (!is_closed) {
      break;
    }
    block = next;
    last = open_until <= block && whole.is_logical(block) ? block : last;
  }
  return {last,
          std::clamp(wanted, survey_.lanes_begin(last).before, survey_.lanes_end(last).before)};
}

/// A bystander lives through the stretch, which does not read it.
void Slicer::sort_values(ProgramPoint first, ProgramPoint end, bool keeps_bystanders) {
  const auto is_inside = [&](uint32_t at) { return at >= first.before && at < end.before; };
  incoming_.clear();
  outgoing_.clear();
  for (ValueId value(0); value.index < whole_->values.size(); ++value.index) {
    const auto readers = survey_.readers(value);
    const std::optional<uint32_t> definition = survey_.definition(value);
    if (readers.empty() || !definition) {
      continue;
    }
    const bool lives_on = readers.back() >= end.before && survey_.is_available(value, end);
    const bool is_kept = is_inside(*definition) || std::ranges::any_of(readers, is_inside) ||
                         (lives_on && keeps_bystanders);
    if (is_kept && !is_inside(*definition)) {
      incoming_.push_back(value);
    }
    if (is_kept && lives_on) {
      outgoing_.push_back(value);
    }
  }
}

/// One instruction for each, so that the slice fits in any file that the whole fits in.
template <class Kind>
void Slicer::add_accesses(BlockId block, std::string_view name, std::vector<Kind> Sketch::* list,
                          std::span<const ValueId> values) {
  const NameId id = draft_.name(name);
  for (const ValueId value : values) {
    sketch_.reset(Opcode::opaque);
    sketch_.head.name = id;
    (sketch_.*list).push_back(whole_->whole<Kind>(value));
    draft_[block].code.push_back(draft_.add(sketch_));
  }
}

void Slicer::copy_code(ProgramPoint first, ProgramPoint end) {
  const Program& whole = *whole_;
  const auto in_slice = [&](BlockId block) { return BlockId(block.index - first.block.index); };
  for (uint32_t at = first.before; at < end.before; ++at) {
    const BlockId block = survey_.block_of(at);
    const Instruction& instruction = whole.instructions[at];
    sketch_.read(whole, instruction);
    if (instruction.opcode == Opcode::phi) {
      const auto from = whole.predecessors(block, graph_of(sketch_.results[0].bank));
      std::ranges::transform(from, std::back_inserter(sketch_.sources), in_slice);
    } else if (is_terminator(instruction.opcode)) {
      for (const Graph graph : {Graph::linear, Graph::logical}) {
        for (const BlockId to : whole[block].successors(graph)) {
          draft_[in_slice(block)].successors(graph).add(in_slice(to));
        }
      }
    }
    draft_[in_slice(block)].code.push_back(draft_.add(sketch_));
  }
}

const Program* Slicer::cut(const Program& whole, uint32_t size, Dice& dice) {
  whole_ = &whole;
  survey_.take(whole);
  const uint32_t near = dice.below(whole.instructions.size());
  BlockId block = survey_.block_of(near);
  while (!whole.is_logical(block)) {
    --block.index;
  }
  const uint32_t start = near - std::min(near, dice.below(size));
  const ProgramPoint first{
      block, std::clamp(start, survey_.lanes_begin(block).before, survey_.lanes_end(block).before)};
  const ProgramPoint end = find_end(first, size);
  sort_values(first, end, dice.percent(50));

  draft_.clear();
  draft_.pool.header = whole.header;
  draft_.pool.values = whole.values;
  draft_.pool.names = whole.names;
  BlockId last;
  for (uint32_t index = first.block.index; index <= end.block.index; ++index) {
    last = draft_.add_block();
  }
  add_accesses(BlockId(0), "before", &Sketch::results, incoming_);
  copy_code(first, end);
  add_accesses(last, "after", &Sketch::operands, outgoing_);
  draft_[last].code.push_back(draft_.add(Opcode::exit));
  draft_.finish(slice_, Labels::tighten);
  if (!checker_.check_input(slice_).empty()) {
    return nullptr;
  }
  slice_survey_.take(slice_);
  return !find_mask_fault(slice_, slice_survey_) || find_mask_fault(whole, survey_) ? &slice_
                                                                                    : nullptr;
}

} // namespace regproof::fuzz
