#pragma once

#include "fuzz/campaign/status_line.h"
#include "fuzz/llvm/campaign.h"
#include "fuzz/llvm/reduce.h"

#include <mutex>

namespace regproof::fuzz::llvm {

/// The counts and findings of a campaign against llc, in its folder. Its threads share one.
class Ledger {
public:
  Ledger(const CampaignPlan& plan, const LlcPlan& llc_plan);

  /// Findings that earlier runs of this llc have left, with their smallest files.
  std::vector<std::pair<FindingRecord, std::string>> earlier_findings();
  [[nodiscard]] size_t earlier_runs() const { return earlier_runs_; }

  void count_batch(std::span<const mir::Function> functions, std::span<const Verdict> verdicts,
                   bool scheduler, Seconds time);
  void count(const std::string& outcome, uint64_t times = 1);

  /// Counts a failure whose signature is suppressed or already known. False if it is new.
  bool count_if_known(const std::string& signature);
  /// Wrong code is known only once it is reduced, which is too slow for every hit of a common
  /// fault. So when its pass has had its share of the time, it counts for a finding whose features
  /// it has. `signature` ends with the pass.
  bool count_if_likely_known(const std::string& signature, const Features& features);
  /// Only a reduction that ends in a known signature uses up that share.
  void note_reduction(const std::string& before, const std::string& after, Seconds time);

  /// Of two with one signature, the further reduced stays, then the smaller.
  void add(const Failure& failure, FindingState state, const std::string& original,
           const std::optional<std::string>& reduced, bool is_hit);
  void mark_fixed(const std::string& signature);

  /// Shows progress, and saves the run from time to time.
  void tick(Seconds elapsed);
  CampaignResult finish(Seconds elapsed);

private:
  struct Entry {
    FindingRecord record;
    size_t bytes = SIZE_MAX;
    /// While it is not on disk: the original, and the reduced case.
    std::optional<std::pair<std::string, std::optional<std::string>>> unsaved;
  };

  void add_outcome(const std::string& outcome, uint64_t times);
  /// Returns what went wrong.
  std::optional<std::string> save();

  const CampaignPlan& plan_;
  const LlcPlan& llc_plan_;
  std::mutex mutex_;
  CampaignFolder folder_;
  StatusLine status_;
  RunRecord run_;
  size_t earlier_runs_ = 0;
  std::map<std::string, uint64_t> earlier_hits_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, Seconds> reducing_; ///< By the signature before reduction.
  Seconds next_save_{};
  bool saving_fails_ = false;
};

} // namespace regproof::fuzz::llvm
