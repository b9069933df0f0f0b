#include "fuzz/core/user_error.h"
#include "fuzz/prove/table.h"
#include "fuzz/prove/typed_copy.h"
#include "tests/prove/support.h"
#include "verifier/prove/assembly.h"

namespace regproof::prove_tests {
namespace {

std::string retyped(const std::string& copy) {
  try {
    return fuzz::print_entries(fuzz::typed_task({copy}, {}).problem.copy);
  } catch (const fuzz::UserError& error) {
    return error.what();
  }
}

TEST(TypedCopy, TakesAnyCaseAndSpacing) {
  for (const char* copy : {"v0=v1, v1=v0", " V0 = V1 ;V1=v0;", "v0<-v1 v1<-v0", "v0, v1 = v1, v0",
                           "v[0] := v1\r\nv1 := v[0:0]\n"}) {
    EXPECT_EQ(retyped(copy), "v0=v1, v1=v0");
  }
  EXPECT_EQ(retyped("v0.l=v1.H, v0.h1=s2.lo, v1.b1+3=v2.b0+3"),
            "v0.h0=v1.h1, v0.h1=s2.h0, v1.b1+3=v2.b0+3");
  EXPECT_EQ(retyped("v[8][16:32]=v[2-3][32:48]"), "v8.h1=v3.h0");
  EXPECT_EQ(retyped("v0..v3=v[4-7], vcc=s[2:3], lv8=lv9"), "v[0:3]=v[4:7], vcc=s[2:3], lv8=lv9");
  EXPECT_EQ(retyped("v0.l=-1, v1=1.0, m0=0X10, scc=1, v2.b0=255"),
            "v0.h0=0xffff, v1=0x3f800000, m0=0x10, scc=0x1, v2.b0=0xff");
}

TEST(TypedCopy, NamesThePlaceAndTheCause) {
  const std::pair<const char*, const char*> faults[] = {
      {"", "the copy is empty"},
      {"v0=", "copy:1:4: expected a register"},
      {"v0->v1", "copy:1:4: expected a register number"},
      {"v0 v1", "copy:1:4: expected '='"},
      {"v0=v1, v0.h=v2.l", "copy:1:8: this destination is written twice"},
      {"v0.l=v1", "copy:1:6: the source has 32 bits, but the destination has 16"},
      {"v256=v0", "below 256"},
      {"s104=s0", "s104 is beyond"},
      {"v[3:1]=v0", "ends before it starts"},
      {"v0.b4=v0.b0", "a byte number below 4"},
      {"v0[4:12]=v1.b0", "copy:1:3: expected whole bytes"},
      {"v0[16:48]=v1", "expected whole bytes"},
      {"v[0:63]=v[64:127]", "at most 32 registers"},
      {"s0=v0", "cannot be copied to an SGPR"},
      {"s0.l=s1.l", "whole registers"},
      {"v0.b0=256", "fits in 8 bits"},
      {"v0=99999999999999999999", "at most 64 bits"},
      {"scc=2", "only 0 or 1"},
      {"lv0=lv1, v1=v2", "both as v and as lv"},
      {"exec=s[0:1], v0=v1", "writes exec"},
  };
  for (const auto& [copy, fault] : faults) {
    EXPECT_THAT(retyped(copy), HasSubstr(fault));
  }
}

TEST(TypedCopy, LiveOutranksDead) {
  const verifier::CopyProblem problem =
      fuzz::typed_task({.copy = "v0=s1", .live = {"v1.h", "SCC"}, .dead = {"v[0:1], s1"}}, {})
          .problem;
  EXPECT_EQ(problem.describe_scratch(), "s1, v1.h0");
}

TEST(TypedCopy, IsToldFromAFileName) {
  EXPECT_TRUE(fuzz::is_typed_copy("v0=v1"));
  EXPECT_TRUE(fuzz::is_typed_copy("v0 v1"));
  EXPECT_FALSE(fuzz::is_typed_copy("shader.rp"));
  EXPECT_FALSE(fuzz::is_typed_copy("s1.rp"));
  EXPECT_FALSE(fuzz::is_typed_copy("-"));
}

TEST(Assembly, ReadsListingsAsToolsPrintThem) {
  const verifier::Sequence listing = verifier::parse_assembly(
      {gfx11}, "\xEF\xBB\xBF\t.text\r\nswap:\r\n\r\n\tV_MOV_B32_e32 V2, v0 ; encoding: [0x00]\r\n"
               "  s_nop 0\r\n// v_mov_b32 v9, v9\r\n.L1: v_mov_b16_e64 v0, s1 op_sel:[1,1]\r\n"
               ".p2align 2\r\ns_mov_b32 s0, 010\r\ns_endpgm\r\n.section .rodata\r\n.long 7");
  ASSERT_EQ(listing.size(), 3);
  EXPECT_EQ(listing[2].from[0].constant, 8);
  EXPECT_EQ(listing[0],
            (ir::MachineInstruction{ir::Opcode::v_mov, 4, ir::vgpr(2), {{{ir::vgpr(0)}}}}));
  EXPECT_EQ(listing[1],
            (ir::MachineInstruction{ir::Opcode::v_mov, 2, ir::vgpr(0) + 2, {{{ir::sgpr(1) + 2}}}}));
  EXPECT_EQ(verifier::parse_assembly({gfx9}, "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 src0_sel:WORD_1")
                .at(0),
            (ir::MachineInstruction{ir::Opcode::v_mov, 1, ir::vgpr(0) + 1, {{{ir::vgpr(1) + 2}}}}));
}

TEST(Assembly, SpellingsOfOneEncodingReadAlike) {
  const auto expect_alike = [](ir::Generation generation, const char* a, const char* b) {
    EXPECT_EQ(verifier::parse_assembly({generation}, a), verifier::parse_assembly({generation}, b))
        << a;
  };
  expect_alike(gfx9, "s_mov_b64 s[4:5], -17", "s_mov_b64 s[4:5], 0xffffffef");
  expect_alike(gfx12, "v_lshlrev_b64_e32 v[0:1], 0, v[2:3]", "v_lshlrev_b64 v[0:1], 0, v[2:3]");
  expect_alike(gfx90a, "v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[0,1] op_sel_hi:[1,1]",
               "v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel:[0,1]");
}

TEST(Assembly, RefusesWhatItWouldMisread) {
  const std::pair<const char*, const char*> faults[] = {
      {"\n v_add_u32 v0, v1, v2", "2:2: 'v_add_u32' is not a copy instruction"},
      {"v_pack_b32_f16 v0, v1, v2", "denormals"},
      {"v_mov_b32 v0", "1:13: expected ','"},
      {"v_mov_b32 v0, v1, v2", "the end of the instruction"},
      {"v_mov_b32 v0, v1 row_shr:1", "the end of the instruction"},
      {"v_mov_b32 v0, v[2:3]", "a register of 32 bits"},
      {"v_mov_b32 v0, v1 dst_sel:BYTE_0 dst_unused:UNUSED_PAD", "UNUSED_PRESERVE"},
      {"v_mov_b32 v0, v1 src0_sel:BYTE_0", "widens"},
      {"v_mov_b16 v0.l, v1.l", "gfx90a has no v_mov_b16"},
      {".rept 2\nv_mov_b32 v0, v1\n.endr", "1:1: the prover does not follow the directive '.rept'"},
      {".if 0", "'.if'"},
      {"here: .long 0x7e020280", "'.long'"},
      {".p2align 4, 0x80", "'.p2align'"},
      {"v_mov_b32 v0, v1\n.section .data", "'.section'"},
      {"s_endpgm\nv_mov_b32 v0, v1", "2:1: this instruction follows s_endpgm"},
      {"s_cbranch_scc0 over", "not a copy instruction"},
      {"v_lshrrev_b64 v[0:1], 8, v[2:3]", "a shift of 0"},
      {"v_lshr_b64 v[0:1], v[2:3], 0", "gfx90a has no v_lshr_b64"},
      {"v_mov_b64 v[0:1], v[2:3]", "gfx90a has no v_mov_b64"},
      {"v_ashrrev_i64 v[0:1], 0, 0xffffffff", "takes no literal"},
      {"v_pk_mov_b32 v[0:1], 1, v[2:3] op_sel:[1,0]", "0 for a constant"},
      {"v_pk_mov_b32 v[0:1], v[3:4], v[2:3]", "an even pair"},
      {"v_pk_mov_b32 v[0:1], v[2:3], v[2:3] op_sel_hi:[0,1]", "only as [1,1]"},
      {"v_alignbit_b32 v0, v1, v2, 3", "multiple of 8"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(input_fault([&] { verifier::parse_assembly({gfx90a}, fault.first); }),
                HasSubstr(fault.second));
  }
  EXPECT_THAT(
      input_fault([] { verifier::parse_assembly({gfx11}, "v_mov_b16 v0.l, v1.l op_sel:[1,0]"); }),
      HasSubstr("op_sel"));
}

TEST(Numbers, AreRoundedToHalves) {
  for (const auto& [text, bits] : {std::pair{"1.0", 0x3c00U},
                                   {"-2.5", 0xc100U},
                                   {"0.1", 0x2e66U},
                                   {"-0.0", 0x8000U},
                                   {"65504.0", 0x7bffU},
                                   {"0.00000006", 1U},
                                   {"2047.6", 0x6800U}}) {
    EXPECT_EQ(verifier::Scanner(text).number().bits(2), bits) << text;
  }
  EXPECT_EQ(verifier::Scanner("65520.0").number().bits(2), std::nullopt);
}

constexpr std::string_view kHeadingRow =
    "isa\tunit_bytes\tregisters\tcopies_dst<-src\tlive_bytes\n";

TEST(Table, FindsColumnsByTheirHeadings) {
  const auto plain = fuzz::parse_table(std::string(kHeadingRow) +
                                       "gfx10\t2\t2\tr0.b0<-r1.b2 r0.b1<-r1.b3\tr1.b0 r1.b1\n");
  const auto saved = fuzz::parse_table(
      "\xEF\xBB\xBFMy copies\r\n\r\nLive Bytes;witness;ISA;registers;unit_bytes;copies_dst<-src\r\n"
      "r1.h0;\"a; b\"; GFX10 ;2;2;\"R0.H0 <- r1.h1\"\r\n;;;;;\r\n");
  ASSERT_EQ(saved.size(), 1);
  EXPECT_EQ(saved[0].problem.copy, plain.at(0).problem.copy);
  EXPECT_EQ(saved[0].position.line, 4);
  EXPECT_EQ(saved[0].problem.set.name(), "gfx10 basic, 16-bit units");
  EXPECT_EQ(saved[0].problem.describe_scratch(), "v0.h1, v1.h1");
}

TEST(Table, NamesThePlaceAndTheCause) {
  const std::pair<const char*, const char*> faults[] = {
      {"", "no rows"},
      {"gfx5\t4\t2\tr0<-r1\t-", "2:1: expected salu or a target"},
      {"gfx9\t3\t2\tr0<-r1\t-", "2:6: the unit must be"},
      {"gfx9\t4\t2\tr0<-r2\t-", "2:15: expected a register number below 2"},
      {"gfx9\t4\t2\tr0.b0<-r1.b0\t-", "not whole aligned units"},
      {"gfx9\t4\t2\tr0<-r1\tr0", "2:17: this byte is already"},
      {"gfx9\t4\t2", "the row ends before"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(input_fault([&] { fuzz::parse_table(std::string(kHeadingRow) + fault.first); }),
                HasSubstr(fault.second));
  }
  EXPECT_THAT(input_fault([] { fuzz::parse_table("isa\tregisters\n"); }), HasSubstr("unit_bytes"));
}

} // namespace
} // namespace regproof::prove_tests
