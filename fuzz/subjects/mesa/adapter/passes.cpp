// Runs ACO's passes in the driver's order, without the optimisers and the scheduler.
#include "fuzz/subjects/mesa/adapter/guard.h"
#include "fuzz/subjects/mesa/adapter/translate.h"

#include <stdio_ext.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>
#include <utility>

namespace regproof::fuzz::mesa {
namespace {

using InstructionList = std::vector<aco::aco_ptr<aco::Instruction>>;

/// Gathers in the arena what ACO prints to a file.
class Printer {
public:
  Printer() : file_(fopencookie(this, "w", {nullptr, append, nullptr, nullptr})) {
    __fsetlocking(file_, FSETLOCKING_BYCALLER);
  }

  [[nodiscard]] FILE* file() const { return file_; }

  void start_job() {
    __fpurge(file_);
    text_ = new std::vector<char>;
  }

  /// All that has come since the last call.
  std::string_view take() {
    fflush(file_);
    const std::vector<char>& text = *std::exchange(text_, new std::vector<char>);
    return {text.data(), text.size()};
  }

private:
  static ssize_t append(void* printer, const char* bytes, size_t count) {
    if (std::vector<char>* text = static_cast<Printer*>(printer)->text_) {
      text->insert(text->end(), bytes, bytes + count);
    }
    return static_cast<ssize_t>(count);
  }

  FILE* file_;
  std::vector<char>* text_ = nullptr;
};

Printer printer;

bool is_copy_like(const aco::Instruction& instruction) {
  const aco_opcode opcode = instruction.opcode;
  if (opcode == aco_opcode::p_as_uniform) {
    const aco::Operand& source = instruction.operands[0];
    return source.isConstant() || source.regClass().type() == aco::RegType::sgpr;
  }
  if (instruction.isMIMG()) {
    return instruction.operands.size() > 3 && instruction.operands[3].isTemp() &&
           instruction.operands[3].regClass().is_linear_vgpr();
  }
  return opcode == aco_opcode::p_spill || opcode == aco_opcode::p_reload ||
         opcode == aco_opcode::p_parallelcopy || opcode == aco_opcode::p_create_vector ||
         opcode == aco_opcode::p_split_vector || opcode == aco_opcode::p_extract_vector ||
         opcode == aco_opcode::p_start_linear_vgpr ||
         std::string_view(aco::instr_info.name[static_cast<int>(opcode)]) == "p_wqm";
}

/// Lowering leaves no trace of which instruction came from which copy. So each copy goes between
/// two markers, which lowering passes through. So does the place where phis may become one.
class CopyMarkers {
public:
  explicit CopyMarkers(aco::Program& program) : program_(program) {}

  /// Before phis are eliminated.
  void open() {
    uint32_t line = 0;
    rewrite([&](aco::aco_ptr<aco::Instruction>& instruction, InstructionList& list) {
      if (instruction->opcode == aco_opcode::p_unit_test) { // Old versions cannot branch over one.
        instruction.reset(marker(kEnd));
      }
      const bool is_copy = is_copy_like(*instruction);
      if (is_copy || follows_phi_copies(*instruction)) {
        list.emplace_back(marker(line));
      }
      list.push_back(std::move(instruction));
      if (is_copy) {
        list.emplace_back(marker(kEnd));
      }
      ++line;
    });
  }

  /// After that, and before lowering.
  void close() {
    rewrite([&](aco::aco_ptr<aco::Instruction>& instruction, InstructionList& list) {
      if (follows_phi_copies(*instruction)) {
        list.emplace_back(marker(kEnd));
      }
      list.push_back(std::move(instruction));
    });
  }

  /// After lowering. It removes the markers.
  void collect(std::vector<LoweredLines>& lowered) {
    uint32_t line = kEnd;
    bool has_printed = false;
    rewrite([&](aco::aco_ptr<aco::Instruction>& instruction, InstructionList& list) {
      if (is_marker(*instruction)) {
        if (std::exchange(has_printed, false)) {
          lowered.push_back({line, printer.take()});
        }
        line = instruction->operands[1].constantValue();
        return;
      }
      if (line != kEnd) {
        aco::aco_print_instr(program_.gfx_level, instruction.get(), printer.file());
        fputc('\n', printer.file());
        has_printed = true;
      }
      list.push_back(std::move(instruction));
    });
  }

private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  /// Tells a marker from an `s_nop` of the shader's own, which has no third operand like it.
  static constexpr aco::PhysReg kBadge{125};

  static bool follows_phi_copies(const aco::Instruction& instruction) {
    return instruction.isBranch() || instruction.opcode == aco_opcode::p_logical_end;
  }

  static bool is_marker(const aco::Instruction& instruction) {
    return instruction.opcode == aco_opcode::s_nop && instruction.operands.size() == 3 &&
           instruction.operands[2].physReg() == kBadge;
  }

  /// It reads exec, so that versions which tidy exec as they eliminate phis leave the copies alone.
  [[nodiscard]] aco::Instruction* marker(uint32_t line) const {
    aco::Instruction* marker = new_instruction(aco_opcode::s_nop, aco::Format::SOPP, 3, 0);
    marker->operands[0] = aco::Operand(aco::exec, program_.lane_mask);
    marker->operands[1] = aco::Operand::c32(line);
    marker->operands[2] = aco::Operand(kBadge, aco::s1);
    return marker;
  }

  template <class Append> void rewrite(Append append) {
    for (aco::Block& block : program_.blocks) {
      InstructionList list;
      list.reserve(2 * block.instructions.size() + 4);
      for (aco::aco_ptr<aco::Instruction>& instruction : block.instructions) {
        append(instruction, list);
      }
      block.instructions = std::move(list);
    }
  }

  aco::Program& program_;
};

class Passes {
public:
  Passes(const CompileJob& job, Compilation& result) : job_(job), result_(result) {
    printer.start_job();
    translate(job, program_, config_);
    program_.debug.output = printer.file();
    program_.debug.shorten_messages = true;
    program_.debug.func = nullptr;
  }

  void run() {
    if (!job_.is_allocated) {
      aco::ra_test_policy policy;
      if (!set_policy(policy, job_.shader->setup.slow_path)) {
        give_up(Ending::unsupported, "", "the policy compact_relocate");
      }
      prepare();
      LivePasses passes(program_);
      choose_limits();
      spill(passes);
      allocate(passes, policy);
    }
    lower();
  }

private:
  static void require(bool is_valid, const char* validator) {
    if (!is_valid) {
      give_up(Ending::rejected, validator, printer.take());
    }
  }

  void validate_ir() { require(aco::validate_ir(&program_), "validate_ir"); }

  template <class Visit> void for_each_instruction(Visit visit) const {
    for (const aco::Block& block : program_.blocks) {
      for (const aco::aco_ptr<aco::Instruction>& instruction : block.instructions) {
        visit(*instruction);
      }
    }
  }

  template <class Print> void time_printing(Print print) {
    const auto start = std::chrono::steady_clock::now();
    print();
    result_.seconds_printing +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void print(Printout& printout) {
    time_printing([&] {
      for_each_instruction([&](const aco::Instruction& instruction) {
        for (const aco::Operand& operand : instruction.operands) {
          if (operand.isConstant()) {
            printout.constant_sizes.push_back(static_cast<uint8_t>(operand.bytes()));
          }
        }
      });
      aco::aco_print_program(&program_, printer.file());
      printout.text = printer.take();
    });
  }

  void prepare() {
    require(mesa::validate_cfg(program_), "validate_cfg");
    normalize(program_, job_.shader->needs_ssa_repair);
    validate_ir();
    aco::setup_reduce_temp(&program_);
    aco::insert_exec_mask(&program_);
    validate_ir();
  }

  void choose_limits() {
    aco::RegisterDemand demand;
    for (const aco::Block& block : program_.blocks) {
      demand.update(block.register_demand);
    }
    const auto sizes_of = [](aco::RegisterDemand registers) {
      return FileSizes{static_cast<unsigned>(registers.vgpr),
                       static_cast<unsigned>(registers.sgpr)};
    };
    result_.demand = sizes_of(demand);
    result_.real_limits = sizes_of(largest_files(program_));
    result_.limits = job_.choose_limits(job_.context, result_.demand, result_.real_limits);
    if (result_.limits.vgprs < result_.real_limits.vgprs) {
      program_.dev.vgpr_limit = static_cast<uint16_t>(result_.limits.vgprs);
    }
    if (result_.limits.sgprs < result_.real_limits.sgprs) {
      program_.dev.sgpr_limit = static_cast<uint16_t>(result_.limits.sgprs);
    }
    aco::update_vgpr_sgpr_demand(&program_, demand);
    result_.spills = program_.num_waves == 0;
  }

  void spill(LivePasses& passes) {
    result_.pass = Pass::spill;
    // ACO never frees an instruction, so its address tells it from those that the spiller adds.
    std::unordered_map<const aco::Instruction*, uint32_t> numbers;
    if (result_.spills || job_.prints_every_stage) {
      print(result_.before_spilling);
    }
    if (result_.spills) {
      for_each_instruction([&](const aco::Instruction& instruction) {
        numbers.emplace(&instruction, static_cast<uint32_t>(numbers.size()));
      });
    }
    passes.spill();
    print(result_.after_spilling);
    if (result_.spills) {
      for_each_instruction([&](const aco::Instruction& instruction) {
        const auto found = numbers.find(&instruction);
        result_.origins.push_back(found == numbers.end() ? kNewInstruction : found->second);
      });
      result_.memory = {config_.scratch_bytes_per_wave / program_.wave_size, config_.lds_size};
      validate_ir();
    }
  }

  void allocate(LivePasses& passes, aco::ra_test_policy policy) {
    result_.pass = Pass::ra;
    passes.allocate(policy);
    result_.declared = {config_.num_vgprs, config_.num_sgprs};
    print(result_.after_ra);
    require(!aco::validate_ra(&program_), "validate_ra"); // It is true on an error.
    validate_ir();
  }

  void lower() {
    result_.pass = Pass::lower;
    program_.progress = aco::CompilationProgress::after_ra;
    CopyMarkers markers(program_);
    markers.open();
    aco::ssa_elimination(&program_);
    markers.close();
    aco::lower_to_hw_instr(&program_);
    time_printing([&] { markers.collect(result_.lowered); });
    if (kValidatesLowered && !job_.is_allocated) {
      validate_ir();
    }
  }

  const CompileJob& job_;
  Compilation& result_;
  ac_shader_config config_{};
  aco::Program program_;
};

const Compilation& compile(const CompileJob& job) {
  aco::debug_flags = aco::DEBUG_VALIDATE_IR | aco::DEBUG_VALIDATE_RA;
  learn_opcodes();
  return run_guarded(job, [](const CompileJob& guarded, Compilation& result) {
    try {
      // The arena takes it back faster than its destructor would.
      (new Passes(guarded, result))->run();
    } catch (const std::exception& error) {
      result.ending = Ending::crash;
      result.message = arena_text("%s", error.what());
    }
  });
}

} // namespace

extern "C" const Adapter regproof_mesa_adapter{MESA_VERSION, kDialect, compile};

} // namespace regproof::fuzz::mesa
