#include "tests/alloc/allocation.h"

#include <fmt/core.h>

#include <array>

namespace regproof::testing {
namespace {

constexpr std::array<std::string_view, 14> kTransformations{
    "propagate",       "erase-identical", "erase-dead",         "erase-undefined",
    "share-lanes",     "commute",         "rematerialise",      "join-copies",
    "join-phis",       "join-vectors",    "partial-redundancy", "hoist",
    "erase-redundant", "recolour"};

/// Recolouring would find the same on programs as small as these.
Allocation without(std::string_view options, const std::string& blocks) {
  return Allocation("target gfx9\noptions no-recolour " + std::string(options) + "\n" + blocks);
}

/// With every transformation off but `kept`.
Allocation with_only(std::string_view kept, const std::string& blocks) {
  std::string options = "options";
  for (const std::string_view name : kTransformations) {
    options += name == kept ? "" : " no-" + std::string(name);
  }
  return Allocation("target gfx9\n" + options + "\n" + blocks);
}

void expect_alone_removes_the_move(std::string_view transformation, std::string_view counter,
                                   const std::string& blocks) {
  const Allocation none = with_only("", blocks);
  const Allocation with = with_only(transformation, blocks);
  EXPECT_GT(none.moves(), 0);
  EXPECT_EQ(none.took(counter), 0);
  EXPECT_EQ(with.moves(), 0) << ir::print_program(with.allocator.assigned());
  EXPECT_GT(with.took(counter), 0);
}

TEST(Coalesce, PropagatesACopyWhoseSourceLivesOn) {
  expect_alone_removes_the_move("propagate", "propagate", R"(bb0:
      %0:v1 = load
      %1:v1 = copy %0
      store %0, %1
      exit)");
}

TEST(Coalesce, PropagatesASubRegisterCopy) {
  expect_alone_removes_the_move("propagate", "propagate", R"(bb0:
      %0:v4 = load
      %1:v2 = extract %0 offset=4
      store %0, %1
      exit)");
}

// In SSA, extending a range back over `A = B ... B = A` is propagation.
TEST(Coalesce, PropagatesOverACopyBack) {
  expect_alone_removes_the_move("propagate", "propagate", R"(bb0:
      %0:v1 = load
      %1:v1 = copy %0
      use %1
      %2:v1 = copy %1
      store %1, %2
      exit)");
}

TEST(Coalesce, PropagatesCopiesAroundAMerge) {
  expect_alone_removes_the_move("propagate", "propagate", R"(bb0 -> bb1, bb2:
      %0:s1 = start
      branch %0
    bb1 -> bb3:
      %1:v1 = load
      %2:v1 = copy %1
      jump
    bb2 -> bb3:
      %3:v1 = load
      jump
    bb3:
      %4:v1 = phi bb1: %2, bb2: %3
      %5:v1 = copy %4
      store %4, %5
      exit)");
}

TEST(Coalesce, ErasesAPhiThatRepeatsAnother) {
  expect_alone_removes_the_move("erase-identical", "erase_identical", R"(bb0 -> bb1, bb2:
      %0:s1 = start
      branch %0
    bb1 -> bb3:
      %1:v1 = load
      jump
    bb2 -> bb3:
      %2:v1 = load
      jump
    bb3:
      %3:v1 = phi bb1: %1, bb2: %2
      %4:v1 = phi bb1: %1, bb2: %2
      store %3, %4
      exit)");
}

TEST(Coalesce, ErasesAVectorThatIsPutTogetherAgain) {
  expect_alone_removes_the_move("erase-identical", "erase_identical", R"(bb0:
      %0:v2 = load
      %1:v2 = create %0[0:4], %0[4:8]
      store %0, %1
      exit)");
}

TEST(Coalesce, ErasesAChainOfDeadCopies) {
  expect_alone_removes_the_move("erase-dead", "erase_dead", R"(bb0:
      %0:v1 = load
      %1:v1 = copy %0
      %2:v1 = copy %1
      store %0
      exit)");
}

TEST(Coalesce, ErasesTheCopyIntoADeadLane) {
  const std::string blocks = R"(bb0:
      %0:v1 = load
      %1:v2 = create %0, %0
      store %1[0:4]
      exit)";
  EXPECT_EQ(with_only("", blocks).moves(), 1);
  EXPECT_EQ(with_only("erase-dead", blocks).moves(), 0);
}

TEST(Coalesce, ErasesACopyOfAnUndefinedValue) {
  expect_alone_removes_the_move("erase-undefined", "erase_undefined", R"(bb0:
      %0:v1 = copy undef:v1
      %1:v2 = create %0, %0
      store %1
      exit)");
}

TEST(Coalesce, ReadsALaneInPlaceOfTheValueThatFilledIt) {
  expect_alone_removes_the_move("share-lanes", "share_lanes", R"(bb0:
      %0:v1, %1:v1 = load
      %2:v2 = create %0, %1
      store %2, %0
      exit)");
}

TEST(Coalesce, CommutesATiedDefinition) {
  expect_alone_removes_the_move("commute", "commute", R"(bb0:
      %0:v1, %1:v1 = load
      %2:v1{tied=0} = add %0, %1 commute=0,1
      store %0, %2
      exit)");
}

TEST(Coalesce, CommutesToCloseALoop) {
  const std::string blocks = R"(bb0 -> bb1:
      %0:v1 = load
      jump
    bb1 -> bb1, bb2:
      %1:v1 = phi bb0: %0, bb1: %3
      %2:v1, %4:s1 = load
      %3:v1{tied=0} = add %2, %1 commute=0,1
      branch %4
    bb2:
      store %3
      exit)";
  EXPECT_EQ(without("no-commute", blocks).moves(), 1);
  EXPECT_EQ(without("", blocks).moves(), 0);
}

TEST(Coalesce, RecomputesACheapValueForATiedOperand) {
  expect_alone_removes_the_move("rematerialise", "rematerialise", R"(bb0:
      %0:v1 = move 7 pure
      %1:v1{tied=0} = accumulate %0
      store %0, %1
      exit)");
}

TEST(Coalesce, PutsAConstantStraightIntoAVector) {
  expect_alone_removes_the_move("rematerialise", "rematerialise", R"(bb0:
      %0:v1 = copy 7:v1
      %1:v2 = create %0, %0
      store %1
      exit)");
}

TEST(Coalesce, RecomputesOnlyWhereTheJoinFails) {
  const std::string head = "bb0:\n%0:v1 = move 7 pure\nstore %0\n%1:v1{tied=0} = accumulate %0\n";
  const Allocation joined = without("", head + "store %1\nexit");
  EXPECT_EQ(joined.moves(), 0);
  EXPECT_EQ(joined.took("rematerialise"), 0);
  const Allocation refused = without("", head + "store %1, %0\nexit");
  EXPECT_EQ(refused.moves(), 0);
  EXPECT_EQ(refused.took("rematerialise"), 1);
}

TEST(Coalesce, CommutesBeforeItRecomputes) {
  const Allocation run = without("", R"(bb0:
      %0:v1 = move 7 pure
      %1:v1 = load
      %2:v1{tied=0} = add %0, %1 commute=0,1
      store %0, %2
      exit)");
  EXPECT_EQ(run.moves(), 0);
  EXPECT_EQ(run.took("commute"), 1);
  EXPECT_EQ(run.took("rematerialise"), 0);
}

TEST(Coalesce, RecomputesACheapValueForAPhi) {
  const std::string blocks = R"(bb0 -> bb1:
      %0:v1 = move 7 pure
      jump
    bb1 -> bb1, bb2:
      %1:v1 = phi bb0: %0, bb1: %2
      %2:v1, %3:s1 = add %1, %0
      branch %3
    bb2:
      exit)";
  EXPECT_EQ(without("no-rematerialise", blocks).moves(), 1);
  EXPECT_EQ(without("", blocks).moves(), 0);
}

TEST(Coalesce, RemovesAPartiallyRedundantCopyFromALoop) {
  const std::string blocks = R"(bb0 -> bb1:
      %0:v1 = load
      jump
    bb1 -> bb1, bb2:
      %1:v1 = phi bb0: %0, bb1: %4
      %2:v1 = copy %1
      %3:v1{tied=0} = update_it %2
      %5:s1 = use %1, %3
      %4:v1 = copy %3
      branch %5
    bb2:
      store %3
      exit)";
  const Allocation kept = without("no-partial-redundancy", blocks);
  EXPECT_EQ(kept.moves(), 2);
  EXPECT_EQ(kept.took("partial_redundancy"), 0);
  const Allocation removed = without("", blocks);
  EXPECT_EQ(removed.moves(), 1);
  EXPECT_EQ(removed.took("partial_redundancy"), 1);
}

TEST(Coalesce, JoinsValuesThatOverlapButAreEqual) {
  const std::string blocks = R"(bb0:
      %0:v1 = x
      %1:v1 = y
      %2:v3 = create 1:v1, %0, %1
      %3:v3 = sample %2
      %4:v3 = create 2:v1, %0, %1
      %5:v3 = sample %4
      %6:v3 = create 3:v1, %0, %1
      %7:v3 = sample %6
      use %3, %5, %7
      exit)";
  EXPECT_GT(without("no-share-lanes", blocks).moves(), 0);
  EXPECT_EQ(without("", blocks).moves(), 0);
}

TEST(Coalesce, BuildsAVectorOverAValueThatLivesRoundTheLoop) {
  const std::string blocks = R"(bb0 -> bb1:
      %0:v1 = load
      jump
    bb1 -> bb1, bb2:
      %1:v1 = load
      %2:v2 = create %0, %1
      %3:s1 = store %2
      branch %3
    bb2:
      exit)";
  EXPECT_EQ(without("no-share-lanes", blocks).counts.weighted_moves, 8);
  EXPECT_EQ(without("", blocks).counts.weighted_moves, 0);
}

TEST(Coalesce, AlignsAPairOnceForAllItsVectors) {
  const Allocation run = without("no-hoist", R"(bb0 -> bb1:
      %0:s1{fixed=s5}, %1:s1{fixed=s6} = start
      jump
    bb1 -> bb1, bb2:
      %2:s2 = create %0, %1
      %3:s1 = load %2
      %4:s2 = create %0, %1
      %5:s1 = load %4, %3
      branch %5
    bb2:
      exit)");
  EXPECT_EQ(run.counts.weighted_moves, 2);
}

constexpr std::string_view kInvariantVector = R"(bb0 -> bb1:
      %0:v1 = load
      jump
    bb1 -> bb1, bb2:
      %1:v2 = create %0, %0
      %2:v2 = load %1
      %3:s1 = compare %2
      branch %3
    bb2:
      exit)";

TEST(Hoist, BuildsAVectorOutsideTheLoopThatDoesNotChangeIt) {
  EXPECT_EQ(without("no-hoist", std::string(kInvariantVector)).counts.weighted_moves, 8);
  const Allocation run = without("", std::string(kInvariantVector));
  EXPECT_EQ(run.counts.weighted_moves, 1);
  EXPECT_EQ(run.took("hoist"), 1);
}

TEST(Hoist, GivesWayInATightFile) {
  const Allocation run = without("", "limit vgprs=3\n" + std::string(kInvariantVector));
  EXPECT_EQ(run.took("hoist"), 0);
  EXPECT_EQ(run.counts.spills, 0);
}

TEST(Hoist, LoadsACommonConstantOnce) {
  std::string blocks = "bb0:\n";
  for (unsigned n = 0; n < 4; ++n) {
    blocks += fmt::format("%{0}:v1 = copy 9:v1\n%{1}:v1 = load %{0}\nstore %{1}\n", n, n + 10);
  }
  blocks += "exit";
  EXPECT_EQ(without("no-hoist", blocks).counts.const_dwords, 4);
  EXPECT_EQ(without("", blocks).counts.const_dwords, 1);
}

TEST(Coalesce, JoinsACopy) {
  expect_alone_removes_the_move("join-copies", "join_copy", R"(bb0:
      %0:v1 = load
      %1:v1{fixed=v3} = copy %0
      store %1
      exit)");
}

TEST(Coalesce, JoinsAPhi) {
  expect_alone_removes_the_move("join-phis", "join_phi", R"(bb0 -> bb1, bb2:
      %0:s1 = start
      branch %0
    bb1 -> bb3:
      %1:v1, %2:v1 = load
      jump
    bb2 -> bb3:
      %3:v1, %4:v1 = load
      jump
    bb3:
      %5:v1 = phi bb1: %1, bb2: %4
      %6:v1 = phi bb1: %2, bb2: %3
      store %5, %6
      exit)");
}

TEST(Coalesce, JoinsThePiecesOfAVector) {
  expect_alone_removes_the_move("join-vectors", "join_vector", R"(bb0:
      %0:v1 = load
      %1:v1 = load
      %2:v1 = load
      %3:v3 = create %2, %1, %0
      store %3
      exit)");
}

TEST(Coalesce, JoinsIntoTheDeadLaneOfALiveVector) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v4 = load
      %1:v1 = load
      %2:v4 = insert %0, %1 offset=8
      store %2
      exit)");
  EXPECT_EQ(run.moves(), 0);
}

TEST(Coalesce, JoinsTheHotterOfTwoRivalMoves) {
  const Allocation run(R"(target gfx9
    bb0 -> bb1:
      %0:v1 = load
      jump
    bb1 -> bb1, bb2:
      %1:v1 = phi bb0: %0, bb1: %2
      %2:v1, %3:s1 = add %1
      branch %3
    bb2:
      %4:v2 = create %0, %2
      store %4
      exit)");
  EXPECT_EQ(run.moves(), 1);
  EXPECT_EQ(run.allocator.lowered().blocks.size(), 3) << "the back edge holds no move";
}

TEST(Coalesce, KeepsACopyOfAValueThatIsUpdatedInPlace) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:lv1 = start
      %1:lv1 = copy %0
      write_lane %0{update}
      use %0, %1
      exit)");
  EXPECT_EQ(run.moves(), 1);
}

} // namespace
} // namespace regproof::testing
