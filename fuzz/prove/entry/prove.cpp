#include "fuzz/prove/prove_harness.h"

std::unique_ptr<regproof::fuzz::Harness>
regproof::fuzz::make_harness(const HarnessSettings& settings) {
  return make_prove_harness(settings);
}
