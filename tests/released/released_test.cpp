// What users have stored with a release opens whole. Each folder here was written by the release
// that it is named after, and is never edited: `builtin` by a mutant, with most of its corpus taken
// out, `allocator` by a broken copy of the example, and `llc` by llc-22, at first behind a faulty
// wrapper.
#include "tests/cli/sandbox.h"

#include <set>

namespace regproof::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRelease = REGPROOF_SOURCE_DIR "/tests/released/0.1.0";

struct Stored {
  std::string name;
  std::string options; ///< For a subject that no longer has the faults, where there is one.
  std::string needs;
};

std::ostream& operator<<(std::ostream& stream, const Stored& stored) {
  return stream << stored.name;
}

class ReleasedCampaign : public Sandbox, public testing::WithParamInterface<Stored> {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    fs::copy(fmt::format("{}/campaigns/{}", kRelease, GetParam().name), path("old"),
             fs::copy_options::recursive);
    for (const auto& folder : fs::directory_iterator(path("old/findings"))) {
      const auto record = nlohmann::json::parse(fuzz::read_file(folder.path() / "finding.json"));
      signatures_.insert(record["signature"].get<std::string>());
    }
    ASSERT_GE(signatures_.size(), 3);
  }

  /// Open or fixed.
  static std::set<std::string> signatures_of(const Ran& ran) {
    const nlohmann::json result = ran.json();
    std::set<std::string> signatures;
    for (const char* key : {"findings", "fixed"}) {
      for (const nlohmann::json& finding : result.at(key)) {
        signatures.insert(finding["signature"].get<std::string>());
        EXPECT_GE(finding["hits"], 1);
      }
    }
    EXPECT_FALSE(result.contains("errors")) << ran.err;
    return signatures;
  }

  std::set<std::string> signatures_;
};

TEST_P(ReleasedCampaign, MergesAndReportsWithEveryFinding) {
  EXPECT_EQ(signatures_of(run("regproof merge new old --json")), signatures_);
  const Ran compared = run("diff -r -x finding.json -x lock old new");
  EXPECT_EQ(compared.out.find("differ"), std::string::npos) << compared.out;
  EXPECT_EQ(compared.out.find("Only in old/"), std::string::npos) << compared.out;
  for (const char* folder : {"old", "new"}) {
    const Ran ran = run(fmt::format("regproof report {} -o page --junit xml --json", folder));
    EXPECT_EQ(signatures_of(ran), signatures_);
    EXPECT_FALSE(ran.json().contains("warnings"));
    EXPECT_THAT(read("xml"), testing::HasSubstr("errors=\"0\""));
    EXPECT_EQ(read("page").find("The faulty byte") != std::string::npos,
              GetParam().name == "allocator");
  }
}

TEST_P(ReleasedCampaign, ReplaysAndResumesWithEveryFinding) {
  if (run("command -v " + GetParam().needs).status != 0) {
    GTEST_SKIP() << "there is no " << GetParam().needs;
  }
  const Ran replayed = run("regproof replay old/findings --json " + GetParam().options);
  EXPECT_EQ(replayed.json()["files"], 2 * signatures_.size());
  EXPECT_FALSE(replayed.json().contains("errors")) << replayed.err;
  std::set<std::string> failing;
  for (const nlohmann::json& finding : replayed.json().value("findings", nlohmann::json())) {
    failing.insert(finding["signature"].get<std::string>());
  }
  // Those of llc now go by cause. A saved finding keeps the one that it has.
  std::set<std::string> known(signatures_.begin(), signatures_.end());
  known.insert({"verifier/machine-scheduler/live-interval",
                "wrong-code/register-coalescer/undefined-insert"});
  EXPECT_THAT(failing, testing::IsSubsetOf(known));

  const Ran resumed =
      run("regproof fuzz --dir old --time 0.5 --jobs 2 --seed 1 --reduce-time 0 --json " +
          GetParam().options);
  EXPECT_THAT(resumed.err, testing::ContainsRegex("after [12] runs? with"));
  EXPECT_THAT(signatures_of(resumed), testing::IsSupersetOf(signatures_));
  EXPECT_EQ(resumed.json()["fixed"].size(), signatures_.size() - failing.size()) << resumed.err;
}

INSTANTIATE_TEST_SUITE_P(Kinds, ReleasedCampaign,
                         testing::Values(Stored{"builtin", "", "regproof-fuzz-pipeline"},
                                         Stored{"allocator",
                                                "--allocator '" REGPROOF_SOURCE_DIR
                                                "/corpus/examples/allocator.py'",
                                                "python3"},
                                         Stored{"llc", "--llc llc-22", "llc-22"}),
                         testing::PrintToStringParamName());

using ReleasedPrograms = Sandbox;

TEST_F(ReleasedPrograms, OfEveryStageKeepTheirVerdicts) {
  for (const char* target : {"gfx7", "gfx90a", "gfx11"}) {
    const std::string stem = fmt::format("'{}/programs/{}'", kRelease, target);
    EXPECT_EQ(run(fmt::format("regproof replay {}.rp", stem)).status, 0);
    for (const char* stage : {"rewrite", "spill", "assign", "lower"}) {
      const Ran ran = run(fmt::format("regproof check {0}.rp {0}.{1}.rp", stem, stage));
      EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
    }
  }
}

} // namespace
} // namespace regproof::test
