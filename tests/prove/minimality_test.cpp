#include "tests/prove/support.h"

namespace regproof::prove_tests {
namespace {

struct KnownOptimum {
  ir::Generation generation;
  fuzz::CopyRequest request;
  unsigned optimum;
};

/// Gives the prover a sequence with one idle instruction too many and no rival, so that it has to
/// find the optimum as well as refute what is shorter.
verifier::Judgement solve(const KnownOptimum& known) {
  fuzz::ProofTask task = typed_task(known.request, {.generation = known.generation});
  verifier::Sequence padded = fuzz::CopyJudge().judge(task).sequence.value();
  padded.push_back({ir::Opcode::s_mov, 4, ir::sgpr(50), {ir::Source{ir::sgpr(50)}}});
  task.problem.allow_scratch(task.scratch);
  task.problem.set.unit = task.unit.value_or(task.problem.natural_unit());
  return verifier::Prover().judge(task.problem, padded);
}

void expect_optima(std::initializer_list<KnownOptimum> all) {
  for (const KnownOptimum& known : all) {
    const verifier::Judgement judgement = solve(known);
    SCOPED_TRACE(known.request.copy + ": " + judgement.reason);
    EXPECT_EQ(judgement.verdict, ProofVerdict::beaten);
    EXPECT_EQ(judgement.optimum, known.optimum);
    EXPECT_EQ(judgement.shorter.size(), known.optimum);
  }
}

TEST(Minimality, DependsOnTheTargetAndTheScratch) {
  const std::string cycle = "v0=v2, v2=v4, v4=v0";
  const std::string halves = "v0.l=v1.h, v1.h=v0.l";
  expect_optima({
      {gfx8, {cycle}, 6},
      {gfx8, {.copy = cycle, .dead = {"v7"}}, 4},
      {gfx9, {cycle}, 2},
      {gfx10, {halves}, 3},
      {gfx11, {halves}, 1},
      {gfx11, {"v0.l=v200.h, v200.h=v0.l"}, 3},
      {gfx9, {"v0=v0"}, 0},
  });
}

/// The prover finds the optimum by itself, and the lowering reaches it.
void expect_optima_reached(std::initializer_list<KnownOptimum> all) {
  expect_optima(all);
  for (const KnownOptimum& known : all) {
    const fuzz::ProofResult result = prove(known.generation, known.request);
    EXPECT_EQ(result.judgement.verdict, ProofVerdict::proved) << describe(result);
  }
}

TEST(Minimality, MovesPairsWhereverTheTargetCan) {
  expect_optima_reached({
      {gfx7, {"v[1:2]=v[5:6]"}, 1},
      {gfx8, {"v[1:4]=v[0:3]"}, 2},
      {gfx10_3, {"v[0:3]=v[1:4]"}, 2},
      {gfx9, {"v[1:2]=s[2:3]"}, 1},
      {gfx9, {"v[1:2]=s[3:4]"}, 2},
      {gfx9, {"s[1:2]=s[4:5]"}, 2},
      {gfx8, {.copy = "v0=v1, v1=v2, v2=v0", .dead = {"v7"}}, 3},
      {gfx90a, {"v[1:2]=v[4:5]"}, 2},
      {gfx90a, {"v[0:1]=v[3:4]"}, 1},
      {gfx90a, {"v0=s3, v1=v8"}, 1},
      {gfx90a, {"v0=s3, v1=s2"}, 1},
      {gfx90a, {"v0=s3, v1=s4"}, 2},
      {gfx90a, {"v0=m0, v1=v4"}, 2},
      {gfx11, {"v[0:1]=s[0:1], v2.l=s4.l"}, 2},
  });
}

TEST(Minimality, CopiesAPairThatIsAlreadyWritten) {
  expect_optima_reached({
      {gfx10_3, {"v4=s29, v5=s29, v6=s29, v7=s29"}, 3},
      {gfx8, {"v1=v0, v2=v0, v3=v0"}, 2},
      {gfx9, {"v0=1.0, v1=7, v5=1.0, v6=7"}, 3},
      {gfx9, {"v1=s0, v4=v0, v5=s0, v0=v8"}, 3},
      {gfx9, {"s0=s9, s1=s6, s2=s9, s3=s6"}, 3},
  });
}

TEST(Minimality, KnowsWhichPairsOfConstantsAnInstructionHolds) {
  expect_optima_reached({
      {gfx10_3, {"s8=0, s9=0x3fe00000"}, 1},
      {gfx7, {"v1=0, v2=0xc0100000"}, 1},
      {gfx7, {"v[1:2]=0x3fc45f306dc9c882"}, 2},
      {gfx8, {"v[1:2]=0x3fc45f306dc9c882"}, 1},
      {gfx9, {"v0=0x87654321, v1=0"}, 2},
      {gfx10, {"v0=0x87654321, v1=0"}, 1},
      {gfx10, {"v0=0x87654321, v1=-1"}, 1},
      {gfx10, {"v0=0x77654321, v1=-1"}, 2},
      {gfx90a, {"v0=1.0, v1=7"}, 1},
      {gfx90a, {"v0=0x1234, v1=0"}, 2},
      {gfx9, {"s0=0x1234, s1=-1"}, 1},
      {gfx9, {"s2=scc, s3=0"}, 1},
      {gfx9, {"s0=0x1234, s1=0x3ff00000"}, 1},
      {gfx9, {.copy = "s0=0x1234, s1=-1", .live = {"scc"}}, 2},
  });
}

TEST(Minimality, UsesXorsWhereMovesAloneAreLonger) {
  expect_optima({{gfx8, {.copy = "v0=v2, v2=v0, v4=v6, v6=v4", .dead = {"v8"}}, 5}});
}

TEST(Minimality, KnowsWhichConstantsAnInstructionHolds) {
  expect_optima({
      {gfx9, {"v0.b1=7"}, 1},
      {gfx9, {"v0.b1=0x99"}, 1}, // The xor of bytes of two inline constants.
      {gfx9, {"v0.h=0x1234"}, 2},
      {gfx8, {"v0.b1=7"}, 2},
      {gfx8, {"v0.b1=0xff"}, 1},
      {gfx7, {"v0.h=0"}, 1},
      {gfx11, {"v0.h=0x1234"}, 1},
      {gfx11, {"v0.b0=v1.b3, v0.b1=0xff, v0.b2=0"}, 1},
      {gfx9, {"s0=1, s1=0"}, 1},
      {gfx9, {"s[0:1]=1.0"}, 1},
      {gfx9, {"s0=0x12345678, s1=0x12345678"}, 2},
  });
}

TEST(Minimality, KnowsScalarSources) {
  expect_optima({
      {gfx9, {"v0.h=s0.l"}, 1},
      {gfx8, {"v0.h=s0.l"}, 2},
      {gfx9, {"v0.l=s0.h, v0.h=s1.l"}, 2},
      {gfx10, {"v0.l=s0.h, v0.h=s1.l"}, 1},
      {gfx9, {"s[0:1]=s[2:3], s[2:3]=s[0:1]"}, 3},
  });
}

TEST(Minimality, FollowsScc) {
  expect_optima({
      {gfx9, {.copy = "s0=s1, s1=s0", .live = {"scc"}, .dead = {"s2"}}, 3},
      {gfx9, {.copy = "s0=s1, s1=s2, s2=s0", .live = {"scc"}, .dead = {"s4"}}, 4},
      {gfx9, {"s0=scc, s1=0"}, 1},
      {gfx9, {"scc=s0, s1=s0"}, 1},
      {gfx9, {"scc=1"}, 1},
  });
}

TEST(Minimality, ProvesOnlyWhatItHasRefuted) {
  const fuzz::ProofTask task =
      fuzz::typed_task({"v0=v1, v1=v2, v2=v3, v3=v0"}, {.generation = gfx8});
  const verifier::Judgement starved = fuzz::CopyJudge(1000).judge(task).judgement;
  EXPECT_EQ(starved.verdict, ProofVerdict::undecided);
  EXPECT_TRUE(starved.correct);
  EXPECT_EQ(starved.optimum, std::nullopt);
  EXPECT_THAT(starved.reason, HasSubstr("resource limit"));

  const verifier::Judgement whole_wave = prove(gfx9, {"lv0=lv1"}).judgement;
  EXPECT_EQ(whole_wave.verdict, ProofVerdict::undecided);
  EXPECT_TRUE(whole_wave.correct);
  EXPECT_EQ(prove(gfx9, {"v[0:15]=s[17:32]"}).judgement.verdict, ProofVerdict::undecided);
  EXPECT_EQ(prove(gfx8, {"v[0:15]=v[16:31]"}).judgement.optimum, 8);
}

TEST(Minimality, NamesWhatItAssumes) {
  const fuzz::ProofResult result =
      prove(gfx11, {.copy = "v0.l=v1.h, v1.h=v0.l", .dead = {"v1.l v5"}});
  EXPECT_EQ(describe(result), "copy:      v0.h0=v1.h1, v1.h1=v0.h0\n"
                              "set:       gfx11, 16-bit units\n"
                              "registers: v[0:1], v5\n"
                              "scratch:   v1.h0, v5\n"
                              "sequence:  1 instruction\n  " +
                                  assembly_lines(result, result.sequence.value()).at(0) +
                                  "\nverdict:   proved: correct, and no sequence of this set on "
                                  "these registers is shorter");
  EXPECT_EQ(prove(gfx10, {.copy = "v0=v1", .unit = 1}).set.name(), "gfx10, 8-bit units");
}

TEST(Minimality, ReportsARefusedCopyAsUndecided) {
  const fuzz::ProofResult result = prove(gfx9, {.copy = "s0=s1, s1=s0", .live = {"scc"}});
  EXPECT_EQ(result.sequence, std::nullopt);
  EXPECT_EQ(result.judgement.verdict, ProofVerdict::undecided);
}

} // namespace
} // namespace regproof::prove_tests
