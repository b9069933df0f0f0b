// What only a wave whose lanes differ can show.
#include "tests/mir/support.h"

namespace regproof::test {
namespace {

using testing::StartsWith;

constexpr std::string_view kIfThen =
    "bb.0:|S_NOP 1, implicit-def %0:vgpr_32, implicit-def %1:vgpr_32, implicit $exec|"
    "%2:sreg_64 = V_CMP_EQ_U32_e64 %0, %1, implicit $exec|"
    "%3:sreg_64 = SI_IF %2, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec|S_BRANCH "
    "%bb.1|"
    "bb.1:|S_NOP 2, implicit-def %4:vgpr_32, implicit %1, implicit $exec|"
    "bb.2:|%5:vgpr_32 = PHI %0, %bb.0, %4, %bb.1|"
    "SI_END_CF %3, implicit-def $exec, implicit-def $scc, implicit $exec|"
    "S_NOP 3, implicit %5, implicit %1, implicit $exec|S_ENDPGM 0";

constexpr std::string_view kIfThenAllocated =
    "bb.0:|S_NOP 1, implicit-def $vgpr0, implicit-def $vgpr1, implicit $exec|"
    "$vcc = V_CMP_EQ_U32_e64 $vgpr0, $vgpr1, implicit $exec|$vgpr3 = COPY $vgpr1|"
    "$sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec|"
    "S_CBRANCH_EXECZ %bb.2, implicit $exec|"
    "bb.1:|S_NOP 2, implicit-def $vgpr2, implicit $vgpr1, implicit $exec|$vgpr0 = COPY $vgpr2|"
    "bb.2:|$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc|$vgpr4 = COPY $vgpr3|"
    "S_NOP 3, implicit $vgpr0, implicit $vgpr4, implicit $exec|S_ENDPGM 0";

TEST(MirLanes, AMoveCountsOnlyForTheLanesThatAreOn) {
  const MirPair pair(kIfThen, kIfThenAllocated);
  EXPECT_EQ(pair.with("$vgpr0 = COPY $vgpr2", "$vgpr0 = WWM_COPY $vgpr2"), "flow/wrong-value");
  EXPECT_EQ(
      pair.with(
          "bb.2:|$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc|$vgpr4 = COPY $vgpr3",
          "bb.2:|$vgpr4 = COPY $vgpr3|$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc"),
      "flow/wrong-value");
  EXPECT_EQ(
      pair.with(
          "$vgpr0 = COPY $vgpr2|bb.2:|$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc",
          "bb.2:|$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc|$vgpr0 = COPY $vgpr2"),
      "flow/wrong-value");
  // The lanes that sleep keep theirs.
  EXPECT_EQ(pair.with("$vgpr0 = COPY $vgpr2",
                      "$vgpr0 = COPY $vgpr2|$vgpr3 = COPY $vgpr0|$vgpr3 = COPY $vgpr1"),
            "");
}

TEST(MirLanes, AMissedMoveIsFoundBehindAnother) {
  const auto shape_with = [](const std::string& moves) {
    const auto read = [](const std::string& text) {
      return read_function(mir::find_functions(text).front(), mir::Subset::any);
    };
    const std::string output =
        replaced(replaced(std::string(kIfThenAllocated), "|$vgpr4 = COPY $vgpr3", ""), "bb.2:|",
                 "bb.2:|" + moves);
    return judge(read(mir_file(kIfThen)), read(mir_file(output)),
                 {{.target = {ir::Generation::gfx9}}})
        .shape.name;
  };
  EXPECT_EQ(shape_with("$vgpr4 = COPY $vgpr3|"), "move-above-exec-restore");
  EXPECT_EQ(shape_with("$vgpr5 = COPY $vgpr3|$vgpr4 = COPY $vgpr5|"), "move-above-exec-restore");
  EXPECT_EQ(shape_with("$vgpr5 = COPY $vgpr6|$vgpr4 = COPY $vgpr5|"), "lost-value");
}

TEST(MirLanes, MasksAreComputedAndNotAssumed) {
  const MirPair pair(kIfThen, kIfThenAllocated);
  EXPECT_EQ(pair.with("S_OR_B64 $exec, $sgpr0_sgpr1", "S_OR_B64 $exec, $vcc"), "flow/wrong-exec");
  EXPECT_EQ(
      pair.with("$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc", "$exec = S_MOV_B64 -1"),
      "flow/wrong-exec");
  EXPECT_THAT(pair.with("bb.1:|", "bb.1:|$sgpr1 = S_MOV_B32 0|"), kWrongValue);
  EXPECT_THAT(pair.with("S_AND_SAVEEXEC", "S_OR_SAVEEXEC"), kWrongValue);
  EXPECT_EQ(pair.with("S_OR_B64 $exec, $sgpr0_sgpr1", "S_OR_B64 $exec, $sgpr8_sgpr9"),
            "flow/undefined-exec");
}

TEST(MirLanes, MaskLogicReadsBothDwordsOfAMask) {
  for (const std::string opcode :
       {"S_AND_B64", "S_OR_B64", "S_XOR_B64", "S_ANDN2_B64", "S_ORN2_B64"}) {
    SCOPED_TRACE(opcode);
    const MirPair pair("S_NOP 1, implicit-def %0:sreg_64, implicit-def %1:sreg_32|%2:sreg_64 = " +
                           opcode + " $exec, %0, implicit-def $scc|S_ENDPGM 0, implicit %2",
                       "S_NOP 1, implicit-def $sgpr0_sgpr1, implicit-def $sgpr2|$vcc = " + opcode +
                           " $exec, $sgpr0_sgpr1, implicit-def $scc|S_ENDPGM 0, implicit $vcc");
    EXPECT_THAT(pair.with("$vcc =", "$sgpr0 = COPY $sgpr2|$vcc ="), kWrongValue);
    EXPECT_THAT(pair.with("$vcc =", "$sgpr1 = COPY $sgpr2|$vcc ="), kWrongValue);
  }
}

TEST(MirLanes, SpilledSgprsGoOnlyWithACopyOfTheWholeWave) {
  const MirPair pair("S_NOP 1, implicit-def %0:sreg_32|S_ENDPGM 0, implicit %0",
                     "S_NOP 1, implicit-def $sgpr0|"
                     "$vgpr0 = SI_SPILL_S32_TO_VGPR $sgpr0, 3, undef $vgpr0|"
                     "$vgpr1 = WWM_COPY $vgpr0|"
                     "SI_SPILL_WWM_V32_SAVE $vgpr1, %stack.0, $sgpr32, 0|"
                     "$vgpr2 = SI_SPILL_WWM_V32_RESTORE %stack.0, $sgpr32, 0|"
                     "$vgpr3 = WWM_COPY $vgpr2|"
                     "$sgpr1 = SI_RESTORE_S32_FROM_VGPR $vgpr3, 3|S_ENDPGM 0, implicit $sgpr1");
  EXPECT_THAT(pair.with("WWM_COPY $vgpr0", "COPY $vgpr0"), kWrongValue);
  EXPECT_THAT(pair.with("WWM_V32_SAVE", "V32_SAVE"), kWrongValue);
  EXPECT_THAT(pair.with("WWM_V32_RESTORE", "V32_RESTORE"), kWrongValue);
  EXPECT_THAT(pair.with("WWM_COPY $vgpr2", "COPY $vgpr2"), kWrongValue);
}

TEST(MirLanes, ALaneKeepsWhatItHadWhenItLeftTheLoop) {
  const MirPair pair("bb.0:|%0:sreg_32 = S_MOV_B32 0|"
                     "bb.1:|%1:sreg_32 = PHI %0, %bb.0, %4, %bb.1|S_NOP 1, implicit-def "
                     "%2:vgpr_32, implicit $exec|"
                     "%3:sreg_32 = V_CMP_EQ_U32_e64 0, %2, implicit $exec|%4:sreg_32 = SI_IF_BREAK "
                     "%3, %1, implicit-def $scc|"
                     "SI_LOOP %4, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec|"
                     "bb.2:|SI_END_CF %4, implicit-def $exec, implicit-def $scc, implicit "
                     "$exec|S_NOP 2, implicit %2, implicit $exec|S_ENDPGM 0",
                     "bb.0:|$sgpr0 = S_MOV_B32 0|"
                     "bb.1:|S_NOP 1, implicit-def $vgpr0, implicit $exec|$vcc_lo = "
                     "V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec|"
                     "$vgpr1 = COPY $vgpr0|$sgpr0 = S_OR_B32 $vcc_lo, $sgpr0, implicit-def $scc|"
                     "$exec_lo = S_ANDN2_B32_term $exec_lo, $sgpr0, implicit-def "
                     "$scc|S_CBRANCH_EXECNZ %bb.1, implicit $exec|"
                     "bb.2:|$exec_lo = S_OR_B32 $exec_lo, $sgpr0, implicit-def $scc|S_NOP 2, "
                     "implicit $vgpr1, implicit $exec|S_ENDPGM 0",
                     "", {ir::Generation::gfx10_3, 32});
  EXPECT_THAT(pair.with("bb.1:|", "bb.1:|$vgpr1 = WWM_COPY $vgpr5|"), kWrongValue);
  EXPECT_THAT(pair.with("$sgpr0 = S_OR_B32 $vcc_lo, $sgpr0", "$sgpr0 = S_OR_B32 $vcc_lo, $vcc_lo"),
              kWrongValue);
  EXPECT_EQ(pair.with("bb.1:|", "bb.1:|$vgpr1 = COPY $vgpr5|"), "");
}

TEST(MirLanes, ReadingALaneThatIsOffHasARuleOfItsOwn) {
  const std::string narrow = "S_NOP 1, implicit-def $vcc|$sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $vcc, "
                             "implicit-def $exec, implicit-def $scc, implicit $exec|";
  const std::string read = "$sgpr0 = V_READLANE_B32 $vgpr0, 5|S_ENDPGM 0, implicit $sgpr0";
  const std::string constant = "$vgpr0 = V_MOV_B32_e32 7, implicit $exec|";
  const MirPair pair(constant + narrow + read, constant + narrow + read);
  verifier::RuleSet allowed;
  allowed.add(verifier::Rule::inactive_lane);
  EXPECT_THAT(pair.with(constant + narrow, narrow + constant), StartsWith("inactive-lane/"));
  EXPECT_EQ(pair.with(constant + narrow, narrow + constant, allowed), "");
  EXPECT_THAT(pair.with(constant + narrow, narrow, allowed), kWrongValue);
}

TEST(MirLanes, BelievesWhatFlagsClaim) {
  const MirPair pair(kIfThen, kIfThenAllocated);
  verifier::RuleSet allowed;
  allowed.add(verifier::Rule::wrong_claim);
  for (const auto& [from, to] : std::initializer_list<std::pair<const char*, const char*>>{
           {"$vgpr3 = COPY $vgpr1", "$vgpr3 = COPY killed $vgpr1"},
           {"$vgpr3 = COPY $vgpr1", "dead $vgpr3 = COPY $vgpr1"},
           {"$vgpr3 = COPY $vgpr1", "$vgpr3 = COPY $vgpr1, implicit-def $vgpr0"}}) {
    EXPECT_THAT(pair.with(from, to), StartsWith("wrong-claim/"));
    EXPECT_EQ(pair.with(from, to, allowed), "");
  }
  EXPECT_EQ(pair.with("$vgpr0 = COPY $vgpr2", "$vgpr0 = COPY killed $vgpr2"), "");
}

} // namespace
} // namespace regproof::test
