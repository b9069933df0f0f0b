#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace regproof::verifier::mir {

/// How much is known of one function. The later ones are graver.
enum class Standing : uint8_t {
  proved,  ///< Right on all paths, in all lanes.
  sampled, ///< Right in each execution that was tried.
  unjudged,
  faulty,
};

constexpr auto kStandingNames =
    std::to_array<std::string_view>({"proved", "sampled", "unjudged", "faulty"});

} // namespace regproof::verifier::mir
