#pragma once

#include "fuzz/core/machine.h"

#include <array>
#include <chrono>

namespace regproof::fuzz {

using Seconds = std::chrono::duration<double>;
using Clock = std::chrono::steady_clock;

/// Of a case in a corpus. The limits below are for one of this size.
constexpr size_t kMaxFuzzInputBytes = size_t{128} << 10;
/// Of a program that is kept and mutated.
constexpr size_t kMaxCorpusInstructions = 400;

/// How many times as long a case of this size may take.
constexpr size_t timeouts_for(size_t bytes) {
  return 1 + bytes / kMaxFuzzInputBytes;
}

/// What one case may take. Beyond either limit it is a finding.
struct InputLimits {
  Seconds timeout{10};
  size_t memory_mib = 2048;
  bool trace_stack = true; ///< Whether to spend time on finding out where it was then.
};

/// Whether generated cases have a feature.
enum class Switch : uint8_t {
  varied, ///< In some of them.
  off,
  on, ///< Every case may use it.
};

/// In the order of a format's features.
using Switches = std::array<Switch, 128>;

/// Which build of a harness a worker runs.
enum class Build : uint8_t {
  only,
  fast,                  ///< Without sanitizers. Its cases stay programs, and are not printed.
  sanitized_behind_fast, ///< It runs what the fast one passes on, with the checks of a campaign.
};

/// What a subject and its format are made with. It holds no pointer, since it reaches a worker
/// through shared memory.
struct HarnessSettings {
  Machine machine;
  Switches switches{};
  InputLimits limits; ///< For the programs that a subject starts.
  bool verify_every_stage = false;
  /// Each verdict must depend on its case alone, and checks that are sampled while fuzzing run
  /// every time.
  bool replaying = false;
  Build build = Build::only;
};

} // namespace regproof::fuzz
