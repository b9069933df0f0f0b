#include "fuzz/campaign/folder.h"
#include "tests/cli/sandbox.h"

namespace regproof::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSmallProgram =
    "regproof 1\ntarget gfx9\nbb0:\n  %0:v1 = a\n  b %0\n  exit\n";

class Report : public Sandbox {
protected:
  void add_finding(const std::string& harness, const fuzz::Failure& failure,
                   std::string_view input = kSmallProgram,
                   fuzz::FindingState state = fuzz::FindingState::reduced,
                   const std::string& folder = "c") {
    fuzz::CampaignFolder(path(folder), fuzz::CampaignFolder::Access::write)
        .save_finding({{failure, harness, 1000, state},
                       std::string(input),
                       {},
                       input.starts_with('#') ? ".mir" : ".rp"});
  }

  void add_run(const fuzz::RunRecord& record) {
    fuzz::CampaignFolder(path("c"), fuzz::CampaignFolder::Access::write).save_run(record);
  }
};

fuzz::RunRecord run_record(const std::string& id, int64_t started, uint64_t edges) {
  return {.id = id,
          .started = started,
          .seconds = 30,
          .programs = 1500,
          .harnesses = {{"pipeline", {.history = {{1, {.edges = 1}}, {30, {.edges = edges}}}}}},
          .reach = {{"features", {{"tie", {9, 4}}, {"call", {0, 0}}}}},
          .hits = {{"crash/x", 3}}};
}

TEST_F(Report, ShowsWhichPathsWereNeverTakenInAContext) {
  fuzz::RunRecord record = run_record("a", 1000, 1);
  record.reach["contexts"] = {
      {"eviction/loop", {7, 7}}, {"eviction/narrow", {0, 0}}, {"hoist/loop", {0, 0}}};
  add_run(record);
  record.id = "b";
  record.reach["contexts"]["hoist/loop"] = {2, 2};
  add_run(record);
  ASSERT_EQ(run("regproof report c").status, 0);
  for (const char* part : {"2 of 3 reached", "<th>loop<th>narrow", "<td>hoist<td>2<td></tr>",
                           "<td>eviction<td>14<td class='never' title='eviction/narrow'>never"}) {
    EXPECT_THAT(read("c/report.html"), HasSubstr(part));
  }
}

TEST_F(Report, ShowsFindingsCoverageAndReachOfAllRuns) {
  add_finding("pipeline", {"crash", "crash/x", "it crashed"});
  add_run(run_record("a", 1000, 4321));
  add_run(run_record("b", 90'000, 4000));
  const Ran ran = run("regproof report c --json");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json()["html"], "c/report.html");
  EXPECT_EQ(ran.json()["findings"].size(), 1);
  const std::string page = read("c/report.html");
  for (const char* part :
       {"1 open finding", "6 hits", "it crashed", "%0:v1 = a", "regproof replay c/findings/crash-x",
        "class='drawing'", "<dd>3,000</dd>", "<b>pipeline edges</b> 4,321", "1 of 2 reached",
        "<span>tie</span><span>8</span>", "<span>call</span><span>never</span>"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page, HasSubstr("'Content-Security-Policy' content=\"default-src 'none';"));
  EXPECT_THAT(page, HasSubstr(">60 s</text>")) << "the pause between the runs is left out";
  EXPECT_THAT(page, Not(testing::ContainsRegex("src=|url\\(|href='[^#]")));
}

TEST_F(Report, KeepsUsersTextAsText) {
  const std::string hostile = "</pre><script>'\"]]>&\x01\xff";
  add_finding(hostile, {hostile, hostile, hostile},
              "regproof 1\ntarget gfx9\nbb0:\n  \"<script>\" ; <script>\n  exit\n",
              fuzz::FindingState::reduced, "<script> it's");
  add_finding("copy", {"crash", "crash/y", hostile},
              "regproof 1\ntarget gfx9\nbb0:\n  \"<script>\" ; <script>\n  exit\n",
              fuzz::FindingState::reduced, "<script> it's");
  ASSERT_EQ(run("regproof report \"<script> it's\" -o page --junit xml").status, 0);
  for (const std::string& text : {read("page"), read("xml")}) {
    EXPECT_THAT(text, HasSubstr("&lt;/pre&gt;&lt;script&gt;&#39;&quot;]]&gt;&amp;&#x2401;\uFFFD"));
    EXPECT_THAT(text, HasSubstr("replay &#39;&lt;script&gt; it&#39;\\&#39;&#39;s/findings/"));
    EXPECT_THAT(text, Not(HasSubstr("<script")));
  }
  EXPECT_THAT(read("page"), HasSubstr("#0 &quot;&lt;script&gt;&quot;"));
}

TEST_F(Report, JUnitFailsOnlyOpenFindings) {
  add_run(run_record("a", 1000, 1));
  add_finding("copy", {"copy", "copy/open", "first\nsecond"});
  add_finding("pipeline", {"flow", "flow/gone", ""}, kSmallProgram, fuzz::FindingState::fixed);
  const Ran ran = run("regproof report c --junit -");
  EXPECT_THAT(ran.out, testing::StartsWith("<?xml"));
  EXPECT_THAT(ran.out, HasSubstr(R"(<testsuites name="regproof" tests="3" failures="1")"));
  EXPECT_THAT(ran.out, HasSubstr(R"(<failure type="copy" message="first">first)"));
  EXPECT_THAT(ran.out, HasSubstr(R"(classname="regproof.pipeline" name="no open finding")"));
}

TEST_F(Report, JUnitShowsNoPassForWhatWasNotJudged) {
  const auto expect_no_pass = [this](const char* cause) {
    const std::string xml = run("regproof report c --junit -").out;
    EXPECT_THAT(xml, HasSubstr(fmt::format("<error message=\"{}", cause)));
    EXPECT_THAT(xml, testing::ContainsRegex("<testsuites [^>]* errors=\"1\""));
    EXPECT_THAT(xml, Not(testing::ContainsRegex("<testcase [^>]*/>")));
    EXPECT_THAT(read("c/report.html"), HasSubstr("badge bad"));
  };
  add_run({.id = "a",
           .harnesses = {{"allocator", {.executions = 9}}},
           .reach = {{"outcomes", {{"refused", {9, 9}}}}}});
  expect_no_pass("nothing was verified: the allocator refused 9 of 9");
  add_run(run_record("b", 1000, 1));
  write("c/findings/torn/finding.json", "{");
  expect_no_pass("c/findings/torn");
}

TEST_F(Report, JUnitCountsWhatWasSuppressed) {
  fuzz::RunRecord record = run_record("a", 1000, 1);
  record.reach["outcomes"]["suppressed"] = {7, 7};
  add_run(record);
  EXPECT_THAT(run("regproof report c --junit -").out, HasSubstr(R"(<skipped message="7 hits"/>)"));
}

TEST_F(Report, ListsWhatItCannotDrawOrRead) {
  add_finding("llc-22", {"flow", "flow/mir", "wrong"}, "# RUN: llc %s\n---\nname: f\n...\n");
  add_finding("parsers", {"crash", "crash/bytes", ""}, std::string(100'000, '\0'));
  add_finding("pipeline", {"flow", "flow/elsewhere", ""});
  write("c/findings/torn/finding.json", "{");
  const Ran ran = run("regproof report c -o -");
  EXPECT_EQ(ran.status, 0);
  for (const char* part : {"3 open findings", "# RUN: llc %s", "original.mir", "more bytes]",
                           "The reproducer", "Left out: c/findings/torn"}) {
    EXPECT_THAT(ran.out, HasSubstr(part));
  }
}

TEST_F(Report, RefusesBadUsage) {
  EXPECT_THAT(run("regproof report .").err, HasSubstr("not the folder of a campaign"));
  add_run({.id = "a"});
  for (const char* options : {"-o - --json", "-o x --junit x", "-o missing/x"}) {
    EXPECT_EQ(run(fmt::format("regproof report c {}", options)).status, 2) << options;
  }
  EXPECT_THAT(run("regproof report c -o -").out, HasSubstr("0 open findings"));
}

TEST_F(Report, AllocDrawsItsOutputOrWhatDoesNotFit) {
  ASSERT_EQ(run("regproof alloc " REGPROOF_SOURCE_DIR
                "/corpus/examples/scan.vega10.w64.aco --html page --emit lowered")
                .status,
            0);
  EXPECT_THAT(read("page"), testing::AllOf(HasSubstr("verified"), HasSubstr("class='drawing'")));
  write("move.rp",
        "regproof 1\ntarget gfx9\nbb0:\n  %0:v1{fixed=v0} = a\n  b %0{fixed=v1}\n  exit\n");
  EXPECT_EQ(run("regproof alloc move.rp --html page").status, 0);
  EXPECT_THAT(read("page"), testing::AllOf(HasSubstr("%0 in v1"), HasSubstr("<p class='added'>")));
  write("wide.rp", "regproof 1\ntarget gfx9\nbb0:\n  %0:v4 = a\n  b %0\n  exit\n");
  EXPECT_EQ(run("regproof alloc wide.rp --vgprs 2 --html page").status, 3);
  EXPECT_THAT(read("page"), HasSubstr("<em>fault</em>#0 %0:v4 = a"));
}

} // namespace
} // namespace regproof::test
