#pragma once

#include "alloc/analysis/dominators.h"
#include "alloc/paths.h"

#include <vector>

namespace regproof::alloc {

/// Follows what each register holds through an assigned program, whether or not the value is still
/// live there, and takes out each move whose destination holds its bytes already. Such a move
/// becomes one from the destination to itself.
///
/// The blocks are swept in layout order, and a register remembers only its last write. That is what
/// it holds if the write dominates the point, and no loop that leaves the write out leads there.
/// scc is written too often for that, so it is also handed on from block to block.
class RedundantMoves {
public:
  /// `layout` is that of the program's blocks. With `has_whole_wave_vgprs`, nothing is known of a
  /// VGPR at the top of a block, since lanes may have slept through a write to it.
  void erase(Program& assigned, const Layout& layout, bool has_whole_wave_vgprs,
             PathCounters& paths);

private:
  /// Two registers with the same number hold the same dword.
  using Number = uint64_t;

  struct Write {
    Number number = 0; ///< 0 until the register is first read.
    BlockId block;
    uint32_t epoch = 0; ///< Of the file when it was made.
  };
  struct File {
    std::array<Write, 256> registers;
    uint32_t epoch = 0; ///< Rises to forget all.
    Graph graph = Graph::linear;
  };
  struct Arrival {
    Location at;
    Number number;
  };

  [[nodiscard]] File& file_of(Location at) {
    return at.space() == ir::Space::sgpr ? sgprs_ : vgprs_;
  }
  void enter(BlockId block);
  void overwrite(Location at, unsigned size);
  bool reaches(BlockId block, Graph graph);
  Number read(Location at);
  Number read(const Operand& operand, unsigned dword, Bank to);
  void pass_phi(const Instruction& phi);
  void pass_copy(const Instruction& instruction);
  bool pass_piece(Location to, Bank bank, Operand& operand);

  Program* program_ = nullptr;
  const Layout* layout_ = nullptr;
  PathCounters* paths_ = nullptr;
  LazyDominators dominators_;
  File sgprs_;
  File vgprs_{.graph = Graph::logical};
  std::vector<Number> scc_at_exit_; ///< Per block.
  std::vector<Arrival> arrivals_;
  BlockId block_;
  Number next_number_ = 0;
};

} // namespace regproof::alloc
