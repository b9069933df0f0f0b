#pragma once

#include "alloc/analysis/liveness.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

namespace regproof::alloc {

/// The decisions of the assigner, from which `emit_assigned` writes the program.
///
/// A part's home is where it was first defined. Few parts ever leave it, so the state of a file at
/// a block boundary is stored as the list of those that have.
struct Assignment {
  struct Displaced {
    SubrangeId part;
    Location at;
  };

  /// A run of `displaced`, sorted by part.
  struct Snapshot {
    uint32_t first = 0;
    uint32_t count = 0;

    bool operator==(const Snapshot&) const = default;
  };

  struct BlockState {
    PerGraph<Snapshot> entry;
    PerGraph<Snapshot> exit;
    /// Of the linear graph, where the copies for vector phis read their scalar operands.
    Snapshot at_vector_copies;
    Location jump_scratch; ///< For the jumps into this block.
    bool exits_with_scc = false;
  };

  /// Each has a parallel copy of its own, and they run in this order.
  enum class Purpose : uint8_t { resize_region, bring_home, make_way, meet_constraints };

  /// One entry of a parallel copy that the assigner inserts.
  struct InsertedMove {
    uint32_t before; ///< The instruction that it precedes.
    Purpose purpose;
    Bank bank;
    ValueId value; ///< None for a constant.
    ir::ByteRange bytes;
    Location to;
    Location from;
    uint64_t constant;
  };

  /// A stretch of a copy-like operation's operand that does not lie in one piece.
  struct Fragment {
    uint32_t operand; ///< Index into `Program::all_operands`.
    SubrangeId part;
    Location at;
  };

  struct FormChoice {
    uint8_t form = 0;
    bool commuted = false;
  };

  std::vector<Location> home;       ///< Per part.
  std::vector<Location> operand_at; ///< Per operand, by its position in the output.
  std::vector<Location> result_at;  ///< None for a dead result of a copy-like operation.
  std::vector<FormChoice> choices;  ///< Per instruction.
  std::vector<BlockState> blocks;
  std::vector<Displaced> displaced;
  std::vector<InsertedMove> moves; ///< In the order of their instructions.
  std::vector<Fragment> fragments; ///< In the order of their operands.

  void reset(const Liveness& liveness) {
    const Program& program = liveness.program();
    home.assign(liveness.subranges().size(), {});
    operand_at.assign(program.all_operands.size(), {});
    result_at.assign(program.all_results.size(), {});
    choices.assign(program.instructions.size(), {});
    blocks.assign(program.blocks.size(), {});
    displaced.clear();
    moves.clear();
    fragments.clear();
  }

  /// From the order of the layout to that of the program.
  void sort() {
    std::ranges::sort(moves, {}, [](const InsertedMove& move) {
      return std::tuple(move.before, move.purpose, move.to);
    });
    std::ranges::sort(fragments, {}, [](const Fragment& fragment) {
      return std::pair(fragment.operand, fragment.part);
    });
  }

  [[nodiscard]] std::span<const Displaced> operator[](Snapshot snapshot) const {
    return std::span(displaced).subspan(snapshot.first, snapshot.count);
  }

  /// For a part that is live in the snapshot.
  [[nodiscard]] Location locate(Snapshot snapshot, SubrangeId part) const {
    const auto run = (*this)[snapshot];
    const auto found = std::ranges::lower_bound(run, part, {}, &Displaced::part);
    return found != run.end() && found->part == part ? found->at : home[part.index];
  }

  /// The state in which a phi of `phi_bank` finds an operand of `bank` that comes from `from`.
  [[nodiscard]] Snapshot for_phi(BlockId from, Bank phi_bank, Bank bank) const {
    const BlockState& state = blocks[from.index];
    return phi_bank == Bank::vector && bank == Bank::scalar ? state.at_vector_copies
                                                            : state.exit[ir::graph_of(bank)];
  }
};

/// Where a file proved too small.
struct Shortage {
  Bank bank;
  uint32_t instruction;
};

/// The sizes of the files, and what is reserved in them.
struct Files {
  ir::RegisterCounts size;
  unsigned lane_vgprs = 0;  ///< At the top of the VGPRs, above the linear region.
  unsigned spare_vgprs = 0; ///< Below those, for the lowering's use.
  uint32_t slots = 0;
  Location frame; ///< SGPRs from here on are off limits.

  [[nodiscard]] unsigned usable_sgprs() const { return frame ? frame.dword() : size.sgprs; }
  [[nodiscard]] unsigned usable_vgprs() const {
    return size.vgprs - std::min(size.vgprs, lane_vgprs + spare_vgprs);
  }
  /// Whether the reservations alone are too much.
  [[nodiscard]] std::optional<Shortage> shortage(const ir::Target& target) const {
    if (frame && size.sgprs < target.info().frame_sgprs) {
      return Shortage{Bank::scalar, 0};
    }
    return size.vgprs < lane_vgprs + spare_vgprs ? std::optional(Shortage{Bank::vector, 0})
                                                 : std::nullopt;
  }
};

} // namespace regproof::alloc
