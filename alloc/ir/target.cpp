#include "alloc/ir/target.h"

#include "alloc/ir/cursor.h"

#include <algorithm>
#include <array>

namespace regproof::ir {
namespace {

using enum Generation;

// The figures are those of LLVM's AMDGPU back end and of Mesa's `ac_gpu_info.c`.

template <class Change> constexpr ProcessorInfo like(ProcessorInfo base, Change change) {
  change(base);
  return base;
}

constexpr ProcessorInfo kGcn2{.generation = gfx7,
                              .sgprs_per_simd = 512,
                              .sgpr_granule = 8,
                              .hidden_sgprs = 2,
                              .max_sgprs = 104,
                              .frame_sgprs = 4};
constexpr ProcessorInfo kGcn3{.generation = gfx8,
                              .sgprs_per_simd = 800,
                              .sgpr_granule = 16,
                              .hidden_sgprs = 2,
                              .max_sgprs = 102,
                              .frame_sgprs = 4};
constexpr ProcessorInfo kRdna1{
    .generation = gfx10, .wave32 = true, .vgprs_per_simd = 512, .max_waves = 20, .frame_sgprs = 1};

constexpr auto kKabini = like(kGcn2, [](auto& chip) { chip.lds_16_banks = true; });
constexpr auto kStoney = like(kGcn3, [](auto& chip) { chip.lds_16_banks = true; });
constexpr auto kPolaris = like(kGcn3, [](auto& chip) { chip.max_waves = 8; });
// A fault of these chips makes every wave take exactly 96 SGPRs, vcc among them.
constexpr auto kTonga = like(kGcn3, [](auto& chip) {
  chip.sgpr_granule = 96;
  chip.max_sgprs = 94;
  chip.max_waves = 8;
});
constexpr auto kVega = like(kGcn3, [](auto& chip) {
  chip.generation = gfx9;
  chip.frame_sgprs = 1;
});
constexpr auto kVega20 = like(kVega, [](auto& chip) { chip.sram_ecc = true; });
constexpr auto kCdna1 = like(kVega20, [](auto& chip) { chip.agprs = true; });
constexpr auto kCdna2 = like(kCdna1, [](auto& chip) {
  chip.generation = gfx90a;
  chip.vgprs_per_simd = 512;
  chip.vgpr_granule = 8;
  chip.vgpr_tuple_alignment = 2;
  chip.max_waves = 8;
});
constexpr auto kCdna3 = like(kCdna2, [](auto& chip) {
  chip.hidden_sgprs = 6; // flat_scratch is always set up, and lies beyond the XNACK mask.
  chip.v_mov_b64 = true;
});
constexpr auto kRdna2 = like(kRdna1, [](auto& chip) {
  chip.generation = gfx10_3;
  chip.vgpr_granule = 8;
  chip.max_waves = 16;
  chip.frame_sgprs = 0;
});
constexpr auto kRdna3 = like(kRdna2, [](auto& chip) { chip.generation = gfx11; });
constexpr auto kRdna35 = like(kRdna3, [](auto& chip) { chip.dpp_scalar_src1 = true; });
constexpr auto kRdna4 = like(kRdna35, [](auto& chip) { chip.generation = gfx12; });

constexpr ProcessorInfo with_larger_file(ProcessorInfo chip) {
  chip.vgprs_per_simd = 768;
  chip.vgpr_granule = 12;
  return chip;
}

struct Row {
  std::string_view processor;
  ProcessorInfo data;
  std::string_view names; ///< Separated by spaces: LLVM's, and the families of Mesa 22.3 to 26.2.
};

constexpr size_t kGenerationCount = 8;

constexpr auto kRows = std::to_array<Row>({
    {"gfx700", kGcn2, "gfx7"},
    {"gfx803", kPolaris, "gfx8"},
    {"gfx900", kVega, "gfx9"},
    {"gfx90a", kCdna2, "gfx90a"},
    {"gfx1010", kRdna1, "gfx10"},
    {"gfx1030", kRdna2, "gfx10.3"},
    {"gfx1100", with_larger_file(kRdna3), "gfx11"},
    {"gfx1200", with_larger_file(kRdna4), "gfx12"},

    {"gfx700", kGcn2, "gfx700 kaveri"},
    {"gfx701", kGcn2, "gfx701 hawaii"},
    {"gfx702", kKabini, "gfx702"},
    {"gfx703", kKabini, "gfx703 kabini mullins"},
    {"gfx704", kGcn2, "gfx704 bonaire"},
    {"gfx705", kKabini, "gfx705"},
    {"gfx801", kGcn3, "gfx801 carrizo"},
    {"gfx802", kTonga, "gfx802 tonga iceland"},
    {"gfx803", kGcn3, "gfx803 fiji"},
    // LLVM does not tell these from fiji, but they have fewer wave slots.
    {"gfx803", kPolaris, "polaris10 polaris11 polaris12 vegam"},
    {"gfx805", kTonga, "gfx805 tongapro"},
    {"gfx810", kStoney, "gfx810 stoney"},
    {"gfx900", kVega, "gfx900 vega10"},
    {"gfx902", kVega, "gfx902 raven"},
    {"gfx904", kVega, "gfx904 vega12"},
    {"gfx906", kVega20, "gfx906 vega20"},
    {"gfx908", kCdna1, "gfx908 arcturus mi100"},
    {"gfx909", kVega, "gfx909 raven2"},
    {"gfx90c", kVega, "gfx90c renoir"},
    {"gfx90a", kCdna2, "aldebaran mi200"},
    {"gfx942", kCdna3, "gfx942 gfx940"},
    {"gfx950", kCdna3, "gfx950"},
    {"gfx1010", kRdna1, "gfx1010 navi10 gfx10.1"},
    {"gfx1011", kRdna1, "gfx1011 navi12"},
    {"gfx1012", kRdna1, "gfx1012 navi14"},
    {"gfx1013", kRdna1, "gfx1013"},
    {"gfx1030", kRdna2, "gfx1030 navi21 sienna_cichlid gfx10_3"},
    {"gfx1031", kRdna2, "gfx1031 navi22 navy_flounder"},
    {"gfx1032", kRdna2, "gfx1032 navi23 dimgrey_cavefish"},
    {"gfx1033", kRdna2, "gfx1033 vangogh"},
    {"gfx1034", kRdna2, "gfx1034 navi24 beige_goby"},
    {"gfx1035", kRdna2, "gfx1035 rembrandt yellow_carp"},
    {"gfx1036", kRdna2, "gfx1036 raphael_mendocino"},
    {"gfx1100", with_larger_file(kRdna3), "gfx1100 navi31"},
    {"gfx1101", with_larger_file(kRdna3), "gfx1101 navi32"},
    {"gfx1102", kRdna3, "gfx1102 navi33"},
    {"gfx1103", kRdna3, "gfx1103 phoenix phoenix2 gfx1103_r1 gfx1103_r2"},
    {"gfx1150", kRdna35, "gfx1150 strix1 gfx11.5 gfx11_5"},
    {"gfx1151", with_larger_file(kRdna35), "gfx1151 strix_halo"},
    {"gfx1152", kRdna35, "gfx1152 krackan1"},
    {"gfx1153", kRdna35, "gfx1153"},
    {"gfx1200", with_larger_file(kRdna4), "gfx1200 navi44"},
    {"gfx1201", with_larger_file(kRdna4), "gfx1201 navi48"},
});

template <class Visit> constexpr void for_each_name(Visit visit) {
  for (const Row& row : kRows) {
    size_t start = 0;
    for (size_t end = 0; end <= row.names.size(); ++end) {
      if (end == row.names.size() || row.names[end] == ' ') {
        visit(row, row.names.substr(start, end - start));
        start = end + 1;
      }
    }
  }
}

constexpr auto kProcessors = [] {
  constexpr size_t kCount = [] {
    size_t count = 0;
    for_each_name([&](const Row&, std::string_view) { ++count; });
    return count;
  }();
  std::array<ProcessorInfo, kCount> all{};
  size_t next = 0;
  for_each_name([&](const Row& row, std::string_view name) {
    all[next] = row.data;
    all[next].name = name;
    all[next++].processor = row.processor;
  });
  return all;
}();

unsigned round_up(unsigned count, unsigned granule) {
  return (std::max(count, 1U) + granule - 1) / granule * granule;
}

} // namespace

std::span<const ProcessorInfo> all_processors() {
  return kProcessors;
}

std::span<const ProcessorInfo> all_generations() {
  return all_processors().first(kGenerationCount);
}

std::optional<Target> find_target(std::string_view name) {
  for (size_t index = 0; index < kProcessors.size(); ++index) {
    if (is_keyword(name, kProcessors[index].name)) {
      Target target{kProcessors[index].generation};
      if (index >= kGenerationCount) {
        target.processor = static_cast<ProcessorId>(index);
      }
      return target;
    }
  }
  return std::nullopt;
}

const ProcessorInfo& Target::info() const {
  return kProcessors[processor ? static_cast<size_t>(*processor) : static_cast<size_t>(generation)];
}

unsigned Target::occupancy(RegisterCounts used) const {
  const ProcessorInfo& chip = info();
  if (used.vgprs > kMaxVgprs || used.sgprs > chip.max_sgprs) {
    return 0;
  }
  const unsigned scale = 64 / wave_size;
  unsigned waves = chip.vgprs_per_simd * scale / round_up(used.vgprs, chip.vgpr_granule * scale);
  if (chip.sgprs_per_simd != 0) {
    waves = std::min(waves, chip.sgprs_per_simd /
                                round_up(used.sgprs + chip.hidden_sgprs, chip.sgpr_granule));
  }
  return std::min(waves, chip.max_waves);
}

RegisterCounts Target::largest_files(unsigned waves) const {
  const ProcessorInfo& chip = info();
  waves = std::clamp(waves, 1U, chip.max_waves);
  const unsigned scale = 64 / wave_size;
  const unsigned granule = chip.vgpr_granule * scale;
  RegisterCounts files = max_registers();
  files.vgprs = std::min(files.vgprs, chip.vgprs_per_simd * scale / waves / granule * granule);
  if (chip.sgprs_per_simd != 0) {
    const unsigned share = chip.sgprs_per_simd / waves / chip.sgpr_granule * chip.sgpr_granule;
    files.sgprs = std::min(files.sgprs, share - chip.hidden_sgprs);
  }
  return files;
}

} // namespace regproof::ir
