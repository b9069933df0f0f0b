#include "alloc/ir/cursor.h"
#include "verifier/prove/assembly.h"
#include "verifier/prove/scanner.h"

#include <fmt/core.h>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;
using ir::Generation;

/// How the written operands differ from those of the machine instruction.
enum class OperandSyntax : uint8_t {
  plain,
  no_result,
  reversed,
  bit_count,
  pair_shift,
  reversed_pair_shift,
  packed,
};

struct Mnemonic {
  std::string_view name;
  ir::Opcode opcode;
  uint8_t size = kDwordBytes;
  OperandSyntax spelling = OperandSyntax::plain;
  Generation first = Generation::gfx7;
  Generation last = Generation::gfx12;
};

/// The encoding that a suffix or a modifier asks for.
enum class Suffix : uint8_t { none, e32, e64, sdwa };

constexpr auto kMnemonics = std::to_array<Mnemonic>({
    {"s_mov_b32", s_mov},
    {"s_mov_b64", s_mov, 8},
    {"s_xor_b32", s_xor},
    {"s_xor_b64", s_xor, 8},
    {"s_not_b32", s_not},
    {"s_not_b64", s_not, 8},
    {"s_cselect_b32", s_cselect},
    {"s_cselect_b64", s_cselect, 8},
    {"s_cmp_lg_u32", s_cmp_lg, 4, OperandSyntax::no_result},
    {"s_cmp_lg_i32", s_cmp_lg, 4, OperandSyntax::no_result},
    {"v_mov_b16", v_mov, 2, OperandSyntax::plain, Generation::gfx11},
    {"v_mov_b32", v_mov},
    {"v_mov_b64", v_mov, 8},
    {"v_pk_mov_b32", v_pk_mov, 8, OperandSyntax::packed, Generation::gfx90a, Generation::gfx90a},
    {"v_lshl_b64", v_mov, 8, OperandSyntax::pair_shift, Generation::gfx7, Generation::gfx7},
    {"v_lshr_b64", v_mov, 8, OperandSyntax::pair_shift, Generation::gfx7, Generation::gfx7},
    {"v_ashr_i64", v_mov, 8, OperandSyntax::pair_shift, Generation::gfx7, Generation::gfx7},
    {"v_lshlrev_b64", v_mov, 8, OperandSyntax::reversed_pair_shift, Generation::gfx8},
    {"v_lshrrev_b64", v_mov, 8, OperandSyntax::reversed_pair_shift, Generation::gfx8},
    {"v_ashrrev_i64", v_mov, 8, OperandSyntax::reversed_pair_shift, Generation::gfx8},
    {"v_xor_b16", v_xor, 2, OperandSyntax::plain, Generation::gfx11},
    {"v_xor_b32", v_xor},
    {"v_swap_b16", v_swap, 2},
    {"v_swap_b32", v_swap},
    {"v_alignbyte_b32", v_alignbyte},
    {"v_alignbit_b32", v_alignbyte, 4, OperandSyntax::bit_count},
    {"v_perm_b32", v_perm},
    {"v_and_b32", v_and},
    {"v_or_b32", v_or},
    {"v_lshl_b32", v_lshl, 4, OperandSyntax::plain, Generation::gfx7, Generation::gfx7},
    {"v_lshr_b32", v_lshr, 4, OperandSyntax::plain, Generation::gfx7, Generation::gfx7},
    {"v_lshlrev_b32", v_lshl, 4, OperandSyntax::reversed},
    {"v_lshrrev_b32", v_lshr, 4, OperandSyntax::reversed},
});

/// They move no data, so they are not part of a sequence's length.
constexpr auto kPassedOver = std::to_array<std::string_view>(
    {"s_nop", "v_nop", "s_waitcnt", "s_waitcnt_depctr", "s_wait_alu", "s_delay_alu"});

/// These add no bytes to the code, and neither repeat, skip nor move any.
constexpr auto kNotes = std::to_array<std::string_view>(
    {"globl", "global", "hidden", "protected", "weak", "type", "size", "file", "loc", "ident",
     "amdgcn_target", "amdhsa_code_object_version", "cfi_startproc", "cfi_endproc",
     "cfi_sections"});
/// Without a value to fill with, the assembler pads code with `s_nop`.
constexpr auto kAlignments = std::to_array<std::string_view>({"align", "balign", "p2align"});

/// How far the reading has come.
enum class Progress : uint8_t { before_code, in_code, after_end };

struct WrittenOperand {
  ir::SourcePosition where;
  std::optional<Number> number;
  RegisterRange range;
  /// The part that an SDWA selector or `op_sel` picks.
  std::optional<ir::ByteRange> selected;
};

class AssemblyLineReader {
public:
  AssemblyLineReader(const ir::Target& target, Progress& progress, std::string_view text,
                     uint32_t line)
      : chip_(target.info()), generation_(target.generation), progress_(progress), text_(text),
        in_(text, line), start_(in_.position()) {}

  /// Nothing for a line without an instruction.
  std::optional<MachineInstruction> read() {
    std::string name;
    bool is_directive = false;
    do {
      is_directive = in_.accept(".");
      name = in_.word();
    } while (!name.empty() && in_.accept(":"));
    if (name.empty() && !in_.at_end()) {
      in_.expected("an instruction");
    }
    if (is_directive) {
      check_directive(name);
    }
    if (name == "s_endpgm") {
      progress_ = Progress::after_end;
    }
    if (name.empty() || is_directive) {
      return std::nullopt;
    }
    if (name == "s_endpgm" || std::ranges::count(kPassedOver, name) != 0) {
      read_counters();
      return std::nullopt;
    }
    if (progress_ == Progress::after_end) {
      fail("this instruction follows s_endpgm, so it never runs");
    }
    progress_ = Progress::in_code;
    find_mnemonic(name);
    read_operands();
    while (!in_.at_end()) {
      read_modifier();
    }
    check_suffix();
    respell();
    if (mnemonic_.opcode != v_pk_mov && mnemonic_.size == kPairBytes) {
      for (WrittenOperand& operand : operands_) {
        extend_literal(operand);
      }
    }
    return build();
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { throw ir::InputError(start_, cause); }

  /// A number, or a list such as `vmcnt(0) & lgkmcnt(0)`.
  void read_counters() {
    if (in_.at_number()) {
      in_.number();
    }
    while (!in_.at_end()) {
      if (in_.word().empty() || !in_.accept("(") || in_.word().empty() || !in_.accept(")")) {
        fail("only a number, or counters such as vmcnt(0), may follow this instruction");
      }
      static_cast<void>(in_.accept("&") || in_.accept("|") || in_.accept(","));
    }
  }

  void check_directive(const std::string& name) {
    if (text_.find("/*") != std::string_view::npos || std::ranges::count(text_, '"') % 2 != 0) {
      fail("the prover does not follow a comment or a string that may run on to other lines");
    }
    bool is_harmless = progress_ == Progress::after_end || std::ranges::count(kNotes, name) != 0;
    if (!is_harmless && std::ranges::count(kAlignments, name) != 0) {
      in_.number();
      is_harmless = in_.at_end();
    } else if (!is_harmless && name == "text") {
      is_harmless = in_.at_end();
    } else if (!is_harmless && name == "section") {
      is_harmless = progress_ == Progress::before_code;
    }
    if (!is_harmless) {
      fail(fmt::format("the prover does not follow the directive {}, which can change the code",
                       ir::excerpt("." + name)));
    }
  }

  void find_mnemonic(std::string_view name) {
    for (const auto& [text, suffix] : {std::pair<std::string_view, Suffix>{"_e32", Suffix::e32},
                                       {"_e64", Suffix::e64},
                                       {"_sdwa", Suffix::sdwa}}) {
      if (suffix_ == Suffix::none && name.ends_with(text)) {
        name.remove_suffix(text.size());
        suffix_ = suffix;
      }
    }
    if (name == "v_pack_b32_f16") {
      fail("v_pack_b32_f16 may flush denormals, so it is a copy only in some float modes");
    }
    const auto* found = std::ranges::find(kMnemonics, name, &Mnemonic::name);
    if (found == kMnemonics.end()) {
      fail(fmt::format("'{:.40}' is not a copy instruction that the prover knows", name));
    }
    mnemonic_ = *found;
    if (generation_ < mnemonic_.first || generation_ > mnemonic_.last ||
        (name == "v_mov_b64" && !chip_.v_mov_b64)) {
      fail(fmt::format("{} has no {}", chip_.name, name));
    }
  }

  void ask_for(Suffix encoding) {
    if (suffix_ != Suffix::none && suffix_ != encoding) {
      fail("its suffix and its modifiers ask for different encodings");
    }
    suffix_ = encoding;
  }

  /// Without a suffix, the assembler takes whichever encoding can hold the operands.
  void check_suffix() const {
    const ir::Opcode opcode = mnemonic_.opcode;
    const bool has_literal = std::ranges::any_of(operands_, [this](const WrittenOperand& operand) {
      return operand.number &&
             !is_inline(generation_, operand.number->bits(kDwordBytes).value_or(0), kDwordBytes);
    });
    const bool is_vop2 = !is_scalar(opcode) && operands_.size() == 3 &&
                         (mnemonic_.size == kDwordBytes ||
                          (generation_ == Generation::gfx12 && mnemonic_.name == "v_lshlrev_b64"));
    const bool ends_in_vgpr = !operands_.back().number && is_vgpr(operands_.back().range.at);
    if (suffix_ == Suffix::sdwa) {
      if (mnemonic_.size != kDwordBytes || (opcode != v_mov && opcode != v_xor)) {
        fail("SDWA is known for v_mov_b32 and v_xor_b32 only");
      }
      const bool reads_vgprs = std::ranges::all_of(
          operands_, [](const WrittenOperand& operand) { return is_vgpr(operand.range.at); });
      if (generation_ < Generation::gfx8 || has_true16(generation_) || has_literal ||
          (generation_ == Generation::gfx8 && !reads_vgprs)) {
        fail("the target has no SDWA for these operands");
      }
    } else if (suffix_ == Suffix::e64) {
      if (is_scalar(opcode) || opcode == v_swap ||
          (has_literal && mnemonic_.size == kDwordBytes && generation_ < Generation::gfx10)) {
        fail("the target has no 64-bit encoding for this");
      }
    } else if (suffix_ == Suffix::e32 && !is_scalar(opcode)) {
      constexpr unsigned kVgprsWithHalves = 128;
      const bool reaches =
          mnemonic_.size != 2 || std::ranges::none_of(operands_, [](const WrittenOperand& operand) {
            const ir::Location at = operand.range.at;
            return is_vgpr(at) ? at.dword() >= kVgprsWithHalves : at.byte_in_dword() != 0;
          });
      if (!reaches || !(operands_.size() == 2 || (is_vop2 && ends_in_vgpr))) {
        fail("the 32-bit encoding cannot hold these operands");
      }
    } else if (is_vop2 && has_literal && !ends_in_vgpr && generation_ < Generation::gfx10) {
      fail("before gfx10, only an instruction that ends in a VGPR takes a literal");
    }
  }

  void read_operands() {
    const OperandSyntax spelling = mnemonic_.spelling;
    const bool extra =
        spelling == OperandSyntax::pair_shift || spelling == OperandSyntax::reversed_pair_shift;
    const unsigned count = 1 + ir::source_count(mnemonic_.opcode) + (extra ? 1 : 0);
    if (spelling == OperandSyntax::no_result) {
      operands_.push_back({.where = start_, .range = {ir::kScc}});
    }
    for (bool first = true; operands_.size() < count; first = false) {
      if (!first) {
        in_.expect(",");
      }
      WrittenOperand operand{.where = in_.position()};
      if (!operands_.empty() && in_.at_number()) {
        operand.number = in_.number(LeadingZero::octal);
      } else {
        operand.range = read_registers();
      }
      operands_.push_back(operand);
    }
  }

  /// In brackets the assembler takes expressions: `v[010]` is v8, and `v[3-3]` is v0.
  RegisterRange read_registers() {
    const ir::SourcePosition where = in_.position();
    const RegisterRange range = in_.registers();
    const std::string_view written =
        text_.substr(where.column - 1, in_.position().column - where.column);
    for (size_t i = written.find('['); i < written.size() - 1; ++i) {
      if (written[i + 1] == '-' || (!ir::is_digit(written[i]) && written[i + 1] == '0' &&
                                    i + 2 < written.size() && ir::is_digit(written[i + 2]))) {
        throw ir::InputError(where, "expected plain decimal register numbers, as in s[8:9]");
      }
    }
    return range;
  }

  void read_modifier() {
    if (in_.accept("dst_unused:")) {
      ask_for(Suffix::sdwa);
      preserves_ = in_.word() == "unused_preserve";
    } else if (in_.accept("dst_sel:")) {
      read_select(operands_[0]);
    } else if (in_.accept("src0_sel:")) {
      read_select(operands_[1]);
    } else if (operands_.size() > 2 && in_.accept("src1_sel:")) {
      read_select(operands_[2]);
    } else if ((mnemonic_.size == 2 || mnemonic_.opcode == v_pk_mov) && in_.accept("op_sel:")) {
      if (mnemonic_.size == 2) {
        ask_for(Suffix::e64);
      }
      in_.expect("[");
      do {
        op_sel_.push_back(in_.index(2, "a bit"));
      } while (in_.accept(","));
      in_.expect("]");
    } else if (mnemonic_.opcode == v_pk_mov && in_.accept("op_sel_hi:")) {
      if (!in_.accept("[") || !in_.accept("1") || !in_.accept(",") || !in_.accept("1") ||
          !in_.accept("]")) {
        fail("op_sel_hi is known only as [1,1], its default");
      }
    } else {
      in_.expected("the end of the instruction");
    }
  }

  void read_select(WrittenOperand& operand) {
    ask_for(Suffix::sdwa);
    if (in_.accept("byte_")) {
      operand.selected = {in_.index(4, "a byte number"), 1};
    } else if (in_.accept("word_")) {
      operand.selected = {2 * in_.index(2, "a word number"), 2};
    } else if (!in_.accept("dword")) {
      in_.expected("BYTE_n, WORD_n or DWORD");
    }
  }

  /// Brings the operands into the order and meaning of the machine instruction.
  void respell() {
    switch (mnemonic_.spelling) {
    case OperandSyntax::reversed:
      std::swap(operands_[1], operands_[2]);
      break;
    case OperandSyntax::bit_count:
      if (std::optional<Number>& count = operands_[3].number;
          count && !count->real && count->magnitude % 8 == 0) {
        count->magnitude /= 8;
        break;
      }
      fail("v_alignbit_b32 is known with a constant multiple of 8 only");
    case OperandSyntax::reversed_pair_shift:
      std::swap(operands_[1], operands_[2]);
      [[fallthrough]];
    case OperandSyntax::pair_shift:
      if (!operands_[2].number || operands_[2].number->bits(kDwordBytes) != 0) {
        fail(fmt::format("{} is known as a move only, with a shift of 0", mnemonic_.name));
      }
      operands_.pop_back();
      break;
    default:
      break;
    }
  }

  /// The assembler keeps the low 32 bits of a literal, however it is written, and the instruction
  /// decides what the high ones become.
  void extend_literal(WrittenOperand& operand) const {
    const auto bits = operand.number ? operand.number->bits(kPairBytes) : std::nullopt;
    if (!bits || is_inline(generation_, *bits, kPairBytes)) {
      return;
    }
    if (generation_ < Generation::gfx10 && !is_scalar(mnemonic_.opcode) &&
        (mnemonic_.name != "v_mov_b64" || suffix_ == Suffix::e64)) {
      fail("before gfx10, this encoding takes no literal");
    }
    if (operand.number->real || (*bits > UINT32_MAX && !is_negative_dword(*bits))) {
      throw ir::InputError(operand.where, "expected an inline constant, or an integer of 32 bits");
    }
    const uint64_t low = low_bytes(*bits, kDwordBytes);
    const bool negative = mnemonic_.name.ends_with("i64") && low > INT32_MAX;
    operand.number->negative = false;
    operand.number->magnitude = negative ? low | ~uint64_t{UINT32_MAX} : low;
  }

  MachineInstruction build() {
    unsigned size = mnemonic_.size;
    if (operands_[0].selected) {
      size = operands_[0].selected->size;
      if (!preserves_) {
        fail("SDWA is known with dst_unused:UNUSED_PRESERVE only");
      }
    }
    // op_sel lists the sources, then the result.
    for (size_t bit = 0; mnemonic_.size == 2 && bit < op_sel_.size(); ++bit) {
      WrittenOperand& operand = operands_[(bit + 1) % operands_.size()];
      if (bit >= operands_.size() ||
          (operand.range.size == 2 && operand.range.at.byte_in_dword() != 2 * op_sel_[bit])) {
        fail("op_sel does not agree with the operands");
      }
      if (operand.range.size != 2 && op_sel_[bit] != 0) {
        operand.selected = {2, 2};
      }
    }
    MachineInstruction instruction{mnemonic_.opcode, static_cast<uint8_t>(size),
                                   source(operands_[0], size).at};
    for (size_t index = 1; index < operands_.size(); ++index) {
      instruction.from.at(index - 1) =
          mnemonic_.opcode == v_pk_mov ? packed_source(index) : source(operands_[index], size);
    }
    return instruction;
  }

  /// The half of operand `index` that `op_sel` picks.
  [[nodiscard]] ir::Source packed_source(size_t index) const {
    const WrittenOperand& operand = operands_[index];
    const unsigned half = index <= op_sel_.size() ? op_sel_[index - 1] : 0;
    if (op_sel_.size() > 2 || (operand.number && half != 0)) {
      fail("op_sel is known with two bits only, and with 0 for a constant");
    }
    if (operand.number) {
      return source(operand, kDwordBytes);
    }
    const ir::Location pair = source(operand, kPairBytes).at;
    if (pair != even_pair_of(pair)) {
      throw ir::InputError(operand.where, "expected an even pair of registers");
    }
    return {pair + half * kDwordBytes};
  }

  [[nodiscard]] ir::Source source(const WrittenOperand& operand, unsigned size) const {
    const ir::ByteRange part = operand.selected.value_or(ir::ByteRange{0, size});
    if (part.size < size) {
      throw ir::InputError(operand.where, "SDWA that widens its source is not known");
    }
    const unsigned width = ir::source_size(mnemonic_.opcode, mnemonic_.size);
    if (operand.number) {
      const auto bits = operand.number->bits(width);
      if (!bits || (mnemonic_.size == 2 && (part.offset != 0 || operand.number->real))) {
        throw ir::InputError(operand.where,
                             fmt::format("expected an integer of {} bits", 8 * width));
      }
      return {.constant = low_bytes(*bits >> (8 * part.offset), size)};
    }
    const RegisterRange& range = operand.range;
    const bool low_half = range.size == 2 && range.at.byte_in_dword() == 0;
    const bool fits = range.size == mnemonic_.size ||
                      (mnemonic_.size == 2 && range.size == kDwordBytes) ||
                      (mnemonic_.opcode == v_alignbyte && &operand == &operands_[3] && low_half);
    // Only these name a half in the operand, and only a VGPR's.
    if (!fits || range.whole_wave ||
        (range.size == 2 && !(is_vgpr(range.at) && has_true16(generation_)))) {
      throw ir::InputError(operand.where,
                           fmt::format("expected a register of {} bits", 8 * mnemonic_.size));
    }
    return {range.at + part.offset};
  }

  const ir::ProcessorInfo& chip_;
  Generation generation_;
  Progress& progress_;
  Suffix suffix_ = Suffix::none;
  std::string_view text_;
  Scanner in_;
  ir::SourcePosition start_;
  Mnemonic mnemonic_{};
  std::vector<WrittenOperand> operands_; ///< The result first.
  std::vector<unsigned> op_sel_;
  bool preserves_ = true; ///< The assembler's default.
};

std::string_view without_comment(std::string_view line) {
  bool in_string = false;
  for (size_t i = 0; i < line.size(); ++i) {
    in_string = in_string != (line[i] == '"');
    if (!in_string && (line[i] == ';' || line[i] == '#' || line.substr(i).starts_with("//"))) {
      return line.substr(0, i);
    }
  }
  return line;
}

} // namespace

Sequence parse_assembly(const ir::Target& target, std::string_view text) {
  Sequence sequence;
  Progress progress = Progress::before_code;
  uint32_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    // To the assembler, a lone carriage return ends a line too.
    for (size_t start = 0; start < line.size();) {
      const std::string_view part = line.substr(start, line.find('\r', start) - start);
      start += part.size() + 1;
      if (const auto instruction =
              AssemblyLineReader(target, progress, without_comment(part), number).read()) {
        sequence.push_back(*instruction);
      }
    }
  }
  return sequence;
}

} // namespace regproof::verifier
