#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/reduction.h"
#include "fuzz/formats/copy/random_copy.h"
#include "fuzz/formats/table.h"
#include "tests/cli/sandbox.h"

#include <gmock/gmock.h>

#include <csignal>

namespace regproof::fuzz {
namespace {

TEST(CrashLog, ReadsCoverageFromLinesThatArriveInPieces) {
  CrashLog log;
  log.append("#812\tNEW    cov: 41 ft: 9");
  log.append("7 corp: 12/3Kb lim: 4096 exec/s: 0 rss: 31Mb L: 4/9 MS: 1 Custom-\n");
  EXPECT_EQ(log.coverage().edges, 41);
  EXPECT_EQ(log.coverage().features, 97);
  EXPECT_EQ(log.coverage().corpus, 12);
}

TEST(CrashLog, BlamesTheFirstFunctionOutsideHeadersLambdasAndLibraries) {
  CrashLog log;
  log.append(R"(==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602
    #0 0x51 in __asan_memcpy (/build/regproof-fuzz-pipeline+0x10) (BuildId: 5a)
    #1 0x52 in operator[] /src/alloc/ir/program.h:140:3
    #2 0x53 in operator() /src/a.cpp:8:5
    #3 0x53 in regproof::alloc::(anonymous namespace)::Placer::evict(unsigned int) /src/a.cpp:9:1
    #4 0x54 in main /src/main.cpp:1:1
SUMMARY: AddressSanitizer: heap-use-after-free /src/a.cpp:9:1 in evict
Shadow bytes around the buggy address:
)");
  const Failure failure = log.explain_death(1 << 8, "pipeline");
  EXPECT_EQ(failure.signature, "crash/heap-use-after-free/evict");
  EXPECT_THAT(failure.message, testing::EndsWith("in evict"));
}

/// Stands for a built-in harness in a build without libFuzzer.
class FragileSubject : public Subject {
public:
  Verdict run(std::string_view input, Counters& /*counters*/) override {
    if (input == "crash") {
      std::raise(SIGSEGV);
    }
    if (input == "hang") {
      pause();
    }
    return {.accepted = input == "fine"};
  }
};

std::unique_ptr<Subject> make_fragile(const HarnessSettings& /*settings*/) {
  return std::make_unique<FragileSubject>();
}

TEST(Replayer, OutlivesCrashesAndHangsWithoutSanitizers) {
  Replayer replayer({.name = "fragile", .make = make_fragile}, {.timeout = Seconds(0.5)});
  EXPECT_EQ(replayer.diagnose("crash").failure->signature, "crash/Segmentation-fault");
  EXPECT_EQ(replayer.diagnose("hang").failure->signature, "timeout/fragile");
  EXPECT_FALSE(replayer.diagnose("fine").failure);
  EXPECT_FALSE(replayer.diagnose(std::string(size_t{3} << 20, 'x')).accepted);
  const std::vector<Candidate> candidates{{"fine"}, {"fine"}, {"crash"}};
  const KeptFailure goal{"crash", "crash/Segmentation-fault"};
  EXPECT_THAT(replayer.sift(goal, candidates).kept, testing::IsEmpty());
  EXPECT_THAT(replayer.sift(goal, std::span(candidates).last(1)).kept, testing::ElementsAre(0));
}

/// One case of each batch is deadly.
class MinedFormat : public Format {
public:
  NewCase generate(uint64_t /*seed*/, uint32_t index, std::optional<uint32_t> /*size*/) override {
    return {index == 37 ? "crash" : "fine"};
  }
  bool reduce(const std::string& /*text*/, const Oracle& /*oracle*/) override { return false; }
};

using Batches = test::Sandbox;

TEST_F(Batches, AWorkerThatDiesIsBisectedDownToItsCase) {
  const FormatRow format{.extension = ".txt",
                         .make = [](const HarnessSettings&) -> std::unique_ptr<Format> {
                           return std::make_unique<MinedFormat>();
                         }};
  const SubjectRow row{
      .name = "fragile", .formats = {&format}, .make = make_fragile, .batch_size = 100};
  const CampaignResult result =
      run_campaign({.folder = path("c"), .subjects = {{row}}, .time = Seconds(0.01)});
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].record.state, FindingState::reduced);
  EXPECT_EQ(read_file(result.findings[0].file), "crash");
}

ReducedCase reduce_while(const std::string& text,
                         const std::function<bool(const std::string&)>& holds) {
  const auto oracle = [&holds](std::span<const Candidate> candidates) {
    return Survivors{std::vector<size_t>(holds(candidates[0].text) ? 1 : 0), 1};
  };
  return reduce_case(std::array{&rp_format(), &copy_format()}, {}, text, oracle, Seconds(600));
}

TEST(Reduction, TakesACopyDownToTheEntryThatMatters) {
  const auto writes_scc = [](const std::string& text) {
    return std::ranges::count(parse_copy_case(text)->copy.entries, ir::kScc, &ir::CopyEntry::to) !=
           0;
  };
  uint64_t seed = 0;
  while (random_copy({}, seed).copy.entries.size() < 5 ||
         !writes_scc(print_copy_case(random_copy({}, seed)))) {
    ++seed;
  }
  const ReducedCase shrunk = reduce_while(print_copy_case(random_copy({}, seed)), writes_scc);
  const ir::ParallelCopy copy = parse_copy_case(shrunk.best.text)->copy;
  EXPECT_TRUE(shrunk.finished);
  EXPECT_EQ(copy.entries.size(), 1);
  EXPECT_EQ(copy.dead, ir::RegisterSet());
  EXPECT_EQ(copy.files.vgprs, 0);
}

TEST(Reduction, StopsAtItsBudget) {
  const auto never_asked = [](std::span<const Candidate>) -> Survivors { std::abort(); };
  const ReducedCase reduced = reduce_case({}, {}, "a\nb\n", never_asked, Seconds(-1));
  EXPECT_EQ(reduced.best.text, "a\nb\n");
  EXPECT_FALSE(reduced.finished);
}

TEST(Reduction, KeepsTheBestSoFarWhenInterrupted) {
  const ReducedCase shrunk = reduce_while("a\nb\nc\nd\n", [](const std::string& text) {
    return text.size() >= 4 ? true : throw Interrupted();
  });
  EXPECT_EQ(shrunk.best.text, "c\nd\n");
  EXPECT_FALSE(shrunk.finished);
}

} // namespace
} // namespace regproof::fuzz
