#include "alloc/assign/live_range_split.h"

#include "alloc/pieces.h"
#include "alloc/pressure/instruction_demand.h"

namespace regproof::alloc {
namespace {

using Purpose = Assignment::Purpose;

/// The offsets for an item such that the byte `skip` into it starts at one of `offsets`.
uint8_t offsets_before(uint8_t offsets, unsigned skip) {
  return static_cast<uint8_t>(offsets >> (skip % kDwordBytes));
}

/// Whether a result or clobber of the instruction is bound to destroy some of these bytes.
bool is_overwritten(const Program& program, const Instruction& instruction, Location at,
                    unsigned size) {
  return std::ranges::any_of(program.results(instruction), [&](const Result& result) {
    Location fixed = result.at ? result.at : result.placement.fixed;
    if (result.placement.tied != ir::kNoOperand && !fixed) {
      fixed = program.operands(instruction)[result.placement.tied].placement.fixed;
    }
    const Stretch destroyed = Stretch::of(fixed, result.size(), result.placement.granule);
    return fixed.space() == at.space() && destroyed.first < at.byte() + size &&
           at.byte() < destroyed.end;
  });
}

} // namespace

void LiveRangeSplitter::reset() {
  item_of_part_.clear();
  marked_.clear();
}

void LiveRangeSplitter::clear(Bank bank) {
  bank_ = bank;
  packing_.reset(context_.registers.file(bank).window, context_.registers.file(bank).timetable);
  roles_.clear();
  result_places_.clear();
  item_of_part_.resize(context_.subranges->size());
  for (const SubrangeId part : marked_) {
    item_of_part_[part.index] = {};
  }
  marked_.clear();
}

LiveRangeSplitter::ItemId LiveRangeSplitter::add_item(const PackingItem& item,
                                                      const ItemRole& role) {
  packing_.items().push_back(item);
  roles_.push_back(role);
  return ItemId(static_cast<uint32_t>(roles_.size() - 1));
}

LiveRangeSplitter::ItemId LiveRangeSplitter::add_home(const SubrangeSpan& span, Shape shape) {
  const Subranges& subranges = *context_.subranges;
  PackingItem home;
  home.shape = shape;
  home.before.size = shape.size;
  home.after.size = span.all_die() ? 0 : shape.size;
  for_each_bit(span.all_die() ? 0 : span.dying, [&](unsigned k) {
    home.gone_after |= low_bits(subranges[span[k]].dwords())
                       << (subranges.offset_in(span, k) / kDwordBytes);
  });
  home.current = context_.registers.locate({span.first, 0, span.count, 0});
  home.may_share = !context_.registers.file(bank_).guests.empty();
  home.lifetime = context_.lifetime(span);
  const Subrange& first = subranges[span[0]];
  home.wanted = context_.chooser.in_group(first.value, first.bytes.offset);
  const ItemId id = add_item(home, {span});
  for (unsigned k = 0; k < span.count; ++k) {
    item_of_part_[span.first + k] = id;
    marked_.push_back(span[k]);
  }
  return id;
}

void LiveRangeSplitter::add_bystander(SubrangeId part) {
  if (!item_of_part_[part.index]) {
    const Shape shape = natural_shape(context_.target(), bank_, (*context_.subranges)[part].size());
    item(add_home({part.index, 0, 1, 0}, shape)).is_anywhere_fine = true;
  }
}

void LiveRangeSplitter::add_bystanders() {
  context_.registers.for_each_resident(bank_, [this](SubrangeId part) { add_bystander(part); });
}

/// Reads the operand from an item that an earlier operand made, if that suits both.
LiveRangeSplitter::OperandPlace LiveRangeSplitter::share_item(const Instruction& instruction,
                                                              unsigned operand, bool plainly) {
  const Program& program = *context_.program;
  const Operand& read = program.operands(instruction)[operand];
  const SubrangeSpan& span = context_.subranges->operands(instruction)[operand];
  if (span.count == 0 || read.placement.fixed || tied_result(program, instruction, operand) ||
      (plainly && !is_plain(program, *context_.subranges, instruction, operand))) {
    return {};
  }
  const ItemId id = item_of_part_[span.first];
  if (!id || id == kDying || item_of_part_[span.first + span.count - 1] != id) {
    return {};
  }
  PackingItem& shared = item(id);
  const SubrangeSpan& home = roles_[id.index].home;
  const unsigned byte = context_.subranges->offset_in(home, span.first - home.first) + span.skip;
  Shape own = shape_of(context_.target(), read, read.placement);
  if (shared.fixed) {
    const bool survives =
        !read.late_kill || !is_overwritten(program, instruction, shared.fixed, shared.shape.size);
    return own.allows(shared.fixed + byte) && survives ? OperandPlace{id, byte} : OperandPlace{};
  }
  own.offsets = offsets_before(own.offsets, byte);
  if ((own.offsets & shared.shape.offsets) == 0 || byte / kDwordBytes % own.alignment != 0) {
    return {};
  }
  shared.shape.restrict_to(own);
  return {id, byte};
}

/// Moves the operand's parts themselves to where it can be read, if that leaves them usable.
LiveRangeSplitter::OperandPlace LiveRangeSplitter::claim_home(const Instruction& instruction,
                                                              unsigned operand) {
  const Program& program = *context_.program;
  const auto spans = context_.subranges->operands(instruction);
  const SubrangeSpan& span = spans[operand];
  const Operand& read = program.operands(instruction)[operand];
  for (unsigned k = 0; k < span.count; ++k) {
    if (const ItemId id = item_of_part_[span.first + k]; id && id != kDying) {
      return {};
    }
  }
  const unsigned extent = context_.subranges->extent(span);
  const bool exact = extent == read.size();
  const Location fixed = read.placement.fixed;
  if (tied_result(program, instruction, operand) != nullptr) {
    const auto overlaps = [&](const SubrangeSpan& other) { return span.overlaps(other); };
    if (!exact || !span.all_die() || std::ranges::count_if(spans, overlaps) != 1) {
      return {};
    }
  }
  // Two fixed homes could overlap if rewriting has given the same bytes two names.
  const auto is_in_the_way = [&](const PackingItem& other) {
    return ir::overlaps(other.fixed, other.shape.size, fixed, extent);
  };
  if (fixed && std::ranges::any_of(packing_.items(), is_in_the_way)) {
    return {};
  }
  if (fixed && !span.all_die()) {
    // scc is soon overwritten, so a value that has a register keeps it.
    const bool leaves_register = fixed == ir::kScc && context_.registers[span[0]] != ir::kScc;
    if (leaves_register || is_overwritten(program, instruction, fixed, extent)) {
      return {};
    }
  }
  Shape shape = shape_of(context_.target(), read, read.placement);
  if (!exact) {
    Shape whole = natural_shape(context_.target(), bank_, extent);
    shape.offsets = offsets_before(shape.offsets, span.skip);
    whole.restrict_to(shape);
    if (fixed || whole.offsets == 0 || span.skip / kDwordBytes % shape.alignment != 0) {
      return {};
    }
    shape = whole;
  }
  const ItemId id = add_home(span, shape);
  item(id).fixed = fixed;
  return {id, span.skip};
}

LiveRangeSplitter::ItemId LiveRangeSplitter::add_copy(const Instruction& instruction,
                                                      unsigned operand) {
  const Operand& read = context_.program->operands(instruction)[operand];
  const SubrangeSpan& span = context_.subranges->operands(instruction)[operand];
  PackingItem copy;
  copy.shape = shape_of(context_.target(), read, read.placement);
  copy.before.size = copy.shape.size;
  copy.fixed = read.placement.fixed;
  copy.lifetime = context_.lifetime({});
  if (span.count != 0 && span.all_die()) {
    copy.wanted = context_.registers.locate(span);
  }
  return add_item(copy, {{}, operand});
}

void LiveRangeSplitter::describe_operand(const Instruction& instruction, unsigned operand,
                                         bool plainly) {
  const Program& program = *context_.program;
  OperandPlace place = share_item(instruction, operand, plainly);
  if (!place.item && context_.subranges->operands(instruction)[operand].count != 0 &&
      (!plainly || is_plain(program, *context_.subranges, instruction, operand))) {
    place = claim_home(instruction, operand);
  }
  if (!place.item) {
    place.item = add_copy(instruction, operand);
  }
  if (program.operands(instruction)[operand].late_kill) {
    item(place.item).after.size = item(place.item).before.size;
    item(place.item).gone_after = 0;
  }
  operand_places_[operand] = place;
}

void LiveRangeSplitter::add_result(const Instruction& instruction, unsigned result) {
  const Result& written = context_.program->results(instruction)[result];
  const Request request = context_.request(instruction, result, 0);
  const uint8_t tied = written.placement.tied;
  ItemId id = tied == ir::kNoOperand ? ItemId() : operand_places_[tied].item;
  if (id) {
    item(id).shape.restrict_to(request.shape);
    item(id).shape.avoid.scc = true;
  } else {
    id = add_item(
        {.shape = request.shape, .fixed = written.at ? written.at : written.placement.fixed}, {});
  }
  PackingItem& placed = item(id);
  placed.after = {request.shape.size, request.granule};
  placed.gone_after = 0;
  placed.may_share = false;
  if (written.early_clobber) {
    placed.before = {placed.shape.size, request.granule};
  }
  placed.lifetime = request.lifetime;
  if (request.value) {
    placed.wanted = context_.chooser.wanted(request.value, request.offset);
  }
  result_places_.push_back({&instruction, result, id});
}

/// `plainly` keeps to the items that `InstructionDemand` counts.
void LiveRangeSplitter::add_operands(const Instruction& instruction, bool plainly) {
  const Program& program = *context_.program;
  const auto operands = program.operands(instruction);
  const auto spans = context_.subranges->operands(instruction);
  operand_places_.assign(operands.size(), {});
  for (unsigned i = 0; i < operands.size(); ++i) {
    for (unsigned k = 0; operands[i].bank == bank_ && k < spans[i].count; ++k) {
      const SubrangeId part = spans[i][k];
      if (item_of_part_[part.index]) {
        continue;
      }
      if (moves_bytes(instruction.opcode)) {
        const Shape shape =
            natural_shape(context_.target(), bank_, (*context_.subranges)[part].size());
        item(add_home({part.index, spans[i].dies(k) ? 1U : 0U, 1, 0}, shape)).is_anywhere_fine =
            true;
      } else if (spans[i].dies(k)) {
        item_of_part_[part.index] = kDying;
        marked_.push_back(part);
      }
    }
  }
  // The fussiest operands have the first claim on their parts.
  for (const bool fussy : {true, false}) {
    for (unsigned i = 0; !moves_bytes(instruction.opcode) && i < operands.size(); ++i) {
      if (operands[i].bank == bank_ && is_in_register(program, instruction, i) &&
          fussy == (operands[i].placement.fixed || spans[i].count > 1)) {
        describe_operand(instruction, i, plainly);
      }
    }
  }
}

void LiveRangeSplitter::add_results(const Instruction& instruction, Location over_sources) {
  const Program& program = *context_.program;
  for (unsigned i = 0; i < instruction.result_count; ++i) {
    if (program.results(instruction)[i].bank == bank_ && context_.needs_place(instruction, i)) {
      add_result(instruction, i);
    }
  }
  if (!over_sources) {
    return;
  }
  item(result_places_[0].item).wanted = over_sources;
  item(result_places_[0].item).insists = true;
  // A dying source has to move anyway. If it does so early, the evicted can have its registers.
  for_each_piece(program, instruction, [&](const Piece& piece) {
    const Operand& read = program.operands(instruction)[piece.operand];
    const SubrangeSpan& span = context_.subranges->operands(instruction)[piece.operand];
    if (read.bank != bank_) {
      return;
    }
    for_each_stretch_of(*context_.subranges, span, piece.operand_byte, piece.size,
                        [&](SubrangeId part, unsigned, unsigned byte, unsigned size) {
                          PackingItem& source = item(item_of_part_[part.index]);
                          if (source.after.size == 0 && size == source.shape.size) {
                            source.wanted = over_sources + piece.result_byte + byte;
                            source.insists = true;
                          }
                        });
  });
}

/// Most instructions disturb only what sits in the places that they must have, so the rest of the
/// file need not enter the packing.
bool LiveRangeSplitter::solve_locally(const Instruction& instruction, Bank bank,
                                      Location over_sources) {
  clear(bank);
  add_operands(instruction, false);
  add_results(instruction, over_sources);
  for (size_t id = 0, count = roles_.size(); id < count; ++id) {
    const PackingItem& bound = packing_.items()[id];
    if (const Location at = bound.insists ? bound.wanted : bound.fixed) {
      context_.registers.for_each_resident(bank, Stretch::of(at, bound.shape.size, kDwordBytes),
                                           [this](SubrangeId part) { add_bystander(part); });
    }
  }
  Occupancy backdrop = context_.registers.file(bank).occupancy;
  for (const SubrangeId part : marked_) {
    backdrop.free(context_.registers.stretch_of(part));
  }
  for (size_t i = 0; i < marked_.size() && !context_.registers.file(bank).guests.empty(); ++i) {
    context_.registers.for_each_resident(bank, context_.registers.stretch_of(marked_[i]),
                                         [&](SubrangeId sharer) {
                                           if (!item_of_part_[sharer.index]) {
                                             backdrop.take(context_.registers.stretch_of(sharer));
                                           }
                                         });
  }
  if (!packing_.settle_around(backdrop)) {
    return false;
  }
  if (packing_.evictions() != 0) {
    count(Path::eviction);
  }
  return true;
}

/// The path is about a narrow value if one is among those that it has placed anew.
void LiveRangeSplitter::count(Path path) {
  unsigned sizes = 0;
  for (const PackingItem& one : packing_.items()) {
    sizes |= one.at != one.current ? one.shape.size : 0U;
  }
  context_.count(path, bank_, sizes);
}

/// Tries the ways to solve a packing, from the one that moves least to the one that cannot fail.
template <class Describe> bool LiveRangeSplitter::solve(Bank bank, Describe describe) {
  const ir::Options options = context_.program->header.options;
  clear(bank);
  describe(false);
  if (options.has(ir::Option::force_eviction) && !result_places_.empty()) {
    // The last item before the results is a resident, unless the file is empty.
    PackingItem& result = item(result_places_.back().item);
    result.wanted = packing_.items()[(roles_.size() - result_places_.size()) / 2].current;
    result.insists = static_cast<bool>(result.wanted);
  }
  if (!options.has(ir::Option::force_compaction) && packing_.settle()) {
    if (packing_.evictions() != 0) {
      count(Path::eviction);
    }
    return true;
  }
  if (packing_.compact()) {
    count(Path::compaction);
    return true;
  }
  clear(bank);
  describe(true);
  if (packing_.compact() || packing_.compact_padded()) {
    count(Path::padded_compaction);
    return true;
  }
  return false;
}

/// Records the moves into those bytes of an operand's copy that are not `filled` yet.
void LiveRangeSplitter::record_copy(const Instruction& instruction, unsigned operand, Location to,
                                    const Occupancy& filled) {
  const Operand& read = context_.program->operands(instruction)[operand];
  const auto is_filled = [&](unsigned byte) { return !filled.is_free(Stretch::of(to + byte, 1)); };
  const auto move = [&](unsigned byte, unsigned size, Location from) {
    const Operand piece = slice(read, byte, size);
    if (from != to + byte) {
      context_.assignment->moves.push_back({context_.program->index_of(instruction),
                                            Purpose::meet_constraints, bank_, piece.value,
                                            piece.bytes, to + byte, from, piece.constant});
    }
  };
  context_.count(read.is_constant() ? Path::literal_load : Path::operand_copy, bank_, read.size());
  for (unsigned first = 0, end = 0; first < read.size(); first = end) {
    while (end < read.size() && is_filled(end) == is_filled(first)) {
      ++end;
    }
    if (is_filled(first)) {
      continue;
    }
    if (read.is_constant()) {
      move(first, end - first, {});
    }
    for_each_stretch_of(*context_.subranges, context_.subranges->operands(instruction)[operand],
                        first, end - first,
                        [&](SubrangeId part, unsigned in_part, unsigned byte, unsigned size) {
                          move(byte, size, context_.registers[part] + in_part);
                        });
  }
}

/// Fixed operands may overlap, and no byte must be written twice.
void LiveRangeSplitter::record_copies(const Instruction& instruction) {
  Occupancy filled;
  for (uint32_t id = 0; id < roles_.size(); ++id) {
    if (const PackingItem& home = item(ItemId(id)); home.fixed && roles_[id].home.count != 0) {
      filled.take(Stretch::of(home.at, home.shape.size));
    }
  }
  for (uint32_t id = 0; id < roles_.size(); ++id) {
    if (const PackingItem& copy = item(ItemId(id)); roles_[id].copied_operand != ir::kNoOperand) {
      record_copy(instruction, roles_[id].copied_operand, copy.at, filled);
      filled.take(Stretch::of(copy.at, copy.shape.size));
    }
  }
}

/// Applies the packing to the parts that have a home in it, and drops those that have none.
void LiveRangeSplitter::move_homes(const Instruction* before, Purpose purpose) {
  const Subranges& subranges = *context_.subranges;
  arrivals_.clear();
  for (const SubrangeId part : marked_) {
    const ItemId id = item_of_part_[part.index];
    if (id == kDying) {
      context_.registers.remove(part);
      continue;
    }
    const SubrangeSpan& home = roles_[id.index].home;
    const Location to = item(id).at + subranges.offset_in(home, part.index - home.first);
    const Location from = context_.registers[part];
    if (!from || from == to) {
      continue;
    }
    if (from == ir::kScc) {
      context_.count(Path::scc_eviction, Bank::scalar);
    }
    if (before != nullptr) {
      context_.assignment->moves.push_back({context_.program->index_of(*before), purpose, bank_,
                                            subranges[part].value, subranges[part].bytes, to, from,
                                            0});
    }
    context_.registers.remove(part);
    arrivals_.push_back({part, to});
  }
  for (const Assignment::Displaced& arrival : arrivals_) {
    context_.registers.put(arrival.part, arrival.at);
  }
}

void LiveRangeSplitter::define_results() {
  for (const ResultPlace& place : result_places_) {
    context_.define(*place.instruction, place.result, item(place.item).at);
  }
}

bool LiveRangeSplitter::place(const Instruction& instruction, Bank bank, Location over_sources) {
  const auto describe = [&](bool plainly) {
    add_operands(instruction, plainly);
    add_bystanders();
    add_results(instruction, over_sources);
  };
  if ((context_.forces_slow_paths() || !solve_locally(instruction, bank, over_sources)) &&
      !solve(bank, describe)) {
    return false;
  }
  record_copies(instruction);
  move_homes(&instruction, Purpose::meet_constraints);
  BankSet only{};
  only[bank] = true;
  if (moves_bytes(instruction.opcode)) {
    context_.record_sources(instruction, only);
  }
  const auto spans = context_.subranges->operands(instruction);
  for (unsigned i = 0; i < spans.size(); ++i) {
    if (context_.program->operands(instruction)[i].bank != bank) {
      continue;
    }
    if (const OperandPlace place = operand_places_[i]; !moves_bytes(instruction.opcode)) {
      context_.assignment->operand_at[instruction.first_operand + i] =
          place.item ? item(place.item).at + place.byte : Location();
    }
    for_each_bit(spans[i].dying, [&](unsigned k) { context_.registers.remove(spans[i][k]); });
  }
  define_results();
  return true;
}

bool LiveRangeSplitter::place_entry(BlockId block, Bank bank) {
  const Program& program = *context_.program;
  const JumpScratch scratch = bank == Bank::scalar ? jump_scratch(program, block) : JumpScratch{};
  ItemId scratch_item;
  const bool solved = solve(bank, [&](bool) {
    add_bystanders();
    if (scratch.size != 0) {
      const auto size = static_cast<uint8_t>(scratch.size);
      scratch_item = add_item(
          {.shape = {size, 1, static_cast<uint8_t>(scratch.alignment), {}}, .after = {size}}, {});
    }
    for (const Instruction& phi : phis_of(program, block)) {
      if (program.results(phi)[0].bank == bank && context_.needs_place(phi, 0)) {
        add_result(phi, 0);
      }
    }
  });
  if (!solved) {
    return false;
  }
  count(Path::entry_shuffle);
  if (scratch_item) {
    context_.assignment->blocks[block.index].jump_scratch = item(scratch_item).at;
  }
  move_homes(nullptr, Purpose::meet_constraints);
  define_results();
  return true;
}

bool LiveRangeSplitter::squeeze(const Instruction& instruction, Bank bank) {
  if (!solve(bank, [this](bool) { add_bystanders(); })) {
    return false;
  }
  move_homes(&instruction, Purpose::resize_region);
  return true;
}

} // namespace regproof::alloc
