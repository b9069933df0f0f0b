#pragma once

#include "verifier/prove/instruction_set.h"

namespace regproof::verifier {

/// A copy, and all that a claim of "shortest" assumes.
struct CopyProblem {
  ir::ParallelCopy copy;
  InstructionSet set;
  /// In order: the registers that a shorter sequence may use. scc is always there and not listed.
  std::vector<ir::Location> registers;

  /// Adds the registers that hold these bytes.
  void allow(ir::Location at, unsigned size);
  /// Adds those that the copy and the sequence name.
  void allow_named(const Sequence& sequence);
  /// Adds up to `count` more registers with dead bytes from each file that can serve the copy, as
  /// long as the problem stays small.
  void allow_scratch(unsigned count);

  /// The widest unit that the copy and the dead bytes of its registers keep to.
  [[nodiscard]] unsigned natural_unit() const;
  /// Whether there are few enough units of storage to seek shorter sequences.
  [[nodiscard]] bool is_small() const;
  /// No sequence is shorter than this, because each register that changes must be written and an
  /// instruction writes at most two.
  [[nodiscard]] unsigned counting_bound() const;
  /// The dead bytes that a shorter sequence may use, such as `v2, v3.h1, scc`, or `none`.
  [[nodiscard]] std::string describe_scratch() const;
};

} // namespace regproof::verifier
