#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/worker.h"

#include <deque>
#include <list>

namespace regproof::fuzz {

/// Takes the failures of a run: groups them, saves the first of each group, and has it replayed and
/// reduced in the background. Findings of earlier runs are replayed, in case they have been fixed.
class Triage {
public:
  using Say = std::function<void(const std::string& lines)>;

  Triage(CampaignFolder& folder, std::vector<HarnessProgram> harnesses, const InputLimits& limits,
         Seconds reduce_budget, Say say);

  void add(const std::string& harness, const Failure& failure, const std::string& input);

  /// Collects finished jobs and starts others, up to `most_jobs` at once.
  void update(size_t most_jobs);
  /// What could not be saved, on a full disk for instance, is held in memory until it can.
  void retry_saves();

  [[nodiscard]] size_t running_jobs() const { return jobs_.size(); }
  [[nodiscard]] size_t unfinished_jobs() const { return jobs_.size() + queue_.size(); }
  [[nodiscard]] size_t open_findings() const;

  struct Group {
    FindingRecord record;
    uint64_t hits = 0; ///< In this run.
    /// While it is not on disk: the input, and why.
    std::optional<std::string> unsaved_input;
    std::string save_error;
    uint64_t hits_when_saved = 0; ///< When this run last saved an input for it.

    [[nodiscard]] bool is_open() const { return hits != 0 || record.state != FindingState::fixed; }
  };
  /// By signature.
  [[nodiscard]] const std::map<std::string, Group>& groups() const { return groups_; }

private:
  struct Job {
    Job(Group& subject, const std::function<int()>& body)
        : group(subject), child({-1, -1, STDERR_FILENO}, body) {}
    Group& group;
    Child child;
  };

  void save(Group& group);
  void examine(FindingRecord record);
  void reduce(FindingRecord& record, const std::string& input);
  void finish(Group& group);

  CampaignFolder& folder_;
  std::map<std::string, HarnessProgram> harnesses_;
  InputLimits limits_;
  Seconds reduce_budget_;
  Say say_;
  std::map<std::string, Group> groups_;
  std::deque<Group*> queue_;
  std::list<Job> jobs_;
};

} // namespace regproof::fuzz
