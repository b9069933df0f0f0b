#include "fuzz/formats/rp/generate.h"

#include "alloc/allocator.h"
#include "fuzz/formats/rp/feature_dice.h"
#include "tests/generate/validity.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

namespace regproof::fuzz {
namespace {

using namespace ir;

TEST(Generate, ProgramsAreValidAndReachEveryFeatureTargetAndOpcode) {
  Generator generator;
  std::set<std::pair<Generation, unsigned>> targets;
  std::set<Opcode> opcodes;
  std::set<unsigned> sizes;
  size_t instructions = 0;
  constexpr uint64_t kPrograms = 3000;
  for (uint64_t seed = 0; seed < kPrograms; ++seed) {
    const Program& program = generator.generate({.seed = seed});
    ASSERT_TRUE(is_valid_input(program)) << "seed " << seed;
    targets.emplace(program.header.target.generation, program.header.target.wave_size);
    instructions += program.instructions.size();
    for (const Instruction& instruction : program.instructions) {
      opcodes.insert(instruction.opcode);
    }
    for (const Value& value : program.values) {
      sizes.insert(value.size);
    }
  }
  for (uint64_t seed = 0; seed < 10; ++seed) {
    generator.generate({.seed = seed, .scale = Scale::full_files});
  }
  for (const FeatureInfo& info : kFeatures) {
    EXPECT_GT(generator.counts()[info.feature], 0U) << info.name;
  }
  EXPECT_EQ(targets.size(), 12U);
  EXPECT_EQ(opcodes.size(), static_cast<size_t>(Opcode::insert) + 1);
  EXPECT_EQ(*sizes.begin(), 1U);
  EXPECT_EQ(*sizes.rbegin(), kMaxValueBytes);
  EXPECT_GT(instructions / kPrograms, 70U);
}

TEST(Generate, ProgramsWithEveryFeatureAtOnceAreValid) {
  Policy policy;
  policy.entries.fill(Switch::on);
  Generator generator(policy);
  for (uint64_t seed = 0; seed < 200; ++seed) {
    ASSERT_TRUE(is_valid_input(generator.generate({.seed = seed, .size = 300}))) << "seed " << seed;
  }
}

TEST(Generate, EachSwitchTurnsItsFeatureOff) {
  for (const FeatureInfo& info : kFeatures) {
    Policy policy;
    policy.entries.fill(Switch::on);
    policy[info.feature] = Switch::off;
    Generator generator(policy);
    for (uint64_t seed = 0; seed < 8; ++seed) {
      ASSERT_TRUE(is_valid_input(generator.generate({.seed = seed}))) << info.name;
    }
    EXPECT_EQ(generator.counts()[info.feature], 0U) << info.name;
  }
}

TEST(Generate, AnIdiomDoesWithoutAnOperationThatIsOff) {
  Policy policy;
  for (const Feature feature : {Feature::copy, Feature::copy_chain, Feature::copy_back,
                                Feature::create, Feature::split, Feature::extract, Feature::insert,
                                Feature::shuffle, Feature::divergent_if, Feature::divergent_loop}) {
    policy[feature] = Switch::off;
  }
  Generator generator(policy);
  for (uint64_t seed = 0; seed < 300; ++seed) {
    for (const Instruction& instruction : generator.generate({.seed = seed}).instructions) {
      ASSERT_LE(instruction.opcode, Opcode::phi) << "seed " << seed;
    }
  }
}

TEST(Generate, WithEverySwitchOffCodeIsStraightAndUnconstrained) {
  Policy policy;
  policy.entries.fill(Switch::off);
  Generator generator(policy);
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const Program& program = generator.generate({.seed = seed});
    ASSERT_TRUE(is_valid_input(program));
    EXPECT_EQ(program.blocks.size(), 1U);
    EXPECT_EQ(print_program(program).find_first_of("{["), std::string::npos);
  }
}

TEST(Generate, SomeBlockHasMorePredecessorsThanAWordHasBits) {
  Policy policy;
  policy[Feature::many_predecessors] = Switch::on;
  Generator generator(policy);
  uint32_t most = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    for (const Instruction& instruction : generator.generate({seed, 200}).instructions) {
      most = std::max(most, instruction.opcode == Opcode::phi ? instruction.operand_count : 0);
    }
  }
  EXPECT_GT(most, 32U);
}

TEST(Generate, ProgramsSurviveTheTextFormat) {
  Generator generator;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Program& program = generator.generate({.seed = seed});
    ASSERT_TRUE(same_program(program, parse_program(print_program(program)))) << "seed " << seed;
  }
}

TEST(Generate, AProgramDependsOnItsRequestAlone) {
  Generator used;
  std::set<std::string> texts;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const std::string text = print_program(used.generate({.seed = seed}));
    EXPECT_EQ(text, print_program(Generator().generate({.seed = seed})));
    texts.insert(text);
  }
  EXPECT_EQ(texts.size(), 50U);
}

TEST(Generate, TheRandomStreamIsSplitMix64) {
  FeatureDice dice;
  EXPECT_EQ(dice.next(), 0xE220A8397B1DCDAFU);
  EXPECT_EQ(dice.next(), 0x6E789E6AA1B965F4U);
}

TEST(Generate, KeepsCloseToTheSize) {
  Generator generator;
  for (const uint32_t size : {10U, 25U, 100U, 1000U}) {
    size_t total = 0;
    for (uint64_t seed = 0; seed < 100; ++seed) {
      const size_t actual = generator.generate({seed, size}).instructions.size();
      EXPECT_GE(actual, size);
      EXPECT_LE(actual, size + std::min(size, 50U));
      total += actual;
    }
    EXPECT_LE(total, size * 103);
  }
}

TEST(Generate, LargeProgramsAreValid) {
  Generator generator;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    ASSERT_TRUE(is_valid_input(generator.generate({seed, 20'000})));
  }
}

TEST(Generate, HonoursTheMachine) {
  Generator generator;
  alloc::Allocator allocator;
  unsigned fitting = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Program& program = generator.generate({seed, {}, {Generation::gfx11, 32, 8, 24}});
    ASSERT_TRUE(is_valid_input(program));
    EXPECT_EQ(program.header.target, (Target{Generation::gfx11, 32}));
    EXPECT_EQ(program.header.limits(), (RegisterCounts{8, 24}));
    const RegisterCounts least = allocator.measure(program)->least;
    fitting += least.vgprs <= 8 && least.sgprs <= 24 ? 1 : 0;
    EXPECT_EQ(generator.generate({seed, {}, {.wave_size = 32}}).header.target.wave_size, 32U);
  }
  EXPECT_GE(fitting, 95U);
}

TEST(Generate, LimitsAreTightButLeaveRoomForEachInstruction) {
  Policy policy;
  policy[Feature::refused_limit] = Switch::off;
  Generator generator(policy);
  alloc::Allocator allocator;
  unsigned spilling = 0;
  unsigned tight = 0;
  unsigned tiny = 0;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const Program& program = generator.generate({.seed = seed});
    const alloc::RegisterNeeds needs = *allocator.measure(program);
    const RegisterCounts limits = program.header.limits();
    ASSERT_GE(limits.vgprs, needs.least.vgprs);
    ASSERT_GE(limits.sgprs, needs.least.sgprs);
    spilling += limits.vgprs < needs.demand.vgprs ? 1 : 0;
    tight += limits.vgprs >= needs.demand.vgprs && limits.vgprs <= needs.bound.vgprs ? 1 : 0;
    tiny += limits.vgprs <= 4 ? 1 : 0;
  }
  EXPECT_GT(spilling, 200U);
  EXPECT_GT(tight, 600U);
  EXPECT_GT(tiny, 40U);
}

TEST(Policy, TheTableIsInOrderAndDocumented) {
  std::ostringstream manual;
  manual << std::ifstream(REGPROOF_SOURCE_DIR "/docs/generator.md").rdbuf();
  for (size_t i = 0; i < kFeatures.size(); ++i) {
    const std::string name(kFeatures[i].name);
    EXPECT_EQ(std::ranges::find(kFeatures, name, &FeatureInfo::name)->feature,
              static_cast<Feature>(i))
        << name;
    EXPECT_NE(manual.str().find('`' + name + '`'), std::string::npos) << name;
  }
}

} // namespace
} // namespace regproof::fuzz
