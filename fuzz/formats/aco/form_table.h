#pragma once

#include "fuzz/formats/aco/features.h"

// The instructions that the generator draws from, in the shapes that instruction selection and the
// optimiser give them. `|` separates what may stand in one place:
//
//   v1, s2, lm, bool   a temporary of that class        =0      the same as operand 0
//   i2, i4, i8, im     an inline constant of that size  #8      that constant
//   k1, k2, k4         any constant of that size        u.v1    undef
//
// After a place, `@m0` pins it, `!` kills it late and `+` joins it to the next. In an opcode, `$`
// is the wave size. Every choice must pass `validate_ir`, whose constant bus takes one SGPR or
// literal before gfx10.
namespace regproof::fuzz::mesa {

struct FormRow {
  unsigned since; ///< As `gfx_level` counts.
  unsigned last;
  Trait trait;
  std::string_view text;
  Trait version = Trait::none; ///< The first Mesa known to have it.
};

constexpr auto kFormRows = [] {
  using enum Trait;
  return std::to_array<FormRow>({
      // Vector arithmetic.
      {70, 120, none, "v1 = v_add_f32 v1|s1|k4, v1"},
      {70, 120, none, "v1 = v_and_b32 v1|v1|s1|k4, v1"},
      {70, 120, none, "v1 = v_mul_f32 v1, v1|s1|i4 vop3 neg"},
      {70, 120, none, "v1 = v_cvt_f32_u32 v1|s1|i4"},
      {70, 120, constant, "v1 = v_mov_b32 k4"},
      {70, 100, none, "v1 = v_mad_f32 v1|s1|i4, v1, v1"},
      {70, 100, none, "v1 = v_mad_f32 v1, s1|i4, v1"},
      {70, 120, none, "v1 = v_fma_f32 v1, v1|s1, v1"},
      {70, 120, none, "v1 = v_fma_f32 s1, =0, v1 clamp"},
      {100, 120, none, "v1 = v_fma_f32 v1|k4, v1|s1, v1"},
      {70, 120, none, "v2 = v_fma_f64 v2|s2, v2, v2"},
      {70, 120, none, "v2 = v_cvt_f64_f32 v1|s1"},
      {70, 120, none, "v1 = v_cvt_f32_f64 v2"},
      {70, 120, none, "v2, lm = v_mad_u64_u32 v1|s1, v1, v2"},
      {103, 103, none, "v1 = v_dot4_i32_i8 v1|s1, v1, v1"},
      {103, 120, none, "v1 = v_dot2_f32_f16 v1, v1, v1", mesa_25_0},
      {110, 115, vector, "v8 = v_wmma_f32_16x16x16_f16 v8, v8, v8", mesa_25_0},
      {80, 120, none, "v1 = v_mov_b32 v1 dpp"},
      {80, 103, none, "v1 = v_cvt_f32_u32 v1 sdwa ubyte:2"},

      // Lane masks.
      {70, 120, none, "lm = v_cmp_lt_f32 v1|s1|k4, v1"},
      {70, 120, none, "lm = v_cmp_eq_u32 v1, s1|i4 vop3"},
      {70, 120, none, "lm = v_cmp_lt_f64 v2|s2, v2"},
      {70, 120, none, "v1 = v_cndmask_b32 v1|i4, v1, lm"},
      {100, 120, none, "v1 = v_cndmask_b32 s1|k4, v1, lm"},
      {70, 90, none, "v1, lm = v_add_co_u32 v1|s1|k4, v1"},
      {100, 120, none, "v1, lm = v_add_co_u32_e64 v1|s1|k4, v1|s1"},
      {70, 120, none, "v1, lm = v_addc_co_u32 v1|i4, v1, lm"},
      {80, 90, fixed, "v1, lm@vcc = v_add_co_u32 v1, v1 dpp"},
      {80, 103, fixed, "v1 = v_cndmask_b32 v1, v1, lm@vcc sdwa ubyte:1"},
      {80, 103, fixed, "v1 = v_cndmask_b32 v1, v1, lm@vcc dpp"},
      {70, 120, none, "lm, bool@scc = s_and_b$ lm, lm|exec"},
      {70, 120, none, "lm = s_cselect_b$ im, im, bool@scc"},
      {70, 120, none, "lm = p_elect exec"},

      // Between the files.
      {70, 120, none, "s1 = v_readfirstlane_b32 v1"},
      {70, 70, none, "s1 = v_readlane_b32 v1, s1|#3"},
      {80, 120, none, "s1 = v_readlane_b32_e64 v1, s1|#3"},
      {70, 70, tie, "v1 = v_writelane_b32 s1|i4, s1|#3, v1"},
      {80, 120, tie, "v1 = v_writelane_b32_e64 s1|i4, s1|#3, v1"},
      {70, 120, none, "s1 = p_as_uniform v1|v1|s1"},
      {70, 120, none, "s2 = p_as_uniform v2"},
      {120, 120, none, "s1 = v_s_rcp_f32 s1", mesa_25_0},

      // Scalar arithmetic.
      {70, 120, none, "s1, bool@scc = s_add_u32 s1, s1|k4"},
      {70, 120, none, "s1, bool@scc = s_add_i32 s1|k4, s1"},
      {70, 120, fixed, "s1, bool@scc = s_addc_u32 s1, s1|k4, bool@scc"},
      {70, 120, none, "s1 = s_mul_i32 s1, s1|k4"},
      {70, 120, none, "s1, bool@scc = s_and_b32 s1|k4, s1"},
      {70, 120, none, "s1, bool@scc = s_or_b32 s1, s1|k4"},
      {70, 120, none, "bool, bool@scc = s_xor_b32 bool, bool"},
      {70, 120, none, "s2, bool@scc = s_lshl_b64 s2, s1|i4"},
      {70, 120, none, "s2, bool@scc = s_or_b64 s2, s2|i8"},
      {70, 120, none, "s1 = s_cselect_b32 s1|k4, s1, bool@scc"},
      {70, 120, none, "s2 = s_cselect_b64 s2, s2|i8, bool@scc"},
      {70, 120, none, "bool@scc = s_cmp_lt_i32 s1, s1|k4"},
      {70, 120, none, "s1 = s_brev_b32 s1|k4"},
      {70, 120, constant, "s1 = s_movk_i32 imm:4660"},
      {70, 120, none, "s1, bool@scc = p_extract s1, #1, #16, #0|#1"},
      {115, 120, tie, "s1 = s_fmac_f32 s1, s1, s1", mesa_25_0},
      {70, 120, fixed, "s_sendmsg s1@m0 imm:9"},

      // Copies.
      {70, 120, none, "v1 = p_parallelcopy v1|s1|k4"},
      {70, 120, none, "v2 = p_parallelcopy v2|s2|i8"},
      {70, 120, none, "s1 = p_parallelcopy s1|k4|k4"},
      {70, 120, none, "s2 = p_parallelcopy s2|i8"},
      {70, 120, none, "lm = p_parallelcopy lm|im"},
      {70, 120, none, "bool = p_parallelcopy bool|#0|#1"},
      {70, 120, fixed, "s1@m0 = p_parallelcopy s1|k4"},
      {70, 120, subdword, "v2b = p_parallelcopy v2b|k2"},
      {70, 120, subdword, "v1b = p_parallelcopy v1b|k1"},

      // Parts of registers.
      {70, 120, subdword, "v2b = v_cvt_f16_f32 v1"},
      {70, 120, subdword, "v1 = v_cvt_f32_f16 v2b"},
      {70, 120, subdword, "v1 = v_cvt_f32_ubyte0 v1b"},
      {70, 120, subdword, "v2b = v_and_b32 v2b|s1|k4, v2b"},
      {70, 120, subdword, "v1b = v_xor_b32 v1b|i4, v1b"},
      {70, 120, subdword, "v2b = v_not_b32 v2b"},
      {70, 120, subdword, "v2b = v_cndmask_b32 v2b|i4, v2b, lm"},
      {70, 120, subdword, "v1b = v_cndmask_b32 v1b, v1b, lm"},
      {80, 120, subdword, "v2b = v_add_f16 v2b|s1|k2, v2b"},
      {80, 120, subdword, "v2b = v_rcp_f16 v2b"},
      {80, 120, subdword, "lm = v_cmp_lt_f16 v2b|i2, v2b"},
      {80, 103, subdword, "v2b = v_mul_f16 v2b, v2b sdwa"},
      {80, 90, subdword, "v2b = v_add_u16 v2b|i2, v2b"},
      {80, 90, subdword, "v1b = v_add_u16 v1b, v1b"},
      {80, 80, subdword, "v2b = v_mad_legacy_f16 v2b, v2b, v2b"},
      {90, 90, subdword, "v2b = v_mad_f16 v2b, v2b, v2b"},
      {100, 120, subdword, "v2b = v_add_u16_e64 v2b, v2b|i2"},
      {100, 120, subdword, "v1b = v_add_u16_e64 v1b, v1b"},
      {90, 120, subdword, "v2b = v_fma_f16 v2b|s1, v2b, v2b"},
      {90, 120, subdword, "v2b = v_max3_i16 v2b, v2b, v2b|i2"},
      {90, 120, subdword, "v1 = v_pack_b32_f16 v2b, v2b"},
      {90, 120, subdword, "v1 = v_pk_add_f16 v1|v2b, v1|v2b"},
      {90, 120, none, "v1 = v_pk_fma_f16 v1|s1, v1, v1"},
      {100, 120, none, "v1 = v_pk_fma_f16 v1, k4, v1"},
      {100, 120, subdword, "v2b = v_fma_mixlo_f16 v1|v2b, v1|v2b, v1|v2b"},
      {100, 120, subdword, "v1 = v_fma_mix_f32 v2b, v1|v2b, v1"},
      {80, 120, subdword, "v1 = p_extract v1b|v2b|v1, #0, #8, #0|#1"},
      {80, 120, subdword, "v2b = p_extract v1b, #0, #8, #0|#1"},
      {70, 120, none, "v1 = p_insert v1, #1, #8|#16"},
      {80, 120, subdword, "s1 = p_as_uniform v2b|v1b"},
      {70, 120, subdword, "v1b = buffer_load_ubyte s4, v1|u.v1, s1|#0"},
      {70, 120, subdword, "v2b = buffer_load_ushort s4, v1|u.v1, #0"},
      {90, 120, subdword, "v2b = buffer_load_short_d16 s4, v1|u.v1, #0"},
      {90, 120, subdword, "v6b = buffer_load_format_d16_xyz s4, v1, #0"},
      {90, 120, subdword, "v1b = global_load_ubyte_d16 v2, u.s1"},
      {90, 120, subdword, "v2b = ds_read_u16_d16 v1"},
      {90, 120, subdword, "v1b = ds_read_u8_d16 v1"},
      {90, 120, subdword, "v6b = image_load s8, u.s4, u.v1, v1|v2 d16 dmask:7"},
      {90, 120, subdword, "v2b = image_sample s8, s4, u.v1, v1|v2 d16 dmask:1"},
      {90, 120, subdword, "v2 = image_gather4_lz s8, s4, u.v1, v2 d16 dmask:1"},
      {70, 120, subdword, "buffer_store_byte s4, v1|u.v1, #0, v1b disable_wqm"},
      {70, 120, subdword, "buffer_store_short s4, v1|u.v1, #0, v2b disable_wqm"},
      {90, 120, subdword, "global_store_short v2, u.s1, v2b disable_wqm"},
      {90, 120, subdword, "ds_write_b8 v1, v1b"},
      {90, 120, subdword, "ds_write_b16 v1, v2b"},

      // Memory.
      {70, 120, none, "s1 = s_load_dword s2, s1|#0"},
      {70, 120, none, "s1 = s_buffer_load_dword s4, s1|#16"},
      {70, 120, none, "s2 = s_load_dwordx2 s2, #8"},
      {120, 120, vector, "s4 = s_load_dwordx3 s2, #0", mesa_25_0},
      {70, 120, none, "s4 = s_load_dwordx4 s2, s1|#0"},
      {70, 120, vector, "s8 = s_load_dwordx8 s2, #0"},
      {70, 120, vector, "s16 = s_load_dwordx16 s2, #0"},
      {70, 120, none, "v1 = buffer_load_dword s4, v1|u.v1, s1|#0"},
      {70, 120, vector, "v2 = buffer_load_dwordx2 s4, v1|u.v1, #0"},
      {70, 120, vector, "v3 = buffer_load_dwordx3 s4, v1|u.v1, #0"},
      {70, 120, vector, "v4 = buffer_load_dwordx4 s4, v1|u.v1, #0"},
      {90, 120, vector, "v4 = global_load_dwordx4 v1, s2"},
      {90, 120, none, "v1 = global_load_dword v2, u.s1"},
      {70, 80, fixed, "v2 = ds_read_b64 v1, s1@m0"},
      {90, 120, vector, "v4 = ds_read_b128 v1"},
      {70, 120, none, "buffer_store_dword s4, v1|u.v1, s1|#0, v1 disable_wqm"},
      {70, 120, vector, "buffer_store_dwordx2 s4, v1|u.v1, #0, v2 disable_wqm"},
      {70, 120, vector, "buffer_store_dwordx3 s4, v1|u.v1, #0, v3 disable_wqm"},
      {70, 120, vector, "buffer_store_dwordx4 s4, v1|u.v1, #0, v4 disable_wqm"},
      {70, 80, fixed, "ds_write2_b32 v1, v1, v1, s1@m0"},
      {90, 120, none, "ds_write2_b32 v1, v1, v1"},
      {70, 120, none, "exp v1, v1|u.v1, v1|u.v1, v1|u.v1"},
      {70, 120, tie, "v1 = buffer_atomic_add s4, v1|u.v1, #0, v1 disable_wqm"},
      {70, 120, tie, "v2 = buffer_atomic_cmpswap s4, v1, #0, v2 disable_wqm"},
      {70, 120, tie, "v2 = image_atomic_cmpswap s8, u.s4, v2, v1|v2 dmask:3 disable_wqm"},
      {70, 103, fixed, "v1 = v_interp_p1_f32 v1!, s1@m0"},
      {70, 103, tie, "v1 = v_interp_p2_f32 v1, s1@m0, v1"},
      {110, 120, reduction, "v1 = p_interp_gfx11 u.lv1, #0, #0, #0, v1, v1, s1@m0", mesa_25_0},

      // Images, whose addresses may be scattered from gfx10 on.
      {70, 120, vector, "v4 = image_sample s8, s4, u.v1, v1|v2|v3|v4"},
      {70, 120, tie, "v3 = image_sample s8, s4, v3, v2 dmask:3 tfe"},
      {70, 120, tie, "v5 = image_load s8, u.s4, v5, v1|v3 tfe"},
      {70, 120, vector, "image_store s8, u.s4, v4, v2 disable_wqm"},
      {100, 120, vector, "v1 = image_sample s8, s4, u.v1, v1, v1, v1 dmask:1"},
      {100, 103, vector, "v4 = image_sample_d s8, s4, u.v1, v1, v1, v1, v1, v1"},
      {110, 115, vector, "v2 = image_sample_d s8, s4, u.v1, v1, v1, v1, v1, v2 dmask:3", mesa_25_0},
      {120, 120, vector, "v2 = image_sample_d s8, s4, u.v1, v1, v1, v1, v3 dmask:3", mesa_25_0},
      {110, 120, operand_group,
       "v4 = image_bvh64_intersect_ray s4, u.s4, u.v1, v1+, v1, v1, v1+, v1+, v1, v1+, v1+, v1, "
       "v1+, v1+, v1",
       mesa_25_0},
      {120, 120, operand_group,
       "v3, v3, v10 = image_bvh8_intersect_ray s4, u.s4, u.v1, v1+, v1, v1+, v1, v1+, v1+, v1, "
       "v1+, "
       "v1+, v1, v1",
       mesa_25_2},
      {110, 115, operand_group,
       "v1, v1 = ds_bvh_stack_push4_pop1_rtn_b32 v1, v1, v1+, v1+, v1+, v1", mesa_25_2},

      // Linear VGPRs: the program's own, and those that ACO adds for a reduction.
      {70, 120, linear, "lv1 = p_start_linear_vgpr v1|k4"},
      {70, 120, linear, "lv2 = p_start_linear_vgpr v1|u.v1, v1|k4"},
      {70, 120, linear, "lv3 = p_start_linear_vgpr v1|u.v1, v2"},
      {70, 120, linear, "lv4 = p_start_linear_vgpr u.v1, v1|s1, v1, v1"},
      {70, 120, linear, "p_end_linear_vgpr lv1|lv2|lv3|lv4"},
      {70, 120, linear, "p_unit_test lv1|lv2|lv3|lv4"},
      {70, 120, linear, "v4 = image_sample s8, s4, u.v1, lv1|lv2|lv3 strict_wqm", mesa_25_0},
      {70, 120, linear, "v1 = image_sample_b s8, s4, u.v1, lv3|lv4, v1 dmask:1 strict_wqm",
       mesa_25_0},
      {70, 120, reduction, "s1, lm, bool@scc = p_reduce v1, u.lv1, u.lv1 op:umax32"},
      {70, 120, reduction, "v1, lm, bool@scc = p_reduce v1, u.lv1, u.lv1 op:imul32 cluster_size:4"},
      {70, 120, reduction,
       "v2, lm, bool@scc, lm@vcc = p_reduce v2, u.lv2, u.lv1 op:iadd64 cluster_size:8"},
      {80, 120, reduction,
       "v2b, lm, bool@scc = p_reduce v2b, u.lv1, u.lv1 op:iadd16 cluster_size:4"},
      {80, 90, reduction, "v1, lm, bool@scc = p_inclusive_scan v1, u.lv1, u.lv1 op:umax32"},
      {70, 120, reduction, "v1, lm, s1, bool@scc = p_exclusive_scan v1, u.lv1, u.lv1 op:imin32"},

      // Fragment shaders.
      {70, 120, discard, "p_discard_if lm"},
      {70, 120, discard, "p_demote_to_helper lm"},
      {70, 120, wqm, "lm = p_is_helper exec"},
      {70, 120, wqm, "p_end_wqm"},
  });
}();

} // namespace regproof::fuzz::mesa
