#include "tests/mir/support.h"
#include "verifier/mir/undefined_inserts.h"

namespace regproof::test {
namespace {

using testing::StartsWith;

TEST(MirJudge, FollowsLanesThroughTuples) {
  const MirPair pair("S_NOP 1, implicit-def %0:vreg_64, implicit-def %1:vgpr_32|"
                     "%2:vreg_96 = REG_SEQUENCE %1, %subreg.sub2, %0.sub1, %subreg.sub0|"
                     "%3:vreg_96 = INSERT_SUBREG %2, %0.sub0, %subreg.sub2|"
                     "S_NOP 2, implicit %3|S_NOP 3, implicit %2.sub2|S_ENDPGM 0",
                     "S_NOP 1, implicit-def $vgpr0_vgpr1, implicit-def $vgpr4|"
                     "$vgpr3 = COPY $vgpr0, implicit-def $vgpr1_vgpr2_vgpr3|"
                     "$vgpr4 = KILL $vgpr0|"
                     "S_NOP 2, implicit $vgpr1_vgpr2_vgpr3, implicit-def $vgpr5|"
                     "S_NOP 3, implicit $vgpr4|S_ENDPGM 0");
  EXPECT_THAT(pair.with("COPY $vgpr0", "COPY $vgpr4"), kWrongValue);
  EXPECT_THAT(pair.with("COPY $vgpr0", "COPY undef $vgpr0"), kWrongValue);
  EXPECT_THAT(pair.with("KILL $vgpr0", "IMPLICIT_DEF"), kWrongValue);
  EXPECT_THAT(pair.with("3, implicit $vgpr4", "3, implicit undef $vgpr4"), kWrongValue);
  EXPECT_EQ(pair.with("S_NOP 3, implicit $vgpr4", ""), "form/missing-instruction");
  EXPECT_EQ(pair.with("S_NOP 3", "S_NOP 9"), "form/extra-instruction");
  EXPECT_EQ(pair.with("S_NOP 3, implicit $vgpr4", "S_NOP 3"), "form/changed-instruction");
}

TEST(MirJudge, AnUndefDefLosesTheOtherLanes) {
  const MirPair pair("S_NOP 1, implicit-def %0:vreg_64|S_NOP 2, implicit %0|S_ENDPGM 0",
                     "S_NOP 1, implicit-def %0:vreg_64|undef %1.sub0:vreg_64 = COPY %0.sub0|"
                     "%1.sub1 = COPY %0.sub1|S_NOP 2, implicit %1|S_ENDPGM 0");
  EXPECT_THAT(pair.with("%1.sub1 =", "undef %1.sub1 ="), kWrongValue);
  EXPECT_EQ(pair.with("|%1.sub1 = COPY %0.sub1", " {|internal %1.sub1 = COPY %0.sub1|}"), "");
  EXPECT_THAT(pair.with("|%1.sub1 = COPY %0.sub1", " {|%1.sub1 = COPY %0.sub0|}"), kWrongValue);
}

TEST(MirUndefinedInserts, AreTiedToWhatCopiesReach) {
  const auto ties = [](std::string_view insertion, const std::string& name) {
    const std::string text = mir_file(
        "S_NOP 1, implicit-def %0:vreg_64, implicit-def %1:vgpr_32|%2:vgpr_32 = IMPLICIT_DEF|" +
        std::string(insertion) + "|%4:vgpr_32 = COPY %3.sub0|S_ENDPGM 0");
    return is_tied_to_undefined_insert(
        read_function(mir::find_functions(text).front(), mir::Subset::any), std::array{name});
  };
  for (const char* insertion : {"%3:vreg_64 = INSERT_SUBREG %0, undef %1, %subreg.sub1",
                                "%3:vreg_64 = INSERT_SUBREG %0, %2, %subreg.sub1",
                                "%3:vreg_64 = COPY %0|%3.sub1 = COPY undef %1"}) {
    EXPECT_TRUE(ties(insertion, "0")) << insertion;
    EXPECT_TRUE(ties(insertion, "4")) << insertion;
    EXPECT_FALSE(ties(insertion, "1")) << insertion;
  }
  EXPECT_FALSE(ties("%3:vreg_64 = INSERT_SUBREG %0, %1, %subreg.sub1", "4"));
  EXPECT_FALSE(ties("undef %3.sub1:vreg_64 = COPY undef %1", "4"));
}

TEST(MirJudge, MatchesBlocksByShapeAndBranchesByMeaning) {
  const MirPair pair(
      "bb.0:|S_NOP 0, implicit-def %a:vgpr_32, implicit-def %b:vgpr_32|"
      "bb.7.loop:|%x:vgpr_32 = PHI %a, %bb.0, %y, %bb.7, %a, %bb.9|"
      "%y:vgpr_32 = PHI %b, %bb.0, %x, %bb.7, %a, %bb.9|"
      "S_NOP 0, implicit-def $scc, implicit %x|S_CBRANCH_SCC1 %bb.7.loop, implicit $scc|"
      "bb.8:|S_ENDPGM 0, implicit %y|bb.9:|S_BRANCH %bb.7",
      "bb.0:|S_NOP 0, implicit-def $vgpr0, implicit-def $vgpr1|"
      "bb.1:|S_NOP 0, implicit-def $scc, implicit $vgpr0|S_CBRANCH_SCC0 %bb.2, implicit $scc|"
      "bb.3:|$vgpr2 = COPY $vgpr0|$vgpr0_vgpr1 = COPY $vgpr1_vgpr2|S_BRANCH %bb.1|"
      "bb.2:|S_ENDPGM 0, implicit $vgpr1");
  EXPECT_THAT(pair.with("$vgpr2 = COPY $vgpr0", ""), kWrongValue);
  EXPECT_THAT(pair.with("0, implicit $vgpr1", "0, implicit $vgpr0"), kWrongValue);
  EXPECT_THAT(pair.with("SCC0", "SCC1"), StartsWith("form/"));
  EXPECT_THAT(pair.with("S_BRANCH %bb.1", ""), StartsWith("form/"));
}

TEST(MirJudge, TakesInputsThatAreNotInSsaForm) {
  const MirPair pair("bb.0:|liveins: $vgpr0_vgpr1|"
                     "%0:vreg_64 = COPY $vgpr0_vgpr1|"
                     "bb.1:|S_NOP 1, implicit %0|%0.sub1 = V_MOV_B32_e32 42, implicit $exec|"
                     "S_NOP 2, implicit-def $scc|S_CBRANCH_SCC1 %bb.1, implicit $scc|"
                     "bb.2:|S_NOP 3, implicit $vgpr0|S_ENDPGM 0",
                     "bb.0:|bb.1:|S_NOP 1, implicit $vgpr0_vgpr1|"
                     "$vgpr1 = V_MOV_B32_e32 42, implicit $exec|"
                     "S_NOP 2, implicit-def $scc|S_CBRANCH_SCC1 %bb.1, implicit $scc|"
                     "bb.2:|S_NOP 3, implicit $vgpr0|S_ENDPGM 0");
  EXPECT_THAT(pair.with("42", "41"), kWrongValue);
  EXPECT_THAT(pair.with("bb.0:", "bb.0:|$vgpr1 = V_MOV_B32_e32 42"), kWrongValue);
}

TEST(MirJudge, TakesALoopAroundTheEntry) {
  const MirPair pair("bb.0:|liveins: $sgpr0|S_NOP 1, implicit $sgpr0, implicit-def %0:sreg_32|"
                     "$sgpr0 = COPY %0|S_BRANCH %bb.0",
                     "bb.0:|S_NOP 1, implicit $sgpr0, implicit-def $sgpr1|"
                     "$sgpr0 = COPY $sgpr1|S_BRANCH %bb.0");
  EXPECT_THAT(pair.with("$sgpr0 = COPY $sgpr1", ""), kWrongValue);
}

TEST(MirJudge, TakesFixedOperandsThatOverlapAndBranchesOnVcc) {
  const std::string_view body =
      "bb.0:|$vgpr0 = V_MOV_B32_e32 1|$vgpr1 = V_MOV_B32_e32 2|"
      "S_NOP 1, implicit $vgpr1, implicit $vgpr0_vgpr1, implicit-def $vcc, implicit-def $scc|"
      "S_CBRANCH_VCCZ %bb.2, implicit $vcc|bb.1:|S_NOP 2|bb.2:|S_ENDPGM 0";
  const MirPair pair(body, body);
  EXPECT_THAT(pair.with("e32 2", "e32 1"), kWrongValue);
  EXPECT_THAT(pair.with("|S_CBRANCH", "|$vcc_hi = S_MOV_B32 0|S_CBRANCH"), kWrongValue);
}

TEST(MirJudge, KeepsConstraints) {
  const MirPair pair("S_NOP 1, implicit-def %0:vgpr_32, implicit-def %9:sreg_64|"
                     "S_NOP 2, implicit-def %1:vgpr_32, implicit %0(tied-def 1)|"
                     "%2:vreg_64 = REG_SEQUENCE %1, %subreg.sub0|"
                     "S_NOP 3, implicit-def early-clobber %3:vgpr_32, implicit %2|"
                     "S_NOP 4, implicit-def $vgpr2|S_ENDPGM 0",
                     "S_NOP 1, implicit-def $vgpr0, implicit-def $sgpr0_sgpr1|$vgpr3 = COPY $vgpr0|"
                     "S_NOP 2, implicit-def $vgpr0, implicit $vgpr0(tied-def 1)|"
                     "S_NOP 3, implicit-def early-clobber $vgpr1, implicit $vgpr0_vgpr1|"
                     "S_NOP 4, implicit-def $vgpr2|S_ENDPGM 0",
                     R"("amdgpu-num-vgpr"="4")");
  EXPECT_THAT(pair.with("$vgpr0(tied", "$vgpr3(tied"), StartsWith("constraint/tied"));
  EXPECT_THAT(pair.with("clobber $vgpr1", "clobber $vgpr0"),
              StartsWith("constraint/early-clobber"));
  EXPECT_THAT(pair.with("def $vgpr2", "def $vgpr3"), StartsWith("constraint/fixed"));
  EXPECT_THAT(pair.with("$sgpr0_sgpr1", "$sgpr1_sgpr2"), StartsWith("constraint/alignment"));
  EXPECT_THAT(pair.with("$sgpr0_sgpr1", "$vgpr2_vgpr3"), StartsWith("constraint/bank"));
  EXPECT_THAT(pair.with("$vgpr3 =", "$vgpr4 ="), StartsWith("constraint/out-of-bounds"));
}

TEST(MirJudge, FollowsSpills) {
  const MirPair pair(
      "S_NOP 1, implicit-def %0:vreg_64, implicit-def %1:sreg_32, implicit-def %2:sreg_32|"
      "S_NOP 2, implicit %0, implicit %1, implicit %2|S_ENDPGM 0",
      "S_NOP 1, implicit-def $vgpr0_vgpr1, implicit-def $sgpr0, implicit-def $sgpr1|"
      "SI_SPILL_V64_SAVE $vgpr0_vgpr1, %stack.0, $sgpr32, 0, implicit $exec :: (store (s64))|"
      "SI_SPILL_S32_SAVE $sgpr1, %stack.1, implicit $exec, implicit $sp_reg|"
      "$vgpr0 = SI_SPILL_S32_TO_VGPR $sgpr0, 3, undef $vgpr0|"
      "$sgpr8_sgpr9 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit-def dead $scc|"
      "$vgpr1 = COPY $vgpr0|$exec = S_MOV_B64 killed $sgpr8_sgpr9|"
      "SI_SPILL_WWM_V32_SAVE $vgpr1, %stack.2, $sgpr32, 0|"
      "$vgpr2 = SI_SPILL_WWM_V32_RESTORE %stack.2, $sgpr32, 0|"
      "$sgpr4 = SI_RESTORE_S32_FROM_VGPR $vgpr2, 3|$sgpr5 = SI_SPILL_S32_RESTORE %stack.1|"
      "$vgpr2_vgpr3 = SI_SPILL_V64_RESTORE %stack.0, $sgpr32, 0|"
      "S_NOP 2, implicit $vgpr2_vgpr3, implicit $sgpr4, implicit $sgpr5|S_ENDPGM 0");
  EXPECT_THAT(pair.with("RESTORE %stack.0", "RESTORE %stack.3"), kWrongValue);
  EXPECT_THAT(pair.with("RESTORE %stack.1", "RESTORE %stack.3"), kWrongValue);
  EXPECT_THAT(pair.with("$vgpr2, 3", "$vgpr2, 2"), kWrongValue);
  EXPECT_THAT(pair.with("WWM_V32_SAVE", "V32_SAVE"), kWrongValue);
  EXPECT_THAT(pair.with("|$sgpr4 =", "|$vgpr2 = V_MOV_B32_e32 0|$sgpr4 ="), kWrongValue);
  EXPECT_THAT(pair.with("$exec = S_MOV_B64 killed $sgpr8_sgpr9", ""), "flow/wrong-exec");
}

TEST(MirJudge, FollowsTheSpillLanesOfAVirtualRegister) {
  const std::string branch = "S_NOP 2, implicit-def $scc|S_CBRANCH_SCC1 %bb.1, implicit $scc|";
  const MirPair pair(
      "bb.0:|S_NOP 1, implicit-def %0:sreg_32|S_BRANCH %bb.2|"
      "bb.1:|S_NOP 3, implicit %0|bb.2:|" +
          branch + "bb.3:|S_ENDPGM 0",
      "bb.0:|S_NOP 1, implicit-def $sgpr0|S_BRANCH %bb.4|"
      "bb.1:|$sgpr1 = SI_RESTORE_S32_FROM_VGPR %0, 0|S_NOP 3, implicit $sgpr1|"
      "bb.2:|" +
          branch +
          "bb.3:|S_ENDPGM 0|"
          "bb.4:|%0:vgpr_32 = SI_SPILL_S32_TO_VGPR $sgpr0, 0, undef %0|S_BRANCH %bb.2");
  EXPECT_THAT(pair.with("bb.1:|", "bb.1:|%0 = IMPLICIT_DEF|"), kWrongValue);
}

TEST(MirJudge, ComparesConstantsAndArithmeticByValue) {
  const MirPair pair(
      "S_NOP 1, implicit-def %1:vgpr_32, implicit-def %2:vgpr_32|"
      "%0:vreg_64 = V_MOV_B64_PSEUDO 4294967336, implicit $exec|"
      "%3:vgpr_32 = nofpexcept V_FMAC_F32_e32 %0.sub0, %1, %2, implicit $mode, implicit $exec|"
      "%4:sreg_32 = S_MOV_B32 -1|%5:sreg_64 = REG_SEQUENCE %4, %subreg.sub0, %4, %subreg.sub1|"
      "S_NOP 2, implicit %3, implicit %5|S_ENDPGM 0",
      "S_NOP 1, implicit-def $vgpr1, implicit-def $vgpr2|$vgpr0 = V_MOV_B32_e32 40|"
      "$vgpr2 = V_FMAMK_F32 $vgpr1, 40, $vgpr2|$sgpr0_sgpr1 = S_MOV_B64_IMM_PSEUDO -1|"
      "S_NOP 2, implicit $vgpr2, implicit $sgpr0_sgpr1|S_ENDPGM 0");
  const std::string_view folded = "V_FMAMK_F32 $vgpr1, 40, $vgpr2";
  EXPECT_EQ(pair.with(folded, "V_FMA_F32_e64 0, $vgpr0, 0, $vgpr1, 0, $vgpr2, 0, 0"), "");
  EXPECT_EQ(pair.with(folded, "V_FMAC_F32_e32 $vgpr1, $vgpr0, $vgpr2"), "");
  EXPECT_THAT(pair.with(folded, "V_FMAMK_F32 $vgpr1, 1, $vgpr2"), kWrongValue);
  EXPECT_THAT(pair.with(folded, "V_FMAAK_F32 $vgpr1, $vgpr2, 40"), kWrongValue);
  EXPECT_THAT(pair.with("PSEUDO -1", "PSEUDO 4294967295"), kWrongValue);
  EXPECT_THAT(pair.with("V_FMAMK", "V_MADMK"), kWrongValue);
}

TEST(MirJudge, FollowsHalvesAndAgprs) {
  const MirPair halves("S_NOP 1, implicit-def %0:vgpr_32, implicit-def %1:vgpr_16|"
                       "%2:vgpr_32 = INSERT_SUBREG %0, %1, %subreg.hi16|"
                       "S_NOP 2, implicit %2, implicit undef %3:vgpr_16|S_ENDPGM 0",
                       "S_NOP 1, implicit-def $vgpr0, implicit-def $vgpr1_hi16|"
                       "$vgpr1_lo16 = COPY $vgpr0_lo16|"
                       "S_NOP 2, implicit $vgpr1, implicit undef $vgpr0_lo16|S_ENDPGM 0",
                       "", {ir::Generation::gfx11});
  EXPECT_THAT(halves.with("COPY $vgpr0_lo16", "COPY $vgpr0_hi16"), kWrongValue);

  const MirPair agprs("S_NOP 1, implicit-def %0:areg_64_align2, implicit-def $agpr7|"
                      "%1:vgpr_32 = COPY %0.sub1|S_NOP 2, implicit %1|S_ENDPGM 0",
                      "S_NOP 1, implicit-def $agpr0_agpr1, implicit-def $agpr7|"
                      "$vgpr0 = COPY $agpr1|S_NOP 2, implicit $vgpr0|S_ENDPGM 0",
                      "", {ir::Generation::gfx90a});
  EXPECT_THAT(agprs.with("COPY $agpr1", "COPY $vgpr1"), kWrongValue);
  EXPECT_THAT(agprs.with("$agpr0_agpr1", "$agpr1_agpr2"), StartsWith("constraint/alignment"));
  EXPECT_THAT(agprs.with("$agpr7", "$agpr6"), StartsWith("constraint/fixed"));
}

} // namespace
} // namespace regproof::test
