#pragma once

#include "fuzz/campaign/relay.h"
#include "fuzz/campaign/triage.h"

#include <unordered_set>

namespace regproof::fuzz {

/// The fuzzing workers of one subject. One that dies is replaced. One whose turn is over is paused,
/// since under libFuzzer a new one would have to run the whole corpus again.
class WorkerPool {
public:
  struct Setup {
    CampaignFolder& folder;
    Triage& triage;
    StatusLine& status;
    std::function<uint64_t()> next_seed;
  };

  WorkerPool(const PlannedSubject& planned, const Setup& setup);

  /// Lets this many run.
  void set_active(size_t count);
  /// `elapsed` is the time since the last call.
  void update(Seconds elapsed);
  /// Asks for no more batches. True once there is none that is worth waiting for, the sanitizers
  /// have had their cases, and the run `has_tried` some case.
  bool wind_down(bool has_tried);
  void stop();

  /// Adds all that this subject has done in the run, but for its history.
  void add_totals(RunRecord& run) const;

  [[nodiscard]] unsigned share() const { return subject_->share; }
  [[nodiscard]] Seconds time_used() const { return time_used_; }

private:
  /// A batch in which a worker has died. Its successors run it in ever smaller steps, until one
  /// dies of a single case.
  struct Suspect {
    Verdict verdict;
    CaseBatch batch;
    bool is_running = false;
  };

  /// What takes one core.
  struct Slot {
    std::unique_ptr<Worker> worker;
    std::unique_ptr<Relay> relay; ///< Behind a worker of a fast build.
  };

  std::unique_ptr<Worker> start_worker();
  void report(Slot& slot, Verdict verdict);
  void file(std::vector<Verdict> failures);
  void retire(std::unique_ptr<Worker>& worker);
  void end_worker(Slot& slot);
  void collect(Slot& slot);
  void bury(Slot& slot);
  void give_up_suspect();

  const SubjectRow* subject_;
  HarnessSettings settings_;
  const Setup* setup_;
  const SeedStore* seeds_;
  std::vector<Slot> slots_;
  std::unordered_set<size_t> relayed_; ///< Hashes of cases, since every worker reads the corpus.
  size_t active_ = 0;
  bool has_leaked_ = false;
  bool winding_down_ = false;
  std::optional<Suspect> suspect_;
  Seconds time_used_{};
  RunRecord retired_; ///< The totals of workers that have gone.
};

/// Gives each of `slots` to the subject that is furthest behind its share, for the next `slice`.
void share_out(std::span<WorkerPool> pools, size_t slots, Seconds slice);

} // namespace regproof::fuzz
