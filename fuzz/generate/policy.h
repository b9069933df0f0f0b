#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace regproof::fuzz {

/// Something that the generator can put in a program. `kFeatures` describes each.
enum class Feature : uint8_t {
  narrow_value,
};

struct FeatureInfo {
  Feature feature;
  std::string_view name;
  uint8_t programs; ///< The percentage of programs that may use it.
  uint8_t chance;   ///< In those, the usual percentage of opportunities at which it is used.
};

constexpr auto kFeatures = std::to_array<FeatureInfo>({
    {Feature::narrow_value, "narrow-value", 60, 30},
});

constexpr std::optional<Feature> find_feature(std::string_view name) {
  for (const FeatureInfo& info : kFeatures) {
    if (info.name == name) {
      return info.feature;
    }
  }
  return std::nullopt;
}

/// One `T` for each feature.
template <class T> struct PerFeature {
  std::array<T, kFeatures.size()> entries{};

  constexpr T& operator[](Feature feature) { return entries[static_cast<size_t>(feature)]; }
  constexpr const T& operator[](Feature feature) const {
    return entries[static_cast<size_t>(feature)];
  }
};

enum class Switch : uint8_t {
  varied, ///< In some programs, as `kFeatures` says.
  off,
  on, ///< Every program may use it.
};

using Policy = PerFeature<Switch>;

/// How often each feature was emitted.
using FeatureCounts = PerFeature<uint64_t>;

} // namespace regproof::fuzz
