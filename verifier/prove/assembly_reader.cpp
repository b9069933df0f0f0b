#include "verifier/prove/assembly.h"
#include "verifier/prove/scanner.h"

#include <fmt/core.h>

namespace regproof::verifier {
namespace {

using enum ir::Opcode;
using ir::kDwordBytes;
using ir::MachineInstruction;

/// How the written operands differ from those of the machine instruction.
enum class Spelling : uint8_t { plain, no_result, reversed, bit_count, pair_shift, packed };

struct Mnemonic {
  std::string_view name;
  ir::Opcode opcode;
  uint8_t size = kDwordBytes;
  Spelling spelling = Spelling::plain;
};

constexpr auto kMnemonics = std::to_array<Mnemonic>({
    {"s_mov_b32", s_mov},
    {"s_mov_b64", s_mov, 8},
    {"s_xor_b32", s_xor},
    {"s_xor_b64", s_xor, 8},
    {"s_not_b32", s_not},
    {"s_not_b64", s_not, 8},
    {"s_cselect_b32", s_cselect},
    {"s_cselect_b64", s_cselect, 8},
    {"s_cmp_lg_u32", s_cmp_lg, 4, Spelling::no_result},
    {"s_cmp_lg_i32", s_cmp_lg, 4, Spelling::no_result},
    {"v_mov_b16", v_mov, 2},
    {"v_mov_b32", v_mov},
    {"v_pk_mov_b32", v_mov, 8, Spelling::packed},
    {"v_lshrrev_b64", v_mov, 8, Spelling::pair_shift},
    {"v_xor_b16", v_xor, 2},
    {"v_xor_b32", v_xor},
    {"v_swap_b16", v_swap, 2},
    {"v_swap_b32", v_swap},
    {"v_alignbyte_b32", v_alignbyte},
    {"v_alignbit_b32", v_alignbyte, 4, Spelling::bit_count},
    {"v_perm_b32", v_perm},
    {"v_and_b32", v_and},
    {"v_or_b32", v_or},
    {"v_lshl_b32", v_lshl},
    {"v_lshr_b32", v_lshr},
    {"v_lshlrev_b32", v_lshl, 4, Spelling::reversed},
    {"v_lshrrev_b32", v_lshr, 4, Spelling::reversed},
});

/// They move no data, so they are not part of a sequence's length.
constexpr auto kPassedOver = std::to_array<std::string_view>(
    {"s_nop", "v_nop", "s_waitcnt", "s_waitcnt_depctr", "s_wait_alu", "s_delay_alu", "s_endpgm"});

struct WrittenOperand {
  ir::SourcePosition where;
  std::optional<Number> number;
  RegisterRange range;
  /// The part that an SDWA selector or `op_sel` picks.
  std::optional<ir::ByteRange> selected;
};

class LineReader {
public:
  LineReader(std::string_view text, uint32_t line) : in_(text, line), start_(in_.position()) {}

  /// Nothing for a line without an instruction.
  std::optional<MachineInstruction> read() {
    std::string name = in_.accept(".") ? "." + in_.word() : in_.word();
    if (!name.empty() && in_.accept(":")) {
      name = in_.word();
    }
    if (name.empty() && !in_.at_end()) {
      in_.expected("an instruction");
    }
    if (name.empty() || name.starts_with('.') || std::ranges::count(kPassedOver, name) != 0) {
      return std::nullopt;
    }
    find_mnemonic(name);
    read_operands();
    while (!in_.at_end()) {
      read_modifier();
    }
    respell();
    return build();
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { throw ir::InputError(start_, cause); }

  void find_mnemonic(std::string_view name) {
    for (const std::string_view suffix : {"_e32", "_e64", "_sdwa"}) {
      name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
    }
    if (name == "v_pack_b32_f16") {
      fail("v_pack_b32_f16 may flush denormals, so it is a copy only in some float modes");
    }
    const auto* found = std::ranges::find(kMnemonics, name, &Mnemonic::name);
    if (found == kMnemonics.end()) {
      fail(fmt::format("'{:.40}' is not a copy instruction that the prover knows", name));
    }
    mnemonic_ = *found;
  }

  void read_operands() {
    const Spelling spelling = mnemonic_.spelling;
    const bool extra = spelling == Spelling::packed || spelling == Spelling::pair_shift;
    const unsigned count = 1 + ir::source_count(mnemonic_.opcode) + (extra ? 1 : 0);
    if (spelling == Spelling::no_result) {
      operands_.push_back({.where = start_, .range = {ir::kScc}});
    }
    for (bool first = true; operands_.size() < count; first = false) {
      if (!first) {
        in_.expect(",");
      }
      WrittenOperand operand{.where = in_.position()};
      if (!operands_.empty() && in_.at_number()) {
        operand.number = in_.number();
      } else {
        operand.range = in_.registers();
      }
      operands_.push_back(operand);
    }
  }

  void read_modifier() {
    if (in_.accept("dst_unused:")) {
      preserves_ = in_.word() == "unused_preserve";
    } else if (in_.accept("dst_sel:")) {
      read_select(operands_[0]);
    } else if (in_.accept("src0_sel:")) {
      read_select(operands_[1]);
    } else if (operands_.size() > 2 && in_.accept("src1_sel:")) {
      read_select(operands_[2]);
    } else if (mnemonic_.size != kDwordBytes && in_.accept("op_sel:")) {
      in_.expect("[");
      do {
        op_sel_.push_back(in_.index(2, "a bit"));
      } while (in_.accept(","));
      in_.expect("]");
    } else {
      in_.expected("the end of the instruction");
    }
  }

  void read_select(WrittenOperand& operand) {
    if (mnemonic_.size != kDwordBytes || (mnemonic_.opcode != v_mov && mnemonic_.opcode != v_xor)) {
      fail("SDWA is known for v_mov_b32 and v_xor_b32 only");
    }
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
    case Spelling::reversed:
      std::swap(operands_[1], operands_[2]);
      break;
    case Spelling::bit_count:
      if (std::optional<Number>& count = operands_[3].number;
          count && !count->real && count->magnitude % 8 == 0) {
        count->magnitude /= 8;
        break;
      }
      fail("v_alignbit_b32 is known with a constant multiple of 8 only");
    case Spelling::pair_shift:
      if (!operands_[1].number || operands_[1].number->bits(kDwordBytes) != 0) {
        fail("v_lshrrev_b64 is known as a move only, with a shift of 0");
      }
      operands_.erase(operands_.begin() + 1);
      break;
    case Spelling::packed:
      if (operands_[1].number ||
          source(operands_[1], kPairBytes) != source(operands_[2], kPairBytes) ||
          op_sel_ != std::vector{0U, 1U}) {
        fail("v_pk_mov_b32 is known as a move of one pair only, with op_sel:[0,1]");
      }
      operands_.pop_back();
      break;
    default:
      break;
    }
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
      instruction.from.at(index - 1) = source(operands_[index], size);
    }
    return instruction;
  }

  [[nodiscard]] ir::Source source(const WrittenOperand& operand, unsigned size) const {
    const ir::ByteRange part = operand.selected.value_or(ir::ByteRange{0, size});
    if (part.size < size) {
      throw ir::InputError(operand.where, "SDWA that widens its source is not known");
    }
    if (operand.number) {
      const auto bits = operand.number->bits(mnemonic_.size);
      if (!bits || (mnemonic_.size == 2 && part.offset != 0)) {
        throw ir::InputError(operand.where,
                             fmt::format("expected an integer of {} bits", 8 * mnemonic_.size));
      }
      return {.constant = low_bytes(*bits >> (8 * part.offset), size)};
    }
    const RegisterRange& range = operand.range;
    const bool low_half = range.size == 2 && range.at.byte_in_dword() == 0;
    const bool fits = range.size == mnemonic_.size ||
                      (mnemonic_.size == 2 && range.size == kDwordBytes) ||
                      (mnemonic_.opcode == v_alignbyte && &operand == &operands_[3] && low_half);
    if (!fits || range.whole_wave) {
      throw ir::InputError(operand.where,
                           fmt::format("expected a register of {} bits", 8 * mnemonic_.size));
    }
    return {range.at + part.offset};
  }

  Scanner in_;
  ir::SourcePosition start_;
  Mnemonic mnemonic_{};
  std::vector<WrittenOperand> operands_; ///< The result first.
  std::vector<unsigned> op_sel_;
  bool preserves_ = true; ///< The assembler's default.
};

} // namespace

Sequence parse_assembly(std::string_view text) {
  Sequence sequence;
  uint32_t number = 0;
  for (const std::string_view line : split_lines(text)) {
    ++number;
    const size_t comment = std::min(line.find_first_of(";#"), line.find("//"));
    if (const auto instruction = LineReader(line.substr(0, comment), number).read()) {
      sequence.push_back(*instruction);
    }
  }
  return sequence;
}

} // namespace regproof::verifier
