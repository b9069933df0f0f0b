#include "tests/cli/sandbox.h"

#include <regex>

namespace regproof::test {
namespace {

using testing::HasSubstr;

using MesaTree = Sandbox;

TEST_F(MesaTree, AFolderThatIsNoneIsRefused) {
  const Ran ran = run("regproof fuzz --mesa .");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("not a source tree of Mesa"));
}

TEST_F(MesaTree, OneThatDoesNotBuildGetsTheCompilersMessage) {
  if (run("command -v ninja && /usr/bin/python3 -c 'import mako, yaml'").status != 0) {
    GTEST_SKIP() << "there is no ninja, or no python3 with mako and yaml";
  }
  write("a; $(tree)/VERSION", "26.1.0\r\n");
  write("a; $(tree)/src/amd/common/meson.build", "");
  write("a; $(tree)/src/amd/compiler/aco_ir.h", "#error half an edit\n#include <no more>\n");
  const Ran ran = run("XDG_CACHE_HOME=$PWD regproof fuzz --mesa 'a; $(tree)'");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("aco_ir.h:1:2: error: half an edit"));
}

class Mesa : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (std::string_view(REGPROOF_PLANTED_MESA).empty()) {
      GTEST_SKIP() << "CMake's REGPROOF_MESA names no source tree of Mesa";
    }
  }

  Ran with_tree(std::string_view arguments) {
    return run(fmt::format("SOURCES='{}'; regproof {} --json --mesa '{}'", REGPROOF_SOURCE_DIR,
                           arguments, REGPROOF_PLANTED_MESA));
  }
};

TEST_F(Mesa, EachCaseOfTheCorpusDoesWhatItsHeadSaysOfThisVersion) {
  const std::string text = fuzz::read_file(REGPROOF_PLANTED_MESA "/VERSION");
  const std::regex line("\n; " + text.substr(0, text.find('\n')) + ": (.*)");
  size_t replayed = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(REGPROOF_SOURCE_DIR "/corpus/mesa")) {
    const std::string head = entry.is_directory() ? "" : fuzz::read_file(entry.path());
    if (std::smatch wanted; std::regex_search(head, wanted, line)) {
      const Ran ran = with_tree(fmt::format("replay '{}'", entry.path().string()));
      const std::string found =
          ran.status == 1 ? ran.json()["findings"][0]["signature"].get<std::string>()
                          : (ran.status == 0 ? "passes" : fmt::format("status {}", ran.status));
      EXPECT_EQ(found, wanted[1] == "not judged" ? "status 3" : wanted[1].str()) << entry.path();
      ++replayed;
    }
  }
  if (replayed == 0) {
    GTEST_SKIP() << "the corpus says nothing of Mesa " << text;
  }
  EXPECT_GE(replayed, 20U);
}

TEST_F(Mesa, GeneratedCasesAreValidAndNoFaultIsOurs) {
  ASSERT_EQ(run("mkdir cases; for seed in $(seq 200); do regproof gen --format aco --seed $seed "
                "--off mesa-25.2 -o cases/$seed.aco || exit; done")
                .status,
            0);
  const Ran ran = with_tree("replay cases");
  EXPECT_THAT(ran.err, testing::Not(HasSubstr("Building"))) << "the build is kept";
  EXPECT_GE(ran.json()["passed"], 120);
  for (const nlohmann::json& finding : ran.json()["findings"]) {
    EXPECT_THAT(finding["rule"].get<std::string>(),
                testing::Not(testing::AnyOf("generator", "checker")))
        << finding["message"];
  }
}

TEST_F(Mesa, AFindingHoldsWhatABugReportNeeds) {
  write("mode", "wrong_a");
  write("case.aco", "regproof aco 1\ntarget navi21 wave64\nlimit vgprs=8\ns1: %1 = p_startpgm\ns2: "
                    "%2 = p_unit_test\nv1: %3 = p_parallelcopy %1\np_unit_test %3, %2\n");
  const nlohmann::json finding = with_tree("replay case.aco").json().at("findings").at(0);
  EXPECT_EQ(finding["rule"], "wrong-code");
  EXPECT_THAT(finding["signature"].get<std::string>(), testing::StartsWith("wrong-code/lower/"));
  for (const char* part : {"\nMesa 2", "within 8 VGPRs", "real limits, 256 VGPRs", "it arises too",
                           "After RA:", "v_mov_b32 0x1234567"}) {
    EXPECT_THAT(finding["message"].get<std::string>(), HasSubstr(part));
  }
  EXPECT_EQ(with_tree("reduce case.aco").json()["instructions"], 3);
}

TEST_F(Mesa, TheCopiesOfADumpAreLoweredAndJudged) {
  const std::string_view check = "check \"$SOURCES/corpus/examples/scan.vega10.w64.aco\"";
  const Ran right = with_tree(check);
  EXPECT_EQ(right.status, 0) << right.out;
  EXPECT_GT(right.json()["copies"]["with_optimum"], 0);
  write("mode", "wrong_a");
  EXPECT_EQ(with_tree(check).status, 1);
}

TEST_F(Mesa, ADumpWhoseAllocationIsRightMayBeLoweredWrongly) {
  const std::string check =
      "check '" REGPROOF_SOURCE_DIR "/tests/subjects/pack-swap.navi21.w64.aco'";
  EXPECT_EQ(run("regproof " + check).status, 0);
  EXPECT_EQ(with_tree(check).json().at("findings").at(0)["signature"],
            "wrong-code/lower/subdword-fan-out");
}

} // namespace
} // namespace regproof::test
