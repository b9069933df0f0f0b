#pragma once

#include "alloc/allocator.h"
#include "alloc/ir/text.h"
#include "verifier/check/check.h"
#include "verifier/check/moves.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

namespace regproof::testing {

/// One run of the allocator, with every stage held to the verifier.
class Allocation {
public:
  /// `text` is a program without its version line.
  explicit Allocation(const std::string& text)
      : Allocation(ir::parse_program("regproof 1\n" + text)) {}

  explicit Allocation(ir::Program program) : input(std::move(program)) {
    verifier::Checker checker;
    outcome = allocator.allocate(input, [&](std::string_view stage, const ir::Program& output) {
      for (const verifier::Finding& finding : checker.check(input, output)) {
        ADD_FAILURE() << "after " << stage << ": " << finding.message << "\n"
                      << ir::print_program(output);
      }
    });
    if (outcome) {
      counts = verifier::count_moves(input, allocator.assigned());
    }
  }

  [[nodiscard]] uint64_t moves() const {
    EXPECT_TRUE(outcome) << outcome.message;
    return counts.avoidable_moves;
  }

  [[nodiscard]] uint64_t took(std::string_view path) const {
    EXPECT_TRUE(outcome) << outcome.message;
    for (const alloc::PathCount& count : allocator.path_counts()) {
      if (count.name == path) {
        return count.count;
      }
    }
    ADD_FAILURE() << "no path is called " << path;
    return 0;
  }

  [[nodiscard]] ir::Usage usage() const { return allocator.lowered().header.usage.value(); }

  /// The labels of the assigned program's blocks that hold the opcode, once for each time.
  [[nodiscard]] std::vector<uint32_t> blocks_with(ir::Opcode opcode) const {
    const ir::Program& assigned = allocator.assigned();
    std::vector<uint32_t> labels;
    for (ir::BlockId block(0); block.index < assigned.blocks.size(); ++block.index) {
      for (const ir::Instruction& instruction : assigned.body(block)) {
        if (instruction.opcode == opcode) {
          labels.push_back(assigned[block].label);
        }
      }
    }
    return labels;
  }

  ir::Program input;
  alloc::Allocator allocator;
  alloc::Outcome outcome;
  verifier::MoveCounts counts;
};

} // namespace regproof::testing
