#include "tests/check/pair.h"

namespace regproof::verifier::test {
namespace {

std::string input_verdict(const std::string& body) {
  return Pair::report(Checker().check_input(ir::parse_program("regproof 1\ntarget gfx9\n" + body)));
}

TEST(InputForm, NeedsAnInputWithValidStructure) {
  EXPECT_EQ(input_verdict("bb0:\n %0:v1 = def\n exit"), "");
  EXPECT_THAT(input_verdict("bb0:\n %0:v1 = def\n"), testing::StartsWith("form/structure/input"));
  EXPECT_THAT(input_verdict("stage rewritten\nbb0:\n exit"), testing::StartsWith("form/stage"));
}

TEST(InputForm, EveryBlockIsReachable) {
  EXPECT_THAT(input_verdict("bb0:\n exit\nbb1:\n exit"),
              testing::StartsWith("form/unreachable/linear: bb1"));
  EXPECT_THAT(input_verdict("bb0 -> bb1 logical none:\n jump\nbb1 -> bb2:\n jump\nbb2:\n exit"),
              testing::StartsWith("form/unreachable/logical: bb1"));
}

TEST(InputForm, DominanceFollowsTheGraphOfTheBank) {
  const auto with = [](const std::string& type) {
    return input_verdict("bb0 -> bb1, bb2 logical bb1:\n branch 1\nbb1 -> bb3:\n %0:" + type +
                         " = def\n jump\nbb2 -> bb3 logical none:\n jump\nbb3:\n use %0\n exit");
  };
  EXPECT_EQ(with("v1"), "");
  EXPECT_THAT(with("s1"), testing::StartsWith("form/undominated-use/scalar: %0"));
  EXPECT_THAT(with("lv1"), testing::StartsWith("form/undominated-use/linear: %0"));
  EXPECT_THAT(input_verdict("bb0:\n use %0\n %0:v1 = def\n exit"),
              testing::StartsWith("form/undominated-use/vector"));
}

TEST(InputForm, AVectorPhiReadsItsScalarAtTheEndOfPerLaneCode) {
  const std::string tail = " jump\nbb1:\n %1:v1 = phi bb0: %0\n exit";
  EXPECT_EQ(input_verdict("bb0 -> bb1:\n %0:s1 = def\n lanes_end\n" + tail), "");
  EXPECT_THAT(input_verdict("bb0 -> bb1:\n lanes_end\n %0:s1 = def\n" + tail),
              testing::HasSubstr("the end of the per-lane code of bb0"));
}

Pair branching() {
  return {R"(
bb0 -> bb1, bb2:
  #0 %0:s1 = first
  #1 second %0
  #2 branch %0
bb1 -> bb2:
  #3 jump
bb2:
  #4 exit)",
          R"(
bb0 -> bb1, bb2:
  #0 s0 = first
  #1 second s0
  #2 branch s0
bb1 -> bb2:
  #3 jump
bb2:
  #4 exit)"};
}

TEST(OutputForm, HeaderAndStructure) {
  const Pair pair = branching();
  pair.rejects({"gfx9", "gfx8"}, "form/target", {"gfx9", "gfx8"});
  pair.rejects({"stage assigned\nuses vgprs=8 sgprs=16", ""}, "form/stage/output");
  pair.rejects({"#4 exit", "#4 other"}, "form/structure/output");
}

TEST(OutputForm, KeepsEveryInstructionInOrder) {
  const Pair pair = branching();
  pair.rejects({"#1 second s0", ""}, "form/missing-instruction", {"#1 is missing"});
  pair.rejects({"#3 jump", "#1 second s0\n #3 jump"}, "form/misplaced-instruction");
  pair.rejects({"#3 jump", "#9 third\n #3 jump"}, "form/extra-instruction", {"no #9"});
  pair.rejects({"#3 jump", "second s0\n #3 jump"}, "form/extra-instruction");
  pair.rejects({"second", "third"}, "form/changed-instruction", {"another instruction"});
  pair.rejects({"second s0", "second s[0:1]"}, "form/changed-instruction", {"size"});
  pair.rejects({"second s0", "second s0 using=1"}, "form/changed-instruction", {"form"});
}

TEST(OutputForm, KeepsTheGraphsButMaySplitEdges) {
  const Pair pair = branching();
  pair.accepts({"bb1, bb2", "bb1, bb7", "\nbb2:", "\nbb7 -> bb2:\n jump\nbb2:"});
  pair.rejects({"bb1, bb2", "bb2, bb1"}, "form/edges", {"linear successors of bb0"});
  pair.rejects({"bb1 -> bb2:", "bb1 -> bb2 logical none:"}, "form/edges", {"logical"});
  pair.rejects({"bb1, bb2", "bb7, bb2", "bb1 ->", "bb7 ->"}, "form/missing-block", {"bb1"});
  pair.rejects({"\nbb2:", "\nbb7 -> bb2:\n jump\nbb2:"}, "form/new-block", {"bb7"});
  pair.rejects({"\nbb2:", "\nbb7 -> bb7:\n jump\nbb2:"}, "form/new-block", {"cannot be reached"});
}

} // namespace
} // namespace regproof::verifier::test
