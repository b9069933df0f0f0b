#include "fuzz/formats/rp/generate.h"
#include "tests/alloc/allocation.h"

namespace regproof::testing {
namespace {

/// `%0` is moved out of scc, and back for a first reader.
constexpr std::string_view kRestored = R"(
      %0:bool{fixed=scc} = compare
      %1:s1, %2:bool{fixed=scc} = add
      %3:s1 = select %0{fixed=scc}
)";

Allocation after_restore(std::string_view successors, std::string_view rest) {
  return Allocation("target gfx9\nbb0" + std::string(successors) + ":" + std::string(kRestored) +
                    std::string(rest));
}

TEST(RedundantMoves, SccIsNotRestoredWhileItStillHoldsTheValue) {
  const std::string rest = "select %0{fixed=scc}\nuse %0{avoid=scc}\nexit";
  const Allocation run = after_restore("", rest);
  EXPECT_EQ(run.moves(), 2);
  EXPECT_EQ(run.took("erase_redundant"), 1);
  const Allocation kept("target gfx9\noptions no-erase-redundant\nbb0:" + std::string(kRestored) +
                        rest);
  EXPECT_EQ(kept.moves(), 3);
}

TEST(RedundantMoves, ContentsReachAMergeOnlyIfEveryArmKeepsThem) {
  const auto moves_with = [](const std::string& in_arm) {
    return after_restore(" -> bb1, bb2", "branch %3\nbb1 -> bb3:\n" + in_arm +
                                             "jump\nbb2 -> bb3:\njump\nbb3:\n"
                                             "select %0{fixed=scc}\nuse %0{avoid=scc}\nexit")
        .moves();
  };
  EXPECT_EQ(moves_with(""), 2);
  EXPECT_EQ(moves_with("%4:bool{fixed=scc} = compare\n"), 3);
}

TEST(RedundantMoves, ContentsDoNotEnterALoopThatMayChangeThem) {
  const Allocation run(R"(target gfx9
    limit vgprs=1
    bb0 -> bb1:
      %0:v1 = copy 5:v1
      store %0
      jump
    bb1 -> bb1, bb2:
      %1:v1 = copy 5:v1
      %2:v1, %3:s1 = load %1
      branch %3
    bb2:
      exit)");
  EXPECT_EQ(run.counts.const_dwords, 2);
}

TEST(RedundantMoves, ADeadRegisterStillHoldsItsConstant) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v1 = copy 5:v1
      store %0
      %1:v1 = copy 5:v1
      store %1
      exit)");
  EXPECT_EQ(run.counts.const_dwords, 1);
}

TEST(Recolour, NeverAddsAMoveAndOftenSavesSome) {
  fuzz::Generator generator;
  unsigned improved = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    ir::Program program = generator.generate({.seed = seed, .size = 50});
    // It may leave fewer moves for the next pass to find redundant.
    program.header.options.set(ir::Option::no_erase_redundant);
    program.header.options.set(ir::Option::no_recolour);
    const Allocation scanned(program);
    program.header.options.set(ir::Option::no_recolour, false);
    const Allocation recoloured(program);
    ASSERT_EQ(recoloured.outcome.status, scanned.outcome.status);
    // On gfx7 either may have to start again with a spare VGPR.
    if (scanned.outcome && program.header.target.generation != ir::Generation::gfx7) {
      EXPECT_LE(recoloured.moves(), scanned.moves());
      EXPECT_EQ(recoloured.counts.spills, scanned.counts.spills);
      improved += recoloured.moves() < scanned.moves() ? 1U : 0U;
    }
  }
  EXPECT_GT(improved, 20);
}

TEST(Recolour, LeavesAnInstructionOnScalarsInsideItsPassage) {
  const Allocation run(R"(target gfx9
    limit vgprs=3
    bb0 -> bb1:
      %0:v1{fixed=v0}, %1:v1{fixed=v1}, %2:s1 = start
      %3:v2 = create %1, %0
      %4:v1 = sample %3
      lanes_end
      jump
    bb1:
      %5:s1{tied=0 early} = add %2
      lanes_begin
      %6:v3 = create %4, %0, %1
      store %6, %5
      exit)");
  EXPECT_LE(run.moves(), 3);
}

} // namespace
} // namespace regproof::testing
