#pragma once

#include "alloc/ir/program.h"
#include "alloc/pressure/lane_mask.h"

#include <span>
#include <vector>

namespace regproof::alloc {

/// The lanes that an operand or result of a value touches. A linear value is always touched whole.
inline LaneMask lanes_of(const ir::Program& program, const ir::Access& access) {
  return LaneMask(access.bank == ir::Bank::linear ? ir::ByteRange(0, program[access.value].size)
                                                  : access.bytes);
}

/// Which lanes of which values are live, each value along the graph of its bank. A lane is live
/// where some path leads to a read of it and some definition may have reached it. A phi reads at
/// the very end of the predecessor.
///
/// The program need not be in SSA: a value may be defined many times, in part, or never. Time and
/// memory are linear in the program plus the number of blocks that each value is live in.
class LaneLiveness {
public:
  /// For a linked program. `restarts` is empty, or says for each of `all_results` whether it leaves
  /// the other lanes of its value undefined, as LLVM's `undef` flag on a definition does.
  explicit LaneLiveness(const ir::Program& program, const std::vector<bool>& restarts = {});

  /// In the order of the values. The results of a block's phis are not live into it.
  [[nodiscard]] std::vector<ValueLanes> live_in(ir::BlockId block) const;
  [[nodiscard]] std::vector<ValueLanes> live_out(ir::BlockId block) const;

  /// All the live lanes of one value, on either side of an instruction.
  struct Around {
    LaneMask before;
    LaneMask after;
  };
  /// For a value that the instruction with this index reads or writes. All the phis of a block are
  /// one step, at the index of the first.
  [[nodiscard]] Around around(uint32_t instruction, ir::ValueId value) const;

private:
  class Solver;

  /// Masks are few beside the places where they hold, so these name them by their index.
  struct Boundary {
    ir::ValueId value;
    uint32_t in;
    uint32_t out;
  };
  struct Sighting {
    uint32_t instruction;
    uint32_t before;
    uint32_t after;
  };

  [[nodiscard]] std::vector<ValueLanes> at_boundary(ir::BlockId block,
                                                    uint32_t Boundary::* side) const;

  std::vector<LaneMask> masks_;
  std::vector<std::vector<Boundary>> boundaries_; ///< Per block.
  std::vector<Sighting> sightings_;               ///< By value, then by instruction.
  std::vector<uint32_t> first_sighting_;          ///< Per value, and one more.
};

} // namespace regproof::alloc
