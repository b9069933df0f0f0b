#include "fuzz/formats/table.h"
#include "fuzz/harness/program_image.h"
#include "fuzz/subjects/builtin/path_contexts.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "fuzz/subjects/builtin/subjects.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

// What the fast build does with programs that are never printed.
namespace regproof::fuzz {
namespace {

/// Fresh ones, mutants of mutants, variations and a few large ones.
template <class Visit> void for_each_unprinted_case(uint64_t count, Visit visit) {
  const std::unique_ptr<Format> format = make_rp_format({.build = Build::fast});
  NewCase donor = format->generate(0, 0, {});
  NewCase last = donor;
  for (uint64_t seed = 1; seed <= count && !testing::Test::HasFailure(); ++seed) {
    if (seed % 2 == 0) {
      donor = std::exchange(last, format->generate(seed, 0, {}));
    } else {
      last = seed % 7 == 0 ? format->vary(last, seed) : format->breed(last, donor, seed);
    }
    visit(seed % 500 == 0 ? format->generate_large(seed, seed / 500 % 3) : last);
  }
}

TEST(InMemory, AProgramIsNumberedAndAllocatedAsItsTextWouldBe) {
  alloc::Allocator direct;
  alloc::Allocator from_text;
  for_each_unprinted_case(1500, [&](NewCase made) {
    ASSERT_EQ(made.text, "");
    const ir::Program parsed = ir::parse_program(made.printed());
    ASSERT_TRUE(ir::same_program(parsed, *made.program)) << made.text;
    ASSERT_EQ(parsed.values, made.program->values) << made.text;
    ASSERT_EQ(direct.allocate(*made.program).status, from_text.allocate(parsed).status);
    ASSERT_TRUE(ir::same_program(direct.lowered(), from_text.lowered())) << made.text;
  });
}

TEST(InMemory, AnImageHoldsTheWholeProgram) {
  std::vector<char> room(size_t{4} << 20);
  for_each_unprinted_case(200, [&](const NewCase& made) {
    const size_t size = write_image(*made.program, room);
    ASSERT_TRUE(ir::same_program(read_image({room.data(), size}).value(), *made.program));
    ASSERT_FALSE(read_image({room.data(), size - 1}));
    ASSERT_FALSE(read_image({room.data(), size / 2}));
    ASSERT_EQ(write_image(*made.program, std::span(room).first(size - 1)), 0);
  });
  EXPECT_FALSE(read_image(""));
}

TEST(Contexts, NoneComesAboutThatIsHeldImpossibleAndMostOthersDo) {
  Pipeline pipeline;
  Counters counters;
  std::vector<uint64_t> events;
  for_each_unprinted_case(3000, [&](const NewCase& made) {
    ASSERT_FALSE(pipeline.run(*made.program).failure);
    const alloc::PathCounters& paths = pipeline.allocator().paths();
    count_paths(paths, counters, events);
    for (size_t index = 0; index < alloc::kPathNames.size(); ++index) {
      const auto path = static_cast<alloc::Path>(index);
      ASSERT_EQ(reached_contexts(paths, path) & ~possible_contexts(path), 0)
          << alloc::kPathNames[index];
    }
  });
  size_t pairs = 0;
  size_t reached = 0;
  for (const Counters::Entry& entry : counters.entries()) {
    if (std::string_view(entry.group.data()) == kContextsGroup) {
      ++pairs;
      reached += entry.inputs != 0 ? 1U : 0U;
    }
  }
  EXPECT_GT(reached, pairs * 3 / 4);
  EXPECT_GT(pairs, 250);
}

TEST(Contexts, AreThoseOfThePlaceAndEachSituationIsAnEvent) {
  const auto run = [](std::string_view flag) {
    Counters counters;
    const std::string text = fmt::format(
        "regproof 1\ntarget gfx9\nlimit vgprs=2\nbb0:\n%0:v2b{{fixed=v0.h0}}, %1:bool{} = a\n"
        "%2:v1{{fixed=v0}} = b\nc %0, %1, %2\nexit\n",
        flag);
    const Verdict verdict = make_pipeline_subject({})->run(text, counters);
    EXPECT_TRUE(verdict.accepted);
    std::vector<std::string> names;
    for (const Counters::Entry& entry : counters.entries()) {
      if (entry.inputs != 0 && std::string_view(entry.name.data()).starts_with("eviction/")) {
        names.emplace_back(entry.name.data());
      }
    }
    return std::pair(names, verdict.events);
  };
  const auto [plain, plain_events] = run("");
  const auto [with_scc, scc_events] = run("{fixed=scc}");
  EXPECT_THAT(plain, testing::ElementsAre("eviction/opaque", "eviction/narrow"));
  EXPECT_THAT(with_scc,
              testing::ElementsAre("eviction/opaque", "eviction/live-scc", "eviction/narrow"));
  EXPECT_NE(plain_events, scc_events);
}

} // namespace
} // namespace regproof::fuzz
