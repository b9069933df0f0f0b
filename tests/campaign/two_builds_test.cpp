#include "fuzz/core/case_text.h"
#include "tests/cli/sandbox.h"

#include <csignal>

namespace regproof::test {
namespace {

/// Campaigns on the harness `twofold`.
class TwoBuilds : public Sandbox {
protected:
  static constexpr const char* kHarness = REGPROOF_BINARY_DIR "/tests/regproof-fuzz-twofold";

  void SetUp() override {
    Sandbox::SetUp();
    if (!std::filesystem::exists(kHarness)) {
      GTEST_SKIP() << "built without libFuzzer";
    }
  }

  static std::string command(std::string_view options) {
    return fmt::format("exec regproof fuzz --harness '{}' --dir c --jobs 1 --json {}", kHarness,
                       options);
  }

  /// Ends with Ctrl-C once a finding has come to that state. It must be the only one.
  nlohmann::json finding_of(std::string_view mode, std::string_view state,
                            std::string_view options = "") {
    write("mode", mode);
    const auto child = start(command(fmt::format("--time 0 {}", options)), "fuzz");
    EXPECT_TRUE(eventually([&] {
      return read("fuzz.err").find(fmt::format(": {}, ", state)) != std::string::npos;
    })) << read("fuzz.err");
    child->send(SIGINT);
    const nlohmann::json findings = finish(*child, "fuzz").json().at("findings");
    EXPECT_EQ(findings.size(), 1) << findings;
    return findings.at(0);
  }

  void expect_reduced_finding(std::string_view mode, const std::string& signature,
                              std::string_view options = "") {
    const nlohmann::json finding = finding_of(mode, "reduced", options);
    EXPECT_EQ(finding.at("signature"), signature);
    const std::string text = read(finding.at("file"));
    EXPECT_THAT(text, testing::HasSubstr(" call"));
    EXPECT_EQ(fuzz::try_parse_program(text).value().instructions.size(), 2) << text;
  }
};

TEST_F(TwoBuilds, EveryCorpusEntryAndSomeOtherCasesGoThroughTheSanitizers) {
  nlohmann::json summary;
  size_t entries = 0;
  ASSERT_TRUE(eventually([&] {
    summary = run(command("--time 2")).json();
    const std::string sanitized = '\n' + read("sanitized");
    entries = 0;
    for (const auto& entry : std::filesystem::directory_iterator(path("c/corpus/twofold"))) {
      const size_t hash = std::hash<std::string>()(fuzz::read_file(entry.path()));
      EXPECT_NE(sanitized.find(fmt::format("\n{}\n", hash)), std::string::npos) << entry;
      ++entries;
    }
    return summary.at("reach").at("outcomes").at("sanitized").at("total") > entries;
  }));
  EXPECT_GT(entries, 20);
  EXPECT_LT(summary.at("reach").at("outcomes").at("sanitized").at("total"), summary.at("programs"));
}

TEST_F(TwoBuilds, ACaseWhoseSanitizedWorkerIsKilledGoesToTheNextOne) {
  write("mode", "killed");
  const auto result = run(command("--time 1"));
  EXPECT_THAT(result.err, testing::HasSubstr("a twofold worker was killed from outside"));
  EXPECT_THAT(result.json().at("findings"), testing::IsEmpty());
  EXPECT_THAT(read("sanitized"), testing::StartsWith(read("victim")));
}

TEST_F(TwoBuilds, ACaseThatHasTwoWorkersKilledIsLeftOut) {
  write("mode", "always-killed");
  const auto result = run(command("--time 1"));
  EXPECT_THAT(result.json().at("findings"), testing::IsEmpty());
  EXPECT_EQ(std::ranges::count(read("victim"), '\n'), 2);
  EXPECT_THAT(read("sanitized"), testing::Not(testing::IsEmpty()));
}

TEST_F(TwoBuilds, AWrongOutputIsAFinding) {
  expect_reduced_finding("wrong", "flow/planted");
}

TEST_F(TwoBuilds, SoIsAFaultThatOnlyASanitizerSees) {
  expect_reduced_finding("silent", "crash/heap-buffer-overflow/read_past_the_end");
}

TEST_F(TwoBuilds, AWrongOutputIsNamedAfterItsCauseIfASanitizerKnowsIt) {
  expect_reduced_finding("garbage", "crash/heap-buffer-overflow/read_past_the_end");
}

TEST_F(TwoBuilds, ACrashKeepsItsProgramThoughThatWasNeverPrinted) {
  expect_reduced_finding("crash", "crash/null-pointer-use/follow_a_bad_pointer");
}

TEST_F(TwoBuilds, AReductionKeepsToItsCrashThoughTheFastBuildCannotTellItFromAnother) {
  write("mode", "two-crashes");
  std::string text = "regproof 1\ntarget gfx9\nbb0:\n";
  for (unsigned count = 0; count < 12; ++count) {
    text += "call\n";
  }
  write("big.rp", text + "exit\n");
  const nlohmann::json result =
      run(fmt::format("regproof reduce big.rp --harness '{}' --json", kHarness)).json();
  EXPECT_EQ(result.at("findings").at(0).at("signature"),
            "crash/null-pointer-use/follow_another_bad_pointer");
  EXPECT_EQ(result.at("instructions"), 4);
  EXPECT_EQ(result.at("finished"), true);
}

TEST_F(TwoBuilds, AHangKeepsItsProgram) {
  expect_reduced_finding("hang", "timeout/twofold",
                         "--timeout 1 --off large-program --reduce-time 100");
}

TEST_F(TwoBuilds, AFailureOfTheFastBuildAloneIsNotDropped) {
  EXPECT_EQ(finding_of("only-fast", "does-not-replay").at("signature"), "flow/planted");
}

} // namespace
} // namespace regproof::test
