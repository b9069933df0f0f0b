#include "fuzz/core/user_error.h"
#include "fuzz/harness/harness.h"
#include "fuzz/os/files.h"
#include "fuzz/prove/sweep.h"
#include "fuzz/prove/table.h"
#include "fuzz/prove/typed_copy.h"
#include "tests/prove/support.h"

#include <set>
#include <sstream>

namespace regproof::prove_tests {
namespace {

fuzz::ProofBatch sweep_named(const char* name, const fuzz::SweepSelection& selection = {}) {
  return sweep_batch(fuzz::find_sweep(name, {}), selection);
}

std::multiset<std::string> cases_of(const fuzz::ProofBatch& batch) {
  std::multiset<std::string> cases;
  for (size_t index = 0; index < batch.size; ++index) {
    const verifier::CopyProblem problem = batch.task(index).problem;
    cases.insert(fuzz::print_entries(problem.copy) + " / " + problem.describe_scratch());
  }
  return cases;
}

TEST(Sweep, HasOneCaseForEachClass) {
  // Partial functions on n unlabelled points, and the counts that Burnside's lemma gives.
  EXPECT_EQ(sweep_named("gfx8-dwords-4").size, 45);
  EXPECT_EQ(sweep_named("gfx9-dwords-5").size, 121);
  EXPECT_EQ(sweep_named("gfx9-dwords-6").size, 338);
  EXPECT_EQ(sweep_named("salu-dwords-4").size, 175);
  EXPECT_EQ(sweep_named("gfx10-dwords-4").size, 45);
  EXPECT_EQ(sweep_named("gfx90a-tuple-4").size, 175);
  EXPECT_EQ(sweep_named("gfx10-tuple-4").size, 325);
  EXPECT_EQ(sweep_named("GFX1030 halves2").size, 325);
  EXPECT_EQ(sweep_named("bytes-1").size, 625);
  EXPECT_EQ(sweep_named("gfx11-halves-3").size, 19'845);
}

TEST(Sweep, SlicesMakeUpTheWhole) {
  std::multiset<std::string> joined;
  for (size_t slice = 0; slice < 3; ++slice) {
    joined.merge(cases_of(sweep_named("halves-2", {.slice = slice, .slices = 3})));
  }
  EXPECT_EQ(joined, cases_of(sweep_named("halves-2")));
}

TEST(Sweep, SamplesAreDistinctAndFollowTheSeed) {
  const auto sample = cases_of(sweep_named("bytes-2", {.sample = 50}));
  EXPECT_EQ(std::set(sample.begin(), sample.end()).size(), 50);
  EXPECT_EQ(sample, cases_of(sweep_named("bytes-2", {.sample = 50})));
  EXPECT_NE(sample, cases_of(sweep_named("bytes-2", {.sample = 50, .seed = 2})));
  EXPECT_EQ(sweep_named("dwords-4", {.sample = 1000}).size, 45);
}

TEST(Sweep, RefusesUnknownNames) {
  for (const char* name : {"", "gfx9", "gfx6-bytes-1", "bytes-3", "salu-halves-2", "dwords-0"}) {
    EXPECT_THROW(fuzz::find_sweep(name, {}), fuzz::UserError) << name;
  }
}

TEST(Sweep, JobsKeepTheOrder) {
  const fuzz::ProofBatch batch = sweep_named("gfx9-dwords-3");
  size_t calls = 0;
  const auto shared = judge_all(batch, {.jobs = 3, .progress = [&](const auto&) { ++calls; }});
  const auto alone = judge_all(batch);
  ASSERT_EQ(calls, batch.size);
  for (size_t index = 0; index < batch.size; ++index) {
    EXPECT_EQ(describe(shared[index]), describe(alone[index]));
  }
}

class LoweringIsShortest : public testing::TestWithParam<const char*> {};

TEST_P(LoweringIsShortest, OverTheSweep) {
  // The long cycles that only xors can turn are the ones that may exhaust the limit.
  const std::string_view name = GetParam();
  const size_t allowed = name == "gfx8-dwords-5" ? 4 : (name == "salu-dwords-4" ? 1 : 0);
  fuzz::ProofTally tally;
  for (const fuzz::ProofResult& result : judge_all(sweep_named(GetParam()))) {
    tally.add(result);
    EXPECT_TRUE(result.judgement.correct && result.judgement.verdict != ProofVerdict::beaten)
        << describe(result);
  }
  std::printf("%zu cases: %s\n", tally.cases, describe_verdicts(tally).c_str());
  EXPECT_LE(tally[ProofVerdict::undecided], allowed);
}

INSTANTIATE_TEST_SUITE_P(Quick, LoweringIsShortest, testing::ValuesIn(kQuickSweeps),
                         sweep_test_name);

TEST(Table, GivesTheKnownOptima) {
  if (std::string_view(REGPROOF_REAL_DATA).empty()) {
    GTEST_SKIP() << "REGPROOF_REAL_DATA is not set";
  }
  // The prover sees the first five columns only.
  std::istringstream lines(fuzz::read_file(REGPROOF_REAL_DATA "/copies/optima.tsv"));
  std::string questions;
  std::vector<std::string> answers;
  for (std::string line; std::getline(lines, line);) {
    size_t end = 0;
    for (unsigned column = 0; column < 5; ++column) {
      end = line.find('\t', end + 1);
    }
    questions += line.substr(0, end) + "\n";
    answers.push_back(line.substr(end + 1, line.find('\t', end + 1) - end - 1));
  }
  const auto results = judge_all(fuzz::batch_of(fuzz::parse_table(questions)));
  ASSERT_EQ(results.size(), 200);
  for (size_t row = 0; row < results.size(); ++row) {
    SCOPED_TRACE(describe(results[row]));
    EXPECT_EQ(results[row].judgement.optimum, std::stoul(answers[row + 1]));
    EXPECT_EQ(results[row].judgement.verdict, ProofVerdict::proved);
  }
}

TEST(ProveHarness, JudgesItsOwnMutations) {
  const auto harness = fuzz::make_harness({});
  const auto counters = std::make_unique<fuzz::Counters>();
  EXPECT_FALSE(harness->run("not a copy", *counters).accepted);
  std::string input;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    input = harness->mutate(input, seed).value();
    const fuzz::Verdict verdict = harness->run(input, *counters);
    EXPECT_TRUE(verdict.accepted) << input;
    EXPECT_FALSE(verdict.failure) << verdict.failure->message;
  }
  EXPECT_STREQ(counters->entries()[0].name.data(), "proved");
  EXPECT_GT(counters->entries()[0].total, 60);
}

} // namespace
} // namespace regproof::prove_tests
