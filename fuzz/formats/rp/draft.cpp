#include "fuzz/formats/rp/draft.h"

#include <algorithm>
#include <numeric>

namespace regproof::fuzz {

using namespace ir;

namespace {

template <class T> void erase_at(std::vector<T>& list, size_t position) {
  list.erase(list.begin() + static_cast<ptrdiff_t>(position));
}

void follow_erased_operand(uint8_t& reference, unsigned erased) {
  if (reference == erased) {
    reference = kNoOperand;
  } else if (reference != kNoOperand && reference > erased) {
    --reference;
  }
}

void drop_shared_constraints(Access& access) {
  access.placement = {};
  access.avoid = {};
  access.unaligned = false;
  access.prefer_vcc = false;
}

void tighten_labels(Program& program) {
  for (uint32_t i = 0; i < program.blocks.size(); ++i) {
    program.blocks[i].label = i;
  }
  for (uint32_t i = 0; i < program.values.size(); ++i) {
    program.values[i].label = static_cast<uint32_t>(program.values.size()) + i;
  }
  // In the order of their definitions. A value that has none is about to lose its readers.
  for (uint32_t label = 0; const Result& result : program.all_results) {
    if (result.value) {
      program.values[result.value.index].label = label++;
    }
  }
  for (uint32_t i = 0; i < program.instructions.size(); ++i) {
    program.instructions[i].id = StableId(i);
  }
}

} // namespace

void Sketch::reset(Opcode opcode) {
  head = {};
  head.opcode = opcode;
  results.clear();
  operands.clear();
  sources.clear();
  forms.clear();
}

void Sketch::read(const Program& program, const Instruction& instruction) {
  reset(instruction.opcode);
  head = instruction;
  results.assign(program.results(instruction).begin(), program.results(instruction).end());
  operands.assign(program.operands(instruction).begin(), program.operands(instruction).end());
  for (unsigned i = 0; i < instruction.other_forms; ++i) {
    const ir::Form& form = program.all_forms[instruction.first_form + i];
    const Placement* first = program.all_placements.data() + form.first_placement;
    forms.push_back({form.name, {first, first + results.size() + operands.size()}});
  }
}

void Sketch::erase_result(unsigned position) {
  erase_at(results, position);
  for (Form& form : forms) {
    erase_at(form.placements, position);
  }
}

void Sketch::erase_operand(unsigned position) {
  erase_at(operands, position);
  if (!sources.empty()) {
    erase_at(sources, position);
  }
  for (Form& form : forms) {
    erase_at(form.placements, results.size() + position);
    for (Placement& placement : form.placements) {
      follow_erased_operand(placement.tied, position);
    }
  }
  for (Result& result : results) {
    follow_erased_operand(result.placement.tied, position);
    follow_erased_operand(result.prefer_operand, position);
  }
  follow_erased_operand(head.row_from, position);
  follow_erased_operand(head.commute_a, position);
  follow_erased_operand(head.commute_b, position);
  if (head.commute_a == kNoOperand || head.commute_b == kNoOperand) {
    head.commute_a = head.commute_b = kNoOperand;
  }
}

void Sketch::drop_constraints() {
  for (Result& result : results) {
    drop_shared_constraints(result);
    result.early_clobber = false;
    result.prefer_operand = kNoOperand;
  }
  for (Operand& operand : operands) {
    drop_shared_constraints(operand);
    operand.late_kill = false;
  }
  forms.clear();
  head.commute_a = head.commute_b = head.row_from = kNoOperand;
}

void Draft::clear() {
  pool.clear();
  pool.add_block(0);
  blocks.clear();
  sources_.clear();
  next_id_ = next_block_label_ = next_value_label_ = 0;
}

void Draft::load(const Program& program) {
  pool = program;
  sources_.assign(pool.all_operands.size(), {});
  blocks.resize(program.blocks.size());
  next_id_ = next_block_label_ = next_value_label_ = 0;
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    const ir::Block& from = program.blocks[i];
    Block& block = blocks[i];
    block.label = from.label;
    block.linear = from.linear;
    block.logical = from.logical;
    block.erased = false;
    block.code.resize(from.instruction_count);
    std::iota(block.code.begin(), block.code.end(), from.first_instruction);
    for (const uint32_t phi : phis(BlockId(i))) {
      std::ranges::copy(program.predecessors(BlockId(i), graph_of(results(phi)[0].bank)),
                        sources(phi).begin());
    }
    next_block_label_ = std::max(next_block_label_, from.label + 1);
  }
  for (const Value& value : program.values) {
    next_value_label_ = std::max(next_value_label_, value.label + 1);
  }
  for (const Instruction& instruction : program.instructions) {
    next_id_ = std::max(next_id_, instruction.id.index + 1);
  }
}

BlockId Draft::add_block() {
  blocks.emplace_back().label = next_block_label_++;
  return BlockId(static_cast<uint32_t>(blocks.size() - 1));
}

ValueId Draft::add_value(Value type) {
  const ValueId id = pool.add_value(type.bank, type.size, type.boolean);
  pool.values.back().label = next_value_label_++;
  return id;
}

NameId Draft::name(std::string_view text) {
  const auto found = std::ranges::find(pool.names, text);
  return found == pool.names.end() ? pool.add_name(text)
                                   : NameId(static_cast<uint32_t>(found - pool.names.begin()));
}

void Draft::store(const Sketch& sketch) {
  pool.add_instruction(sketch.head);
  for (const Result& result : sketch.results) {
    pool.add_result(result);
  }
  for (const Operand& operand : sketch.operands) {
    pool.add_operand(operand);
  }
  for (const Sketch::Form& form : sketch.forms) {
    pool.add_form(form.name, form.placements);
  }
  sources_.insert(sources_.end(), sketch.sources.begin(), sketch.sources.end());
  sources_.resize(pool.all_operands.size());
}

uint32_t Draft::add(const Sketch& sketch) {
  store(sketch);
  pool.instructions.back().id = StableId(next_id_++);
  return pool.index_of(pool.instructions.back());
}

uint32_t Draft::add(Opcode opcode) {
  return pool.index_of(pool.add_instruction(opcode, StableId(next_id_++)));
}

void Draft::get(uint32_t instruction, Sketch& sketch) const {
  const Instruction& from = pool.instructions[instruction];
  sketch.read(pool, from);
  if (from.opcode == Opcode::phi) {
    const BlockId* first = sources_.data() + from.first_operand;
    sketch.sources.assign(first, first + from.operand_count);
  }
}

void Draft::set(uint32_t instruction, const Sketch& sketch) {
  store(sketch);
  pool.instructions.back().id = pool.instructions[instruction].id;
  pool.instructions[instruction] = pool.instructions.back();
  pool.instructions.pop_back();
}

void Draft::erase(BlockId block, uint32_t instruction) {
  std::erase(blocks[block.index].code, instruction);
}

std::span<const uint32_t> Draft::phis(BlockId block) const {
  const auto& code = blocks[block.index].code;
  return {code.begin(),
          std::ranges::find_if(code, [this](uint32_t at) { return opcode(at) != Opcode::phi; })};
}

void Draft::write_instruction(Program& program, uint32_t index) {
  const Instruction& added = program.add_clone(pool, pool.instructions[index]);
  if (added.opcode != Opcode::phi) {
    return;
  }
  const auto from = sources(index);
  operand_order_.resize(from.size());
  std::iota(operand_order_.begin(), operand_order_.end(), 0U);
  std::ranges::sort(operand_order_, {}, [&](uint32_t i) { return new_blocks_[from[i].index]; });
  for (size_t i = 0; i < from.size(); ++i) {
    program.operands(added)[i] = operands(index)[operand_order_[i]];
  }
}

template <class Id, class Table> void Draft::keep(Id& id, Table& kept, const Table& all) {
  if (!id) {
    return;
  }
  if (new_indices_[id.index] == ValueId::kNone) {
    new_indices_[id.index] = static_cast<uint32_t>(kept.size());
    kept.push_back(all[id.index]);
  }
  id.index = new_indices_[id.index];
}

void Draft::take_values(Program& program, const std::vector<Value>& all) {
  program.values.clear();
  new_indices_.assign(all.size(), ValueId::kNone);
  for (const Instruction& instruction : program.instructions) {
    for (Result& result : program.results(instruction)) {
      keep(result.value, program.values, all);
    }
    for (Operand& operand : program.operands(instruction)) {
      keep(operand.value, program.values, all);
    }
  }
}

void Draft::renumber_values(Program& program) {
  old_values_.swap(program.values);
  take_values(program, old_values_);
}

void Draft::take_names(Program& program) {
  new_indices_.assign(pool.names.size(), ValueId::kNone);
  for (Instruction& instruction : program.instructions) {
    keep(instruction.name, program.names, pool.names);
  }
  for (Form& form : program.all_forms) {
    keep(form.name, program.names, pool.names);
  }
}

void Draft::finish(Program& program, Labels labels, std::span<const BlockId> order) {
  const auto for_each_block = [&](auto visit) {
    for (uint32_t i = 0; i < blocks.size(); ++i) {
      const BlockId id = order.empty() ? BlockId(i) : order[i];
      if (!blocks[id.index].erased) {
        visit(id, blocks[id.index]);
      }
    }
  };
  new_blocks_.assign(blocks.size(), {});
  uint32_t count = 0;
  for_each_block([&](BlockId id, Block&) { new_blocks_[id.index] = BlockId(count++); });

  program.clear();
  program.header = pool.header;
  for_each_block([&](BlockId, Block& block) {
    const BlockId added = program.add_block(block.label);
    for (const BlockId successor : block.linear) {
      program[added].linear.add(new_blocks_[successor.index]);
    }
    for (const BlockId successor : block.logical) {
      program[added].logical.add(new_blocks_[successor.index]);
    }
    for (const uint32_t instruction : block.code) {
      write_instruction(program, instruction);
    }
  });
  take_values(program, pool.values);
  take_names(program);
  if (labels == Labels::tighten) {
    tighten_labels(program);
  }
  program.link();
}

} // namespace regproof::fuzz
