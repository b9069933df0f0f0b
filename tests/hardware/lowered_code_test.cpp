#include "tests/tool.h"
#include "verifier/aco/machine_code.h"

// What the judge of ACO's lowered copies takes for legal, against LLVM's assembler.
namespace regproof::test {
namespace {

struct Spellings {
  const char* aco;
  const char* assembly;
};

constexpr auto kLoweredLines = std::to_array<Spellings>({
    {"v1: %0:v[0] = v_mov_b32 %0:s[1]", "v_mov_b32 v0, s1"},
    {"s1: %0:s[0] = s_mov_b32 %0:v[1]", "s_mov_b32 s0, v1"},
    {"s1: %0:s[0] = v_mov_b32 %0:s[1]", "v_mov_b32 s0, s1"},
    {"s2: %0:s[0-1] = s_mov_b64 %0:s[3-4]", "s_mov_b64 s[0:1], s[3:4]"},
    {"v2b: %0:v[0][0:16] = v_mov_b16 hi(%0:v[1][16:32])", "v_mov_b16 v0.l, v1.h"},
    {"v1: %0:v[0], v1: %0:v[1] = v_swap_b32 %0:v[1], %0:v[0]", "v_swap_b32 v0, v1"},
    {"v1: %0:v[0], s1: %0:s[1] = v_swap_b32 %0:s[1], %0:v[0]", "v_swap_b32 v0, s1"},
    {"v2b: %0:v[0][0:16], v2b: %0:v[1][0:16] = v_swap_b16 %0:v[1][0:16], %0:v[0][0:16]",
     "v_swap_b16 v0.l, v1.l"},
    {"s2: %0:s[0-1] = s_add_u64 %0:s[0-1], %0:s[2-3]", "s_add_nc_u64 s[0:1], s[0:1], s[2:3]"},
    {"v2: %0:v[0-1] = v_lshrrev_b64 0, %0:s[2-3]", "v_lshrrev_b64 v[0:1], 0, s[2:3]"},
    {"v2: %0:v[0-1] = v_lshrrev_b64 0, %0:s[3-4]", "v_lshrrev_b64 v[0:1], 0, s[3:4]"},
    {"v2: %0:v[0-1] = v_lshrrev_b64 %0:s[0], %0:s[2-3]", "v_lshrrev_b64 v[0:1], s0, s[2:3]"},
    {"v2: %0:v[0-1] = v_ashrrev_i64 0, 0x12345", "v_ashrrev_i64 v[0:1], 0, 0x12345"},
    {"v1: %0:v[0] = v_perm_b32 %0:v[0], %0:v[1], %0:s[0]", "v_perm_b32 v0, v0, v1, s0"},
    {"v1: %0:v[0] = v_perm_b32 %0:v[0], %0:v[1], 0x5040100", "v_perm_b32 v0, v0, v1, 0x5040100"},
    {"v1: %0:v[0] = v_perm_b32 %0:s[0], %0:s[1], 0x5040100", "v_perm_b32 v0, s0, s1, 0x5040100"},
    {"v1: %0:v[0] = v_alignbyte_b32 %0:s[0], %0:s[1], 2", "v_alignbyte_b32 v0, s0, s1, 2"},
    {"v1: %0:v[0] = v_alignbyte_b32 %0:s[0], %0:s[0], 2", "v_alignbyte_b32 v0, s0, s0, 2"},
    {"v1: %0:v[0] = v_pack_b32_f16 %0:s[0], 0", "v_pack_b32_f16 v0, s0, 0"},
    {"v1: %0:v[0] = v_cvt_pk_u8_f32 0x43000000, 1, %0:v[0]",
     "v_cvt_pk_u8_f32 v0, 0x43000000, 1, v0"},
    {"s1: %0:s[0] = s_pack_ll_b32_b16 3, 5", "s_pack_ll_b32_b16 s0, 3, 5"},
    {"s2: %0:s[0-1] = s_bitreplicate_b64_b32 0x1234", "s_bitreplicate_b64_b32 s[0:1], 0x1234"},
    {"v1b: %0:v[0][8:16] = v_mov_b32 %0:v[1][0:8] dst_sel:ubyte1 dst_preserve src0_sel:ubyte0",
     "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0"},
    {"v1b: %0:v[0][8:16] = v_mov_b32 %0:s[1] dst_sel:ubyte1 dst_preserve src0_sel:ubyte0",
     "v_mov_b32_sdwa v0, s1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0"},
    {"v1b: %0:v[0][8:16] = v_mov_b32 0x80 dst_sel:ubyte1 dst_preserve src0_sel:ubyte0",
     "v_mov_b32_sdwa v0, 0x80 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0"},
});

class LoweredCode : public testing::TestWithParam<std::string> {};

TEST_P(LoweredCode, IsLegalJustIfItAssembles) {
  if (std::string_view(REGPROOF_LLVM_MC).empty()) {
    GTEST_SKIP() << "llvm-mc-22 is not installed";
  }
  const ir::Target target = ir::find_target(GetParam()).value();
  std::string text;
  for (const Spellings& line : kLoweredLines) {
    text += std::string(line.assembly) + '\n';
  }
  const std::string errors = assemble(target, text).errors;
  for (size_t i = 0; i < kLoweredLines.size(); ++i) {
    const verifier::aco::MachineCode code =
        verifier::aco::decode_machine_code(kLoweredLines.at(i).aco, {target, {16, 16}});
    EXPECT_EQ(code.unknown, "");
    EXPECT_EQ(code.unencodable.empty(),
              errors.find(fmt::format("<stdin>:{}:", i + 1)) == std::string::npos)
        << kLoweredLines.at(i).assembly;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, LoweredCode,
                         testing::Values("gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030",
                                         "gfx1100", "gfx1200"),
                         [](const auto& entry) { return entry.param; });

} // namespace
} // namespace regproof::test
