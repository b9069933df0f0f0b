#include "fuzz/formats/ll/cases.h"
#include "fuzz/formats/ll/simplifications.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace regproof::fuzz::ll {
namespace {

/// One process of llc takes so many candidates.
constexpr size_t kCandidatesAtOnce = 20;

class Reducer {
public:
  Reducer(Module best, const Oracle& oracle) : best_(std::move(best)), oracle_(oracle) {}

  void run() {
    try_each(function_choices(best_));
    for (std::string before; std::exchange(before, print_module(best_)) != print_module(best_);) {
      try_each(branch_removals(best_));
      for (size_t run = best_.instruction_count() / 4; run > 2; run /= 2) {
        try_each(line_removals(best_, run));
      }
      try_each(line_removals(best_, 1));
      try_each(forwardings(best_));
      try_each(line_simplifications(best_));
      try_each(setting_removals(best_));
    }
  }

private:
  /// Those that keep the fault alone are then tried together, as many as will go.
  void try_each(const std::vector<Edit>& edits) {
    const size_t step = is_self_contained(best_) ? kCandidatesAtOnce : 1;
    for (size_t first = 0; first < edits.size();) {
      const Module base = best_;
      std::vector<Module> modules;
      std::vector<size_t> sources;
      for (; first < edits.size() && modules.size() < step; ++first) {
        if (Module edited = base; edits[first](edited)) {
          modules.push_back(std::move(edited));
          sources.push_back(first);
        }
      }
      const Survivors survivors = offer(modules);
      first = survivors.tried < sources.size() ? sources[survivors.tried] : first;
      std::vector<const Edit*> promising;
      for (const size_t kept : survivors.kept | std::views::drop(1)) {
        promising.push_back(&edits[sources[kept]]);
      }
      try_together(promising);
    }
  }

  void try_together(std::span<const Edit* const> edits) {
    while (!edits.empty()) {
      std::vector<Module> modules;
      for (Module edited = best_; const Edit* edit : edits) {
        (*edit)(edited);
        modules.insert(modules.begin(), edited);
      }
      const Survivors survivors = offer(modules);
      const size_t taken = survivors.kept.empty() ? 0 : edits.size() - survivors.kept[0];
      edits = edits.subspan(std::min(taken + 1, edits.size()));
    }
  }

  Survivors offer(std::vector<Module>& modules) {
    if (modules.empty()) {
      return {};
    }
    std::vector<Candidate> candidates;
    candidates.reserve(modules.size());
    for (const Module& module : modules) {
      candidates.push_back({print_module(module), module.instruction_count()});
    }
    Survivors survivors = oracle_(candidates);
    if (!survivors.kept.empty()) {
      best_ = std::move(modules[survivors.kept[0]]);
    }
    return survivors;
  }

  Module best_;
  const Oracle& oracle_;
};

} // namespace

void reduce_module(Module best, const Oracle& oracle) {
  Reducer(std::move(best), oracle).run();
}

} // namespace regproof::fuzz::ll
