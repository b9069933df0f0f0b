#pragma once

#include "fuzz/campaign/replay.h"

namespace regproof::fuzz {

struct ReducedCase {
  Candidate best; ///< The original, if nothing smaller will do.
  uint64_t tries = 0;
  bool finished = false; ///< No edit helps any more; otherwise time ran out or the user stopped it.
};

/// Reduces a case by the first of `formats` that reads it, and else by lines and bytes.
ReducedCase reduce_case(std::span<const FormatRow* const> formats, const Machine& machine,
                        const std::string& text, const Oracle& oracle, Seconds budget);

/// Keeps the failure that `verdict` has for `text`, and replaces the verdict with that of the
/// result.
ReducedCase reduce_failure(Replayer& replayer, const std::string& text, Verdict& verdict,
                           Seconds budget);

} // namespace regproof::fuzz
