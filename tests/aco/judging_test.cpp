#include "fuzz/subjects/builtin/pipeline.h"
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

TEST(Judge, BothGraphsStayAsTheyWere) {
  const Sample sample = mesa25_sample();
  const size_t output = sample.text.find("After RA:");
  for (const std::string graph : {"logical preds: ", "linear preds: "}) {
    for (const auto& [from, to] : {std::pair{"BB0, /", "/"},
                                   {"BB0, /", "BB1, /"},
                                   {"BB0, /", "BB0, BB2, /"},
                                   {"BB0, BB1, /", "BB1, BB0, /"}}) {
      const std::string edited = replace_all(sample.text.substr(output), graph + from, graph + to);
      EXPECT_EQ(verdict(sample.text.substr(0, output) + edited, sample.target),
                "form/control-flow ")
          << graph << to;
    }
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

TEST(Judge, AnUnknownOpcodeIsNeitherAFindingNorAPass) {
  EXPECT_EQ(verdict_on({ir::Generation::gfx9}, "v2b: %7 = v_new_f16 %5, %6",
                       "v2b: %7:v[1][0:16] = v_new_f16 %5:v[1][0:16], %6:v[1][16:32]"),
            "not judged: the opcode 'v_new_f16' is unknown");
}

struct Rewriting {
  const char* target;
  std::string_view before;
  std::string_view after;
  std::string_view verdict; ///< How it starts; empty for a pass.
};

void expect_verdicts(std::initializer_list<Rewriting> rewritings) {
  for (const auto& [target, before, after, wanted] : rewritings) {
    const std::string found = verdict_on(ir::find_target(target).value(), before, after);
    EXPECT_EQ(wanted.empty() ? found : found.substr(0, wanted.size()), wanted)
        << target << ": " << after << ": " << found;
  }
}

TEST(Judge, AMaskOfOneBitMayBecomeItsNumber) {
  constexpr std::string_view kOr = "s1: %7, s1: (kill)%8:scc = s_or_b32 %1, 0x100";
  expect_verdicts({
      {"gfx9", kOr, "s1: %7:s[0] = s_bitset1_b32 8, %1:s[0]", ""},
      {"gfx9", kOr, "s1: %7:s[0] = s_bitset1_b32 9, %1:s[0]", "flow/wrong-constant"},
      {"gfx9", kOr, "s1: %7:s[1] = s_bitset1_b32 8, %1:s[0]", "constraint/tied"},
      {"gfx9", kOr, "s1: %7:s[0] = s_bitset0_b32 8, %1:s[0]", "form/"},
      {"gfx9", "s1: %7, s1: %8:scc = s_and_b32 -3, %1", "s1: %7:s[0] = s_bitset0_b32 1, %1:s[0]",
       ""},
      {"gfx9", "s1: %7, s1: (kill)%8:scc = s_or_b32 %1, 2\ns_nop %8:scc",
       "s1: %7:s[0] = s_bitset1_b32 1, %1:s[0]\ns_nop %8:scc", "form/"},
      // It leaves scc alone.
      {"gfx9",
       "s1: %9:scc = s_cmp_eq_u32 %2, 0\ns1: %7, s1: (kill)%8:scc = s_or_b32 %1, 2\ns_nop %9:scc",
       "s1: %9:scc = s_cmp_eq_u32 %2:s[3], 0\ns1: %7:s[0] = s_bitset1_b32 1, %1:s[0]\ns_nop %9:scc",
       ""},
  });
}

TEST(Judge, ABitwiseOperationOnHalvesMayBecomeOneOf16Bits) {
  constexpr std::string_view kAnd = "v2b: %7 = v_and_b32 %5, %6";
  constexpr std::string_view kNarrow =
      "v2b: %7:v[1][0:16] = v_and_b16 %5:v[1][0:16], hi(%6:v[1][16:32])";
  expect_verdicts({
      {"gfx11", kAnd, kNarrow, ""},
      {"gfx10", kAnd, kNarrow, "subdword/"},
      {"gfx11", kAnd, "v2b: %7:v[1][0:16] = v_and_b16 %5:v[1][0:16], %6:v[1][16:32]",
       "subdword/selector"},
      {"gfx11", kAnd, "v2b: %7:v[2][0:16] = v_and_b32 %5:v[1][0:16], hi(%6:v[1][16:32])",
       "subdword/offset"},
      {"gfx11", "v1: %7 = v_and_b32 %3, %4", "v1: %7:v[2] = v_and_b16 %3:v[0], %4:v[1]",
       "form/other-opcode"},
      {"gfx11", "v2b: %7 = v_mov_b32 -%6", "v2b: %7:v[2][0:16] = v_mov_b16 -hi(%6:v[1][16:32])",
       "form/modifier"},
  });
}

TEST(Judge, AnAccumulatorKeepsWhatTheInputMeant) {
  expect_verdicts({
      {"gfx11", "v1: %7 = v_pk_fma_f16 1.0.xx, %4, %3",
       "v1: %7:v[0] = v_pk_fmac_f16 1.0, %4:v[1], %3:v[0]", ""},
      {"gfx10", "v1: %7 = v_pk_fma_f16 1.0.xx, %4, %3",
       "v1: %7:v[0] = v_pk_fmac_f16 1.0, %4:v[1], %3:v[0]", "subdword/selector"},
      {"gfx10", "v1: %7 = v_pk_fma_f16 %4.yx, %4, %3",
       "v1: %7:v[0] = v_pk_fmac_f16 %4:v[1].yx, %4:v[1], %3:v[0]", "subdword/selector"},
      {"gfx10", "v1: %7 = v_fma_f32 %4, %4, -%3",
       "v1: %7:v[0] = v_fmac_f32 %4:v[1], %4:v[1], -%3:v[0]", "form/modifier"},
      {"gfx12", "v1: %7 = v_fma_f32 %4, %1, %3 row_shl:1",
       "v1: %7:v[2] = v_fma_f32 %4:v[1], %1:s[0], %3:v[0] row_shl:1", ""},
      {"gfx11", "v1: %7 = v_fma_f32 %4, %1, %3 row_shl:1",
       "v1: %7:v[2] = v_fma_f32 %4:v[1], %1:s[0], %3:v[0] row_shl:1", "constraint/dpp-source"},
      {"gfx12", "v1: %7 = v_fma_f32 %4, %1, %3 row_shl:1",
       "v1: %7:v[0] = v_fmac_f32 %1:s[0], %4:v[1], %3:v[0] row_shl:1", "constraint/dpp-source"},
      {"gfx12", "v1: %7 = v_dot2_f32_f16 %4, %4, %3",
       "v1: %7:v[0] = v_dot2c_f32_f16 %4:v[1], %4:v[1], %3:v[0]", "form/other-opcode"},
  });
}

TEST(Judge, EachHalfOfAPackedOperandKeepsItsSign) {
  constexpr std::array kSigns{"", "*[-1,1]", "*[1,-1]", "*[-1,-1]"};
  for (const std::string_view before : kSigns) {
    for (const std::string_view after : kSigns) {
      expect_verdicts({{"gfx10", fmt::format("v1: %7 = v_pk_add_f16 %3{}, %4", before),
                        fmt::format("v1: %7:v[2] = v_pk_add_f16 %3:v[0]{}, %4:v[1]", after),
                        before == after ? "" : "form/modifier"}});
    }
  }
}

TEST(Judge, OperandsThatAreNoTemporariesStayAsTheyWere) {
  expect_verdicts({
      {"gfx9", "v2b: %7 = v_add_f16 1.0, %3", "v2b: %7:v[2][0:16] = v_add_f16 0x3f800000, %3:v[0]",
       "flow/wrong-constant"},
      {"gfx9", "s1: %7 = s_mov_b32 %0:s[239]", "s1: %7:s[1] = s_mov_b32 %0:s[238]",
       "flow/other-operand"},
      {"gfx9", "s1: %7 = s_mov_b32 %0:m0", "s1: %7:s[1] = s_mov_b32 %0:m0",
       "not judged: m0 is read by name"},
      {"gfx9", "exp %3", "v1: %20:v[2] = v_mov_b32 0 clamp\nexp %3:v[0]", "form/modifier"},
      {"gfx9", "exp %3", "v1: %20:v[2] = p_parallelcopy -%3:v[0]\nexp %20:v[2]", "form/modifier"},
  });
}

TEST(Judge, KnowsWhatTheEncodingsForbid) {
  constexpr std::string_view kWide =
      "v8: %9 = p_unit_test\nv8: %7 = v_wmma_f32_16x16x16_f16 %3, %4, %9";
  expect_verdicts({
      {"gfx12", "s3: %7 = s_load_dwordx3 %1", "s3: %7:s[4-6] = s_load_dwordx3 %1:s[0]", ""},
      {"gfx12", "s3: %7 = s_load_dwordx3 %1", "s3: %7:s[5-7] = s_load_dwordx3 %1:s[0]",
       "constraint/alignment"},
      {"gfx12", "s3: %7 = p_as_uniform %3\ns5: %8 = p_create_vector %7, %1, %1",
       "s3: %7:s[5-7] = p_as_uniform %3:v[0]\ns5: %8:s[9-13] = p_create_vector %7:s[5-7], %1:s[0], "
       "%1:s[0]",
       ""},
      {"gfx9", "s1: %7 = p_as_uniform %3", "s1: %7:m0 = p_as_uniform %3:v[0]", "constraint/avoid"},
      {"gfx9", "s1: %7:m0 = v_readfirstlane_b32 %3", "s1: %7:m0 = v_readfirstlane_b32 %3:v[0]",
       "constraint/avoid"},
      {"gfx9", "v1: %7 = v_fma_f32 %1, %1, %3",
       "s1: %20:s[1] = p_parallelcopy %1:s[0]\nv1: %7:v[2] = v_fma_f32 %1:s[0], %20:s[1], %3:v[0]",
       "constraint/constant-bus"},
      {"gfx9", "s2: %7 = v_cmp_lt_u32 %3, %4 row_shl:1",
       "s2: %7:s[4-5] = v_cmp_lt_u32 %3:v[0], %4:v[1] row_shl:1", "constraint/fixed"},
      {"gfx7", "s_nop", "s_nop", "subdword/offset"},
      {"gfx11", kWide,
       "v8: %9:v[10-17] = p_unit_test\nv8: %7:v[10-17] = v_wmma_f32_16x16x16_f16 %3:v[0], %4:v[1], "
       "%9:v[10-17]",
       ""},
      {"gfx11", kWide,
       "v8: %9:v[10-17] = p_unit_test\nv8: %7:v[11-18] = v_wmma_f32_16x16x16_f16 %3:v[0], %4:v[1], "
       "%9:v[10-17]",
       "constraint/partial-overlap"},
      {"stoney", "v1: %7 = v_interp_p1_f32 %3", "v1: %7:v[0] = v_interp_p1_f32 %3:v[0]",
       "constraint/late-kill"},
      {"fiji", "v1: %7 = v_interp_p1_f32 %3", "v1: %7:v[0] = v_interp_p1_f32 %3:v[0]", ""},
      // The operand is late though it is not marked, since the input's lives on.
      {"gfx9", "v1: %7 = p_bpermute_readlane %3, %4\nexp %3",
       "v1: %20:v[2] = p_parallelcopy %3:v[0]\nv1: %7:v[0] = p_bpermute_readlane %3:v[0], "
       "%4:v[1]\nexp %20:v[2]",
       "constraint/late-kill"},
  });
}

constexpr std::string_view kRayStart = "v1: %1:v[0], v1: %2:v[1], v1: %3:v[2], v1: %4:v[3], v1: "
                                       "%5:v[4], v1: %6:v[5], s4: %7:s[0-3] = p_startpgm\n";

TEST(Judge, GroupsLieInARowAndCarryTies) {
  const std::string text =
      listing("After Spilling:",
              std::string(kRayStart) +
                  "v3: %8, v3: %9, v1: %10 = image_bvh8_intersect_ray %7, s4: undef, v1: undef, "
                  "(%1, %2), "
                  "(%2, %3), (%1, %2, %3), (%4, %5, %6), %1 1d\nexp %8, %9, %10") +
      listing("After RA:",
              std::string(kRayStart) +
                  "v3: %8:v[0-2], v3: %9:v[3-5], v1: %10:v[6] = image_bvh8_intersect_ray "
                  "%7:s[0-3], s4: undef, v1: undef, (%1:v[0], %2:v[1]), "
                  "(%2:v[1], %3:v[2]), (%1:v[0], %2:v[1], %3:v[2]), (%4:v[3], %5:v[4], %6:v[5]), "
                  "%1:v[0] 1d\nexp %8:v[0-2], %9:v[3-5], %10:v[6]");
  const ir::Target target{ir::Generation::gfx12};
  EXPECT_EQ(verdict(text, target), "");
  EXPECT_EQ(verdict(replace_all(text, "v[3-5]", "v[7-9]"), target), "constraint/tied ");
  EXPECT_EQ(verdict(replace_all(text, "%5:v[4]", "%5:v[9]"), target), "constraint/adjacent ");
  EXPECT_EQ(verdict(replace_all(text, "(%2:v[1], %3:v[2]), (", "%2:v[1], %3:v[2], ("), target)
                .substr(0, 18),
            "form/operand-group");

  const ir::Program input = read_shader(find_shaders(text).at(0), target).input;
  const ir::Instruction& ray = input.instructions.end()[-3];
  EXPECT_EQ(input.operands(ray)[input.results(ray)[1].placement.tied].size(), 12U);
  EXPECT_EQ(input.results(ray)[0].placement.tied, 5);
  EXPECT_EQ(fuzz::Pipeline().run(input).status, fuzz::PipelineResult::Status::holds);
}

TEST(Judge, AShaderMayEndByHandingOverItsRegisters) {
  const auto program = [](std::string_view heading, std::string_view end) {
    return fmt::format("{}\nBB0\n{}p_logical_start\np_logical_end\n{}\n\n", heading, kRayStart,
                       end);
  };
  const std::string text =
      program("After Spilling:", "p_end_with_regs %2:v[0]") +
      program("After RA:", "v1: %20:v[0] = p_parallelcopy %2:v[1]\np_end_with_regs %20:v[0]");
  EXPECT_EQ(verdict(text, {}), "");
  EXPECT_THAT(verdict(replace_all(text, "%20:v[0]", "%20:v[9]"), {}),
              StartsWith("constraint/fixed"));
  EXPECT_EQ(fuzz::Pipeline().run(read_shader(find_shaders(text).at(0), {}).input).status,
            fuzz::PipelineResult::Status::holds);
}

/// A phi that goes to v[7], with `tail` after the predecessor's `p_logical_end`. `kind` tells the
/// version of Mesa.
std::string verdict_on_phi(std::string_view kind, std::string_view tail, std::string_view operand) {
  const auto program = [&](std::string_view heading, std::string_view lines, std::string_view phi) {
    return fmt::format("{}\nBB0\n{}p_logical_start\np_logical_end\n{}\np_branch BB1\nBB1\n/* "
                       "logical preds: BB0, / linear preds: BB0, / kind: {}, */\n{}\ns_endpgm\n\n",
                       heading, kRayStart, lines, kind, phi);
  };
  return verdict(
      program("After Spilling:", "", "v1: %8 = p_phi %1\nexp %8") +
          program("After RA:", tail, fmt::format("v1: %8:v[7] = p_phi {}\nexp %8:v[7]", operand)),
      {});
}

TEST(Judge, PhisAreCopiedWhereThatMesaCopiesThem) {
  constexpr std::string_view kOld = "uniform, */\nlive out: \n// ";
  constexpr std::string_view kNew = "loop-latch";
  constexpr std::string_view kMovesSource = "v1: %20:v[8] = p_parallelcopy %1:v[0]";
  constexpr std::string_view kDestroysSource = "v1: %20:v[0] = p_parallelcopy %2:v[1]";
  EXPECT_EQ(verdict_on_phi(kNew, kMovesSource, "%20:v[8]"), "");
  EXPECT_THAT(verdict_on_phi(kOld, kMovesSource, "%20:v[8]"), StartsWith("flow/"));
  EXPECT_THAT(verdict_on_phi("uniform", kMovesSource, "%20:v[8]"),
              HasSubstr("does not show its version"));
  EXPECT_EQ(verdict_on_phi(kOld, kDestroysSource, "%1:v[0]"), "");
  EXPECT_THAT(verdict_on_phi(kNew, kDestroysSource, "%1:v[0]"), StartsWith("interference/"));
  EXPECT_THAT(verdict_on_phi("uniform", kDestroysSource, "%1:v[0]"), StartsWith("interference/"));
}

TEST(Judge, RegistersStayWithinThoseThatTheDriverDeclares) {
  const Sample sample = example("swizzle.navi21.w64.aco");
  const size_t count = sample.text.find("\nVGPRs: ") + 8;
  const std::string fewer =
      std::string(sample.text).replace(count, sample.text.find('\n', count) - count, "2");
  EXPECT_EQ(verdict(fewer, sample.target), "constraint/undeclared ");
  // With two tables, either may be another stage's.
  EXPECT_EQ(verdict(fewer + fewer.substr(fewer.find("*** SHADER STATS")), sample.target), "");
}

} // namespace
} // namespace regproof::verifier::aco
