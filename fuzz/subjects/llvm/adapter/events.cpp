#include "fuzz/subjects/llvm/adapter/events.h"

#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace regproof::plugin {
namespace {

using namespace llvm;

/// By bit, with the letter that each has in an event.
enum Context : uint8_t { whole_wave, divergent, before_restore, in_loop, part, undefined, bundled };
constexpr StringLiteral kLetters = "wdrlpub";

constexpr unsigned bit_if(bool holds, Context context) {
  return holds ? 1U << context : 0;
}

enum class MaskChange : uint8_t { none, narrow, restore, enter_whole_wave, leave_whole_wave };

MaskChange mask_change(const MachineInstr& instruction, const TargetSubtargetInfo& target) {
  const auto is_exec = [&](const MachineOperand& def) {
    return def.getReg().isPhysical() &&
           StringRef(target.getRegisterInfo()->getName(def.getReg())).starts_with("EXEC");
  };
  if (none_of(instruction.all_defs(), is_exec)) {
    return MaskChange::none;
  }
  const StringRef name = target.getInstrInfo()->getName(instruction.getOpcode());
  if (name.contains("_STRICT_")) {
    return name.starts_with("ENTER") ? MaskChange::enter_whole_wave : MaskChange::leave_whole_wave;
  }
  return name.starts_with("S_OR_") || name == "SI_END_CF" ? MaskChange::restore
                                                          : MaskChange::narrow;
}

/// The layout stands in for the graph: a loop reaches from the target of a backward branch to that
/// branch, and divergent flow from a narrowing of exec to a restoring.
DenseMap<unsigned, int> count_kinds(const MachineFunction& function) {
  const TargetSubtargetInfo& target = function.getSubtarget();
  DenseMap<unsigned, int> counts;
  SmallPtrSet<const MachineBasicBlock*, 32> passed;
  unsigned open_back_edges = 0;
  unsigned depth = 0;
  for (const MachineBasicBlock& block : function) {
    for (const MachineBasicBlock* predecessor : block.predecessors()) {
      open_back_edges += passed.contains(predecessor) ? 0U : 1U;
    }
    passed.insert(&block);
    bool awaits_restore = any_of(block, [&](const MachineInstr& instruction) {
      return mask_change(instruction, target) == MaskChange::restore;
    });
    bool is_whole_wave = false;
    for (const MachineInstr& instruction : block.instrs()) {
      const MaskChange change = mask_change(instruction, target);
      if (change == MaskChange::none && instruction.isInlineAsm()) {
        continue;
      }
      unsigned kind = bit_if(is_whole_wave, whole_wave) | bit_if(depth != 0, divergent) |
                      bit_if(awaits_restore, before_restore) |
                      bit_if(open_back_edges != 0, in_loop) |
                      bit_if(instruction.isBundled(), bundled);
      for (const MachineOperand& operand : instruction.operands()) {
        if (operand.isReg()) {
          kind |= bit_if(operand.getSubReg() != 0, part) | bit_if(operand.isUndef(), undefined);
        }
      }
      // What the program itself computes is of interest only where a pass may copy it.
      if (change != MaskChange::none || instruction.peekDebugInstrNum() == 0 ||
          instruction.isRematerializable()) {
        ++counts[instruction.getOpcode() << kLetters.size() | kind];
      }
      is_whole_wave = change == MaskChange::enter_whole_wave ||
                      (is_whole_wave && change != MaskChange::leave_whole_wave);
      awaits_restore = awaits_restore && change != MaskChange::restore;
      depth += change == MaskChange::narrow ? 1 : 0;
      depth -= change == MaskChange::restore && depth != 0 ? 1 : 0;
    }
    for (const MachineBasicBlock* successor : block.successors()) {
      open_back_edges -= passed.contains(successor) ? 1U : 0U;
    }
  }
  return counts;
}

} // namespace

void EventLog::begin(const MachineFunction& function) {
  counts_ = count_kinds(function);
  text_.clear();
}

void EventLog::add(const MachineFunction& function, StringRef pass) {
  DenseMap<unsigned, int> changes = std::exchange(counts_, count_kinds(function));
  for (const auto& [kind, count] : counts_) {
    changes[kind] -= count;
  }
  for (const auto& [kind, fewer] : changes) {
    if (fewer != 0) {
      text_ += (' ' + pass.str()) + (fewer > 0 ? '-' : '+');
      text_ += function.getSubtarget().getInstrInfo()->getName(kind >> kLetters.size());
      text_ += '/';
      for (unsigned bit = 0; bit < kLetters.size(); ++bit) {
        text_.append(kind >> bit & 1, kLetters[bit]);
      }
    }
  }
}

} // namespace regproof::plugin
