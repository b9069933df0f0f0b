#include "alloc/allocator.h"
#include "fuzz/formats/rp/generate.h"
#include "tests/generate/validity.h"

namespace regproof::fuzz {
namespace {

/// The most of each measure over some programs of a scale, all of which must be valid.
struct Extremes {
  size_t instructions = 0;
  size_t blocks = 0;
  size_t longest_block = 0;
  ir::Usage usage;

  Extremes(Scale scale, uint64_t programs) {
    Generator generator;
    alloc::Allocator allocator;
    for (uint64_t seed = 0; seed < programs; ++seed) {
      const ir::Program& program = generator.generate({.seed = seed, .scale = scale});
      EXPECT_TRUE(is_valid_input(program)) << "seed " << seed;
      EXPECT_GE(program.instructions.size(), 500U);
      instructions = std::max(instructions, program.instructions.size());
      blocks = std::max(blocks, program.blocks.size());
      longest_block = std::max<size_t>(
          longest_block,
          std::ranges::max(program.blocks, {}, &ir::Block::instruction_count).instruction_count);
      if (scale == Scale::full_files && allocator.allocate_valid(program)) {
        const ir::Usage& used = allocator.lowered().header.usage.value();
        usage.registers.vgprs = std::max(usage.registers.vgprs, used.registers.vgprs);
        usage.registers.sgprs = std::max(usage.registers.sgprs, used.registers.sgprs);
        usage.slots = std::max(usage.slots, used.slots);
      }
    }
  }
};

TEST(Scale, LongShadersHaveLongBlocks) {
  const Extremes most(Scale::long_shader, 150);
  EXPECT_GT(most.instructions, 8000U);
  EXPECT_GT(most.longest_block, 2000U);
}

TEST(Scale, TanglesHaveThousandsOfBlocks) {
  EXPECT_GT(Extremes(Scale::long_tangle, 100).blocks, 1500U);
}

TEST(Scale, FilesOfTheRealSizeFillUpAndOverflowIntoLargeFrames) {
  const ir::Usage most = Extremes(Scale::full_files, 40).usage;
  EXPECT_EQ(most.registers.vgprs, ir::kMaxVgprs);
  EXPECT_GE(most.registers.sgprs, 102U);
  EXPECT_GT(most.slots, 1024U);
}

} // namespace
} // namespace regproof::fuzz
