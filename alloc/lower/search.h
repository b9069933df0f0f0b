#pragma once

#include "alloc/lower/small_copy.h"

#include <map>

namespace regproof::alloc::lowering {

/// Finds shortest sequences for small copies, and remembers them. The work for one copy is bounded
/// by a count of steps, so the answer is a function of the copy alone.
///
/// It deepens one instruction at a time. Three things keep the tree small. A step that loses a
/// needed value is never taken. Each register that is still wrong needs an instruction, so only the
/// slack beyond those can be spent freely. And swaps of whole registers can be put last by
/// renaming, so they are tried as rearranged goals rather than as steps.
class SequenceSearch {
public:
  /// A sequence shorter than `copy.to_beat`, or an empty one. It lasts until the next call.
  const Sequence& shorter(const SmallCopy& copy);
  /// If there is such a sequence, appends it to `out`, with register n of the copy renamed to the
  /// VGPR `registers[n]`.
  bool improve(const SmallCopy& copy, std::span<const ir::Location> registers, Sequence& out);

private:
  /// Register n is to end with what the copy wants in `order[n]`, and `swaps` finish the job.
  struct Aim {
    State labels = 0;
    State care = 0;
    std::array<uint8_t, SmallCopy::kMaxRegisters> order{};
    unsigned swaps = 0;
  };

  struct Taken {
    CopyStep step;
    State before = 0;
    State after = 0;
  };

  /// A state from which `left` instructions did not reach the aim.
  struct DeadEnd {
    State state = 0;
    uint32_t attempt = 0;
    uint32_t left = 0;
  };

  Sequence solve(const SmallCopy& copy);
  void list_aims();
  bool deepen(unsigned longest);
  void write_path(Sequence& out) const;

  [[nodiscard]] State register_mask(unsigned reg) const;
  [[nodiscard]] unsigned least_for(State wrong) const;
  [[nodiscard]] bool keeps_needed(State state) const;
  bool was_visited(State state, unsigned left);
  bool reach(State state, unsigned left);
  bool take(const CopyStep& step, State before, State after, unsigned left);
  bool go_on(const CopyStep& step, State before, State after, unsigned left);
  bool take_any(std::span<const CopyStep> steps, State state, unsigned left);
  bool finish_register(unsigned reg, State state, unsigned left);
  bool permute_bytes(unsigned reg, State state, unsigned left, bool may_detour);
  bool permute_around(unsigned reg, State fixed, State state, unsigned left);

  std::map<SmallCopy, Sequence> answers_;

  SmallCopy copy_;
  CopySteps steps_;
  std::vector<Aim> aims_;
  unsigned per_register_ = 1;
  uint8_t needed_ = 0;
  bool two_at_once_ = false; ///< Whether one instruction can settle two registers.
  bool with_xors_ = false;
  int64_t budget_ = 0;
  Aim aim_;
  std::vector<Taken> path_; ///< Last step first.

  std::vector<DeadEnd> visits_;
  unsigned visit_bits_ = 0;
  uint32_t attempt_ = 0;
};

} // namespace regproof::alloc::lowering
