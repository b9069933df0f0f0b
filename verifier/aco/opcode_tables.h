#pragma once

#include "verifier/aco/opcodes.h"

#include <array>

// ACO's opcodes, in its own spelling. A pattern is a list of names, separated by spaces, in which
// `{a,b}` stands for each of its alternatives. A name takes the traits of every row that has it.
namespace regproof::verifier::aco {

struct OpcodeRow {
  Kind kind;
  Traits traits;
  std::string_view pattern;
};

constexpr auto kOpcodeRows = std::to_array<OpcodeRow>({
    {Kind::copy, 0, "p_parallelcopy"},
    {Kind::named_copy, 0, "p_wqm p_as_uniform"},
    {Kind::create, 0, "p_create_vector"},
    {Kind::split, 0, "p_split_vector"},
    {Kind::extract, 0, "p_extract_vector"},
    {Kind::logical_phi, 0, "p_phi"},
    {Kind::linear_phi, 0, "p_linear_phi"},
    {Kind::lanes_begin, 0, "p_logical_start"},
    {Kind::lanes_end, 0, "p_logical_end"},
    {Kind::jump, 0, "p_branch"},
    {Kind::branch_if_zero, 0, "p_cbranch_z"},
    {Kind::branch_unless_zero, 0, "p_cbranch p_cbranch_nz"},
    {Kind::end, 0, "s_endpgm"},

    {Kind::other, kExactBytes, "p_extract p_insert p_start_linear_vgpr p_unit_test"},
    {Kind::other, kReduces | kUpdatesLinear | kExactBytes | kNoM0Result,
     "p_reduce p_{in,ex}clusive_scan"},
    {Kind::other, kUpdatesLinear, "p_spill p_interp_gfx11"},
    {Kind::other, kUpdatesLinear | kAllLate | kAnySourceByte,
     "p_bpermute{,_readlane,_shared_vgpr,_permlane}"},
    {Kind::other, kAllLate, "p_dual_src_export_gfx11"},
    {Kind::other, kNoM0Result, "p_reload"},
    {Kind::named_copy, kNoM0Result, "p_as_uniform"},
    {Kind::other, kHandsOver, "p_jump_to_epilog p_end_with_regs"},
    {Kind::other, 0,
     "p_{startpgm,end_linear_vgpr,barrier,barrier_signal,barrier_wait,init_scratch,constaddr,"
     "resume_shader_address} "
     "p_{exit_early_if,exit_early_if_not,discard_if,demote_to_helper,is_helper,elect,end_wqm} "
     "p_{permlane64_shared_vgpr,load_symbol,debug_info} "
     "p_shader_cycles_hi_lo_hi p_pops_gfx9_{add_exiting_wave_id,overlapped_wave_wait_done} "
     "p_pops_gfx9_ordered_section_done exp lds_{param,direct}_load"},

    {Kind::scalar_alu, kCommutes,
     "s_{and,or,xor,nand,nor,xnor}_b{32,64} s_{add,min,max,mul_hi}_{i,u}32 s_addc_u32 s_mul_i32 "
     "s_absdiff_i32 s_cmp_{eq,lg}_{i32,u32,u64} s_{add,mul}_{f16,f32,u64}"},
    {Kind::scalar_alu, kMove, "s_{mov,brev}_b{32,64}"},
    {Kind::scalar_alu, kTiedTo0, "s_{addk,mulk,cmovk}_i32"},
    {Kind::scalar_alu, kTiedTo1, "s_bitset{0,1}_b{32,64}"},
    {Kind::scalar_alu, kTiedTo2, "s_fmac_f{16,32}"},
    {Kind::scalar_alu, kKeepsLiteral, "s_fma{ak,mk}_f32 s_setreg_imm32_b32"},
    {Kind::scalar_alu, kHandsOver, "s_setpc_b64"},
    {Kind::scalar_alu, kSavesExec,
     "s_{and,or,xor,nand,nor,xnor,andn1,andn2,orn1,orn2}_saveexec_b{32,64} "
     "s_andn{1,2}_wrexec_b{32,64}"},
    {Kind::scalar_alu, kNoSccSource, "s_cmpk_{eq,lg,gt,ge,lt,le}_{i,u}32 s_setreg_b32"},
    {Kind::scalar_alu, 0,
     "s_sub_{i32,u32,u64,f16,f32} s_subb_u32 s_abs_i32 s_lshl{1,2,3,4}_add_u32 s_ashr_i{32,64} "
     "s_{cselect,andn2,orn2,lshl,lshr,bfm,not,wqm,quadmask,movrels}_b{32,64} s_bfe_{i,u}{32,64} "
     "s_{bcnt0,bcnt1,ff0,ff1,flbit}_i32_b{32,64} s_flbit_i32{,_i64} s_sext_i32_i{8,16} "
     "s_bitcmp{0,1}_b{32,64} s_bitreplicate_b64_b32 s_pack_{ll,lh,hl,hh}_b32_b16 s_movk_i32 "
     "s_cmp_{gt,ge,lt,le}_{i,u}32 "
     "s_cmp_{lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt}_f{16,32} "
     "s_{min,max,minimum,maximum,ceil,floor,trunc,rndne}_f{16,32} s_fma{ak,mk}_f32 "
     "s_cvt_f32_{i32,u32,f16} s_cvt_{i32,u32,f16}_f32 s_cvt_{hi_f32_f16,pk_rtz_f16_f32} "
     "p_s_cvt_f16_f32_rtne s_getpc_b64 s_getreg_b32 s_setreg_imm32_b32 "
     "s_{nop,barrier,sleep,setprio,sethalt,trap,wakeup,icache_inv,ttracedata,ttracedata_imm} "
     "s_{sendmsg,sendmsghalt,round_mode,denorm_mode,wait_event,inst_prefetch,clause,delay_alu} "
     "s_sendmsg_rtn_b{32,64} s_barrier_{signal,wait} s_waitcnt{,_vscnt,_depctr} "
     "s_wait_{load,store,sample,bvh,exp,ds,km}cnt s_wait_{load,store}cnt_dscnt s_wait_idle "
     "s_waitcnt_{exp,lgkm,vm}cnt s_barrier_{leave,signal_isfirst} s_sleep_var"},

    {Kind::scalar_memory, 0,
     "s_{,buffer_,scratch_}{load,store}_dword{,x2,x3,x4,x8,x16} "
     "s_{,buffer_}load_{s,u}{byte,short} s_dcache_{inv,wb}{,_vol} s_gl1_inv s_mem{,real}time "
     "s_prefetch_{data,inst}{,_pc_rel} s_buffer_prefetch_data "
     "s_{,buffer_}atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}{,_x2}"},

    {Kind::vector_alu, kShort | kCommutes,
     "v_{add,mul,min,max}_f{16,32} v_mul_legacy_f32 v_{min,max}_{i,u}{16,32} v_add_u{16,32} "
     "v_mul_lo_u16 v_mul{,_hi}_{i32_i24,u32_u24} v_{and,or,xor,xnor}_b32"},
    {Kind::vector_alu, kShort | kMove, "v_{mov,bfrev}_b32"},
    {Kind::vector_alu, kShort,
     "v_{sub,subrev}_{f16,f32,u16,u32} v_{min,max}_legacy_f32 v_ldexp_f16 v_not_b{16,32} v_mov_b16 "
     "v_{lshl,lshr}{,rev}_b32 v_ashr{,rev}_i32 v_{lshl,lshr}rev_b16 v_ashrrev_i16 "
     "v_{rcp,rsq,sqrt,fract,trunc,ceil,floor,rndne,frexp_mant}_f{16,32,64} "
     "v_{exp,log,sin,cos}_f{16,32} v_{exp,log,rcp,rsq}_legacy_f32 v_{log,rcp,rsq}_clamp_f32 "
     "v_{rcp,rsq}_clamp_f64 v_rcp_iflag_f32 v_frexp_exp_{i16_f16,i32_f32,i32_f64} "
     "v_cvt_f32_{f16,f64,i32,u32,ubyte0,ubyte1,ubyte2,ubyte3,fp8,bf8} v_cvt_f64_{f32,i32,u32} "
     "v_cvt_f16_{f32,i16,u16} v_cvt_{i,u}32_f{32,64} v_cvt_{,norm_}{i,u}16_f16 "
     "v_cvt_{i32_i16,u32_u16,flr_i32_f32,rpi_i32_f32,off_f32_i4} p_v_fract_f64_rtne "
     "v_ffbh_{i,u}32 v_ffbl_b32 v_sat_pk_u8_i16 v_cvt_pkrtz_f16_f32 v_nop "
     "p_cvt_f16_f32_rtne p_v_cvt_f16_f32_rt{ne,pi,ni}"},
    {Kind::vector_alu, kShort | kNoSdwa, "v_readfirstlane_b32"},
    {Kind::vector_alu, kShort | kNoSdwa | kKeepsLiteral, "v_{mad,fma}{ak,mk}_f{16,32}"},
    {Kind::vector_alu, kShort | kNoSdwa | kTiedTo2 | kCommutes,
     "v_{mac,fmac}_{f16,f32,legacy_f32} v_fmac_f64 v_pk_fmac_f16 v_dot4c_i32_i8 v_dot2c_f32_f16"},
    {Kind::vector_alu, kOnlyShort, "v_pk_fmac_f16 v_dot4c_i32_i8 v_dot2c_f32_f16"},
    {Kind::vector_alu, kShort | kWritesMask,
     "v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru,class}_f{16,32,64} "
     "v_cmp{,x}_{f,lt,eq,le,gt,lg,ge,tru}_{i,u}{16,32,64} v_{sub,subrev}_co_u32"},
    {Kind::vector_alu, kShort | kWritesMask | kCommutes, "v_add_co_u32"},
    {Kind::vector_alu, kShort | kWritesMask | kReadsMask, "v_{addc,subb,subbrev}_co_u32"},
    {Kind::vector_alu, kShort | kReadsMask, "v_cndmask_b32"},
    {Kind::vector_alu, kTiedTo2 | kWritesLane, "v_writelane_b32{,_e64}"},
    {Kind::vector_alu, kTiedTo2, "v_interp_p2_f32"},
    {Kind::vector_alu, kWritesMask, "v_{add,sub,subrev}_co_u32_e64"},
    {Kind::vector_alu, kReadsMask, "v_cndmask_b16"},
    {Kind::vector_alu, kAllLate, "v_mqsad_u32_u8"},
    {Kind::vector_alu, kNoVccResult, "v_s_{exp,log,rcp,rsq,sqrt}_f{16,32}"},
    {Kind::vector_alu, kMatrix,
     "v_wmma_{f32_16x16x16_f16,f32_16x16x16_bf16,f16_16x16x16_f16,bf16_16x16x16_bf16} "
     "v_wmma_i32_16x16x{16_iu4,16_iu8,32_iu4} v_wmma_f32_16x16x16_{fp8,bf8}_{fp8,bf8}"},
    {Kind::vector_alu, kCommutes,
     "v_{mad,fma}{,_legacy}_f{16,32} v_fma_f64 v_{add,mul,min,max}_f64{,_e64} p_v_add_f64_rtne "
     "v_mul_{lo,hi}_{i,u}32 v_mad_{i32_i24,u32_u24,i64_i32,u64_u32} v_add_co_u32_e64 "
     "v_{add3_u32,or3_b32,xor3_b32,and_or_b32,xad_u32,add_lshl_u32}"},
    {Kind::vector_alu, 0,
     "v_{sub,subrev}_co_u32_e64 v_{add,sub}_i32 v_mad_legacy_{i,u}16 v_div_fixup_legacy_f16 "
     "v_{min3,max3,med3,minmax,maxmin}_{f,i,u}32 v_cube{id,sc,tc,ma}_f32 v_bfe_{i,u}32 "
     "v_{minimum,maximum,minimum3,maximum3,minimummaximum,maximumminimum}_f{32,64} "
     "v_{bfi,bfm,alignbit,alignbyte,perm,lshl_or}_b32 v_lshl_add_u{32,64} v_lerp_u8 v_mullit_f32 "
     "v_sad_{u8,hi_u8,u16,u32} v_msad_u8 v_{q,mq}sad_pk_u16_u8 v_mqsad_u32_u8 "
     "v_div_{scale,fmas,fixup}_f{32,64} v_ldexp_f{32,64} v_trig_preop_f64 v_bcnt_u32_b32 "
     "v_mbcnt_{lo,hi}_u32_b32{,_e64} v_{lshl,lshr}{,rev}_b64{,_e64} v_ashr{,rev}_i64 "
     "v_cvt_pk_{u8_f32,i16_f32,u16_f32,i16_i32,u16_u32,fp8_f32,bf8_f32,f32_fp8,f32_bf8} "
     "v_cvt_pknorm_{i,u}16_f32 v_cvt_pkaccum_u8_f32 v_cvt_pkrtz_f16_f32_e64 p_v_cvt_pk_u8_f32 "
     "v_readlane_b32{,_e64} v_permlane{16,x16,64,16_var,x16_var}_b32 "
     "v_interp_{p1,mov}_f32 v_interp_{p1ll,p1lv,p2_legacy}_f16 "
     "v_interp_p{10,2}_f32_inreg"},

    // Halves of registers.
    {Kind::vector_alu, opsel_from_gfx9(0b1111),
     "v_{fma,div_fixup,minmax,maxmin}_f16 v_{mad,min3,max3,med3}_{f,i,u}16 v_{add,sub}_i16 "
     "v_{min,max}_{i,u}16_e64 v_{add,sub,mul_lo}_u16_e64 v_{lshl,lshr}rev_b16_e64 "
     "v_ashrrev_i16_e64 v_{and,or,xor}_b16 "
     "v_{minimum,maximum,minimum3,maximum3,minimummaximum,maximumminimum}_f16"},
    {Kind::vector_alu, opsel_from_gfx9(0b0111) | kPacked,
     "v_dot2_{f32_f16,f32_bf16,i32_i16,u32_u16} v_dot4_{i32_i8,i32_iu8,u32_u8} "
     "v_dot4_f32_{fp8,bf8}_{fp8,bf8} v_dot8_{i32_i4,i32_iu4,u32_u4} "
     "v_pk_{add,mul,fma,min,max,minimum,maximum}_f16 v_pk_{add,sub,mad,min,max}_{i,u}16 "
     "v_pk_{lshlrev_b,lshrrev_b,ashrrev_i,mul_lo_u}16"},
    {Kind::vector_alu, opsel_from_gfx9(0b0111) | kMixesWidths, "v_fma_mix_f32"},
    {Kind::vector_alu, opsel_from_gfx9(0b0111) | kMixesWidths | kHalfFromGfx9,
     "v_fma_mix{lo,hi}_f16 p_v_fma_mix{lo,hi}_f16_rtz"},
    {Kind::vector_alu, opsel_from_gfx9(0b0100), "v_align{bit,byte}_b32"},
    {Kind::vector_alu, opsel_from_gfx9(0b1000), "v_cvt_pk_{fp8,bf8}_f32 p_v_cvt_pk_fp8_f32_ovfl"},
    {Kind::vector_alu, opsel_from_gfx9(0b0011),
     "v_pack_b32_f16 v_cvt_pknorm_{i,u}16_f16 v_mad_{u32_u16,i32_i16}"},
    {Kind::vector_alu, opsel_from_gfx9(0b1100), "v_dot2_{f16_f16,bf16_bf16}"},
    {Kind::vector_alu, opsel_from_gfx9(0b1011), "v_cndmask_b16"},
    {Kind::vector_alu, opsel_from_gfx9(0b0101), "v_interp_p10{,_rtz}_f16_f32_inreg"},
    {Kind::vector_alu, opsel_from_gfx9(0b1001), "v_interp_p2{,_rtz}_f16_f32_inreg"},
    {Kind::vector_alu, kHalfFromGfx9, "v_interp_p2{,_hi}_f16 v_{mac,madak,madmk}_f16"},
    {Kind::vector_alu, kHalfFromGfx10 | opsel_from_gfx11(0b1001),
     "v_{rcp,rsq,sqrt,fract,trunc,ceil,floor,rndne,frexp_mant,exp,log,sin,cos}_f16 v_{not,mov}_b16 "
     "v_frexp_exp_i16_f16 v_cvt_f16_{i,u}16 v_cvt_{,norm_}{i,u}16_f16"},
    {Kind::vector_alu, kHalfFromGfx10 | opsel_from_gfx11(0b1011),
     "v_{add,sub,subrev,mul,min,max,ldexp,fmac,fmaak,fmamk}_f16"},
    {Kind::vector_alu, kHalfFromGfx10 | opsel_from_gfx11(0b1000),
     "v_cvt_f16_f32 p_cvt_f16_f32_rtne p_v_cvt_f16_f32_rt{ne,pi,ni}"},
    {Kind::vector_alu, opsel_from_gfx11(0b1000), "v_sat_pk_u8_i16"},
    {Kind::vector_alu, opsel_from_gfx11(0b0001),
     "v_cvt_{f32_f16,i32_i16,u32_u16} v_cvt_pk_f32_{fp8,bf8}"},
    {Kind::vector_alu, opsel_from_gfx11(0b0011),
     "v_cmp{,x}_{lt,eq,le,gt,lg,ge}_{f,i,u}16 v_cmp{,x}_{o,u,nge,nlg,ngt,nle,neq,nlt,class}_f16"},

    {Kind::other, kHalfFromGfx9,
     "ds_read_{u8,i8,u16}_d16{,_hi} {flat,global,scratch}_load_{ubyte,sbyte,short}_d16{,_hi}"},
    {Kind::other, kTiedTo0, "ds_bvh_stack_push{4_pop1_rtn_b32,8_pop1_rtn_b32,8_pop2_rtn_b64}"},
    {Kind::other, 0,
     "ds_cond_sub_{rtn,u32} ds_sub_clamp{,_rtn}_u32 global_load_tr_b{64,128} "
     "{flat,global}_atomic_cond_sub_u32 flat_atomic_csub_u32 "
     "ds_{read,write}_b{32,64,96,128} ds_{read,write}2{,st64}_b{32,64} ds_read_{i,u}{8,16} "
     "ds_write_b{8,16}{,_d16_hi} ds_{read,write}_addtid_b32 ds_{swizzle,permute,bpermute}_b32 "
     "ds_{add,sub,rsub,inc,dec}{,_rtn}_u{32,64} ds_{min,max}{,_rtn}_{i,u,f}{32,64} "
     "ds_{and,or,xor,mskor}{,_rtn}_b{32,64} ds_cmpst{,_rtn}_{b,f}{32,64} ds_add{,_rtn}_f{32,64} "
     "ds_wrxchg{,2,2st64}_rtn_b{32,64} ds_wrap_rtn_b32 ds_{add,sub}_gs_reg_rtn "
     "ds_pk_add{,_rtn}_{f16,bf16} ds_{append,consume,ordered_count,nop} "
     "ds_gws_{init,barrier,sema_v,sema_br,sema_p,sema_release_all} "
     "{flat,global,scratch}_{load,store}_dword{,x2,x3,x4} global_{load,store}_dword_addtid "
     "{flat,global,scratch}_load_{s,u}{byte,short} "
     "{flat,global,scratch}_store_{byte,short}{,_d16_hi} global_{inv,wb,wbinv} "
     "{flat,global}_atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}{,_x2} "
     "{flat,global}_atomic_{fcmpswap,fmin,fmax}{,_x2} "
     "{flat,global}_atomic_{add_f32,csub,pk_add_f16,pk_add_bf16,ordered_add_b64}"},
    {Kind::buffer, kHalfFromGfx9,
     "buffer_load_{ubyte,sbyte,short}_d16{,_hi} {,t}buffer_load_format_d16_{x,hi_x,xy,xyz,xyzw}"},
    {Kind::buffer, 0,
     "buffer_{load,store}_dword{,x2,x3,x4} buffer_load_{s,u}{byte,short} "
     "buffer_store_{byte,short}{,_d16_hi} {,t}buffer_{load,store}_format_{x,xy,xyz,xyzw} "
     "{,t}buffer_store_format_d16_{x,hi_x,xy,xyz,xyzw} "
     "buffer_{wbinvl1,wbinvl1_vol,gl0_inv,gl1_inv} "
     "buffer_atomic_{swap,cmpswap,add,sub,rsub,smin,umin,smax,umax,and,or,xor,inc,dec}{,_x2} "
     "buffer_atomic_{fcmpswap,fmin,fmax}{,_x2} "
     "buffer_atomic_{add_f32,csub,pk_add_f16,pk_add_bf16}"},
    {Kind::image, kTiedToRay, "image_bvh8_intersect_ray"},
    {Kind::image, 0,
     "image_load{,_mip}{,_pck,_pck_sgn} image_store{,_mip}{,_pck} image_msaa_load "
     "image_get_{resinfo,lod} image_bvh{,64}_intersect_ray image_gather4h "
     "image_{sample,gather4}{,_c}{,_cl,_l,_lz,_b,_b_cl}{,_o} "
     "image_sample{,_c}_{d,cd}{,_cl}{,_o}{,_g16} "
     "image_atomic_{swap,cmpswap,add,sub,rsub,smin,umin,smax,umax,and,or,xor,inc,dec} "
     "image_atomic_{fcmpswap,fmin,fmax,add_flt,pk_add_f16,pk_add_bf16}"},
});

struct GenerationRow {
  ir::Generation since;
  ir::Generation last;
  std::string_view pattern;
};

/// Common opcodes that some generations lack: enough to notice most dumps of another chip.
constexpr auto kGenerationRows = [] {
  using enum ir::Generation;
  return std::to_array<GenerationRow>({
      {gfx8, gfx12,
       "v_{add,sub,mul,min,max}_f16 v_cmp_{lt,eq,le,gt,lg,ge}_{f,i,u}16 v_perm_b32 "
       "ds_{,b}permute_b32 s_cmp_{eq,lg}_u64"},
      {gfx9, gfx12,
       "v_{add,sub,subrev,add3,add_lshl,lshl_add,xad}_u32 v_{and_or,lshl_or,or3}_b32 "
       "s_lshl{1,2,3,4}_add_u32 s_mul_hi_{i,u}32 s_pack_{ll,lh,hh}_b32_b16 v_pack_b32_f16 "
       "v_pk_{add,mul,fma,min,max}_f16 v_fma_mix_f32 v_fma_mix{lo,hi}_f16 "
       "{global,scratch}_{load,store}_dword{,x2,x3,x4}"},
      {gfx10, gfx12,
       "s_{and,or,xor}_saveexec_b32 v_{add,sub,subrev}_co_u32_e64 v_fma{ak,mk}_f{16,32} "
       "v_permlane{16,x16}_b32 v_{add,sub,mul_lo}_u16_e64"},
      {gfx11, gfx12,
       "lds_{param,direct}_load v_interp_p{10,2}_f32_inreg v_{mov,not,and,or,xor,cndmask}_b16 "
       "v_{minmax,maxmin}_{f,i,u}32 v_permlane64_b32 s_sendmsg_rtn_b{32,64} "
       "s_{add,sub,mul,min,max,fmac}_f{16,32} s_cvt_f32_{i,u}32 s_cvt_{i,u}32_f32"},
      {gfx12, gfx12,
       "s_{,buffer_}load_{dwordx3,ubyte,sbyte,ushort,sshort} s_{add,sub,mul}_u64 "
       "s_barrier_{signal,wait} v_s_{exp,log,rcp,rsq,sqrt}_f{16,32}"},
      {gfx7, gfx7, "v_{lshl,lshr}_b{32,64} v_ashr_i{32,64}"},
      {gfx7, gfx10, "v_{mad,mac,madak,madmk}_f32"},
      {gfx7, gfx10_3, "v_interp_{p1,p2,mov}_f32"},
      {gfx8, gfx90a, "v_{add,sub,mul_lo}_u16 v_{lshl,lshr}rev_b16 v_{mac,madak,madmk}_f16"},
  });
}();

/// The n-th name of `from` may become the n-th name of `to`.
struct RewriteRow {
  Rewrite::Why why;
  uint8_t byte;
  ir::Generation since;
  std::string_view from;
  std::string_view to;
  ir::Generation last = ir::Generation::gfx12;
};

constexpr auto kRewriteRows = [] {
  using enum Rewrite::Why;
  using enum ir::Generation;
  return std::to_array<RewriteRow>({
      {accumulate, 0, gfx7, "v_mad_{f32,f16,legacy_f16}", "v_mac_{f32,f16,f16}"},
      {accumulate, 0, gfx7, "v_mad_legacy_f32", "v_mac_legacy_f32", gfx7},
      {accumulate, 0, gfx10, "v_mad_legacy_f32", "v_mac_legacy_f32", gfx10},
      {accumulate, 0, gfx90a, "v_fma_f32", "v_fmac_f32"},
      {accumulate, 0, gfx90a, "v_dot4_i32_i8", "v_dot4c_i32_i8", gfx10_3},
      {accumulate, 0, gfx10, "v_fma_f16 v_pk_fma_f16", "v_fmac_f16 v_pk_fmac_f16"},
      {accumulate, 0, gfx10, "v_fma_legacy_f32 v_dot2_f32_f16", "v_fmac_legacy_f32 v_dot2c_f32_f16",
       gfx11},
      {immediate, 0, gfx7, "s_add_{i,u}32 s_mul_i32 s_cselect_b32", "s_{addk,addk,mulk,cmovk}_i32"},
      {set_bit, 0, gfx7, "s_or_b{32,64}", "s_bitset1_b{32,64}"},
      {clear_bit, 0, gfx7, "s_and_b{32,64}", "s_bitset0_b{32,64}"},
      {narrow, 0, gfx11, "v_{mov,not,and,or,xor,cndmask}_b32",
       "v_{mov,not,and,or,xor,cndmask}_b16"},
      {reach, 1, gfx8, "v_cvt_f32_ubyte0", "v_cvt_f32_ubyte1"},
      {reach, 2, gfx8, "v_cvt_f32_ubyte0", "v_cvt_f32_ubyte2"},
      {reach, 3, gfx8, "v_cvt_f32_ubyte0", "v_cvt_f32_ubyte3"},
      {reach, 2, gfx9, "v_fma_mixlo_f16 p_v_fma_mixlo_f16_rtz v_interp_p2_f16",
       "v_fma_mixhi_f16 p_v_fma_mixhi_f16_rtz v_interp_p2_hi_f16"},
      {reach, 2, gfx9, "ds_write_b{8,16} {buffer,flat,global,scratch}_store_{byte,short}",
       "ds_write_b{8,16}_d16_hi {buffer,flat,global,scratch}_store_{byte,short}_d16_hi"},
      {reach, 2, gfx9,
       "ds_read_{u8,i8,u16}_d16 {buffer,flat,global,scratch}_load_{ubyte,sbyte,short}_d16",
       "ds_read_{u8,i8,u16}_d16_hi {buffer,flat,global,scratch}_load_{ubyte,sbyte,short}_d16_hi"},
      {reach, 2, gfx9, "buffer_{load,store}_format_d16_x", "buffer_{load,store}_format_d16_hi_x"},
  });
}();

} // namespace regproof::verifier::aco
