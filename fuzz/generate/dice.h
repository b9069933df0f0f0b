#pragma once

#include "fuzz/generate/policy.h"

#include <iterator>
#include <utility>

namespace regproof::fuzz {

/// Every random choice for one program. The stream is SplitMix64, and no standard distribution is
/// used, so a seed means the same everywhere. For that reason too, no expression may roll twice
/// where C++ leaves the order open, as in the arguments of a call.
class Dice {
public:
  /// Also draws which features the program may use, and how eagerly: programs that leave many
  /// features out drive the others further than an even mix would.
  void start(uint64_t seed, const Policy& policy) {
    state_ = seed;
    state_ = next();
    for (const FeatureInfo& info : kFeatures) {
      const bool drawn = percent(info.programs);
      const Switch setting = policy[info.feature];
      const unsigned halves = info.chance == 100 ? 2 : 1U << below(3);
      const bool allowed = setting == Switch::on || (setting == Switch::varied && drawn);
      chances_[info.feature] = allowed ? (info.chance * halves + 1) / 2 : 0;
    }
  }

  uint64_t next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }
  /// 0 if `count` is 0.
  unsigned below(size_t count) { return static_cast<unsigned>((next() >> 32) * count >> 32); }
  /// Both ends are included. `low` wins if they cross.
  unsigned between(unsigned low, unsigned high) {
    return high <= low ? low : low + below(high - low + 1);
  }
  /// Like `between`, but mostly near `low`.
  unsigned mostly_low(unsigned low, unsigned high) { return between(low, between(low, high)); }
  bool percent(unsigned chance) { return below(100) < chance; }

  template <class Range> auto pick(const Range& range) { return range[below(std::size(range))]; }
  template <class Range> void shuffle(Range&& range) {
    for (size_t count = std::size(range); count > 1; --count) {
      std::swap(range[count - 1], range[below(count)]);
    }
  }

  [[nodiscard]] bool allows(Feature feature) const { return chances_[feature] != 0; }
  /// For an opportunity that may still come to nothing; `note` it if it does not.
  bool wants(Feature feature) { return allows(feature) && percent(chances_[feature]); }
  void note(Feature feature) { ++counts_[feature]; }
  /// For an opportunity that is certain to be taken.
  bool uses(Feature feature) {
    const bool wanted = wants(feature);
    counts_[feature] += wanted ? 1 : 0;
    return wanted;
  }
  [[nodiscard]] const FeatureCounts& counts() const { return counts_; }

private:
  uint64_t state_ = 0;
  PerFeature<unsigned> chances_;
  FeatureCounts counts_;
};

} // namespace regproof::fuzz
