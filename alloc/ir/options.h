#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace regproof::ir {

/// Switches of the built-in allocator. They are part of a program so that a file replays alone.
enum class Option : uint8_t {
  force_eviction,
  force_compaction,
  force_growth,
  no_spill,
  no_propagate,
  no_erase_identical,
  no_erase_dead,
  no_erase_undefined,
  no_share_lanes,
  no_commute,
  no_rematerialise,
  no_join_copies,
  no_join_phis,
  no_join_vectors,
  no_partial_redundancy,
  no_hoist,
  no_erase_redundant,
  no_recolour,
  no_dword_search,
};

constexpr auto kOptionNames = std::to_array<std::string_view>({
    "force-eviction",     "force-compaction",   "force-growth",          "no-spill",
    "no-propagate",       "no-erase-identical", "no-erase-dead",         "no-erase-undefined",
    "no-share-lanes",     "no-commute",         "no-rematerialise",      "no-join-copies",
    "no-join-phis",       "no-join-vectors",    "no-partial-redundancy", "no-hoist",
    "no-erase-redundant", "no-recolour",        "no-dword-search",
});

class Options {
public:
  [[nodiscard]] constexpr bool has(Option option) const { return (bits_ & bit(option)) != 0; }
  constexpr void set(Option option, bool on = true) {
    bits_ = on ? bits_ | bit(option) : bits_ & ~bit(option);
  }
  constexpr bool operator==(const Options&) const = default;

private:
  static constexpr uint32_t bit(Option option) { return 1U << static_cast<unsigned>(option); }
  uint32_t bits_ = 0;
};

} // namespace regproof::ir
