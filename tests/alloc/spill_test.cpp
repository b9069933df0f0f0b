#include "tests/alloc/allocation.h"

#include <fmt/core.h>

namespace regproof::testing {
namespace {

using ::testing::ElementsAre;

/// `line` once for each number in `[first, end)`, which `{0}` stands for.
std::string repeated(unsigned first, unsigned end, std::string_view line) {
  std::string lines;
  for (unsigned n = first; n < end; ++n) {
    lines += fmt::format(fmt::runtime(line), n, n + 100, n + 200) + "\n";
  }
  return lines;
}

TEST(Spill, GivesUpTheValueThatIsReadLast) {
  const Allocation run(R"(target gfx11
    limit vgprs=2
    bb0:
      %0:v1 = load
      %1:v1 = load
      %2:v1 = load
      store %2, %0
      store %0
      store %1
      exit)");
  EXPECT_EQ(run.counts.spills, 1);
  EXPECT_EQ(run.counts.reloads, 1);
}

TEST(Spill, KeepsSpillCodeOutOfALoop) {
  const Allocation run(R"(target gfx11
    limit vgprs=2
    bb0 -> bb1:
      %0:v1, %1:v1 = load
      jump
    bb1 -> bb1, bb2:
      use %1
      %2:v1 = load
      %3:s1 = compare %2
      branch %3
    bb2:
      store %0
      exit)");
  EXPECT_THAT(run.blocks_with(ir::Opcode::spill), ElementsAre(0));
  EXPECT_THAT(run.blocks_with(ir::Opcode::reload), ElementsAre(2));
}

TEST(Spill, StoresTheResultOfALoopOnlyAfterIt) {
  const Allocation run(R"(target gfx11
    limit vgprs=2
    bb0 -> bb1:
      jump
    bb1 -> bb1, bb2:
      %0:v1 = phi bb0: 0:v1, bb1: %1
      %1:v1, %2:s1 = add %0
      branch %2
    bb2:
      %3:v2 = load
      store %3
      store %1
      exit)");
  EXPECT_THAT(run.blocks_with(ir::Opcode::spill), ElementsAre(2));
}

TEST(Spill, RecomputesAConstant) {
  const Allocation run(R"(target gfx11
    limit vgprs=2
    bb0:
      %0:v1 = copy 0x1234:v1
      %1:v2 = load %0
      store %1
      store %0
      exit)");
  EXPECT_EQ(run.took("recompute"), 1);
  EXPECT_EQ(run.usage().slots, 0);
}

TEST(Spill, GivesUpAConstantBeforeAValueThatIsReadLater) {
  const Allocation run(R"(target gfx11
    limit vgprs=2
    options no-rematerialise no-propagate
    bb0:
      %0:v1 = copy 0x1234:v1
      %1:v1 = load %0
      %2:v1 = load
      store %2
      store %0
      store %1
      exit)");
  EXPECT_EQ(run.took("recompute"), 1);
  EXPECT_EQ(run.counts.spills, 0);
}

TEST(Spill, GoesNoFurtherThanThePressureAsks) {
  // The bound keeps three more SGPRs free, for the alignment of %50.
  const std::string body = "bb0:\n%50:s4 = load\nuse %50\n" + repeated(0, 14, "%{0}:s1 = load") +
                           repeated(0, 14, "use %{0}") + "exit";
  EXPECT_EQ(Allocation("target gfx11\nlimit sgprs=8\n" + body).counts.spills, 6);
  EXPECT_EQ(
      Allocation("target gfx11\nlimit sgprs=8\noptions force-compaction\n" + body).counts.spills,
      9);
}

TEST(Spill, StoresOnlyTheLiveLanesOfAVector) {
  const Allocation run(R"(target gfx11
    limit vgprs=4
    bb0:
      %0:v4 = load
      %1:v4 = load
      store %1
      store %0[4:8]
      exit)");
  EXPECT_EQ(run.counts.spills, 1);
}

TEST(Spill, SharesSlots) {
  const Allocation run("target gfx11\nlimit vgprs=1\nbb0:\n" +
                       repeated(0, 10, "%{0}:v1 = load\n%{1}:v1 = load\nuse %{1}\nuse %{0}") +
                       "exit");
  EXPECT_EQ(run.counts.spills, 10);
  EXPECT_EQ(run.usage().slots, 1);
}

TEST(Spill, PutsScalarsInLanes) {
  const Allocation run("target gfx11 wave32\nlimit sgprs=4 vgprs=2\nbb0:\n" +
                       repeated(0, 50, "%{0}:s1 = load") + repeated(0, 50, "use %{0}") + "exit");
  EXPECT_EQ(run.took("scalar_spill"), 46);
  EXPECT_EQ(run.usage().slots, 0);
  EXPECT_EQ(run.usage().registers.vgprs, 2);
}

TEST(Spill, KeepsLanesAndLinearValuesNextToTheOtherVgprs) {
  const Allocation run("target gfx11\nlimit sgprs=4 vgprs=200\nbb0:\n%50:v2, %51:lv1 = load\n" +
                       repeated(0, 20, "%{0}:s1 = load") + repeated(0, 20, "use %{0}") +
                       "use %50, %51\nexit");
  EXPECT_EQ(run.usage().registers.vgprs, 4);
}

// Slots take SGPRs, which pushes scalars into lanes, which take a VGPR in turn.
TEST(Spill, BudgetsWhatSpillingItselfNeeds) {
  const Allocation run("target gfx8\nlimit sgprs=12 vgprs=4\nbb0:\n" +
                       repeated(0, 14, "%{0}:s1, %{1}:v1 = load") +
                       repeated(0, 14, "use %{0}, %{1}") + "exit");
  EXPECT_GT(run.took("scalar_spill"), 0);
  EXPECT_GT(run.took("vector_spill"), 0);
  EXPECT_EQ(run.usage().frame, ir::sgpr(8));
}

TEST(Spill, SendsMorePhisThanRegistersThroughMemory) {
  std::string phis;
  for (unsigned n = 0; n < 8; ++n) {
    phis += fmt::format("%{}:v1 = phi bb0: %{}, bb1: %{}\n", n + 100, n, (n + 1) % 8 + 100);
  }
  const Allocation run("target gfx11\nlimit vgprs=2\nbb0 -> bb1:\n" +
                       repeated(0, 8, "%{0}:v1 = load") + "jump\nbb1 -> bb1, bb2:\n" + phis +
                       "%300:s1 = compare\nbranch %300\nbb2:\n" + repeated(0, 8, "use %{1}") +
                       "exit");
  EXPECT_EQ(run.took("memory_phi"), 6);
}

TEST(Spill, PhisInMemoryShareTheSlotOfTheirOperands) {
  const Allocation run(R"(target gfx11
    limit vgprs=1
    bb0 -> bb1, bb2:
      %0:v1 = load
      %1:v1 = load
      %2:s1 = compare
      branch %2
    bb1 -> bb3:
      %3:v1 = add %0
      %4:v1 = add %1
      jump
    bb2 -> bb3:
      jump
    bb3:
      %5:v1 = phi bb1: %3, bb2: %0
      %6:v1 = phi bb1: %4, bb2: %1
      store %5
      store %6
      exit)");
  EXPECT_EQ(run.took("shared_slot"), 1);
  EXPECT_EQ(run.took("memory_phi"), 0);
  EXPECT_THAT(run.blocks_with(ir::Opcode::spill), ::testing::Each(::testing::Lt(2)));
  EXPECT_EQ(std::ranges::count(run.blocks_with(ir::Opcode::reload), 3), 1);
}

TEST(Spill, RefusesAnInstructionThatCannotFit) {
  const Allocation run(R"(target gfx11
    limit vgprs=4
    bb0:
      %0:v3 = load
      %1:v3 = load
      store %0, %1
      exit)");
  EXPECT_EQ(run.outcome.status, alloc::Status::does_not_fit);
  EXPECT_EQ(run.outcome.instruction, 2);
  EXPECT_EQ(run.outcome.needed, 6);
  EXPECT_EQ(run.outcome.available, 4);
}

} // namespace
} // namespace regproof::testing
