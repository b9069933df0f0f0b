#include "fuzz/campaign/shrink.h"
#include "fuzz/harness/random_copy.h"

#include <gmock/gmock.h>

#include <csignal>

namespace regproof::fuzz {
namespace {

TEST(WorkerLog, ReadsCoverageFromLinesThatArriveInPieces) {
  WorkerLog log;
  log.append("#812\tNEW    cov: 41 ft: 9");
  log.append("7 corp: 12/3Kb lim: 4096 exec/s: 0 rss: 31Mb L: 4/9 MS: 1 Custom-\n");
  EXPECT_EQ(log.coverage().edges, 41);
  EXPECT_EQ(log.coverage().features, 97);
  EXPECT_EQ(log.coverage().corpus, 12);
}

TEST(WorkerLog, BlamesTheFirstFunctionOutsideHeadersAndLibraries) {
  WorkerLog log;
  log.append(R"(==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602
    #0 0x51 in __asan_memcpy (/build/regproof-fuzz-pipeline+0x10) (BuildId: 5a)
    #1 0x52 in operator[] /src/alloc/ir/program.h:140:3
    #2 0x53 in regproof::alloc::(anonymous namespace)::Placer::evict(unsigned int) /src/a.cpp:9:1
    #3 0x54 in main /src/main.cpp:1:1
SUMMARY: AddressSanitizer: heap-use-after-free /src/a.cpp:9:1 in evict
Shadow bytes around the buggy address:
)");
  const Failure failure = log.explain_death(1 << 8, "pipeline");
  EXPECT_EQ(failure.signature, "crash/heap-use-after-free/evict");
  EXPECT_THAT(failure.message, testing::EndsWith("in evict"));
}

/// Stands for a built-in harness in a build without libFuzzer.
class FragileHarness : public Harness {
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

TEST(Replayer, OutlivesCrashesAndHangsWithoutSanitizers) {
  const auto make = [](const HarnessSettings&) -> std::unique_ptr<Harness> {
    return std::make_unique<FragileHarness>();
  };
  Replayer replayer({.name = "fragile", .built_in = make}, {.timeout = Seconds(0.5)});
  EXPECT_EQ(replayer.run("crash").failure->signature, "crash/Segmentation-fault");
  EXPECT_EQ(replayer.run("hang").failure->signature, "timeout/fragile");
  EXPECT_FALSE(replayer.run("fine").failure);
  EXPECT_FALSE(replayer.run(std::string(size_t{3} << 20, 'x')).accepted);
}

TEST(Shrink, TakesACopyDownToTheEntryThatMatters) {
  const auto writes_scc = [](const std::string& text) {
    return std::ranges::count(parse_copy_case(text)->copy.entries, ir::kScc, &ir::CopyEntry::to) !=
           0;
  };
  uint64_t seed = 0;
  while (random_copy({}, seed).copy.entries.size() < 5 ||
         !writes_scc(print_copy_case(random_copy({}, seed)))) {
    ++seed;
  }
  const Shrunk shrunk = shrink(print_copy_case(random_copy({}, seed)), writes_scc, Seconds(600));
  const ir::ParallelCopy copy = parse_copy_case(shrunk.input)->copy;
  EXPECT_TRUE(shrunk.finished);
  EXPECT_EQ(copy.entries.size(), 1);
  EXPECT_EQ(copy.dead, ir::RegisterSet());
  EXPECT_EQ(copy.files.vgprs, 0);
}

TEST(Shrink, KeepsTheBestSoFarWhenInterrupted) {
  const Shrunk shrunk = shrink(
      "a\nb\nc\nd\n",
      [](const std::string& text) { return text.size() >= 4 ? true : throw Interrupted(); },
      Seconds(600));
  EXPECT_EQ(shrunk.input, "c\nd\n");
  EXPECT_FALSE(shrunk.finished);
}

} // namespace
} // namespace regproof::fuzz
