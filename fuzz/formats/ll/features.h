#pragma once

#include "fuzz/core/dice.h"
#include "fuzz/core/settings.h"

#include <bitset>

namespace regproof::fuzz::ll {

/// Something that a generated function may have. `docs/llvm.md` describes each.
enum class Feature : uint8_t {
  branch,
  divergent,
  loop,
  exits,
  call,
  wwm,
  wqm,
  kill,
  waterfall,
  tuple,
  half,
  mask,
  undefined,
  constant,
  commute,
  tie,
  early_clobber,
  fixed,
  scalar,
  agpr,
  matrix,
  cap,
  clobber,
  // These are of the command line, and so of a whole batch.
  scheduler,
  global_isel,
  unoptimized,
};

struct FeatureInfo {
  std::string_view name;
  unsigned programs;     ///< The percentage that may use it, unless it is switched.
  std::string_view sign; ///< What the text of a case has for each use.
};

/// By `Feature`.
constexpr auto kFeatures = std::to_array<FeatureInfo>({
    {"branch", 90, "\nthen"},
    {"divergent", 90, "br i1 %v"},
    {"loop", 70, "\nloop"},
    {"exits", 60, "\nstay"},
    {"call", 30, "@ext("},
    {"wwm", 35, "strict.wwm"},
    {"wqm", 70, "wqm."},
    {"kill", 60, "amdgcn.kill"},
    {"waterfall", 30, "buffer.load"},
    {"tuple", 80, "element <"},
    {"half", 35, " i16 %"},
    {"mask", 50, "phi i1"},
    {"undefined", 50, "poison"},
    {"constant", 70, " 1234"},
    {"commute", 30, "llvm.fma"},
    {"tie", 50, ",0\"("},
    {"early-clobber", 35, "=&"},
    {"fixed", 20, "={"},
    {"scalar", 75, "=s"},
    {"agpr", 70, "\"=a"},
    {"matrix", 40, "x16x"},
    {"cap", 85, "amdgpu-num"},
    {"clobber", 70, "; busy"},
    {"scheduler", 75, "-enable-misched=1"},
    {"global-isel", 12, "-global-isel "},
    {"unoptimized", 4, "-O0"},
});
static_assert(kFeatures.size() == static_cast<size_t>(Feature::unoptimized) + 1);

/// Dice that have drawn which features one case may use.
class FeatureDice : public Dice {
public:
  FeatureDice(uint64_t seed, const Switches& switches) : Dice(seed) {
    for (size_t i = 0; i < kFeatures.size(); ++i) {
      const bool is_drawn = percent(kFeatures.at(i).programs);
      allowed_[i] = switches.at(i) == Switch::varied ? is_drawn : switches.at(i) == Switch::on;
    }
  }

  [[nodiscard]] bool allows(Feature feature) const {
    return allowed_[static_cast<size_t>(feature)];
  }
  bool uses(Feature feature, unsigned chance) { return percent(chance) && allows(feature); }

private:
  std::bitset<kFeatures.size()> allowed_;
};

} // namespace regproof::fuzz::ll
