#include "fuzz/report/report.h"

#include "fuzz/campaign/summary.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/wording.h"
#include "fuzz/report/coverage_chart.h"
#include "fuzz/report/pictures.h"
#include "fuzz/report/reproducer.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

namespace regproof::fuzz {
namespace {

/// Beyond these, findings have no drawing, and runs no row.
constexpr size_t kMostDrawnFindings = 100;
constexpr size_t kMostListedRuns = 50;

std::string print_time(int64_t unix_time) {
  constexpr int64_t kEndOfYear9999 = 253'402'300'799;
  return fmt::format("{:%Y-%m-%d %H:%M} UTC",
                     fmt::gmtime(std::clamp<std::time_t>(unix_time, 0, kEndOfYear9999)));
}

Markup print_heading(const CampaignContents& campaign, const RunRecord& sum) {
  const auto open =
      static_cast<size_t>(std::ranges::count(campaign.findings, true, &ListedFinding::open));
  const std::string shortfall = describe_shortfall(sum);
  Markup text;
  text.add("<header><h1><span>regproof</span> {}</h1><span class='badge {}'>{}</span><nav>"
           "<a href='#findings'>Findings</a><a href='#coverage'>Coverage</a>"
           "<a href='#reach'>Reach</a><a href='#runs'>Runs</a></nav></header>\n<dl class='tiles'>",
           campaign.path,
           open == 0 && shortfall.empty() && campaign.warnings.empty() ? "good" : "bad",
           counted(open, "open finding"));
  const auto add_tile = [&text](std::string_view name, const std::string& figure) {
    text.add("<div><dt>{}</dt><dd>{}</dd></div>", name, figure);
  };
  add_tile("programs", with_commas(sum.programs));
  add_tile("instructions", with_commas(sum.instructions));
  add_tile("of fuzzing, in " + counted(campaign.runs.size(), "run"), print_duration(sum.seconds));
  add_tile("fixed findings", with_commas(campaign.findings.size() - open));
  text.add("</dl>\n");
  if (!shortfall.empty()) {
    text.add("<p class='note'>Note that {}.</p>\n", shortfall);
  }
  for (const std::string& warning : campaign.warnings) {
    text.add("<p class='note'>Left out: {}</p>\n", warning);
  }
  return text;
}

Markup print_finding(const ListedFinding& finding, size_t index, const InputLimits& limits) {
  const FindingRecord& record = finding.record;
  const std::string id = fmt::format("f{}", index + 1);
  const std::string file = read_reproducer(finding);
  const auto [explanation, output] = split_message(record.failure.message);
  Markup text;
  text.add("<details class='finding {}' id='{}'{}><summary><code>{}</code><span>{}</span>"
           "<span>{}</span><span>{} hit{}</span><time>{}</time></summary>\n<pre>{}</pre>\n",
           finding.open ? "bad" : "good", id, finding.open && index == 0 ? " open" : "",
           record.failure.signature, record.harness, name_of(record.state),
           with_commas(std::max<uint64_t>(finding.hits, 1)), finding.hits > 1 ? "s" : "",
           print_time(record.found), shortened(explanation));
  if (index >= kMostDrawnFindings) {
    text.add("<p class='note'>Only the first {} findings are drawn.</p>", kMostDrawnFindings);
  } else if (finding.open) {
    text.add("{}", draw_finding(record, split_tag(file).input, id, limits));
  }
  text.add(
      "<div class='texts'><div><h4>To replay</h4><pre class='command'>{}</pre><pre>{}</pre></div>",
      replay_command(finding), shortened(file));
  if (!output.empty()) {
    text.add("<div><h4>The allocator answered</h4><pre>{}</pre></div>", shortened(output));
  }
  return text.add("</div></details>\n");
}

Markup print_reach(const std::string& group, const std::map<std::string, Reach>& counters) {
  std::vector<std::pair<std::string, Reach>> sorted(counters.begin(), counters.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) {
    return std::tie(b.second.programs, a.first) < std::tie(a.second.programs, b.first);
  });
  Markup rows;
  size_t reached = 0;
  for (const auto& [name, reach] : sorted) {
    reached += reach.programs != 0 ? 1 : 0;
    const double share = static_cast<double>(reach.programs) /
                         static_cast<double>(std::max<uint64_t>(sorted[0].second.programs, 1));
    rows.add("<li class='{}' style='--share:{:.1f}%' title='{} in all'><span>{}</span>"
             "<span>{}</span></li>\n",
             reach.programs == 0 ? "never" : "", 100 * share, with_commas(reach.total), name,
             reach.programs == 0 ? "never" : with_commas(reach.programs));
  }
  return Markup().add("<h3>{} <small>{} of {} reached</small></h3><ul class='reach'>{}</ul>\n",
                      group, reached, sorted.size(), rows);
}

/// A row for each path and a column for each context. A pair that cannot come about has no counter.
Markup print_contexts(const std::map<std::string, Reach>& pairs) {
  std::map<std::string, std::map<std::string, uint64_t>> rows;
  std::set<std::string> columns;
  size_t reached = 0;
  for (const auto& [name, reach] : pairs) {
    const size_t slash = name.find('/');
    rows[name.substr(0, slash)][*columns.insert(name.substr(slash + 1)).first] = reach.programs;
    reached += reach.programs != 0 ? 1 : 0;
  }
  Markup text;
  text.add("<h3>paths in their contexts <small>{} of {} reached</small></h3>"
           "<div class='contexts'><table><tr><th>",
           reached, pairs.size());
  for (const std::string& context : columns) {
    text.add("<th>{}", context);
  }
  for (const auto& [path, cells] : rows) {
    text.add("</tr>\n<tr><td>{}", path);
    for (const std::string& context : columns) {
      if (const auto cell = cells.find(context); cell == cells.end()) {
        text.add("<td>");
      } else if (cell->second == 0) {
        text.add("<td class='never' title='{}/{}'>never", path, context);
      } else {
        text.add("<td>{}", with_commas(cell->second));
      }
    }
  }
  return text.add("</tr></table></div>\n");
}

Markup print_runs(const std::vector<RunRecord>& runs, const RunRecord& sum) {
  Markup text;
  text.add("<table><tr><th>Harness<th>Inputs<th>Worker time<th>Inputs a second<th>Corpus</tr>\n");
  for (const auto& [name, record] : sum.harnesses) {
    text.add("<tr><td>{}<td>{}<td>{}<td>{:.0f}<td>{}</tr>\n", name, with_commas(record.executions),
             print_duration(record.worker_seconds),
             static_cast<double>(record.executions) / std::max(record.worker_seconds, 1.0),
             with_commas(record.coverage.corpus));
  }
  text.add("</table><table><tr><th>Started<th>Time<th>Jobs<th>Seed<th>Programs<th>Findings hit"
           "</tr>\n");
  const size_t listed = std::min(runs.size(), kMostListedRuns);
  for (const RunRecord& run : std::span(runs).last(listed)) {
    text.add("<tr><td>{}<td>{}<td>{}<td>{}<td>{}<td>{}</tr>\n", print_time(run.started),
             print_duration(run.seconds), run.jobs, run.seed, with_commas(run.programs),
             run.hits.size());
  }
  text.add("</table>");
  if (listed < runs.size()) {
    text.add("<p class='note'>These are the latest {} of {} runs.</p>", listed, runs.size());
  }
  return text;
}

Markup or_else(const Markup& text, std::string_view substitute) {
  return text.text().empty() ? Markup().add("<p class='quiet'>{}</p>", substitute) : text;
}

} // namespace

CampaignContents read_campaign(const std::string& path) {
  CampaignFolder folder(path, CampaignFolder::Access::read);
  CampaignContents campaign{.path = folder.path(), .runs = folder.runs()};
  campaign.findings = list_findings(folder, campaign.runs);
  campaign.warnings = folder.take_warnings();
  std::ranges::sort(campaign.runs, {},
                    [](const RunRecord& run) { return std::tie(run.started, run.id); });
  return campaign;
}

std::string make_report_page(const CampaignContents& campaign, const InputLimits& limits) {
  RunRecord sum;
  for (const RunRecord& run : campaign.runs) {
    sum.add(run);
  }
  Markup findings;
  for (size_t index = 0; index < campaign.findings.size(); ++index) {
    findings.add("{}", print_finding(campaign.findings[index], index, limits));
  }
  Markup reach;
  for (const auto& [group, counters] : sum.reach) {
    reach.add("{}",
              group == kContextsGroup ? print_contexts(counters) : print_reach(group, counters));
  }
  Markup body;
  body.add("<main>{}", print_heading(campaign, sum));
  body.add("<h2 id='findings'>Findings</h2>\n{}", or_else(findings, "None."));
  body.add("<h2 id='coverage'>Coverage over time <small>a red mark is a new finding</small></h2>\n"
           "<div class='charts'>{}</div>",
           or_else(draw_coverage(campaign.runs, campaign.findings),
                   "No harness of this campaign has measured coverage."));
  body.add("<h2 id='reach'>Reach <small>inputs that added to each counter</small></h2>\n{}",
           or_else(reach, "Nothing was counted."));
  body.add("<h2 id='runs'>Runs</h2>\n{}</main>", print_runs(campaign.runs, sum));
  return make_page(campaign.path, body);
}

} // namespace regproof::fuzz
