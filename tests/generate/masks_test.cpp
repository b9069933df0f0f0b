#include "tests/generate/validity.h"

namespace regproof::fuzz {
namespace {

/// A loop whose lanes break in the first arm of an if.
constexpr std::string_view kLoopWithBreak = R"(regproof 1
target gfx9
bb0 -> bb1:
  %entry:s2 = copy exec
  jump
bb1 -> bb2, bb4 logical bb2, bb5:
  %active:s2 = phi bb0: %entry, bb5: %left
  %c:s2 = compare
  lanes_end
  %old:s2, %f:bool, exec = mask_save %c, exec
  branch %f
bb2 -> bb4, bb3 logical bb6:
  lanes_end
  %rest:s2, %any:bool = mask_andn2 %active, exec
  branch %any
bb3 -> bb6 logical none:
  jump
bb4 -> bb5 logical none:
  %left:s2 = phi bb1: %active, bb2: %rest
  exec = mask_andn2 %old, exec
  jump
bb5 -> bb1:
  jump
bb6:
  exec = copy %entry
  lanes_begin
  exit
)";

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

std::string fault_after(std::string_view from, std::string_view to) {
  std::string text(kLoopWithBreak);
  EXPECT_NE(text.find(from), std::string::npos) << from;
  replace_all(text, from, to);
  unsigned label = 0;
  for (const char* name : {"%entry", "%active", "%left", "%c", "%old", "%f", "%rest", "%any"}) {
    replace_all(text, name, "%" + std::to_string(label++));
  }
  const ir::Program program = ir::parse_program(text);
  EXPECT_TRUE(verifier::Checker().check_input(program).empty()) << text;
  Survey survey;
  survey.take(program);
  return std::string(find_mask_fault(program, survey).value_or(MaskFault{}).cause);
}

TEST(Masks, RightCodePasses) {
  EXPECT_EQ(fault_after("branch %f", "branch exec"), "");
}

TEST(Masks, AMissingRestoreIsFound) {
  EXPECT_EQ(fault_after("exec = copy %entry", "exec = copy exec"),
            "a lane may be inactive in its own code");
}

TEST(Masks, WakingEveryLaneIsFound) {
  EXPECT_EQ(fault_after("exec = copy %entry", "exec = copy -1:s2"), "a waiting lane may be active");
}

TEST(Masks, AMissingInversionIsFound) {
  EXPECT_NE(fault_after("exec = mask_andn2", "exec = mask_and"), "");
}

TEST(Masks, SkippingAnArmThatHasLanesIsFound) {
  EXPECT_NE(fault_after("branch %f", "branch %c[0:4]"), "");
}

TEST(Masks, LeavingALoopThatHasLanesIsFound) {
  EXPECT_NE(fault_after("bb2 -> bb4, bb3", "bb2 -> bb3, bb4"), "");
}

TEST(Masks, SleepingOnAnEdgeOfBothGraphsIsFound) {
  EXPECT_EQ(fault_after("bb4, bb3 logical bb6:\n  lanes_end\n"
                        "  %rest:s2, %any:bool = mask_andn2 %active, exec\n"
                        "  branch %any\nbb3 -> bb6 logical none:\n  jump\n",
                        "bb4, bb6 logical bb6:\n  lanes_end\n"
                        "  %rest:s2, %any:bool = mask_andn2 %active, exec\n  branch %any\n"),
            "a lane may sleep on an edge that is in both graphs");
}

TEST(Masks, AConditionThatStemsFromUndefIsFound) {
  EXPECT_EQ(fault_after("= compare", "= compare undef:v1"), "control flow may depend on undef");
}

} // namespace
} // namespace regproof::fuzz
