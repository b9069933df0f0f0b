#include "alloc/allocator.h"
#include "alloc/ir/structure.h"
#include "alloc/ir/text.h"
#include "fuzz/formats/rp/generate.h"
#include "verifier/check/check.h"
#include "verifier/wave/wave.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace regproof::verifier {
namespace {

/// An input with a correct output. Each fault is an edit of that output.
class Execution {
public:
  /// Texts to find in the output, each followed by what replaces it.
  using Edits = std::vector<std::string>;

  Execution(const std::string& input, const std::string& output,
            const std::string& stage = "assigned", const std::string& target = "gfx9")
      : input_(ir::parse_program("regproof 1\ntarget " + target + "\n" + input)),
        output_("regproof 1\ntarget " + target + "\nstage " + stage + "\n" +
                (stage == "rewritten" ? "" : "uses vgprs=8 sgprs=16 slots=2\n") + output) {
    EXPECT_TRUE(Checker().check_input(input_).empty());
    accepts({});
  }

  void accepts(const Edits& edits) const { EXPECT_EQ(verdict(edits), ""); }
  void rejects(const Edits& edits, const std::vector<std::string>& phrases) const {
    const std::string text = verdict(edits);
    for (const std::string& phrase : phrases) {
      EXPECT_THAT(text, testing::HasSubstr(phrase)) << edits[1];
    }
  }

private:
  [[nodiscard]] std::string verdict(const Edits& edits) const {
    std::string text = output_;
    for (size_t i = 0; i < edits.size(); i += 2) {
      text.replace(text.find(edits[i]), edits[i].size(), edits[i + 1]);
    }
    const ir::Program output = ir::parse_program(text);
    if (const auto fault = ir::check_structure(output)) {
      return fault->message;
    }
    // Shared by all tests, so that anything left over from one program shows in the next.
    static Interpreter interpreter;
    const Findings findings = interpreter.run(input_, output, {.count = 32});
    return findings.empty() ? "" : findings[0].signature + ": " + findings[0].message;
  }

  ir::Program input_;
  std::string output_;
};

/// %1 waits for the else side while the then side runs, and %2 for the merge while the else side
/// does. Quoted names make the mask code opaque, as it is in an imported program.
Execution divergent_if(const std::string& quote) {
  const std::string save = quote + "mask_save" + quote;
  const std::string invert = quote + "mask_andn2" + quote;
  return {R"(
bb0 -> bb1, bb2 logical bb1, bb4:
  #0 %0:s2, %1:v1 = def
  #1 lanes_end
  #2 %10:s2, %11:bool, exec = )" +
              save + R"( %0, exec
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
  #10 exec, %12:bool = )" +
              invert + R"( %10, exec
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
  #21 use %5
  #22 exit)",
          R"(
bb0 -> bb1, bb2 logical bb1, bb4:
  #0 s[0:1], v0 = def
  #1 lanes_end
  #2 s[2:3], scc, exec = )" +
              save + R"( s[0:1], exec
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
  #10 exec, scc = )" +
              invert + R"( s[2:3], exec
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
  #21 use v1
  #22 exit)"};
}

TEST(Masks, AWholeWaveWriteDestroysASleepingLane) {
  for (const char* quote : {"", "\""}) {
    const Execution run = divergent_if(quote);
    const Execution::Edits moved{"v0 = then", "v2 = then", "bb1: v0", "bb1: v2", "lv7", "lv0"};
    run.rejects(moved, {"wave/wrong-value/vector", "output:       bb4: #13", "in lane",
                        "written by:   bb1: #6 lv0 = wide", "bb0 bb1 bb3 bb4"});
    run.rejects({"#16", "v1.lane0 = spill s0\n #16"}, {"#21", "written by:   bb5: v1.lane0"});
    run.accepts({"#16", "v0.lane0 = spill s0\n #16"});
    run.accepts({"#13 v1 = else v0", "#13 v0 = else v0", "bb4: v1", "bb4: v0"});
  }
}

TEST(Masks, ACopyUnderTheWrongMaskMissesLanes) {
  const Execution run = divergent_if("");
  run.accepts({"#21", "v2 = copy v1\n #21", "use v1", "use v2"});
  run.rejects({"#18", "v2 = copy v1\n #18", "use v1", "use v2"}, {"wave/wrong-value/vector"});
  run.accepts({"#1 ", "v3 = copy v0\n #1 ", "else v0", "else v3"});
  run.rejects({"#3 ", "v3 = copy v0\n #3 ", "else v0", "else v3"}, {"written by:   nothing"});
}

TEST(Masks, ExecMustBeTheInputs) {
  for (const char* quote : {"", "\""}) {
    divergent_if(quote).rejects({"#18 exec = copy s[2:3]", ""}, {"wave/wrong-mask", "#21"});
    divergent_if(quote).rejects({"#9", "s2 = copy 0\n #9"}, {"wave/wrong-value/scalar", "#10"});
  }
}

TEST(Masks, LanesThatLeaveALoopKeepTheScalarOfTheirOwnTrip) {
  const Execution run(R"(
bb0 -> bb1:
  #0 %0:s2 = copy exec
  #1 %9:s1 = def
  #2 jump
bb1 -> bb2 logical bb2, bb3:
  #3 %1:s1, %2:s2 = next
  #4 %4:v1, %5:v1 = copy %1, %9
  #5 lanes_end
  #6 %6:s2, %7:bool, exec = mask_save %2, exec
  #7 jump
bb2 -> bb3, bb4 logical bb4:
  #8 lanes_end
  #9 exec, %8:bool = mask_andn2 %6, exec
  #10 branch %8
bb3 -> bb1:
  #11 jump
bb4:
  #12 exec = copy %0
  #13 lanes_begin
  #14 use %4, %5
  #15 exit)",
                      R"(
bb0 -> bb1:
  #0 s[0:1] = copy exec
  #1 s9 = def
  #2 jump
bb1 -> bb2 logical bb2, bb3:
  #3 s4, s[2:3] = next
  #4 v0, v1 = copy s4, s9
  #5 lanes_end
  #6 s[2:3], scc, exec = mask_save s[2:3], exec
  #7 jump
bb2 -> bb3, bb4 logical bb4:
  #8 lanes_end
  #9 exec, scc = mask_andn2 s[2:3], exec
  #10 branch scc
bb3 -> bb1:
  #11 jump
bb4:
  #12 exec = copy s[0:1]
  #13 lanes_begin
  #14 use v0, v1
  #15 exit)");
  run.accepts({"#14", "v1 = copy s9\n #14"});
  run.rejects({"#14", "v0 = copy s4\n #14"}, {"wave/wrong-value/vector", "bb3 bb1"});
  run.rejects({"#3", "lv0 = copy 0:lv1\n #3"}, {"written by:   bb1: lv0 = copy"});
}

TEST(Masks, ALinearCopyCoversBothHalvesOfTheWave) {
  const Execution run("bb0:\n #0 %0:lv1, %1:v1 = def\n #1 use %0, %1\n #2 exit", R"(
bb0:
  #0 lv0, v2 = def
     v1 = v_mov v0
     exec = s_not exec
     v1 = v_mov v0 ; the others
     exec = s_not exec ; back
  #1 use lv1, v2
  #2 exit)",
                      "lowered");
  run.rejects({"v1 = v_mov v0 ; the others", ""}, {"wave/wrong-value/linear"});
  run.rejects({"exec = s_not exec ; back", ""}, {"wave/wrong-mask"});
  run.rejects({"exec = s_not exec\n", "exec_lo = s_not exec_lo\n", "exec = s_not exec ;",
               "exec_lo = s_not exec_lo ;"},
              {"wave/wrong-value/linear"});
}

TEST(Writes, LeaveJunkInEveryByteThatTheyMayDestroy) {
  const Execution run(R"(
bb0:
  #0 %0:v2b{offsets=0,2 writes=2}, %1:s1 = def
  #1 %2:v2b, s[2:3] = wide form narrow {writes=2}, {}
  #2 use %0{offsets=0,2}, %1, %2
  #3 exit)",
                      R"(
bb0:
  #0 v0.h1, s0 = def
  #1 v0.h0, s[2:3] = wide using=1
  #2 use v0.h1, s0, v0.h0
  #3 exit)");
  run.rejects({" using=1", ""}, {"operand 0", "written by:   bb0: #1"});
  run.rejects({"s0 = def", "s3 = def", "s0, v0", "s3, v0"}, {"operand 1"});
  run.accepts({"#2", "slot0.h0 = spill v0.h0\n v1.h0 = reload slot0.h0\n #2"});
  run.rejects({"#2", "slot0.h0 = spill v0.h0\n v0.h0 = reload slot0.h0\n #2"}, {"operand 0"});
}

TEST(Writes, EarlyResultsAndLateOperands) {
  const Execution run(
      "bb0:\n #0 %0:v1 = def\n #1 %1:v1{early} = a %0\n #2 %2:v1 = b %1{late}\n #3 exit",
      "bb0:\n #0 v0 = def\n #1 v1 = a v0\n #2 v0 = b v1\n #3 exit");
  run.rejects({"v0 = def", "v1 = def", "a v0", "a v1"}, {"output:       bb0: #1"});
  run.rejects({"v0 = b", "v1 = b"}, {"output:       bb0: #2"});
}

TEST(Writes, AnyResultMayMeetAnyOperandTooSoon) {
  for (const char* instruction :
       {"%2:v1{early}, %3:v1{early} = op %0, %1", "%2:v1, %3:v1 = op %0{late}, %1{late}"}) {
    SCOPED_TRACE(instruction);
    const Execution run(std::string("bb0:\n #0 %0:v1, %1:v1 = def\n #1 ") + instruction +
                            "\n #2 exit",
                        "bb0:\n #0 v0, v1 = def\n #1 v2, v3 = op v0, v1\n #2 exit");
    run.rejects({"v2, v3", "v0, v3"}, {"operand 0"});
    run.rejects({"v2, v3", "v1, v3"}, {"operand 1"});
    run.rejects({"v2, v3", "v2, v0"}, {"operand 0"});
    run.rejects({"v2, v3", "v2, v1"}, {"operand 1"});
  }
}

TEST(Writes, AnUpdateLeavesOtherCopiesBehind) {
  const Execution run(
      "bb0:\n #0 %0:lv1 = def\n #1 reduce %0{update}\n #2 use %0\n #3 exit",
      "bb0:\n #0 lv0 = def\n lv1 = copy lv0\n #1 reduce lv0\n #2 use lv0\n #3 exit");
  run.rejects({"use lv0", "use lv1"}, {"wave/wrong-value/linear"});
}

TEST(MachineCode, ScalarSwapsSetScc) {
  const Execution run(
      "bb0:\n #0 %0:s1, %1:s1, %2:bool{fixed=scc} = def\n #1 use %1, %0, %2\n #2 exit", R"(
bb0:
  #0 s0, s1, scc = def
     s2 = s_cselect 1, 0
     s0 = s_xor s0, s1
     s1 = s_xor s0, s1
     s0 = s_xor s0, s1
     scc = s_cmp_lg s2, 0
  #1 use s0, s1, scc
  #2 exit)",
      "lowered");
  run.accepts({"s_cselect 1, 0", "s_mov scc"});
  run.rejects({"s_cselect 1, 0", "s_cselect 0, 1"}, {"operand 2"});
  run.rejects({"scc = s_cmp_lg s2, 0", ""}, {"operand 2", "s_xor"});
  run.rejects({"s1 = s_xor s0, s1", ""}, {"operand 0"});
}

TEST(MachineCode, BytesLanesAndSlots) {
  const Execution run(
      "bb0:\n #0 %0:v2b, %1:v2b, %3:s1 = def\n #1 %2:v1 = create %0, %1\n #2 use %2, %3\n #3 exit",
      R"(
bb0:
  #0 v0.h0, v1.h0, s0 = def
     v7.lane31 = v_writelane s0
     v0 = v_perm v1, v0, 0x05040100
     slot1 = scratch_store v0
     v2 = scratch_load slot1
     s1 = v_readlane v7.lane31
  #2 use v2, s1
  #3 exit)",
      "lowered", "gfx11 wave32");
  const std::string perm = "v0 = v_perm v1, v0, 0x05040100";
  run.accepts({perm, "v0 = v_lshl v0, 16\n v0 = v_alignbyte v1, v0, 2"});
  run.accepts({perm, "v0 = v_and 0xffff, v0\n v1 = v_lshl v1, 16\n v0 = v_or v0, v1"});
  run.accepts({perm, "v0.h1 = v_swap v1.h0"});
  run.rejects({"0x05040100", "0x050c0100"}, {"byte 2 of operand 0", "found:        0x00"});
  run.rejects({"load slot1", "load slot0"}, {"operand 0"});
  run.rejects({"readlane v7.lane31", "readlane v7.lane30"}, {"operand 1"});
  run.accepts({"slot1 =", "v7 = v_xor v7, v0\n v7 = v_xor v7, v0\n slot1 ="});
  run.rejects({"slot1 =", "v7 = v_mov v0\n slot1 ="}, {"operand 1"});
}

TEST(Values, PairsAreReadBeforeTheyAreWritten) {
  const std::string input = "bb0:\n #0 %0:v1, %1:v1 = def\n #1 use %0, %1\n #2 exit";
  const Execution odd(input,
                      "bb0:\n #0 v0, v1 = def\n v[1:2] = v_mov v[0:1]\n #1 use v1, v2\n #2 exit",
                      "lowered", "gfx8");
  odd.rejects({"v[1:2] = v_mov v[0:1]", "v1 = v_mov v0\n v2 = v_mov v1"}, {"operand 1"});
  const Execution packed(
      input, "bb0:\n #0 v3, v0 = def\n v[0:1] = v_pk_mov v3, v0\n #1 use v0, v1\n #2 exit",
      "lowered", "gfx90a");
  packed.rejects({"v_pk_mov v3, v0", "v_pk_mov v3, v3"}, {"operand 1"});
}

TEST(Values, PureInstructionsAreFunctionsAndUndefinedBytesMatchAnything) {
  const Execution run(R"(
bb0 -> bb1, bb2:
  #0 %0:s1, %9:s1 = def
  #1 %1:s1 = copy 5
  #2 %2:s1 = add %0, %1 pure commute=0,1
  #3 %3:s1 = add %0, 5 pure commute=0,1
  #4 %4:s2 = create %0, undef:s1
  #5 branch %9
bb1 -> bb2:
  #6 jump
bb2:
  #7 use %2, %3, %4, %0, %9 commute=3,4
  #8 exit)",
                      R"(
bb0 -> bb1, bb9:
  #0 %0[0:4]:s2, %9:s1 = def
  #5 branch %9
bb1 -> bb2:
     %2:s1 = add 5, %0[0:4]
  #6 jump
bb9 -> bb2:
  #3 %2:s1 = add %0[0:4], 5
     jump
bb2:
  #7 use %2, %2, %0, %9, %0[0:4]
  #8 exit)",
                      "rewritten");
  run.rejects({"add 5,", "add 6,"}, {"operand 0", "bb0 bb1 bb2"});
  run.rejects({"#3 %2:s1 = add %0[0:4], 5", ""}, {"written by:   nothing", "bb0 bb2"});
  run.rejects({"%9, %0[0:4]\n", "%9, %9\n"}, {"wave/wrong-value/scalar"});
  run.rejects({"#7 use", "#1 use"}, {"wave/out-of-step"});
}

TEST(Paths, FollowConstantConditionsAndEndInEndlessLoops) {
  const Execution run(R"(
bb0 -> bb1, bb2:
  #0 %0:v1, %1:v1 = def
  #1 branch 1
bb1 -> bb1:
  #2 %2:v1 = phi bb0: %0, bb1: %3
  #3 %3:v1 = phi bb0: %1, bb1: %2
  #4 use %2
  #5 jump
bb2:
  #6 never %0
  #7 exit)",
                      R"(
bb0 -> bb1, bb2:
  #0 v0, v1 = def
  #1 branch 1
bb1 -> bb1:
  #2 v0 = phi bb0: v0, bb1: v1
  #3 v1 = phi bb0: v1, bb1: v0
  #4 use v0
  #5 jump
bb2:
  #6 never v0
  #7 exit)");
  run.accepts({"never v0", "never v1"});
  run.rejects({"bb1: v0", "bb1: v1"}, {"bb0 bb1 bb1 bb1"});
}

TEST(Paths, NoStageOfAGeneratedProgramIsRejected) {
  fuzz::Generator generator;
  alloc::Allocator allocator;
  Interpreter interpreter;
  uint64_t executed = 0;
  uint64_t instructions = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const ir::Program& input = generator.generate({.seed = seed});
    allocator.allocate(input, [&](std::string_view stage, const ir::Program& output) {
      for (const Finding& finding : interpreter.run(input, output, {.count = 4, .seed = seed})) {
        ADD_FAILURE() << "seed " << seed << ", " << stage << ": " << finding.message;
      }
      executed += interpreter.executed();
      instructions += 4 * input.instructions.size();
    });
  }
  EXPECT_GT(executed, instructions / 2);
}

TEST(Independence, OfTheStaticRulesOnlyTheFindingIsUsed) {
  unsigned files = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(REGPROOF_SOURCE_DIR "/verifier/wave")) {
    ++files;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      EXPECT_TRUE(!line.starts_with("#include \"verifier/check/") || line.ends_with("/finding.h\""))
          << entry.path() << ": " << line;
    }
  }
  EXPECT_GT(files, 5U);
}

} // namespace
} // namespace regproof::verifier
