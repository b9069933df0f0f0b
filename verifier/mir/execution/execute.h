#pragma once

#include "verifier/mir/execution/wave.h"

// The judge that runs both functions on one wave. What it finds has really happened, and what it
// does not find may still happen on another path.
namespace regproof::verifier::mir::execution {

/// An execution that goes wrong.
struct Witness {
  Fault fault;
  unsigned lane = 0;
  std::vector<PathStep> path;     ///< Through the output. The last step is the faulty one.
  std::optional<Operand> operand; ///< The byte, if an instruction reads a wrong one.
  bool has_lanes = false;         ///< It is of a vector value.
  bool is_undefined = false;
  bool is_half = false; ///< Only a half of its dword is read, or is wrong.
  /// The last write of what is wrong, and the moves that brought it there, going back.
  std::vector<const Line*> writers;
  std::vector<const Line*> sources; ///< Likewise of what the input reads there.
  const Line* missed = nullptr; ///< It would have brought the right value, had the lane been on.
};

struct Effort {
  unsigned least_runs = 0;
  /// It goes on beyond those for this many instructions.
  uint64_t steps = 0;
};

struct Sample {
  std::optional<Witness> witness;
  unsigned runs = 0;
  size_t reached = 0; ///< The pairs that have run, in some lane if they have lanes.
};

/// The same comparison gives the same runs.
Sample execute(const Comparison& comparison, Strictness strictness, Effort effort);

} // namespace regproof::verifier::mir::execution
