#include "alloc/lower/program_writer.h"

#include <algorithm>
#include <utility>

namespace regproof::alloc::lowering {
namespace {

void add_machine_instruction(const ir::MachineInstruction& machine, ir::Program& program) {
  program.add_instruction(machine.opcode);
  program.add_result(ir::bare<ir::Result>(machine.to, machine.size));
  const ir::Bank constant_bank =
      machine.size < ir::kDwordBytes ? ir::Bank::vector : ir::Bank::scalar;
  for (unsigned i = 0; i < ir::source_count(machine.opcode); ++i) {
    const ir::Source& from = machine.from[i];
    program.add_operand(
        from.at ? ir::bare<ir::Operand>(from.at, machine.source_size())
                : ir::constant_operand(from.constant, machine.source_size(), constant_bank));
  }
}

/// Appends instructions `first` to `last`, whose results and operands each lie in a row.
void add_stretch(const ir::Program& from, uint32_t first, uint32_t last, ir::Program& to) {
  const ir::Instruction& front = from.instructions[first];
  const ir::Instruction& back = from.instructions[last];
  const auto result_shift = static_cast<uint32_t>(to.all_results.size()) - front.first_result;
  const auto operand_shift = static_cast<uint32_t>(to.all_operands.size()) - front.first_operand;
  to.all_results.insert(to.all_results.end(), from.all_results.data() + front.first_result,
                        from.all_results.data() + back.first_result + back.result_count);
  to.all_operands.insert(to.all_operands.end(), from.all_operands.data() + front.first_operand,
                         from.all_operands.data() + back.first_operand + back.operand_count);
  to.instructions.insert(to.instructions.end(), &front, &back + 1);
  for (ir::Instruction& added : std::span(to.instructions).last(last + 1 - first)) {
    added.first_result += result_shift;
    added.first_operand += operand_shift;
  }
  to.blocks.back().instruction_count += last + 1 - first;
}

bool continues_stretch(const ir::Instruction& last, const ir::Instruction& next) {
  return !ir::is_copy_like(next.opcode) &&
         next.first_result == last.first_result + last.result_count &&
         next.first_operand == last.first_operand + last.operand_count;
}

} // namespace

void ProgramWriter::clear() {
  insertions_.clear();
}

void ProgramWriter::prepend(InsertPoint site, std::span<const ir::MachineInstruction> sequence) {
  for (auto instruction = sequence.rbegin(); instruction != sequence.rend(); ++instruction) {
    insertions_.push_back({site, *instruction});
  }
}

uint32_t ProgramWriter::write(const ir::Program& assigned, ir::Program& lowered) {
  const uint32_t splits = number_blocks(assigned);
  const size_t inserted = insertions_.size();
  // The strings keep their memory, which `start_from` would free and take again.
  std::vector<std::string> names = std::move(lowered.names);
  lowered.clear();
  lowered.names = std::move(names);
  lowered.names = assigned.names;
  lowered.values = assigned.values;
  lowered.all_forms = assigned.all_forms;
  lowered.all_placements = assigned.all_placements;
  lowered.header = assigned.header;
  lowered.header.stage = ir::Stage::lowered;
  lowered.blocks.reserve(assigned.blocks.size() + splits);
  lowered.instructions.reserve(assigned.instructions.size() + inserted + splits);
  lowered.all_results.reserve(assigned.all_results.size() + inserted);
  size_t operands = assigned.all_operands.size();
  for (const Insertion& insertion : insertions_) {
    operands += ir::source_count(insertion.instruction.opcode);
  }
  lowered.all_operands.reserve(operands);
  for (uint32_t block = 0; block < assigned.blocks.size(); ++block) {
    write_block(assigned, BlockId(block), lowered);
  }
  require(insertions_.empty(), "every lowered copy finds its place");
  lowered.link();
  return splits;
}

/// A block on an edge comes right after the edge's source, and shifts all later ones.
uint32_t ProgramWriter::number_blocks(const ir::Program& assigned) {
  new_ids_.clear();
  sorted_labels_.clear();
  last_label_ = 0;
  uint32_t splits = 0;
  InsertPoint last_split;
  auto next = insertions_.rbegin();
  for (const ir::Block& block : assigned.blocks) {
    new_ids_.emplace_back(static_cast<uint32_t>(new_ids_.size()) + splits);
    last_label_ = std::max(last_label_, block.label);
    for (; next != insertions_.rend() && next->site.instruction < block.end_instruction(); ++next) {
      if (next->site.kind != InsertPoint::Kind::before_instruction && next->site != last_split) {
        last_split = next->site;
        ++splits;
      }
    }
  }
  return splits;
}

uint32_t ProgramWriter::unused_label(const ir::Program& assigned) {
  if (sorted_labels_.empty()) {
    if (last_label_ < UINT32_MAX - 1) {
      return ++last_label_;
    }
    for (const ir::Block& block : assigned.blocks) {
      sorted_labels_.push_back(block.label);
    }
    std::ranges::sort(sorted_labels_);
    last_label_ = 0;
  }
  while (std::ranges::binary_search(sorted_labels_, ++last_label_)) {
  }
  return last_label_;
}

bool ProgramWriter::is_next(InsertPoint site) const {
  return !insertions_.empty() && insertions_.back().site == site;
}

void ProgramWriter::write_insertions(InsertPoint site, ir::Program& lowered) {
  for (; is_next(site); insertions_.pop_back()) {
    add_machine_instruction(insertions_.back().instruction, lowered);
  }
}

void ProgramWriter::write_block(const ir::Program& assigned, BlockId id, ir::Program& lowered) {
  const ir::Block& block = assigned[id];
  const std::span<const ir::Instruction> all = assigned.instructions;
  const BlockId source = lowered.add_block(block.label);
  for (uint32_t index = block.first_instruction; index < block.end_instruction(); ++index) {
    if (is_next({index})) {
      write_insertions({index}, lowered);
    }
    if (ir::is_copy_like(all[index].opcode)) {
      continue;
    }
    const uint32_t first = index;
    const uint32_t end =
        std::min(block.end_instruction(),
                 insertions_.empty() ? UINT32_MAX : insertions_.back().site.instruction);
    while (index + 1 < end && continues_stretch(all[index], all[index + 1])) {
      ++index;
    }
    add_stretch(assigned, first, index, lowered);
  }
  for (unsigned i = 0; i < 2; ++i) {
    const auto renumbered = [this](BlockId old) { return old ? new_ids_[old.index] : old; };
    lowered[source].linear.blocks[i] = renumbered(block.linear.blocks[i]);
    lowered[source].logical.blocks[i] = renumbered(block.logical.blocks[i]);
  }

  for (unsigned i = 0; i < 2; ++i) {
    const InsertPoint site{block.end_instruction() - 1, i == 0 ? InsertPoint::Kind::on_first_edge
                                                               : InsertPoint::Kind::on_second_edge};
    if (!is_next(site)) {
      continue;
    }
    const BlockId between = lowered.add_block(unused_label(assigned));
    write_insertions(site, lowered);
    lowered.add_instruction(ir::Opcode::jump);
    const BlockId destination = std::exchange(lowered[source].linear.blocks[i], between);
    lowered[between].linear.add(destination);
    for (BlockId& logical : lowered[source].logical.blocks) {
      if (logical == destination) {
        logical = between;
        lowered[between].logical.add(destination);
      }
    }
  }
}

} // namespace regproof::alloc::lowering
