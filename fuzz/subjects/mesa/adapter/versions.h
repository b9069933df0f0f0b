#pragma once

#include "aco_ir.h"
#include "fuzz/subjects/mesa/adapter/adapter.h"
#include "probes.h"

#include <optional>

// One spelling for all that differs between versions of ACO; `versions.cmake` finds out which this
// is. No other file of the adapter has a condition on the version.
namespace regproof::fuzz::mesa {

/// It is in ACO's namespace only in newer versions.
using aco_opcode = decltype(aco::Instruction::opcode);

constexpr Dialect kDialect = [] {
  Dialect dialect;
  dialect.branches_define_scratch = ACO_BRANCHES_DEFINE;
  dialect.has_boolean_phi = ACO_HAS_BOOLEAN_PHI;
  dialect.has_continue = ACO_HAS_CONTINUE;
  dialect.has_short_break = !ACO_HAS_CONTINUE;
  dialect.skips_empty_exec = ACO_HAS_REPAIR_SSA;
  dialect.has_end_wqm = ACO_HAS_END_WQM;
  dialect.fills_linear_vgprs = ACO_HAS_STRICT_WQM;
  dialect.has_operand_groups = ACO_HAS_OPERAND_GROUPS;
  dialect.has_subdwords_on_gfx7 = !ACO_HAS_LOWER_SUBDWORD;
  dialect.copies_phis_at_logical_end = ACO_COPIES_AT_LOGICAL_END;
  return dialect;
}();

/// Whether `validate_ir` is meant to accept machine code.
constexpr bool kValidatesLowered = ACO_VALIDATES_LOWERED;
/// Versions that do not spill to LDS count it in granules, and are told of none.
constexpr bool kSpillsToLds = ACO_SPILLS_TO_LDS;
/// Whether an instruction with `disable_wqm` has two more operands, for the masks.
constexpr bool kHasMaskOperands = ACO_HAS_MASK_OPERANDS;

inline std::optional<amd_gfx_level> gfx_level_of(const Chip& chip) {
  constexpr std::pair<unsigned, amd_gfx_level> kLevels[] = {
      {70, GFX7},     {80, GFX8}, {90, GFX9}, {100, GFX10}, {103, GFX10_3}, {110, GFX11},
#if ACO_HAS_GFX11_5
      {115, GFX11_5},
#endif
#if ACO_HAS_GFX12
      {120, GFX12},
#endif
  };
  for (const auto& [number, level] : kLevels) {
    if (number == chip.gfx_level) {
      return level;
    }
  }
  return std::nullopt;
}

inline void init_program(aco::Program& program, aco::Stage stage, amd_gfx_level level,
                         const Chip& chip, ac_shader_config& config) {
  aco_shader_info info{};
  info.wave_size = static_cast<uint8_t>(chip.wave_size);
#if ACO_INIT_TAKES_OPTIONS
  aco_compiler_options options{};
  options.gfx_level = level;
  options.family = CHIP_NAVI21; // It must be known, but decides nothing.
#if ACO_HAS_COMPILER_INFO
  ac_compiler_info facts{};
  facts.gfx_level = level;
  facts.max_waves_per_simd = chip.max_waves;
  facts.num_simd_per_compute_unit = level >= GFX10 ? 2 : 4;
  facts.num_physical_sgprs_per_simd = chip.per_simd.sgprs;
  facts.sgpr_alloc_granularity = chip.granule.sgprs;
  facts.max_sgpr_alloc = chip.max_sgprs;
  facts.max_vgpr_alloc = 256;
  facts.has_fast_fma32 = level >= GFX9;
  facts.has_fma_mix = level >= GFX10;
  facts.has_mad32 = level <= GFX10;
  options.compiler_info = &facts;
#endif
  aco::init_program(&program, stage, &info, &options, &config);
#else
  aco::init_program(&program, stage, &info, level, CHIP_UNKNOWN, false, &config);
#endif
}

inline aco::Instruction* new_instruction(aco_opcode opcode, aco::Format format, uint32_t operands,
                                         uint32_t definitions) {
#if ACO_CREATES_BY_FORMAT
  return aco::create_instruction(opcode, format, operands, definitions);
#else
  struct AnyInstruction : aco::Instruction {
    uint32_t fields_of_any_format[8];
  };
  return aco::create_instruction<AnyInstruction>(opcode, format, operands, definitions);
#endif
}

/// For an operand or a definition.
template <class Access> void precolor(Access& access, aco::PhysReg reg) {
#if ACO_HAS_PRECOLORED
  access.setPrecolored(reg);
#else
  access.setFixed(reg);
#endif
}

inline void join_next([[maybe_unused]] aco::Operand& operand) {
#if ACO_HAS_OPERAND_GROUPS
  operand.setVectorAligned(true);
#endif
}

/// These two say whether the version has it.
inline bool set_strict_wqm([[maybe_unused]] aco::MIMG_instruction& image) {
#if ACO_HAS_STRICT_WQM
  image.strict_wqm = true;
#endif
  return ACO_HAS_STRICT_WQM;
}

inline bool set_policy(aco::ra_test_policy& policy, SlowPath path) {
  policy.skip_optimistic_path = path == SlowPath::skip_optimistic;
#if ACO_HAS_COMPACT_POLICY
  policy.use_compact_relocate = path == SlowPath::compact_relocate;
#endif
  return ACO_HAS_COMPACT_POLICY || path != SlowPath::compact_relocate;
}

/// What holds `clamp`, `neg` and `opsel`, and what holds `opsel_hi`.
#if ACO_HAS_VALU_STRUCT
inline auto& vop3_of(aco::Instruction& instruction) {
  return instruction.valu();
}
inline auto& vop3p_of(aco::Instruction& instruction) {
  return instruction.valu();
}
#else
inline auto& vop3_of(aco::Instruction& instruction) {
  return instruction.vop3();
}
inline auto& vop3p_of(aco::Instruction& instruction) {
  return instruction.vop3p();
}
#endif

inline void set_immediate(aco::Instruction& instruction, uint16_t value) {
#if ACO_HAS_SALU_STRUCT
  instruction.salu().imm = value;
#else
  if (instruction.isSOPK()) {
    instruction.sopk().imm = value;
  } else {
    instruction.sopp().imm = value;
    instruction.sopp().block = -1;
  }
#endif
}

/// As the allocator leaves a copy for the lowering.
inline void set_scratch_sgpr(aco::Pseudo_instruction& copy, aco::PhysReg free_sgpr,
                             bool scc_is_live) {
#if ACO_HAS_TMP_IN_SCC
  copy.tmp_in_scc = scc_is_live;
  copy.scratch_sgpr = free_sgpr;
#else
  copy.scratch_sgpr = scc_is_live ? free_sgpr : aco::scc;
#endif
#if ACO_HAS_NEEDS_SCRATCH
  copy.needs_scratch_reg = true;
#endif
}

inline void set_scratch_arguments(aco::Program& program, aco::Temp buffer, aco::Temp offset) {
#if ACO_HAS_SCRATCH_LISTS
  program.private_segment_buffers.push_back(buffer);
  program.scratch_offsets.push_back(offset);
#else
  program.private_segment_buffer = buffer;
  program.scratch_offset = offset;
#endif
}

inline uint16_t block_kind_of(const ShaderBlock& block) {
  constexpr std::pair<BlockKind, unsigned> kKinds[] = {
      {kUniform, aco::block_kind_uniform},
      {kTopLevel, aco::block_kind_top_level},
      {kLoopPreheader, aco::block_kind_loop_preheader},
      {kLoopHeader, aco::block_kind_loop_header},
      {kLoopExit, aco::block_kind_loop_exit},
      {kBreak, aco::block_kind_break},
      {kBranch, aco::block_kind_branch},
      {kMerge, aco::block_kind_merge},
      {kInvert, aco::block_kind_invert},
      {kUsesDiscard, aco::block_kind_uses_discard},
#if ACO_HAS_CONTINUE
      {kContinue, aco::block_kind_continue},
#endif
#if ACO_HAS_CONTINUE_OR_BREAK
      {kContinueOrBreak, aco::block_kind_continue_or_break},
#endif
#if ACO_HAS_LOOP_LATCH
      {kLoopHeader, aco::block_kind_loop_latch},
#endif
  };
  unsigned kind = 0;
  for (const auto& [ours, theirs] : kKinds) {
    kind |= (block.kind & ours) != 0 ? theirs : 0;
  }
#if ACO_HAS_NEEDS_LOWERING
  kind |= aco::block_kind_needs_lowering;
#endif
  return static_cast<uint16_t>(kind);
}

inline bool validate_cfg([[maybe_unused]] aco::Program& program) {
#if ACO_HAS_VALIDATE_CFG
  return aco::validate_cfg(&program);
#else
  return true; // `validate_ir` does it.
#endif
}

/// The passes between instruction selection and the optimisers.
inline void normalize(aco::Program& program, [[maybe_unused]] bool needs_ssa_repair) {
  aco::dominator_tree(&program);
#if ACO_HAS_REPAIR_SSA
  if (needs_ssa_repair) {
    aco::repair_ssa(&program);
  }
#endif
  aco::lower_phis(&program);
#if ACO_HAS_LOWER_SUBDWORD
  if (program.gfx_level <= GFX7) {
    aco::lower_subdword(&program);
  }
#endif
}

/// The registers that one wave may have, if its whole workgroup is to fit.
inline aco::RegisterDemand largest_files(aco::Program& program) {
#if ACO_HAS_ADDR_REGS
  return aco::get_addr_regs_from_waves(&program, program.min_waves);
#else
  return {static_cast<int16_t>(aco::get_addr_vgpr_from_waves(&program, program.min_waves)),
          static_cast<int16_t>(aco::get_addr_sgpr_from_waves(&program, program.min_waves))};
#endif
}

/// The passes that need liveness, wherever it is kept.
class LivePasses {
public:
#if ACO_RETURNS_LIVENESS
  explicit LivePasses(aco::Program& program)
      : program_(&program), live_(aco::live_var_analysis(program_)) {}
  void spill() { aco::spill(program_, live_); }
#if ACO_RA_TAKES_LIVE_OUT
  void allocate(aco::ra_test_policy policy) {
    aco::register_allocation(program_, live_.live_out, policy);
  }
#else
  void allocate(aco::ra_test_policy policy) { aco::register_allocation(program_, live_, policy); }
#endif
#else
  explicit LivePasses(aco::Program& program) : program_(&program) {
    aco::live_var_analysis(program_);
  }
  void spill() { aco::spill(program_); }
  void allocate(aco::ra_test_policy policy) { aco::register_allocation(program_, policy); }
#endif

private:
  aco::Program* program_;
#if ACO_RETURNS_LIVENESS
  aco::live live_;
#endif
};

} // namespace regproof::fuzz::mesa
