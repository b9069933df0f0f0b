#pragma once

#include "alloc/ir/pimpl.h"
#include "fuzz/formats/rp/generate.h"

namespace regproof::fuzz {

/// Makes small edits that keep an input program valid and its mask code right. Results depend on
/// the arguments alone, and last until the next call. A program that is given must be a valid
/// input; one that is very small or very large is replaced by a fresh one.
class Mutator {
public:
  explicit Mutator(const Policy& policy = {}, const Machine& machine = {});

  /// For when there is nothing to start from, such as text that does not parse.
  const ir::Program& fresh(uint64_t seed, std::optional<uint32_t> size = {},
                           Scale scale = Scale::usual);
  /// A few edits of `program`, or now and then a fresh program.
  const ir::Program& mutate(const ir::Program& program, uint64_t seed);
  /// `program` with a run of the instructions of `donor` spliced in.
  const ir::Program& cross_over(const ir::Program& program, const ir::Program& donor,
                                uint64_t seed);

  /// A real program of any size, or a slice of it, with a few edits and under tight limits.
  const ir::Program& vary(const ir::Program& real, uint64_t seed);

  /// Summed over all programs so far.
  [[nodiscard]] const FeatureCounts& counts() const;

private:
  struct State;
  ir::Pimpl<State> state_;
};

} // namespace regproof::fuzz
