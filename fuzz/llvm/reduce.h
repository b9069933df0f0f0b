#pragma once

#include "fuzz/llvm/examiner.h"

namespace regproof::fuzz::llvm {

struct Reduced {
  Case smallest;
  Examination examination;
  bool finished = false; ///< No edit helps any more.
  uint64_t tries = 0;

  /// Once wrong code is reduced, its signature also has the features that no edit could remove.
  [[nodiscard]] Failure failure() const;
};

/// Makes the case small, then rids it of features. It keeps the signature, except that wrong code
/// may come to have an earlier guilty pass. Running out of time, or an interrupt, leaves the best
/// so far.
Reduced reduce(Examiner& examiner, const Case& subject, const Examination& examination,
               Seconds budget);

/// Those of the function and of its pipeline.
Features features_of(const Case& subject);

/// Whether faults with this outcome are told apart by their features.
constexpr bool needs_features(Outcome outcome) {
  return outcome == Outcome::wrong_code;
}

/// A file for a bug report: the RUN line, what goes wrong, and the function.
std::string print_case(const Llc& llc, const Case& subject, const Failure& failure);

} // namespace regproof::fuzz::llvm
