#include "tests/check/pair.h"

namespace regproof::verifier::test {
namespace {

const std::string kScalarSwap = "s0 = s_xor s0, s1\n s1 = s_xor s0, s1\n s0 = s_xor s0, s1\n";

TEST(Lowered, ScalarSwapsSaveScc) {
  const Pair pair({.stage = "lowered"},
                  "bb0:\n #0 %0:s1, %1:s1, %2:bool{fixed=scc} = def\n #1 use %1, %0, %2\n #2 exit",
                  "bb0:\n #0 s0, s1, scc = def\n s2 = s_mov scc\n" + kScalarSwap +
                      "scc = s_cmp_lg s2, 0\n #1 use s0, s1, scc\n #2 exit");
  pair.accepts({"s_mov scc", "s_cselect 1, 0"});
  pair.accepts({"s_mov scc", "s_cselect -1, 0"});
  pair.accepts({"s_mov scc", "s_cselect 0, 1", "s_cmp_lg s2, 0", "s_cmp_lg s2, 1"});
  pair.accepts({"s_mov scc", "s_cselect 1, 0", "s1, scc\n", "s1, s2\n"});
  pair.rejects({"s_mov scc", "s_cselect -1, 0", "s1, scc\n", "s1, s2\n"}, "copy/");
  pair.rejects({"s_mov scc", "s_cselect 0, 1"}, "copy/", {"s_cmp_lg"});
  pair.rejects({"scc = s_cmp_lg s2, 0", ""}, "copy/wrong-value/scalar/s_xor", {"it is in:     s2"});
  pair.rejects({"s0 = s_xor s0, s1\nscc", "scc"}, "copy/overwritten/scalar/s_xor");
  pair.rejects({"#1", "s[3:4] = s_mov s[0:1]\n #1"}, "copy/encoding/s_mov", {"aligned"});
  pair.rejects({"#1", "s20 = s_mov s0\n #1"}, "copy/undeclared");
}

TEST(Lowered, BytesMoveByShiftsAndMasksOnGfx7) {
  const Pair pair({.target = "gfx7", .stage = "lowered"},
                  "bb0:\n #0 %0:v2b, %1:v2b = def\n #1 %2:v1 = create %0, %1\n #2 use %2\n #3 exit",
                  R"(
bb0:
  #0 v0.h0, v1.h0 = def
     v0 = v_and 0xffff:v1, v0
     v1 = v_lshl v1, 16:v1
     v0 = v_or v0, v1
  #2 use v0
  #3 exit)");
  pair.accepts({"v_and 0xffff:v1, v0", "v_lshl v0, 16", "v1 = v_lshl v1, 16:v1", "", "v_or v0, v1",
                "v_alignbyte v1, v0, 2"});
  pair.rejects({"0xffff", "0xffffff"}, "copy/garbled", {"byte 2 of operand 0"});
  pair.rejects({"16:v1", "8:v1"}, "copy/");
  pair.rejects({"v0 = v_or v0, v1", "v0.h1 = v_mov v1.h1"}, "copy/encoding/v_mov");
}

TEST(Lowered, APackedMoveTakesEachHalfFromAnywhere) {
  const Pair pair({.target = "gfx90a", .stage = "lowered"},
                  "bb0:\n #0 %0:v1, %1:v1 = def\n #1 %2:v2 = create %1, %0\n #2 use %2\n #3 exit",
                  "bb0:\n #0 v0, v3 = def\n v[0:1] = v_pk_mov v3, v0\n #2 use v[0:1]\n #3 exit");
  pair.rejects({"v_pk_mov v3, v0", "v_pk_mov v0, v3"}, "flow/wrong-value", {"byte 0 of operand 0"});
  pair.rejects({"v_pk_mov v3, v0", "v_pk_mov v3, v3"}, "", {"byte 4 of operand 0"});
}

TEST(Lowered, ALinearCopyCoversBothHalvesOfTheWave) {
  const Pair pair({.stage = "lowered"}, "bb0:\n #0 %0:lv1, %1:v1 = def\n #1 use %0, %1\n #2 exit",
                  R"(
bb0:
  #0 lv0, v2 = def
     v1 = v_mov v0
     exec = s_not exec
     v1 = v_mov v0 ; the others
     exec = s_not exec ; back
  #1 use lv1, v2
  #2 exit)");
  pair.rejects({"v1 = v_mov v0 ; the others", ""}, "copy/active-lanes-only/linear");
  pair.rejects({"exec = s_not exec ; back", ""}, "copy/wrong-mask");
  pair.rejects({"exec = s_not exec\n", "exec_lo = s_not exec_lo\n"}, "copy/");
}

TEST(Lowered, ALinearCopyMayRunUnderAnyMask) {
  const Pair pair({.stage = "lowered"}, R"(
bb0 -> bb1:
  #0 %0:s2 = def
  #1 jump
bb1:
  #2 exec = phi bb0: %0
  #3 %1:lv1 = phi bb0: 0:lv1
  #4 use %1
  #5 exit)",
                  R"(
bb0 -> bb1:
  #0 s[0:1] = def
     exec = s_mov s[0:1]
     v1 = v_mov 0
     exec = s_not exec
     v1 = v_mov 0
     exec = s_not exec
  #1 jump
bb1:
  #4 use lv1
  #5 exit)");
  pair.rejects({"v1 = v_mov 0", "v1 = v_mov 0\n v2 = v_mov 0"}, "copy/wrong-mask");
}

TEST(Lowered, SpillsGoThroughLanesAndSlots) {
  const Pair pair(
      {.target = "gfx11 wave32", .stage = "lowered", .uses = "vgprs=8 sgprs=16 slots=2"},
      "bb0:\n #0 %0:s1, %1:v1 = def\n #1 s0, v0 = call\n #2 use %0, %1\n #3 exit", R"(
bb0:
  #0 s0, v0 = def
     v7.lane31 = v_writelane s0
     slot1 = scratch_store v0
  #1 s0, v0 = call
     s1 = v_readlane v7.lane31
     v1 = scratch_load slot1
  #2 use s1, v1
  #3 exit)");
  pair.accepts({"v1 = scratch_load", "v7 = scratch_load", "s1, v1", "s1, v7"});
  pair.rejects({"#1", "v7 = v_mov v0\n #1"}, "copy/spill-lane");
  pair.rejects({"load slot1", "load slot0"}, "copy/unwritten");
  pair.rejects({"lane31 =", "lane32 ="}, "copy/encoding/v_writelane");
  pair.rejects(
      {"#1", "exec_lo = s_not exec_lo\n slot0 = scratch_store v0\n exec_lo = s_not exec_lo\n #1"},
      "copy/inactive-lanes");
}

/// The verdict on machine instructions, given as text, for one parallel copy.
std::string copy_verdict(const std::string& target, const ir::ParallelCopy& copy,
                         const std::string& text) {
  const ir::Program program = ir::parse_program(
      "regproof 1\ntarget " + target + "\nstage lowered\nuses vgprs=0 sgprs=0\nbb0:\n" + text);
  std::vector<ir::MachineInstruction> sequence;
  for (const ir::Instruction& instruction : program.instructions) {
    const ir::Result& result = program.results(instruction)[0];
    ir::MachineInstruction& machine = sequence.emplace_back();
    machine = {instruction.opcode, result.bytes.size, result.at};
    for (size_t i = 0; i < instruction.operand_count; ++i) {
      machine.from.at(i) = {program.operands(instruction)[i].at,
                            program.operands(instruction)[i].constant};
    }
  }
  const Findings findings = Checker().check_copy(program.header.target, copy, sequence);
  return findings.empty() ? "" : findings[0].signature;
}

TEST(CopyRule, BystandersSurviveUnlessDead) {
  ir::ParallelCopy copy{{{ir::sgpr(0), {ir::sgpr(1)}}, {ir::sgpr(1), {ir::sgpr(0)}}}, {}, {4, 4}};
  const std::string through_s2 = "s2 = s_mov s0\n s0 = s_mov s1\n s1 = s_mov s2";
  EXPECT_EQ(copy_verdict("gfx9", copy, kScalarSwap), "copy/clobber/scc");
  EXPECT_EQ(copy_verdict("gfx9", copy, through_s2), "copy/clobber/scalar");
  EXPECT_EQ(copy_verdict("gfx9", copy, "s0 = s_mov s1\n s1 = s_mov s0"),
            "copy/wrong-result/scalar");
  copy.dead.add(ir::kScc, 4);
  copy.dead.add(ir::sgpr(2), 4);
  EXPECT_EQ(copy_verdict("gfx9", copy, kScalarSwap), "");
  EXPECT_EQ(copy_verdict("gfx9", copy, through_s2), "");
  copy.files.sgprs = 2;
  EXPECT_EQ(copy_verdict("gfx9", copy, through_s2), "copy/out-of-bounds/s_mov");
  copy.entries[0].to = ir::slot(0);
  EXPECT_EQ(copy_verdict("gfx9", copy, ""), "form/structure/copy");
}

TEST(CopyRule, ADirtyRegisterMayBeBorrowed) {
  const ir::ParallelCopy copy{{{ir::vgpr(0), {ir::vgpr(1)}}}, {}, {4, 4}};
  const std::string borrow = "v0 = v_mov v2\n v2 = v_xor v2, v1\n v0 = v_xor v0, v2\n";
  EXPECT_EQ(copy_verdict("gfx8", copy, borrow + "v2 = v_xor v2, v1"), "");
  EXPECT_EQ(copy_verdict("gfx8", copy, borrow), "copy/clobber/vector");
}

TEST(CopyRule, InactiveLanesAndExec) {
  ir::ParallelCopy copy{{{ir::vgpr(0), {ir::vgpr(1)}, 4, true}}, {}, {4, 4}};
  copy.dead.add(ir::kScc, 4);
  copy.dead.add(ir::vgpr(2), 4);
  const std::string move = "v0 = v_mov v1\n";
  const std::string flip = "exec = s_not exec\n";
  EXPECT_EQ(copy_verdict("gfx9", copy, move + flip + move + flip), "");
  EXPECT_EQ(copy_verdict("gfx9", copy, move), "copy/wrong-result/inactive-lanes");
  EXPECT_EQ(copy_verdict("gfx9", copy, move + flip + move), "copy/clobber/exec");
  EXPECT_EQ(copy_verdict("gfx9", copy, move + flip + move + "v2 = v_mov v1\n" + flip),
            "copy/clobber/inactive-lanes");
  copy.entries.push_back({ir::kExec, {ir::sgpr(0)}, 8});
  EXPECT_EQ(copy_verdict("gfx9", copy, "exec = s_mov s[0:1]\n" + move + flip + move + flip), "");
  EXPECT_EQ(copy_verdict("gfx9", copy, move + "exec = s_not s[0:1]\n" + move + flip),
            "copy/wrong-result/vector");
}

TEST(CopyRule, PermutesAndSccAsADestination) {
  ir::ParallelCopy copy{{{ir::vgpr(0), {ir::vgpr(1) + 3}, 1},
                         {ir::vgpr(0) + 1, {{}, 0xFF}, 1},
                         {ir::kScc, {ir::sgpr(1)}}},
                        {},
                        {4, 4}};
  const std::string scc = "scc = s_cmp_lg s1, 0\n";
  EXPECT_EQ(copy_verdict("gfx11", copy, scc + "v0 = v_perm v1, v0, 0x03020d07"), "");
  EXPECT_EQ(copy_verdict("gfx11", copy, scc + "v0 = v_perm v0, v1, 0x03020d07"),
            "copy/wrong-result/vector");
  EXPECT_EQ(copy_verdict("gfx11", copy, "v0 = v_perm v1, v0, 0x03020d07"), "copy/wrong-result/scc");
}

TEST(CopyRule, APairIsReadBeforeItIsWritten) {
  const ir::ParallelCopy up{{{ir::vgpr(1), {ir::vgpr(0)}, 16}}, {}, {8, 4}};
  const std::string low = "v[1:2] = v_mov v[0:1]\n";
  const std::string high = "v[3:4] = v_mov v[2:3]\n";
  EXPECT_EQ(copy_verdict("gfx8", up, high + low), "");
  EXPECT_EQ(copy_verdict("gfx8", up, low + high), "copy/wrong-result/vector");

  const ir::ParallelCopy turn{
      {{ir::vgpr(0), {ir::vgpr(4)}}, {ir::vgpr(1), {ir::vgpr(0)}}}, {}, {5, 4}};
  EXPECT_EQ(copy_verdict("gfx90a", turn, "v[0:1] = v_pk_mov v4, v0"), "");
  EXPECT_EQ(copy_verdict("gfx90a", turn, "v[0:1] = v_pk_mov v0, v4"), "copy/wrong-result/vector");
  EXPECT_EQ(copy_verdict("gfx90a", turn, "v[0:1] = v_pk_mov v4, v5"),
            "copy/out-of-bounds/v_pk_mov");
}

TEST(CopyRule, OnlyVMovB64TakesALiteralBeforeGfx10) {
  const ir::ParallelCopy copy{{{ir::vgpr(0), {{}, 0x80000000}, 8}}, {}, {4, 4}};
  EXPECT_EQ(copy_verdict("gfx942", copy, "v[0:1] = v_mov 0x80000000:s2"), "");
  EXPECT_EQ(copy_verdict("gfx90a", copy, "v[0:1] = v_mov 0x80000000:s2"), "copy/encoding/v_mov");
  EXPECT_EQ(copy_verdict("gfx942", copy, "v[0:1] = v_mov 0xffffffff80000000:s2"),
            "copy/encoding/v_mov");
}

TEST(CopyRule, EncodingsByTarget) {
  const std::vector<std::string> targets{"gfx7", "gfx8", "gfx9", "gfx90a", "gfx10", "gfx11"};
  const std::vector<std::pair<std::string, std::string>> table{
      {"s[0:1] = s_mov 0x12345678:s2", "++++++"},
      {"s[0:1] = s_mov 0x123456789:s2", "------"},
      {"s[0:1] = s_mov 0x3ff0000000000000:s2", "++++++"},
      {"s0 = s_xor 0x1234, 0x4321", "------"},
      {"s0 = s_mov v0", "------"},
      {"scc = s_mov s0", "------"},
      {"s[0:1] = s_mov 0xffffffff80000000:s2", "------"},
      {"v[0:1] = v_mov v[2:3]", "++++++"},
      {"v[1:2] = v_mov v[2:3]", "+++-++"},
      {"v[0:1] = v_mov v[3:4]", "+++-++"},
      {"v[0:1] = v_mov s[2:3]", "++++++"},
      {"v[0:1] = v_mov s[3:4]", "------"},
      {"v[0:1] = v_mov 0x3fc45f306dc9c882:s2", "-+++++"},
      {"v[0:1] = v_mov 0x80000000:s2", "----++"},
      {"v[0:1] = v_mov 0xffffffff80000000:s2", "----++"},
      {"v[0:1] = v_mov 0xffffffff7fffffff:s2", "------"},
      {"v[0:1] = v_pk_mov v5, s3", "---+--"},
      {"v[0:1] = v_pk_mov v5, 7", "---+--"},
      {"v[0:1] = v_pk_mov s3, s2", "---+--"},
      {"v[0:1] = v_pk_mov 0x3f800000, 7", "---+--"},
      {"v[1:2] = v_pk_mov v5, v4", "------"},
      {"v[0:1] = v_pk_mov s3, s4", "------"},
      {"v[0:1] = v_pk_mov m0, v4", "------"},
      {"v[0:1] = v_pk_mov v4, scc", "------"},
      {"v[0:1] = v_pk_mov v4, 0x1234", "------"},
      {"s[0:1] = v_pk_mov s2, s3", "------"},
      {"v0 = v_swap v1", "--++++"},
      {"v0 = v_swap s1", "------"},
      {"v0.h0 = v_swap v1.h1", "-----+"},
      {"v0.h0 = v_swap v128.h1", "------"},
      {"v0.b1 = v_mov v1.b2", "-++++-"},
      {"v0.h1 = v_mov s1.h0", "--++++"},
      {"v0.b1 = v_mov 7:v1b", "--+++-"},
      {"v0.b1 = v_mov 0x99:v1b", "------"},
      {"v0.h1 = v_mov 0x1234:v2b", "-----+"},
      {"v0 = v_perm v0, v1, s2", "-+++++"},
      {"v0 = v_perm v0, v1, 0x7060100", "----++"},
      {"v0 = v_perm v0, s1, s2", "----++"},
      {"v0 = v_alignbyte s0, s0, 2", "++++++"},
      {"v0 = v_and 0xffff, s0", "----++"},
      {"v0.lane1 = v_writelane 0x1234", "----++"},
      {"a0 = v_mov v1", "---+--"},
  };
  for (const auto& [text, row] : table) {
    for (size_t i = 0; i < targets.size(); ++i) {
      const bool encodes =
          !copy_verdict(targets[i], {{}, {}, {256, 100}}, text).starts_with("copy/encoding");
      EXPECT_EQ(encodes, row[i] == '+') << text << " on " << targets[i];
    }
  }
}

} // namespace
} // namespace regproof::verifier::test
