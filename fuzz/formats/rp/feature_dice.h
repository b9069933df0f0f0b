#pragma once

#include "fuzz/core/dice.h"
#include "fuzz/formats/rp/policy.h"

#include <algorithm>

namespace regproof::fuzz {

/// Every random choice for one program, with the features that it may use.
class FeatureDice : public Dice {
public:
  /// Draws which features the program may use, and how eagerly: programs that leave many
  /// features out drive the others further than an even mix would.
  void start(uint64_t seed, const Policy& policy) {
    Dice::operator=(Dice(seed));
    policy_ = policy;
    for (const FeatureInfo& info : kFeatures) {
      const bool drawn = percent(info.programs);
      const Switch setting = policy[info.feature];
      const unsigned halves = info.chance == 100 ? 2 : 1U << below(3);
      const bool allowed = setting == Switch::on || (setting == Switch::varied && drawn);
      chances_[info.feature] = allowed ? (info.chance * halves + 1) / 2 : 0;
    }
  }

  /// For the rest of the program, unless the policy has it off.
  void favour(Feature feature, unsigned chance) {
    chances_[feature] = policy_[feature] == Switch::off ? 0 : chance;
  }

  /// Whether the policy has none of them off, whatever this program has drawn.
  [[nodiscard]] bool permits(std::initializer_list<Feature> features) const {
    return std::ranges::none_of(features,
                                [this](Feature one) { return policy_[one] == Switch::off; });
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
  Policy policy_;
  PerFeature<unsigned> chances_;
  FeatureCounts counts_;
};

} // namespace regproof::fuzz
