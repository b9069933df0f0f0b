#include "fuzz/corrupt/corrupt_harness.h"

std::unique_ptr<regproof::fuzz::Harness>
regproof::fuzz::make_harness(const HarnessSettings& settings) {
  return make_corrupt_harness(settings);
}
