#pragma once

#include "alloc/ir/location.h"

#include <optional>
#include <span>
#include <string_view>

namespace regproof::ir {

enum class Generation : uint8_t { gfx7, gfx8, gfx9, gfx90a, gfx10, gfx10_3, gfx11, gfx12 };

/// The copy instructions that not every generation has.
struct CopyFeatures {
  bool sdwa = false;         ///< 8- and 16-bit `v_mov` and `v_xor` between VGPRs.
  bool sdwa_scalar = false;  ///< Those may also read an SGPR or an inline constant.
  bool true16 = false;       ///< `v_mov_b16`, `v_xor_b16`, and `v_swap_b16` below v128.
  bool swap = false;         ///< `v_swap_b32`.
  bool vop3_literal = false; ///< Three-source instructions take a literal, so `v_perm` is usable.
  bool mov64 = false;        ///< A 64-bit `v_mov` between even-aligned pairs.

  constexpr bool operator==(const CopyFeatures&) const = default;
};

struct GenerationInfo {
  Generation generation;
  std::string_view name;      ///< As `.rp` files spell it.
  std::string_view processor; ///< LLVM's name for a typical chip.
  bool wave32;                ///< Whether waves of 32 lanes exist.
  unsigned vgprs_per_simd;    ///< For wave64; wave32 has twice as many.
  unsigned vgpr_granule;      ///< For wave64; twice as large for wave32.
  unsigned vgpr_tuple_alignment;
  unsigned sgprs_per_simd; ///< 0 where SGPRs never limit occupancy.
  unsigned sgpr_granule;
  unsigned max_sgprs; ///< 108 where the file runs on into vcc.
  unsigned max_waves;
  unsigned frame_sgprs; ///< SGPRs that address scratch memory, reserved while slots are in use.
  CopyFeatures copies;
};

std::span<const GenerationInfo> all_generations();

/// Accepts a generation (`gfx10.3`), a processor (`gfx1030`) or a family (`navi21`), in any case.
std::optional<Generation> find_generation(std::string_view name);

struct Target {
  Generation generation = Generation::gfx9;
  unsigned wave_size = 64;

  [[nodiscard]] const GenerationInfo& info() const;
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
    return dwords == 3 ? 1 : (dwords == 2 ? 2 : 4);
  }

  /// Waves per SIMD, as far as registers limit them. 0 if one wave cannot have that many.
  [[nodiscard]] unsigned occupancy(RegisterCounts used) const;
  /// The largest files that still allow `waves` waves per SIMD.
  [[nodiscard]] RegisterCounts largest_files(unsigned waves) const;

  bool operator==(const Target&) const = default;
};

} // namespace regproof::ir
