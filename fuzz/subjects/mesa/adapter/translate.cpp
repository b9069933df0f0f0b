#include "fuzz/subjects/mesa/adapter/translate.h"

#include "fuzz/subjects/mesa/adapter/guard.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

namespace regproof::fuzz::mesa {
namespace {

using aco::Format;

std::unordered_map<std::string_view, aco_opcode> opcodes;

constexpr std::pair<std::string_view, aco::ReduceOp> kReductions[] = {
    {"iadd8", aco::iadd8},   {"iadd16", aco::iadd16}, {"iadd32", aco::iadd32},
    {"iadd64", aco::iadd64}, {"imul32", aco::imul32}, {"imin32", aco::imin32},
    {"umax32", aco::umax32}, {"fadd64", aco::fadd64}, {"ior8", aco::ior8},
};

[[noreturn]] void lacks(const char* kind, std::string_view name) {
  give_up(Ending::unsupported, "",
          arena_text("the %s %.*s", kind, static_cast<int>(name.size()), name.data()));
}

aco::RegClass class_of(RegisterClass type) {
  const aco::RegClass plain =
      aco::RegClass::get(type.in_sgprs() ? aco::RegType::sgpr : aco::RegType::vgpr, type.bytes);
  return type.kind == RegisterKind::linear ? plain.as_linear() : plain;
}

aco::PhysReg register_of(Pin pin) {
  return aco::PhysReg(0).advance(static_cast<int>(pin));
}

/// Such as `dmask:3`.
struct Modifier {
  std::string_view key;
  std::string_view value;

  [[nodiscard]] uint16_t number() const {
    uint16_t number = 0;
    if (std::from_chars(value.begin(), value.end(), number).ptr != value.end() || value.empty()) {
      lacks("modifier", key);
    }
    return number;
  }
};

template <class Visit> void for_each_modifier(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    const std::string_view key = word.substr(0, word.find(':'));
    visit(Modifier{key, word.substr(std::min(word.size(), key.size() + 1))});
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
}

class Translator {
public:
  Translator(const CompileJob& job, aco::Program& program)
      : shader_(*job.shader), program_(program), is_allocated_(job.is_allocated) {}

  void run() {
    for (size_t id = 1; id < shader_.temporaries.size(); ++id) {
      program_.allocateTmp(class_of(shader_.temporaries[id]));
    }
    if (shader_.scratch_buffer != TempId::none) {
      set_scratch_arguments(program_, temporary(shader_.scratch_buffer),
                            temporary(shader_.scratch_offset));
    }
    for (const ShaderBlock& block : shader_.blocks) {
      add_block(block);
    }
    for (const aco::Block& block : program_.blocks) {
      for (const unsigned predecessor : block.linear_preds) {
        program_.blocks[predecessor].linear_succs.push_back(block.index);
      }
      for (const unsigned predecessor : block.logical_preds) {
        program_.blocks[predecessor].logical_succs.push_back(block.index);
      }
    }
  }

private:
  [[nodiscard]] aco::Temp temporary(TempId id) const {
    return {static_cast<uint32_t>(id), program_.temp_rc[static_cast<uint32_t>(id)]};
  }

  void add_block(const ShaderBlock& source) {
    program_.next_loop_depth = source.depths.loops;
    program_.next_divergent_if_logical_depth = source.depths.divergent_ifs;
    program_.next_uniform_if_depth = source.depths.uniform_ifs;
    aco::Block& block = *program_.create_and_insert_block();
    block.kind = block_kind_of(source);
    for (const uint32_t predecessor : source.linear_predecessors) {
      block.linear_preds.push_back(predecessor);
    }
    for (const uint32_t predecessor : source.logical_predecessors) {
      block.logical_preds.push_back(predecessor);
    }
    block.instructions.reserve(source.operations.size());
    for (const Operation& operation : source.operations) {
      block.instructions.emplace_back(instruction_for(operation));
    }
  }

  template <class Access> Access pinned(Access access, Pin pin) const {
    if (pin != Pin::none && is_allocated_) {
      access.setFixed(register_of(pin));
    } else if (pin != Pin::none) {
      precolor(access, register_of(pin));
    }
    return access;
  }

  [[nodiscard]] aco::Operand operand_for(const Reference& source) const {
    switch (source.what) {
    case Reference::What::constant:
      return aco::Operand::get_const(program_.gfx_level, source.constant, source.type.bytes);
    case Reference::What::undef:
      return aco::Operand(class_of(source.type));
    case Reference::What::bare_register:
      return aco::Operand(register_of(source.pin), class_of(source.type));
    default:
      aco::Operand operand = pinned(aco::Operand(temporary(source.id)), source.pin);
      operand.setLateKill(source.late_kill);
      if (source.joins_next) {
        join_next(operand);
      }
      return operand;
    }
  }

  aco::Instruction* instruction_for(const Operation& operation) {
    const auto found = opcodes.find(operation.opcode);
    if (found == opcodes.end()) {
      lacks("opcode", operation.opcode);
    }
    auto format = static_cast<unsigned>(aco::instr_info.format[static_cast<int>(found->second)]);
    bool has_masks = false;
    for_each_modifier(operation.modifiers, [&](Modifier modifier) {
      format |= modifier.key == "vop3" ? static_cast<unsigned>(Format::VOP3) : 0;
      format |= modifier.key == "sdwa" ? static_cast<unsigned>(Format::SDWA) : 0;
      format |= modifier.key == "dpp" ? static_cast<unsigned>(Format::DPP16) : 0;
      has_masks |= modifier.key == "disable_wqm" && program_.needs_exact && kHasMaskOperands;
    });
    aco::Instruction* instruction =
        new_instruction(found->second, static_cast<Format>(format),
                        static_cast<uint32_t>(operation.operands.size()) + (has_masks ? 2 : 0),
                        static_cast<uint32_t>(operation.definitions.size()));
    std::fill(instruction->operands.begin(), instruction->operands.end(),
              aco::Operand(program_.lane_mask));
    std::transform(operation.operands.begin(), operation.operands.end(),
                   instruction->operands.begin(),
                   [this](const Reference& source) { return operand_for(source); });
    std::transform(operation.definitions.begin(), operation.definitions.end(),
                   instruction->definitions.begin(), [this](const Reference& result) {
                     return result.is_temporary()
                                ? pinned(aco::Definition(temporary(result.id)), result.pin)
                                : aco::Definition(register_of(result.pin), class_of(result.type));
                   });
    set_defaults(*instruction, operation.opcode.find("fma_mix") != std::string::npos);
    for_each_modifier(operation.modifiers, [&](Modifier modifier) {
      if (!modify_alu(*instruction, modifier) && !modify_memory(*instruction, modifier) &&
          !modify_pseudo(*instruction, modifier)) {
        lacks("modifier", modifier.key);
      }
    });
    return instruction;
  }

  /// The fields that follow from the operands.
  static void set_defaults(aco::Instruction& instruction, bool mixes_widths) {
    const auto selector = [](unsigned bytes) {
      return aco::SubdwordSel(std::min(bytes, 4U), 0, false);
    };
    const size_t operands = instruction.operands.size();
    if (instruction.isSDWA() && !instruction.definitions.empty()) {
      for (unsigned i = 0; i < std::min<size_t>(operands, 2); ++i) {
        instruction.sdwa().sel[i] = selector(instruction.operands[i].bytes());
      }
      instruction.sdwa().dst_sel = selector(instruction.definitions[0].bytes());
    } else if (instruction.isDPP16()) {
      instruction.dpp16().dpp_ctrl = 0x1b; // Reverses each quad.
      instruction.dpp16().row_mask = instruction.dpp16().bank_mask = 0xf;
      instruction.dpp16().bound_ctrl = true;
    } else if (instruction.isVOP3P()) {
      // The bit says that the upper half has a source of its own, or that a source has 16 bits.
      uint8_t high = 0;
      for (unsigned i = 0; i < std::min<size_t>(operands, 3); ++i) {
        high |= (instruction.operands[i].bytes() < 4) == mixes_widths ? 1U << i : 0;
      }
      vop3p_of(instruction).opsel_hi = high;
    } else if (instruction.isMUBUF() && operands > 1) {
      instruction.mubuf().offen = !instruction.operands[1].isUndefined();
    } else if (instruction.isMIMG()) {
      instruction.mimg().dmask = 0xf;
    } else if (instruction.isEXP()) {
      instruction.exp().enabled_mask = 0xf;
    }
  }

  // These three say whether the instruction takes the modifier.

  static bool modify_alu(aco::Instruction& instruction, Modifier modifier) {
    if (modifier.key == "clamp" && instruction.isVOP3()) {
      vop3_of(instruction).clamp = true;
    } else if (modifier.key == "neg" && instruction.isVOP3()) {
      vop3_of(instruction).neg[0] = true;
    } else if (modifier.key == "opsel" && instruction.isVOP3()) {
      vop3_of(instruction).opsel = modifier.number() & 0xf;
    } else if (modifier.key == "ubyte" && instruction.isSDWA()) {
      instruction.sdwa().sel[0] = aco::SubdwordSel(1, modifier.number() % 4, false);
    } else if (modifier.key == "imm" && (instruction.isSOPK() || instruction.isSOPP())) {
      set_immediate(instruction, modifier.number());
    } else {
      return instruction.isVALU() &&
             (modifier.key == "vop3" || modifier.key == "sdwa" || modifier.key == "dpp");
    }
    return true;
  }

  bool modify_memory(aco::Instruction& instruction, Modifier modifier) const {
    const bool is_image = instruction.isMIMG();
    if (modifier.key == "disable_wqm" && is_image) {
      instruction.mimg().disable_wqm = program_.needs_exact;
    } else if (modifier.key == "disable_wqm" && instruction.isMUBUF()) {
      instruction.mubuf().disable_wqm = program_.needs_exact;
    } else if (modifier.key == "disable_wqm" && instruction.isFlatLike()) {
      instruction.flatlike().disable_wqm = program_.needs_exact;
    } else if (modifier.key == "tfe" && is_image) {
      instruction.mimg().tfe = true;
    } else if (modifier.key == "tfe" && instruction.isMUBUF()) {
      instruction.mubuf().tfe = true;
    } else if (modifier.key == "d16" && is_image) {
      instruction.mimg().d16 = true;
    } else if (modifier.key == "dmask" && is_image) {
      instruction.mimg().dmask = modifier.number() & 0xf;
    } else {
      return modifier.key == "strict_wqm" && is_image && set_strict_wqm(instruction.mimg());
    }
    return true;
  }

  bool modify_pseudo(aco::Instruction& instruction, Modifier modifier) const {
    const auto* reduction =
        std::find_if(std::begin(kReductions), std::end(kReductions),
                     [&](const auto& known) { return known.first == modifier.value; });
    if (modifier.key == "op" && instruction.isReduction() && reduction != std::end(kReductions)) {
      instruction.reduction().reduce_op = reduction->second;
      instruction.reduction().cluster_size = static_cast<uint16_t>(program_.wave_size);
    } else if (modifier.key == "cluster_size" && instruction.isReduction()) {
      instruction.reduction().cluster_size = modifier.number();
    } else if (is_allocated_ && instruction.isPseudo()) {
      set_scratch_sgpr(instruction.pseudo(), aco::PhysReg(modifier.number()),
                       modifier.key == "scratch_beside_scc");
    } else {
      return false;
    }
    return true;
  }

  const SelectedShader& shader_;
  aco::Program& program_;
  bool is_allocated_;
};

} // namespace

void learn_opcodes() {
  for (auto i = static_cast<int>(opcodes.size()); i < static_cast<int>(aco_opcode::num_opcodes);
       ++i) {
    opcodes[aco::instr_info.name[i]] = static_cast<aco_opcode>(i);
  }
}

void translate(const CompileJob& job, aco::Program& program, ac_shader_config& config) {
  const Chip& chip = job.chip;
  const ShaderSetup& setup = job.shader->setup;
  const std::optional<amd_gfx_level> level = gfx_level_of(chip);
  if (!level) {
    lacks("generation", arena_text("gfx%g", chip.gfx_level / 10.0));
  }
  const bool is_compute = setup.stage == ShaderStage::compute;
  init_program(program, is_compute ? aco::compute_cs : aco::fragment_fs, *level, chip, config);
  const unsigned vgprs_per_pair = 64 / chip.wave_size;
  program.dev.physical_vgprs = static_cast<uint16_t>(chip.per_simd.vgprs * vgprs_per_pair);
  program.dev.vgpr_alloc_granule = static_cast<uint16_t>(chip.granule.vgprs * vgprs_per_pair);
  program.dev.sram_ecc_enabled = chip.sram_ecc;
  program.dev.has_16bank_lds = chip.lds_16_banks;

  program.workgroup_size = is_compute ? setup.workgroup_size : chip.wave_size;
  program.needs_exact = !is_compute;
  program.needs_wqm = setup.stage == ShaderStage::fragment_in_wqm;
  program.next_fp_mode.denorm16_64 =
      setup.flushes_denormals ? aco::fp_denorm_flush : aco::fp_denorm_keep;
  config.float_mode = program.next_fp_mode.val;
  config.scratch_bytes_per_wave = setup.scratch_bytes * chip.wave_size;
  config.lds_size = kSpillsToLds ? setup.lds_bytes : 0;
  aco::calc_min_waves(&program);
  Translator(job, program).run();
}

} // namespace regproof::fuzz::mesa
