// The judge of the spiller, on edits of one right output.
#include "tests/aco/support.h"
#include "verifier/aco/stages.h"

namespace regproof::verifier::aco {
namespace {

constexpr std::string_view kUnspilled =
    R"(v1: %1:v[0], v1: %2:v[1], s2: %3:s[0-1], s1: %4:s[2] = p_startpgm
p_logical_start
s1: %5 = s_movk_i32 imm:4660
p_unit_test
p_unit_test %1, %2, %3, %4, %5
p_logical_end)";

constexpr std::string_view kSpilled =
    R"(v1: %1:v[0], v1: %2:v[1], s2: %3:s[0-1], s1: %4:s[2] = p_startpgm
p_logical_start
s1: %5 = s_movk_i32 imm:4660
s1: %6 = p_parallelcopy 16
scratch_store_dword v1: undef, %6, %1 offset:0 storage:vgpr_spill
scratch_store_dword v1: undef, %6, %2 offset:4 storage:vgpr_spill
lv1: %7 = p_start_linear_vgpr
p_spill %7, 0, %3
p_spill %7, 2, %4
p_unit_test
v1: %11 = scratch_load_dword v1: undef, %6 offset:0 storage:vgpr_spill
v1: %12 = scratch_load_dword v1: undef, %6 offset:4 storage:vgpr_spill
s2: %13 = p_reload %7, 0
s1: %14 = p_reload %7, 2
s1: %15 = s_movk_i32 imm:4660
p_unit_test %11, %12, %13, %14, %15
p_logical_end)";

std::string judge_spilling(const std::string& lines, SpillMemory declared = {24},
                           unsigned workgroup_size = 64) {
  const std::string before = listing("After Instruction Selection:", kUnspilled);
  const std::string after = listing(kInputHeading, lines);
  constexpr uint32_t kNew = kAddedLine;
  const std::vector<uint32_t> origins{0, 1,    2,    kNew, kNew, kNew, kNew, kNew, kNew,
                                      3, kNew, kNew, kNew, kNew, kNew, 4,    5,    6};
  Checker checker;
  const CheckedShader shader = check_spilling({.before = before,
                                               .after = after,
                                               .origins = origins,
                                               .own = {16},
                                               .declared = declared,
                                               .workgroup_size = workgroup_size},
                                              ir::find_target("vega10").value(), checker);
  if (!shader.findings.empty()) {
    return fmt::format("{}/{}", name_of(shader.findings[0].rule), shader.findings[0].kind);
  }
  return shader.unjudged.empty() && shader.judged_all ? "right" : "not judged";
}

TEST(Spilling, EachKindOfWrongOutputIsRejected) {
  const std::string right(kSpilled);
  ASSERT_EQ(judge_spilling(right), "right");
  for (const auto& [from, to, verdict] : std::initializer_list<std::array<const char*, 3>>{
           {"%6, %2 offset:4", "%6, %2 offset:0", "flow/wrong-value"},
           {"%6 offset:4", "%6 offset:0", "flow/wrong-value"},
           {"p_spill %7, 2", "p_spill %7, 1", "flow/wrong-value"},
           {"p_reload %7, 2", "p_reload %7, 3", "flow/unwritten"},
           {"%7, 0", "%7, 63", "constraint/spill-lane"},
           {"p_parallelcopy 16", "p_parallelcopy 12", "constraint/spill-area"},
           {"offset:4", "offset:8", "constraint/spill-area"},
           {"offset:4", "offset:4096", "constraint/spill-offset"},
           {"%11, %12, %13", "%12, %11, %13", "flow/wrong-value"},
           {"%14, %15", "%14, %6", "flow/wrong-value"},
           {"%15 = s_movk_i32 imm:4660", "%15 = s_movk_i32 imm:4661", "flow/"},
           {"%5 = s_movk_i32 imm:4660", "%5 = s_movk_i32 imm:1", "form/changed-instruction"},
           {"offset:4", "offset:4 lds", "not judged"},
           {"load_dword v1: undef", "load_dword %1", "not judged"},
           {"store_dword", "store_short", "not judged"},
           {"s1: %6 = p_parallelcopy 16", "s1: %6 = s_brev_b32 %4", "not judged"},
           {"lv1: %7 = p_start_linear_vgpr", "v1: %7 = v_add_f32 %1, %2",
            "form/extra-instruction"}}) {
    EXPECT_THAT(judge_spilling(replace_all(right, from, to)), testing::StartsWith(verdict)) << to;
  }
}

TEST(Spilling, TheShaderKeepsItsOwnMemoryAndEachWaveItsSlots) {
  std::string in_lds = replace_all(std::string(kSpilled), "p_parallelcopy 16", "p_parallelcopy 0");
  in_lds = replace_all(in_lds, "scratch_store_dword v1: undef,", "ds_write_addtid_b32");
  in_lds = replace_all(in_lds, "scratch_load_dword v1: undef,", "ds_read_addtid_b32");
  in_lds = replace_all(in_lds, "offset:4", "offset0:512");
  EXPECT_EQ(judge_spilling(in_lds, {16, 1024}), "right");
  EXPECT_EQ(judge_spilling(in_lds, {16, 1024}, 128), "constraint/spill-sharing");
  EXPECT_EQ(judge_spilling(in_lds, {12, 1024}), "constraint/spill-area");
}

TEST(Spilling, ABufferGivesEachLaneOfEachWaveItsOwnSlots) {
  std::string in_buffer = replace_all(std::string(kSpilled), "s1: %6 = p_parallelcopy 16",
                                      "s4: %6 = p_create_vector %3, -1, 0xea7000");
  in_buffer = replace_all(in_buffer, "scratch_", "buffer_");
  in_buffer = replace_all(in_buffer, "v1: undef, %6", "%6, v1: undef, %4");
  in_buffer = replace_all(replace_all(in_buffer, "offset:0", "offset:16"), "offset:4", "offset:20");
  EXPECT_EQ(judge_spilling(in_buffer), "right");
  for (const auto& [from, to] : {std::pair("undef, %4", "undef, 0"),
                                 {"0xea7000", "0x6a7000"},
                                 {"0xea7000", "0xca7000"},
                                 {"%3, -1", "%3, 0"}}) {
    EXPECT_EQ(judge_spilling(replace_all(in_buffer, from, to)), "constraint/spill-sharing") << to;
  }
}

} // namespace
} // namespace regproof::verifier::aco
