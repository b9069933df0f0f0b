#include "fuzz/campaign/summary.h"

#include "fuzz/core/wording.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

double ratio(uint64_t part, double whole) {
  return whole > 0 ? static_cast<double>(part) / whole : 0;
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<uint64_t>(seconds);
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// There are hundreds, so only those that are missing are named.
std::string describe_contexts(const std::map<std::string, Reach>& pairs) {
  constexpr size_t kMostNamed = 24;
  std::string names;
  size_t missing = 0;
  for (const auto& [name, reach] : pairs) {
    if (reach.programs == 0 && ++missing <= kMostNamed) {
      names += fmt::format("  never {}\n", name);
    }
  }
  return fmt::format("{} of {} pairs of a path and a context reached\n{}{}\n",
                     pairs.size() - missing, pairs.size(), names,
                     missing > kMostNamed ? "  and more, which 'regproof report' shows\n" : "");
}

std::string describe_reach(const RunRecord& run, const std::string& group) {
  // Only these counters are shares of the programs.
  const bool of_programs = group == "paths" || group == "features";
  std::string text =
      fmt::format("{:<32}{:>14}{:>12}\n", group, "total", of_programs ? "programs" : "inputs");
  for (const auto& [name, reach] : run.reach.at(group)) {
    text += fmt::format("  {:<30}{:>14}{:>12}", name, reach.total, reach.programs);
    text += of_programs ? fmt::format("{:>7.1f}%\n", 100 * ratio(reach.programs,
                                                                 static_cast<double>(run.programs)))
                        : "\n";
  }
  return text + '\n';
}

} // namespace

std::string describe_start(const CampaignPlan& plan, size_t earlier_runs, size_t findings) {
  std::string names;
  for (const auto& [row, settings, seeds] : plan.subjects) {
    names += (names.empty() ? "" : ", ") + (row.title.empty() ? row.name : row.title);
  }
  return fmt::format(
      "Fuzzing {} in {}: {}, seed {}{}", names, plan.folder, counted(plan.jobs, "job"), plan.seed,
      earlier_runs == 0 ? ""
                        : fmt::format(", after {} with {}", counted(earlier_runs, "run"),
                                      counted(findings, "finding")));
}

std::string describe_progress(const RunRecord& run, std::optional<Seconds> time, size_t findings) {
  uint64_t executions = 0;
  Coverage sum;
  for (const auto& [name, record] : run.harnesses) {
    executions += record.executions;
    sum.edges += record.coverage.edges;
    sum.corpus += record.coverage.corpus;
  }
  return fmt::format("{}{}  {}  {} programs  {:.0f} inputs/s{}", clock_time(run.seconds),
                     time ? "/" + clock_time(time->count()) : "", counted(findings, "finding"),
                     run.programs, ratio(executions, run.seconds),
                     sum.edges == 0 ? ""
                                    : fmt::format("  {} edges  corpus {}", sum.edges, sum.corpus));
}

std::string describe_shortfall(const RunRecord& run) {
  const uint64_t refused = run.refusals();
  if (refused > run.programs) {
    return fmt::format("{} was verified: the allocator refused {} of {}",
                       run.has_verified() ? "little" : "nothing", refused,
                       counted(refused + run.programs, "program"));
  }
  return run.has_verified() ? "" : "nothing was verified: no program was allocated";
}

std::string describe_run(const RunRecord& run) {
  std::string text;
  for (const auto& [group, counters] : run.reach) {
    text += group == kContextsGroup ? describe_contexts(counters) : describe_reach(run, group);
  }
  constexpr std::string_view kRow = "{:<14}{:>12}{:>12}{:>12}{:>10}{:>10}\n";
  text += fmt::format(kRow, "harness", "inputs", "seconds", "per second", "edges", "corpus");
  for (const auto& [name, record] : run.harnesses) {
    text += fmt::format(kRow, "  " + name, record.executions,
                        fmt::format("{:.1f}", record.worker_seconds),
                        fmt::format("{:.0f}", ratio(record.executions, record.worker_seconds)),
                        record.coverage.edges, record.coverage.corpus);
  }
  return text +
         fmt::format("\n{} programs, {} instructions ({:.1f} on average) in {:.1f} seconds\n",
                     run.programs, run.instructions, average_size(run), run.seconds);
}

std::string describe_finding(const ListedFinding& finding) {
  const Failure& failure = finding.record.failure;
  if (!finding.open) {
    return fmt::format("Fixed: {}\n  {}\n", failure.signature, finding.file);
  }
  return fmt::format(
      "ASSERTION FAILED: {}\n  {}\n  {}, {}\n  {}\n", failure.signature,
      failure.message.substr(0, failure.message.find('\n')),
      counted(std::max<uint64_t>(finding.hits, 1), "hit"), name_of(finding.record.state),
      finding.file.empty() ? "It could not be saved:\n" + finding.unsaved_text : finding.file);
}

double average_size(const RunRecord& run) {
  return ratio(run.instructions, static_cast<double>(run.programs));
}

} // namespace regproof::fuzz
