#include "alloc/coalesce/hoist.h"

namespace regproof::alloc {
namespace {

constexpr unsigned kMostDwordsPerNest = 8;
/// A constant is pooled if that saves this many loads.
constexpr size_t kLeastSaving = 3;
/// A vector is hoisted out of at most this many loops, which keeps the cost of asking constant.
constexpr unsigned kMostLevels = 8;

} // namespace

void Hoister::reset(const Program& program, const Layout& layout, const ValueNumbers& numbers) {
  program_ = &program;
  layout_ = &layout;
  numbers_ = &numbers;
  dominators_.reset(program, layout);
  taken_.assign(layout.loops().size(), {});
  entrances_.assign(layout.loops().size(), {});
  nest_.clear();
  for (const Layout::Loop& loop : layout.loops()) {
    nest_.push_back(loop.parent ? nest_[loop.parent.index]
                                : LoopId(static_cast<uint32_t>(nest_.size())));
  }
  hoists_.clear();
  loads_.clear();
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
    uint32_t& before = entrances_[loop.index][graph];
    before = before != 0 ? before : end_of_code(*program_, above, graph);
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

void Hoister::note_constant(BlockId block, const Instruction& load, uint64_t bits) {
  const Result& result = program_->results(load)[0];
  loads_.push_back({result.bank, result.bytes.size, bits, program_->index_of(load), block});
}

void Hoister::pool(std::span<const Load> loads,
                   const std::function<void(ValueId, ValueId)>& replace) {
  const Graph graph = ir::graph_of(loads[0].bank);
  const Dominators& dominators = dominators_.of(graph);
  BlockId top = loads[0].block;
  for (size_t at = 1; at < loads.size() && top; ++at) {
    top = dominators.common(top, loads[at].block);
  }
  while (top && layout_->loop_of(top)) {
    top = dominators.parent(top);
  }
  if (!top) {
    return;
  }
  const auto first_there = std::ranges::find(loads, top, &Load::block);
  const Load& leader = first_there == loads.end() ? loads[0] : *first_there;
  const auto value_of = [this](const Load& load) {
    return program_->results(program_->instructions[load.instruction])[0].value;
  };
  hoists_.push_back({leader.block == top ? leader.instruction : end_of_code(*program_, top, graph),
                     leader.instruction});
  for (const Load& load : loads) {
    replace(value_of(load), value_of(leader));
  }
  (leader.bank == Bank::scalar ? added_.sgprs : added_.vgprs) += dwords_for(leader.size);
}

/// One in VGPRs and two in SGPRs, which are cheaper.
void Hoister::pool_constants(const std::function<void(ValueId, ValueId)>& replace) {
  std::ranges::sort(loads_);
  PerBank<std::array<std::span<const Load>, 2>> commonest;
  for (auto first = loads_.begin(); first != loads_.end();) {
    const auto end = std::find_if(first, loads_.end(), [&](const Load& load) {
      return load.bank != first->bank || load.size != first->size || load.bits != first->bits;
    });
    std::span<const Load> equal(std::exchange(first, end), end);
    for (std::span<const Load>& best : commonest[equal[0].bank]) {
      if (equal.size() > best.size()) {
        std::swap(equal, best);
      }
    }
  }
  for (const auto loads :
       {commonest[Bank::vector][0], commonest[Bank::scalar][0], commonest[Bank::scalar][1]}) {
    if (loads.size() > kLeastSaving) {
      pool(loads, replace);
    }
  }
}

} // namespace regproof::alloc
