#include "tests/alloc/allocation.h"

#include <fmt/core.h>

namespace regproof::testing {
namespace {

TEST(Assign, ReusesTheRegisterOfADyingOperand) {
  const Allocation run(R"(target gfx9
    limit vgprs=1
    bb0:
      %0:v1 = load
      %1:v1 = add %0, %0
      store %1
      exit)");
  EXPECT_EQ(run.moves(), 0);
  EXPECT_EQ(run.usage().registers.vgprs, 1);
}

TEST(Assign, KeepsALongLivedValueOutOfTheWayOfALaterVector) {
  const Allocation run(R"(target gfx9
    limit vgprs=4
    options no-recolour
    bb0:
      %0:v1 = load
      %1:v1 = load
      store %0
      %2:v3 = load
      store %2, %1
      exit)");
  EXPECT_EQ(run.moves(), 0);
}

TEST(Assign, SavesSccOnceForBothArmsOfABranch) {
  const Allocation run(R"(target gfx9
    bb0 -> bb1, bb2:
      %0:bool{fixed=scc} = compare
      branch %0{fixed=scc}
    bb1 -> bb3:
      %1:s1, %2:bool{fixed=scc} = add
      jump
    bb2 -> bb3:
      %3:s1, %4:bool{fixed=scc} = add
      jump
    bb3:
      use %0
      exit)");
  EXPECT_EQ(run.moves(), 1);
}

TEST(Assign, KeepsResultsOffLateOperandsAndOperandsOffEarlyResults) {
  for (const char* line : {"%1:v1 = add %0{late}", "%1:v1{early} = add %0"}) {
    const Allocation run(std::string("target gfx9\nbb0:\n%0:v1 = load\n") + line +
                         "\nstore %1\nexit");
    EXPECT_EQ(run.usage().registers.vgprs, 2) << line;
  }
}

TEST(Assign, SwapsForFixedOperandsInAFullFile) {
  const Allocation run(R"(target gfx9
    limit vgprs=2
    bb0:
      %0:v1{fixed=v0}, %1:v1{fixed=v1} = start
      call %0{fixed=v1}, %1{fixed=v0}
      exit)");
  EXPECT_EQ(run.moves(), 2);
  EXPECT_EQ(run.counts.spills, 0);
}

TEST(Assign, CopiesOneValueToTwoFixedPlaces) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:s1{fixed=s0} = start
      call %0{fixed=s0}, %0{fixed=m0}, %0{fixed=s5}
      exit)");
  EXPECT_EQ(run.moves(), 2);
}

TEST(Assign, LeavesAValueInM0ForItsNextReader) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:s1{fixed=s0} = start
      interp %0{fixed=m0}
      interp %0{fixed=m0}
      exit)");
  EXPECT_EQ(run.moves(), 1);
}

TEST(Assign, SavesSccAroundAnotherWriter) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:bool{fixed=scc} = compare
      %1:s1, %2:bool{fixed=scc} = add
      select %1, %0{fixed=scc}
      exit)");
  EXPECT_EQ(run.moves(), 2);
  EXPECT_EQ(run.took("scc_eviction"), 1);
}

TEST(Assign, CopiesATiedOperandThatLivesOn) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v1 = load
      %1:v1{tied=0} = accumulate %0
      store %0, %1
      exit)");
  EXPECT_EQ(run.moves(), 1);
}

TEST(Assign, EvictsTheCheapestWindowForAVector) {
  const Allocation run(R"(target gfx9
    limit vgprs=6
    bb0:
      %0:v2{fixed=v[1:2]}, %1:v1{fixed=v4} = start
      %2:v3 = load
      store %0, %1, %2
      exit)");
  EXPECT_EQ(run.moves(), 1);
  EXPECT_EQ(run.took("eviction"), 1);
  EXPECT_EQ(run.took("compaction"), 0);
}

TEST(Assign, EvictsOneValueToBuildAVectorOverThreeSources) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v1{fixed=v0}, %1:v1{fixed=v1}, %2:v1{fixed=v2}, %3:v1{fixed=v3} = start
      %4:v4 = create %0, %1, %2, 0:v1
      store %4, %3
      exit)");
  EXPECT_EQ(run.took("eviction"), 1);
  EXPECT_EQ(run.moves(), 1);
}

TEST(Assign, LeavesHolesThatVectorsCanUse) {
  const Allocation run(R"(target gfx9
    limit vgprs=12
    bb0:
      %0:v1 = load
      %1:v4 = load
      %2:v1 = load
      %3:v4 = load
      use %0, %2
      %4:v4 = load
      store %1, %3, %4
      exit)");
  EXPECT_EQ(run.moves(), 0);
}

TEST(Assign, KeepsVccClearForTheValueThatMustHaveIt) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:s2{prefer=vcc} = v_cmp
      %1:s2{prefer=vcc} = v_cmp
      v_cndmask %1{fixed=vcc}
      use %0
      exit)");
  EXPECT_EQ(run.moves(), 0);
  EXPECT_EQ(run.counts.vcc_met, 1);
}

TEST(Assign, PacksNarrowValuesWhereTheirWritersAllow) {
  const auto with_writes = [](const std::string& writes) {
    return Allocation("target gfx10\nlimit vgprs=1\noptions no-spill\nbb0:\n%0:v2b = load\n"
                      "%1:v2b{offsets=0,2 writes=" +
                      writes +
                      "} = load\n"
                      "store %0{offsets=0,2}, %1{offsets=0,2}\nexit");
  };
  EXPECT_EQ(with_writes("2").moves(), 0);
  EXPECT_EQ(with_writes("4").outcome.status, alloc::Status::does_not_fit);
}

TEST(Assign, PicksTheFormThatBuildsAVectorInPlace) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v2b = load
      %1:v2b = convert form sdwa {offsets=0,2 writes=2}
      %2:v1 = create %0, %1
      store %2
      exit)");
  EXPECT_EQ(run.moves(), 0);
  EXPECT_EQ(run.took("other_form"), 1);
}

TEST(Assign, LoadsALiteralOnlyWhenNoFormHoldsIt) {
  const auto with_vcc = [](const std::string& holder) {
    return Allocation("target gfx9\nbb0:\n%0:s2{fixed=" + holder +
                      "}, %1:v1 = start\n"
                      "%2:s2 = compare 0x12345{reg}, %1 form vopc {fixed=vcc}, {}, {}\n"
                      "use %0, %2\nexit");
  };
  EXPECT_EQ(with_vcc("s[0:1]").counts.const_dwords, 0);
  EXPECT_EQ(with_vcc("vcc").counts.const_dwords, 1);
}

TEST(Assign, MeetsSoftPreferences) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v1, %1:v1, %2:v1 = start
      %3:v1{prefer=2} = fma %0, %1, %2
      %4:s2{prefer=vcc} = compare %3
      use %4
      exit)");
  EXPECT_EQ(run.counts.accumulator_met, 1);
  EXPECT_EQ(run.counts.vcc_met, 1);
}

TEST(Assign, GivesTheDeadLanesOfAVectorToOtherValues) {
  const Allocation run(R"(target gfx9
    limit vgprs=4
    options no-spill
    bb0:
      %0:v4 = load
      %1:v1, %2:v1 = load %0[4:12]
      store %0[0:4], %0[12:16], %1, %2
      exit)");
  EXPECT_EQ(run.moves(), 0);
}

TEST(Assign, RestoresOnTheBackEdgeWhatALoopMoved) {
  const Allocation run(R"(target gfx9
    bb0 -> bb1:
      %0:v1{fixed=v0} = start
      jump
    bb1 -> bb1, bb2:
      v0 = call
      %1:bool{fixed=scc} = compare
      branch %1{fixed=scc}
    bb2:
      store %0
      exit)");
  EXPECT_GE(run.took("edge_move"), 1);
}

TEST(Assign, ClearsTheLinearRegionBeforeLanesFallAsleep) {
  const Allocation run(R"(target gfx9
    limit vgprs=3
    bb0 -> bb1, bb2 logical bb1, bb3:
      %0:v1{fixed=v2}, %1:s2 = start
      lanes_end
      %2:s2, %3:bool{fixed=scc}, exec = mask_save %1, exec
      branch exec
    bb1 -> bb2 logical bb5:
      %4:lv1 = reduce
      use %4
      jump
    bb2 -> bb3, bb4 logical none:
      exec, %5:bool{fixed=scc} = mask_andn2 %2, exec
      branch exec
    bb3 -> bb4 logical bb5:
      jump
    bb4 -> bb5 logical none:
      jump
    bb5:
      exec = copy %2
      lanes_begin
      store %0
      exit)");
  EXPECT_EQ(run.took("region_resize"), 1);
  EXPECT_EQ(run.moves(), 1);
}

TEST(Assign, LendsTheLinearRegionWhileItIsEmpty) {
  const Allocation run(R"(target gfx9
    limit vgprs=2
    options no-spill
    bb0:
      %0:v2 = load
      %1:v1 = sum %0
      %2:lv1 = reduce %1
      use %2
      %3:v2 = load
      store %3
      exit)");
  EXPECT_EQ(run.usage().registers.vgprs, 2);
}

TEST(Assign, GrowsTheFileBeforeItSpills) {
  const Allocation run(R"(target gfx9
    bb0:
      %0:v1 = load
      call %0{fixed=v40}
      exit)");
  EXPECT_GE(run.took("file_growth"), 1);
  EXPECT_EQ(run.usage().registers.vgprs, 41);
}

TEST(Assign, TakesTheSlowPathsOnRequest) {
  const std::string body = "\nbb0:\n%0:v1, %1:v1 = start\n%2:v1 = add %0\nstore %0, %1, %2\nexit";
  EXPECT_EQ(Allocation("target gfx9" + body).moves(), 0);
  EXPECT_GE(Allocation("target gfx9\noptions force-eviction" + body).took("eviction"), 1);
  EXPECT_GE(Allocation("target gfx9\noptions force-compaction" + body).took("compaction"), 1);
  EXPECT_GE(Allocation("target gfx9\noptions force-growth" + body).took("file_growth"), 1);
}

TEST(Assign, ForcedGrowthSkipsTheFilesThatTheDemandRulesOut) {
  std::string definitions;
  std::string uses;
  for (unsigned value = 0; value < 50; ++value) {
    definitions += "%" + std::to_string(value) + ":v4 = load\n";
    uses += "store %" + std::to_string(value) + "\n";
  }
  const Allocation run("target gfx9\noptions force-growth\nbb0:\n" + definitions + uses + "exit");
  EXPECT_EQ(run.took("file_growth"), 1);
  EXPECT_EQ(run.usage().registers.vgprs, 200);
}

TEST(Assign, RefusesLiveSetsThatGrowWithTheSquareOfTheProgram) {
  constexpr unsigned kCount = 20'000;
  std::string text = "target gfx9\nbb0 -> bb1:\n";
  std::string uses;
  for (unsigned k = 0; k < kCount; ++k) {
    text += fmt::format("%{}:v1 = load\n", k);
    uses += fmt::format("store %{}\n", k);
  }
  for (unsigned k = 1; k < kCount; ++k) {
    text += fmt::format("jump\nbb{} -> bb{}:\n", k, k + 1);
  }
  const ir::Program program =
      ir::parse_program(fmt::format("regproof 1\n{}jump\nbb{}:\n{}exit", text, kCount, uses));
  EXPECT_EQ(alloc::Allocator().allocate(program).status, alloc::Status::too_large);
}

TEST(Assign, NamesTheUseThatItsDefinitionDoesNotDominate) {
  alloc::Allocator allocator;
  const alloc::Outcome outcome = allocator.allocate(ir::parse_program(R"(regproof 1
    target gfx9
    bb0 -> bb1, bb2:
      %0:s1 = start
      branch %0
    bb1 -> bb2:
      %7:v1 = load
      jump
    bb2:
      store %7
      exit)"));
  EXPECT_EQ(outcome.status, alloc::Status::invalid_input);
  EXPECT_EQ(outcome.instruction, 4);
  EXPECT_THAT(outcome.message, ::testing::HasSubstr("%7"));
}

} // namespace
} // namespace regproof::testing
