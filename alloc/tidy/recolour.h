#pragma once

#include "alloc/assign/assignment.h"
#include "alloc/paths.h"
#include "alloc/tidy/annealer.h"
#include "alloc/tidy/passage_writer.h"

namespace regproof::alloc {

/// Goes over an assigned program once more where it is thick with moves between VGPRs. The scan
/// decides each place once, and gives a part one place at a time. This cuts the program into
/// passages, and searches each for a cheaper way from the state at its start to that at its end.
class Recolourer {
public:
  /// `assignment` is what `assigned` was emitted from.
  void run(const Liveness& liveness, const Assignment& assignment, const Files& files,
           Program& assigned, PathCounters& paths);

private:
  /// Excerpts `[first, end)` make a passage.
  struct Candidate {
    uint32_t first = 0;
    uint32_t end = 0;
    unsigned cells = 0;
    size_t moves = 0;
  };

  void find_models();
  void cut(bool counts_all);
  [[nodiscard]] RegisterMask live_on_edge(BlockId from, BlockId to) const;
  RegisterMask live_before(BlockId block, uint32_t instruction);

  const Liveness* liveness_ = nullptr;
  const Assignment* assignment_ = nullptr;
  AssignedProgram assigned_{};
  std::vector<uint32_t> models_;
  std::vector<Excerpt> excerpts_;
  std::vector<Candidate> candidates_;

  /// What is live before an instruction. Passages are taken last first, so it only moves backwards.
  BlockId cursor_block_;
  uint32_t cursor_ = 0;
  RegisterMask live_;

  PassageReader reader_;
  Passage passage_;
  PassageOrigin origin_;
  Annealer annealer_;
  PassageWriter writer_;
};

} // namespace regproof::alloc
