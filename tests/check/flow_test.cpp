#include "tests/check/pair.h"

#include <fmt/core.h>

namespace regproof::verifier::test {
namespace {

Pair straight() {
  return {R"(
bb0 -> bb1:
  #0 jump
bb1:
  #1 %0:v1 = first
  #2 %1:v1 = second
  #3 use %0, %1, 7
  #4 exit)",
          R"(
bb0 -> bb1:
  #0 jump
bb1:
  #1 v0 = first
  #2 v1 = second
  #3 use v0, v1, 7
  #4 exit)"};
}

TEST(Flow, LooksPastAnEmptyEntryBlock) {
  const Finding finding = straight().rejects(
      {"use v0, v1", "use v1, v1"}, "flow/wrong-value/vector/opaque",
      {"bb1: #3 use v1, v1", "byte 0 of operand 0, at v1", "wanted:       byte 0 of %0, from #1",
       "found:        byte 0 of %1, from #2", "written by:   bb1: #2 v1 = second",
       "it is in:     v0"});
  EXPECT_EQ(finding.rule, Rule::flow);
  EXPECT_EQ(finding.kind, "wrong-value");
  EXPECT_EQ(finding.input_instruction, 3U);
  EXPECT_EQ(finding.output_instruction, 3U);
  EXPECT_EQ(finding.at, ir::vgpr(1));
}

TEST(Flow, UnwrittenUndefinedAndConstantBytes) {
  const Pair pair = straight();
  pair.rejects({"use v0", "use v5"}, "flow/unwritten");
  pair.rejects({"use v0", "use undef:v1"}, "flow/undefined");
  pair.accepts({"#3 use v0, v1, 7", "s0 = copy 7\n #3 use v0, v1, s0"});
  EXPECT_EQ(pair.rejects({"#3 use v0, v1, 7", "s0 = copy 0x107\n #3 use v0, v1, s0"},
                         "flow/wrong-constant")
                .at,
            ir::sgpr(0) + 1);
  pair.rejects({"v1, 7", "v1, 8"}, "flow/wrong-constant");
}

TEST(Interference, NamesBothValuesAndTheWrite) {
  straight().rejects({"v1 = second", "v0 = second", "use v0, v1", "use v0, v0"},
                     "interference/overwritten/vector/opaque",
                     {"destroyed by: bb1: #2 v0 = second", "it held:      byte 0 of %0",
                      "replaced by:  byte 0 of %1"});
  straight().rejects({"#3", "v0 = copy v1\n #3"}, "interference/overwritten/vector/copy");
}

TEST(Interference, Clobbers) {
  const Pair pair("bb0:\n #0 %0:s1 = def\n #1 s[2:3] = call\n #2 exit %0",
                  "bb0:\n #0 s1 = def\n #1 s[2:3] = call\n #2 exit s1");
  pair.rejects({"s1 = def", "s3 = def", "exit s1", "exit s3"}, "interference/clobbered");
  pair.rejects({"s[2:3] = call", "s[4:5] = call"}, "constraint/fixed");
}

TEST(Flow, CopiesAndVectorsMayDissolve) {
  const Pair pair(R"(
bb0:
  #0 %0:v2, %1:s1 = def
  #1 %2:v2b, %3:v1, %4:v2b = split %0
  #2 %5:v3 = create %4, %2, undef:v1, %1
  #3 %6:v3 = insert %5, 0x12:v1b offset=5
  #4 %7:v2b = extract %6 offset=2
  #5 use %6, %7, %3
  #6 exit)",
                  R"(
bb0:
  #0 v[0:1], s0 = def
     v2.h0, v2.h1, v3.b1, v4, v5 = copy v1.h1, v0.h0, 0x12:v1b, s0, v0.b2+4
  #5 use v[2:4], v0.h0, v5
  #6 exit)");
  pair.rejects({"v3.b1, v4", "v3.b2, v4"}, "flow/unwritten", {"byte 5 of operand 0"});
  pair.rejects({"v0.b2+4", "v0.b1+4"}, "flow/wrong-value", {"byte 2 of %0", "byte 1 of %0"});
}

Pair loop() {
  return {R"(
bb0 -> bb1:
  #0 %0:v1, %1:v1, %9:v1 = def
  #1 jump
bb1 -> bb1, bb2:
  #2 %2:v1 = phi bb0: %0, bb1: %3
  #3 %3:v1 = phi bb0: %1, bb1: %2
  #4 %4:v1 = phi bb0: %0, bb1: %3
  #5 %5:v1 = phi bb0: undef:v1, bb1: %6
  #6 %6:v1 = step %2, %4, %5, %9
  #7 branch 1
bb2:
  #8 use %3, %6
  #9 exit)",
          R"(
bb0 -> bb1:
  #0 v0, v1, v7 = def
  #1 jump
bb1 -> bb1, bb2:
  #2 v0 = phi bb0: v0, bb1: v1
  #3 v1 = phi bb0: v1, bb1: v0
  #6 v2 = step v0, v0, v2, v7
  #7 branch 1
bb2:
  #8 use v1, v2
  #9 exit)"};
}

TEST(Flow, PhisMayMergeSwapAndBeUndefinedOnSomePaths) {
  const Pair pair = loop();
  pair.rejects({"bb1: v0", "bb1: v1"}, "flow/wrong-value", {"byte 0 of %0", "byte 0 of %1"});
  pair.rejects({"v0, v2, v7", "v0, v3, v7"}, "flow/unwritten");
  pair.rejects({"v2 = step v0, v0, v2", "v7 = step v0, v0, v7", "use v1, v2", "use v1, v7"},
               "interference/overwritten", {"byte 0 of %9", "byte 0 of %6"});
}

TEST(Flow, TheValueOfTheLastTripIsStale) {
  loop().rejects({"#6", "v3 = copy v2\n #6", "use v1, v2", "use v1, v3"}, "flow/wrong-value",
                 {"depends on the path into bb1", "it is in:     v2"});
}

TEST(Flow, IrreducibleLoops) {
  const Pair pair(R"(
bb0 -> bb1, bb2:
  #0 %0:s1 = def
  #1 branch 1
bb1 -> bb2:
  #2 use %0
  #3 jump
bb2 -> bb1, bb3:
  #4 %1:s1 = other
  #5 branch %1
bb3:
  #6 exit)",
                  R"(
bb0 -> bb1, bb2:
  #0 s0 = def
  #1 branch 1
bb1 -> bb2:
  #2 use s0
  #3 jump
bb2 -> bb1, bb3:
  #4 s1 = other
  #5 branch s1
bb3:
  #6 exit)");
  pair.rejects({"s1 = other", "s0 = other", "branch s1", "branch s0"}, "interference/overwritten");
}

TEST(Flow, APhiMayLiveInASlotOrALane) {
  const Pair pair({.uses = "vgprs=8 sgprs=16 slots=2 frame=s15"}, R"(
bb0 -> bb1, bb2:
  #0 %0:v2b, %1:s1 = def
  #1 branch 1
bb1 -> bb2:
  #2 %2:v2b = other
  #3 jump
bb2:
  #4 %3:v2b = phi bb0: %0, bb1: %2
  #5 %4:s1 = phi bb0: %1, bb1: 3
  #6 use %3, %4
  #7 exit)",
                  R"(
bb0 -> bb1, bb2:
  #0 v0.h0, s0 = def
     slot1.h0 = spill v0.h0
     v7.lane2 = spill s0
  #1 branch 1
bb1 -> bb2:
  #2 v0.h0 = other
     slot1.h0 = spill v0.h0
     s1 = copy 3
     v7.lane2 = spill s1
  #3 jump
bb2:
     v1.h0 = reload slot1.h0
     s4 = reload v7.lane2
  #6 use v1.h0, s4
  #7 exit)");
  pair.rejects({"other\n     slot1", "other\n     slot0"}, "flow/wrong-value", {"bb1 -> bb2"});
  pair.rejects({"v1.h0 = reload", "v7.h0 = reload", "use v1", "use v7"}, "interference/spill-lane");
  pair.rejects({"lane2 = spill s1", "lane3 = spill s1"}, "flow/wrong-constant");
  pair.rejects({"v0.h0 = other\n     slot1.h0 = spill v0.h0",
                "v7.h0 = other\n v7.lane2 = spill s0\n slot1.h0 = spill v7.h0"},
               "interference/whole-wave");
}

TEST(Interference, EachWriteToAVgprDestroysTheLanesSpilledBeforeIt) {
  const Pair pair("bb0:\n #0 %0:s1, %1:v1 = def\n #1 use %0\n #2 exit", R"(
bb0:
  #0 s0, v7 = def
     v7.lane2 = spill s0
     s0 = reload v7.lane2
  #1 use s0
  #2 exit)");
  for (const std::string write :
       {"v7 = copy 0:v1\n", "v7.h0 = copy 0:v2b\n", "lv7 = copy 0:lv1\n"}) {
    pair.accepts({"v7.lane2 = spill", write + "v7.lane2 = spill"});
    pair.rejects({"s0 = reload", write + "s0 = reload"}, "interference/spill-lane");
    pair.rejects({"s0 = reload", write + "v7.lane3 = spill s0\n s0 = reload"}, "flow/spill-lane");
  }
}

TEST(Flow, OnlyABoolSurvivesInScc) {
  const Pair pair("bb0:\n #0 %0:bool, %1:s1 = def\n #1 use %0, %1\n #2 exit", R"(
bb0:
  #0 s0, s1 = def
     scc = copy s0
     s2 = copy scc
  #1 use s2, s1
  #2 exit)");
  pair.rejects({"#1", "scc = copy s1\n s1 = copy scc\n #1"}, "flow/not-boolean");
}

TEST(Flow, TheUpperBytesOfABoolAreZerosLikeAnyOther) {
  const Pair pair({.stage = "lowered"}, R"(
bb0:
  #0 %0:bool{fixed=scc}, %1:v1 = def
  #1 %2:v2 = create %0, 0:v1
  #2 use %2[0:2]{offsets=0,2}, %2[2:4]{offsets=0,2}, %2[4:6]{offsets=0,2}
  #3 exit)",
                  R"(
bb0:
  #0 scc, v1 = def
     v0 = v_mov scc
     v2 = v_mov v0
     v2.h1 = v_mov v0.h0
     v3 = v_mov 0
  #2 use v2.h1, v0.h1, v3.h0
  #3 exit)");
  pair.accepts({"v0.h1, v3.h0", "v3.h0, v0.h1"});
  pair.rejects({"use v2.h1", "use v0.h1"}, "copy/wrong-");
  pair.rejects({"v0.h1, v3.h0", "v2.h1, v3.h0"}, "copy/wrong-");
  pair.rejects({"v0.h1, v3.h0", "v0.h1, v0.h0"}, "copy/wrong-");
  pair.rejects({"v0.h1, v3.h0", "v1.h1, v3.h0"}, "flow/wrong-");
}

TEST(Flow, AVectorCopyOfAScalarIsUndefinedJustWhereThatIs) {
  const Pair pair(R"(
bb0:
  #0 %0:s1, %1:v1 = def
  #1 %2:s2 = create undef:s1, %0
  #2 %3:v2 = copy %2
  #3 use %3[0:4], %3[4:8], %3[2:6]
  #4 exit)",
                  R"(
bb0:
  #0 s0, v0 = def
     v2 = copy s0
     v3.h1 = copy v2.h0
  #3 use v0, v2, v3
  #4 exit)");
  pair.rejects({"use v0, v2", "use v0, v0"}, "flow/");
  pair.rejects({"v2, v3\n", "v2, v2\n"}, "flow/");
}

TEST(Flow, PureNamesakesOfDifferentTypesAreDifferentValues) {
  const Pair pair(R"(
bb0:
  #0 %0:s1 = def
  #1 %1:bool = f %0 pure
  #2 %2:s1 = f %0 pure
  #3 %3:s1 = f %0 pure
  #4 use %1, %2, %3
  #5 exit)",
                  R"(
bb0:
  #0 s0 = def
  #1 s1 = f s0
  #2 s2 = f s0
  #3 s3 = f s0
  #4 use s1, s2, s3
  #5 exit)");
  pair.accepts({"use s1, s2, s3", "use s1, s3, s2"});
  pair.rejects({"use s1, s2, s3", "use s2, s2, s3"}, "flow/");
  pair.rejects({"use s1, s2, s3", "use s1, s1, s3"}, "flow/");
}

TEST(Flow, CommutedOperandsSwapTogether) {
  const Pair pair("bb0:\n #0 %0:v1, %1:v1, %2:v1 = def\n #1 op %0, %1, %2 commute=0,1\n #2 exit",
                  "bb0:\n #0 v0, v1, v2 = def\n #1 op v0, v1, v2\n #2 exit");
  pair.accepts({"op v0, v1", "op v1, v0"});
  pair.rejects({"op v0, v1", "op v1, v1"}, "flow/wrong-value", {"operand 0"});
  pair.rejects({"op v0, v1, v2", "op v0, v2, v1"}, "flow/wrong-value");
}

TEST(Flow, WhatOneOrderOfOperandsAssumedIsForgottenForTheOther) {
  // Claims about whole dwords and about single bytes are remembered in different places.
  for (const auto& [type, part] : {std::pair{"v1", ""}, {"v2b", ".h0"}}) {
    const Pair pair(fmt::format(R"(
bb0 -> bb1, bb2:
  #0 %0:{0} = def
  #1 branch 1
bb1 -> bb2:
  #2 %1:{0} = other
  #3 jump
bb2:
  #4 op %0, %0 commute=0,1
  #5 exit)",
                                type),
                    fmt::format(R"(
bb0 -> bb1, bb2:
  #0 v0{0} = def
     v1{0} = copy v0{0}
  #1 branch 1
bb1 -> bb2:
  #2 v2{0} = other
  #3 jump
bb2:
  #4 op v0{0}, v1{0}
  #5 exit)",
                                part));
    pair.rejects({"#2 v2", "#2 v0"}, "flow/wrong-value", {"bb1 -> bb2"});
    pair.rejects({"#2 v2", "#2 v1"}, "flow/wrong-value", {"bb1 -> bb2"});
  }
}

TEST(Flow, AValueCommutesWithAConstantOfAnotherBank) {
  const Pair pair("bb0:\n #0 %0:v1 = def\n #1 op 7, %0 commute=0,1\n #2 exit",
                  "bb0:\n #0 v0 = def\n #1 op v0, 7\n #2 exit");
  pair.rejects({"op v0, 7", "op 7, 7"}, "flow/wrong-value");
  pair.rejects({"#1 op v0, 7", "s0 = copy 7\n #1 op v0, s0"}, "constraint/bank");
}

TEST(Flow, PureInstructionsAreComparedByValue) {
  const Pair pair(R"(
bb0 -> bb1, bb2:
  #0 %0:s1 = def
  #1 %1:s1 = copy 5
  #2 %2:s1 = add %0, %1 pure commute=0,1
  #3 %3:s1 = add %0, 5 pure commute=0,1
  #4 %4:s1 = sub %0, 5 pure
  #5 branch 1
bb1 -> bb2:
  #6 jump
bb2:
  #7 use %2, %3
  #8 exit)",
                  R"(
bb0 -> bb1, bb2:
  #0 s0 = def
  #2 s1 = add s0, 5
  #5 branch 1
bb1 -> bb2:
     s1 = add 5, s0
  #6 jump
bb2:
  #7 use s1, s1
  #8 exit)");
  pair.accepts({"s1 = add 5, s0", "#2 s1 = add 5, s0"});
  pair.accepts({"#2 s1 = add s0, 5", "", "#7", "#3 s1 = add s0, 5\n #7"});
  pair.rejects({"#2 s1 = add s0, 5", "#2 s1 = add s0, 6"}, "flow/wrong-constant", {"#2"});
  pair.rejects({"add 5, s0", "add 6, s0"}, "interference/overwritten");
  pair.rejects({"add 5, s0", "sub s0, 5"}, "interference/overwritten");
  pair.rejects({"#2 s1 = add s0, 5", ""}, "flow/unwritten", {"bb0 -> bb2"});
}

TEST(Flow, AnUpdateLeavesEarlierCopiesBehind) {
  const Pair pair(R"(
bb0 -> bb1:
  #0 %0:lv1 = def
  #1 %1:lv1 = copy %0
  #2 jump
bb1 -> bb1, bb2:
  #3 reduce %0{update}
  #4 branch 1
bb2:
  #5 use %0, %1
  #6 exit)",
                  R"(
bb0 -> bb1:
  #0 lv0 = def
  #1 lv1 = copy lv0
  #2 jump
bb1 -> bb1, bb2:
  #3 reduce lv0
  #4 branch 1
bb2:
  #5 use lv0, lv1
  #6 exit)");
  pair.rejects({"use lv0", "use lv1"}, "flow/wrong-value", {"as updated by #3"});
  pair.rejects({"use lv0, lv1", "use lv0, lv0"}, "flow/wrong-value", {"it is in:     v1"});
  pair.rejects({"#3", "lv0 = copy lv1\n #3"}, "interference/overwritten/linear");
  pair.rejects({"#5", "v1 = copy 0:v1\n #5"}, "interference/active-lanes-only");
}

TEST(Flow, VirtualRegistersMayBeRedefinedInPart) {
  const Pair pair({.stage = "rewritten", .uses = ""},
                  "bb0:\n #0 %0:v1{fixed=v3} = a\n #1 %1:v1 = b\n #2 %2:v2 = create %0, %1\n #3 "
                  "use %2, %1\n #4 exit",
                  R"(
bb0:
  #0 %2[0:4]:v2 = a
  #1 %2[4:8]:v2 = b
  #3 use %2, %2[4:8]
  #4 exit)");
  pair.rejects({"#1 %2[4:8]", "#1 %2[0:4]"}, "interference/overwritten", {"%2 of the output"});
  pair.rejects({"%2, %2[4:8]", "%2, %2[0:4]"}, "flow/wrong-value");
}

} // namespace
} // namespace regproof::verifier::test
