#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/plan.h"
#include "fuzz/campaign/status_line.h"

#include <deque>
#include <list>

namespace regproof::fuzz {

/// Takes the failures of a run, whichever subject they come from: it groups them, saves the first
/// of each group, and has it examined in the background. So are the findings of earlier runs, in
/// case they have been fixed. It alone writes findings to the folder.
class Triage {
public:
  Triage(CampaignFolder& folder, const CampaignPlan& plan, StatusLine& status);

  void add(const SubjectRow& subject, Verdict verdict);

  /// Collects finished jobs and starts others, up to `most_jobs` at once.
  void update(size_t most_jobs);
  /// What could not be saved, on a full disk for instance, is held in memory until it can.
  void retry_saves();
  /// Ends all jobs. A finding whose case is now refused is
  /// fixed only if `run` shows that the allocator does not refuse everything.
  void conclude(const RunRecord& run);

  void add_counts(RunRecord& run) const;
  [[nodiscard]] size_t running_jobs() const { return jobs_.size(); }
  [[nodiscard]] size_t unfinished_jobs() const { return jobs_.size() + queue_.size(); }
  [[nodiscard]] size_t open_findings() const;
  [[nodiscard]] bool has_hits() const { return has_hits_; }

  struct FindingGroup {
    SavedFinding finding;
    uint64_t hits = 0;                     ///< In this run.
    uint64_t hits_when_saved = 0;          ///< When this run last saved a case for it.
    std::optional<SavedFinding> spare;     ///< A hit of this run, in case the saved cases now pass.
    std::optional<std::string> save_error; ///< Set while the folder does not have it as it is.

    [[nodiscard]] bool is_open() const {
      return hits != 0 || finding.record.state != FindingState::fixed;
    }
  };
  /// By signature.
  [[nodiscard]] const std::map<std::string, FindingGroup>& groups() const { return groups_; }

private:
  struct Job {
    Job(SavedFinding work, const PlannedSubject& subject);
    SavedFinding finding;
    Descriptor result;
    Child child;
  };

  [[nodiscard]] const PlannedSubject* subject_of(const FindingRecord& record) const;
  void file(SavedFinding finding, uint64_t hits);
  void finish(const Job& job);
  void revise(FindingGroup& group, SavedFinding finding);
  void save(FindingGroup& group);
  [[nodiscard]] std::string place_of(const FindingGroup& group) const;

  CampaignFolder& folder_;
  const CampaignPlan& plan_;
  StatusLine& status_;
  std::map<std::string, FindingGroup> groups_;
  std::deque<SavedFinding> queue_;
  std::list<Job> jobs_;
  std::vector<SavedFinding> refused_;
  uint64_t suppressed_ = 0;
  bool has_hits_ = false;
};

} // namespace regproof::fuzz
