#include "fuzz/campaign/campaign.h"

#include "fuzz/campaign/status_line.h"
#include "fuzz/campaign/summary.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/campaign/worker_pool.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"

#include <fmt/chrono.h>

#include <random>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kSlice = 500ms;
constexpr Seconds kSavePeriod = 5s;
constexpr uint64_t kEnoughRefusals = 20;
constexpr size_t kMostSamples = 512;

RunRecord begin_run(const CampaignPlan& plan) {
  const std::time_t now = std::time(nullptr);
  std::random_device entropy;
  return {.id =
              fmt::format("{:%Y%m%d-%H%M%S}-{:08x}{:08x}", fmt::gmtime(now), entropy(), entropy()),
          .started = now,
          .seed = plan.seed,
          .jobs = plan.jobs};
}

class Campaign {
public:
  explicit Campaign(const CampaignPlan& plan)
      : plan_(plan), folder_(plan.folder, CampaignFolder::Access::write), start_(begin_run(plan)),
        triage_(folder_, plan, status_),
        setup_{folder_, triage_, status_, [this] { return seeds_() >> 16; }} {
    const std::vector<RunRecord> earlier = folder_.runs();
    earlier_hits_ = total_hits(earlier);
    // A resumed campaign must not walk the same way again.
    seeds_.seed(plan.seed);
    seeds_.seed(seeds_() + earlier.size());
    for (const PlannedSubject& subject : plan.subjects) {
      pools_.emplace_back(subject, setup_);
    }
    for (const std::string& warning : folder_.take_warnings()) {
      status_.warn(warning);
    }
    status_.say(describe_start(plan, earlier.size(), triage_.open_findings()));
  }

  CampaignResult run() {
    CampaignResult result;
    try {
      fuzz();
    } catch (const std::runtime_error& error) {
      result.errors.emplace_back(error.what());
    }
    for (WorkerPool& pool : pools_) {
      pool.stop();
    }
    save(snapshot());
    folder_.remove_torn_corpus_entries();
    finish_reductions();
    triage_.conclude(snapshot());
    add_sample(snapshot());
    result.run = snapshot();
    if (const std::optional<std::string> error = save(result.run)) {
      result.errors.push_back(*error);
    }
    list_findings(result);
    return result;
  }

private:
  /// A run of any length goes on until it has tried something, and lets batches end.
  bool is_over() {
    if (!plan_.time || elapsed_ < *plan_.time) {
      return false;
    }
    const RunRecord run = snapshot();
    const bool has_tried =
        run.has_verified() || triage_.has_hits() || run.refusals() >= kEnoughRefusals;
    return std::ranges::count_if(pools_, [&](WorkerPool& pool) {
             return pool.wind_down(has_tried);
           }) == std::ssize(pools_);
  }

  void fuzz() {
    const Clock::time_point start = Clock::now();
    Seconds next_slice{};
    Seconds next_save{};
    size_t slots = 0;
    while (!interrupted() && !is_over()) {
      const Seconds before = std::exchange(elapsed_, Clock::now() - start);
      for (WorkerPool& pool : pools_) {
        pool.update(elapsed_ - before);
      }
      triage_.update((plan_.jobs + 1) / 2);
      // Reduction takes its turn among the jobs, but never stops the fuzzing.
      const size_t free_slots = std::max<size_t>(plan_.jobs - triage_.running_jobs(), 1);
      if (elapsed_ >= next_slice || free_slots != slots) {
        next_slice = elapsed_ + kSlice;
        share_out(pools_, slots = free_slots, kSlice);
        const RunRecord run = snapshot();
        if (elapsed_ >= next_sample_) {
          add_sample(run);
        }
        status_.show(describe_progress(run, plan_.time, triage_.open_findings()), elapsed_);
        if (elapsed_ >= next_save) {
          next_save = elapsed_ + kSavePeriod;
          const std::optional<std::string> error = save(run);
          if (!std::exchange(saving_fails_, error.has_value()) && error) {
            status_.warn(*error + "; going on, with new findings held in memory");
          }
        }
      }
      usleep(25'000); // A chatty worker is read in batches, and each look costs CPU time.
    }
  }

  RunRecord snapshot() {
    RunRecord run = start_;
    run.seconds = elapsed_.count();
    for (const WorkerPool& pool : pools_) {
      pool.add_totals(run);
    }
    triage_.add_counts(run);
    return run;
  }

  /// A run of any length keeps a bounded history, evenly spaced.
  void add_sample(const RunRecord& run) {
    bool thinned = false;
    for (const auto& [name, record] : run.harnesses) {
      std::vector<CoverageSample>& samples = start_.harnesses[name].history;
      thinned = samples.size() == kMostSamples;
      for (size_t kept = 1; thinned && kept < samples.size(); ++kept) {
        samples.erase(samples.begin() + static_cast<ptrdiff_t>(kept));
      }
      samples.push_back({run.seconds, record.coverage});
    }
    sample_period_ *= thinned ? 2 : 1;
    next_sample_ = elapsed_ + sample_period_;
  }

  /// Returns what went wrong.
  std::optional<std::string> save(const RunRecord& run) {
    triage_.retry_saves();
    try {
      folder_.save_run(run);
      return std::nullopt;
    } catch (const UserError& error) {
      return error.what();
    }
  }

  void finish_reductions() {
    const Clock::time_point start = Clock::now();
    for (triage_.update(plan_.jobs); !interrupted() && triage_.unfinished_jobs() != 0;
         triage_.update(plan_.jobs)) {
      status_.show(fmt::format("findings left to reduce: {}", triage_.unfinished_jobs()),
                   elapsed_ + (Clock::now() - start));
      usleep(50'000);
    }
  }

  void list_findings(CampaignResult& result) {
    for (const auto& [signature, group] : triage_.groups()) {
      const SavedFinding& finding = group.finding;
      ListedFinding& listed = result.findings.emplace_back(
          ListedFinding{finding.record, group.hits + earlier_hits_[signature], group.is_open()});
      if (group.save_error) {
        listed.unsaved_text =
            with_tag(finding.record.harness, finding.smallest(), finding.extension);
        result.errors.push_back(*group.save_error);
      } else {
        listed.file = folder_.smallest_file(signature);
      }
    }
    std::ranges::sort(result.findings, is_listed_before);
  }

  const CampaignPlan& plan_;
  CampaignFolder folder_;
  RunRecord start_;
  StatusLine status_;
  Triage triage_;
  std::mt19937_64 seeds_;
  WorkerPool::Setup setup_;
  std::vector<WorkerPool> pools_;
  Seconds next_sample_{};
  Seconds sample_period_{1};
  std::map<std::string, uint64_t> earlier_hits_;
  Seconds elapsed_{};
  bool saving_fails_ = false;
};

} // namespace

CampaignResult run_campaign(const CampaignPlan& plan) {
  return Campaign(plan).run();
}

} // namespace regproof::fuzz
