#include "fuzz/subjects/llvm/adapter/undefined_parts.h"

#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace regproof::plugin {

using namespace llvm;

UndefinedParts::UndefinedParts(const MachineFunction& function, const LiveIntervals* intervals) {
  if (intervals == nullptr) {
    return;
  }
  for (const MachineBasicBlock& block : function) {
    for (const MachineInstr& instruction : make_range(block.begin(), block.getFirstTerminator())) {
      if (!instruction.isBundled() && !intervals->isNotInMIMap(instruction)) {
        add_reads(instruction, *intervals);
      }
    }
  }
  const MachineRegisterInfo& uses = function.getRegInfo();
  for (unsigned index = 0; index < uses.getNumVirtRegs(); ++index) {
    const Register named = Register::index2VirtReg(index);
    if (intervals->hasInterval(named) && !uses.reg_nodbg_empty(named)) {
      for (const LiveInterval::SubRange& range : intervals->getInterval(named).subranges()) {
        add_edges(named, range.LaneMask, range, *intervals);
      }
    }
  }
}

void UndefinedParts::add_reads(const MachineInstr& instruction, const LiveIntervals& intervals) {
  const MachineRegisterInfo& uses = instruction.getMF()->getRegInfo();
  for (const MachineOperand& use : instruction.all_uses()) {
    const Register named = use.getReg();
    if (!named.isVirtual() || use.isUndef() || !intervals.hasInterval(named) ||
        !intervals.getInterval(named).hasSubRanges()) {
      continue;
    }
    LaneBitmask parts = use.getSubReg() == 0
                            ? uses.getMaxLaneMaskForVReg(named)
                            : uses.getTargetRegisterInfo()->getSubRegIndexLaneMask(use.getSubReg());
    for (const LiveInterval::SubRange& range : intervals.getInterval(named).subranges()) {
      if (range.liveAt(intervals.getInstructionIndex(instruction))) {
        parts &= ~range.LaneMask;
      }
    }
    if (parts.any()) {
      at_reads_[&instruction].emplace_back(named, parts);
    }
  }
}

void UndefinedParts::add_edges(Register named, LaneBitmask parts, const LiveRange& range,
                               const LiveIntervals& intervals) {
  const SlotIndexes& indexes = *intervals.getSlotIndexes();
  const auto is_live_at_end = [&](const MachineBasicBlock& block) {
    const auto terminator = block.getFirstTerminator();
    return intervals.isLiveOutOfMBB(range, &block) ||
           (terminator != block.end() && !intervals.isNotInMIMap(*terminator) &&
            range.liveAt(intervals.getInstructionIndex(*terminator)));
  };
  for (const LiveRange::Segment& segment : range) {
    for (const auto* entered = indexes.getMBBLowerBound(segment.start);
         entered != indexes.MBBIndexEnd() && entered->first < segment.end; ++entered) {
      for (const MachineBasicBlock* predecessor : entered->second->predecessors()) {
        if (!is_live_at_end(*predecessor) &&
            !is_contained(on_edges_[predecessor], std::pair(named, parts))) {
          on_edges_[predecessor].emplace_back(named, parts);
          on_any_edge_[named] |= parts;
        }
      }
    }
  }
}

void UndefinedParts::limit_edges_to(const UndefinedParts& earlier) {
  for (auto& [block, leaving] : on_edges_) {
    for (auto& [named, parts] : leaving) {
      parts &= earlier.on_any_edge_.lookup(named);
    }
    erase_if(leaving, [](const auto& entry) { return entry.second.none(); });
  }
}

} // namespace regproof::plugin
