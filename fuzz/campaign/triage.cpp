#include "fuzz/campaign/triage.h"

#include "fuzz/campaign/shrink.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/io/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace regproof::fuzz {

Triage::Triage(CampaignFolder& folder, std::vector<HarnessProgram> harnesses,
               const InputLimits& limits, Seconds reduce_budget, Say say)
    : folder_(folder), limits_(limits), reduce_budget_(reduce_budget), say_(std::move(say)) {
  for (HarnessProgram& harness : harnesses) {
    harnesses_.emplace(std::string(harness.name), std::move(harness));
  }
  for (FindingRecord& record : folder.findings()) {
    Group& group = groups_[record.failure.signature];
    group.record = std::move(record);
    if (group.record.state >= FindingState::unreduced &&
        harnesses_.contains(group.record.harness)) {
      queue_.push_back(&group);
    }
  }
}

void Triage::add(const std::string& harness, const Failure& failure, const std::string& input) {
  const auto [entry, is_new] = groups_.try_emplace(failure.signature);
  Group& group = entry->second;
  ++group.hits;
  // An old input that no longer shows the fault gives way to one that just has. Ever more
  // rarely, in case none of them replays.
  const bool is_stale =
      group.record.state < FindingState::unreduced && group.hits >= 2 * group.hits_when_saved;
  if (!is_new && !is_stale) {
    return;
  }
  group.record = {.failure = failure, .harness = harness, .found = std::time(nullptr)};
  group.hits_when_saved = group.hits;
  group.unsaved_input = input;
  save(group);
  say_(fmt::format("ASSERTION FAILED: {}\n  {}", failure.signature,
                   group.unsaved_input ? "not saved yet: " + group.save_error
                                       : "saved as " + folder_.original_file(failure.signature)));
}

void Triage::save(Group& group) {
  try {
    folder_.save_finding(group.record, *group.unsaved_input);
    group.unsaved_input.reset();
    queue_.push_back(&group);
  } catch (const std::runtime_error& error) {
    group.save_error = error.what();
  }
}

void Triage::retry_saves() {
  for (auto& [signature, group] : groups_) {
    if (group.unsaved_input) {
      save(group);
    }
  }
}

void Triage::update(size_t most_jobs) {
  jobs_.remove_if([this](Job& job) {
    const bool ended = job.child.status().has_value();
    if (ended) {
      finish(job.group);
    }
    return ended;
  });
  for (; jobs_.size() < most_jobs && !queue_.empty(); queue_.pop_front()) {
    Group& group = *queue_.front();
    jobs_.emplace_back(group, [&] {
      try {
        examine(group.record);
        return EXIT_SUCCESS;
      } catch (const std::runtime_error& error) {
        fmt::print(stderr, "regproof: warning: cannot reduce {}: {}\n",
                   group.record.failure.signature, error.what());
        return EXIT_FAILURE;
      }
    });
  }
}

/// Runs in a process of its own, and leaves its result in the folder.
void Triage::examine(FindingRecord record) {
  const std::string signature = record.failure.signature;
  const HarnessProgram& harness = harnesses_.at(record.harness);
  const bool is_new = record.state == FindingState::unreduced;
  Replayer replayer(harness, limits_);
  bool passes = true;
  const auto shows = [&](const std::string& input) {
    const Verdict verdict = replayer.run(input);
    passes = passes && !verdict.failure;
    return verdict.failure && verdict.failure->signature == signature;
  };
  const auto input_of = [](const std::string& file) {
    return std::string(split_tag(read_file(file)).input);
  };

  const std::string smallest = input_of(folder_.smallest_file(signature));
  const std::string original = input_of(folder_.original_file(signature));
  if (shows(smallest)) {
    if (is_new) {
      reduce(record, smallest);
    }
  } else if (original != smallest && shows(original)) {
    // A fix has cured only the reduced case.
    record.state = FindingState::unreduced;
    folder_.save_finding(record, original);
    reduce(record, original);
  } else if (is_new || passes) {
    // An input that now fails in another way is no sign of a fix.
    record.state = is_new ? FindingState::does_not_replay : FindingState::fixed;
    folder_.update_finding(record);
  }
}

void Triage::reduce(FindingRecord& record, const std::string& input) {
  if (reduce_budget_ > Seconds::zero()) {
    const Shrunk shrunk = shrink_failure(harnesses_.at(record.harness), input, record.failure,
                                         limits_, reduce_budget_);
    record.state = shrunk.finished ? FindingState::reduced : FindingState::partly_reduced;
    folder_.update_finding(record, shrunk.input);
  }
}

void Triage::finish(Group& group) {
  const FindingState before = group.record.state;
  const std::string signature = group.record.failure.signature;
  try {
    group.record = folder_.finding(signature);
  } catch (const std::runtime_error& error) {
    say_(fmt::format("regproof: warning: {}", error.what()));
  }
  if (group.record.state != before) {
    say_(fmt::format("{}: {}, {}", signature, name_of(group.record.state),
                     folder_.smallest_file(signature)));
  }
}

size_t Triage::open_findings() const {
  return static_cast<size_t>(
      std::ranges::count_if(groups_, [](const auto& entry) { return entry.second.is_open(); }));
}

} // namespace regproof::fuzz
