#include "fuzz/campaign/summary.h"
#include "fuzz/cli/command.h"

#include <fmt/core.h>

#include <random>
#include <set>

namespace regproof::cli {
namespace {

struct FuzzOptions {
  fuzz::CampaignPlan plan{.folder = "campaign", .jobs = fuzz::usable_cores()};
  fuzz::Seconds time{60};
  std::optional<uint64_t> seed;
  std::vector<fuzz::SubjectName> subjects;
  std::optional<std::string> suppressions;
  std::string format;
  std::string seeds;
  fuzz::Machine machine;
  FeatureChoice features;
  fuzz::InputLimits limits;
  fuzz::Seconds reduce_time{-1}; ///< Negative for each subject's own.
  bool verify_every_stage = false;
  bool unguided = false;
};

/// One for each format that is wanted, and that can run.
std::vector<fuzz::SubjectRow> rows_for(const fuzz::SubjectName& name, const FuzzOptions& options,
                                       Results& results) {
  std::vector<fuzz::SubjectRow> rows = name.option->find(name.argument, options.limits);
  const std::string title = rows[0].title.empty() ? rows[0].name : std::string(name.option->flag);
  std::erase_if(rows, [&](const fuzz::SubjectRow& row) {
    return !options.format.empty() && row.format().name != options.format;
  });
  if (rows.empty()) {
    throw fuzz::UserError(fmt::format("{} takes no cases in the format {}", title, options.format));
  }
  const auto unable = std::ranges::find_if(rows, [](auto& row) { return !row.trouble.empty(); });
  if (unable != rows.end()) {
    if (rows.size() == 1) {
      throw fuzz::UserError(unable->trouble);
    }
    results.add_warnings(
        {fmt::format("{} is left out: {}", unable->format().title, unable->trouble)});
    rows.erase(unable);
  }
  return rows;
}

/// Null for a subject that cannot start from real programs.
std::shared_ptr<const fuzz::SeedStore> import_seeds(const fuzz::SubjectRow& row,
                                                    const FuzzOptions& options, Results& results) {
  const fuzz::FormatRow::SeedImport& import = row.format().seeds;
  if (import.read == nullptr || row.runs_under_libfuzzer()) {
    return nullptr;
  }
  auto store = std::make_shared<fuzz::SeedStore>();
  const fuzz::SeedObserver observer{[&store](const std::string& text) { store->add(text); },
                                    [&results](const fuzz::UserError& error) {
                                      results.add_warnings(
                                          {fmt::format("{}; left out of the seeds", error.what())});
                                    }};
  for (const std::string& path : fuzz::list_files(options.seeds, import.wants)) {
    try {
      import.read(path, fuzz::read_text(path), options.machine, observer);
    } catch (const fuzz::UserError& error) {
      observer.skip(error);
    }
  }
  if (store->size() == 0) {
    throw fuzz::UserError(options.seeds,
                          fmt::format("holds no {} to take as a seed", import.files));
  }
  return store;
}

/// `rows` are all those of its name, among which each feature must have a taker.
fuzz::PlannedSubject plan_subject(fuzz::SubjectRow row, std::span<const fuzz::SubjectRow> rows,
                                  const FuzzOptions& options) {
  if (options.reduce_time >= fuzz::Seconds::zero()) {
    row.reduce_time = options.reduce_time;
  }
  if (options.unguided && !row.binary.empty()) {
    if (!row.binary_only_guides) {
      throw fuzz::UserError(fmt::format("the harness {} is always guided", row.name));
    }
    row.binary.clear();
    row.batch_size = 1;
  }
  row.reports_events = row.reports_events && !options.unguided;
  FeatureChoice features = options.features;
  std::erase_if(features, [&](const auto& choice) {
    const auto has_it = [&choice](const fuzz::SubjectRow& one) {
      return std::ranges::count(one.format().features, choice.first) != 0;
    };
    return !has_it(row) && std::ranges::any_of(rows, has_it);
  });
  fuzz::HarnessSettings settings =
      generator_settings(row.format(), options.machine, features, row.switches);
  settings.limits = options.limits;
  settings.verify_every_stage = options.verify_every_stage;
  return {std::move(row), settings};
}

fuzz::CampaignPlan make_plan(const FuzzOptions& options, Results& results) {
  fuzz::CampaignPlan plan = options.plan;
  plan.seed = options.seed ? *options.seed : std::random_device()();
  if (options.time > fuzz::Seconds::zero()) {
    plan.time = options.time;
  }
  if (options.suppressions) {
    plan.suppressions = fuzz::Suppressions(*options.suppressions);
  }
  std::set<std::string> names;
  for (const fuzz::SubjectName& name :
       options.subjects.empty() ? fuzz::default_subjects() : options.subjects) {
    const std::vector<fuzz::SubjectRow> rows = rows_for(name, options, results);
    for (const fuzz::SubjectRow& row : rows) {
      fuzz::PlannedSubject& planned = plan.subjects.emplace_back(plan_subject(row, rows, options));
      if (name.option->try_out != nullptr) {
        name.option->try_out(planned.row, planned.settings);
      }
      if (!names.insert(row.name).second) {
        throw fuzz::UserError(fmt::format("the harness {} is given twice", row.name));
      }
      if (!options.seeds.empty() && !options.unguided) {
        planned.seeds = import_seeds(planned.row, options, results);
      }
    }
  }
  if (!options.seeds.empty() &&
      std::ranges::none_of(plan.subjects, [](auto& one) { return one.seeds != nullptr; })) {
    throw fuzz::UserError(
        "--seeds needs a subject that takes programs or LLVM IR, and does not go with --unguided");
  }
  return plan;
}

/// `before` leaves out what it took to get the subject ready, such as a build.
void add_cpu_times(const std::string& program, fuzz::CpuTimes before, fuzz::RunRecord run,
                   Results& results) {
  const fuzz::CpuTimes now = fuzz::cpu_times();
  const fuzz::Seconds total = now.total - before.total;
  const fuzz::Seconds outside = now.outside - before.outside +
                                std::chrono::microseconds(run.reach["microseconds"][program].total);
  results["cpu_seconds"] = {{program, outside.count()}, {"regproof", (total - outside).count()}};
  results.print(fmt::format("{:.1f} seconds of CPU time, {:.1f}% of it in {}\n", total.count(),
                            100 * outside / total, program));
}

Exit run_fuzz(const FuzzOptions& options, Results& results) {
  const fuzz::CampaignPlan plan = make_plan(options, results);
  const fuzz::CpuTimes before = fuzz::cpu_times();
  fuzz::catch_interrupts();
  const fuzz::CampaignResult result = fuzz::run_campaign(plan);

  if (const std::string shortfall = fuzz::describe_shortfall(result.run); !shortfall.empty()) {
    results.add_warnings({shortfall});
    results.print(fmt::format("Note that {}.\n\n", shortfall));
  }
  const Json run = Json::parse(fuzz::to_json_text(result.run));
  for (const char* key : {"programs", "instructions", "seconds", "seed", "jobs"}) {
    results[key] = run[key];
  }
  results["average_size"] = fuzz::average_size(result.run);
  results["dir"] = plan.folder;
  results["interrupted"] = fuzz::interrupted();
  for (const auto& [name, record] : run["harnesses"].items()) {
    (results["harnesses"][name] = record).erase("history");
  }
  results["reach"] = run["reach"];
  results.print(fuzz::describe_run(result.run));
  if (const std::string& program = plan.subjects.front().row.timed_as; !program.empty()) {
    add_cpu_times(program, before, result.run, results);
  }
  results.print("\n");
  const size_t open = add_campaign_findings(result.findings, results);
  results.print(fmt::format("{} in {}\n", fuzz::counted(open, "finding"), plan.folder));
  for (const std::string& error : result.errors) {
    results.add_error(fuzz::UserError(error));
  }
  if (!result.errors.empty()) {
    return Exit::bad_input;
  }
  if (open != 0) {
    return Exit::finding;
  }
  return result.run.has_verified() ? Exit::holds : Exit::undecided;
}

} // namespace

size_t add_campaign_findings(const std::vector<fuzz::ListedFinding>& findings, Results& results) {
  size_t open = 0;
  results["fixed"] = Json::array();
  for (const fuzz::ListedFinding& finding : findings) {
    const fuzz::Failure& failure = finding.record.failure;
    results.print(fuzz::describe_finding(finding) + '\n');
    Json entry{{"rule", failure.rule},
               {"signature", failure.signature},
               {"message", failure.message},
               {"harness", finding.record.harness},
               {"state", name_of(finding.record.state)},
               {"hits", finding.hits}};
    if (finding.file.empty()) {
      entry["input"] = finding.unsaved_text;
    } else {
      entry["file"] = finding.file;
    }
    results[finding.open ? "findings" : "fixed"].push_back(std::move(entry));
    open += finding.open ? 1 : 0;
  }
  return open;
}

void add_fuzz_command(Commands& commands) {
  auto [app, options] =
      commands.add("fuzz", "Run a fuzzing campaign, or resume the one in its folder", run_fuzz);
  fuzz::CampaignPlan& plan = options.plan;
  add_seconds_option(app, "--time", options.time, "How long to fuzz; 0 is until Ctrl-C");
  app.add_option("--jobs", plan.jobs, "Processes that run at once")
      ->check(CLI::Range(1U, 4096U).description(""))
      ->capture_default_str();
  app.add_option("--seed", options.seed, "Random by default");
  app.add_option("--dir", plan.folder, "Where the corpus and the findings are kept")
      ->type_name("DIR")
      ->capture_default_str();
  add_subject_options(app, options.subjects, true);
  add_format_option(app, options.format,
                    "Only cases of this format, where a subject takes several");
  app.add_option("--seeds", options.seeds, "Also vary the real programs in this folder")
      ->type_name("DIR");
  app.add_option("--suppress", options.suppressions,
                 "Pass over the signatures that this file lists")
      ->type_name("FILE");
  add_machine_options(app, options.machine);
  add_feature_options(app, options.features);
  add_limit_options(app, options.limits);
  add_seconds_option(app, "--reduce-time", options.reduce_time,
                     "For each new finding; 0 is none, and the default is 20, or 120 for LLVM")
      ->default_str("");
  app.add_flag("--verify-every-stage", options.verify_every_stage,
               "Also verify the stages before assignment");
  app.add_flag("--unguided", options.unguided, "Only generate cases, and mutate none");
}

} // namespace regproof::cli
