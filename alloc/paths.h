#pragma once

#include "alloc/situation.h"
#include "alloc/vocabulary.h"

namespace regproof::alloc {

/// The paths that the allocator counts, so that a fuzzer can show that it reaches them.
enum class Path : uint8_t {
  propagate,
  erase_identical,
  erase_dead,
  erase_undefined,
  share_lanes,
  rematerialise,
  commute,
  partial_redundancy,
  hoist,
  join_copy,
  join_phi,
  join_vector,
  join_conflict,
  other_form,
  operand_copy,
  literal_load,
  eviction,
  scc_eviction,
  make_way,
  compaction,
  padded_compaction,
  entry_shuffle,
  edge_move,
  region_resize,
  erase_redundant,
  recolour,
  file_growth,
  rewrite_abandoned,
  spill_to_pressure,
  spill_to_bound,
  scalar_spill,
  vector_spill,
  late_store,
  reload,
  recompute,
  memory_phi,
  shared_slot,
  scc_saves,
  scc_detours,
  subdword_cycles,
  dword_cycles,
  whole_wave_copies,
  exact_solves,
  split_edges,
  scratch_growths,
};

constexpr auto kPathNames = std::to_array<std::string_view>({
    "propagate",
    "erase_identical",
    "erase_dead",
    "erase_undefined",
    "share_lanes",
    "rematerialise",
    "commute",
    "partial_redundancy",
    "hoist",
    "join_copy",
    "join_phi",
    "join_vector",
    "join_conflict",
    "other_form",
    "operand_copy",
    "literal_load",
    "eviction",
    "scc_eviction",
    "make_way",
    "compaction",
    "padded_compaction",
    "entry_shuffle",
    "edge_move",
    "region_resize",
    "erase_redundant",
    "recolour",
    "file_growth",
    "rewrite_abandoned",
    "spill_to_pressure",
    "spill_to_bound",
    "scalar_spill",
    "vector_spill",
    "late_store",
    "reload",
    "recompute",
    "memory_phi",
    "shared_slot",
    "scc_saves",
    "scc_detours",
    "subdword_cycles",
    "dword_cycles",
    "whole_wave_copies",
    "exact_solves",
    "split_edges",
    "scratch_growths",
});
static_assert(kPathNames.size() == static_cast<size_t>(Path::scratch_growths) + 1);

/// How often each path was taken, and in which situations.
class PathCounters {
public:
  void count(Path path, Situation situation = {}, uint64_t times = 1) {
    Taken& taken = paths_[static_cast<size_t>(path)];
    taken.count += times;
    taken.situations[situation.index() / 64] |= uint64_t{times != 0} << situation.index() % 64;
  }

  void add(const PathCounters& other) {
    for (size_t path = 0; path < paths_.size(); ++path) {
      paths_[path].count += other.paths_[path].count;
      for (size_t word = 0; word < kWords; ++word) {
        paths_[path].situations[word] |= other.paths_[path].situations[word];
      }
    }
  }

  [[nodiscard]] uint64_t operator[](Path path) const {
    return paths_[static_cast<size_t>(path)].count;
  }

  template <class Visit> void for_each_situation(Path path, Visit visit) const {
    for (unsigned word = 0; word < kWords; ++word) {
      for_each_bit(paths_[static_cast<size_t>(path)].situations[word],
                   [&](unsigned bit) { visit(Situation::numbered(64 * word + bit)); });
    }
  }

private:
  static constexpr unsigned kWords = (Situation::kCount + 63) / 64;
  struct Taken {
    uint64_t count = 0;
    std::array<uint64_t, kWords> situations{};
  };

  std::array<Taken, kPathNames.size()> paths_{};
};

} // namespace regproof::alloc
