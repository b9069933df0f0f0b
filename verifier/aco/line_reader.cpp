#include "verifier/aco/listing.h"

#include <fmt/core.h>

#include <charconv>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;

/// Reads as zero and swallows writes.
constexpr ir::Location kNull = ir::sgpr(125);

bool is_trap_register(const Item& item) {
  return item.at >= ir::sgpr(108) && item.at < ir::kM0 && item.size == kDwordBytes;
}

struct NamedRegister {
  std::string_view name;
  ir::Location at;
  uint8_t size;
};

constexpr std::array<NamedRegister, 9> kNamedRegisters{{
    {"scc", ir::kScc, 4},
    {"exec", ir::kExec, 0},
    {"vcc", ir::kVcc, 0},
    {"m0", ir::kM0, 4},
    {"exec_lo", ir::kExec, 4},
    {"exec_hi", ir::kExec + 4, 4},
    {"vcc_lo", ir::kVcc, 4},
    {"vcc_hi", ir::kVcc + 4, 4},
    {"null", kNull, 4},
}};

class LineReader {
public:
  LineReader(ir::Cursor text, Temporaries& temporaries, Listing& listing)
      : text_(text), temporaries_(temporaries), items_(listing.items),
        starts_program_(listing.lines.empty()), line_(listing.lines.emplace_back()) {}

  void read() {
    skip_demand();
    line_.text = text_.rest();
    while (!line_.text.empty() && ir::is_blank(line_.text.back())) {
      line_.text.remove_suffix(1);
    }
    line_.position = text_.position();
    line_.first_item = static_cast<uint32_t>(items_.size());
    if (at_class()) {
      do {
        read_definition();
      } while (text_.accept(','));
      text_.expect('=');
    }
    if (!ir::is_letter(text_.peek())) {
      text_.expected("an opcode");
    }
    line_.name = text_.word();
    line_.opcode = &find_opcode(line_.name);
    if (at_operand()) {
      do {
        read_operand();
      } while (text_.accept(','));
    }
    while (!text_.at_end()) {
      read_modifier();
    }
  }

private:
  void skip_demand() {
    if (text_.peek() == '(') {
      text_.advance(text_.peek_while([](char c) { return c != ')'; }).size());
      text_.expect(')');
    }
  }

  /// Such as `v2b:`, but not `s_nop` or `offset:`.
  [[nodiscard]] bool at_class() const {
    const size_t letters = text_.peek() == 'l' ? 2 : 1;
    return ir::is_letter(text_.peek()) && ir::is_digit(text_.peek(letters)) &&
           text_.peek(text_.peek_word().size()) == ':';
  }

  [[nodiscard]] bool at_wrapper() const {
    const std::string_view rest = text_.rest();
    return rest.starts_with("hi(") || rest.starts_with("lo(") || rest.starts_with("neg(");
  }

  [[nodiscard]] bool at_operand() const {
    const char c = text_.peek();
    return c == '%' || c == '(' || c == '-' || c == '|' ||
           (ir::is_digit(c) && text_.peek(1) != 'd') || at_wrapper() || at_class();
  }

  void read_class(Item& item) {
    const ir::Type type = ir::read_type(text_);
    text_.expect(':');
    item.bank = type.bank;
    item.size = static_cast<uint8_t>(type.size);
  }

  void read_definition() {
    const ir::SourcePosition start = text_.position();
    Item item;
    read_class(item);
    read_storage(item);
    text_.skip_blanks();
    if (item.temporary) {
      ir::Value& value = temporaries_[item.temporary];
      if (value.size != 0 && (value.size != item.size || value.bank != item.bank)) {
        throw ir::InputError(start, fmt::format("%{} already has another class", value.label));
      }
      value.bank = item.bank;
      value.size = item.size;
      if (starts_program_ && is_trap_register(item)) {
        temporaries_.in_trap_registers[item.temporary] = item.at;
        return;
      }
    } else if (item.at == kNull) {
      return;
    }
    items_.push_back(item);
    ++line_.result_count;
  }

  void read_storage(Item& item) {
    while (text_.accept('(')) {
      const std::string_view flag = text_.word();
      item.killed = item.killed || flag == "kill";
      item.late = item.late || flag == "latekill";
      text_.expect(')');
    }
    text_.expect('%');
    const uint32_t label = text_.digits(UINT32_MAX, "the number of a temporary");
    if (label != 0) {
      item.temporary = temporaries_.intern(label);
    } else {
      item.what = Item::What::bare_register;
    }
    if (text_.accept(':')) {
      read_register(item);
    } else if (label == 0) {
      text_.expected("':' and a register after %0");
    }
  }

  void read_register(Item& item) {
    const ir::Cursor start = text_;
    const unsigned printed = text_.peek(1) == '[' ? read_numbered(item) : read_named(item);
    if (printed > ir::kMaxValueBytes || item.at.byte() + printed > ir::kMaxVgprs * kDwordBytes) {
      start.fail("the registers run past the end of their file");
    }
    if (item.size == 0) {
      item.size = static_cast<uint8_t>(printed);
      item.bank = ir::natural_bank(item.at);
    }
  }

  unsigned read_named(Item& item) {
    const std::string_view name = text_.peek_word();
    for (const NamedRegister& named : kNamedRegisters) {
      if (name == named.name) {
        text_.advance(name.size());
        item.at = named.at;
        return named.size;
      }
    }
    text_.expected("a register");
  }

  unsigned read_numbered(Item& item) {
    const ir::Cursor start = text_;
    const char file = text_.peek();
    if (file != 's' && file != 'v') {
      text_.expected("a register");
    }
    text_.advance(2);
    const uint32_t first = text_.digits(ir::kMaxVgprs - 1, "a register number");
    const uint32_t last =
        text_.accept('-') ? text_.digits(ir::kMaxVgprs - 1, "a register number") : first;
    text_.expect(']');
    uint32_t low_bit = 0;
    uint32_t end_bit = last < first ? 0 : (last - first + 1) * 32;
    if (text_.accept('[')) {
      low_bit = text_.digits(31, "the first bit");
      text_.expect(':');
      end_bit = text_.digits(8 * ir::kMaxValueBytes, "the last bit");
      text_.expect(']');
    }
    if (end_bit <= low_bit || (low_bit | end_bit) % 8 != 0) {
      start.fail("a register range runs upwards and covers whole bytes");
    }
    item.at = (file == 's' ? ir::sgpr(first) : ir::vgpr(first)) + low_bit / 8;
    return (end_bit - low_bit) / 8;
  }

  /// Returns how many brackets and bars are left to close.
  unsigned read_wrappers(Item& item) {
    unsigned open = 0;
    while (true) {
      const bool minus =
          text_.peek() == '-' && (!ir::is_digit(text_.peek(1)) || text_.rest().starts_with("-0x"));
      if (minus || text_.peek() == '|') {
        open += minus ? 0 : 1;
        item.modified = true;
        text_.take(1);
      } else if (at_wrapper()) {
        const std::string_view wrapper = text_.word();
        item.select = wrapper == "hi" ? 2 : item.select;
        item.modified = item.modified || wrapper == "neg";
        text_.take(1);
        ++open;
      } else {
        return open;
      }
    }
  }

  void read_operand() {
    Item item;
    unsigned open = read_wrappers(item);
    if (text_.peek() == '%' || text_.peek() == '(') {
      read_storage(item);
      replace_trap_register(item);
    } else if (at_class()) {
      read_class(item);
      if (!text_.accept("undef")) {
        text_.expected("'undef'");
      }
      item.what = Item::What::undef;
    } else if (ir::is_digit(text_.peek()) || text_.peek() == '-') {
      item.what = Item::What::constant;
      item.constant = read_constant(text_);
    } else {
      text_.expected("an operand");
    }
    read_suffixes(item);
    for (; open > 0; --open) {
      if (!text_.accept(')') && !text_.accept('|')) {
        text_.expected("')' or '|'");
      }
      read_suffixes(item);
    }
    text_.skip_blanks();
    items_.push_back(item);
    ++line_.operand_count;
  }

  void replace_trap_register(Item& item) const {
    const auto found = temporaries_.in_trap_registers.find(item.temporary);
    if (found != temporaries_.in_trap_registers.end() && (!item.at || is_trap_register(item))) {
      item = {.constant = trap_constant(item.at ? item.at : found->second),
              .what = Item::What::constant,
              .select = item.select,
              .modified = item.modified};
    }
  }

  /// The swizzle and the signs of a packed operand.
  void read_suffixes(Item& item) {
    const auto is_half = [this](size_t at) {
      return text_.peek(at) == 'x' || text_.peek(at) == 'y';
    };
    if (text_.peek() == '.' && is_half(1) && is_half(2)) {
      item.select = text_.peek(1) == 'y' ? 2 : 0;
      item.upper_select = text_.peek(2) == 'y' ? 2 : 0;
      text_.advance(3);
    }
    if (text_.accept("*[")) {
      text_.advance(text_.peek_while([](char c) { return c != ']'; }).size());
      text_.expect(']');
      item.modified = true;
    }
  }

  /// `index` counts results first.
  void read_selector(uint32_t index, std::string_view selector) {
    const bool numbered = selector.size() == 6 && selector[5] >= '0' && selector[5] <= '3';
    const std::string_view unit = numbered ? selector.substr(1, 4) : selector;
    const unsigned size = unit == "byte" ? 1 : (unit == "word" ? 2 : kDwordBytes);
    const unsigned select = numbered ? size * static_cast<unsigned>(selector[5] - '0') : 0;
    if (index >= line_.result_count + line_.operand_count || select >= kDwordBytes ||
        (size == kDwordBytes && selector != "dword")) {
      text_.expected("an SDWA selector of one of the instruction's registers");
    }
    line_.sdwa = true;
    items_[line_.first_item + index].select = static_cast<uint8_t>(select);
    items_[line_.first_item + index].select_size = static_cast<uint8_t>(size);
  }

  /// Modifiers that have no bearing on registers are passed over.
  void read_modifier() {
    const std::string_view token = text_.peek_token();
    const std::string_view key = token.substr(0, token.find(':'));
    const std::string_view value = token.substr(std::min(token.size(), key.size() + 1));
    if (token.find('%') != std::string_view::npos || token == "=") {
      text_.expected("a modifier, or ',' before another operand");
    }
    if (ir::at_block_label(text_)) {
      ir::Cursor label = text_;
      const ir::BlockId block(ir::read_block_label(label));
      line_.target = line_.target ? line_.target : block;
    } else if (key == "dst_sel") {
      read_selector(0, value);
    } else if (key == "src0_sel" || key == "src1_sel") {
      read_selector(line_.result_count + (key[3] == '0' ? 0 : 1), value);
    } else if (key == "imm") {
      std::from_chars(value.data(), value.data() + value.size(), line_.immediate.emplace());
    } else if (key == "opsel_hi" && line_.result_count != 0) {
      items_[line_.first_item].select = 2;
    } else {
      line_.preserves = line_.preserves || key == "dst_preserve";
      line_.d16 = line_.d16 || key == "d16";
      line_.clamps = line_.clamps || key == "clamp";
      line_.scales = line_.scales || key.starts_with('*');
      line_.dpp = line_.dpp || key == "quad_perm" || key == "dpp8" || key.starts_with("row_") ||
                  key.starts_with("wave_");
    }
    text_.take(token.size());
  }

  ir::Cursor text_;
  Temporaries& temporaries_;
  std::vector<Item>& items_;
  bool starts_program_;
  Line& line_;
};

} // namespace

void read_line(ir::Cursor text, Temporaries& temporaries, Listing& listing) {
  LineReader(text, temporaries, listing).read();
}

} // namespace regproof::verifier::aco
