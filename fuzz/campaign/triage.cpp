#include "fuzz/campaign/triage.h"

#include "fuzz/campaign/examine.h"
#include "fuzz/harness/board.h"
#include "fuzz/os/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace regproof::fuzz {
namespace {

/// The body of a job.
int examine_and_print(const PlannedSubject& subject, SavedFinding finding) {
  try {
    const bool refused = examine(subject, finding);
    Message result{refused ? "refused" : "", to_json_text(finding.record),
                   finding.reduced ? "reduced" : "", finding.reduced.value_or("")};
    append_attachments(result, finding.attachments);
    return write_all(STDOUT_FILENO, pack(result)) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "regproof: warning: {}\n", error.what());
    return EXIT_FAILURE;
  }
}

} // namespace

Triage::Job::Job(SavedFinding work, const PlannedSubject& subject)
    : finding(std::move(work)), result(memory_file()),
      child({-1, result.get(), STDERR_FILENO},
            [&] { return examine_and_print(subject, finding); }) {}

Triage::Triage(CampaignFolder& folder, const CampaignPlan& plan, StatusLine& status)
    : folder_(folder), plan_(plan), status_(status) {
  for (const FindingRecord& record : folder.findings()) {
    if (!plan.suppressions.covers(record.failure.signature)) {
      const SavedFinding& finding = groups_[record.failure.signature].finding =
          folder.load_finding(record);
      if (record.state >= FindingState::unreduced && subject_of(record) != nullptr) {
        queue_.push_back(finding);
      }
    }
  }
}

const PlannedSubject* Triage::subject_of(const FindingRecord& record) const {
  const auto found =
      std::ranges::find(plan_.subjects, record.harness,
                        [](const PlannedSubject& subject) { return subject.row.name; });
  return found == plan_.subjects.end() ? nullptr : &*found;
}

void Triage::add(const SubjectRow& subject, Verdict verdict) {
  has_hits_ = true;
  SavedFinding finding{.record = {.failure = verdict.failure.value(),
                                  .harness = subject.name,
                                  .found = std::time(nullptr),
                                  .evidence = std::move(verdict.evidence),
                                  .replayed = false},
                       .original = std::move(verdict.reproducer),
                       .extension = std::string(subject.format().extension)};
  file(std::move(finding), 1);
}

void Triage::file(SavedFinding finding, uint64_t hits) {
  const std::string signature = finding.record.failure.signature;
  if (plan_.suppressions.covers(signature)) {
    suppressed_ += hits;
    return;
  }
  const auto [entry, is_new] = groups_.try_emplace(signature);
  FindingGroup& group = entry->second;
  group.hits += hits;
  const FindingState known = group.finding.record.state;
  // An old case that no longer shows the fault gives way to one that just has. Ever more rarely, in
  // case none of them replays.
  const bool is_stale = known < FindingState::unreduced && group.hits >= 2 * group.hits_when_saved;
  if (!is_new && !is_stale) {
    if (finding.record.state > std::max(known, FindingState::unreduced)) {
      revise(group, std::move(finding));
    } else if (!group.spare) {
      group.spare = std::move(finding);
    }
    return;
  }
  group.finding = std::move(finding);
  group.hits_when_saved = group.hits;
  save(group);
  status_.say(fmt::format("ASSERTION FAILED: {}\n  {}{}", signature,
                          group.save_error ? "" : "saved as ", place_of(group)));
  if (group.finding.record.state == FindingState::unreduced) {
    queue_.push_back(group.finding);
  }
}

void Triage::revise(FindingGroup& group, SavedFinding finding) {
  const FindingRecord before = group.finding.record;
  if (finding.record.state == FindingState::fixed && group.hits != 0) {
    if (std::optional<SavedFinding> spare = std::exchange(group.spare, std::nullopt)) {
      group.finding.record.state = FindingState::fixed;
      file(*std::move(spare), 0);
    }
    return;
  }
  if (finding.reduced != group.finding.reduced ||
      finding.attachments != group.finding.attachments ||
      to_json_text(finding.record) != to_json_text(before)) {
    group.finding = std::move(finding);
    save(group);
  }
  if (const FindingState state = group.finding.record.state; state != before.state) {
    status_.say(
        fmt::format("{}: {}, {}", before.failure.signature, name_of(state), place_of(group)));
  }
}

void Triage::save(FindingGroup& group) {
  try {
    folder_.save_finding(group.finding);
    group.save_error.reset();
  } catch (const std::runtime_error& error) {
    group.save_error = error.what();
  }
}

std::string Triage::place_of(const FindingGroup& group) const {
  return group.save_error ? "not saved yet: " + *group.save_error
                          : folder_.smallest_file(group.finding.record.failure.signature);
}

void Triage::retry_saves() {
  for (auto& [signature, group] : groups_) {
    if (group.save_error) {
      save(group);
    }
  }
}

void Triage::update(size_t most_jobs) {
  jobs_.remove_if([this](Job& job) {
    const bool ended = job.child.status().has_value();
    if (ended) {
      finish(job);
    }
    return ended;
  });
  for (; jobs_.size() < most_jobs && !queue_.empty(); queue_.pop_front()) {
    const PlannedSubject& subject = *subject_of(queue_.front().record);
    jobs_.emplace_back(std::move(queue_.front()), subject);
  }
}

void Triage::finish(const Job& job) {
  SavedFinding finding = job.finding;
  const std::string before = finding.record.failure.signature;
  std::string bytes = contents_of(job.result);
  const std::optional<Message> result = take_message(bytes);
  if (result) {
    finding.record = read_finding_record("", result->at(1));
    finding.reduced = result->at(2).empty() ? std::nullopt : std::optional(result->at(3));
    finding.attachments = as_attachments(std::span(*result).subspan(4));
  } else {
    status_.warn(before + " could not be replayed");
  }
  if (finding.record.state == FindingState::fixed && !result.value().front().empty()) {
    refused_.push_back(std::move(finding));
  } else if (FindingGroup& group = groups_.at(before); group.finding.original == finding.original) {
    revise(group, std::move(finding));
  }
}

void Triage::conclude(const RunRecord& run) {
  jobs_.clear();
  queue_.clear();
  for (SavedFinding& finding : std::exchange(refused_, {})) {
    const std::string signature = finding.record.failure.signature;
    if (run.has_verified(finding.record.harness)) {
      revise(groups_.at(signature), std::move(finding));
    } else {
      status_.warn(signature +
                   " stays open: the allocator now refuses it, but has allocated nothing else");
    }
  }
}

void Triage::add_counts(RunRecord& run) const {
  for (const auto& [signature, group] : groups_) {
    if (group.hits != 0) {
      run.hits[signature] = group.hits;
    }
  }
  if (suppressed_ != 0) {
    run.reach["outcomes"]["suppressed"] = {suppressed_, suppressed_};
  }
}

size_t Triage::open_findings() const {
  return static_cast<size_t>(
      std::ranges::count_if(groups_, [](const auto& entry) { return entry.second.is_open(); }));
}

} // namespace regproof::fuzz
