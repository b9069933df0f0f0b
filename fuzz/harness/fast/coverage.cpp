#include "fuzz/harness/fast/coverage.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace regproof::fuzz {
namespace {

/// Above the events of any subject.
constexpr uint64_t kFirstBlockEvent = uint64_t{1} << 32;

/// The linker joins the flags of all objects.
constinit std::span<uint8_t> flags;

} // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __sanitizer_cov_bool_flag_init(uint8_t* first, uint8_t* end) {
  flags = {first, end};
}

void list_rare_blocks(std::vector<uint64_t>& events) {
  constexpr size_t kAtOnce = 64;
  static std::vector<uint8_t> times_listed(flags.size());
  static std::vector<uint8_t> is_common(flags.size());
  for (size_t first = 0; first < flags.size(); first += kAtOnce) {
    const size_t count = std::min(kAtOnce, flags.size() - first);
    if (std::memcmp(&flags[first], &is_common[first], count) == 0) {
      continue;
    }
    for (size_t block = first; block < first + count; ++block) {
      if (flags[block] != is_common[block]) {
        events.push_back(kFirstBlockEvent + block);
        flags[block] = is_common[block] = ++times_listed[block] == UINT8_MAX ? 1 : 0;
      }
    }
  }
}

} // namespace regproof::fuzz
