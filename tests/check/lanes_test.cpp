#include "tests/check/pair.h"

namespace regproof::verifier::test {
namespace {

/// %1 waits for the else side while the then side runs, and %2 for the merge while the else side
/// does.
Pair divergent_if() {
  return {R"(
bb0 -> bb1, bb2 logical bb1, bb4:
  #0 %0:s2, %1:v1 = def
  #1 lanes_end
  #2 %10:s2, %11:bool, exec = mask_save %0, exec
  #3 branch %11
bb1 -> bb3 logical bb6:
  #4 lanes_begin
  #5 %2:v1 = then
  #6 %3:lv1 = wide
  #7 lanes_end
  #8 jump
bb2 -> bb3 logical none:
  #9 jump
bb3 -> bb4, bb5 logical none:
  #10 exec, %12:bool = mask_andn2 %10, exec
  #11 branch %12
bb4 -> bb6:
  #12 lanes_begin
  #13 %4:v1 = else %1
  #14 lanes_end
  #15 jump
bb5 -> bb6 logical none:
  #16 jump
bb6:
  #17 %5:v1 = phi bb1: %2, bb4: %4
  #18 exec = copy %10
  #19 lanes_begin
  #20 %6:lv1 = wide
  #21 use %5
  #22 exit)",
          R"(
bb0 -> bb1, bb2 logical bb1, bb4:
  #0 s[0:1], v0 = def
  #1 lanes_end
  #2 s[2:3], scc, exec = mask_save s[0:1], exec
  #3 branch scc
bb1 -> bb3 logical bb6:
  #4 lanes_begin
  #5 v0 = then
  #6 lv7 = wide
  #7 lanes_end
  #8 jump
bb2 -> bb3 logical none:
  #9 jump
bb3 -> bb4, bb5 logical none:
  #10 exec, scc = mask_andn2 s[2:3], exec
  #11 branch scc
bb4 -> bb6:
  #12 lanes_begin
  #13 v1 = else v0
  #14 lanes_end
  #15 jump
bb5 -> bb6 logical none:
  #16 jump
bb6:
  #17 v1 = phi bb1: v0, bb4: v1
  #18 exec = copy s[2:3]
  #19 lanes_begin
  #20 lv0 = wide
  #21 use v1
  #22 exit)"};
}

TEST(Lanes, AWholeWaveWriteDestroysWhatWaitsForSleepingLanes) {
  const Pair pair = divergent_if();
  pair.rejects({"v0 = then", "v2 = then", "bb1: v0", "bb1: v2", "lv7", "lv0"},
               "interference/sleeping-lanes", {"#6 lv0 = wide", "bb0 -> bb4", "%1"});
  pair.rejects({"#16", "v1.lane0 = spill s0\n #16"}, "interference/sleeping-lanes", {"bb1 -> bb6"});
  pair.accepts({"#16", "v0.lane0 = spill s0\n #16"});
  pair.rejects({"#20 lv0", "#20 lv1"}, "interference/whole-wave");
}

TEST(Lanes, ScalarsFollowTheLinearGraph) {
  divergent_if().rejects({"#9", "s2 = copy 0\n #9"}, "interference/overwritten/scalar", {"bb2"});
}

TEST(Lanes, VectorCopiesStayInPerLaneCode) {
  const Pair pair = divergent_if();
  pair.accepts({"#20", "v2 = copy v1\n #20", "use v1", "use v2"});
  pair.rejects({"#18", "v2 = copy v1\n #18", "use v1", "use v2"}, "flow/outside-lanes");
  pair.rejects({"#18", "v2 = v_mov v1\n #18", "use v1", "use v2"}, "copy/outside-lanes");
  pair.rejects({"#9", "v0 = v_mov 0:v1\n #9"}, "copy/sleeping-lanes");
  pair.rejects({"#12", "v0 = phi bb0: v0\n #12"}, "form/divergent-phi");
}

TEST(Lanes, ExecMustBeWhatTheInputMakesIt) {
  const Pair pair = divergent_if();
  pair.rejects({"#18 exec = copy s[2:3]", ""}, "flow/wrong-mask", {"#19 lanes_begin"});
  pair.rejects({"exec = copy s[2:3]", "exec = copy s[0:1]"}, "flow/wrong-mask");
  pair.rejects(
      {"#21", "s[4:5], exec = copy exec, s[0:1]\n v2 = copy v1\n exec = copy s[4:5]\n #21"},
      "flow/wrong-mask", {"v2 = copy v1"});
}

Pair divergent_loop() {
  return {R"(
bb0 -> bb1:
  #0 %0:s2 = copy exec
  #1 %9:s1 = def
  #2 jump
bb1 -> bb2, bb3 logical bb2, bb4:
  #3 exec = phi bb0: %0, bb4: %3
  #4 lanes_begin
  #5 %1:s1, %2:s2 = next
  #6 %4:v1, %5:v1 = copy %1, %9
  #7 lanes_end
  #8 branch 1
bb2 -> bb3 logical bb5:
  #9 jump
bb3 -> bb4, bb5 logical none:
  #10 %3:s2 = mask_andn2 exec, %2
  #11 branch 1
bb4 -> bb1:
  #12 jump
bb5:
  #13 exec = copy %0
  #14 lanes_begin
  #15 use %4, %5
  #16 exit)",
          R"(
bb0 -> bb1:
  #0 s[0:1] = copy exec
  #1 s9 = def
  #2 jump
bb1 -> bb2, bb3 logical bb2, bb4:
  #3 exec = phi bb0: exec, bb4: s[2:3]
  #4 lanes_begin
  #5 s4, s[2:3] = next
  #6 v0, v1 = copy s4, s9
  #7 lanes_end
  #8 branch 1
bb2 -> bb3 logical bb5:
  #9 jump
bb3 -> bb4, bb5 logical none:
  #10 s[2:3] = mask_andn2 exec, s[2:3]
  #11 branch 1
bb4 -> bb1:
  #12 jump
bb5:
  #13 exec = copy s[0:1]
  #14 lanes_begin
  #15 use v0, v1
  #16 exit)"};
}

TEST(Lanes, LanesThatLeaveALoopKeepTheScalarOfTheirOwnTrip) {
  const Pair pair = divergent_loop();
  pair.accepts({"#15", "v1 = copy s9\n #15"});
  pair.rejects({"#15", "v0 = copy s4\n #15"}, "flow/left-behind");
}

TEST(Lanes, OnlyTheLowByteOfABoolIsLeftBehind) {
  const Pair pair(R"(
bb0 -> bb1:
  #0 jump
bb1 -> bb2, bb3 logical bb2, bb4:
  #1 %0:bool = phi bb0: 0, bb2: %2
  #2 lanes_begin
  #3 %1:v1 = copy %0
  #4 %2:bool, %3:s1 = next
  #5 lanes_end
  #6 %4:s1, exec = cond
  #7 branch %4
bb2 -> bb1:
  #8 jump
bb3 -> bb4 logical none:
  #9 jump
bb4:
  #10 exec = restore
  #11 lanes_begin
  #12 use %1
  #13 exit)",
                  R"(
bb0 -> bb1:
     s4 = copy 0
  #0 jump
bb1 -> bb2, bb3 logical bb2, bb4:
  #2 lanes_begin
     v1 = copy s4
  #4 s5, s6 = next
  #5 lanes_end
  #6 s7, exec = cond
  #7 branch s7
bb2 -> bb1:
     s4 = copy s5
  #8 jump
bb3 -> bb4 logical none:
  #9 jump
bb4:
  #10 exec = restore
  #11 lanes_begin
  #12 use v1
  #13 exit)");
  pair.accepts({"#12", "v1.b1+3 = copy s4.b1+3\n #12"});
  pair.rejects({"#12", "v1.b0 = copy s4.b0\n #12"}, "flow/left-behind");
  pair.rejects({"#12", "v1.b1 = copy s4.b0\n #12"}, "flow/");
  pair.rejects({"#12", "v1.b1 = copy s6.b1\n #12"}, "flow/");
}

TEST(Lanes, AScalarIsLeftBehindByAnyLoopAroundItsCopy) {
  // The outer loop is divergent, and the inner one, bb6, is uniform.
  const Pair pair(R"(
bb0 -> bb1:
  #0 %0:s2 = copy exec
  #1 %9:s1 = def
  #2 jump
bb1 -> bb6:
  #3 exec = phi bb0: %0, bb4: %3
  #4 lanes_begin
  #5 %1:s1, %2:s2 = next
  #6 jump
bb6 -> bb6, bb7:
  #7 %6:s1 = inner
  #8 %4:v1, %5:v1, %7:v1 = copy %1, %9, %6
  #9 branch %6
bb7 -> bb2, bb3 logical bb2, bb4:
  #10 lanes_end
  #11 branch 1
bb2 -> bb3 logical bb5:
  #12 jump
bb3 -> bb4, bb5 logical none:
  #13 %3:s2 = mask_andn2 exec, %2
  #14 branch 1
bb4 -> bb1:
  #15 jump
bb5:
  #16 exec = copy %0
  #17 lanes_begin
  #18 use %4, %5, %7
  #19 exit)",
                  R"(
bb0 -> bb1:
  #0 s[0:1] = copy exec
  #1 s9 = def
  #2 jump
bb1 -> bb6:
  #3 exec = phi bb0: exec, bb4: s[2:3]
  #4 lanes_begin
  #5 s4, s[2:3] = next
  #6 jump
bb6 -> bb6, bb7:
  #7 s5 = inner
  #8 v0, v1, v2 = copy s4, s9, s5
  #9 branch s5
bb7 -> bb2, bb3 logical bb2, bb4:
  #10 lanes_end
  #11 branch 1
bb2 -> bb3 logical bb5:
  #12 jump
bb3 -> bb4, bb5 logical none:
  #13 s[2:3] = mask_andn2 exec, s[2:3]
  #14 branch 1
bb4 -> bb1:
  #15 jump
bb5:
  #16 exec = copy s[0:1]
  #17 lanes_begin
  #18 use v0, v1, v2
  #19 exit)");
  pair.accepts({"#10", "v0, v2 = copy s4, s5\n #10"});
  pair.accepts({"#18", "v1 = copy s9\n #18"});
  pair.rejects({"#18", "v0 = copy s4\n #18"}, "flow/left-behind");
  pair.rejects({"#18", "v2 = copy s5\n #18"}, "flow/left-behind");
}

TEST(Lanes, LanesThatLeaveALoopSleepThroughItsLaterTrips) {
  const Pair pair = divergent_loop();
  pair.rejects({"#5", "v0.lane0 = spill s9\n #5"}, "interference/sleeping-lanes", {"bb2 -> bb5"});
  pair.accepts({"#2", "v0.lane0 = spill s9\n #2"});
}

TEST(Lanes, ExecPhis) {
  const Pair pair = divergent_loop();
  pair.accepts({"#3 exec = phi bb0: exec, bb4: s[2:3]", "", "#12", "exec = s_mov s[2:3]\n #12"});
  pair.rejects({"#3 exec = phi bb0: exec, bb4: s[2:3]", ""}, "flow/wrong-mask", {"bb4 -> bb1"});
}

} // namespace
} // namespace regproof::verifier::test
