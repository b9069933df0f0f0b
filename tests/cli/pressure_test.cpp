#include "tests/cli/sandbox.h"

namespace regproof::test {
namespace {

class PressureCommand : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("p.rp", R"(regproof 1
target gfx9
bb0:
  %0:v32, %1:s2 = load
  %2:v2 = op %0[0:8]
  store %0[8:16], %1, %2
  exit
)");
  }
};

TEST_F(PressureCommand, ShowsEachInstructionThePeakAndTheOccupancy) {
  const Ran ran = run("regproof pressure p.rp");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, testing::HasSubstr("    2     4       2     4     #1 %2:v2 = op %0[0:8]\n"));
  EXPECT_THAT(ran.out, testing::HasSubstr("peak: 32 VGPRs in bb0, at #0 "));
  EXPECT_THAT(ran.out, testing::HasSubstr("occupancy: 8 waves"));
}

TEST_F(PressureCommand, GivesJsonUnderAChosenConvention) {
  const nlohmann::json json =
      run("regproof pressure --convention LLVM-downward p.rp --json").json();
  EXPECT_EQ(json["points"][1]["vgprs"], 6);
  EXPECT_EQ(json["points"][1]["vgprs_after"], 4);
  EXPECT_EQ(json["peak"]["sgprs"]["live"], nlohmann::json({"%1"}));
  EXPECT_EQ(json["peak"]["vgprs"]["line"], 4);
  EXPECT_FALSE(run("regproof pressure p.rp --summary --json").json().contains("points"));
}

TEST_F(PressureCommand, ReadsADumpAndRefusesAnInvalidProgram) {
  EXPECT_GT(
      run("regproof pressure --json " REGPROOF_SOURCE_DIR "/corpus/examples/scan.vega10.w64.aco")
          .json()["vgprs"],
      0);
  write("bad.rp", "regproof 1\ntarget gfx9\nbb0:\n  use %0\n  %0:v1 = load\n  exit\n");
  const Ran ran = run("regproof pressure bad.rp");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, testing::HasSubstr("bad.rp:4:"));
}

TEST_F(PressureCommand, ShowsMirAsItStands) {
  write("f.mir", R"(---
name: f
body: |
  bb.0:
    S_NOP 1, implicit-def undef %wide.sub1:vreg_128
  bb.1:
    S_NOP 2, implicit-def %wide.sub3:vreg_128, implicit-def $vgpr0
    S_NOP 3, implicit %wide
    S_ENDPGM 0
...
)");
  const Ran ran = run("regproof pressure f.mir --json");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ran.json()["peak"]["vgprs"]["live"], nlohmann::json({"%wide[4:8]", "%wide[12:16]"}));
  EXPECT_EQ(ran.json()["peak"]["vgprs"]["line"], 7);
  EXPECT_EQ(run("regproof pressure f.mir --shader 2").status, 2);
}

TEST_F(PressureCommand, AllocNamesTheInstructionThatCannotFit) {
  const Ran ran = run("regproof alloc p.rp --vgprs 8");
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.err, testing::HasSubstr("p.rp:4:3: #0 load needs 32 VGPRs"));
}

} // namespace
} // namespace regproof::test
