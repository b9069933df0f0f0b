#include "fuzz/harness/built_in.h"

namespace regproof::fuzz {

std::unique_ptr<Harness> make_harness(const HarnessSettings& settings) {
  return make_pressure_harness(settings);
}

} // namespace regproof::fuzz
