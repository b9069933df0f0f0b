// One campaign test, for a subject of each row of the table. The file `mode` says how it behaves.
#include "fuzz/subjects/table.h"
#include "tests/cli/sandbox.h"

#include <map>

namespace regproof::test {
namespace {

struct Rig {
  std::string_view flag;
  std::string_view options;
  std::string_view needs;  ///< A program, or a file.
  std::string_view script; ///< Saved as `subject`.
};

constexpr auto kRigs = std::to_array<Rig>({
    {"--harness", "./regproof-fuzz-faulty", REGPROOF_BINARY_DIR "/tests/regproof-fuzz-faulty", ""},
    {"--allocator", "./subject --on no-limit", "python3", R"sh(#!/bin/sh
example=$SOURCES/corpus/examples/allocator.py
case $(cat mode) in
right) exec python3 "$example" ;;
wrong_a) exec python3 -c "$(sed 's/last_use.value. == i/True/' "$example")" ;;
esac
while read -r line; do case $(cat mode)$line in
*end) echo refuse; echo end ;;
abort*%*) kill -ABRT $$ ;;
hang*%*) exec sleep 1000 ;;
esac; done
)sh"},
    {"--llc",
     "./subject --target gfx900 --on constant --off "
     "commute,undefined,insert,sequence,scalar,cap,branch,scheduler",
     "llc-19", R"sh(#!/bin/bash
if [[ $1 != --version ]] && grep -q 'V_MOV_B32_e32 7,' /dev/stdin; then case $(cat mode) in
wrong_a) set -o pipefail; llc-19 "$@" | sed 's/V_MOV_B32_e32 7,/V_MOV_B32_e32 8,/'; exit ;;
abort) kill -ABRT $$ ;;
hang) [[ $(grep -c '^name:' /dev/stdin) == 1 ]] && exec sleep 1000; kill -ABRT $$ ;;
esac; fi
exec llc-19 "$@"
)sh"},
    {"--mesa",
     "'" REGPROOF_PLANTED_MESA
     "' --on constant --off subdword,vector,operand-group,tie,fixed,linear,reduction,"
     "branch,loop,discard,wqm,full-file,spill,slow-path --target navi21 --wave 32",
     REGPROOF_PLANTED_MESA "/VERSION", ""},
});

class EverySubject : public Sandbox, public testing::WithParamInterface<size_t> {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    ASSERT_LT(GetParam(), kRigs.size()) << "each row of the table needs a rig";
    rig_ = kRigs[GetParam()];
    ASSERT_EQ(rig_.flag, fuzz::subject_options()[GetParam()].flag);
    if (run(fmt::format("command -v '{0}' || test -e '{0}'", rig_.needs)).status != 0) {
      GTEST_SKIP() << "for " << rig_.flag << " there is no " << rig_.needs;
    }
    std::filesystem::create_symlink(kRigs[0].needs, path("regproof-fuzz-faulty"));
    write("subject", rig_.script);
    std::filesystem::permissions(path("subject"), std::filesystem::perms::owner_all);
  }

  /// One short run.
  Ran fuzz(std::string_view mode, std::string_view options = "", double seconds = 0.5) {
    write("mode", mode);
    return run(fmt::format("SOURCES='{}' FAULTY_NAMES=planted regproof fuzz --dir c --time {} "
                           "--jobs 1 --seed 1 --json {} {} {}",
                           REGPROOF_SOURCE_DIR, seconds, rig_.flag, rig_.options, options));
  }

  /// Resumes until a run does not pass. The runs grow, since a busy machine does little in each.
  Ran fuzz_until_failure(std::string_view mode, std::string_view options = "--reduce-time 0") {
    Ran ran;
    double seconds = 0;
    EXPECT_TRUE(
        eventually([&] { return (ran = fuzz(mode, options, seconds += 0.5)).status != 0; }));
    return ran;
  }

  /// By signature.
  static std::map<std::string, nlohmann::json> listed(const Ran& ran,
                                                      const char* key = "findings") {
    std::map<std::string, nlohmann::json> entries;
    for (const nlohmann::json& entry : ran.json().value(key, nlohmann::json())) {
      entries[entry.at("signature")] = entry;
    }
    return entries;
  }

  void expect_a_finding(std::string_view mode, std::string_view rule, std::string_view options) {
    const Ran ran = fuzz_until_failure(mode, options);
    ASSERT_EQ(ran.status, 1) << ran.err;
    for (const auto& [signature, finding] : listed(ran)) {
      EXPECT_EQ(finding["rule"], rule);
      EXPECT_EQ(finding["state"], "unreduced") << "it replays";
    }
  }

  Rig rig_;
};

TEST_P(EverySubject, AFindingIsReducedResumedAndFixedButNotByAnotherFault) {
  const auto found = listed(fuzz_until_failure("wrong_a", ""));
  ASSERT_FALSE(found.empty());
  const auto resumed = listed(fuzz("wrong_a", "--reduce-time 0"));
  const Ran crashing = fuzz("abort", "--reduce-time 0");
  EXPECT_THAT(listed(crashing, "fixed"), testing::IsEmpty());
  const Ran fixed = fuzz("right");
  EXPECT_EQ(fixed.status, 0) << fixed.err;
  for (const auto& [signature, finding] : found) {
    EXPECT_EQ(finding["state"], "reduced");
    EXPECT_EQ(resumed.at(signature)["state"], "reduced");
    EXPECT_GE(resumed.at(signature)["hits"], finding["hits"]);
    EXPECT_EQ(listed(crashing).at(signature)["state"], "reduced");
    EXPECT_EQ(listed(fixed, "fixed").at(signature)["state"], "fixed");
  }
  EXPECT_EQ(fuzz_until_failure("wrong_a").status, 1) << "the fault is back";
}

TEST_P(EverySubject, ACrashIsAFinding) {
  expect_a_finding("abort", "crash", "--reduce-time 0");
}

TEST_P(EverySubject, AHangIsAFinding) {
  expect_a_finding("hang", "timeout", "--reduce-time 0 --timeout 0.3");
}

TEST_P(EverySubject, WhatCannotBeSavedIsPrinted) {
  const auto found = listed(fuzz_until_failure("wrong_a"));
  for (const auto& [signature, finding] : found) {
    // As on a full disk, nothing more can be written there.
    const std::string folder = std::filesystem::path(finding["file"]).parent_path();
    std::filesystem::remove_all(path(folder));
    write(folder, "in the way");
  }
  Ran ran;
  ASSERT_TRUE(eventually([&] { return (ran = fuzz("wrong_a", "--reduce-time 0")).status == 2; }));
  EXPECT_THAT(ran.err, testing::HasSubstr("not saved yet"));
  EXPECT_TRUE(std::ranges::any_of(
      listed(ran), [](const auto& entry) { return entry.second.value("input", "").size() > 20; }));
}

TEST_P(EverySubject, ASuppressedFaultIsCountedButNotKept) {
  write("known", "\xEF\xBB\xBF# Until they are fixed.\r\n\r\nCRASH/*\r\n");
  ASSERT_TRUE(eventually([&] {
    const Ran ran = fuzz("abort", "--suppress known");
    EXPECT_THAT(listed(ran), testing::IsEmpty());
    return ran.json().contains("/reach/outcomes/suppressed"_json_pointer);
  }));
  EXPECT_TRUE(std::filesystem::is_empty(path("c/findings")));
}

INSTANTIATE_TEST_SUITE_P(Rows, EverySubject,
                         testing::Range(size_t{0}, fuzz::subject_options().size()),
                         [](const auto& row) {
                           return std::string(fuzz::subject_options()[row.param].flag.substr(2));
                         });

} // namespace
} // namespace regproof::test
