#include "alloc/coalesce/coalescer.h"

#include "alloc/analysis/counting_sort.h"
#include "alloc/pieces.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace regproof::alloc {
namespace {

/// Sets are compared pair by pair, so this keeps the cost of one join constant. A longer web of
/// phis becomes several groups, which the assigner lines up by their operands.
constexpr uint32_t kMaxSegments = 512;
/// A value that lives no longer than this joins even a full set, unchecked.
constexpr uint32_t kBriefTime = read_time(32);
constexpr int kMaxGroupBytes = ir::kMaxValueBytes;

/// Among moves that run equally often, those that are hardest to avoid by luck come first.
enum class Urgency : uint8_t { row, accumulator, commuted, tie, piece, phi, count };

uint32_t priority_of(Urgency urgency, uint32_t depth) {
  // A soft wish saves encoding bytes, not a move, so no loop makes it outrank one.
  const uint32_t heat = urgency <= Urgency::accumulator ? 0 : depth;
  return heat * static_cast<uint32_t>(Urgency::count) + static_cast<uint32_t>(urgency);
}

int positive_remainder(int number, int power_of_two) {
  return static_cast<int>(static_cast<unsigned>(number) & static_cast<unsigned>(power_of_two - 1));
}

bool is_in_file(Location at) {
  return at.space() == ir::Space::vgpr || at < ir::kVcc;
}

uint8_t reachable_stride(const Program& program, const Instruction& instruction, unsigned result) {
  if (moves_bytes(instruction.opcode)) {
    const bool cheap = program.header.target.generation != ir::Generation::gfx7;
    return cheap ? (program.results(instruction)[result].size() % 2 == 0 ? 2 : 1) : kDwordBytes;
  }
  unsigned offsets = 0;
  for (unsigned form = 0; form <= instruction.other_forms; ++form) {
    offsets |= program.result_placement(instruction, form, result).offsets;
  }
  return (offsets & 0b1010) != 0 ? 1 : ((offsets & 0b0100) != 0 ? 2 : kDwordBytes);
}

/// Whether the instruction has no wish of any kind, as most have not.
bool is_indifferent(const Program& program, const Instruction& instruction) {
  bool wishes = moves_bytes(instruction.opcode) || instruction.row_from != ir::kNoOperand;
  for (const Result& result : program.results(instruction)) {
    const Location place = result.value ? result.placement.fixed : result.at;
    wishes |= result.size() != kDwordBytes || result.prefer_vcc || (place && place != ir::kScc) ||
              result.placement.tied != ir::kNoOperand || result.prefer_operand != ir::kNoOperand;
  }
  if (wishes) {
    return false;
  }
  for (const Operand& operand : program.operands(instruction)) {
    wishes |= operand.prefer_vcc || static_cast<bool>(operand.placement.fixed);
  }
  return !wishes;
}

} // namespace

void Coalescer::compute(const Liveness& liveness, PathCounters& paths) {
  liveness_ = &liveness;
  const Program& program = liveness.program();
  intervals_.compute(liveness);
  numbers_.reset(program.values.size());
  members_.assign(program.values.size(), {});
  notes_.assign(program.values.size(), {});
  bulky_.clear();
  surviving_phis_.clear();
  affinities_.clear();
  vcc_needs_.clear();
  vcc_hinted_.clear();
  nodes_.assign(1, {});
  segments_.assign(1, {});
  groups_.clear();
  stays_.clear();

  for (const BlockId block : liveness.layout().order()) {
    step_ = liveness.layout().first_step(block);
    for (const Instruction& instruction : program.body(block)) {
      if (!is_indifferent(program, instruction)) {
        collect(instruction, block);
      }
      ++step_;
    }
  }
  keep_vcc_clear();
  cut_surviving_phis(paths);
  for (const ValueId value : bulky_) {
    node_of(value);
  }
  // Among equals the later goes first: a value is best joined where it dies.
  const uint32_t highest =
      affinities_.empty() ? 0 : std::ranges::max(affinities_, {}, &Affinity::priority).priority;
  sort_into_runs(affinities_, highest + 1, by_priority_, first_of_priority_,
                 std::mem_fn(&Affinity::priority), std::identity{});
  for (const Affinity& affinity : std::views::reverse(by_priority_)) {
    join(affinity, paths);
  }
  for (uint32_t at = 1; at < nodes_.size(); ++at) {
    const SetMember& node = nodes_[at];
    if (node.root == at && (node.next != 0 || notes_[node.value.index].is_bulky)) {
      publish(node);
    }
  }
}

void Coalescer::note_tie(const Instruction& instruction, const Result& result, BlockId block) {
  const Program& program = liveness_->program();
  const ValueId source = program.operands(instruction)[result.placement.tied].value;
  const uint32_t phi = source ? notes_[source.index].phi : UINT32_MAX;
  if (phi == UINT32_MAX || !result.value) {
    return;
  }
  notes_[result.value.index].phi = phi;
  if (program.results(program.instructions[phi])[0].value == source &&
      phi - program[block].first_instruction < program[block].instruction_count &&
      !liveness_->subranges().operands(instruction)[result.placement.tied].all_die()) {
    surviving_phis_.push_back({source, write_time(step_)});
  }
}

/// A phi that lives on is copied for the tie, and the tie's result is copied back for the next
/// trip. Along that edge the first copy is redundant, as in LLVM's `removePartialRedundancy`. Both
/// go if the phi's other readers get the copy, which leaves its register to the tie.
void Coalescer::cut_surviving_phis(PathCounters& paths) {
  const Program& program = liveness_->program();
  for (const auto& [value, time] : surviving_phis_) {
    ValueNotes& notes = notes_[value.index];
    const auto comes_back = [&, phi = value](const Operand& operand) {
      return operand.value && operand.value != phi && notes_[operand.value.index].phi == notes.phi;
    };
    if (notes.leaves == UINT32_MAX &&
        !program.header.options.has(ir::Option::no_partial_redundancy) &&
        std::ranges::any_of(program.operands(program.instructions[notes.phi]), comes_back)) {
      paths.count(Path::partial_redundancy);
      notes.leaves = time;
      members_[value.index].makes_way = true;
    }
  }
}

void Coalescer::hint(ValueId value, Location at) {
  if (Location& known = members_[value.index].hint; !known) {
    known = at;
    if (at == ir::kVcc) {
      vcc_hinted_.push_back(value);
    }
  }
}

/// A value that would be in vcc when another must be there is better off never going in.
void Coalescer::keep_vcc_clear() {
  const auto life_of = [this](ValueId value) {
    return intervals_.hull(liveness_->subranges().of_value(value)[0]);
  };
  for (const ValueId value : vcc_hinted_) {
    const TimeSpan life = life_of(value);
    const auto next = std::ranges::upper_bound(vcc_needs_, life.start, {}, &VccNeed::time);
    if (next == vcc_needs_.end() || next->value == value) {
      continue;
    }
    // The other value is put there at its definition, unless a still earlier need forbids that.
    const uint32_t defined = next->value ? life_of(next->value).start : next->time;
    const bool waits = next == vcc_needs_.begin() || defined >= next[-1].time;
    if ((waits ? defined : next->time) < life.end) {
      members_[value.index].hint = {};
    }
  }
}

void Coalescer::wish(const ir::Access& a, unsigned a_byte, const ir::Access& b, unsigned b_byte,
                     uint32_t priority, Path kind) {
  if (a.value && b.value && a.value != b.value && a.bank == b.bank) {
    const int distance =
        static_cast<int>(a.bytes.offset + a_byte) - static_cast<int>(b.bytes.offset + b_byte);
    affinities_.push_back({priority, a.value, b.value, static_cast<int16_t>(distance), kind});
  }
}

void Coalescer::collect(const Instruction& instruction, BlockId block) {
  const uint32_t depth = liveness_->layout().depth(block);
  const Program& program = liveness_->program();
  const ir::Options options = program.header.options;
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  if (moves_bytes(instruction.opcode) && instruction.opcode != Opcode::phi &&
      !options.has(ir::Option::no_share_lanes)) {
    numbers_.note(program, instruction);
  }
  for (unsigned i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (!result.value || instruction.opcode == Opcode::reload) {
      continue;
    }
    ValueNotes& notes = notes_[result.value.index];
    notes.defined_at = result.placement.fixed;
    if (instruction.opcode == Opcode::phi) {
      notes.phi = program.index_of(instruction);
    }
    if (result.size() < kDwordBytes) {
      notes.narrow_stride = reachable_stride(program, instruction, i);
    }
    if (result.prefer_vcc) {
      hint(result.value, ir::kVcc);
    }
    if (liveness_->subranges().results(instruction)[i].count > 1 ||
        result.size() > 2 * kDwordBytes ||
        (result.placement.fixed && is_in_file(result.placement.fixed))) {
      notes.is_bulky = true;
      bulky_.push_back(result.value);
    }
  }

  if (instruction.opcode == Opcode::phi) {
    for (size_t i = 0; i < operands.size() && !options.has(ir::Option::no_join_phis); ++i) {
      const BlockId from = program.predecessors(block, ir::graph_of(results[0].bank))[i];
      wish(results[0], 0, operands[i], 0,
           priority_of(Urgency::phi, std::min(depth, liveness_->layout().depth(from))),
           Path::join_phi);
    }
  } else if (!moves_bytes(instruction.opcode)) {
    collect_soft_wishes(instruction, block);
  } else if (const bool is_copy = instruction.opcode == Opcode::copy;
             !options.has(is_copy ? ir::Option::no_join_copies : ir::Option::no_join_vectors)) {
    for_each_piece(program, instruction, [&](const Piece& piece) {
      wish(results[piece.result], piece.result_byte, operands[piece.operand], piece.operand_byte,
           priority_of(Urgency::piece, depth), is_copy ? Path::join_copy : Path::join_vector);
    });
  }
}

void Coalescer::collect_soft_wishes(const Instruction& instruction, BlockId block) {
  const uint32_t depth = liveness_->layout().depth(block);
  const Program& program = liveness_->program();
  const ir::Options options = program.header.options;
  const auto operands = program.operands(instruction);
  for (const Operand& operand : operands) {
    const Location fixed = operand.placement.fixed;
    if (!fixed && !operand.prefer_vcc) {
      continue;
    }
    if (operand.value && fixed != ir::kScc && operand.bytes.offset == 0) {
      hint(operand.value, fixed ? fixed : ir::kVcc);
    }
    if (ir::is_vcc(fixed)) {
      vcc_needs_.push_back({read_time(step_), operand.value});
    }
  }
  const bool may_join = !options.has(ir::Option::no_join_copies);
  for (const Result& result : program.results(instruction)) {
    if (ir::is_vcc(result.value ? result.placement.fixed : result.at)) {
      vcc_needs_.push_back({write_time(step_), result.value});
    }
    if (!may_join) {
      continue;
    }
    const auto wish_on = [&](unsigned operand, Urgency urgency) {
      wish(result, 0, operands[operand], 0, priority_of(urgency, depth), Path::join_copy);
    };
    if (const uint8_t tied = result.placement.tied; tied != ir::kNoOperand) {
      wish_on(tied, Urgency::tie);
      note_tie(instruction, result, block);
      if (!options.has(ir::Option::no_commute) &&
          (tied == instruction.commute_a || tied == instruction.commute_b)) {
        wish_on(tied == instruction.commute_a ? instruction.commute_b : instruction.commute_a,
                Urgency::commuted);
      }
    } else if (result.prefer_operand != ir::kNoOperand) {
      wish_on(result.prefer_operand, Urgency::accumulator);
    }
  }
  for (size_t i = instruction.row_from; may_join && i + 1 < operands.size(); ++i) {
    wish(operands[i], round_up(operands[i].size(), kDwordBytes), operands[i + 1], 0,
         priority_of(Urgency::row, depth), Path::join_vector);
  }
}

uint32_t Coalescer::node_of(ValueId value) {
  uint32_t& index = notes_[value.index].node;
  if (index != 0) {
    return index;
  }
  const Program& program = liveness_->program();
  const ir::Value& type = program[value];
  index = static_cast<uint32_t>(nodes_.size());
  SetMember& node = nodes_.emplace_back();
  node.value = value;
  node.root = index;
  node.end_byte = type.size;
  node.modulus =
      static_cast<int>(type.size < kDwordBytes
                           ? notes_[value.index].narrow_stride
                           : kDwordBytes * program.header.target.alignment(type.bank, type.size));
  if (const Location fixed = notes_[value.index].defined_at; fixed && is_in_file(fixed)) {
    node.is_pinned = true;
    node.pinned = static_cast<int>(fixed.byte());
  }
  const SubrangeSpan span = liveness_->subranges().of_value(value);
  for (unsigned k = 0; k < span.count; ++k) {
    add_segments(node, span[k]);
  }
  return index;
}

/// One for each stretch of the part's interval, and each run of consecutive numbers.
void Coalescer::add_segments(SetMember& node, SubrangeId part) {
  const ir::ByteRange bytes = liveness_->subranges()[part].bytes;
  const bool has_copies = numbers_.has_copies(node.value);
  for (unsigned first = bytes.offset, end = 0; first < bytes.end(); first = end) {
    const uint64_t number = numbers_.of(node.value, first / kDwordBytes);
    end = has_copies ? first + kDwordBytes : bytes.end();
    while (end < bytes.end() &&
           numbers_.of(node.value, end / kDwordBytes) == number + (end - first) / kDwordBytes) {
      end += kDwordBytes;
    }
    intervals_.for_each_segment(part, [&](TimeSpan time) {
      time.end = std::min(time.end, notes_[node.value.index].leaves);
      if (time.start >= time.end) {
        return;
      }
      segments_.push_back({time, static_cast<int16_t>(first),
                           static_cast<int16_t>(std::min(end, bytes.end())), node.segments, number,
                           has_copies});
      node.segments = static_cast<uint32_t>(segments_.size() - 1);
      ++node.segment_count;
      node.time.cover(time);
    });
  }
}

/// For two segments that meet.
bool Coalescer::may_share(const LiveSegment& kept, const LiveSegment& moved, int shift) {
  const auto apart = static_cast<int64_t>(moved.number - kept.number) * int64_t{kDwordBytes};
  return (moved.time.start > kept.time.start ? moved : kept).is_guest &&
         apart == moved.first_byte + shift - kept.first_byte;
}

bool Coalescer::pins_agree(const SetMember& kept, const SetMember& moved, int shift) {
  if (!kept.is_pinned && !moved.is_pinned) {
    return true;
  }
  const int root = kept.is_pinned ? kept.pinned : moved.pinned - shift;
  return (!moved.is_pinned || root + shift == moved.pinned) &&
         root + std::min(kept.first_byte, moved.first_byte + shift) >= 0 &&
         positive_remainder(root - kept.residue, kept.modulus) == 0 &&
         positive_remainder(root + shift - moved.residue, moved.modulus) == 0;
}

/// The root of `moved` would start `shift` bytes after that of `kept`.
bool Coalescer::may_join(const SetMember& kept, const SetMember& moved, int shift) const {
  const int first = std::min(kept.first_byte, moved.first_byte + shift);
  const int end = std::max(kept.end_byte, moved.end_byte + shift);
  if (end - first > kMaxGroupBytes ||
      positive_remainder(kept.residue + shift - moved.residue,
                         std::min(kept.modulus, moved.modulus)) != 0) {
    return false;
  }
  if (kept.segment_count + moved.segment_count > kMaxSegments) {
    // Such as the operand of a very wide phi. If it does meet a member, it goes elsewhere.
    const TimeSpan time = segments_[moved.segments].time;
    return moved.segment_count == 1 && time.end - time.start <= kBriefTime;
  }
  for (uint32_t m = moved.segments; m != 0; m = segments_[m].next) {
    const LiveSegment& mover = segments_[m];
    for (uint32_t k = mover.time.overlaps(kept.time) ? kept.segments : 0; k != 0;
         k = segments_[k].next) {
      const LiveSegment& keeper = segments_[k];
      if (mover.time.overlaps(keeper.time) && mover.first_byte + shift < keeper.end_byte &&
          keeper.first_byte < mover.end_byte + shift && !may_share(keeper, mover, shift)) {
        return false;
      }
    }
  }
  return true;
}

void Coalescer::join(const Affinity& affinity, PathCounters& paths) {
  const uint32_t a = node_of(affinity.a);
  const uint32_t b = node_of(affinity.b);
  SetMember* kept = &nodes_[nodes_[a].root];
  SetMember* moved = &nodes_[nodes_[b].root];
  const auto count_saving = [&] {
    const uint32_t weight = affinity.priority < static_cast<uint32_t>(Urgency::count) ? 1 : 2;
    nodes_[a].saved_moves += weight;
    nodes_[b].saved_moves += weight;
  };
  if (kept == moved) {
    if (nodes_[a].offset + affinity.distance == nodes_[b].offset) {
      count_saving();
    }
    return;
  }
  int shift = nodes_[a].offset + affinity.distance - nodes_[b].offset;
  if (kept->segment_count < moved->segment_count) {
    std::swap(kept, moved);
    shift = -shift;
  }
  // A lone value that is defined in the wrong place must move once in any case. In a group, it
  // knows where to go if it is evicted before then.
  const bool pins_hold = pins_agree(*kept, *moved, shift);
  SetMember* pinned = kept->is_pinned ? kept : moved;
  if ((!pins_hold && (kept->is_pinned == moved->is_pinned || pinned->next != 0)) ||
      !may_join(*kept, *moved, shift)) {
    paths.count(Path::join_conflict);
    return;
  }
  pinned->is_misplaced = pinned->is_misplaced || !pins_hold;
  pinned->is_pinned = pinned->is_pinned && pins_hold;
  count_saving();
  paths.count(affinity.kind);

  if (moved->modulus > kept->modulus) {
    kept->modulus = moved->modulus;
    kept->residue = positive_remainder(moved->residue - shift, moved->modulus);
  }
  if (moved->is_pinned) {
    kept->is_pinned = true;
    kept->pinned = moved->pinned - shift;
  }
  kept->first_byte = std::min(kept->first_byte, moved->first_byte + shift);
  kept->end_byte = std::max(kept->end_byte, moved->end_byte + shift);
  kept->segment_count += moved->segment_count;
  kept->time.cover(moved->time);
  for (uint32_t at = moved->segments; at != 0;) {
    LiveSegment& segment = segments_[at];
    segment.first_byte = static_cast<int16_t>(segment.first_byte + shift);
    segment.end_byte = static_cast<int16_t>(segment.end_byte + shift);
    at = std::exchange(segment.next, std::exchange(kept->segments, at));
  }
  for (uint32_t at = moved->root; at != 0;) {
    SetMember& member = nodes_[at];
    member.root = kept->root;
    member.offset += shift;
    at = std::exchange(member.next, std::exchange(kept->next, at));
  }
}

void Coalescer::publish(const SetMember& root) {
  // The base is the start of the register that holds the set's first byte.
  constexpr int kDword = kDwordBytes;
  const int root_address = root.is_pinned ? root.pinned : root.residue;
  const int base = root.first_byte - positive_remainder(root_address + root.first_byte, kDword);

  const GroupId id(static_cast<uint32_t>(groups_.size()));
  Group& group = groups_.emplace_back();
  group.first_stay = static_cast<uint32_t>(stays_.size());
  group.stay_count = root.segment_count;
  group.time = root.time;
  group.bank = liveness_->program()[root.value].bank;
  group.columns = static_cast<uint8_t>(dwords_for(static_cast<unsigned>(root.end_byte - base)));
  group.modulus = static_cast<uint8_t>(std::max(root.modulus, kDword));
  group.residue = static_cast<uint8_t>(positive_remainder(root_address + base, group.modulus));
  if (root.is_pinned) {
    group.pinned = (group.bank == Bank::scalar ? ir::sgpr(0) : ir::vgpr(0)) +
                   static_cast<unsigned>(root.pinned + base);
  }
  for (uint32_t at = root.segments; at != 0; at = segments_[at].next) {
    const LiveSegment& segment = segments_[at];
    stays_.push_back(
        {segment.time, static_cast<uint8_t>((segment.first_byte - base) / kDword),
         static_cast<uint8_t>(dwords_for(static_cast<unsigned>(segment.end_byte - base)))});
  }
  for (uint32_t at = root.root; at != 0; at = nodes_[at].next) {
    Membership& member = members_[nodes_[at].value.index];
    member.group = id;
    member.leaves_early = nodes_[at].is_misplaced && nodes_[at].saved_moves > 1;
    member.offset = static_cast<uint8_t>(nodes_[at].offset - base);
  }
}

} // namespace regproof::alloc
