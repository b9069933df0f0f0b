#pragma once

#include "alloc/analysis/intervals.h"
#include "alloc/assign/occupancy.h"

#include <vector>

namespace regproof::alloc {

/// When the groups will want each register of one file: a bit for each register and step. It steers
/// choices and binds none.
class Timetable {
public:
  static constexpr uint32_t kNever = UINT32_MAX;

  void reset(uint32_t steps);
  void set(unsigned reg, TimeSpan time, bool claimed) {
    if (reg >= height_) {
      grow(reg + 1);
    }
    unclaimed_[reg] = {kNever, 0};
    const uint32_t first = time.start / 2;
    const uint32_t end = time.end / 2;
    uint64_t* word = claims_.data() + size_t{reg} * stride_ + first / 64;
    uint64_t mask = UINT64_MAX << (first % 64);
    for (uint32_t whole = end / 64 - first / 64; whole != 0; --whole, ++word, mask = UINT64_MAX) {
      *word = claimed ? *word | mask : *word & ~mask;
    }
    mask &= ~(UINT64_MAX << (end % 64));
    *word = claimed ? *word | mask : *word & ~mask;
    for (uint32_t page = first / kPageSteps; page <= end / kPageSteps; ++page) {
      has_claims_[size_t{reg} * pages_ + page] = 1;
    }
  }

  [[nodiscard]] uint32_t steps() const { return steps_; }

  /// No register from this one on has a claim.
  [[nodiscard]] unsigned height() const { return height_; }

  [[nodiscard]] bool is_claimed(unsigned reg, TimeSpan time) const {
    return reg < height_ && first_claim(reg, time) != kNever;
  }

  /// The first time from `now` on at which one of `count` registers from `first` is claimed. It is
  /// quickest if `now` only rises.
  [[nodiscard]] uint32_t next_claim(unsigned first, unsigned count, uint32_t now) const {
    uint32_t next = next_claim(first, now);
    for (unsigned reg = first + 1; reg < first + count; ++reg) {
      next = std::min(next, next_claim(reg, now));
    }
    return next;
  }
  [[nodiscard]] uint32_t next_claim(unsigned reg, uint32_t now) const {
    TimeSpan& unclaimed = unclaimed_[reg];
    if (now < unclaimed.start || now > unclaimed.end) [[unlikely]] {
      unclaimed = {now, look_ahead(reg, now)};
    }
    return unclaimed.end;
  }

  [[nodiscard]] bool is_wanted(unsigned first, unsigned count, TimeSpan time) const {
    return next_claim(first, count, time.start) < time.end;
  }

private:
  static constexpr uint32_t kPageSteps = 1024;

  void grow(unsigned height);
  [[nodiscard]] uint32_t look_ahead(unsigned reg, uint32_t now) const;

  [[nodiscard]] uint32_t first_claim(unsigned reg, TimeSpan time) const {
    const uint32_t first = time.start / 2;
    const uint32_t end = std::min(time.end / 2, steps_);
    const uint64_t* const row = claims_.data() + size_t{reg} * stride_;
    uint64_t mask = UINT64_MAX << (first % 64);
    for (uint32_t word = first / 64; 64 * word < end; ++word, mask = UINT64_MAX) {
      if (const uint64_t bits = row[word] & mask; bits != 0) {
        const uint32_t step = 64 * word + static_cast<uint32_t>(std::countr_zero(bits));
        return step < end ? write_time(step) : kNever;
      }
    }
    return kNever;
  }

  std::vector<uint64_t> claims_; ///< `stride_` words for each register; a bit is a write time.
  std::vector<uint8_t>
      has_claims_; ///< `pages_` for each register, so that searches skip the empty ones.
  uint32_t pages_ = 0;
  uint32_t steps_ = 0;
  uint32_t stride_ = 0;
  unsigned height_ = 0;
  /// Per register: from a time that was asked for to its next claim.
  mutable std::array<TimeSpan, RegisterMask::kRegisters> unclaimed_{};
};

} // namespace regproof::alloc
