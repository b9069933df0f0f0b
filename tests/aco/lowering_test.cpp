// The judge of lowered copies, on code written by hand.
#include "tests/aco/support.h"
#include "verifier/aco/stages.h"

#include <regex>

namespace regproof::verifier::aco {
namespace {

/// A copy between a line that defines its sources and one that reads all that is live.
struct LoneCopy {
  const char* target;
  std::string start;
  std::string copy;
  std::string reads;
  bool flushes_denormals = false;

  [[nodiscard]] std::string judge(std::string_view code) const {
    const std::string lines = fmt::format(
        "{} = p_startpgm\np_logical_start\n{}\np_unit_test {}\np_logical_end", start, copy, reads);
    const std::string dump =
        listing(kInputHeading,
                std::regex_replace(lines, std::regex(R"((%\d+):(?!scc)[a-z]\w*(\[[0-9:-]+\])*)"),
                                   "$1")) +
        listing(kOutputHeading, lines);
    const ir::Target chip = ir::find_target(target).value();
    Checker checker;
    std::vector<CopySite> sites;
    const CheckedShader shader =
        check_allocation({.text = dump}, {.target = chip}, {}, checker, sites);
    if (!shader.findings.empty() || sites.empty()) {
      return shader.findings.empty() ? "no copy" : "allocation: " + shader.findings[0].signature;
    }
    const LoweringVerdict verdict =
        LoweringJudge().judge({chip, {16, 16}, flushes_denormals}, sites.back(), code);
    EXPECT_FALSE(verdict.is_proved && verdict.finding)
        << "the proof accepts what goes wrong: " << code;
    return verdict.finding ? verdict.finding->signature
                           : (verdict.is_proved ? "proved" : "not judged");
  }
};

TEST(Lowering, ASwapIsNoTwoMoves) {
  const LoneCopy swap{"vega10", "v1: %1:v[0], v1: %2:v[1], v1: %5:v[2]",
                      "v1: %3:v[1], v1: %4:v[0] = p_parallelcopy %1:v[0], %2:v[1]",
                      "%3:v[1], %4:v[0], %5:v[2]"};
  EXPECT_EQ(swap.judge("v1: %0:v[0], v1: %0:v[1] = v_swap_b32 %0:v[1], %0:v[0]"), "proved");
  EXPECT_EQ(swap.judge(""), "copy/wrong-result/vector");
  EXPECT_EQ(swap.judge("v1: %0:v[0] = v_mov_b32 %0:v[1]\nv1: %0:v[1] = v_mov_b32 %0:v[0]"),
            "copy/wrong-result/vector");
  EXPECT_EQ(swap.judge("v1: %0:v[2] = v_mov_b32 %0:v[0]\nv1: %0:v[0] = v_mov_b32 %0:v[1]\nv1: "
                       "%0:v[1] = v_mov_b32 %0:v[2]"),
            "copy/clobber/vector");
  EXPECT_EQ(swap.judge("v1: %0:v[0] = v_frobnicate_b32 %0:v[1]"), "not judged");
}

TEST(Lowering, TheScratchRegisterAndSccMustBeDead) {
  const std::string start = "s1: %1:s[0], s1: %2:s[1], s1: %5:s[2]";
  const std::string copy = "s1: %3:s[1], s1: %4:s[0] = p_parallelcopy %1:s[0], %2:s[1]";
  const std::string_view by_xor = "s1: %0:s[0], s1: %0:scc = s_xor_b32 %0:s[0], %0:s[1]\ns1: "
                                  "%0:s[1], s1: %0:scc = s_xor_b32 %0:s[0], %0:s[1]\n"
                                  "s1: %0:s[0], s1: %0:scc = s_xor_b32 %0:s[0], %0:s[1]";
  const std::string_view by_s2 = "s1: %0:s[2] = s_mov_b32 %0:s[0]\ns1: %0:s[0] = s_mov_b32 "
                                 "%0:s[1]\ns1: %0:s[1] = s_mov_b32 %0:s[2]";
  const LoneCopy s2_lives{"vega10", start, copy, "%3:s[1], %4:s[0], %5:s[2]"};
  EXPECT_EQ(s2_lives.judge(by_xor), "proved");
  EXPECT_EQ(s2_lives.judge(by_s2), "copy/clobber/scalar");
  const LoneCopy scc_lives{"vega10", start, "s1: %6:scc = s_cmp_lt_i32 %1:s[0], %5:s[2]\n" + copy,
                           "%3:s[1], %4:s[0], %6:scc"};
  EXPECT_EQ(scc_lives.judge(by_xor), "copy/clobber/scc");
  EXPECT_EQ(scc_lives.judge(by_s2), "proved");
}

TEST(Lowering, AHalfLeavesItsNeighbourAlone) {
  const LoneCopy half{"vega10", "v2b: %1:v[0][0:16], v2b: %2:v[1][0:16]",
                      "v2b: %3:v[1][16:32] = p_parallelcopy %1:v[0][0:16]",
                      "%2:v[1][0:16], %3:v[1][16:32]"};
  const std::string move = "v2b: %0:v[1][16:32] = v_mov_b32 %0:v[0][0:16] dst_sel:uword1 ";
  EXPECT_EQ(half.judge(move + "dst_preserve src0_sel:uword0"), "proved");
  EXPECT_EQ(half.judge(move + "src0_sel:uword0"), "copy/clobber/vector");
  EXPECT_EQ(half.judge(move + "dst_preserve src0_sel:uword1"), "copy/wrong-result/vector");
  EXPECT_EQ(half.judge("v1: %0:v[1] = v_perm_b32 %0:v[0], %0:v[1], 0x5040100"), "copy/encoding");
}

TEST(Lowering, ALinearVgprIsCopiedInAllLanes) {
  const LoneCopy linear{"vega10", "s1: %9:s[0]",
                        "lv1: %1:v[8] = p_start_linear_vgpr\nlv1: %2:v[9] = p_parallelcopy %1:v[8]",
                        "%2:v[9]"};
  const std::string move = "v1: %0:v[9] = v_mov_b32 %0:v[8]\n";
  const std::string flip = "s2: %0:exec, s1: %0:scc = s_not_b64 %0:exec\n";
  EXPECT_EQ(linear.judge(move + flip + move + flip), "proved");
  EXPECT_EQ(linear.judge(move), "copy/wrong-result/inactive-lanes");
  EXPECT_EQ(linear.judge(move + flip + move), "copy/clobber/scalar");
}

TEST(Lowering, ConstantsAreComputed) {
  const auto judge = [](std::string_view constant, std::string_view code) {
    return LoneCopy{"navi21", "s1: %9:s[0]",
                    fmt::format("s1: %1:s[1] = p_parallelcopy {}", constant), "%1:s[1]"}
        .judge(fmt::format("s1: %0:s[1] = {}", code));
  };
  for (const auto& [constant, right, wrong] : std::initializer_list<std::array<const char*, 3>>{
           {"0x80000000", "s_brev_b32 1", "s_brev_b32 2"},
           {"0xff00", "s_bfm_b32 8, 8", "s_bfm_b32 8, 7"},
           {"0xffff8000", "s_movk_i32 imm:32768", "s_mov_b32 0x8000"},
           {"0x50003", "s_pack_ll_b32_b16 3, 5", "s_pack_ll_b32_b16 5, 3"}}) {
    EXPECT_EQ(judge(constant, right), "proved") << right;
    EXPECT_EQ(judge(constant, wrong), "copy/wrong-result/scalar") << wrong;
  }
}

TEST(Lowering, PackingFloatsIsNoCopyInEveryMode) {
  LoneCopy pack{"navi31", "v2b: %1:v[0][0:16], v2b: %2:v[1][0:16]",
                "v1: %3:v[2] = p_create_vector %1:v[0][0:16], %2:v[1][0:16]", "%3:v[2]"};
  const std::string_view code = "v1: %0:v[2] = v_pack_b32_f16 %0:v[0][0:16], %0:v[1][0:16]";
  EXPECT_EQ(pack.judge(code), "proved");
  pack.flushes_denormals = true;
  EXPECT_EQ(pack.judge(code), "copy/wrong-result/vector");
  pack.flushes_denormals = false;
  pack.target = "gfx1201";
  EXPECT_EQ(pack.judge(code), "copy/wrong-result/vector");
}

TEST(Lowering, AScalarGoesToItsOwnLanesAndBack) {
  const std::string spill = "lv1: %2:v[9] = p_start_linear_vgpr\np_spill %2:v[9], 4, %1:s[0-1]";
  const LoneCopy there{"vega10", "s2: %1:s[0-1]", spill, "%2:v[9]"};
  const auto write = [](int sgpr, int lane) {
    return fmt::format("v1: %0:v[9] = v_writelane_b32_e64 %0:s[{}], {}, %0:v[9]\n", sgpr, lane);
  };
  EXPECT_EQ(there.judge(write(1, 5) + write(0, 4)), "proved");
  for (const std::string& wrong :
       {write(0, 5) + write(1, 4), write(0, 4), write(0, 4) + write(1, 5) + write(1, 6)}) {
    EXPECT_EQ(there.judge(wrong), "copy/wrong-result/lanes") << wrong;
  }
  EXPECT_EQ(there.judge("v1: %0:v[9] = v_mov_b32 %0:s[0]"), "not judged");
  const LoneCopy back{"vega10", "s2: %1:s[0-1]", spill + "\ns1: %3:s[2] = p_reload %2:v[9], 5",
                      "%3:s[2]"};
  EXPECT_EQ(back.judge("s1: %0:s[2] = v_readlane_b32_e64 %0:v[9], 5"), "proved");
  EXPECT_EQ(back.judge("s1: %0:s[2] = v_readlane_b32_e64 %0:v[9], 37"), "copy/wrong-result/lanes");
}

TEST(Lowering, ASampleGetsItsAddress) {
  const std::string sample = "v1: %5:v[1] = image_sample_b %1:s[0-7], %2:s[8-11], v1: undef, ";
  const LoneCopy biased{"navi31", "s8: %1:s[0-7], s4: %2:s[8-11], v1: %3:v[0]",
                        "lv2: %4:v[8-9] = p_start_linear_vgpr\n" + sample + "%4:v[8-9], %3:v[0]",
                        "%5:v[1], %4:v[8-9]"};
  EXPECT_EQ(biased.judge(sample + "%3:v[0], %0:v[9]\n"), "proved");
  EXPECT_EQ(biased.judge("v1: %0:v[8] = v_mov_b32 %0:v[0]\n" + sample + "%4:v[8-9]\n"), "proved");
  EXPECT_EQ(biased.judge(sample + "%4:v[8-9]\n"), "copy/wrong-result/vector");
  EXPECT_EQ(biased.judge(sample + "%0:v[9], %3:v[0]\n"), "copy/wrong-result/vector");
}

TEST(Lowering, AWideWriteSparesEvenWhatOnlyADeadCopyReads) {
  const LoneCopy load{"navi21", "v2: %1:v[0-1]",
                      "v1b: %2:v[2][8:16] = p_unit_test\nv1b: %3:v[2][0:8] = global_load_ubyte_d16 "
                      "%1:v[0-1], s1: undef\nv2b: "
                      "%4:v[2][0:16] = p_create_vector %3:v[2][0:8], %2:v[2][8:16]",
                      "%1:v[0-1]"};
  EXPECT_EQ(load.judge(""), "allocation: form/names-overlap");
}

TEST(Lowering, ACopyKeepsLinearAndPerLaneEntriesApart) {
  const LoneCopy mixed{"vega10", "v1: %1:v[0]",
                       "lv1: %2:v[8] = p_start_linear_vgpr\np_parallelcopy\nv1: %3:v[8] = "
                       "%1:v[0]\nlv1: %4:v[9] = %2:v[8]",
                       "%3:v[8], %4:v[9]"};
  EXPECT_EQ(mixed.judge(""), "allocation: form/names-overlap");
}

TEST(Lowering, TwoLiveNamesShareNoByte) {
  // Both hold the same, so each read is right. But ACO's later passes would take one for dead.
  const LoneCopy twins{"vega10", "v1: %1:v[0]", "v1: %2:v[0] = p_parallelcopy %1:v[0]",
                       "%1:v[0], %2:v[0]"};
  EXPECT_EQ(twins.judge(""), "allocation: form/names-overlap");
}

} // namespace
} // namespace regproof::verifier::aco
