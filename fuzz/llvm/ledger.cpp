#include "fuzz/llvm/ledger.h"

#include "fuzz/campaign/summary.h"
#include "fuzz/io/files.h"
#include "fuzz/io/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace regproof::fuzz::llvm {
namespace {

/// Of the time spent searching, for reducing wrong code that may be known, for each pass.
constexpr double kReductionShare = 0.1;
constexpr Seconds kSaveEvery{5};

/// Whether `features` has all those that the last part of a signature lists.
bool has_all(const Features& features, std::string_view list) {
  const std::vector<std::string_view> names = features.names();
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find('+'));
    if (std::ranges::count(names, name) == 0) {
      return false;
    }
    list.remove_prefix(std::min(list.size(), name.size() + 1));
  }
  return true;
}

} // namespace

Ledger::Ledger(const CampaignPlan& plan, const LlcPlan& llc_plan)
    : plan_(plan), llc_plan_(llc_plan), folder_(plan.folder, CampaignFolder::Access::write),
      run_(begin_run(plan)) {
  const std::vector<RunRecord> earlier = folder_.runs();
  earlier_runs_ = earlier.size();
  earlier_hits_ = total_hits(earlier);
  for (FindingRecord& record : folder_.findings()) {
    const std::string signature = record.failure.signature;
    entries_[signature] = {
        std::move(record), read_file(folder_.smallest_file(signature)).size(), {}};
  }
  for (const std::string& warning : folder_.take_warnings()) {
    status_.say("regproof: warning: " + warning);
  }
  CampaignPlan shown = plan;
  shown.harnesses = {{.name = fmt::format("{} ({})", llc_plan.llc.path, llc_plan.llc.version)}};
  status_.say(describe_start(shown, earlier_runs_, entries_.size()));
}

std::vector<std::pair<FindingRecord, std::string>> Ledger::earlier_findings() {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<FindingRecord, std::string>> found;
  for (const auto& [signature, entry] : entries_) {
    if (entry.record.harness == llc_plan_.llc.harness() &&
        entry.record.state >= FindingState::unreduced) {
      found.emplace_back(entry.record, folder_.smallest_file(signature));
    }
  }
  return found;
}

void Ledger::add_outcome(const std::string& outcome, uint64_t times) {
  Reach& reach = run_.reach["outcomes"][outcome];
  reach.total += times;
  reach.programs += times;
}

void Ledger::count(const std::string& outcome, uint64_t times) {
  const std::lock_guard lock(mutex_);
  add_outcome(outcome, times);
}

void Ledger::count_batch(std::span<const mir::Function> functions,
                         std::span<const Verdict> verdicts, bool scheduler, Seconds time) {
  std::map<std::string_view, uint64_t> with_feature;
  uint64_t programs = 0;
  uint64_t instructions = 0;
  for (size_t i = 0; i < functions.size(); ++i) {
    if (verdicts[i].outcome != Outcome::out_of_registers) {
      ++programs;
      instructions += functions[i].instruction_count();
      Features features = features_of(functions[i]);
      features.add(Feature::scheduler, scheduler);
      for (const std::string_view name : features.names()) {
        ++with_feature[name];
      }
    }
  }
  const std::lock_guard lock(mutex_);
  run_.programs += programs;
  run_.instructions += instructions;
  for (const FeatureInfo& info : kFeatures) {
    Reach& reach = run_.reach["features"][std::string(info.name)];
    reach.total = reach.programs += with_feature[info.name];
  }
  for (const Verdict& verdict : verdicts) {
    add_outcome(std::string(name_of(verdict.outcome)), 1);
  }
  HarnessRecord& harness = run_.harnesses[llc_plan_.llc.harness()];
  harness.executions += functions.size();
  harness.worker_seconds += time.count();
}

bool Ledger::count_if_known(const std::string& signature) {
  const std::lock_guard lock(mutex_);
  if (llc_plan_.suppressions.covers(signature)) {
    add_outcome("suppressed", 1);
    return true;
  }
  const auto known = entries_.find(signature);
  if (known == entries_.end() || known->second.record.state < FindingState::unreduced) {
    return false;
  }
  ++run_.hits[signature];
  return true;
}

bool Ledger::count_if_likely_known(const std::string& signature, const Features& features) {
  const std::lock_guard lock(mutex_);
  const std::string stem = signature + '/';
  if (llc_plan_.suppressions.covers(stem)) {
    add_outcome("suppressed", 1);
    return true;
  }
  const double searching = run_.harnesses[llc_plan_.llc.harness()].worker_seconds;
  if (reducing_[signature].count() <= kReductionShare * searching) {
    return false;
  }
  std::optional<std::string> likeliest;
  for (auto entry = entries_.lower_bound(stem);
       entry != entries_.end() && entry->first.starts_with(stem); ++entry) {
    if (entry->second.record.state != FindingState::fixed &&
        has_all(features, std::string_view(entry->first).substr(stem.size())) &&
        (!likeliest || run_.hits[entry->first] > run_.hits[*likeliest])) {
      likeliest = entry->first;
    }
  }
  if (likeliest) {
    ++run_.hits[*likeliest];
    add_outcome("wrong-code-not-reduced", 1);
  }
  return likeliest.has_value();
}

void Ledger::note_reduction(const std::string& before, const std::string& after, Seconds time) {
  const std::lock_guard lock(mutex_);
  if (entries_.contains(after) || llc_plan_.suppressions.covers(after)) {
    reducing_[before] += time;
  }
}

void Ledger::add(const Failure& failure, FindingState state, const std::string& original,
                 const std::optional<std::string>& reduced, bool is_hit) {
  const std::lock_guard lock(mutex_);
  if (llc_plan_.suppressions.covers(failure.signature)) {
    add_outcome("suppressed", is_hit ? 1 : 0);
    return;
  }
  run_.hits[failure.signature] += is_hit ? 1 : 0;
  const size_t bytes = reduced.value_or(original).size();
  const auto [found, is_new] = entries_.try_emplace(failure.signature);
  Entry& entry = found->second;
  const FindingState before = entry.record.state;
  if (!is_new && (state < before || (state == before && bytes >= entry.bytes))) {
    return;
  }
  entry = {
      {failure, llc_plan_.llc.harness(), is_new ? std::time(nullptr) : entry.record.found, state},
      bytes,
      std::pair(original, reduced)};
  const std::optional<std::string> error = save();
  const std::string place =
      entry.unsaved ? "not saved yet: " + *error : folder_.smallest_file(failure.signature);
  if (is_new || before < FindingState::unreduced) {
    status_.say(
        fmt::format("ASSERTION FAILED: {}\n  {}, {}", failure.signature, name_of(state), place));
  } else if (state != before) {
    status_.say(fmt::format("{}: {}, {}", failure.signature, name_of(state), place));
  }
}

void Ledger::mark_fixed(const std::string& signature) {
  const std::lock_guard lock(mutex_);
  FindingRecord& record = entries_.at(signature).record;
  record.state = FindingState::fixed;
  folder_.update_finding(record);
  status_.say(signature + ": fixed");
}

std::optional<std::string> Ledger::save() {
  try {
    for (auto& [signature, entry] : entries_) {
      if (entry.unsaved) {
        folder_.save_finding(entry.record, entry.unsaved->first, entry.unsaved->second);
        entry.unsaved.reset();
      }
    }
    folder_.save_run(run_);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

void Ledger::tick(Seconds elapsed) {
  const std::lock_guard lock(mutex_);
  run_.seconds = elapsed.count();
  const auto open = static_cast<size_t>(std::ranges::count_if(entries_, [](const auto& entry) {
    return entry.second.record.state != FindingState::fixed;
  }));
  status_.show(describe_progress(run_, plan_.time, open), elapsed);
  if (elapsed >= next_save_) {
    next_save_ = elapsed + kSaveEvery;
    const std::optional<std::string> error = save();
    if (!std::exchange(saving_fails_, error.has_value()) && error) {
      status_.say(
          fmt::format("regproof: warning: {}; going on, with new findings held in memory", *error));
    }
  }
}

CampaignResult Ledger::finish(Seconds elapsed) {
  const std::lock_guard lock(mutex_);
  run_.seconds = elapsed.count();
  CampaignResult result{.run = run_};
  if (const std::optional<std::string> error = save()) {
    result.errors.push_back(*error);
  }
  for (const auto& [signature, entry] : entries_) {
    if (llc_plan_.suppressions.covers(signature)) {
      continue;
    }
    ListedFinding& listed = result.findings.emplace_back(
        ListedFinding{entry.record, run_.hits[signature] + earlier_hits_[signature],
                      entry.record.state != FindingState::fixed});
    if (entry.unsaved) {
      listed.unsaved_text = entry.unsaved->second.value_or(entry.unsaved->first);
    } else {
      listed.file = folder_.smallest_file(signature);
    }
  }
  return result;
}

} // namespace regproof::fuzz::llvm
