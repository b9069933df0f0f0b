#include "alloc/coalesce/rewrite.h"

#include "alloc/pieces.h"

namespace regproof::alloc {
namespace {

bool assembles(Opcode opcode) {
  return opcode == Opcode::create || opcode == Opcode::insert;
}

/// Whether the instruction makes one value, anywhere, that it may as well make earlier.
bool is_movable(const Program& program, const Instruction& instruction) {
  if ((instruction.opcode != Opcode::copy && instruction.opcode != Opcode::create) ||
      instruction.result_count != 1) {
    return false;
  }
  const Result& result = program.results(instruction)[0];
  return result.value && result.bank != Bank::linear && !result.placement.fixed &&
         !program[result.value].boolean;
}

} // namespace

void Rewriter::run(const Program& in, const Choices& choices, Program& out, PathCounters& paths) {
  early_.clear();
  in_ = &in;
  out_ = &out;
  paths_ = &paths;
  labels_.reset();
  out.start_from(in);
  out.header.stage = ir::Stage::rewritten;
  layout_.compute(in);
  numbers_.compute(in, layout_, paths);
  cheap_.reset(in, numbers_, choices.recomputed);
  find_live_dwords();
  hoister_.reset(in, layout_, numbers_);
  if (choices.hoists && !in.header.options.has(ir::Option::no_hoist)) {
    hoist();
  }
  clone_for_phis();
  std::ranges::sort(early_);
  if (!in.header.options.has(ir::Option::no_share_lanes)) {
    share_lanes();
  }

  // With room for the lowered program, which takes this memory over.
  const auto with_room = [](size_t size) { return size + size / 2; };
  out.blocks.reserve(with_room(in.blocks.size()));
  out.instructions.reserve(with_room(in.instructions.size()));
  out.all_results.reserve(with_room(in.all_results.size()));
  out.all_operands.reserve(with_room(in.all_operands.size()));
  // Plain instructions keep their indices into these.
  out.all_forms = in.all_forms;
  out.all_placements = in.all_placements;
  auto special = numbers_.special().begin();
  auto early = early_.begin();
  for (block_ = BlockId(0); block_.index < in.blocks.size(); ++block_.index) {
    add_twin_block(out, in[block_]);
    for (uint32_t at = in[block_].first_instruction; at < in[block_].end_instruction(); ++at) {
      for (; early != early_.end() && early->before == at; ++early) {
        emit_early(*early);
      }
      const Instruction& instruction = in.instructions[at];
      if (special == numbers_.special().end() || *special != at) {
        emit_plain(instruction);
        continue;
      }
      ++special;
      if (!is_movable(in, instruction) ||
          !uses_[in.results(instruction)[0].value.index].is_hoisted) {
        emit(instruction);
      }
    }
  }
  out.link();
}

void Rewriter::count(Path path, const Instruction& at, const ir::Access& subject) const {
  paths_->count(
      path, Situation(at.opcode).about(subject).with(Context::loop, layout_.depth(block_) != 0));
}

ValueId Rewriter::add_value_like(ValueId value) {
  if (!labels_) {
    labels_.emplace(in_->values);
  }
  return labels_->add_value(*out_, (*in_)[value]);
}

/// A phi's operand is recomputed at the end of the predecessor, which may be written first.
void Rewriter::clone_for_phis() {
  for (BlockId block(0); cheap_.recomputes_any() && block.index < in_->blocks.size();
       ++block.index) {
    for (const Instruction& phi : phis_of(*in_, block)) {
      const Graph graph = graph_of_phi(*in_, phi);
      for (unsigned i = 0; i < phi.operand_count; ++i) {
        if (const Instruction* cheap = cheap_.recomputation(phi, i)) {
          const ValueId clone = add_value_like(in_->results(*cheap)[0].value);
          cheap_.clone(phi, i) = clone;
          early_.push_back({end_of_code(*in_, in_->predecessors(block, graph)[i], graph),
                            in_->index_of(*cheap), clone});
        }
      }
    }
  }
}

void Rewriter::emit_early(const Early& early) {
  const Instruction& instruction = in_->instructions[early.instruction];
  if (early.clone) {
    add_recomputation(*out_, *in_, instruction, early.clone);
  } else {
    count(Path::hoist, instruction, in_->results(instruction)[0]);
    emit(instruction);
  }
}

bool Rewriter::is_kept(const Result& result) const {
  return !result.value || uses_[result.value.index].dwords != 0;
}

bool Rewriter::is_kept(const Instruction& instruction) const {
  if (!instruction.pure && !moves_bytes(instruction.opcode)) {
    return true;
  }
  return std::ranges::any_of(in_->results(instruction), [&](const Result& result) {
    return is_kept(result) && (result.value || !instruction.pure);
  });
}

/// Visits `(first, size, is_live)` for runs of bytes `[first, first + size)` of a result that come
/// from `source`.
template <class Visit>
void Rewriter::for_each_run(const Result& result, unsigned first, unsigned size,
                            const Operand& source, Visit visit) const {
  const uint32_t touched = dwords_touched(first, size);
  const uint32_t live = result.value ? uses_[result.value.index].dwords & touched : touched;
  // Only the output knows a source that was recomputed.
  const bool divisible =
      result.bank != Bank::linear && !(source.value && (*out_)[source.value].boolean);
  if (live == touched || live == 0 || !divisible) {
    visit(first, size, live != 0);
    return;
  }
  for (unsigned begin = first, end = first; begin < first + size; begin = end) {
    const bool is_live = (live >> (begin / kDwordBytes) & 1) != 0;
    while (end < first + size && ((live >> (end / kDwordBytes) & 1) != 0) == is_live) {
      ++end;
    }
    visit(begin, end - begin, is_live);
  }
}

void Rewriter::mark(const Operand& read) {
  if (read.value) {
    uses_[read.value.index].is_moved = true;
    mark(read.value, dwords_touched(read.bytes.offset, read.size()));
  }
}

void Rewriter::mark(ValueId value, uint32_t touched) {
  if (uint32_t& dwords = uses_[value.index].dwords; (touched & ~dwords) != 0) {
    dwords |= touched;
    if (numbers_.definition(value).is_removable) {
      work_.push_back(value);
    }
  }
}

void Rewriter::mark_operands(const Instruction& instruction) {
  const auto operands = in_->operands(instruction);
  for (unsigned i = 0; i < operands.size(); ++i) {
    if (operands[i].value && cheap_.recomputation(instruction, i) == nullptr) {
      mark(moves_bytes(instruction.opcode) ? numbers_.simplest(operands[i])
                                           : numbers_.original(operands[i]));
    }
  }
}

/// Marks what the live dwords of a value are made from.
void Rewriter::mark_sources(ValueId value) {
  const ValueNumbers::Definition definition = numbers_.definition(value);
  const Instruction& instruction = in_->instructions[definition.instruction];
  const Result& result = in_->results(instruction)[definition.result];
  const auto operands = in_->operands(instruction);
  if (instruction.pure) {
    mark_operands(instruction);
  } else if (instruction.opcode == Opcode::phi) {
    for_each_run(result, 0, result.size(), {}, [&](unsigned first, unsigned size, bool live) {
      for (unsigned i = 0; live && i < operands.size(); ++i) {
        if (cheap_.recomputation(instruction, i) == nullptr) {
          mark(slice(numbers_.simplest(operands[i]), first, size));
        }
      }
    });
  } else {
    for_each_piece(*in_, instruction, [&](const Piece& piece) {
      if (piece.result != definition.result ||
          cheap_.recomputation(instruction, piece.operand) != nullptr) {
        return;
      }
      const Operand source =
          slice(numbers_.simplest(operands[piece.operand]), piece.operand_byte, piece.size);
      for_each_run(result, piece.result_byte, piece.size, source,
                   [&](unsigned first, unsigned size, bool live) {
                     if (live || !assembles(instruction.opcode)) {
                       mark(slice(source, first - piece.result_byte, size));
                     }
                   });
    });
  }
}

void Rewriter::find_live_dwords() {
  uses_.assign(in_->values.size(), {});
  const bool keep_all = in_->header.options.has(ir::Option::no_erase_dead);
  for (ValueId value(0); value.index < uses_.size(); ++value.index) {
    if (!numbers_.is_alias(value)) {
      mark(value, numbers_.plainly_read(value));
      continue;
    }
    for_each_bit(numbers_.plainly_read(value), [&](unsigned dword) {
      const auto whole = in_->whole<Operand>(value);
      const unsigned byte = dword * kDwordBytes;
      mark(numbers_.original(slice(whole, byte, std::min(kDwordBytes, whole.size() - byte))));
    });
  }
  for (const uint32_t index : numbers_.special()) {
    const Instruction& instruction = in_->instructions[index];
    const auto results = in_->results(instruction);
    if (!instruction.pure && !moves_bytes(instruction.opcode)) {
      mark_operands(instruction);
      continue;
    }
    for (unsigned i = 0; i < results.size(); ++i) {
      if (results[i].value && keep_all && !numbers_.is_alias(results[i].value)) {
        mark(in_->whole<Operand>(results[i].value));
      } else if (!results[i].value && instruction.opcode == Opcode::phi) {
        mark_operands(instruction);
      } else if (!results[i].value && !instruction.pure &&
                 cheap_.recomputation(instruction, i) == nullptr) {
        mark(numbers_.simplest(in_->operands(instruction)[i]));
      }
    }
  }
  while (!work_.empty()) {
    const ValueId value = work_.back();
    work_.pop_back();
    mark_sources(value);
  }
}

/// What is moved again where it is read would gain nothing.
void Rewriter::hoist() {
  BlockId block(0);
  for (const uint32_t index : numbers_.special()) {
    const Instruction& instruction = in_->instructions[index];
    if (!is_movable(*in_, instruction)) {
      continue;
    }
    const Result& result = in_->results(instruction)[0];
    Use& use = uses_[result.value.index];
    if (use.dwords != dwords_touched(0, result.size()) || use.is_moved ||
        numbers_.is_fixed(result.value)) {
      continue;
    }
    while ((*in_)[block].end_instruction() <= index) {
      ++block.index;
    }
    if (const Operand read = numbers_.simplest(in_->whole<Operand>(result.value));
        read.is_constant()) {
      hoister_.note_constant(block, instruction, read.constant);
    } else if (instruction.opcode == Opcode::create ||
               in_->operands(instruction)[0].bank != result.bank) {
      use.is_hoisted = hoister_.consider(block, instruction);
    }
  }
  hoister_.pool_constants([this](ValueId value, ValueId leader) {
    uses_[value.index].is_hoisted = true;
    uses_[value.index].vector = value == leader ? ValueId() : leader;
  });
  for (const Hoister::Hoist& hoist : hoister_.hoists()) {
    early_.push_back({hoist.before, hoist.instruction, {}});
  }
}

/// A value that goes into a vector and is read again would need a move. If both are defined in one
/// block, the vector dominates every later read, so those can read its lane and let the value die.
void Rewriter::share_lanes() {
  BlockId block(0);
  std::optional<uint32_t> lanes_end;
  for (const uint32_t index : numbers_.special()) {
    const Instruction& instruction = in_->instructions[index];
    if (!assembles(instruction.opcode)) {
      continue;
    }
    for (; (*in_)[block].end_instruction() <= index; ++block.index) {
      lanes_end.reset();
    }
    // The copies for vector phis read scalars there, so later vectors come too late for them.
    if (!lanes_end) {
      lanes_end = per_lane_code(*in_, block).last;
    }
    if (index > *lanes_end) {
      continue;
    }
    const Result& vector = in_->results(instruction)[0];
    for_each_piece(*in_, instruction, [&](const Piece& piece) {
      const Operand read = numbers_.simplest(in_->operands(instruction)[piece.operand]);
      if (!read.value || read.bank != vector.bank || read.bank == Bank::linear ||
          numbers_.is_cheap(read.value)) {
        return;
      }
      const ir::Value& type = (*in_)[read.value];
      const uint32_t lanes = dwords_touched(piece.result_byte, piece.size);
      const uint32_t defined_at = numbers_.definition(read.value).instruction;
      const unsigned alignment = kDwordBytes * in_->header.target.alignment(type.bank, type.size);
      if (Use& use = uses_[read.value.index]; !use.vector && piece.size == type.size &&
                                              type.size < vector.size() && !type.boolean &&
                                              piece.result_byte % alignment == 0 &&
                                              (uses_[vector.value.index].dwords & lanes) == lanes &&
                                              defined_at >= (*in_)[block].first_instruction &&
                                              defined_at < in_->index_of(instruction)) {
        use.vector = vector.value;
        use.create = in_->index_of(instruction);
        use.offset = static_cast<uint8_t>(piece.result_byte);
      }
    });
  }
}

Operand Rewriter::in_lane(Operand read, const Instruction& reader) {
  while (read.value && uses_[read.value.index].vector) {
    const Use& use = uses_[read.value.index];
    if (reader.opcode != Opcode::phi && in_->index_of(reader) <= use.create &&
        use.create < (*in_)[block_].end_instruction()) {
      break;
    }
    if (!use.is_hoisted) {
      count(Path::share_lanes, reader, read);
    }
    read.bytes = {unsigned{read.bytes.offset} + use.offset, read.size()};
    read.value = use.vector;
  }
  return read;
}

/// What the output reads for one operand. It may emit a recomputation, so it comes before the
/// reader.
Operand Rewriter::source_of(const Instruction& instruction, unsigned operand) {
  const Operand& written = in_->operands(instruction)[operand];
  if (!written.value) {
    return written;
  }
  Operand read =
      moves_bytes(instruction.opcode) ? numbers_.simplest(written) : numbers_.original(written);
  if (const Instruction* definition = cheap_.recomputation(instruction, operand)) {
    count(Path::rematerialise, instruction, written);
    if (instruction.opcode == Opcode::phi) {
      read.value = cheap_.clone(instruction, operand);
      return read;
    }
    read.value = add_value_like(read.value);
    add_recomputation(*out_, *in_, *definition, read.value);
    return read;
  }
  if (read.value && numbers_.is_cheap(read.value) &&
      cheap_.source(instruction, operand) != nullptr) {
    cheap_.note_move(instruction, operand, read.value);
  }
  if (!read.value) {
    count(read.is_undef() ? Path::erase_undefined : Path::rematerialise, instruction, written);
  }
  return in_lane(read, instruction);
}

void Rewriter::emit_plain(const Instruction& instruction) {
  ++out_->blocks.back().instruction_count;
  Instruction& added = out_->instructions.emplace_back(instruction);
  added.first_result = static_cast<uint32_t>(out_->all_results.size());
  added.first_operand = static_cast<uint32_t>(out_->all_operands.size());
  for (const Result& result : in_->results(instruction)) {
    out_->all_results.push_back(result);
  }
  for (const Operand& written : in_->operands(instruction)) {
    Operand& read = out_->all_operands.emplace_back(written);
    if (read.value && (numbers_.is_alias(read.value) || uses_[read.value.index].vector)) {
      read = in_lane(numbers_.original(read), instruction);
    }
  }
}

void Rewriter::emit(const Instruction& instruction) {
  if (!is_kept(instruction)) {
    const auto results = in_->results(instruction);
    if (results.empty() || !results[0].value || !numbers_.is_alias(results[0].value)) {
      count(Path::erase_dead, instruction, results.empty() ? Result{} : results[0]);
    }
    return;
  }
  sources_.clear();
  for (unsigned i = 0; i < instruction.operand_count; ++i) {
    sources_.push_back(source_of(instruction, i));
  }
  if (instruction.opcode == Opcode::phi) {
    emit_phi(instruction);
  } else if (moves_bytes(instruction.opcode)) {
    emit_copy_like(instruction);
  } else {
    std::ranges::copy(sources_, out_->operands(out_->add_clone(*in_, instruction)).begin());
  }
}

void Rewriter::emit_phi(const Instruction& phi) {
  const Result& result = in_->results(phi)[0];
  for_each_run(result, 0, result.size(), {}, [&](unsigned first, unsigned size, bool live) {
    if (!live) {
      count(Path::erase_dead, phi, result);
      return;
    }
    out_->add_instruction(Opcode::phi, size == result.size() ? phi.id : ir::StableId());
    out_->add_result(slice(result, first, size));
    for (const Operand& source : sources_) {
      out_->add_operand(slice(source, first, size));
    }
  });
}

/// Everything becomes a `create` or a `copy` of byte ranges, so that no dead byte is read.
void Rewriter::emit_copy_like(const Instruction& instruction) {
  const auto results = in_->results(instruction);
  const bool is_vector = assembles(instruction.opcode);
  const Opcode opcode = is_vector ? Opcode::create : Opcode::copy;
  out_->add_instruction(opcode, opcode == instruction.opcode ? instruction.id : ir::StableId())
      .name = instruction.name;
  if (is_vector) {
    out_->add_result(slice(results[0], 0, results[0].size()));
  }
  for_each_piece(*in_, instruction, [&](const Piece& piece) {
    const Result& result = results[piece.result];
    const Operand source = slice(sources_[piece.operand], piece.operand_byte, piece.size);
    if (is_vector) {
      for_each_run(result, piece.result_byte, piece.size, source,
                   [&](unsigned first, unsigned size, bool live) {
                     out_->add_operand(live ? slice(source, first - piece.result_byte, size)
                                            : ir::undef_operand(result.bank, size));
                   });
    } else if (is_kept(result)) {
      out_->add_result(slice(result, 0, result.size()));
      out_->add_operand(source);
    }
  });
}

} // namespace regproof::alloc
