#include "alloc/assign/timetable.h"

namespace regproof::alloc {

void Timetable::reset(uint32_t steps) {
  claims_.clear();
  steps_ = steps;
  stride_ = steps / 64 + 1;
  height_ = 0;
}

void Timetable::set(unsigned reg, TimeSpan time, bool claimed) {
  if (reg >= height_) {
    std::fill(unclaimed_.begin() + height_, unclaimed_.begin() + reg + 1, TimeSpan{kNever, 0});
    height_ = reg + 1;
    claims_.resize(size_t{height_} * stride_);
  }
  unclaimed_[reg] = {kNever, 0};
  const uint32_t first = time.start / 2;
  const uint32_t end = time.end / 2;
  uint64_t* const row = claims_.data() + size_t{reg} * stride_;
  uint64_t mask = UINT64_MAX << (first % 64);
  for (uint32_t word = first / 64; 64 * word < end; ++word, mask = UINT64_MAX) {
    mask &= end - 64 * word < 64 ? ~(UINT64_MAX << (end % 64)) : UINT64_MAX;
    row[word] = claimed ? row[word] | mask : row[word] & ~mask;
  }
}

} // namespace regproof::alloc
