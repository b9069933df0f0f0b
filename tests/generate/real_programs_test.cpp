#include "fuzz/formats/load.h"
#include "fuzz/formats/rp/mutate.h"
#include "fuzz/formats/rp/slice.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "tests/generate/idioms.h"
#include "tests/generate/validity.h"

#include <map>

namespace regproof::fuzz {
namespace {

/// Every nth dump of a folder.
std::vector<ir::Program> dumps_in(const std::string& folder, size_t stride) {
  const std::vector<std::string> files =
      list_files(folder, [](const std::string& path) { return path.ends_with(".aco"); });
  std::vector<ir::Program> programs;
  for (size_t at = 0; at < files.size(); at += stride) {
    const ir::Program imported = parse_file(files[at], read_text(files[at]), {}).program;
    programs.push_back(ir::parse_program(ir::print_program(imported)));
  }
  return programs;
}

TEST(Slice, KeepsTheStretchAndWhatIsLiveAcrossItsEnds) {
  const ir::Program whole = ir::parse_program(R"(regproof 1
target gfx9
bb0:
  %0:v1 = first
  %1:v2 = second
  %2:v1 = third %0
  %3:v1 = fourth %1, %2
  exit
)");
  Slicer slicer;
  std::set<std::string> texts;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const ir::Program& slice = *slicer.cut(whole, 1, dice);
    if (std::ranges::count(slice.names, "third") != 0) {
      const std::string text = ir::print_program(slice);
      texts.insert(text.substr(text.find("bb0")));
    }
  }
  EXPECT_EQ(texts, (std::set<std::string>{R"(bb0:
  #0 %0:v1 = before
  #1 %1:v1 = third %0
  #2 after %1
  #3 exit
)",
                                          R"(bb0:
  #0 %0:v1 = before
  #1 %1:v2 = before
  #2 %2:v1 = third %0
  #3 after %1
  #4 after %2
  #5 exit
)"}));
}

TEST(Slice, OfStructuredFlowIsValidAndOftenHasSeveralBlocks) {
  Policy structured;
  structured[Feature::shuffled_blocks] = Switch::off;
  Generator generator(structured);
  Slicer slicer;
  unsigned made = 0;
  unsigned with_flow = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    if (const ir::Program* slice = slicer.cut(generator.generate({seed, 600}), 200, dice)) {
      ASSERT_TRUE(is_valid_input(*slice)) << "seed " << seed;
      ++made;
      with_flow += slice->blocks.size() > 2 ? 1U : 0U;
    }
  }
  EXPECT_GT(made, 270U);
  EXPECT_GT(with_flow, 60U);
}

TEST(Variations, OfRealShadersAreWholeOrSlicedAndOftenSpillAndAllHold) {
  Mutator mutator;
  Pipeline pipeline;
  unsigned whole = 0;
  unsigned sliced = 0;
  unsigned spilling = 0;
  for (const ir::Program& real : dumps_in(REGPROOF_SOURCE_DIR "/corpus/examples", 1)) {
    for (uint64_t seed = 0; seed < 100; ++seed) {
      const ir::Program& varied = mutator.vary(real, seed);
      const PipelineResult result = pipeline.run(varied);
      ASSERT_NE(result.status, PipelineResult::Status::invalid_input) << ir::print_program(varied);
      ASSERT_FALSE(result.failure) << result.failure->message << ir::print_program(varied);
      ++(std::ranges::count(varied.names, "before") != 0 ? sliced : whole);
      const std::vector<ir::Instruction>& code = pipeline.allocator().assigned().instructions;
      spilling +=
          std::ranges::count(code, ir::Opcode::spill, &ir::Instruction::opcode) != 0 ? 1U : 0U;
    }
  }
  EXPECT_GT(whole, 40U);
  EXPECT_GT(sliced, 200U);
  EXPECT_GT(spilling, 20U);
}

TEST(RealIdioms, WhatOneShaderInTenHasIsGeneratedOnceInAThousandPrograms) {
  if (std::string_view(REGPROOF_DUMPS).empty()) {
    GTEST_SKIP() << "there are no real dumps";
  }
  std::map<std::string, size_t> in_shaders;
  size_t shaders = 0;
  for (const char* folder : {REGPROOF_DUMPS, REGPROOF_MESA26_DUMPS}) {
    for (const ir::Program& real : dumps_in(folder, 5)) {
      ++shaders;
      for (const std::string& name : idioms_of(real)) {
        ++in_shaders[name];
      }
    }
  }
  std::erase_if(in_shaders, [shaders](const auto& idiom) { return 10 * idiom.second < shaders; });
  ASSERT_GT(in_shaders.size(), 200U);

  constexpr size_t kThousands = 4;
  std::map<std::string, size_t> generated;
  Generator generator;
  for (uint64_t seed = 0; seed < 1000 * kThousands; ++seed) {
    for (const std::string& name : idioms_of(generator.generate({.seed = seed}))) {
      ++generated[name];
    }
  }
  for (const auto& [name, count] : in_shaders) {
    EXPECT_GE(generated[name], kThousands) << name << ", in " << count << " of " << shaders;
  }
}

} // namespace
} // namespace regproof::fuzz
