#include "verifier/mir/operations.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

using ir::kDwordBytes;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void mix_into(uint64_t& hash, uint64_t more) {
  hash = (hash ^ more) * 0x9E3779B97F4A7C15;
  hash ^= hash >> 29;
}

std::string without(std::string_view opcode, std::initializer_list<std::string_view> parts) {
  std::string rest(opcode);
  for (const std::string_view part : parts) {
    if (const size_t at = rest.find(part); at != std::string::npos) {
      rest.erase(at, part.size());
    }
  }
  return rest;
}

/// The same for all forms of one product and sum; empty for any other opcode.
std::string multiply_add_name(std::string_view opcode) {
  if (!has(opcode, "MA") && !has(opcode, "C_")) {
    return "";
  }
  std::string name = without(opcode, {"_e32", "_e64", "_gfx9", "_t16", "_fake16"});
  if ((name.starts_with("V_DOT") && name[6] == 'C' && !has(name, "_dpp")) ||
      name == "V_PK_FMAC_F16") {
    return name;
  }
  const size_t end = name.find('_', 2);
  const std::string_view stem = std::string_view(name).substr(2, end - 2);
  const std::string type =
      end == std::string::npos ? "" : without(name.substr(end), {"_LEGACY", "_DX9_ZERO"});
  constexpr auto kStems = std::to_array<std::string_view>(
      {"MAC", "MAD", "MADAK", "MADMK", "FMAC", "FMA", "FMAAK", "FMAMK"});
  if (std::ranges::count(kStems, stem) == 0 ||
      (type != "_F16" && type != "_F32" && type != "_F64")) {
    return "";
  }
  return name.substr(0, 2) + (stem[0] == 'F' ? "FMA" : "MAD") + name.substr(end);
}

/// Its two sources may change places, and have no modifiers.
bool is_symmetric(std::string_view opcode) {
  constexpr auto kStems =
      std::to_array<std::string_view>({"ADD_", "MUL_", "AND_B", "OR_B", "XOR_B", "MIN_", "MAX_"});
  return (opcode.starts_with("S_") || (opcode.starts_with("V_") && opcode.ends_with("_e32"))) &&
         std::ranges::any_of(
             kStems,
             [opcode](std::string_view stem) { return opcode.substr(2).starts_with(stem); }) &&
         !has(opcode, "LEGACY");
}

bool is_immediate(const Operand& operand, int64_t value) {
  return operand.kind == Operand::Kind::immediate && operand.immediate == value;
}

class OperationReader {
public:
  OperationReader(const Function& function, const Instruction& instruction,
                  const ir::Target& target)
      : function_(function), instruction_(instruction), operands_(instruction.operands),
        opcode_(instruction.opcode), target_(target) {}

  Operation read(size_t implicit_operands) && {
    const std::string family = multiply_add_name(opcode_);
    const bool is_scalar_load = opcode_.starts_with("S_LOAD_DWORD") && has(opcode_, "_IMM") &&
                                !has(opcode_, "SGPR") && operands_.size() > 2 &&
                                operands_[2].kind == Operand::Kind::immediate;
    if (!family.empty()) {
      read_multiply_add(family);
    } else {
      // A tie, or the choice between VGPRs and AGPRs, makes another opcode of one operation.
      const bool is_matrix = has(opcode_, "MFMA") || has(opcode_, "WMMA");
      made_.name = std::hash<std::string_view>()(
          is_scalar_load
              ? "S_LOAD"
              : (is_matrix ? without(opcode_, {"_mac", "_vgprcd", "_twoaddr", "_threeaddr"})
                           : opcode_));
    }
    for (uint32_t i = 0; i < operands_.size(); ++i) {
      if (is_scalar_load && i == 2) {
        made_.first_address = operands_[i].immediate;
        made_.address_step = target_.generation == ir::Generation::gfx7 ? 1 : kDwordBytes;
      } else if (operands_[i].implicit ? implicit_operands != 0
                                       : family.empty() || operands_[i].def) {
        implicit_operands -= operands_[i].implicit ? 1U : 0U;
        add(i);
      }
    }
    if (!family.empty() && !operands_.back().implicit) { // As people type it.
      made_.inputs.push_back(
          {{.kind = Operand::Kind::special_register, .bytes = {0, kDwordBytes}, .at = kMode}});
      made_.reads_exec = true;
    }
    read_quirk();
    read_facts();
    return std::move(made_);
  }

private:
  void add(uint32_t position) {
    const Operand operand = in_wave(operands_[position], target_);
    if (operand.kind == Operand::Kind::clobbers) {
      made_.clobbers = &function_.clobber_sets[operand.index];
    } else if (operand.kind == Operand::Kind::block) {
      wrong_operands(instruction_);
    } else if (!operand.is_storage()) {
      mix_into(made_.name, position * 8 + static_cast<unsigned>(operand.kind));
      mix_into(made_.name, operand.kind == Operand::Kind::stack_slot
                               ? operand.index
                               : static_cast<uint64_t>(operand.immediate));
    } else if (operand.def) {
      made_.results.push_back(operand);
    } else if (operand.implicit && is_exec(operand.at)) {
      made_.reads_exec = true;
    } else {
      made_.inputs.push_back({operand, 0, position});
    }
  }

  Input sized(uint32_t position, unsigned size) const {
    Operand operand = operands_.at(position);
    operand.bytes = operand.is_storage() ? operand.bytes : ir::ByteRange(0, size);
    if (operand.def || operand.kind == Operand::Kind::block ||
        operand.kind == Operand::Kind::clobbers) {
      wrong_operands(instruction_);
    }
    return {operand, 0, position};
  }

  /// Each form has the factors and then the addend. The long one has a modifier before each, and
  /// settings after the last.
  void read_multiply_add(const std::string& family) {
    const bool is_long = opcode_.ends_with("_e64");
    const size_t count = explicit_operands(instruction_).size();
    if (is_long ? count < 7 : count != 4) {
      wrong_operands(instruction_);
    }
    made_.name = std::hash<std::string>()(family);
    made_.commutes = true;
    const bool is_half = family.ends_with("_F16") && !has(family, "DOT") && !has(family, "PK");
    for (uint32_t i = 1; i <= 3; ++i) {
      Input& input = made_.inputs.emplace_back(
          sized(is_long ? 2 * i : i, is_half ? 2 : (family.ends_with("_F64") ? 8 : kDwordBytes)));
      input.modifier = is_long ? operands_[2 * i - 1].immediate : 0;
      constexpr int64_t kTakesHighHalf = 4;
      if (is_half && input.operand.bytes.size == kDwordBytes &&
          (input.modifier & kTakesHighHalf) == 0) {
        input.operand = slice(input.operand, {0, 2});
      }
    }
    for (size_t i = 7; i < count; ++i) {
      if (operands_[i].immediate != 0) {
        mix_into(made_.name, static_cast<uint64_t>(operands_[i].immediate) * 16 + i);
      }
    }
  }

  void read_quirk() {
    const size_t inputs = made_.inputs.size();
    const auto input_size = [this](size_t index) { return made_.inputs[index].operand.bytes.size; };
    const auto is_plain_choice = [this] {
      return operands_.size() > 5 && is_immediate(operands_[1], 0) && is_immediate(operands_[3], 0);
    };
    if (made_.results.empty()) {
      return;
    }
    const unsigned size = made_.results[0].bytes.size;
    if (opcode_ == "V_CNDMASK_B32_e64" && is_plain_choice() && is_immediate(operands_[2], 0) &&
        is_immediate(operands_[4], 1) && inputs == 1 && input_size(0) == target_.mask_bytes() &&
        size == kDwordBytes) {
      made_.quirk = Quirk::mask_as_number;
    } else if ((opcode_ == "V_CMP_NE_U32_e32" || opcode_ == "V_CMP_NE_U32_e64") && inputs == 1 &&
               size == target_.mask_bytes() &&
               std::ranges::any_of(
                   operands_, [](const Operand& operand) { return is_immediate(operand, 1); })) {
      made_.quirk = Quirk::is_not_one;
    } else if (opcode_.starts_with("S_CSELECT_B") && operands_.size() > 3 &&
               operands_[3].at == ir::kScc) {
      made_.quirk = Quirk::select;
      made_.inputs = {sized(1, size), sized(2, size), sized(3, size)};
    } else if (opcode_ == "V_SET_INACTIVE_B32" && is_plain_choice() &&
               operands_[5].bytes.size == target_.mask_bytes()) {
      made_.quirk = Quirk::set_inactive;
      made_.inputs = {sized(2, size), sized(4, size), sized(5, size)};
      made_.inputs[2].operand.undef =
          false; // si-wqm puts the saved exec there, and leaves the flag.
    } else if (opcode_ == "V_READLANE_B32" && inputs == 1 && operands_.size() > 2 &&
               operands_[2].kind == Operand::Kind::immediate) {
      made_.quirk = Quirk::reads_lane;
      made_.lane = static_cast<unsigned>(operands_[2].immediate) % target_.wave_size;
    } else if (opcode_ == "V_WRITELANE_B32" && operands_.size() > 2 &&
               operands_[2].kind == Operand::Kind::immediate) {
      made_.quirk = Quirk::writes_lane;
      made_.lane = static_cast<unsigned>(operands_[2].immediate) % target_.wave_size;
    } else if (opcode_ == "ENTER_STRICT_WQM" ||
               (opcode_.starts_with("S_WQM_B") && size == target_.mask_bytes() && inputs == 1)) {
      made_.quirk = Quirk::whole_quads;
    }
  }

  void read_facts() {
    const bool crosses_lanes = has(opcode_, "_dpp") || has(opcode_, "LANE");
    const bool leaves = instruction_.meaning == Meaning::end ||
                        opcode_.starts_with("SI_TCRETURN") || opcode_.starts_with("S_SETPC");
    if (function_.is_snapshot) {
      // A tied multiply-add may become an untied one, which LLVM computes again.
      made_.is_pure =
          (instruction_.is_pure || (made_.commutes && instruction_.is_removable)) && !crosses_lanes;
      made_.is_ordered = instruction_.is_ordered;
      made_.is_removable = instruction_.is_removable;
    } else {
      const bool is_tag = instruction_.meaning == Meaning::opaque;
      made_.is_pure = made_.commutes;
      made_.is_ordered = is_tag || leaves || instruction_.is_ordered;
      made_.is_removable =
          made_.is_pure || instruction_.is_removable || (instruction_.meaning == Meaning::logic);
      made_.commutes |=
          is_symmetric(opcode_) && made_.inputs.size() >= 2 && made_.inputs[1].position == 2;
      if (opcode_.starts_with("S_SET_GPR_IDX")) {
        outside_subset(instruction_.position, "indexing of VGPRs by a mode");
      }
      if (has(opcode_, "CALL") || has(opcode_, "SWAPPC")) {
        outside_subset(instruction_.position, "a call, whose clobbers only LLVM knows,");
      }
    }
    made_.is_pure &= made_.results.size() == 1;
    made_.gives_masks =
        opcode_.starts_with("V_") && !has(opcode_, "_READ") && !opcode_.starts_with("V_S_");
    made_.may_wake_lanes =
        !has(opcode_, "KILL") && !has(opcode_, "DEMOTE") && !has(opcode_, "CMPX");
    // Where the wave ends, its mask no longer matters.
    const bool ends_wave = opcode_.starts_with("S_ENDPGM") || opcode_ == "SI_EARLY_TERMINATE_SCC0";
    made_.reads_exec = !ends_wave && (made_.reads_exec || leaves || made_.clobbers != nullptr);
  }

  const Function& function_;
  const Instruction& instruction_;
  const std::vector<Operand>& operands_;
  std::string_view opcode_;
  const ir::Target& target_;
  Operation made_;
};

} // namespace

Operation operation_of(const Function& function, const Instruction& instruction,
                       const ir::Target& target, size_t implicit_operands) {
  return OperationReader(function, instruction, target).read(implicit_operands);
}

Operand in_wave(Operand operand, const ir::Target& target) {
  if (operand.implicit && (operand.at == ir::kVcc || operand.at == ir::kExec)) {
    operand.bytes.size =
        static_cast<uint8_t>(std::min<unsigned>(operand.bytes.size, target.mask_bytes()));
  }
  return operand;
}

Logic logic_of(std::string_view opcode) {
  if (opcode.starts_with("S_AND")) {
    return opcode.starts_with("S_ANDN2") ? Logic::and_not : Logic::and_;
  }
  return opcode.starts_with("S_XOR") ? Logic::xor_
                                     : (opcode.starts_with("S_ORN2") ? Logic::or_not : Logic::or_);
}

} // namespace regproof::verifier::mir
