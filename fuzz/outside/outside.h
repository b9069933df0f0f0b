#pragma once

#include "fuzz/campaign/worker.h"

namespace regproof::fuzz {

struct OutsideAllocator {
  HarnessProgram harness;
  bool hangs_at_start = false;
};

/// The harness for a shell command that speaks the protocol of `docs/own-allocator.md`. It tries
/// the command once, and throws `UserError` if the shell cannot start it.
OutsideAllocator find_outside_allocator(const std::string& command, const InputLimits& limits);

} // namespace regproof::fuzz
