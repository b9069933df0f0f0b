#pragma once

#include "alloc/ir/program.h"

namespace regproof::verifier {

/// The cost of an allocation, by the rule in `docs/verifier.md`.
struct MoveCounts {
  uint64_t moved_dwords = 0;    ///< From one register to another.
  uint64_t forced_moves = 0;    ///< Those that the input asks for, to or from exec or across files.
  uint64_t avoidable_moves = 0; ///< The difference of the two.
  uint64_t weighted_moves =
      0;                     ///< The same, with each weighted by 8 to the power of its loop depth.
  uint64_t const_dwords = 0; ///< Constants put into registers.
  uint64_t other_moved_dwords = 0; ///< By the copies that the caller sets apart.
  uint64_t spills = 0;             ///< Dwords stored to slots and lanes.
  uint64_t reloads = 0;            ///< Dwords loaded from them.
  uint64_t vcc_preferences = 0;    ///< Results that prefer vcc.
  uint64_t vcc_met = 0;
  uint64_t accumulator_preferences = 0; ///< Results that prefer to sit on an operand.
  uint64_t accumulator_met = 0;
};

/// `assigned` must have passed `Checker::check` against `input`.
/// `other_copies` are the ids of input copies that count in `other_moved_dwords` instead.
MoveCounts count_moves(const ir::Program& input, const ir::Program& assigned,
                       std::span<const ir::StableId> other_copies = {});

} // namespace regproof::verifier
