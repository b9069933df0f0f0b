#pragma once

#include "alloc/vocabulary.h"

namespace regproof::alloc {

/// The copy instructions that not every generation has. The verifier states this apart.
struct CopyFeatures {
  bool sdwa = false;           ///< 8- and 16-bit `v_mov` and `v_xor` between VGPRs.
  bool sdwa_scalar = false;    ///< Those may also read an SGPR or an inline constant.
  bool true16 = false;         ///< `v_mov_b16`, `v_xor_b16`, and `v_swap_b16` below v128.
  bool swap = false;           ///< `v_swap_b32`.
  bool vop3_literal = false;   ///< Three-source instructions take a literal, so `v_perm` is usable.
  bool mov64 = false;          ///< Moves into pairs of VGPRs. All have one, if only a shift by 0.
  bool odd_pairs = false;      ///< A pair of VGPRs may start at any register.
  bool packed_mov = false;     ///< `v_pk_mov_b32`, which takes each half from anywhere.
  bool mov64_literal = false;  ///< The 64-bit `v_mov` takes a literal, and extends it with zeros.
  bool inverse_two_pi = false; ///< 1/(2 pi) is an inline constant.

  static CopyFeatures of(const ir::Target& target) {
    using enum ir::Generation;
    const ir::Generation generation = target.generation;
    const ir::ProcessorInfo& chip = target.info();
    return {.sdwa = generation >= gfx8 && generation < gfx11,
            .sdwa_scalar = generation >= gfx9 && generation < gfx11,
            .true16 = generation >= gfx11,
            .swap = generation >= gfx9,
            .vop3_literal = generation >= gfx10,
            .mov64 = true,
            .odd_pairs = chip.vgpr_tuple_alignment == 1,
            .packed_mov = generation == gfx90a,
            .mov64_literal = generation >= gfx10 || chip.v_mov_b64,
            .inverse_two_pi = generation >= gfx8};
  }

  constexpr bool operator==(const CopyFeatures&) const = default;
};

/// The machine instructions that a lowering may use.
struct Repertoire {
  CopyFeatures features;
  /// 1, 2 or 4: only instructions that move whole aligned groups of this many bytes are used, and
  /// the copy must consist of such groups.
  unsigned unit = 1;
  /// Whether `v_and`, `v_or` and the shifts are allowed. Between VGPRs only gfx7 needs them.
  bool masks = true;
  unsigned wave_size = 64;
  /// Whether a search tries to beat the sequence for a few whole registers.
  bool searches_dwords = true;

  /// Everything that the target has.
  static Repertoire of(const ir::Target& target) {
    return {.features = CopyFeatures::of(target), .wave_size = target.wave_size};
  }

  bool operator==(const Repertoire&) const = default;
};

} // namespace regproof::alloc
