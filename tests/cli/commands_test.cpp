#include "tests/cli/sandbox.h"

namespace regproof::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kAddition = R"(regproof 1
target gfx9
bb0:
  #0 %0:v1{fixed=v0}, %1:v1{fixed=v1} = start
  #1 %2:v1 = add %0, %1
  #2 store %2, %0
  #3 exit
)";

/// `sum` is where the addition puts its result. v0 destroys a value that is still needed.
std::string allocated_addition(std::string_view sum) {
  return fmt::format(R"(regproof 1
target gfx9
stage assigned
uses vgprs=2 sgprs=0
bb0:
  #0 v0, v1 = start
  #1 {0} = add v0, v1
  #2 store {0}, v0
  #3 exit
)",
                     sum);
}

class Commands : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("in.rp", kAddition);
  }
};

TEST_F(Commands, EachHasHelpAndJson) {
  for (const char* name : {"fuzz", "replay", "reduce", "gen", "alloc", "check", "merge"}) {
    const Ran help = run(fmt::format("regproof {} --help", name));
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr(fmt::format("Usage: regproof {}", name)));

    const Ran wrong = run(fmt::format("regproof {} --json --no-such-flag", name));
    EXPECT_EQ(wrong.status, 2);
    EXPECT_TRUE(wrong.json().at("findings").empty());
    EXPECT_EQ(wrong.json().at("errors").size(), 1);
  }
  EXPECT_THAT(run("regproof --version").out, StartsWith("regproof 0."));
  EXPECT_EQ(run("regproof").status, 2);
}

TEST_F(Commands, BadOptionsAreNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"alloc in.rp --target gfx99", "gfx99"},
      {"alloc in.rp --wave 48", "--wave"},
      {"alloc in.rp --wave 32", "gfx9 has no wave32"},
      {"alloc in.rp --vgprs 257", "--vgprs"},
      {"alloc in.rp --option faster", "force-compaction"},
      {"alloc missing.rp", "missing.rp: cannot read"},
      {"alloc .", "cannot read"},
      {"alloc in.rp -o no/such/folder.rp", "cannot write"},
      {"gen --seed -1", "--seed"},
      {"gen --seed 1 --target gfx8 --wave 32", "gfx8 has no wave32"},
      {"check in.rp", "needs an output"},
      {"check in.rp in.rp --allow everything", "wave64-overlap"},
      {"fuzz --time -1", "--time"},
      {"fuzz --jobs 0", "--jobs"},
      {"fuzz --harness nothing", "pipeline"},
      {"merge all missing", "not the folder of a campaign"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Ran ran = run("regproof " + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause)) << arguments;
  }
}

TEST_F(Commands, BadInputHasItsPlace) {
  write("syntax.rp", "regproof 1\ntarget gfx9\nbb0:\n  %0:q1 = start\n  exit\n");
  write("order.rp", "regproof 1\ntarget gfx9\nbb0:\n  use %0\n  %0:v1 = start\n  exit\n");
  write("binary.rp", std::string("\x7f\xff\0\1", 4));
  for (const char* command : {"alloc", "replay", "reduce"}) {
    for (const std::string place : {"syntax.rp:4:", "order.rp:4:", "binary.rp:1:"}) {
      const Ran ran =
          run(fmt::format("regproof {} --json {}", command, place.substr(0, place.find(':'))));
      EXPECT_EQ(ran.status, 2) << command << ' ' << place;
      EXPECT_THAT(ran.err, StartsWith(place));
      EXPECT_TRUE(ran.json().at("errors").at(0).contains("column"));
    }
  }
}

TEST_F(Commands, GenDependsOnItsSeedAndObeysTheMachine) {
  EXPECT_EQ(run("regproof gen --seed 5").out, run("regproof gen --seed 5").out);
  EXPECT_NE(run("regproof gen --seed 5").out, run("regproof gen --seed 6").out);
  const std::string text =
      run("regproof gen --seed 5 --target NAVI21 --wave 32 --vgprs 40 --json").json()["program"];
  EXPECT_THAT(text, HasSubstr("target navi21 wave32"));
  EXPECT_THAT(text, HasSubstr("vgprs=40"));
  EXPECT_EQ(run("regproof gen --seed 5 --size 2000 --off tuple --json").json()["features"]["tuple"],
            0);
}

TEST_F(Commands, AllocGivesItsFiguresAndAnOutputThatChecks) {
  const Ran ran = run("regproof alloc --json - <in.rp");
  ASSERT_EQ(ran.status, 0) << ran.err;
  const nlohmann::json figures = ran.json();
  EXPECT_EQ(figures.at("instructions"), 4);
  EXPECT_GE(figures.at("vgprs"), 2);
  for (const char* key : {"sgprs", "spills", "avoidable_moves", "const_dwords"}) {
    EXPECT_EQ(figures.at(key), 0) << key;
  }
  for (const char* key : {"liveness", "spill", "coalesce", "assign", "lower", "check"}) {
    EXPECT_TRUE(figures.at("time_us").at(key).is_number()) << key;
  }
  EXPECT_FALSE(figures.at("paths").empty());

  for (const char* stage : {"assigned", "lowered"}) {
    ASSERT_EQ(run(fmt::format("regproof alloc in.rp --emit {} -o out.rp", stage)).status, 0);
    EXPECT_THAT(read("out.rp"), HasSubstr(fmt::format("stage {}", stage)));
    EXPECT_EQ(run("regproof check in.rp out.rp").status, 0);
  }
  EXPECT_EQ(run("regproof alloc in.rp | regproof check in.rp -").status, 0);
}

TEST_F(Commands, AllocNamesWhatDoesNotFit) {
  write("wide.rp", "regproof 1\ntarget gfx9\nbb0:\n  %0:v8 = load\n  store %0\n  exit\n");
  const Ran ran = run("regproof alloc wide.rp --vgprs 4 --json");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.err, StartsWith("wide.rp:4:"));
  EXPECT_EQ(ran.json().at("needed"), 8);
  EXPECT_EQ(ran.json().at("available"), 4);
}

TEST_F(Commands, AllocFailsIfItsOutputIsLost) {
  EXPECT_EQ(run("regproof alloc in.rp >/dev/full").status, 2);
  EXPECT_EQ(run("regproof alloc in.rp -o /dev/full").status, 2);
}

TEST_F(Commands, CheckRejectsAWrongOutputUnlessItsRulesAreAllowed) {
  write("right.rp", allocated_addition("v1"));
  write("wrong.rp", allocated_addition("v0"));
  const Ran right = run("regproof check in.rp right.rp --json");
  EXPECT_EQ(right.status, 0);
  EXPECT_EQ(right.json().at("instructions"), 4);
  EXPECT_TRUE(right.json().at("time_us").at("check").is_number());

  const Ran wrong = run("regproof check in.rp wrong.rp");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out,
              testing::ContainsRegex("^wrong.rp:[78]:3: ASSERTION FAILED: interference/"));
  EXPECT_EQ(run("regproof check in.rp wrong.rp --allow copy").status, 1);
  EXPECT_EQ(run("regproof check --allow flow,Interference in.rp wrong.rp").status, 0);
}

TEST_F(Commands, ReplayTakesFoldersCopiesAndRawArtifacts) {
  write("all/program.rp", kAddition);
  write("all/deeper/swap.rp", "regproof 1\ntarget gfx9\nstage assigned\nuses vgprs=2 sgprs=0\n"
                              "bb0:\n  v0, v1 = copy v1, v0\n  exit\n");
  write("all/crash-" + std::string(40, 'a'), std::string("\0\xff junk", 7));
  write("all/tagged.rp", "; harness: parsers\r\nnot a program");
  write("all/notes.txt", "left alone");
  const Ran ran = run("regproof replay all --json");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json().at("passed"), 4);

  const Ran partly = run("regproof replay all/notes.txt in.rp --json");
  EXPECT_EQ(partly.status, 2);
  EXPECT_EQ(partly.json().at("passed"), 1);
}

TEST_F(Commands, ReduceKnowsADumpByItsExtensionInEitherCase) {
  for (const char* name : {"scan.vega10.w64.aco", "scan.vega10.w64.ACO"}) {
    write(name, fuzz::read_file(REGPROOF_SOURCE_DIR "/corpus/examples/scan.vega10.w64.aco"));
    EXPECT_THAT(run(fmt::format("regproof reduce {} --test 'grep -q v_add'", name)).out,
                testing::StartsWith("regproof 1\ntarget vega10"));
  }
}

TEST_F(Commands, ReduceTakesAnyPredicate) {
  const Ran ran = run("regproof reduce in.rp --test 'grep -q add' -o small.rp --json");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json().at("instructions"), 2);
  EXPECT_THAT(read("small.rp"), HasSubstr("add"));
  EXPECT_EQ(run("regproof alloc small.rp").status, 0);

  write("text", "one\ntwo needle\nthree\n");
  EXPECT_EQ(run("regproof reduce text --test 'cat {} | grep -q needle'").out, "needle");
  const Ran mistyped = run("regproof reduce in.rp --test no-such-command");
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_THAT(mistyped.err, testing::ContainsRegex("no-such-command.*exit status 127"));
  EXPECT_THAT(run("regproof reduce in.rp").err, HasSubstr("no finding"));
}

TEST_F(Commands, FuzzRunsEveryFastHarness) {
  if (!std::filesystem::exists(REGPROOF_BINARY_DIR "/regproof-fuzz-pipeline")) {
    EXPECT_THAT(run("regproof fuzz").err, HasSubstr("REGPROOF_FUZZERS"));
    GTEST_SKIP() << "built without libFuzzer";
  }
  const Ran ran = run("regproof fuzz --time 5 --jobs 3 --seed 1 --json");
  ASSERT_EQ(ran.status, 0) << ran.err;
  const nlohmann::json summary = ran.json();
  EXPECT_GT(summary.at("programs"), 0);
  EXPECT_GT(summary.at("instructions"), summary.at("programs"));
  for (const char* harness : {"pipeline", "copy", "parsers"}) {
    EXPECT_GT(summary.at("harnesses").at(harness).at("worker_seconds"), 0) << harness;
  }
  EXPECT_GT(summary.at("reach").at("features").at("tuple").at("programs"), 0);
  EXPECT_FALSE(summary.at("reach").at("paths").empty());
}

} // namespace
} // namespace regproof::test
