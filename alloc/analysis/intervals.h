#pragma once

#include "alloc/analysis/liveness.h"

#include <vector>

namespace regproof::alloc {

/// Times `[start, end)`. The instruction at step s reads at time 2s and writes at time 2s + 1.
struct TimeSpan {
  uint32_t start = 0;
  uint32_t end = 0;

  [[nodiscard]] bool overlaps(TimeSpan other) const {
    return start < other.end && other.start < end;
  }
  void cover(TimeSpan other) { *this = {std::min(start, other.start), std::max(end, other.end)}; }
};

constexpr uint32_t read_time(uint32_t step) {
  return 2 * step;
}
constexpr uint32_t write_time(uint32_t step) {
  return 2 * step + 1;
}

/// The live interval of every part along the layout: the per-lane sub-ranges of its value.
class Intervals {
public:
  void compute(const Liveness& liveness);

  /// From the part's first moment to its last, holes included.
  [[nodiscard]] TimeSpan hull(SubrangeId part) const {
    return {of_part_[part.index].start, of_part_[part.index].latest.time.end};
  }

  template <class Visit> void for_each_segment(SubrangeId part, Visit visit) const {
    for (const Segment* at = &of_part_[part.index].latest; at->time.end != 0;
         at = &segments_[at->earlier]) {
      visit(at->time);
    }
  }

  /// It looks at the last few segments only, and takes the rest for one.
  [[nodiscard]] bool may_overlap(SubrangeId part, TimeSpan time) const {
    constexpr unsigned kMostSegments = 16;
    const Segment* at = &of_part_[part.index].latest;
    for (unsigned seen = 0; at->time.start >= time.end; ++seen) {
      if (seen == kMostSegments) {
        return of_part_[part.index].start < time.end;
      }
      at = &segments_[at->earlier];
    }
    return at->time.end > time.start;
  }

  /// The most dwords whose intervals overlap. It is close to the peak demand, and much quicker.
  [[nodiscard]] ir::RegisterCounts most_overlap(const Liveness& liveness) const;

private:
  struct Segment {
    TimeSpan time;
    uint32_t earlier = 0; ///< Of the same part. Segment 0 ends every list.
  };
  struct Interval {
    uint32_t start = 0;
    Segment latest; ///< Most parts have no other.
  };

  void open(SubrangeId part, uint32_t time);
  void close(SubrangeId part, uint32_t time);
  void step(const Liveness& liveness, const Instruction& instruction, uint32_t read,
            uint32_t write);

  std::vector<Segment> segments_;
  std::vector<Interval> of_part_;
};

} // namespace regproof::alloc
