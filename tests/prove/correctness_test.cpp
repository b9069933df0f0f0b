#include "tests/prove/support.h"

namespace regproof::prove_tests {
namespace {

verifier::Judgement check(ir::Generation generation, const fuzz::CopyRequest& request) {
  fuzz::ProofTask task = typed_task(request, {.generation = generation});
  return verifier::Prover().check(task.problem, task.sequence.value());
}

std::string fault_of(ir::Generation generation, const fuzz::CopyRequest& request) {
  const verifier::Judgement judgement = check(generation, request);
  EXPECT_EQ(judgement.verdict == ProofVerdict::wrong, !judgement.correct);
  return judgement.reason;
}

constexpr const char* kXorSwap = "v_xor_b32 v0,v0,v1; v_xor_b32 v1,v0,v1; v_xor_b32 v0,v0,v1";
constexpr const char* kScalarSwap = "s_xor_b32 s0,s0,s1; s_xor_b32 s1,s0,s1; s_xor_b32 s0,s0,s1";

TEST(Correctness, FollowsXors) {
  EXPECT_EQ(fault_of(gfx8, {.copy = "v0=v1, v1=v0", .sequence = kXorSwap}), "");
  EXPECT_THAT(fault_of(gfx8, {.copy = "v0=v1", .sequence = kXorSwap}),
              HasSubstr("as the old v0.b"));
}

TEST(Correctness, GuardsLiveBystanders) {
  fuzz::CopyRequest request{.copy = "v0=v1, v1=v0",
                            .sequence = "v_mov_b32 v2,v0; v_mov_b32 v0,v1; v_mov_b32 v1,v2"};
  EXPECT_THAT(fault_of(gfx9, request), HasSubstr("v2.b"));
  request.dead = {"v2.b0+3"};
  EXPECT_EQ(fault_of(gfx9, request), "v2.b3 can end as the old v0.b3 instead of the old v2.b3");
  request.dead = {"v2"};
  EXPECT_EQ(fault_of(gfx9, request), "");
}

TEST(Correctness, GuardsALiveScc) {
  fuzz::CopyRequest request{.copy = "s0=s1, s1=s0", .dead = {"s2"}, .sequence = kScalarSwap};
  EXPECT_EQ(fault_of(gfx9, request), "");
  request.live = {"scc"};
  EXPECT_THAT(fault_of(gfx9, request), HasSubstr("scc can end as"));
  request.sequence = std::string("s_cselect_b32 s2,1,0;") + kScalarSwap + ";s_cmp_lg_u32 s2,0";
  EXPECT_EQ(fault_of(gfx9, request), "");
}

TEST(Correctness, TakesWhatGoesToSccAsBoolean) {
  EXPECT_EQ(fault_of(gfx9, {.copy = "scc=s0", .sequence = "s_cmp_lg_u32 s0, 0"}), "");
  EXPECT_NE(fault_of(gfx9, {.copy = "scc=s0", .sequence = "s_cmp_lg_u32 s0, 1"}), "");
  // Right unless the two registers happen to be equal.
  EXPECT_NE(fault_of(gfx9, {.copy = "scc=1", .sequence = "s_cmp_lg_u32 s0, s1"}), "");
}

TEST(Correctness, ComparesEveryBitOfAConstant) {
  const std::string mask = "v_and_b32 v0, 0xffff00ff, v0; ";
  EXPECT_EQ(fault_of(gfx7, {.copy = "v0.b1=0x99", .sequence = mask + "v_or_b32 v0, 0x9900, v0"}),
            "");
  EXPECT_EQ(fault_of(gfx7, {.copy = "v0.b1=0x99", .sequence = mask + "v_or_b32 v0, 0x9800, v0"}),
            "v0.b1 can end as 0x98 instead of 0x99");
  EXPECT_NE(fault_of(gfx7, {.copy = "v0.b1=0x99", .sequence = "v_or_b32 v0, 0x9900, v0"}), "");
}

TEST(Correctness, KnowsWhichWayBytesMove) {
  const auto right = [](const char* copy, const char* sequence) {
    return check(gfx10, {.copy = copy, .dead = {"s0"}, .sequence = sequence}).correct;
  };
  EXPECT_TRUE(right("v0.b0+3=v2.b1+3, v0.b3=v1.b0", "v_alignbyte_b32 v0, v1, v2, 1"));
  EXPECT_FALSE(right("v0.b0+3=v2.b1+3, v0.b3=v1.b0", "v_alignbyte_b32 v0, v2, v1, 1"));
  EXPECT_TRUE(right("v0.l=v2.h, v0.h=v1.l", "v_alignbit_b32 v0, v1, v2, 16"));
  EXPECT_TRUE(right("v0.b0=v2.b3, v0.b1=v1.b0, v0.h=0xff00", "v_perm_b32 v0, v1, v2, 0x0d0c0403"));
  EXPECT_TRUE(right("v0.h=v1.l", "s_mov_b32 s0, 0x05040100; v_perm_b32 v0, v1, v0, s0"));
  EXPECT_FALSE(right("v0.b0=0", "v_perm_b32 v0, v0, v0, 0x03020108"));
  EXPECT_TRUE(right("v0.h=v1.l, v0.l=0", "v_lshlrev_b32 v0, 16, v1"));
  EXPECT_TRUE(right("v0.l=v1.h, v0.h=0", "v_lshrrev_b32 v0, 16, v1"));
  EXPECT_TRUE(right("v[0:1]=v[1:2]", "v_lshrrev_b64 v[0:1], 0, v[1:2]"));
  EXPECT_TRUE(right("v0=-17, v1=-1", "v_ashrrev_i64 v[0:1], 0, 0xffffffef"));
  EXPECT_FALSE(right("v0=-17, v1=0", "v_ashrrev_i64 v[0:1], 0, 0xffffffef"));
  EXPECT_TRUE(right("v0=-17, v1=0", "v_lshrrev_b64 v[0:1], 0, -17"));
  EXPECT_FALSE(right("v0=-17, v1=-1", "v_lshrrev_b64 v[0:1], 0, -17"));
}

TEST(Correctness, WantsEveryLaneOfAWholeWaveCopy) {
  const std::string move = "v_mov_b32 v0, v1;";
  const std::string flip = "s_not_b64 exec, exec;";
  const auto fault = [](const char* copy, const std::string& sequence) {
    return fault_of(gfx9, {.copy = copy, .dead = {"s[0:1], v2"}, .sequence = sequence});
  };
  EXPECT_EQ(fault("lv0=lv1", move + flip + move + flip), "");
  EXPECT_EQ(fault("lv0=lv1",
                  "s_mov_b64 s[0:1], exec; s_mov_b64 exec, -1;" + move + "s_mov_b64 exec, s[0:1]"),
            "");
  EXPECT_THAT(fault("lv0=lv1", move), HasSubstr("in an inactive lane"));
  EXPECT_THAT(fault("lv0=lv1", move + flip + move), HasSubstr("exec"));
  EXPECT_THAT(fault("v0=v1", move + flip + move + flip), HasSubstr("in an inactive lane"));
  // A dead VGPR is free in the active lanes only.
  EXPECT_THAT(fault("lv0=lv1", move + flip + move + "v_mov_b32 v2, 0;" + flip), HasSubstr("v2.b"));
  const std::string half_flip = "s_not_b32 exec_lo, exec_lo;";
  EXPECT_NE(fault("lv0=lv1", move + half_flip + move + half_flip), "");
}

TEST(Correctness, RefusesWhatTheTargetCannotEncode) {
  EXPECT_THAT(fault_of(gfx8, {.copy = "v0=v1, v1=v0", .sequence = "v_swap_b32 v0, v1"}),
              HasSubstr("cannot be used on gfx8"));
  EXPECT_THAT(
      fault_of(gfx11, {.copy = "v0.l=v128.l, v128.l=v0.l", .sequence = "v_swap_b16 v0.l, v128.l"}),
      HasSubstr("v127"));
  EXPECT_THAT(fault_of(gfx9, {.copy = "v0=v1", .sequence = "v_perm_b32 v0, v1, v1, 0x03020100"}),
              HasSubstr("no literal"));
}

TEST(Correctness, TakesLongSequences) {
  std::string rotation;
  for (unsigned number = 0; number < 255; ++number) {
    const std::string a = "v" + std::to_string(number);
    const std::string b = "v" + std::to_string(number + 1);
    for (const std::string& to : {a, b, a}) {
      rotation.append("v_xor_b32 ").append(to).append(",").append(a).append(",").append(b) += "\n";
    }
  }
  std::string copy = "v255=v0";
  for (unsigned number = 0; number < 255; ++number) {
    copy += ", v" + std::to_string(number) + "=v" + std::to_string(number + 1);
  }
  EXPECT_EQ(fault_of(gfx8, {.copy = copy, .sequence = rotation}), "");
  rotation.resize(rotation.rfind("v_xor"));
  EXPECT_THAT(fault_of(gfx8, {.copy = copy, .sequence = rotation}), HasSubstr("v254.b"));
}

} // namespace
} // namespace regproof::prove_tests
