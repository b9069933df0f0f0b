#include "fuzz/subjects/builtin/path_contexts.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

using alloc::Context;
using alloc::ContextSet;
using alloc::Path;
using alloc::Situation;

constexpr size_t kPaths = alloc::kPathNames.size();

struct Pair {
  Path path;
  ContextSet context;
  std::string name;
};

std::vector<Pair> list_pairs() {
  std::vector<Pair> pairs;
  for (size_t index = 0; index < kPaths; ++index) {
    const auto path = static_cast<Path>(index);
    alloc::for_each_bit(possible_contexts(path), [&](unsigned context) {
      pairs.push_back(
          {path, alloc::set_of(static_cast<Context>(context)),
           fmt::format("{}/{}", alloc::kPathNames[index], alloc::kContextNames[context])});
    });
  }
  return pairs;
}

} // namespace

ContextSet possible_contexts(Path path) {
  using enum Context;
  using alloc::set_of;
  constexpr ContextSet kCopyLike = set_of(copy, vector);
  constexpr ContextSet kConstrained = set_of(opaque, mask, branch);
  constexpr ContextSet kInstruction = kCopyLike | kConstrained | set_of(spill_code);
  constexpr ContextSet kTop = set_of(merge, loop_header);
  constexpr ContextSet kType = set_of(narrow, linear);
  constexpr ContextSet kState = set_of(live_scc, full_file, loop); // The assigner knows all three.
  switch (path) {
  case Path::propagate:
    return kCopyLike | kType;
  case Path::erase_identical:
    return set_of(vector, merge) | kType;
  case Path::erase_dead:
    return kCopyLike | set_of(opaque, merge, loop) | kType;
  case Path::erase_undefined:
    return kCopyLike | set_of(merge, loop) | kType;
  case Path::share_lanes:
    return kCopyLike | kConstrained | kState | set_of(merge, narrow);
  case Path::rematerialise:
    return kCopyLike | kConstrained | set_of(merge, loop) | kType;
  case Path::partial_redundancy:
    return kType;
  case Path::hoist:
    return kCopyLike | set_of(loop, narrow);
  case Path::join_copy:
  case Path::join_phi:
  case Path::join_vector:
  case Path::join_conflict:
    return set_of(loop) | kType;
  case Path::commute:
  case Path::other_form:
    return set_of(opaque) | kState | kType;
  case Path::operand_copy:
  case Path::literal_load:
    return kConstrained | kState | kType;
  case Path::eviction:
  case Path::compaction:
  case Path::padded_compaction:
    return kInstruction | kTop | kState | kType;
  case Path::scc_eviction:
    return kInstruction | kTop | kState;
  case Path::make_way:
    return kConstrained | kState | set_of(spill_code, narrow);
  case Path::entry_shuffle:
    return kTop | kState | kType;
  case Path::edge_move:
    return kTop | set_of(live_scc, loop) | kType;
  case Path::region_resize:
    return kInstruction | kState | set_of(linear);
  case Path::erase_redundant:
    return set_of(live_scc, loop);
  case Path::recolour:
    return set_of(loop);
  case Path::scalar_spill:
    return kCopyLike | kConstrained | set_of(loop);
  case Path::vector_spill:
  case Path::late_store:
  case Path::reload:
  case Path::recompute:
  case Path::memory_phi:
    return kInstruction | set_of(loop, narrow);
  case Path::shared_slot:
    return kTop | set_of(loop, narrow);
  case Path::scc_saves:
  case Path::scc_detours:
  case Path::subdword_cycles:
  case Path::dword_cycles:
  case Path::whole_wave_copies:
  case Path::exact_solves:
  case Path::scratch_growths:
    return kCopyLike | set_of(merge, critical_edge, live_scc, full_file) | kType;
  case Path::file_growth:
  case Path::rewrite_abandoned:
  case Path::spill_to_pressure:
  case Path::spill_to_bound:
  case Path::split_edges:
    break; // They are about a whole program.
  }
  return 0;
}

ContextSet reached_contexts(const alloc::PathCounters& paths, Path path) {
  ContextSet reached = 0;
  paths.for_each_situation(path, [&reached](Situation one) { reached |= one.contexts(); });
  return reached;
}

void count_paths(const alloc::PathCounters& paths, Counters& counters,
                 std::vector<uint64_t>& events) {
  static const std::vector<Pair> pairs = list_pairs();
  alloc::EnumArray<Path, ContextSet, kPaths> reached;
  for (size_t index = 0; index < kPaths; ++index) {
    const auto path = static_cast<Path>(index);
    counters.add("paths", alloc::kPathNames[index], paths[path]);
    reached[path] = reached_contexts(paths, path);
    paths.for_each_situation(
        path, [&](Situation one) { events.push_back(index * Situation::kCount + one.index()); });
  }
  for (const Pair& pair : pairs) {
    counters.add(kContextsGroup, pair.name, (reached[pair.path] & pair.context) != 0 ? 1 : 0);
  }
}

} // namespace regproof::fuzz
