#include "fuzz/formats/rp/mutate.h"

#include "fuzz/formats/rp/mutations.h"
#include "tests/generate/validity.h"

#include <algorithm>

namespace regproof::fuzz {
namespace {

TEST(Mutate, LongChainsStayValidAndKeepTheirSize) {
  Mutator mutator;
  std::vector<ir::Program> corpus;
  corpus.reserve(20);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    corpus.push_back(mutator.fresh(seed));
  }
  unsigned unchanged = 0;
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    ir::Program& parent = corpus[seed % corpus.size()];
    const ir::Program& child = seed % 7 == 0 ? mutator.cross_over(parent, corpus[seed % 13], seed)
                                             : mutator.mutate(parent, seed);
    ASSERT_TRUE(is_valid_input(child)) << "seed " << seed;
    ASSERT_TRUE(ir::same_program(child, ir::parse_program(ir::print_program(child))));
    ASSERT_LE(child.instructions.size(), 400U);
    unchanged += ir::same_program(parent, child) ? 1U : 0U;
    parent = child;
  }
  EXPECT_LT(unchanged, 60U);
}

TEST(Mutate, ACorpusThatPrefersSmallProgramsDoesNotWither) {
  Mutator mutator;
  ir::Program smallest = Generator().generate({1, 150});
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const ir::Program& child = mutator.mutate(smallest, seed);
    if (child.instructions.size() <= smallest.instructions.size()) {
      smallest = child;
    }
  }
  EXPECT_GE(smallest.instructions.size(), 50U);
}

constexpr std::array kMutations{
    &Mutations::insert_code,    &Mutations::insert_flow,   &Mutations::add_phi,
    &Mutations::erase_code,     &Mutations::drop_flow,     &Mutations::move_instruction,
    &Mutations::rewire_operand, &Mutations::swap_operands, &Mutations::change_constraints,
    &Mutations::change_size};

class EachMutation : public testing::TestWithParam<size_t> {};

TEST_P(EachMutation, OftenGivesANewValidProgram) {
  Generator generator;
  Builder builder;
  Editor editor(builder.draft);
  ir::Program child;
  unsigned applied = 0;
  unsigned good = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const ir::Program& parent = generator.generate({.seed = seed});
    builder.dice.start(seed + 1000, {});
    editor.open(parent);
    Mutations mutations(builder, editor, parent);
    if ((mutations.*kMutations[GetParam()])()) {
      ++applied;
      if (editor.finish(child, Labels::keep, &builder.dice) && !ir::same_program(parent, child)) {
        ASSERT_TRUE(is_valid_input(child));
        ++good;
      }
    }
  }
  EXPECT_GE(good, 20U);
  EXPECT_GE(2 * good, applied);
}

INSTANTIATE_TEST_SUITE_P(Mutate, EachMutation, testing::Range(size_t{0}, kMutations.size()));

TEST(Mutate, CrossoverKeepsTheProgramAndAddsTheDonorsCode) {
  const auto with_names = [](uint64_t seed, std::string_view prefix) {
    ir::Program program = Generator().generate({seed, 80});
    for (std::string& name : program.names) {
      name.insert(0, prefix);
    }
    return program;
  };
  Mutator mutator;
  unsigned mixed = 0;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const std::string text = ir::print_program(
        mutator.cross_over(with_names(seed, "ours_"), with_names(seed + 100, "theirs_"), seed));
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    mixed += has("ours_") && has("theirs_") ? 1U : 0U;
  }
  EXPECT_GE(mixed, 40U);
}

TEST(Mutate, ResultsDependOnTheArgumentsAlone) {
  Mutator used;
  const ir::Program parent = used.fresh(3);
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Mutator unused;
    EXPECT_TRUE(ir::same_program(used.mutate(parent, seed), unused.mutate(parent, seed)));
  }
}

TEST(Mutate, HonoursTheMachine) {
  Mutator mutator({}, {ir::Generation::gfx10_3, 32, 12, {}});
  ir::Program program = Generator().generate({0, {}, {.generation = ir::Generation::gfx7}});
  for (uint64_t seed = 0; seed < 200; ++seed) {
    program = mutator.mutate(program, seed);
    ASSERT_EQ(program.header.target, (ir::Target{ir::Generation::gfx10_3, 32}));
    ASSERT_EQ(program.header.vgpr_limit, 12U);
  }
}

} // namespace
} // namespace regproof::fuzz
