#include "tests/check/pair.h"

#include <fmt/core.h>

#include <random>
#include <ranges>
#include <utility>

namespace regproof::verifier::test {
namespace {

/// Random definitions, copies and phis over a few SGPRs, on any graph, with the textbook dataflow
/// that says which values each register holds at the end of each block.
class RandomFlow {
public:
  static constexpr unsigned kRegisters = 3;
  using Holdings = std::array<uint64_t, kRegisters>; ///< A bit for each value.

  explicit RandomFlow(unsigned seed) : random_(seed), blocks_(3 + below(8)) {
    const auto count = static_cast<unsigned>(blocks_.size());
    for (unsigned index = 0; index + 1 < count; ++index) {
      blocks_[index].successors = {index + 1};
      if (const unsigned other = 1 + below(count - 1); other != index + 1 && below(4) != 0) {
        blocks_[index].successors.insert(blocks_[index].successors.begin() + below(2), other);
      }
    }
    for (unsigned index = 0; index < count; ++index) {
      for (unsigned step = 0, steps = index == 0 ? kRegisters : below(3); step < steps; ++step) {
        const bool defines = index == 0 || below(4) == 0;
        blocks_[index].steps.push_back({index == 0 ? step : below(kRegisters), defines,
                                        defines ? values_++ : below(kRegisters)});
      }
    }
    // Each phi takes, from each predecessor, one of the values that the entry defines.
    for (unsigned index = 1; index < count; ++index) {
      blocks_[index].phi = values_++;
      for (unsigned from = 0; from < count; ++from) {
        if (std::ranges::count(blocks_[from].successors, index) != 0) {
          blocks_[index].phi_operands.emplace_back(from, below(2));
        }
      }
    }
    solve();
  }

  unsigned below(size_t bound) { return static_cast<unsigned>(random_() % bound); }
  [[nodiscard]] unsigned blocks() const { return static_cast<unsigned>(blocks_.size()); }
  [[nodiscard]] unsigned values() const { return values_; }
  [[nodiscard]] bool is_phi(unsigned value) const { return value >= blocks_[1].phi; }
  [[nodiscard]] bool holds(unsigned block, unsigned sgpr, unsigned value) const {
    // A phi of one value is that value, which the dataflow does not see in a later copy of it.
    for (const Block& merge : blocks_) {
      const auto operands = merge.phi_operands | std::views::values;
      if (!operands.empty() && merge.phi == value &&
          std::ranges::count(operands, operands[0]) == std::ssize(operands)) {
        value = operands[0];
      }
    }
    return (blocks_[block].at_end[sgpr] >> value & 1) != 0;
  }

  /// The input or the output, with a read of `operand` at the end of `reader`.
  [[nodiscard]] ir::Program program(bool output, unsigned reader,
                                    const std::string& operand) const {
    std::string text = "regproof 1\ntarget gfx9\n";
    text += output ? "stage assigned\nuses vgprs=0 sgprs=3\n" : "";
    for (unsigned index = 0; index < blocks(); ++index) {
      const Block& block = blocks_[index];
      text += fmt::format("bb{}", index);
      for (const unsigned to : block.successors) {
        text += fmt::format("{} bb{}", to == block.successors[0] ? " ->" : ",", to);
      }
      text += ":\n";
      if (!output && index != 0) {
        text += fmt::format("#{0} %{0}:s1 = phi", block.phi);
        for (const auto& [from, value] : block.phi_operands) {
          text += fmt::format("{} bb{}: %{}", from == block.phi_operands[0].first ? "" : ",", from,
                              value);
        }
      }
      for (const Step& step : block.steps) {
        if (step.defines) {
          text += output ? fmt::format("\n#{} s{} = def", step.source, step.to)
                         : fmt::format("\n#{0} %{0}:s1 = def", step.source);
        } else if (output) {
          text += fmt::format("\ns{} = copy s{}", step.to, step.source);
        }
      }
      constexpr std::array kTerminators{"exit", "jump", "branch 1"};
      text += fmt::format("\n{}\n#{} {}\n", index == reader ? "#99 use " + operand : "",
                          100 + index, kTerminators.at(block.successors.size()));
    }
    return ir::parse_program(text);
  }

private:
  struct Step {
    unsigned to;
    bool defines;
    unsigned source; ///< A value if it defines, else a register.
  };
  struct Block {
    std::vector<unsigned> successors;
    unsigned phi = 0;
    std::vector<std::pair<unsigned, unsigned>> phi_operands;
    std::vector<Step> steps;
    Holdings at_end{UINT64_MAX, UINT64_MAX, UINT64_MAX};
  };

  [[nodiscard]] Holdings run(const Block& block) const {
    Holdings held;
    held.fill(block.phi_operands.empty() ? 0 : UINT64_MAX);
    for (const auto& [from, value] : block.phi_operands) {
      for (unsigned sgpr = 0; sgpr < kRegisters; ++sgpr) {
        const uint64_t before = blocks_[from].at_end[sgpr];
        held[sgpr] &= (before & ~(uint64_t{1} << block.phi)) | (before >> value & 1) << block.phi;
      }
    }
    for (const Step& step : block.steps) {
      for (uint64_t& values : held) {
        values &= step.defines ? ~(uint64_t{1} << step.source) : UINT64_MAX;
      }
      held[step.to] = step.defines ? uint64_t{1} << step.source : held[step.source];
    }
    return held;
  }

  void solve() {
    for (bool changed = true; std::exchange(changed, false);) {
      for (Block& block : blocks_) {
        const Holdings held = run(block);
        changed |= std::exchange(block.at_end, held) != held;
      }
    }
  }

  std::mt19937 random_;
  std::vector<Block> blocks_;
  unsigned values_ = 0;
};

TEST(AllPaths, AgreesWithTextbookDataflowOnAnyGraph) {
  Checker checker;
  std::array<unsigned, 2> verdicts{};
  for (unsigned seed = 0; seed < 400; ++seed) {
    RandomFlow flow(seed);
    const unsigned reader = flow.below(flow.blocks());
    const unsigned sgpr = flow.below(RandomFlow::kRegisters);
    const ir::Program output = flow.program(true, reader, fmt::format("s{}", sgpr));
    for (unsigned value = 0; value < flow.values(); ++value) {
      const ir::Program input = flow.program(false, reader, fmt::format("%{}", value));
      const bool holds = flow.holds(reader, sgpr, value);
      if (!checker.check_input(input).empty()) {
        ASSERT_FALSE(holds && !flow.is_phi(value)) << print_program(input);
        continue;
      }
      const Findings findings = checker.check_output(input, output);
      ASSERT_EQ(findings.empty(), holds) << print_program(input) << print_program(output);
      ++verdicts[holds ? 1 : 0];
    }
  }
  EXPECT_GT(verdicts[0], 1000U);
  EXPECT_GT(verdicts[1], 200U);
}

} // namespace
} // namespace regproof::verifier::test
