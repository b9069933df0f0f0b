#include "tests/check/pair.h"
#include "verifier/check/moves.h"

namespace regproof::verifier::test {
namespace {

TEST(Moves, CountsByKind) {
  const Pair pair(R"(
bb0:
  #0 %0:v2, %1:s2{prefer=vcc}, %2:s2{prefer=vcc} = def
  #1 %3:v2, %4:s2 = copy %1, exec
  #2 %5:v2 = copy %0
  #3 %6:v3 = create 1:v2b, %0[0:4], undef:v2b, %0[4:8]
  #4 %7:v2{prefer=0} = use %3, %4, %5, %6, %2
  #5 exit)",
                  R"(
bb0:
  #0 v[0:1], vcc, s[0:1] = def
  #1 v[2:3], s[2:3] = copy vcc, exec
  #2 v[4:5] = copy v[0:1]
     v7.lane0, v7.lane1 = spill s[0:1]
     s[4:5] = reload v7.lane0, v7.lane1
     v[6:7] = copy v[2:3]
  #3 v[0:2] = create 1:v2b, v0, undef:v2b, v1
  #4 v[6:7] = use v[6:7], s[2:3], v[4:5], v[0:2], s[4:5]
  #5 exit)");
  const MoveCounts counts = count_moves(pair.input(), pair.output());
  EXPECT_EQ(counts.moved_dwords, 11U);
  EXPECT_EQ(counts.forced_moves, 4U);
  EXPECT_EQ(counts.avoidable_moves, 7U);
  EXPECT_EQ(counts.const_dwords, 1U);
  EXPECT_EQ(counts.spills, 2U);
  EXPECT_EQ(counts.reloads, 2U);
  EXPECT_EQ(std::pair(counts.vcc_met, counts.vcc_preferences), std::pair(uint64_t{1}, uint64_t{2}));
  EXPECT_EQ(counts.accumulator_met, 1U);

  const std::array others{ir::StableId(2)};
  const MoveCounts apart = count_moves(pair.input(), pair.output(), others);
  EXPECT_EQ(apart.other_moved_dwords, 2U);
  EXPECT_EQ(apart.avoidable_moves, 5U);
}

TEST(Moves, AreWeightedByTheirLoops) {
  const Pair pair(R"(
bb0 -> bb1:
  #0 %0:v1 = def
  #1 jump
bb1 -> bb2:
  #2 jump
bb2 -> bb2, bb3:
  #3 %1:s1 = use %0
  #4 branch %1
bb3 -> bb1, bb4:
  #5 branch %1
bb4:
  #6 exit)",
                  R"(
bb0 -> bb1:
  #0 v0 = def
  #1 jump
bb1 -> bb2:
     v1 = phi bb0: v0, bb3: v2
  #2 jump
bb2 -> bb2, bb3:
     v2 = copy v1
  #3 s0 = use v2
  #4 branch s0
bb3 -> bb1, bb4:
  #5 branch s0
bb4:
  #6 exit)");
  const MoveCounts counts = count_moves(pair.input(), pair.output());
  EXPECT_EQ(counts.avoidable_moves, 3U);
  EXPECT_EQ(counts.weighted_moves, 1U + 8 + 64);
}

} // namespace
} // namespace regproof::verifier::test
