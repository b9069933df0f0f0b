#pragma once

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineFunction.h>

// The coalescer erases the `IMPLICIT_DEF` of a part of a register. Then the instructions seem to
// keep an older value there, and only the live interval says that the part is undefined.
//
// Going back from a read, a part is either not live at the read, or live up to a write, or live
// into a block and not out of the predecessor. So reads and edges are all the places to name.
namespace regproof::plugin {

class UndefinedParts {
public:
  using Parts = llvm::SmallVector<std::pair<llvm::Register, llvm::LaneBitmask>, 1>;

  /// Without intervals there are none.
  UndefinedParts() = default;
  UndefinedParts(const llvm::MachineFunction& function, const llvm::LiveIntervals* intervals);

  /// Drops from the edges what `earlier` had on none, so that a pass cannot excuse its own hole in
  /// an interval.
  void limit_edges_to(const UndefinedParts& earlier);

  /// What it reads, and is not live.
  [[nodiscard]] Parts at(const llvm::MachineInstr& instruction) const {
    return at_reads_.lookup(&instruction);
  }
  /// What is live into a successor, but neither out of it nor into its terminators.
  [[nodiscard]] Parts leaving(const llvm::MachineBasicBlock& block) const {
    return on_edges_.lookup(&block);
  }

private:
  void add_reads(const llvm::MachineInstr& instruction, const llvm::LiveIntervals& intervals);
  void add_edges(llvm::Register named, llvm::LaneBitmask parts, const llvm::LiveRange& range,
                 const llvm::LiveIntervals& intervals);

  llvm::DenseMap<const llvm::MachineInstr*, Parts> at_reads_;
  llvm::DenseMap<const llvm::MachineBasicBlock*, Parts> on_edges_;
  llvm::DenseMap<llvm::Register, llvm::LaneBitmask> on_any_edge_;
};

} // namespace regproof::plugin
