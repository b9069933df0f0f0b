#pragma once

#include "alloc/ir/location.h"

#include <optional>
#include <span>
#include <string_view>

namespace regproof::ir {

/// Processors of one generation encode copies alike. gfx908 is of gfx9, gfx942 and gfx950 are of
/// gfx90a, and gfx1150 to gfx1153 are of gfx11.
enum class Generation : uint8_t { gfx7, gfx8, gfx9, gfx90a, gfx10, gfx10_3, gfx11, gfx12 };

/// The register files of one processor, under one of its names.
struct ProcessorInfo {
  Generation generation;
  std::string_view name;             ///< As `.rp` files spell it.
  std::string_view processor;        ///< LLVM's name for it.
  bool wave32 = false;               ///< Whether waves of 32 lanes exist.
  unsigned vgprs_per_simd = 256;     ///< For wave64; wave32 has twice as many.
  unsigned vgpr_granule = 4;         ///< For wave64; twice as large for wave32.
  unsigned vgpr_tuple_alignment = 1; ///< Of two or more VGPRs.
  unsigned sgprs_per_simd = 0;       ///< 0 where SGPRs never limit occupancy.
  unsigned sgpr_granule = 0;
  unsigned hidden_sgprs = 0; ///< Named ones, such as vcc, that come out of `sgprs_per_simd`.
  unsigned max_sgprs = 108;  ///< 108 where the file runs on into vcc.
  unsigned max_waves = 10;
  unsigned frame_sgprs = 0; ///< SGPRs that address scratch memory, reserved while slots are in use.
  bool agprs = false;
  bool sram_ecc = false;        ///< Every load writes whole registers.
  bool lds_16_banks = false;    ///< `v_interp_p1_f32` may not overwrite its source.
  bool dpp_scalar_src1 = false; ///< The second source of DPP may be an SGPR.
  bool v_mov_b64 = false;       ///< The only move of a VGPR pair before gfx10 that takes a literal.
};

/// An index into `all_processors`. Those below the number of generations name no one processor.
enum class ProcessorId : uint8_t {};

/// One entry for each name. The generations come first, each with the data of a typical processor.
std::span<const ProcessorInfo> all_processors();
std::span<const ProcessorInfo> all_generations();

struct Target {
  Generation generation = Generation::gfx9;
  unsigned wave_size = 64;
  /// Of `generation`. Without one, the generation's typical processor is meant.
  std::optional<ProcessorId> processor;

  [[nodiscard]] const ProcessorInfo& info() const;
  [[nodiscard]] unsigned mask_bytes() const { return wave_size / 8; }
  [[nodiscard]] RegisterCounts max_registers() const { return {kMaxVgprs, info().max_sgprs}; }

  /// What the first register number of `bytes` bytes in `bank` must be a multiple of.
  [[nodiscard]] unsigned alignment(Bank bank, unsigned bytes) const {
    const unsigned dwords = dwords_for(bytes);
    if (dwords == 1) {
      return 1;
    }
    if (bank != Bank::scalar) {
      return info().vgpr_tuple_alignment;
    }
    return dwords == 2 ? 2 : 4;
  }

  /// Waves per SIMD, as far as registers limit them. 0 if one wave cannot have that many.
  [[nodiscard]] unsigned occupancy(RegisterCounts used) const;
  /// The largest files that still allow `waves` waves per SIMD.
  [[nodiscard]] RegisterCounts largest_files(unsigned waves) const;

  bool operator==(const Target&) const = default;
};

/// Accepts a generation (`gfx10.3`), a processor (`gfx1030`) or a family (`navi21`), in any case.
/// The wave size is 64.
std::optional<Target> find_target(std::string_view name);

} // namespace regproof::ir
