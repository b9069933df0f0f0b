#pragma once

#include "alloc/spill/phi_webs.h"
#include "alloc/spill/spill.h"

#include <vector>

namespace regproof::alloc {

/// Where one bank's parts are brought back into registers. Nothing marks where they leave: a part
/// that is reloaded anywhere is stored after its definition, or else by `store` steps, and simply
/// dies at its last read before a reload.
struct SpillPlan {
  enum class ActionKind : uint8_t {
    store,        ///< Of `part`, in place of the one after its definition.
    reload,       ///< Of `part`.
    send_to_phi,  ///< Stores operand `operand` of `phi` in the transfer area, at `transfer`.
    receive_phi,  ///< Loads the result of `phi` from there.
    store_in_web, ///< Stores operand `operand` of `phi` in the slot of `part`, its result.
  };

  struct Action {
    uint32_t before; ///< An instruction.
    ActionKind kind;
    SubrangeId part;
    uint32_t phi = 0;
    uint32_t operand = 0;
    uint32_t transfer = 0;
    uint32_t serial = 0; ///< A store comes before the other step with its serial.
  };

  std::vector<Action> actions;   ///< In the order of their instructions.
  std::vector<bool> reloaded;    ///< Per part: it is read from its slot, if only by a phi.
  std::vector<bool> stored_late; ///< Per part: it has `store` steps.
  /// Per part: the instruction that makes it from constants, if there is one. It replaces reloads.
  std::vector<const Instruction*> recipes;
  std::vector<bool> through_memory; ///< Per instruction: a phi that found no register.
  /// Per part: its first slot, among the `web_dwords`, if it is in the web of such a phi.
  std::vector<uint32_t> web_slots;
  uint32_t web_dwords = 0;
  /// Phis without a web pass through slots of their own. Those are written at the end of a
  /// predecessor and read at the top of the block, so no two blocks' phis are ever in them at once.
  uint32_t transfer_dwords = 0;
};

/// Keeps the scalar or the vector bank within `file_size`, less the linear region for vectors, by
/// giving up the part whose next read is furthest away for what it costs to bring back. The program
/// has been through `prepare_for_spilling`. Where one instruction alone needs more, all else is
/// given up.
SpillPlan plan_spills(const Liveness& liveness, const LinearRegion& region, Bank bank,
                      unsigned file_size, SpillAim aim);

/// Where a bank's code can stand in a block: before instructions `[first, last]`.
inline PerLaneCode code_of_bank(const Program& program, BlockId block, Bank bank) {
  if (bank == Bank::vector) {
    return per_lane_code(program, block);
  }
  const auto phis = static_cast<uint32_t>(phis_of(program, block).size());
  return {program[block].first_instruction + phis, program[block].end_instruction() - 1};
}

} // namespace regproof::alloc
