#pragma once

#include "fuzz/campaign/worker.h"

namespace regproof::fuzz {

struct OutsideAllocator {
  HarnessProgram harness;
  /// If it fails as it starts: how long a campaign must run to make a finding of that.
  Seconds time_to_fail{};
};

/// The harness for a shell command that speaks the protocol of `docs/own-allocator.md`. It tries
/// the command once, and throws `UserError` if the shell cannot start it.
OutsideAllocator find_outside_allocator(const std::string& command, const InputLimits& limits);

} // namespace regproof::fuzz
