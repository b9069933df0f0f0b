#pragma once

#include "fuzz/campaign/worker.h"

#include <deque>
#include <functional>
#include <set>

namespace regproof::fuzz {

/// Takes cases from one worker of a fast build to a worker of the sanitized build. The two take
/// turns on one core. A failure of the fast build is passed on too, since a sanitizer may know its
/// cause, and it is that build which replays it.
class Relay {
public:
  /// `on_kill` hears of each worker that is killed from outside.
  Relay(const SubjectRow& subject, const HarnessSettings& settings, std::function<void()> on_kill);

  /// The case is the verdict's `reproducer`.
  void add(Verdict verdict);
  /// From now on the fast worker is to wait, until all cases so far are through.
  void flush() { has_turn_ = !waiting_.empty() || !sent_.empty(); }
  [[nodiscard]] bool has_turn() const { return has_turn_; }

  /// Returns the failures that are settled: the sanitized build's, or else the fast one's. It does
  /// not block.
  std::vector<Verdict> update(bool may_run);
  /// Returns the failures that were still to be settled. It waits a moment for those of a kind that
  /// is new, whose signature may yet change.
  std::vector<Verdict> stop();

  /// How many cases the sanitized build has run.
  [[nodiscard]] uint64_t judged() const { return judged_; }

private:
  void send_more();
  void settle(Verdict sanitized);
  void bury();

  const SubjectRow* subject_;
  HarnessSettings settings_;
  std::function<void()> on_kill_;
  std::unique_ptr<Worker> worker_;
  std::deque<Verdict> waiting_;
  std::deque<Verdict> sent_;
  std::vector<Verdict> settled_;
  std::set<std::string> agreed_; ///< Signatures that both builds have given for one case.
  std::set<std::string>
      renamed_; ///< Of the fast build, for a case that the other has told more of.
  size_t waiting_bytes_ = 0;
  bool has_turn_ = false;
  unsigned kills_ = 0; ///< Of the workers that have had the first case.
  uint64_t judged_ = 0;
};

} // namespace regproof::fuzz
