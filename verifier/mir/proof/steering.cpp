// A liveness analysis for the masks that can turn lanes on. The condition of an `if` cannot: it
// only narrows exec. So there are about as many as the code is nested deep.
#include "verifier/mir/proof/steps.h"

#include <algorithm>
#include <set>

namespace regproof::verifier::mir::proof {
namespace {

using Cells = std::vector<uint32_t>;

void include(Cells& cells, std::span<const Ref> refs) {
  for (const Ref& ref : refs) {
    if (const auto at = std::ranges::lower_bound(cells, ref.index);
        ref.part == Ref::Part::whole && (at == cells.end() || *at != ref.index)) {
      cells.insert(at, ref.index);
    }
  }
}

void step_back(const Steps& steps, Step& step, unsigned mask_dwords, Cells& live) {
  const auto is_live = [&live](const Ref& ref) {
    return std::ranges::binary_search(live, ref.index);
  };
  const auto reads = steps.reads(step);
  const auto writes = steps.writes(step);
  std::vector<Ref> needed;
  if (step.kind == Step::Kind::copy) {
    for (size_t i = 0; i < writes.size(); ++i) {
      if (is_live(writes[i])) {
        needed.push_back(reads[i]);
      }
    }
  } else if (step.kind == Step::Kind::logic &&
             std::ranges::any_of(writes.first(mask_dwords), is_live)) {
    step.steers = true;
    std::ranges::copy(
        step.condition ? reads.subspan((1U - *step.condition) * mask_dwords, mask_dwords) : reads,
        std::back_inserter(needed));
  } else if (step.kind == Step::Kind::operation && step.is_whole_wave &&
             step.line->operation.quirk == Quirk::set_inactive) {
    std::ranges::copy(reads.last(mask_dwords), std::back_inserter(needed));
  }
  for (const Ref& written : writes) {
    if (is_live(written) &&
        (written.index < kExecCell || written.index >= kExecCell + mask_dwords)) {
      std::erase(live, written.index);
    }
  }
  include(live, needed);
}

} // namespace

void find_steering(Steps& steps, const Side& side, unsigned mask_dwords) {
  const Cells exec = mask_dwords == 1 ? Cells{kExecCell} : Cells{kExecCell, kExecCell + 1};
  steps.steering.assign(steps.blocks.size(), exec);
  std::vector<std::vector<uint32_t>> predecessors(steps.blocks.size());
  std::set<uint32_t, std::greater<>> open;
  for (uint32_t block = 0; block < steps.blocks.size(); ++block) {
    open.insert(block);
    for (const uint32_t successor : side.exits[block].successors) {
      predecessors[successor].push_back(block);
    }
  }
  while (!open.empty()) {
    const uint32_t block = open.extract(open.begin()).value();
    Cells live = exec;
    for (const uint32_t successor : side.exits[block].successors) {
      Cells joined;
      std::ranges::set_union(live, steps.steering[successor], std::back_inserter(joined));
      live = std::move(joined);
    }
    for (auto step = steps.blocks[block].rbegin(); step != steps.blocks[block].rend(); ++step) {
      step_back(steps, *step, mask_dwords, live);
    }
    if (live != steps.steering[block]) {
      steps.steering[block] = std::move(live);
      open.insert(predecessors[block].begin(), predecessors[block].end());
    }
  }
}

} // namespace regproof::verifier::mir::proof
