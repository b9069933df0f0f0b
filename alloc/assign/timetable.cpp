#include "alloc/assign/timetable.h"

namespace regproof::alloc {

void Timetable::reset(uint32_t steps) {
  claims_.clear();
  has_claims_.clear();
  pages_ = steps / kPageSteps + 1;
  steps_ = steps;
  stride_ = steps / 64 + 1;
  height_ = 0;
  unclaimed_.fill({0, kNever});
}

/// What lies past a horizon counts as claimed, which keeps the cost of a search constant.
uint32_t Timetable::look_ahead(unsigned reg, uint32_t now) const {
  constexpr uint32_t kPagesAhead = 64;
  const uint32_t first = now / 2 / kPageSteps;
  for (uint32_t page = first; page < pages_; ++page) {
    const TimeSpan time{std::max(now, read_time(page * kPageSteps)),
                        read_time((page + 1) * kPageSteps)};
    if (page == first + kPagesAhead) {
      return time.start;
    }
    if (has_claims_[size_t{reg} * pages_ + page] != 0) {
      if (const uint32_t claim = first_claim(reg, time); claim != kNever) {
        return claim;
      }
    }
  }
  return kNever;
}

void Timetable::grow(unsigned height) {
  height_ = height;
  claims_.resize(size_t{height_} * stride_);
  has_claims_.resize(size_t{height_} * pages_);
}

} // namespace regproof::alloc
