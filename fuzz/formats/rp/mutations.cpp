#include "fuzz/formats/rp/mutations.h"

#include "fuzz/formats/rp/flow.h"

#include <algorithm>

namespace regproof::fuzz {

using namespace ir;

namespace {

constexpr unsigned kTries = 12;

/// Whether it means the same in any per-lane code, at any wave size.
bool is_portable(const Program& program, const Instruction& instruction) {
  const auto names_exec = [](const Access& access) { return is_exec(access); };
  const Opcode opcode = instruction.opcode;
  return (opcode == Opcode::opaque || (is_copy_like(opcode) && opcode != Opcode::phi)) &&
         std::ranges::none_of(program.results(instruction), names_exec) &&
         std::ranges::none_of(program.operands(instruction), names_exec);
}

} // namespace

ProgramPoint Mutations::draw_point() {
  for (unsigned tried = 0; tried < kTries; ++tried) {
    const uint32_t near = dice_.below(program_.instructions.size());
    const BlockId block = survey_.block_of(near);
    if (program_.is_logical(block)) {
      return {block,
              std::clamp(near, survey_.lanes_begin(block).before, survey_.lanes_end(block).before)};
    }
  }
  return survey_.lanes_end(BlockId(0));
}

std::optional<uint32_t> Mutations::draw_plain_instruction() {
  for (unsigned tried = 0; tried < kTries; ++tried) {
    if (const uint32_t at = dice_.below(program_.instructions.size()); editor_.is_plain(at)) {
      return at;
    }
  }
  return std::nullopt;
}

/// Sets the builder up for code at `point`. Its scope favours what the code around it touches, so
/// that new reads seldom stretch a live range far.
void Mutations::prepare(ProgramPoint point) {
  builder_.start();
  for (ValueId value(0); value.index < program_.values.size(); ++value.index) {
    if (survey_.is_tainted(value)) {
      builder_.taint(value);
    }
  }
  RegisterCounts held;
  const auto offer = [&](const Access& access) {
    const ValueId value = access.value;
    if (value && survey_.is_available(value, point) &&
        std::ranges::count(builder_.scope, value) == 0) {
      builder_.scope.push_back(value);
      (program_[value].bank == Bank::scalar ? held.sgprs : held.vgprs) +=
          dwords_for(program_[value].size);
    }
  };
  const uint32_t reach = dice_.between(3, 12);
  const auto end = std::min<size_t>(point.before + reach, program_.instructions.size());
  for (uint32_t at = point.before - std::min(point.before, reach); at < end; ++at) {
    std::ranges::for_each(program_.results(program_.instructions[at]), offer);
    std::ranges::for_each(program_.operands(program_.instructions[at]), offer);
  }
  const RegisterCounts limits = program_.header.limits();
  builder_.shape.pressure = {held.vgprs + dice_.below(3), held.sgprs + dice_.below(3)};
  builder_.shape.room = {dice_.between(1, std::min(limits.vgprs / 2 + 1, held.vgprs + 2)),
                         dice_.between(2, std::min({limits.sgprs / 2, held.sgprs + 2, 36U}))};
  builder_.block = point.block;
  builder_.per_lane = true;
}

bool Mutations::may_rewire(uint32_t instruction, unsigned operand) const {
  const Instruction& at = program_.instructions[instruction];
  return !survey_.is_mask_code(instruction) || (at.opcode == Opcode::mask_save && operand == 0);
}

/// Lets some later operand in the block read a new value, so that it is live for a while.
void Mutations::add_readers(ProgramPoint point, ValueId value) {
  const Value type = draft_.pool[value];
  const uint32_t end = program_[point.block].end_instruction();
  const uint32_t count = end - point.before;
  for (uint32_t tried = 0, first = dice_.below(count); tried < count; ++tried) {
    const uint32_t at = point.before + (first + tried) % count;
    const auto operands = draft_.operands(at);
    for (unsigned i = 0; i < operands.size(); ++i) {
      if (operands[i].value.index < program_.values.size() && may_rewire(at, i) &&
          same_type(program_[operands[i].value], type)) {
        operands[i].value = value;
        return;
      }
    }
  }
}

/// Cuts a block in two, calls `emit` for what goes between, and gives the rest of the old block,
/// with its edges, to the block in which that ends.
template <class Emit> bool Mutations::insert(Emit emit) {
  const ProgramPoint point = draw_point();
  prepare(point);
  Draft::Block rest = draft_[point.block];
  const auto cut = static_cast<ptrdiff_t>(point.before - program_[point.block].first_instruction);
  rest.code.erase(rest.code.begin(), rest.code.begin() + cut);
  draft_[point.block].code.resize(static_cast<size_t>(cut));
  draft_[point.block].linear = draft_[point.block].logical = {};
  if (!emit()) {
    return false;
  }
  Draft::Block& last = draft_[builder_.block];
  last.code.insert(last.code.end(), rest.code.begin(), rest.code.end());
  last.linear = rest.linear;
  last.logical = rest.logical;
  editor_.hand_over_phis(point.block, builder_.block);
  for (const ValueId value : builder_.scope) {
    if (value.index >= program_.values.size() && !builder_.is_tainted(value)) {
      add_readers(point, value);
    }
  }
  return true;
}

bool Mutations::insert_code() {
  return insert([this] {
    for (unsigned count = dice_.mostly_low(1, 5); count > 0; --count) {
      emit_code(builder_);
    }
    return true;
  });
}

bool Mutations::insert_flow() {
  return insert([this] {
    const uint32_t end = builder_.size() + dice_.between(8, 40);
    Flow flow(builder_, end, false);
    for (unsigned tried = 0; tried < 4 * kTries; ++tried) {
      if (flow.construct(end)) {
        return true;
      }
    }
    return false;
  });
}

bool Mutations::grow(uint32_t instructions) {
  return insert([&] {
    const uint32_t end = builder_.size() + instructions;
    Flow(builder_, end, false).sequence(end);
    return true;
  });
}

/// What the run reads from outside itself becomes a value without a definition, for which the
/// editor finds a substitute.
bool Mutations::splice(const Program& donor) {
  std::vector<ValueId> ours(donor.values.size());
  const auto adopt = [&](Access& access) {
    if (access.value) {
      ValueId& value = ours[access.value.index];
      value = value ? value : builder_.add_value(donor[access.value]);
      access.value = value;
    }
  };
  const auto adopt_name = [&](NameId& name) {
    name = name ? draft_.name(donor.names[name.index]) : name;
  };
  const size_t first = dice_.below(donor.instructions.size());
  const size_t end = std::min(first + dice_.between(2, 24), donor.instructions.size());
  return insert([&] {
    Sketch& sketch = builder_.sketch;
    const uint32_t size_before = builder_.size();
    for (size_t at = first; at < end; ++at) {
      if (!is_portable(donor, donor.instructions[at])) {
        continue;
      }
      sketch.read(donor, donor.instructions[at]);
      std::ranges::for_each(sketch.results, adopt);
      std::ranges::for_each(sketch.operands, adopt);
      adopt_name(sketch.head.name);
      for (Sketch::Form& form : sketch.forms) {
        adopt_name(form.name);
      }
      builder_.emit();
      for (const Result& result : sketch.results) {
        if (result.value && dice_.percent(40)) {
          builder_.scope.push_back(result.value);
        }
      }
    }
    return builder_.size() > size_before;
  });
}

/// Each operand is a value without a definition, for which the editor finds a substitute.
bool Mutations::add_phi() {
  const BlockId block = survey_.block_of(dice_.below(program_.instructions.size()));
  if (program_.values.empty() || !dice_.allows(Feature::phi)) {
    return false;
  }
  const Value type = dice_.pick(program_.values);
  const auto predecessors = program_.predecessors(block, graph_of(type.bank));
  if (predecessors.size() < 2) {
    return false;
  }
  builder_.start();
  Sketch& sketch = builder_.sketch;
  sketch.reset(Opcode::phi);
  sketch.sources.assign(predecessors.begin(), predecessors.end());
  sketch.operands.assign(predecessors.size(), builder_.whole(builder_.add_value(type)));
  const ValueId result = builder_.add_result(type);
  add_readers(
      {block, program_[block].first_instruction + static_cast<uint32_t>(draft_.phis(block).size())},
      result);
  draft_[block].code.insert(draft_[block].code.begin(), draft_.add(sketch));
  dice_.note(Feature::phi);
  return true;
}

bool Mutations::erase_code() {
  const auto count = static_cast<uint32_t>(program_.instructions.size());
  const uint32_t first = dice_.below(count);
  return editor_.erase_plain(first, std::min(first + dice_.mostly_low(1, 6), count));
}

bool Mutations::drop_flow() {
  // Nothing would tell whether the two graphs still agree.
  if (!editor_.has_right_masks()) {
    return false;
  }
  const BlockId block(dice_.below(program_.blocks.size()));
  const unsigned side = dice_.below(2);
  if (is_divergent_branch(program_[block]) && dice_.percent(50)) {
    return editor_.decide_lanes(block, side);
  }
  return editor_.decide_branch(block, side) || editor_.absorb_successor(block) ||
         editor_.bypass(block);
}

bool Mutations::move_instruction() {
  const auto moved = draw_plain_instruction();
  if (!moved || draft_.opcode(*moved) == Opcode::phi) {
    return false;
  }
  const BlockId home = survey_.block_of(*moved);
  ProgramPoint to = draw_point();
  if (program_.is_logical(home) && dice_.percent(80)) {
    to = {home, dice_.between(survey_.lanes_begin(home).before, survey_.lanes_end(home).before)};
  }
  if (to.before == *moved || to.before == *moved + 1) {
    return false;
  }
  editor_.erase(*moved);
  auto& code = draft_[to.block].code;
  code.insert(std::ranges::find(code, to.before), *moved);
  return true;
}

bool Mutations::rewire_operand() {
  const uint32_t at = dice_.below(program_.instructions.size());
  const auto operands = draft_.operands(at);
  const unsigned position = dice_.below(operands.size());
  if (operands.empty() || is_exec(operands[position]) || !may_rewire(at, position)) {
    return false;
  }
  builder_.start();
  Operand& operand = operands[position];
  const bool boolean =
      operand.value ? program_[operand.value].boolean : operand.placement.fixed == kScc;
  const Value type = type_of(operand.bank, operand.size(), boolean);
  if (dice_.uses(Feature::undefined)) {
    redirect(operand, undef_operand(type.bank, type.size), 0);
  } else if (type.size <= sizeof(uint64_t) && dice_.uses(Feature::constant)) {
    redirect(operand, builder_.random_constant(type), 0);
  } else {
    // The editor finds a substitute for a value without a definition.
    redirect(operand, builder_.whole(builder_.add_value(type)), 0);
    operand.placement.in_register = false;
  }
  return true;
}

/// Between two neighbours this turns a pair of phis into a swap, or a vector into a shuffle.
bool Mutations::swap_operands() {
  const auto first = draw_plain_instruction();
  if (!first) {
    return false;
  }
  const uint32_t second = *first + (editor_.is_plain(*first + 1) ? dice_.below(2) : 0);
  const auto ours = draft_.operands(*first);
  const auto theirs = draft_.operands(second);
  for (unsigned tried = 0; tried < kTries && !ours.empty() && !theirs.empty(); ++tried) {
    Operand& a = ours[dice_.below(ours.size())];
    Operand& b = theirs[dice_.below(theirs.size())];
    if (a.value && b.value && a.value != b.value && a.size() == b.size() && !a.update &&
        !b.update && a.bank == b.bank && program_[a.value].boolean == program_[b.value].boolean) {
      std::swap(a.value, b.value);
      std::swap(a.bytes, b.bytes);
      return true;
    }
  }
  return false;
}

void Mutations::redraw_constraints(uint32_t instruction) {
  Sketch& sketch = builder_.sketch;
  draft_.get(instruction, sketch);
  sketch.drop_constraints();
  std::erase_if(sketch.results,
                [](const Result& result) { return !result.value && !is_exec(result); });
  const RegisterCounts limits = program_.header.limits();
  ConstraintMaker constrainer(dice_, draft_, sketch,
                              {std::min(limits.vgprs, 16U), std::min(limits.sgprs, 16U)});
  if (sketch.head.opcode == Opcode::opaque && dice_.uses(Feature::call)) {
    constrainer.constrain_as_call();
  } else {
    constrainer.constrain();
  }
  draft_.set(instruction, sketch);
}

bool Mutations::change_constraints() {
  bool changed = false;
  const uint32_t first = dice_.below(program_.instructions.size());
  const auto end = std::min<size_t>(first + dice_.between(1, 4), program_.instructions.size());
  for (uint32_t at = first; at < end; ++at) {
    if (draft_.opcode(at) != Opcode::jump && !is_marker(draft_.opcode(at))) {
      redraw_constraints(at);
      changed = true;
    }
  }
  return changed;
}

bool Mutations::change_size() {
  const auto source = draw_plain_instruction();
  if (!source || draft_.results(*source).empty()) {
    return false;
  }
  const ValueId value = dice_.pick(draft_.results(*source)).value;
  if (!value) {
    return false;
  }
  const Value& old = program_[value];
  if (!editor_.resize(value, builder_.random_type(old.bank, dwords_for(old.size) + 2).size)) {
    return false;
  }
  redraw_constraints(*source);
  for (const uint32_t reader : survey_.readers(value)) {
    redraw_constraints(reader);
  }
  return true;
}

} // namespace regproof::fuzz
