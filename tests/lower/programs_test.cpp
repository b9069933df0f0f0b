#include "alloc/internal_error.h"
#include "alloc/ir/structure.h"
#include "alloc/ir/text.h"
#include "alloc/lower/lower.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace regproof::alloc::test {
namespace {

using testing::ElementsAre;

class Programs : public testing::Test {
protected:
  /// Returns the lowered blocks, one line each, with their instructions between bars.
  std::vector<std::string> lower(const std::string& header, const std::string& blocks) {
    assigned = ir::parse_program("regproof 1\nstage assigned\n" + header + "\n" + blocks);
    expect_well_formed(assigned);
    lowering.lower(assigned, lowered,
                   [this](const LoweredCopy& seen) { origins.push_back(seen.instruction); });
    expect_well_formed(lowered);
    std::vector<std::string> lines;
    for (ir::BlockId id(0); id.index < lowered.blocks.size(); ++id.index) {
      std::string line = "bb" + std::to_string(lowered[id].label);
      for (ir::Instruction instruction : lowered.body(id)) {
        instruction.id = {};
        line += " | " + ir::print_instruction(lowered, id, instruction);
      }
      lines.push_back(line);
    }
    return lines;
  }

  static void expect_well_formed(const ir::Program& program) {
    const auto fault = ir::check_structure(program);
    EXPECT_FALSE(fault) << fault->message << "\n" << ir::print_program(program);
  }

  Lowering lowering;
  ir::Program assigned;
  ir::Program lowered;
  std::vector<uint32_t> origins;
};

const std::string kGfx8 = "target gfx8\nuses vgprs=3 sgprs=3";
const std::string kGfx9 = "target gfx9\nuses vgprs=4 sgprs=4";

TEST_F(Programs, DropIdentitiesUndefinedAndDeadMoves) {
  EXPECT_THAT(lower(kGfx9, R"(
    bb0:
      #0 v0 = def
      v1 = copy v0
      v0, v2, v3 = copy v0, v1, undef:v1
      #1 use v0, v3
      #2 exit)"),
              ElementsAre("bb0 | v0 = def | use v0, v3 | exit"));
  EXPECT_THAT(origins, ElementsAre());
  EXPECT_EQ(lowered.header.stage, ir::Stage::lowered);
}

TEST_F(Programs, LowerVectorOperations) {
  EXPECT_THAT(lower(kGfx9, R"(
    bb0:
      #0 v0, v1 = def
      v[2:3] = create v1, 7:v1
      v0.h1 = extract v[2:3] offset=4
      v2 = insert v2, v0.b0 offset=1
      v1, v3 = split v[2:3]
      #1 use v0, v1
      #2 exit)"),
              ElementsAre("bb0 | v0, v1 = def | v2 = v_mov v1 | v3 = v_mov 7"
                          " | v0.h1 = v_mov v3.h0 | v2.b1 = v_mov v0.b0 | v1 = v_mov v2"
                          " | use v0, v1 | exit"));
  EXPECT_THAT(origins, testing::UnorderedElementsAre(1, 2, 3, 4));
}

TEST_F(Programs, PutVectorPhisBeforeLanesEndAndScalarOnesBeforeTheJump) {
  EXPECT_THAT(lower(kGfx9, R"(
    bb0 -> bb1:
      #0 s0, s1 = def
      #1 lanes_end
      #2 s2 = def
      #3 s[2:3] = jump
    bb1:
      s0 = phi bb0: s2
      v0 = phi bb0: s0
      #4 use v0, s0
      #5 exit)"),
              ElementsAre("bb0 | s0, s1 = def | v0 = v_mov s0 | lanes_end | s2 = def"
                          " | s0 = s_mov s2 | s[2:3] = jump",
                          "bb1 | use v0, s0 | exit"));
}

TEST_F(Programs, SplitOnlyTheEdgesThatNeedInstructions) {
  EXPECT_THAT(lower(kGfx9, R"(
    bb0 -> bb7:
      #0 v0, s0 = def
      #1 jump
    bb7 -> bb7, bb2:
      s0 = phi bb0: s0, bb7: s1
      v0 = phi bb0: v0, bb7: s0
      #2 s1, v1 = step s0, v0
      #3 branch s1
    bb2:
      v1 = phi bb7: v1
      #4 use v1
      #5 exit)"),
              ElementsAre("bb0 | v0, s0 = def | jump", "bb7 | s1, v1 = step s0, v0 | branch s1",
                          "bb8 | v0 = v_mov s0 | s0 = s_mov s1 | jump", "bb2 | use v1 | exit"));
  const ir::Successors split{{ir::BlockId(2), ir::BlockId(3)}};
  EXPECT_EQ(lowered.blocks[1].linear, split);
  EXPECT_EQ(lowered.blocks[1].logical, split);
  EXPECT_EQ(lowered.blocks[2].logical.blocks[0], ir::BlockId(1));
  EXPECT_EQ(lowering.paths()[Path::split_edges], 1U);
}

TEST_F(Programs, KeepAnEdgeThatLanesDoNotTakeOutOfTheLogicalGraph) {
  lower(kGfx9, R"(
    bb0 -> bb1, bb2 logical bb1:
      #0 s0 = def
      #1 branch s0
    bb1 -> bb2:
      #2 jump
    bb2:
      s1 = phi bb0: s0, bb1: s1
      #3 use s1
      #4 exit)");
  ASSERT_EQ(lowered.blocks.size(), 4U);
  EXPECT_FALSE(lowered.is_logical(ir::BlockId(1)));
  EXPECT_EQ(lowered.blocks[0].logical.blocks[0], ir::BlockId(2));
}

TEST_F(Programs, FindALabelWhenTheHighestIsTaken) {
  assigned = ir::parse_program("regproof 1\nstage assigned\n" + kGfx9 + R"(
    bb0 -> bb1:
      #0 s0 = def
      #1 jump
    bb1 -> bb1, bb2:
      s0 = phi bb0: s0, bb1: 1
      #2 branch s0
    bb2:
      #3 exit)");
  assigned.blocks[2].label = UINT32_MAX - 1;
  lowering.lower(assigned, lowered);
  EXPECT_EQ(lowered.blocks.at(2).label, 2U);
}

/// A swap on gfx8 shows whether v2 counts as dead: it takes moves if so, and xors if not.
const std::string kSwap = "v0, v1 = copy v1, v0\n #9 use v0, v1\n";

TEST_F(Programs, KeepWhatALoopCarriesAround) {
  EXPECT_THAT(lower(kGfx8, R"(
    bb0 -> bb1:
      #0 v0, v1, v2, s0 = def
      #1 jump
    bb1 -> bb2:
      #2 use v2
      #3 jump
    bb2 -> bb1, bb3:
      )" + kSwap + R"(
      #4 branch s0
    bb3:
      #5 exit)")[2],
              testing::HasSubstr("v_xor"));
}

/// Each trip round the loop shifts v1..v100 down by one. Nothing reads what v101 takes from v102.
std::string shift_register(unsigned body) {
  std::string text = "bb0 -> bb1:\n jump\nbb1 -> bb2, bb3:\n";
  for (unsigned i = 0; i < 100; ++i) {
    text += fmt::format("v{0} = phi bb0: v{0}, bb2: v{1}\n", i, i + 1);
  }
  text += "use v0\n branch s0\nbb2 -> bb1:\n v101 = copy v102\n";
  for (unsigned i = 0; i < body; ++i) {
    text += "v103 = step v103\n";
  }
  return text + "jump\nbb3:\n exit";
}

TEST_F(Programs, KeepEveryMoveOfAShiftRegisterHoweverLongTheLoop) {
  for (const unsigned body : {1U, 1000U}) {
    lower("target gfx9\nuses vgprs=104 sgprs=1", shift_register(body));
    unsigned moved = 0;
    for (const ir::Instruction& instruction : lowered.instructions) {
      moved += instruction.opcode == ir::Opcode::v_mov ? lowered.results(instruction)[0].size() : 0;
    }
    EXPECT_EQ(moved, 100 * ir::kDwordBytes);
  }
}

const std::string kDivergentArms = R"(
    bb1 -> bb2 logical bb3:
      )" + kSwap + R"(
      #2 jump
    bb2 -> bb3:
      #3 use REGISTER
      #4 jump
    bb3:
      #5 exit)";

std::string with_register(const std::string& name) {
  std::string text =
      "bb0 -> bb1 logical bb1, bb2:\n #0 v0, v1, REGISTER = def\n #1 jump" + kDivergentArms;
  for (size_t at = 0; (at = text.find("REGISTER")) != std::string::npos;) {
    text.replace(at, 8, name);
  }
  return text;
}

TEST_F(Programs, UseAVgprThatOnlySleepingLanesNeed) {
  EXPECT_THAT(lower(kGfx8, with_register("v2"))[1], testing::HasSubstr("v2 = v_mov"));
}

TEST_F(Programs, KeepALinearVgprThatOnlyTheOtherArmReads) {
  EXPECT_THAT(lower(kGfx8, with_register("lv2"))[1], testing::Not(testing::HasSubstr("v2")));
}

TEST_F(Programs, NeverTouchSpillLanes) {
  EXPECT_THAT(lower(kGfx8, "bb0:\n #0 v0, v1, s0 = def\n" + kSwap + R"(
      v2.lane5 = spill s0
      s1 = reload v2.lane5
      #1 exit s1)"),
              ElementsAre("bb0 | v0, v1, s0 = def | v0 = v_xor v0, v1 | v1 = v_xor v0, v1"
                          " | v0 = v_xor v0, v1 | use v0, v1 | v2.lane5 = v_writelane s0"
                          " | s1 = v_readlane v2.lane5 | exit s1"));
}

TEST_F(Programs, SpillToSlotsPieceByPiece) {
  EXPECT_THAT(lower("target gfx11\nuses vgprs=3 sgprs=0 slots=6", R"(
    bb0:
      #0 v0.b0+6 = def
      slot0, slot5.h0 = spill v0.b0+6
      v1.b0+6 = reload slot0, slot5.h0
      #1 use v1.b0+6
      #2 exit)")[0],
              testing::HasSubstr("slot0 = scratch_store v0 | slot5 = scratch_store v1"
                                 " | v1 = scratch_load slot0 | v2 = scratch_load slot5"));
}

TEST_F(Programs, ReloadM0ThroughAnotherRegister) {
  const std::string header = "target gfx9\nuses vgprs=1 sgprs=1";
  const std::string start =
      "bb0:\n #0 s0, vcc = def\n v0.lane1 = spill s0\n m0 = reload v0.lane1\n";
  EXPECT_THAT(lower(header, start + "#1 exit m0")[0],
              testing::HasSubstr("s0 = v_readlane v0.lane1 | m0 = s_mov s0 | exit"));
  EXPECT_THAT(lower(header, start + "#1 exit m0, s0, vcc")[0],
              testing::HasSubstr("m0 = s_mov vcc_lo | vcc_lo = v_readlane v0.lane1"
                                 " | v0.lane1 = v_writelane m0 | m0 = s_mov vcc_lo"
                                 " | vcc_lo = v_readlane v0.lane1 | v0.lane1 = v_writelane m0"));
}

const std::string kCrowdedScalarSwap = R"(
    bb0:
      #0 s0, s1, vcc, m0, scc = def
      s0, s1 = copy s1, s0
      #1 exit s0, s1, vcc, m0, scc)";

TEST_F(Programs, RaiseUsesOnlyForScratchThatTheyCannotDoWithout) {
  EXPECT_THAT(lower("target gfx9\nuses vgprs=0 sgprs=3 slots=1 frame=s2", kCrowdedScalarSwap)[0],
              testing::HasSubstr("s3 = s_mov s0 | s0 = s_mov s1 | s1 = s_mov s3"));
  EXPECT_EQ(lowered.header.usage->registers.sgprs, 4U);
  EXPECT_EQ(lowering.paths()[Path::scratch_growths], 1U);

  lower("target gfx8\nuses vgprs=2 sgprs=0", "bb0:\n #0 v0, v1 = def\n" + kSwap + "#1 exit");
  EXPECT_EQ(lowered.header.usage->registers.vgprs, 2U);
  EXPECT_EQ(lowering.paths()[Path::scratch_growths], 0U);
}

TEST_F(Programs, ReportACopyThatHasNoSequenceAndCarryOn) {
  EXPECT_THROW(lower("target gfx9\nlimit sgprs=2\nuses vgprs=0 sgprs=2", kCrowdedScalarSwap),
               InternalError);
  EXPECT_THAT(lower(kGfx9, "bb0:\n #0 exit"), ElementsAre("bb0 | exit"));
}

TEST_F(Programs, SayWhenADeadVgprWouldHelp) {
  const std::string doubling = "bb0:\n #0 v0.h0 = def\n v0.h1 = copy v0.h0\n #1 use v0\n #2 exit";
  EXPECT_THROW(lower("target gfx7\nlimit vgprs=1\nuses vgprs=1 sgprs=0", doubling), NoScratchVgpr);
  lower("target gfx7\nlimit vgprs=2\nuses vgprs=1 sgprs=0", doubling);
  EXPECT_EQ(lowered.header.usage->registers.vgprs, 2U);
}

TEST_F(Programs, CopyLinearVgprsInEveryLaneAndSaveScc) {
  EXPECT_THAT(lower("target gfx10 wave32\nuses vgprs=2 sgprs=1", R"(
    bb0:
      #0 lv0, scc = def
      lv1 = copy lv0
      #1 use lv1
      #2 exit scc)"),
              ElementsAre("bb0 | lv0, scc = def | s0 = s_mov scc | v1 = v_mov v0"
                          " | exec_lo = s_not exec_lo | v1 = v_mov v0 | exec_lo = s_not exec_lo"
                          " | scc = s_cmp_lg s0, 0 | use lv1 | exit scc"));
  EXPECT_EQ(lowering.paths()[Path::scc_saves], 1U);
  EXPECT_EQ(lowering.paths()[Path::whole_wave_copies], 1U);
}

TEST_F(Programs, NeverDropAMoveToExec) {
  EXPECT_THAT(lower(kGfx9, "bb0:\n #0 s[0:1] = def\n exec = copy s[0:1]\n #1 exit"),
              ElementsAre("bb0 | s[0:1] = def | exec = s_mov s[0:1] | exit"));
}

} // namespace
} // namespace regproof::alloc::test
