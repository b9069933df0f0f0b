#include "fuzz/report/markup.h"
#include "fuzz/report/report.h"
#include "fuzz/report/reproducer.h"

namespace regproof::fuzz {
namespace {

struct Suite {
  double seconds = 0;
  size_t tests = 0;
  size_t failures = 0;
  Markup cases;
};

void add_case(Suite& suite, const ListedFinding& finding) {
  const Failure& failure = finding.record.failure;
  ++suite.tests;
  suite.cases.add(R"(    <testcase classname="regproof.{}" name="{}" file="{}" time="0">)",
                  finding.record.harness, failure.signature, finding.file);
  if (finding.open) {
    ++suite.failures;
    suite.cases.add(R"(<failure type="{}" message="{}">)", failure.rule,
                    shortened(failure.message.substr(0, failure.message.find('\n'))));
    suite.cases.add("{}\n\n{}\n\n{}</failure>", shortened(failure.message), replay_command(finding),
                    shortened(read_reproducer(finding)));
  }
  suite.cases.add("</testcase>\n");
}

} // namespace

std::string make_junit_xml(const CampaignContents& campaign) {
  std::map<std::string, Suite> suites;
  for (const RunRecord& run : campaign.runs) {
    for (const auto& [name, record] : run.harnesses) {
      suites[name].seconds += record.worker_seconds;
    }
  }
  for (const ListedFinding& finding : campaign.findings) {
    add_case(suites[finding.record.harness], finding);
  }
  Suite all;
  for (auto& [name, suite] : suites) {
    if (suite.failures == 0) {
      ++suite.tests;
      suite.cases.add("    <testcase classname=\"regproof.{}\" name=\"no open finding\" "
                      "time=\"{:.3f}\"/>\n",
                      name, suite.seconds);
    }
    all.cases.add("  <testsuite name=\"regproof.{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" "
                  "time=\"{:.3f}\">\n{}  </testsuite>\n",
                  name, suite.tests, suite.failures, suite.seconds, suite.cases);
    all.tests += suite.tests;
    all.failures += suite.failures;
    all.seconds += suite.seconds;
  }
  return Markup()
      .add("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"regproof\" tests=\"{}\" "
           "failures=\"{}\" errors=\"0\" time=\"{:.3f}\">\n{}</testsuites>\n",
           all.tests, all.failures, all.seconds, all.cases)
      .text();
}

} // namespace regproof::fuzz
