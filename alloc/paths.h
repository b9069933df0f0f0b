#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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
});
static_assert(kPathNames.size() == static_cast<size_t>(Path::shared_slot) + 1);

struct PathCounters {
  std::array<uint64_t, kPathNames.size()> counts{};

  void count(Path path) { ++counts[static_cast<size_t>(path)]; }
};

} // namespace regproof::alloc
