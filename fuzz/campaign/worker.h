#pragma once

#include "fuzz/campaign/child.h"
#include "fuzz/campaign/harness_program.h"
#include "fuzz/campaign/worker_log.h"
#include "fuzz/harness/channel.h"
#include "fuzz/io/descriptor.h"

namespace regproof::fuzz {

/// What one input may take. Beyond either limit it is a finding.
struct InputLimits {
  Seconds timeout{10};
  size_t memory_mib = 2048;
  bool trace_stack = true; ///< Whether to spend time on finding out where it was then.
};

/// One process that runs a harness, fuzzing or replaying, and the watch kept over it. libFuzzer's
/// own limits are not used: they would count a pause as a hang, and are absent during a replay.
class Worker {
public:
  Worker(const HarnessProgram& harness, const HarnessSettings& settings, const InputLimits& limits,
         const std::vector<std::string>& flags = {});

  /// Sleeps until one of `workers` has something to read, or for that long.
  static void wait(std::span<const Worker* const> workers, std::chrono::milliseconds longest);

  /// Reads what the worker has sent and enforces the limits. It does not block, and must be called
  /// several times a second.
  void update();

  /// For a replaying worker.
  void submit(std::string_view input) { send_input(socket_.get(), input); }
  std::optional<Verdict> next_verdict() { return take_verdict(received_); }

  void set_paused(bool paused);
  /// Kills it. What it has sent can still be taken.
  void stop();

  [[nodiscard]] bool ended() const { return status_.has_value(); }
  /// For a worker that has ended other than by `stop`. Nothing if it was killed from outside.
  /// Throws `UserError` if it never got as far as an input.
  [[nodiscard]] std::optional<Failure> cause_of_death() const;

  [[nodiscard]] const Board& board() const { return *board_; }
  [[nodiscard]] const Coverage& coverage() const { return log_.coverage(); }

private:
  struct Unmap {
    void operator()(Board* board) const;
  };

  void read_available();
  void watch();
  void condemn(std::string_view rule, const std::string& message);

  std::string name_;
  InputLimits limits_;
  std::unique_ptr<Board, Unmap> board_;
  Descriptor socket_;
  Descriptor output_;
  std::optional<Child> child_;
  std::optional<int> status_;
  std::string received_;
  WorkerLog log_;

  bool paused_ = false;
  Clock::time_point last_watch_ = Clock::now();
  uint64_t calls_seen_ = 0;
  Seconds stalled_{};
  std::optional<Failure> broken_limit_;
};

} // namespace regproof::fuzz
