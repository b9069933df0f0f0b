#pragma once

#include "alloc/pressure/tracker.h"

namespace regproof::alloc {

/// The pressure around and at one instruction.
struct PressurePoint {
  Pressure before;
  Pressure at;
  Pressure after;

  bool operator==(const PressurePoint&) const = default;
};

/// One for each instruction. `Convention::llvm_downward` advances over each block, and the others
/// recede. The first phi of a block stands for all of them.
std::vector<PressurePoint> pressure_profile(const ir::Program& program,
                                            const LaneLiveness& liveness,
                                            Convention convention = Convention::regproof);

/// What makes up the pressure at an instruction of `block`: for each bank, the lanes in use as it
/// starts or those as it ends, whichever take more registers.
std::vector<ValueLanes> lanes_at(const ir::Program& program, const LaneLiveness& liveness,
                                 ir::BlockId block, uint32_t instruction,
                                 Convention convention = Convention::regproof);

} // namespace regproof::alloc
