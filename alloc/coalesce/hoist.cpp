#include "alloc/coalesce/hoist.h"

namespace regproof::alloc {
namespace {

constexpr unsigned kMostDwordsPerNest = 8;
/// A vector is hoisted out of at most this many loops, which keeps the cost of asking constant.
constexpr unsigned kMostLevels = 8;

} // namespace

void Hoister::reset(const Program& program, const Layout& layout, const ValueNumbers& numbers) {
  program_ = &program;
  layout_ = &layout;
  numbers_ = &numbers;
  dominators_.reset(program, layout);
  taken_.assign(layout.loops().size(), {});
  nest_.clear();
  for (const Layout::Loop& loop : layout.loops()) {
    nest_.push_back(loop.parent ? nest_[loop.parent.index]
                                : LoopId(static_cast<uint32_t>(nest_.size())));
  }
  hoists_.clear();
  added_ = {};
}

BlockId Hoister::block_of(uint32_t instruction) const {
  const auto after =
      std::ranges::upper_bound(program_->blocks, instruction, {}, &ir::Block::first_instruction);
  return BlockId(static_cast<uint32_t>(after - program_->blocks.begin() - 1));
}

/// A quick test that most vectors fail. Constants alone are made again wherever they would be
/// moved.
bool Hoister::seems_invariant(const Instruction& create, const Layout::Loop& loop) const {
  const uint32_t top = (*program_)[loop.header].first_instruction;
  bool reads_storage = false;
  for (const Operand& written : program_->operands(create)) {
    const Operand read = numbers_->simplest(written);
    if (read.value &&
        numbers_->definition(read.value).instruction - top < loop.end_step - loop.first_step) {
      return false;
    }
    reads_storage = reads_storage || read.is_storage();
  }
  return reads_storage;
}

/// Whether all its operands are defined by then. Exec may change in any loop.
bool Hoister::is_computable(const Instruction& create, BlockId block, uint32_t before) {
  return std::ranges::all_of(program_->operands(create), [&](const Operand& written) {
    // A scalar phi that repeats one value still marks the trip on which lanes take their copy.
    const bool changes_bank = written.bank != program_->results(create)[0].bank;
    const Operand read = changes_bank ? written : numbers_->simplest(written);
    if (!read.value) {
      return !read.is_storage();
    }
    const uint32_t definition = numbers_->definition(read.value).instruction;
    const BlockId home = block_of(definition);
    return home == block ? definition < before
                         : layout_->rank(home) < layout_->rank(block) &&
                               dominators_.of(ir::graph_of(read.bank)).dominates(home, block);
  });
}

bool Hoister::consider(BlockId block, const Instruction& create) {
  const Result& vector = program_->results(create)[0];
  const LoopId innermost = layout_->loop_of(block);
  if (!innermost || vector.bank == Bank::linear ||
      !seems_invariant(create, (*layout_)[innermost])) {
    return false;
  }
  unsigned& taken = taken_[nest_[innermost.index].index][vector.bank];
  const Graph graph = ir::graph_of(vector.bank);
  std::optional<uint32_t> target;
  LoopId loop = taken + dwords_for(vector.size()) <= kMostDwordsPerNest ? innermost : LoopId();
  for (unsigned level = 0; loop && level < kMostLevels; ++level, loop = (*layout_)[loop].parent) {
    const BlockId header = (*layout_)[loop].header;
    if (!is_in_graph(*program_, header, graph) || !dominators_.of(graph).dominates(header, block)) {
      break;
    }
    // In another loop, lanes that left early would keep an older scalar than the others.
    const BlockId above = dominators_.of(graph).parent(header);
    if (!above || layout_->loop_of(above) != (*layout_)[loop].parent) {
      break;
    }
    const uint32_t before = graph == Graph::logical ? per_lane_code(*program_, above).last
                                                    : (*program_)[above].end_instruction() - 1;
    if (!is_computable(create, above, before)) {
      break;
    }
    target = before;
  }
  if (!target) {
    return false;
  }
  hoists_.push_back({*target, program_->index_of(create)});
  taken += dwords_for(vector.size());
  unsigned& added = vector.bank == Bank::scalar ? added_.sgprs : added_.vgprs;
  added = std::max(added, taken);
  return true;
}

std::span<const Hoister::Hoist> Hoister::sorted() {
  std::ranges::sort(hoists_);
  return hoists_;
}

} // namespace regproof::alloc
