#include "fuzz/formats/rp/reducer.h"

namespace regproof::fuzz {

Reducer::Reducer(const ir::Program& program, const Predicate& still_fails)
    : still_fails_(still_fails), best_(program), weight_(weigh(program)) {
  editor.open(best_);
}

bool Reducer::judge(Labels labels) {
  if (!editor.finish(candidate_, labels)) {
    return false;
  }
  const Complexity weight = weigh(candidate_);
  if (labels == Labels::keep && weight >= weight_) {
    return false;
  }
  ++calls_;
  if (!still_fails_(candidate_)) {
    return false;
  }
  std::swap(best_, candidate_);
  weight_ = weight;
  editor.open(best_);
  return true;
}

void Reducer::tighten_labels() {
  if (!judge(Labels::tighten)) {
    editor.revert();
  }
}

Reduction reduce(const ir::Program& program, const Predicate& still_fails) {
  Reducer reducer(program, still_fails);
  const auto repeat = [&](std::initializer_list<void (*)(Reducer&)> passes) {
    const Complexity start = reducer.weight();
    for (bool progress = true; progress;) {
      const Complexity before = reducer.weight();
      for (const auto pass : passes) {
        pass(reducer);
      }
      progress = reducer.weight() < before;
    }
    return reducer.weight() < start;
  };
  reduce_coarsely(reducer);
  // The cheap passes that remove much run dry first. Fusing comes last, because it blurs which
  // instruction is there for what.
  do {
    repeat({erase_runs, reduce_flow});
    repeat({reduce_header, erase_singles, reduce_flow, simplify_instructions, narrow_values});
  } while (repeat({fuse_instructions}));
  reducer.tighten_labels();
  return {reducer.best(), reducer.calls()};
}

} // namespace regproof::fuzz
