#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/worker.h"

namespace regproof::fuzz {

/// The libFuzzer processes of one harness, which share its corpus. One that dies is replaced. One
/// whose turn is over is paused, since a new one would have to run the whole corpus again.
class WorkerPool {
public:
  using Report = std::function<void(const std::string& harness, const Failure& failure,
                                    const std::string& input)>;
  struct Setup {
    CampaignFolder& folder;
    HarnessSettings settings;
    InputLimits limits;
    std::function<uint32_t()> next_seed;
    Report report;
    std::function<void(const std::string&)> warn;
  };

  WorkerPool(HarnessProgram harness, const Setup& setup);

  /// Lets this many run.
  void set_active(size_t count);
  /// `elapsed` is the time since the last call.
  void update(Seconds elapsed);
  void stop();

  void list_workers(std::vector<const Worker*>& workers) const;
  /// Adds all that this harness has done in the run, but for its history.
  void add_totals(RunRecord& run) const;

  [[nodiscard]] unsigned share() const { return harness_.share; }
  [[nodiscard]] Seconds time_used() const { return time_used_; }

private:
  std::unique_ptr<Worker> start_worker();
  void collect(Worker& worker);
  void bury(const Worker& worker);

  HarnessProgram harness_;
  const Setup* setup_;
  std::vector<std::unique_ptr<Worker>> workers_;
  size_t active_ = 0;
  bool has_leaked_ = false;
  Seconds time_used_{};
  RunRecord retired_; ///< The totals of workers that have gone.
};

/// Gives each of `slots` to the harness that is furthest behind its share, for the next `slice`.
void share_out(std::span<WorkerPool> pools, size_t slots, Seconds slice);

} // namespace regproof::fuzz
