#pragma once

#include "fuzz/campaign/worker.h"

#include <variant>

namespace regproof::fuzz {

/// Runs cases through one subject, in a worker that is replaced whenever it dies. A crash, a hang
/// or too much memory is a verdict like any other. Both calls throw `UserError` if the subject
/// cannot run, and `Interrupted`.
class Replayer {
public:
  /// The limits are for cases of the size that fuzzing makes, and grow with larger ones.
  Replayer(SubjectRow subject, const InputLimits& limits, const Machine& machine = {},
           Build build = Build::only)
      : subject_(std::move(subject)), settings_{.machine = machine,
                                                .limits = limits,
                                                .verify_every_stage = true,
                                                .replaying = true,
                                                .build = build} {}

  Verdict diagnose(std::string_view text);
  Survivors sift(const KeptFailure& goal, std::span<const Candidate> candidates);

  [[nodiscard]] const SubjectRow& subject() const { return subject_; }
  [[nodiscard]] const HarnessSettings& settings() const { return settings_; }

private:
  /// The answer, or why the worker died without one.
  std::variant<Message, Failure> ask(const Message& request);

  SubjectRow subject_;
  HarnessSettings settings_;
  size_t scale_ = 1; ///< Of the worker's limits.
  std::unique_ptr<Worker> worker_;
};

} // namespace regproof::fuzz
