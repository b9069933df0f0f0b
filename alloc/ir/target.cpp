#include "alloc/ir/target.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace regproof::ir {
namespace {

using enum Generation;

constexpr CopyFeatures kGfx8Copies{.sdwa = true};
constexpr CopyFeatures kGfx9Copies{.sdwa = true, .sdwa_scalar = true, .swap = true};
constexpr CopyFeatures kGfx90aCopies{
    .sdwa = true, .sdwa_scalar = true, .swap = true, .mov64 = true};
constexpr CopyFeatures kGfx10Copies{
    .sdwa = true, .sdwa_scalar = true, .swap = true, .vop3_literal = true, .mov64 = true};
constexpr CopyFeatures kGfx11Copies{
    .true16 = true, .swap = true, .vop3_literal = true, .mov64 = true};

constexpr std::array<GenerationInfo, 8> kGenerations{{
    {gfx7, "gfx7", "gfx700", false, 256, 4, 1, 512, 8, 104, 10, 4, {}},
    {gfx8, "gfx8", "gfx803", false, 256, 4, 1, 800, 16, 102, 8, 4, kGfx8Copies},
    {gfx9, "gfx9", "gfx900", false, 256, 4, 1, 800, 16, 102, 10, 1, kGfx9Copies},
    {gfx90a, "gfx90a", "gfx90a", false, 512, 8, 2, 800, 16, 102, 8, 1, kGfx90aCopies},
    {gfx10, "gfx10", "gfx1010", true, 512, 4, 1, 0, 0, 108, 20, 1, kGfx10Copies},
    {gfx10_3, "gfx10.3", "gfx1030", true, 512, 8, 1, 0, 0, 108, 16, 0, kGfx10Copies},
    {gfx11, "gfx11", "gfx1100", true, 768, 12, 1, 0, 0, 108, 16, 0, kGfx11Copies},
    {gfx12, "gfx12", "gfx1200", true, 768, 12, 1, 0, 0, 108, 16, 0, kGfx11Copies},
}};

/// The other chips of each generation, separated by spaces.
constexpr std::array<std::pair<Generation, std::string_view>, 8> kChips{{
    {gfx7, "gfx701 gfx702 gfx703 gfx704 gfx705 bonaire hawaii kaveri kabini mullins"},
    {gfx8, "gfx801 gfx802 gfx805 gfx810 tonga iceland carrizo fiji stoney polaris10 polaris11 "
           "polaris12 vegam"},
    {gfx9, "gfx902 gfx904 gfx906 gfx909 gfx90c vega10 vega12 vega20 raven raven2 renoir"},
    {gfx90a, "aldebaran mi200"},
    {gfx10, "gfx10.1 gfx1011 gfx1012 gfx1013 navi10 navi12 navi14"},
    {gfx10_3, "gfx10_3 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 navi21 navi22 navi23 "
              "navi24 sienna_cichlid vangogh rembrandt"},
    {gfx11, "gfx1101 gfx1102 gfx1103 navi31 navi32 navi33 phoenix"},
    {gfx12, "gfx1201 navi44 navi48"},
}};

/// Before gfx10, vcc comes out of the same per-SIMD budget as the numbered SGPRs.
constexpr unsigned kVccSgprs = 2;

bool same_ignoring_case(std::string_view typed, std::string_view lower) {
  return std::ranges::equal(typed, lower,
                            [](unsigned char a, unsigned char b) { return std::tolower(a) == b; });
}

unsigned round_up(unsigned count, unsigned granule) {
  return (std::max(count, 1U) + granule - 1) / granule * granule;
}

} // namespace

std::span<const GenerationInfo> all_generations() {
  return kGenerations;
}

std::optional<Generation> find_generation(std::string_view name) {
  for (const GenerationInfo& info : kGenerations) {
    if (same_ignoring_case(name, info.name) || same_ignoring_case(name, info.processor)) {
      return info.generation;
    }
  }
  for (auto [generation, chips] : kChips) {
    while (!chips.empty()) {
      const std::string_view chip = chips.substr(0, chips.find(' '));
      if (same_ignoring_case(name, chip)) {
        return generation;
      }
      chips.remove_prefix(std::min(chips.size(), chip.size() + 1));
    }
  }
  return std::nullopt;
}

const GenerationInfo& Target::info() const {
  return kGenerations[static_cast<size_t>(generation)];
}

unsigned Target::occupancy(RegisterCounts used) const {
  const GenerationInfo& chip = info();
  if (used.vgprs > kMaxVgprs || used.sgprs > chip.max_sgprs) {
    return 0;
  }
  const unsigned scale = 64 / wave_size;
  unsigned waves = chip.vgprs_per_simd * scale / round_up(used.vgprs, chip.vgpr_granule * scale);
  if (chip.sgprs_per_simd != 0) {
    waves =
        std::min(waves, chip.sgprs_per_simd / round_up(used.sgprs + kVccSgprs, chip.sgpr_granule));
  }
  return std::min(waves, chip.max_waves);
}

RegisterCounts Target::largest_files(unsigned waves) const {
  const GenerationInfo& chip = info();
  waves = std::clamp(waves, 1U, chip.max_waves);
  const unsigned scale = 64 / wave_size;
  const unsigned granule = chip.vgpr_granule * scale;
  RegisterCounts files = max_registers();
  files.vgprs = std::min(files.vgprs, chip.vgprs_per_simd * scale / waves / granule * granule);
  if (chip.sgprs_per_simd != 0) {
    const unsigned share = chip.sgprs_per_simd / waves / chip.sgpr_granule * chip.sgpr_granule;
    files.sgprs = std::min(files.sgprs, share - kVccSgprs);
  }
  return files;
}

} // namespace regproof::ir
