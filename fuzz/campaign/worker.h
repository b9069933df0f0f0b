#pragma once

#include "fuzz/campaign/seed_store.h"
#include "fuzz/harness/board.h"
#include "fuzz/os/crash_log.h"
#include "fuzz/os/watchdog.h"

namespace regproof::fuzz {

/// One process that runs a subject, fuzzing or replaying, and the watch kept over it. libFuzzer's
/// own limits are not used: they would count a pause as a hang, and are absent during a replay.
class Worker {
public:
  /// A worker that fuzzes starts from `batch`: its seed, under libFuzzer, which also gets `flags`.
  /// The last of those is the folder of the corpus.
  Worker(const SubjectRow& subject, const HarnessSettings& settings, const CaseBatch& batch = {},
         const std::vector<std::string>& flags = {}, const SeedStore* seeds = nullptr);

  /// Sleeps until there is something to read, or until the next `update` is due.
  void wait() const;

  /// Reads what the worker has sent and enforces the limits. It does not block, and must be called
  /// several times a second.
  void update();

  /// For a replaying worker.
  void send(const Message& request) { send_message(socket_.get(), request); }
  std::optional<Message> next_message() { return take_message(received_); }

  /// Lets it end after the batch at hand.
  void ask_to_finish() { board_->finishing = true; }
  void set_paused(bool paused);
  /// Kills it. What it has sent can still be taken.
  void stop();

  [[nodiscard]] bool ended() const { return status_.has_value(); }
  /// For a worker that has ended other than by `stop`. Nothing if it was killed from outside.
  /// Throws `UserError` if it never got as far as an input.
  [[nodiscard]] std::optional<Failure> cause_of_death() const;

  [[nodiscard]] const Board& board() const { return *board_; }
  [[nodiscard]] Coverage coverage() const {
    return board_->events == 0 ? log_.coverage()
                               : Coverage{board_->events, board_->events, board_->corpus};
  }

private:
  [[nodiscard]] size_t timeouts() const;
  void watch();
  void condemn(std::string_view rule, const std::string& message);

  std::string name_;
  InputLimits limits_;
  std::shared_ptr<Board> board_;
  Descriptor socket_;
  Descriptor output_;
  std::optional<Child> child_;
  std::optional<int> status_;
  std::string received_;
  CrashLog log_;

  bool paused_ = false;
  std::optional<Watchdog> watchdog_;
  uint64_t calls_seen_ = 0;
  std::optional<Failure> broken_limit_;
};

} // namespace regproof::fuzz
