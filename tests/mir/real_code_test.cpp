// Instructions beyond the generator's, and the rules that they bring.
#include "tests/mir/support.h"
#include "verifier/mir/snapshots.h"

#include <fmt/core.h>

namespace regproof::test {
namespace {

TEST(MirRealCode, AccessesKeepTheirOrderWhereItMatters) {
  const auto verdict = [](const std::string& first, const std::string& second) {
    const std::string start = "bb.0:|liveins: $vgpr0_vgpr1|";
    return mir_verdict(mir_file(start + first + '|' + second + "|S_ENDPGM 0"),
                       mir_file(start + second + '|' + first + "|S_ENDPGM 0"));
  };
  const auto load = [](const char* access) {
    return fmt::format("$vgpr2 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: ({})",
                       access);
  };
  const auto store = [](const char* access) {
    return fmt::format("GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr0, 0, 0, implicit $exec :: ({})",
                       access);
  };
  EXPECT_EQ(verdict(load("load (s32) from %ir.p"), store("store (s32) into %ir.p")), "form/order");
  EXPECT_EQ(verdict(store("store (s64) into %ir.p"), load("load (s32) from %ir.p + 4")),
            "form/order");
  EXPECT_EQ(verdict(store("store (s32) into %ir.p"), load("load (s32) from %ir.p + 4")), "");
  EXPECT_EQ(verdict(store("volatile store (s32) into %ir.p"), load("load (s32) from %ir.q")),
            "form/order");
  EXPECT_EQ(verdict(load("load (s32) from %ir.p"), "S_BARRIER"), "form/order");
  EXPECT_EQ(verdict(load("invariant load (s32) from %ir.p"), "S_BARRIER"), "");
}

TEST(MirRealCode, OnlyWhatHasNoEffectMayGo) {
  const std::string body = "bb.0:|liveins: $vgpr0_vgpr1|$vgpr2 = GLOBAL_ATOMIC_ADD_RTN "
                           "$vgpr0_vgpr1, $vgpr0, 0, 1, implicit $exec|"
                           "$vgpr3 = V_NOT_B32_e32 $vgpr0, implicit $exec|S_ENDPGM 0";
  const MirPair pair(body, body);
  EXPECT_EQ(pair.with("$vgpr3 = V_NOT_B32_e32 $vgpr0, implicit $exec", ""), "");
  EXPECT_EQ(pair.with("$vgpr2 = GLOBAL", "; "), "form/missing-instruction");
  EXPECT_EQ(pair.with("S_ENDPGM 0", ""), "form/missing-instruction");
}

TEST(MirRealCode, APairMayBeAllocatedToVccInWave32) {
  const auto verdict = [](const std::string& between) {
    const std::string head = "# -mcpu=gfx1030\n";
    return mir_verdict(
        head + mir_file("S_NOP 1, implicit-def %0:sreg_64|S_NOP 2, implicit %0|S_ENDPGM 0"),
        head +
            mir_file("S_NOP 1, implicit-def $vcc|" + between + "S_NOP 2, implicit $vcc|S_ENDPGM 0"),
        ir::find_target("gfx1030").value());
  };
  EXPECT_EQ(verdict(""), "");
  EXPECT_THAT(verdict("$vcc_hi = S_MOV_B32 0|"), testing::Not(""));
}

TEST(MirRealCode, LanesThatWaitInAWaterfallLoopKeepTheirValues) {
  const auto loop = [](const char* value, const char* end_of_trip) {
    return mir_file(fmt::format("bb.0:|S_NOP 1, implicit-def {0}|$sgpr2_sgpr3 = S_MOV_B64 $exec|"
                                "bb.1:|S_NOP 2, implicit {0}|V_CMPX_EQ_U32_nosdst_e32 7, {0}, "
                                "implicit-def $exec, implicit $exec|"
                                "$sgpr2_sgpr3 = S_ANDN2_WREXEC_B64 $sgpr2_sgpr3, implicit-def "
                                "$exec, implicit-def $scc, implicit $exec|"
                                "{1}S_CBRANCH_EXECNZ %bb.1, implicit $exec|bb.2:|S_ENDPGM 0",
                                value, end_of_trip));
  };
  EXPECT_EQ(mir_verdict(loop("%0:vgpr_32", ""), loop("$vgpr0", "$vgpr0 = IMPLICIT_DEF|")), "");
  EXPECT_EQ(mir_verdict(loop("%0:vgpr_32", ""),
                        loop("$vgpr0", "$vgpr0 = V_MOV_B32_e32 0, implicit $exec|")),
            "flow/wrong-value");
}

TEST(MirRealCode, AnInstructionWithoutOperandsIsProved) {
  EXPECT_EQ(mir_verdict(mir_file("S_ENDPGM"), mir_file("S_ENDPGM")), "");
}

TEST(MirRealCode, RegistersSuitTheirInstructions) {
  const MirPair pair(
      "S_NOP 1, implicit-def %0:sreg_32_xm0, implicit-def %1:vgpr_32|"
      "early-clobber %2:vgpr_32 = V_ADD3_U32_e64 %0, %0, %1, implicit $exec|"
      "%3:vgpr_32 = V_AND_B32_e32 %1, %2, implicit $exec|"
      "S_NOP 2, implicit-def %4:vgpr_32, implicit-def %5:vgpr_32, implicit %3|S_ENDPGM 0",
      "S_NOP 1, implicit-def $sgpr0, implicit-def $vgpr0|$sgpr1 = COPY $sgpr0|$vgpr4 = COPY $vgpr0|"
      "early-clobber $vgpr1 = V_ADD3_U32_e64 $sgpr0, $sgpr0, $vgpr0, implicit $exec|"
      "SI_SPILL_V32_SAVE $vgpr1, %stack.0, $sgpr32, 0|$vgpr2 = SI_SPILL_V32_RESTORE %stack.0, "
      "$sgpr32, 0|"
      "$vgpr3 = V_AND_B32_e32 $vgpr4, $vgpr2, implicit $exec|"
      "S_NOP 2, implicit-def $vgpr0, implicit-def $vgpr1, implicit $vgpr3|S_ENDPGM 0");
  EXPECT_EQ(pair.with("$vgpr4, $vgpr2", "$vgpr2, $vgpr4"), "");
  EXPECT_EQ(pair.with("$sgpr0, $sgpr0", "$sgpr0, $sgpr1"), "constraint/constant-bus");
  EXPECT_EQ(pair.with("early-clobber $vgpr1", "$vgpr0"), "constraint/early-clobber");
  EXPECT_EQ(pair.with("implicit-def $vgpr1", "implicit-def $vgpr0"), "constraint/results-overlap");
  EXPECT_EQ(pair.with("$sgpr1 = COPY", "$sgpr_null = COPY"), "constraint/reserved");
  EXPECT_EQ(pair.with("$sgpr1 = COPY", "$scc = COPY"), "constraint/reserved");
  EXPECT_EQ(pair.with("$sgpr1 = COPY", "$sgpr32 = COPY"), "constraint/reserved");
  EXPECT_EQ(pair.with("$sgpr1 = COPY", "$sgpr1 = V_MOV_B32_e32"), "constraint/bank");
  EXPECT_EQ(pair.with("$sgpr1 = COPY $sgpr0", "$agpr0 = COPY $vgpr0"), "constraint/out-of-bounds");
  EXPECT_EQ(pair.with("implicit-def $sgpr0", "implicit-def $m0"), "constraint/class");
  EXPECT_EQ(pair.with("RESTORE %stack.0, $sgpr32", "RESTORE %stack.0, $sgpr9"),
            "constraint/slot-base");
  EXPECT_EQ(pair.with("V32_SAVE", "V64_SAVE"), "constraint/slot-size");
  EXPECT_THAT(pair.with("RESTORE %stack.0, $sgpr32, 0", "RESTORE %stack.0, $sgpr32, 4"),
              testing::StartsWith("error: "));
}

TEST(MirRealCode, AWriteToOneLaneReachesItWhileItSleeps) {
  const std::string start = "S_NOP 1, implicit-def $vgpr0, implicit-def $vcc, implicit $exec|"
                            "$sgpr2_sgpr3 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, "
                            "implicit-def $scc, implicit $exec|";
  const std::string end =
      "|$exec = S_MOV_B64 $sgpr2_sgpr3|S_NOP 2, implicit $vgpr0, implicit $exec|S_ENDPGM 0";
  const MirPair pair(
      start + "%0:vgpr_32 = V_WRITELANE_B32 7, 5, undef %0" + end,
      start +
          "$vgpr2 = COPY $vgpr0|$vgpr1 = V_WRITELANE_B32 7, 5, undef $vgpr1|$vgpr0 = COPY $vgpr2" +
          end);
  EXPECT_EQ(pair.with("$vgpr1 = V_WRITELANE_B32 7, 5, undef $vgpr1",
                      "$vgpr0 = V_WRITELANE_B32 7, 5, undef $vgpr0"),
            "inactive-lane/wrong-value");
}

TEST(MirRealCode, ARangeOfRegistersHoldsBothItsEnds) {
  const auto verdict = [](std::string_view kept) {
    const auto snapshot = [](std::string_view result, std::string_view operand) {
      return replaced(
          mir_file(fmt::format("{} = V_MBCNT_LO_U32_B32_e64 -1, 0, debug-instr-number 1 ;|"
                               "SI_CALL 0, clobbers(v2-4 v6-6), debug-instr-number 2 ; ordered|"
                               "S_ENDPGM 0, implicit {}, debug-instr-number 3 ; ordered",
                               result, operand)),
          "body:", "after: greedy\nreserved: v10-12\nbody:");
    };
    return mir_verdict(snapshot("%0:vgpr_32", "%0"), snapshot(kept, kept));
  };
  for (const char* free : {"$vgpr1", "$vgpr5", "$vgpr7", "$vgpr9", "$vgpr13"}) {
    EXPECT_EQ(verdict(free), "") << free;
  }
  for (const char* clobbered : {"$vgpr2", "$vgpr4", "$vgpr6"}) {
    EXPECT_THAT(verdict(clobbered), kWrongValue) << clobbered;
  }
  for (const char* reserved : {"$vgpr10", "$vgpr12"}) {
    EXPECT_THAT(verdict(reserved), testing::StartsWith("constraint/reserved")) << reserved;
  }
}

TEST(MirRealCode, ACalleeKeepsItsReturnAddressAndItsCallersValues) {
  const auto standing = [](std::string_view from, std::string_view to) {
    const std::string text = replaced(R"(---
name: f
after: input
processor: gfx900
number: 0
role: first
body: |
  bb.0:
    liveins: $vgpr0
    %0:vgpr_32 = COPY $vgpr0 ;
    $sgpr30_sgpr31 = SI_CALL 0, clobbers(s0-29 v0-39), debug-instr-number 1 ; ordered
    SI_RETURN implicit %0, debug-instr-number 2 ; ordered
...
---
name: f
after: machine-cp
processor: gfx900
preserved: s30-31 s34-39
number: 0
role: later last
body: |
  bb.0:
    $vgpr41 = COPY $vgpr0 ;
    $vgpr40 = SI_SPILL_S32_TO_VGPR $sgpr30, 0, $vgpr40 ;
    $vgpr40 = SI_SPILL_S32_TO_VGPR $sgpr31, 1, $vgpr40 ;
    $sgpr30_sgpr31 = SI_CALL 0, clobbers(s0-29 v0-39), debug-instr-number 1 ; ordered
    $sgpr31 = SI_RESTORE_S32_FROM_VGPR $vgpr40, 1 ;
    $sgpr30 = SI_RESTORE_S32_FROM_VGPR $vgpr40, 0 ;
    $sgpr4 = S_MOV_B32 0 ;
    SI_RETURN implicit $vgpr41, debug-instr-number 2 ; ordered
...
)",
                                      from, to);
    return judge_compile(mir::find_compiles(text).at(0), {}).standing;
  };
  EXPECT_EQ(standing("", ""), mir::Standing::proved);
  EXPECT_EQ(standing("$vgpr40, 0 ;", "$vgpr40, 1 ;"), mir::Standing::faulty);
  EXPECT_EQ(standing("$sgpr4 =", "$sgpr34 ="), mir::Standing::faulty);
  EXPECT_EQ(standing("implicit $vgpr41", "implicit $vgpr0"), mir::Standing::faulty);
  EXPECT_EQ(standing("$sgpr4 = S_MOV_B32 0 ;", "$sgpr4 = S_MOV_B32 0 ; outside 0 vgpr_32"),
            mir::Standing::faulty);
  EXPECT_EQ(standing("later last", "later"), mir::Standing::unjudged);
}

} // namespace
} // namespace regproof::test
