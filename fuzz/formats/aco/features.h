#pragma once

#include "fuzz/core/settings.h"
#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// Something that a generated case may have. `docs/mesa.md` describes each.
enum class Trait : uint8_t {
  subdword,
  vector,
  operand_group,
  tie,
  fixed,
  constant,
  undefined,
  linear,
  reduction,
  branch,
  divergent,
  loop,
  continue_,
  discard,
  wqm,
  full_file,
  spill,
  own_memory,
  slow_path,
  mesa_25_0,
  mesa_25_2,
  none, ///< What every case may have.
};

struct TraitInfo {
  std::string_view name;
  unsigned programs; ///< The percentage that may use it, unless it is switched.
};

/// By `Trait`. To users they are the features of the format.
constexpr auto kTraits = std::to_array<TraitInfo>({
    {"subdword", 55},   {"vector", 90},     {"operand-group", 20}, {"tie", 55},
    {"fixed", 55},      {"constant", 80},   {"undefined", 50},     {"linear", 30},
    {"reduction", 25},  {"branch", 70},     {"divergent", 75},     {"loop", 60},
    {"continue", 35},   {"discard", 20},    {"wqm", 15},           {"full-file", 85},
    {"spill", 45},      {"own-memory", 25}, {"slow-path", 10},     {"mesa-25.0", 100},
    {"mesa-25.2", 100},
});
static_assert(kTraits.size() == static_cast<size_t>(Trait::none));

template <class T> struct PerTrait : std::array<T, kTraits.size() + 1> {
  T& operator[](Trait trait) { return this->at(static_cast<size_t>(trait)); }
  const T& operator[](Trait trait) const { return this->at(static_cast<size_t>(trait)); }
};

/// How often the case has each.
PerTrait<unsigned> count_traits(const ShaderCase& shader);

} // namespace regproof::fuzz::mesa
