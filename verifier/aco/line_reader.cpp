#include "verifier/aco/modifiers.h"
#include "verifier/aco/reader.h"

#include <fmt/core.h>

#include <algorithm>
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
  /// Into the last line of the listing.
  LineReader(ir::Cursor text, const Reading& reading)
      : text_(text), temporaries_(reading.temporaries), listing_(reading.listing),
        remarks_(reading.remarks), items_(listing_.items),
        starts_program_(listing_.lines.size() == 1), line_(listing_.lines.back()) {}

  bool read_entry() {
    ir::Cursor source = text_;
    const size_t equals = source.rest().find('=');
    if (!at_register_class(text_) || equals == std::string_view::npos) {
      return false;
    }
    source.take(equals + 1);
    if (!at_operand(source)) {
      return false;
    }
    const uint32_t results = line_.result_count;
    if (results == ir::most_accesses(ir::Stage::assigned, ir::Opcode::copy)) {
      text_.fail(fmt::format("a copy has at most {} entries", results));
    }
    read_definition();
    text_.expect('=');
    if (line_.result_count != results) {
      std::rotate(items_.begin() + line_.first_item + results, items_.end() - 1, items_.end());
    }
    read_operand();
    text_.expect_end();
    line_.text = {line_.text.data(), text_.rest().data()};
    return true;
  }

  void read() {
    skip_demand();
    line_.text = text_.rest();
    while (!line_.text.empty() && ir::is_blank(line_.text.back())) {
      line_.text.remove_suffix(1);
    }
    line_.position = text_.position();
    line_.first_item = static_cast<uint32_t>(items_.size());
    if (at_register_class(text_)) {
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
    if (line_.kind() == Kind::unknown) {
      remarks_.add_unjudged(line_.position,
                            fmt::format("the opcode {} is unknown", ir::excerpt(line_.name)));
    }
    if (at_operand(text_)) {
      do {
        read_operand();
      } while (text_.accept(','));
    }
    if (in_group_) {
      text_.expected("')'");
    }
    line_.modifiers = line_.text.substr(std::min<size_t>(
        line_.text.size(), static_cast<size_t>(text_.rest().data() - line_.text.data())));
    while (!text_.at_end()) {
      read_modifier();
    }
    line_.modifiers = line_.modifiers.substr(0, line_.modifiers.find(';'));
  }

private:
  void skip_demand() {
    if (text_.peek() == '(') {
      text_.advance(text_.peek_while([](char c) { return c != ')'; }).size());
      text_.expect(')');
    }
  }

  static bool at_wrapper(std::string_view text) {
    return text.starts_with("hi(") || text.starts_with("lo(") || text.starts_with("neg(");
  }

  static bool at_operand(const ir::Cursor& text) {
    const char c = text.peek();
    return c == '%' || c == '(' || c == '-' || c == '|' ||
           (ir::is_digit(c) && text.peek(1) != 'd') || at_wrapper(text.rest()) ||
           at_register_class(text);
  }

  /// Any other parenthesis before an operand opens a group.
  [[nodiscard]] bool at_flag() const {
    ir::Cursor inside = text_;
    return inside.accept('(') && ir::is_letter(inside.peek()) && !at_wrapper(inside.rest()) &&
           !at_register_class(inside);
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

  void read_flag(Item& item) {
    const ir::SourcePosition start = text_.position();
    text_.expect('(');
    const std::string_view flag = text_.peek_while([](char c) { return c != ')' && c != '%'; });
    text_.advance(flag.size());
    text_.expect(')');
    if (flag == "kill") {
      item.killed = true;
    } else if (flag == "latekill") {
      item.late = true;
    } else if (flag == "lateKill") {
      item.late = item.killed = true;
      listing_.phi_copies = PhiCopies::before_branch;
    } else if (!is_optimiser_hint(flag)) {
      remarks_.add_unjudged(start, fmt::format("the flag {} is unknown", ir::excerpt(flag)));
    }
  }

  void read_storage(Item& item) {
    while (text_.peek() == '(') {
      read_flag(item);
    }
    text_.expect('%');
    const uint32_t label = text_.digits(INT32_MAX, "the number of a temporary");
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
    } else if (printed != 0 && printed != item.size && item.register_shows_size()) {
      start.fail(
          fmt::format("the registers hold {} bytes, but the class has {}", printed, item.size));
    }
  }

  unsigned read_named(Item& item) {
    const std::string_view name = text_.peek_word();
    const auto* named = std::ranges::find(kNamedRegisters, name, &NamedRegister::name);
    if (named == kNamedRegisters.end()) {
      text_.expected("a register");
    }
    text_.advance(name.size());
    item.at = named->at;
    return named->size;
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
    // ACO counts the registers from the size alone, wherever the first byte is.
    if (const unsigned count = last - first + 1;
        count != ir::dwords_for((end_bit - low_bit) / 8) && count != ir::dwords_for(end_bit / 8)) {
      start.fail("the range of bits does not fit the range of registers");
    }
    item.at = (file == 's' ? ir::sgpr(first) : ir::vgpr(first)) + low_bit / 8;
    return (end_bit - low_bit) / 8;
  }

  void read_value(Item& item) {
    if (text_.peek() == '%' || text_.peek() == '(') {
      read_storage(item);
      replace_trap_register(item);
    } else if (at_register_class(text_)) {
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
  }

  void read_operand() {
    if (text_.peek() == '(' && !at_flag() && !in_group_) {
      text_.take(1);
      in_group_ = true;
      listing_.phi_copies = PhiCopies::before_branch;
    }
    Item item;
    const bool wrapped = text_.accept("neg(");
    const bool minus = !wrapped && text_.peek() == '-' &&
                       (!ir::is_digit(text_.peek(1)) || text_.rest().starts_with("-0x"));
    text_.advance(minus ? 1 : 0);
    Signs signs{text_.accept('|'), wrapped || minus, wrapped || minus};
    const Half half =
        text_.accept("hi(") ? Half::high : (text_.accept("lo(") ? Half::low : Half::unmarked);
    read_value(item);
    if (half != Half::unmarked) {
      text_.expect(')');
    }
    if (signs.absolute) {
      text_.expect('|');
    }
    item.selectors = {half, read_swizzle()};
    if (wrapped) {
      text_.expect(')');
    }
    read_packed_signs(signs);
    item.signs = signs;
    text_.skip_blanks();
    item.joins_next = in_group_ = in_group_ && !text_.accept(')');
    items_.push_back(item);
    ++line_.operand_count;
  }

  void replace_trap_register(Item& item) const {
    const auto found = temporaries_.in_trap_registers.find(item.temporary);
    if (found != temporaries_.in_trap_registers.end() && (!item.at || is_trap_register(item))) {
      const ir::Location at = item.at ? item.at : found->second;
      item = {.constant = trap_constant(at), .at = at, .what = Item::What::constant};
    }
  }

  Swizzle read_swizzle() {
    const auto is_half = [this](size_t at) {
      return text_.peek(at) == 'x' || text_.peek(at) == 'y';
    };
    if (text_.peek() != '.' || !is_half(1) || !is_half(2)) {
      return {};
    }
    const Swizzle swizzle{text_.peek(1) == 'y', text_.peek(2) == 'y'};
    text_.advance(3);
    return swizzle;
  }

  void read_packed_signs(Signs& signs) {
    const auto read_factor = [this](bool& negates) {
      negates = negates != text_.accept('-');
      text_.expect('1');
    };
    while (text_.accept("*[")) {
      read_factor(signs.negates_low);
      text_.expect(',');
      read_factor(signs.negates_high);
      text_.expect(']');
    }
  }

  /// `index` counts results first.
  void read_selector(uint32_t index, std::string_view text) {
    SdwaSelector selector{.size = kDwordBytes};
    const bool numbered =
        text.size() == 6 && (text[0] == 'u' || text[0] == 's') && ir::is_digit(text[5]);
    if (numbered && (text.substr(1, 4) == "byte" || text.substr(1, 4) == "word")) {
      selector.size = text[1] == 'b' ? 1 : 2;
      selector.byte = static_cast<uint8_t>(selector.size * (text[5] - '0'));
      selector.sign_extends = text[0] == 's';
    }
    if (index >= line_.result_count + line_.operand_count || selector.byte >= kDwordBytes ||
        (selector.size == kDwordBytes && text != "dword") ||
        items_[line_.first_item + index].selectors.sdwa.size != 0) {
      text_.expected("one SDWA selector for one of the instruction's registers");
    }
    line_.sdwa = true;
    items_[line_.first_item + index].selectors.sdwa = selector;
  }

  void read_modifier() {
    const Modifier modifier = first_modifier(text_.rest());
    const auto& [token, key, value] = modifier;
    if (token.find('%') != std::string_view::npos || token == "=") {
      text_.expected("a modifier, or ',' before another operand");
    }
    if (ir::at_block_label(text_)) {
      ir::Cursor label = text_;
      const ir::BlockId block(ir::read_block_label(label));
      line_.target = line_.target ? line_.target : block;
    } else if (key == "dst_sel") {
      read_selector(line_.result_count != 0 ? 0 : UINT32_MAX, value);
    } else if (key == "src0_sel" || key == "src1_sel") {
      read_selector(line_.result_count + (key[3] == '0' ? 0 : 1), value);
    } else if (key == "imm") {
      const char* end = value.data() + value.size();
      const auto read = std::from_chars(value.data(), end, line_.immediate.emplace());
      if (read.ec != std::errc{} || read.ptr != end) {
        text_.expected("'imm:' and a decimal number");
      }
    } else if (key == "opsel_hi") {
      if (line_.result_count == 0) {
        text_.fail("opsel_hi is for an instruction with a result");
      }
      items_[line_.first_item].selectors.half = Half::high;
    } else if (!is_known(modifier)) {
      remarks_.add_unjudged(text_.position(),
                            fmt::format("the modifier {} is unknown", ir::excerpt(key)));
    } else {
      line_.preserves = line_.preserves || key == "dst_preserve";
      line_.d16 = line_.d16 || key == "d16";
      line_.clamps = line_.clamps || key == "clamp";
      line_.scales = line_.scales || key.starts_with('*');
      line_.dpp = line_.dpp || is_dpp_control(modifier);
    }
    text_.take(token.size());
  }

  ir::Cursor text_;
  Temporaries& temporaries_;
  Listing& listing_;
  Remarks& remarks_;
  std::vector<Item>& items_;
  bool starts_program_;
  bool in_group_ = false;
  Line& line_;
};

} // namespace

bool at_register_class(const ir::Cursor& text) {
  const size_t letters = text.peek() == 'l' ? 2 : 1;
  const char file = text.peek(letters - 1);
  return (file == 's' || file == 'v') && ir::is_digit(text.peek(letters)) &&
         text.peek(text.peek_word().size()) == ':';
}

void read_line(ir::Cursor text, const Reading& reading) {
  reading.listing.lines.emplace_back();
  LineReader(text, reading).read();
}

bool read_copy_entry(ir::Cursor text, const Reading& reading) {
  return LineReader(text, reading).read_entry();
}

} // namespace regproof::verifier::aco
