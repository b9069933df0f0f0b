#include "alloc/assign/timetable.h"

namespace regproof::alloc {

void Timetable::reset(uint32_t steps) {
  claims_.clear();
  steps_ = steps;
  stride_ = steps / 64 + 1;
  height_ = 0;
  unclaimed_.fill({0, kNever});
  long_unclaimed_.fill({});
}

uint32_t Timetable::look_ahead(unsigned reg, uint32_t now) const {
  TimeSpan& far = long_unclaimed_[reg];
  if (far.start >= far.end || far.end <= now) {
    far = {now, first_claim(reg, {now, kNever})};
    return far.end;
  }
  if (const uint32_t near = first_claim(reg, {now, far.start + 1}); near != kNever) {
    return near;
  }
  far = {now, far.end == kNever ? kNever : first_claim(reg, {far.end, kNever})};
  return far.end;
}

void Timetable::grow(unsigned height) {
  height_ = height;
  claims_.resize(size_t{height_} * stride_);
}

} // namespace regproof::alloc
