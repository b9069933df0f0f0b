#include "alloc/coalesce/coalescer.h"

#include <algorithm>
#include <utility>

namespace regproof::alloc {
namespace {

/// Sets are compared pair by pair, so this keeps the cost of one join constant. A longer web of
/// phis becomes several groups, which the assigner lines up by their operands.
constexpr uint32_t kMaxSegments = 512;
/// A value that lives no longer than this joins even a full set, unchecked.
constexpr uint32_t kBriefTime = read_time(32);
constexpr int kMaxGroupBytes = ir::kMaxValueBytes;

int positive_remainder(int number, int power_of_two) {
  return static_cast<int>(static_cast<unsigned>(number) & static_cast<unsigned>(power_of_two - 1));
}

} // namespace

void Coalescer::compute(const Liveness& liveness, PathCounters& paths) {
  liveness_ = &liveness;
  intervals_.compute(liveness);
  wishes_.compute(liveness, intervals_, paths);
  members_.assign(liveness.program().values.size(), {});
  node_of_value_.assign(members_.size(), 0);
  nodes_.assign(1, {});
  segments_.assign(1, {});
  groups_.clear();
  stays_.clear();
  for (const ValueId value : wishes_.bulky_values()) {
    node_of(value);
  }
  for (const Wishes::Affinity& affinity : wishes_.affinities()) {
    join(affinity, paths);
  }
  for (uint32_t at = 1; at < nodes_.size(); ++at) {
    const SetMember& node = nodes_[at];
    if (node.root == at && (node.next != 0 || wishes_[node.value].is_bulky)) {
      publish(node);
    }
  }
}

uint32_t Coalescer::node_of(ValueId value) {
  uint32_t& index = node_of_value_[value.index];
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
                           ? wishes_[value].narrow_stride
                           : kDwordBytes * program.header.target.alignment(type.bank, type.size));
  if (const Location fixed = wishes_[value].pinned) {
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
  const bool has_copies = numbers().has_copies(node.value);
  for (unsigned first = bytes.offset, end = 0; first < bytes.end(); first = end) {
    const uint64_t number = numbers().of(node.value, first / kDwordBytes);
    end = has_copies ? first + kDwordBytes : bytes.end();
    while (end < bytes.end() &&
           numbers().of(node.value, end / kDwordBytes) == number + (end - first) / kDwordBytes) {
      end += kDwordBytes;
    }
    intervals_.for_each_segment(part, [&](TimeSpan time) {
      time.end = std::min(time.end, wishes_[node.value].leaves);
      if (time.start >= time.end) {
        return;
      }
      segments_.push_back({time, static_cast<int16_t>(first),
                           static_cast<int16_t>(std::min(end, bytes.end())), node.segments,
                           number & INT64_MAX, has_copies});
      node.segments = static_cast<uint32_t>(segments_.size() - 1);
      ++node.segment_count;
      node.time.cover(time);
    });
  }
}

/// For two segments that meet.
bool Coalescer::may_share(const LiveSegment& kept, const LiveSegment& moved, int shift) {
  const auto apart = (static_cast<int64_t>(moved.number) - static_cast<int64_t>(kept.number)) *
                     int64_t{kDwordBytes};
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

void Coalescer::join(const Wishes::Affinity& affinity, PathCounters& paths) {
  const uint32_t a = node_of(affinity.a);
  const uint32_t b = node_of(affinity.b);
  SetMember* kept = &nodes_[nodes_[a].root];
  SetMember* moved = &nodes_[nodes_[b].root];
  const auto count_saving = [&] {
    const uint32_t weight = affinity.is_in_loop ? 2 : 1;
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
  const ir::Value& type = liveness_->program()[affinity.b];
  const Situation situation =
      Situation().about(type.bank, type.size).with(Context::loop, affinity.is_in_loop);
  if ((!pins_hold && (kept->is_pinned == moved->is_pinned || pinned->next != 0)) ||
      !may_join(*kept, *moved, shift)) {
    paths.count(Path::join_conflict, situation);
    return;
  }
  pinned->is_misplaced = pinned->is_misplaced || !pins_hold;
  pinned->is_pinned = pinned->is_pinned && pins_hold;
  count_saving();
  paths.count(affinity.kind, situation);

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
