#include "alloc/assign/timetable.h"

namespace regproof::alloc {

void Timetable::reset(uint32_t steps) {
  claims_.clear();
  steps_ = steps;
  stride_ = steps / 64 + 1;
  height_ = 0;
  unclaimed_.fill({0, kNever});
}

void Timetable::grow(unsigned height) {
  height_ = height;
  claims_.resize(size_t{height_} * stride_);
}

} // namespace regproof::alloc
