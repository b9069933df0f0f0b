#include "verifier/mir/names.h"

#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

namespace regproof::verifier::mir {
namespace {

using ir::kDwordBytes;

constexpr unsigned kHalfBytes = 2;
constexpr unsigned kNumberedSgprs = 106;

struct MirRegisterName {
  std::string_view name;
  ir::Location at;
  unsigned size;
};
constexpr auto kNamedRegisters = std::to_array<MirRegisterName>({
    {"vcc", ir::kVcc, 8},
    {"vcc_lo", ir::kVcc, 4},
    {"vcc_hi", ir::kVcc + 4, 4},
    {"exec", ir::kExec, 8},
    {"exec_lo", ir::kExec, 4},
    {"exec_hi", ir::kExec + 4, 4},
    {"m0", ir::kM0, 4},
    {"scc", ir::kScc, 4},
});

/// The places of these are our own, beyond all that is allocated. A pair has halves `_lo` and
/// `_hi`.
constexpr auto kSpecialRegisters = std::to_array<MirRegisterName>({
    {"mode", kMode, 4},
    {"sp_reg", ir::sgpr(129), 4},
    {"fp_reg", ir::sgpr(130), 4},
    {"lds_direct", ir::sgpr(131), 4},
    {"private_rsrc_reg", ir::sgpr(132), 16},
    {"flat_scr", ir::sgpr(136), 8},
    {"xnack_mask", ir::sgpr(138), 8},
    {"tba", ir::sgpr(140), 8},
    {"tma", ir::sgpr(142), 8},
    {"src_shared_base", ir::sgpr(144), 8},
    {"src_shared_limit", ir::sgpr(146), 8},
    {"src_private_base", ir::sgpr(148), 8},
    {"src_private_limit", ir::sgpr(150), 8},
    {"sgpr_null64", ir::sgpr(152), 8},
    {"sgpr_null", ir::sgpr(152), 4},
    {"src_pops_exiting_wave_id", ir::sgpr(154), 4},
    {"pc_reg", ir::sgpr(156), 8},
});
constexpr ir::Location kFirstTrapRegister = ir::sgpr(108);
constexpr unsigned kTrapRegisters = 16;

constexpr auto kFiles = std::to_array<std::pair<std::string_view, ir::Space>>(
    {{"vgpr", ir::Space::vgpr}, {"sgpr", ir::Space::sgpr}, {"agpr", ir::Space::agpr}});

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

struct Run {
  unsigned first_byte;
  unsigned size;
};

/// `STEM3_STEM4_STEM5`, or `STEM3_lo16`.
std::optional<Run> read_run(std::string_view name, std::string_view stem, unsigned dwords) {
  const std::optional<unsigned> first = take_prefix(name, stem) ? take_number(name) : std::nullopt;
  if (!first || *first >= dwords) {
    return std::nullopt;
  }
  if (name == "_lo16" || name == "_hi16") {
    return Run{*first * kDwordBytes + (name == "_hi16" ? kHalfBytes : 0), kHalfBytes};
  }
  unsigned count = 1;
  for (; !name.empty(); ++count) {
    if (!take_prefix(name, "_") || !take_prefix(name, stem) ||
        take_number(name) != *first + count) {
      return std::nullopt;
    }
  }
  if (*first + count > dwords || count * kDwordBytes > ir::kMaxValueBytes) {
    return std::nullopt;
  }
  return Run{*first * kDwordBytes, count * kDwordBytes};
}

std::string run_name(std::string_view stem, Run run) {
  const unsigned first = run.first_byte / kDwordBytes;
  std::string name = fmt::format("{}{}", stem, first);
  if (run.size == kHalfBytes) {
    name += run.first_byte % kDwordBytes == 0 ? "_lo16" : "_hi16";
  }
  for (unsigned dword = 1; dword < run.size / kDwordBytes; ++dword) {
    name += fmt::format("_{}{}", stem, first + dword);
  }
  return name;
}

} // namespace

std::optional<unsigned> take_number(std::string_view& text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) {
    return std::nullopt;
  }
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

Meaning meaning_of(std::string_view name) {
  using enum Meaning;
  name.remove_suffix(name.ends_with("_term") ? 5 : 0);
  if (const std::optional<Meaning> meaning = find_opcode(name)) {
    return *meaning;
  }
  static const std::unordered_map<std::string_view, Meaning> kOpcodes{
      {"ARITH_FENCE", move},
      {"WQM", move},
      {"SOFT_WQM", move},
      {"STRICT_WWM", move},
      {"STRICT_WQM", move},
      {"EXIT_STRICT_WWM", move},
      {"EXIT_STRICT_WQM", move},
      {"V_MOV_B64_e64", move},
      {"S_CBRANCH_EXECNZ", branch_if_set},
      {"SI_WATERFALL_LOOP", branch_if_set},
      {"S_CBRANCH_EXECZ", branch_if_clear},
      {"SI_BR_UNDEF", branch_if_set},
      {"BUNDLE", bundle},
      {"ENTER_STRICT_WWM", enter_whole_wave},
      {"SI_IF", si_if},
      {"SI_ELSE", si_else},
      {"SI_IF_BREAK", si_if_break},
      {"SI_LOOP", si_loop},
      {"SI_END_CF", si_end_cf},
      {"SI_SPILL_S32_TO_VGPR", save_to_lane},
      {"SI_RESTORE_S32_FROM_VGPR", restore_from_lane}};
  if (const auto found = kOpcodes.find(name); found != kOpcodes.end()) {
    return found->second;
  }
  if (take_prefix(name, "SI_SPILL_")) {
    return name.ends_with("_SAVE") ? save : (name.ends_with("_RESTORE") ? restore : other);
  }
  for (const std::string_view stem : {"S_AND_", "S_OR_", "S_XOR_", "S_ANDN2_", "S_ORN2_"}) {
    if (take_prefix(name, stem)) {
      const bool saves_exec = take_prefix(name, "SAVEEXEC_") || take_prefix(name, "WREXEC_");
      return name != "B32" && name != "B64" ? other : (saves_exec ? logic_into_exec : logic);
    }
  }
  return other;
}

std::optional<Meaning> find_opcode(std::string_view name) {
  using enum Meaning;
  static const std::unordered_map<std::string_view, Meaning> kOpcodes{
      {"S_NOP", opaque},
      {"PHI", phi},
      {"COPY", move},
      {"WWM_COPY", move},
      {"S_MOV_B32", move},
      {"S_MOV_B64", move},
      {"S_MOV_B64_IMM_PSEUDO", move},
      {"V_MOV_B16_t16_e32", move},
      {"V_MOV_B16_t16_e64", move},
      {"V_MOV_B32_e32", move},
      {"V_MOV_B32_e64", move},
      {"V_MOV_B64_e32", move},
      {"V_MOV_B64_PSEUDO", move},
      {"AV_MOV_B32_IMM_PSEUDO", move},
      {"AV_MOV_B64_IMM_PSEUDO", move},
      {"V_ACCVGPR_MOV_B32", move},
      {"V_ACCVGPR_READ_B32_e64", move},
      {"V_ACCVGPR_WRITE_B32_e64", move},
      {"REG_SEQUENCE", sequence},
      {"INSERT_SUBREG", insert},
      {"EXTRACT_SUBREG", extract},
      {"IMPLICIT_DEF", implicit_def},
      {"INIT_UNDEF", implicit_def},
      {"KILL", kill},
      {"V_MAC_F32_e32", multiply_add},
      {"V_MAC_F32_e64", multiply_add},
      {"V_MAD_F32_e64", multiply_add},
      {"V_MADAK_F32", multiply_add},
      {"V_MADMK_F32", multiply_add},
      {"V_FMAC_F32_e32", multiply_add},
      {"V_FMAC_F32_e64", multiply_add},
      {"V_FMA_F32_e64", multiply_add},
      {"V_FMAAK_F32", multiply_add},
      {"V_FMAMK_F32", multiply_add},
      {"S_BRANCH", jump},
      {"S_CBRANCH_SCC1", branch_if_set},
      {"S_CBRANCH_SCC0", branch_if_clear},
      {"S_CBRANCH_VCCNZ", branch_if_set},
      {"S_CBRANCH_VCCZ", branch_if_clear},
      {"S_ENDPGM", end},
      {"SI_RETURN", end},
      {"SI_RETURN_TO_EPILOG", end},
  };
  const auto found = kOpcodes.find(name);
  return found == kOpcodes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<RegisterType> find_class(std::string_view name) {
  take_prefix(name, "gfx_");
  take_prefix(name, "ccr_");
  const bool scalar = take_prefix(name, "sreg_") || take_prefix(name, "sgpr_");
  if (!scalar && !take_prefix(name, "vgpr_") && !take_prefix(name, "vreg_") &&
      !take_prefix(name, "agpr_") && !take_prefix(name, "areg_") && !take_prefix(name, "av_")) {
    return std::nullopt;
  }
  // What follows the width only narrows the class.
  const unsigned bits = take_number(name).value_or(0);
  const bool whole_dwords = bits != 0 && bits % 32 == 0 && bits / 8 <= ir::kMaxValueBytes;
  if ((!whole_dwords && (scalar || bits != 16)) || (!name.empty() && name[0] != '_')) {
    return std::nullopt;
  }
  return RegisterType{scalar ? ir::Bank::scalar : ir::Bank::vector, bits / 8};
}

std::optional<ir::ByteRange> find_subregister(std::string_view name) {
  if (name == "lo16" || name == "hi16") {
    return ir::ByteRange(name == "hi16" ? kHalfBytes : 0, kHalfBytes);
  }
  const std::optional<Run> run = read_run(name, "sub", ir::kMaxValueBytes / kDwordBytes);
  return run ? std::optional(ir::ByteRange(run->first_byte, run->size)) : std::nullopt;
}

std::string subregister_name(ir::ByteRange bytes) {
  if (bytes.size == kHalfBytes && bytes.offset < kDwordBytes) {
    return bytes.offset == 0 ? "lo16" : "hi16";
  }
  return run_name("sub", {bytes.offset, bytes.size});
}

std::optional<Operand> find_physical_register(std::string_view name) {
  for (const auto& [stem, space] : kFiles) {
    if (const std::optional<Run> run =
            read_run(name, stem, space == ir::Space::sgpr ? kNumberedSgprs : ir::kMaxVgprs)) {
      return physical_operand({space, run->first_byte}, run->size);
    }
  }
  for (const MirRegisterName& named : kNamedRegisters) {
    if (name == named.name) {
      return physical_operand(named.at, named.size);
    }
  }
  const auto special = [](ir::Location at, unsigned size) {
    return Operand{.kind = Operand::Kind::special_register, .bytes = {0, size}, .at = at};
  };
  if (const std::optional<Run> run = read_run(name, "ttmp", kTrapRegisters)) {
    return special(kFirstTrapRegister + run->first_byte, run->size);
  }
  for (const auto& [stem, at, size] : kSpecialRegisters) {
    std::string_view half = name;
    if (take_prefix(half, stem) &&
        (half.empty() || (size == 8 && (half == "_lo" || half == "_hi")))) {
      return special(at + (half == "_hi" ? kDwordBytes : 0), half.empty() ? size : kDwordBytes);
    }
  }
  return std::nullopt;
}

std::string physical_register_name(ir::Location at, unsigned size) {
  for (const MirRegisterName& named : kNamedRegisters) {
    if (at == named.at && size == named.size) {
      return std::string(named.name);
    }
  }
  for (const MirRegisterName& named : kSpecialRegisters) {
    if (ir::overlaps(at, size, named.at, named.size)) {
      return std::string(named.name) + (size == named.size ? "" : (at == named.at ? "_lo" : "_hi"));
    }
  }
  if (ir::overlaps(at, size, kFirstTrapRegister, kTrapRegisters * kDwordBytes)) {
    return run_name("ttmp", {at.byte() - kFirstTrapRegister.byte(), size});
  }
  for (const auto& [stem, space] : kFiles) {
    if (at.space() == space) {
      return run_name(stem, {at.byte(), size});
    }
  }
  return "noreg";
}

} // namespace regproof::verifier::mir
