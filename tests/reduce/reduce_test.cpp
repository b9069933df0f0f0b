#include "fuzz/formats/rp/reduce.h"

#include "fuzz/formats/rp/generate.h"
#include "tests/generate/validity.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

using namespace ir;

bool has_opcode(const Program& program, Opcode opcode) {
  return std::ranges::count(program.instructions, opcode, &Instruction::opcode) > 0;
}

/// A tied result whose operand is read again by a later instruction.
bool has_surviving_tie(const Program& program) {
  Survey survey;
  survey.take(program);
  for (const Instruction& instruction : program.instructions) {
    for (const Result& result : program.results(instruction)) {
      const uint8_t tied = result.placement.tied;
      const ValueId value =
          tied == kNoOperand ? ValueId{} : program.operands(instruction)[tied].value;
      if (value && survey.readers(value).back() > program.index_of(instruction)) {
        return true;
      }
    }
  }
  return false;
}

bool has_phi_of_phi(const Program& program) {
  Survey survey;
  survey.take(program);
  return std::ranges::any_of(program.instructions, [&](const Instruction& phi) {
    return phi.opcode == Opcode::phi && phi.operand_count > 1 &&
           std::ranges::any_of(program.operands(phi), [&](const Operand& operand) {
             return operand.value && operand.bank == Bank::vector &&
                    program.instructions[*survey.definition(operand.value)].opcode == Opcode::phi;
           });
  });
}

bool has_divergent_branch(const Program& program) {
  return std::ranges::any_of(program.blocks, is_divergent_branch);
}

/// Reduces the first few generated programs that have a property, and returns the median size.
size_t median_size(bool (*property)(const Program&), Scale scale = Scale::usual) {
  Generator generator;
  std::vector<size_t> sizes;
  for (uint64_t seed = 0; sizes.size() < 15; ++seed) {
    const Program& program = generator.generate({.seed = seed, .scale = scale});
    if (!property(program)) {
      continue;
    }
    const Reduction reduction = reduce(program, [&](const Program& candidate) {
      EXPECT_TRUE(is_valid_input(candidate)) << "seed " << seed;
      return property(candidate);
    });
    EXPECT_LT(reduction.calls, 3000U);
    EXPECT_TRUE(property(reduction.program));
    sizes.push_back(reduction.program.instructions.size());
  }
  std::ranges::sort(sizes);
  return sizes[sizes.size() / 2];
}

TEST(Reduce, LeavesOnlyTheExitIfEverythingFails) {
  EXPECT_EQ(median_size([](const Program&) { return true; }), 1U);
}

TEST(Reduce, KeepsAFaultInStraightCode) {
  EXPECT_LE(median_size(has_surviving_tie), 4U);
}

TEST(Reduce, KeepsAFaultThatNeedsControlFlow) {
  EXPECT_LE(median_size(has_phi_of_phi), 6U);
}

TEST(Reduce, KeepsADivergentBranchWithItsMaskCode) {
  EXPECT_LE(median_size(has_divergent_branch), 12U);
}

TEST(Reduce, TakesLargeProgramsAsFarAsSmallOnes) {
  for (const Scale scale : {Scale::long_shader, Scale::long_tangle, Scale::full_files}) {
    EXPECT_LE(median_size(has_surviving_tie, scale), 7U);
  }
}

TEST(Reduce, LeavesLittleButTheSizeThatAFaultNeeds) {
  constexpr size_t kBlocks = 257;
  const auto is_large = [](const Program& program) { return program.blocks.size() >= kBlocks; };
  Generator generator;
  uint64_t seed = 0;
  while (generator.generate({seed, 4000, {}, Scale::long_tangle}).blocks.size() < 2 * kBlocks) {
    ++seed;
  }
  const Program reduced =
      reduce(generator.generate({seed, 4000, {}, Scale::long_tangle}), is_large).program;
  EXPECT_EQ(reduced.blocks.size(), kBlocks);
  EXPECT_EQ(reduced.instructions.size(), kBlocks);
}

TEST(Reduce, SoonErasesWhatLiesBetweenTheManyValuesThatAFaultNeeds) {
  constexpr size_t kValues = 100;
  std::string first;
  std::string second;
  for (size_t value = 0; value < kValues; ++value) {
    first +=
        fmt::format("%{0}:v1 = load\n%{1}:v1 = load\nstore %{1}\nwait\n", value, kValues + value);
    second += fmt::format("store %{}\nwait\nwait\n", value);
  }
  const Program program = parse_program("regproof 1\ntarget gfx9\nbb0 -> bb1:\n" + first +
                                        "jump\nbb1:\n" + second + "exit");
  uint64_t calls = 0;
  size_t size = 0;
  reduce(program, [&](const Program& candidate) {
    // Each try at a large program is dear, so only the first few count.
    if (++calls > 20 || candidate.blocks.size() != 2) {
      return false;
    }
    size_t crossing = 0;
    for (const Instruction& instruction : candidate.body(BlockId(1))) {
      crossing += static_cast<size_t>(std::ranges::count_if(
          candidate.operands(instruction), [](const Operand& read) { return read.is_storage(); }));
    }
    size = crossing == kValues ? candidate.instructions.size() : size;
    return crossing == kValues;
  });
  EXPECT_EQ(size, 2 * kValues + 2);
}

TEST(Reduce, DropsConstraintsOptionsBytesAndLabels) {
  const Program program = parse_program(R"(regproof 1
target gfx9
limit vgprs=20 sgprs=30
options force-eviction no-commute
bb7:
  #40 %9:v4{fixed=v[4:7]}, %3:s2 = start
  #20 %5:v4{early}, scc = work %9{late}, %3{fixed=vcc}, 7 form other {}, {}, {}, {}, {reg}
  #30 store %5
  #10 exit
)");
  const Reduction reduction = reduce(program, [](const Program& candidate) {
    return candidate.header.options.has(Option::force_eviction) &&
           std::ranges::any_of(candidate.all_operands,
                               [](const Operand& read) { return read.value && read.late_kill; });
  });
  EXPECT_TRUE(same_program(reduction.program, parse_program(R"(regproof 1
target gfx9
options force-eviction
bb0:
  #0 %0:v1 = start
  #1 work %0{late}
  #2 exit
)"))) << print_program(reduction.program);
}

TEST(Reduce, ShrinksTheFileAlongWithTheValuesThatFillIt) {
  const Program program = parse_program(R"(regproof 1
target gfx9
limit vgprs=7
bb0:
  %0:v4 = load
  %1:v2 = load
  %2:v1 = load
  exit
)");
  const Reduction reduction = reduce(program, [](const Program& candidate) {
    unsigned dwords = 0;
    for (const Result& result : candidate.all_results) {
      dwords += dwords_for(result.size());
    }
    return candidate.header.vgpr_limit == dwords;
  });
  EXPECT_EQ(reduction.program.header.vgpr_limit, 1U);
}

TEST(Reduce, TakesProgramsThatWriteExecOpaquely) {
  const Program program = parse_program(R"(regproof 1
target gfx9
bb0 -> bb1 logical bb1, bb2:
  %0:v2 = load
  lanes_end
  exec = s_and_saveexec
  jump
bb1 -> bb2 logical bb3:
  jump
bb2 -> bb3:
  exec = s_not_b64 exec
  lanes_begin
  %1:v1 = extract %0 offset=4
  jump
bb3:
  exit
)");
  const auto has_extract = [](const Program& of) { return has_opcode(of, Opcode::extract); };
  EXPECT_EQ(reduce(program, has_extract).program.instructions.size(), 2U);
}

TEST(Reduce, KeepsAProgramThatNoEditHelps) {
  const Program program = Generator().generate({1, 20});
  EXPECT_TRUE(same_program(reduce(program, [](const Program&) { return false; }).program, program));
}

TEST(Reduce, NeedsFewCallsForALargeProgram) {
  Policy policy;
  policy[Feature::tie] = policy[Feature::divergent_if] = Switch::on;
  // The count depends on where the last tie happens to lie, so one program says little.
  std::vector<uint64_t> calls;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const Reduction reduction = reduce(Generator(policy).generate({seed, 5000}), has_surviving_tie);
    EXPECT_LE(reduction.program.instructions.size(), 12U);
    calls.push_back(reduction.calls);
  }
  std::ranges::sort(calls);
  EXPECT_LT(calls[2], 1000U) << ::testing::PrintToString(calls);
}

} // namespace
} // namespace regproof::fuzz
