#include "fuzz/reduce/search.h"

namespace regproof::fuzz {

Search::Search(const ir::Program& program, const Predicate& still_fails, const ReduceBudget& budget)
    : still_fails_(still_fails), budget_(budget), best_(program), weight_(weigh(program)) {
  editor.open(best_);
}

bool Search::is_spent() const {
  return calls_ >= budget_.calls ||
         (budget_.time && std::chrono::steady_clock::now() - start_ >= *budget_.time);
}

bool Search::judge(Labels labels) {
  if (!editor.finish(candidate_, labels)) {
    return false;
  }
  const Weight weight = weigh(candidate_);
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

void Search::tighten_labels() {
  if (!is_spent() && !judge(Labels::tighten)) {
    editor.revert();
  }
}

Reduction reduce(const ir::Program& program, const Predicate& still_fails,
                 const ReduceBudget& budget) {
  Search search(program, still_fails, budget);
  const auto repeat = [&](std::initializer_list<void (*)(Search&)> passes) {
    const Weight start = search.weight();
    for (bool progress = true; progress;) {
      const Weight before = search.weight();
      for (const auto pass : passes) {
        pass(search);
      }
      progress = search.weight() < before;
    }
    return search.weight() < start;
  };
  // The cheap passes that remove much run dry first. Fusing comes last, because it blurs which
  // instruction is there for what.
  do {
    repeat({erase_runs, reduce_flow});
    repeat({reduce_header, erase_singles, reduce_flow, simplify_instructions, narrow_values});
  } while (repeat({fuse_instructions}));
  const bool finished = !search.is_spent();
  search.tighten_labels();
  return {search.best(), search.calls(), finished};
}

} // namespace regproof::fuzz
