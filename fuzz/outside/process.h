#pragma once

#include "fuzz/campaign/worker.h"
#include "fuzz/outside/answer.h"

namespace regproof::fuzz {

/// A running allocator of the user's. Neither it nor what it starts outlives this object.
class AllocatorProcess {
public:
  /// `command` is for the shell.
  explicit AllocatorProcess(const std::string& command);

  /// Sends a program and waits for its answer. After a failure the process is of no more use.
  Answer ask(std::string_view program, const InputLimits& limits);

  [[nodiscard]] const FeatureWishes& wishes() const { return reader_.wishes(); }

  /// What the shell has said, if it could not find or run the command.
  [[nodiscard]] std::optional<std::string> start_error();

private:
  void exchange(std::string_view& unsent);
  [[nodiscard]] bool is_over_memory(size_t most_mib);
  [[nodiscard]] Answer explain_end(int status) const;
  [[nodiscard]] std::string with_errors(const std::string& message) const;

  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  std::optional<Child> keeper_;
  AnswerReader reader_;
  WorkerLog log_; ///< Standard error, since the last program was sent.
  Clock::time_point last_weighed_ = Clock::now();
};

} // namespace regproof::fuzz
