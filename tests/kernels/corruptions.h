#pragma once

#include "verifier/mir/comparison.h"

#include <array>
#include <random>

// Ways to break the output of a real compile.
namespace regproof::test {

enum class Corruption : uint8_t {
  dropped_move,
  wrong_register,
  wrong_slot,
  across_exec,
  all_lanes,
  too_few_lanes
};
constexpr auto kCorruptionNames = std::to_array<std::string_view>(
    {"dropped move", "wrong register", "wrong slot", "move across a change of exec",
     "write to all lanes", "write to too few lanes"});

/// Nothing if the function has no place for that kind. No judge has a say in the choice.
std::optional<verifier::mir::Function> corrupted(const verifier::mir::Function& output,
                                                 const ir::Target& target, Corruption kind,
                                                 std::mt19937& random);

} // namespace regproof::test
