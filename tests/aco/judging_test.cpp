#include "tests/aco/support.h"

namespace regproof::verifier::aco {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Judge, PassesMesaOnTheExamples) {
  for (const Sample& sample :
       {example("scan.vega10.w64.aco"), example("shade.gfx1100.w32.aco"),
        example("swizzle.navi21.w64.aco"), example("swizzle.polaris10.w64.aco"), mesa25_sample()}) {
    EXPECT_EQ(verdict(sample.text, sample.target), "");
    EXPECT_TRUE(check(sample.text, sample.target).warnings.empty());
  }
}

TEST(Judge, RejectsEachFaultAndQuotesTheInstruction) {
  const Sample sample = mesa25_sample();
  for (const auto& [from, to, rule, instruction] : {
           // An operand renamed, a value moved onto a live one, and an inserted copy deleted.
           std::tuple{"-|%7:v[1]|", "-|%2:v[0]|", Rule::flow, "v_cmp_lt_f32"},
           {"%14:v[2]", "%14:v[1]", Rule::interference, "p_parallelcopy"},
           {"v1: %14:v[2] = p_parallelcopy %2:v[0]", "", Rule::flow, "ds_write_b16_d16_hi"},
           {"-|%7:v[1]|", "-|%2:v[1]|", Rule::flow, "v_cmp_lt_f32"},
           {"%3:s[117], 6", "%3:s[116], 6", Rule::flow, "v_lshl_add_u32"},
           {"imm:-256", "imm:-255", Rule::flow, "s_addk_i32"},
           {"0x3e003e00", "0x3e00", Rule::flow, "v_pk_fmac_f16"},
           {"%4:v[1]", "%4:v[3]", Rule::constraint, "v_pk_fmac_f16"},
           {"%5:s[2]", "%5:s[3]", Rule::constraint, "s_addk_i32"},
           {"%9:scc = s_cmp_eq_u32 %5", "%9:s[9] = s_cmp_eq_u32 %5", Rule::constraint,
            "s_cmp_eq_u32"},
           {"%8:vcc", "%8:s[5-6]", Rule::constraint, "v_cmp_lt_f32"},
           {"hi(%11:v[1][16:32])", "%11:v[1][16:32]", Rule::subdword, "v_fma_f16"},
           {" opsel_hi", "", Rule::subdword, "v_fma_f16"},
           {"b16_d16_hi", "b16", Rule::subdword, "ds_write_b16"},
           {"s_cmp_eq_u32 %5:", "s_cmp_lg_u32 %5:", Rule::form, "s_cmp_lg_u32"},
           {"(kill)%6:scc", "%6:scc", Rule::form, "s_addk_i32"},
           {"\tds_write_b16_d16_hi %14:v[2], %12:v[0][16:32] offset0:4 storage:shared\n", "",
            Rule::form, "ds_write_b16"},
       }) {
    const Findings findings = check(replace_all(sample.text, from, to), sample.target).findings;
    EXPECT_THAT(findings, testing::Contains(testing::AllOf(
                              testing::Field(&Finding::rule, rule),
                              testing::Field(&Finding::message, HasSubstr(instruction)))))
        << from << ": " << (findings.empty() ? "" : findings[0].signature + findings[0].message);
  }
}

/// Judges one instruction, and what the allocator inserted before it, among values that live on.
std::string verdict_on(ir::Target target, std::string_view before, std::string_view after) {
  constexpr std::string_view kStart =
      "s1: %1:s[0], s1: %2:s[3], v1: %3:v[0], v1: %4:v[1] = p_startpgm";
  return verdict(
      listing("After Spilling:",
              fmt::format("{}\nv2b: %5, v2b: %6 = p_split_vector %4\n{}\nexp %6", kStart, before)) +
          listing("After RA:",
                  fmt::format(
                      "{}\nv2b: %5:v[1][0:16], v2b: %6:v[1][16:32] = p_split_vector %4:v[1]\n{}\n"
                      "v2b: %30:v[9][0:16] = p_parallelcopy %6:v[1][16:32]\nexp %30:v[9][0:16]",
                      kStart, after)),
      target);
}

TEST(Judge, TheBytesWrittenFollowThePrintedEncoding) {
  constexpr std::string_view kBefore = "v2b: %7 = v_sub_f16 %5, %3";
  const std::string plain = "v2b: %7:v[1][0:16] = v_sub_f16 %5:v[1][0:16], %3:v[0]";
  const std::string sdwa = plain + " dst_sel:uword0 dst_preserve src0_sel:uword0 src1_sel:dword";
  EXPECT_THAT(verdict_on({ir::Generation::gfx9}, kBefore, plain), StartsWith("interference/"));
  EXPECT_EQ(verdict_on({ir::Generation::gfx9}, kBefore, sdwa), "");
  EXPECT_EQ(verdict_on({ir::Generation::gfx10}, kBefore, plain), "");
  EXPECT_EQ(verdict_on({ir::Generation::gfx11}, kBefore, sdwa), "subdword/no-sdwa ");
  EXPECT_EQ(verdict_on({ir::Generation::gfx9}, kBefore, replace_all(sdwa, "dst_preserve", "")),
            "subdword/selector ");
}

TEST(Judge, ALiteralNeedsVccOrALoadBeforeGfx10) {
  const ir::Target target{ir::Generation::gfx9};
  constexpr std::string_view kBefore = "s2: %7 = v_cmp_lt_u32 0x100, %3";
  constexpr std::string_view kLoaded =
      "s1: %8:s[4] = s_mov_b32 0x100\ns2: %7:s[4-5] = v_cmp_lt_u32 %8:s[4], %3:v[0]";
  EXPECT_EQ(verdict_on(target, kBefore, "s2: %7:vcc = v_cmp_lt_u32 0x100, %3:v[0]"), "");
  EXPECT_EQ(verdict_on(target, kBefore, kLoaded), "");
  EXPECT_THAT(verdict_on(target, kBefore, "s2: %7:s[4-5] = v_cmp_lt_u32 0x100, %3:v[0]"),
              StartsWith("constraint/"));
  EXPECT_THAT(verdict_on(target, kBefore, replace_all(std::string(kLoaded), "0x100", "0x101")),
              StartsWith("flow/"));
}

TEST(Judge, OnlyTheLowHalfOfAWave64MaskMustAvoidItsSources) {
  constexpr std::string_view kBefore = "s2: %7 = v_cmp_lt_u32 %1, %2";
  constexpr std::string_view kLow = "s2: %7:s[0-1] = v_cmp_lt_u32 %1:s[0], %2:s[3]";
  constexpr std::string_view kHigh = "s2: %7:s[2-3] = v_cmp_lt_u32 %1:s[0], %2:s[3]";
  EXPECT_EQ(verdict_on({ir::Generation::gfx10}, kBefore, kLow), "wave64-overlap/scalar-source ");
  EXPECT_EQ(verdict_on({ir::Generation::gfx10}, kBefore, kHigh), "");
  EXPECT_EQ(verdict_on({ir::Generation::gfx9}, kBefore, kLow), "");
}

TEST(Judge, AnUnknownOpcodeIsNotHeldAgainstMesa) {
  EXPECT_EQ(verdict_on({ir::Generation::gfx9}, "v2b: %7 = v_new_f16 %5, %6",
                       "v2b: %7:v[1][0:16] = v_new_f16 %5:v[1][0:16], %6:v[1][16:32]"),
            "");
}

} // namespace
} // namespace regproof::verifier::aco
