#include "fuzz/formats/aco/scope.h"
#include "fuzz/formats/aco/spelling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace regproof::fuzz::mesa {
namespace {

/// The index of the keyword at the cursor, which it takes.
template <class Names> std::optional<size_t> accept_any(ir::Cursor& text, const Names& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && text.accept_keyword(names[i])) {
      return i;
    }
  }
  return std::nullopt;
}

std::string lowered(std::string_view text) {
  std::string copy(text);
  std::ranges::transform(copy, copy.begin(), ir::lower_case);
  return copy;
}

/// ACO holds a constant of 64 bits in 32, unless it is one of the inline doubles.
bool fits_an_operand(uint64_t bits) {
  constexpr std::array<uint64_t, 4> kInlineDoubles{0x3fe, 0x3ff, 0x400, 0x401};
  return bits <= UINT32_MAX || bits >= 0xffff'ffff'8000'0000 ||
         (bits << 12 == 0 && std::ranges::count(kInlineDoubles, bits >> 52 & 0x7ff) != 0);
}

class CaseReader {
public:
  explicit CaseReader(std::string_view text) : lines_(text) {}

  bool read_version_words() {
    return next_line() && text_.accept_keyword("regproof") && text_.accept_keyword("aco");
  }

  ShaderCase read() && {
    try {
      read_header();
      Scope scope(case_.setup.stage);
      for (bool more = !text_.at_end(); more; more = next_line()) {
        read_statement(scope);
      }
      if (const std::string_view objection = scope.objection_to_ending(); !objection.empty()) {
        throw ir::InputError({lines_.number(), 1}, std::string(objection));
      }
    } catch (const ir::InputError& error) {
      throw lines_.noting_truncation(error);
    }
    return std::move(case_);
  }

private:
  bool next_line() {
    while (lines_.next(text_)) {
      if (!text_.at_end()) {
        return true;
      }
    }
    return false;
  }

  void read_header() {
    if (!read_version_words()) {
      text_.expected("'regproof aco 1', which starts a case for ACO");
    }
    if (const ir::Cursor version = text_; text_.number(UINT32_MAX, "a version") != kCaseVersion) {
      version.fail(fmt::format("this regproof reads version {} of such cases", kCaseVersion));
    }
    text_.expect_end();
    if (!next_line() || !text_.accept_keyword("target")) {
      text_.expected("'target'");
    }
    read_target();
    for (text_.expect_end(); next_line(); text_.expect_end()) {
      if (text_.accept_keyword("shader")) {
        read_setup();
      } else if (text_.accept_keyword("limit")) {
        read_limits();
      } else if (text_.accept_keyword("policy")) {
        case_.setup.slow_path = static_cast<SlowPath>(expect_any(kSlowPaths));
      } else {
        return;
      }
    }
  }

  template <class Names> size_t expect_any(const Names& names) {
    const std::optional<size_t> index = accept_any(text_, names);
    if (!index) {
      text_.expected(
          fmt::format("one of {}", fmt::join(names.begin() + names[0].empty(), names.end(), ", ")));
    }
    return *index;
  }

  void read_target() {
    const std::optional<ir::Target> target = ir::find_target(text_.peek_token());
    if (!target || gfx_level(*target) == 0) {
      text_.expected("a chip that ACO compiles for, such as navi21 or gfx1030");
    }
    text_.take(text_.peek_token().size());
    case_.target = *target;
    if (const ir::Cursor wave = text_; text_.accept_keyword("wave32")) {
      if (!target->info().wave32) {
        wave.fail(fmt::format("{} has no wave32", target->info().name));
      }
      case_.target.wave_size = 32;
    } else {
      text_.accept_keyword("wave64");
    }
  }

  bool accept_setting(std::string_view key, unsigned& value, unsigned least, unsigned most) {
    if (!text_.accept_keyword(key)) {
      return false;
    }
    text_.expect('=');
    const ir::Cursor number = text_;
    value = text_.number(most, key);
    if (value < least) {
      number.fail(fmt::format("{} is at least {}", key, least));
    }
    return true;
  }

  void read_setup() {
    ShaderSetup& setup = case_.setup;
    setup.stage = static_cast<ShaderStage>(expect_any(kShaderStages));
    while (!text_.at_end()) {
      if (text_.accept_keyword("flush16")) {
        setup.flushes_denormals = true;
      } else if (!accept_setting("workgroup", setup.workgroup_size, 1, 1024) &&
                 !accept_setting("scratch", setup.scratch_bytes, 0, 1 << 17) &&
                 !accept_setting("lds", setup.lds_bytes, 0, 1 << 16)) {
        text_.expected("one of workgroup=, scratch=, lds=, flush16");
      }
    }
    if (setup.scratch_bytes % 4 != 0) {
      text_.fail("scratch is whole dwords");
    }
  }

  void read_limits() {
    while (!text_.at_end()) {
      const bool vector = expect_any(std::array<std::string_view, 2>{"vgprs", "sgprs"}) == 0;
      text_.expect('=');
      const bool relative = text_.accept_keyword("demand");
      const bool below = relative && text_.accept('-');
      const bool has_number = !relative || below || text_.accept('+');
      const int registers =
          has_number ? static_cast<int>(text_.number(1024, "a number of registers")) : 0;
      (vector ? case_.vgprs : case_.sgprs) = {relative ? RegisterLimit::Kind::above_demand
                                                       : RegisterLimit::Kind::absolute,
                                              below ? -registers : registers};
    }
  }

  void read_statement(Scope& scope) {
    const ir::Cursor start = text_;
    Statement statement;
    if (at_definition()) {
      do {
        statement.definitions.push_back(read_definition());
      } while (text_.accept(','));
      text_.expect('=');
    }
    if (const std::optional<size_t> keyword = accept_any(text_, kKeywords)) {
      statement.keyword = static_cast<Keyword>(*keyword);
    } else if (ir::is_letter(text_.peek())) {
      statement.opcode = lowered(text_.word());
    } else {
      text_.expected("an opcode");
    }
    read_operands(statement, scope);
    while (statement.keyword == Keyword::instruction && !text_.at_end()) {
      const std::string_view word =
          text_.peek_while([](char c) { return ir::is_letter(c) || ir::is_digit(c) || c == ':'; });
      if (word.empty()) {
        text_.expected("a modifier, or ',' before another operand");
      }
      statement.modifiers += (statement.modifiers.empty() ? "" : " ") + lowered(word);
      text_.take(word.size());
    }
    text_.expect_end();
    if (statement.keyword == Keyword::end && statement.operands.empty() && scope.awaits_else()) {
      add({.keyword = Keyword::else_}, scope, start);
    }
    add(std::move(statement), scope, start);
  }

  void add(Statement statement, Scope& scope, const ir::Cursor& place) {
    std::string_view objection = scope.objection(statement);
    objection = objection.empty() ? scope.objection_to_edge(statement) : objection;
    if (!objection.empty()) {
      place.fail(std::string(objection));
    }
    scope.add(case_.statements.emplace_back(std::move(statement)));
  }

  [[nodiscard]] bool at_definition() const {
    ir::Cursor ahead = text_;
    return !ahead.word().empty() && ahead.accept(':') && ahead.peek() == '%';
  }

  TempId read_id() {
    text_.expect('%');
    if (text_.peek() == '0') {
      text_.expected("the number of a temporary, from 1");
    }
    return TempId{text_.number(kMostTemporaries, "the number of a temporary")};
  }

  Reference read_definition() {
    const RegisterClass type = read_class(text_, case_.target);
    text_.expect(':');
    const ir::Cursor start = text_;
    Reference result = temporary(read_id(), type);
    is_defined_.resize(std::max<size_t>(is_defined_.size(), index_of(result.id) + 1));
    if (is_defined_[index_of(result.id)]) {
      start.fail(fmt::format("%{} is defined twice", index_of(result.id)));
    }
    is_defined_[index_of(result.id)] = true;
    result.pin = text_.accept(':') ? read_pin(text_, type) : Pin::none;
    return result;
  }

  [[nodiscard]] bool at_operand() const {
    ir::Cursor ahead = text_;
    const std::string_view word = ahead.word();
    return ahead.peek() == '(' || (word.empty() && ahead.peek() == '%') ||
           ir::is_keyword(word, "exec");
  }

  void read_operands(Statement& statement, const Scope& scope) {
    const bool carries = statement.keyword == Keyword::loop;
    bool in_group = false;
    for (bool more = carries ? !text_.at_end() : at_operand(); more; more = text_.accept(',')) {
      if (carries) {
        statement.carried.push_back(read_definition());
        text_.expect('=');
      }
      in_group = in_group || text_.accept('(');
      Reference& operand = statement.operands.emplace_back(read_operand(scope));
      operand.joins_next = in_group = in_group && !text_.accept(')');
    }
    if (in_group) {
      text_.expected("')'");
    }
  }

  Reference read_operand(const Scope& scope) {
    if (text_.peek() == '%') {
      return read_temporary(scope);
    }
    if (text_.accept_keyword("exec")) {
      return exec_operand(case_.target);
    }
    constexpr auto kWrappers =
        std::to_array<std::string_view>({"c8", "c16", "c32", "c64", "undef", "late"});
    const std::optional<size_t> wrapper = accept_any(text_, kWrappers);
    if (!wrapper) {
      text_.expected("an operand, such as %1, c32(7), undef(v1) or exec");
    }
    text_.expect('(');
    Reference operand;
    if (kWrappers[*wrapper] == "undef") {
      operand = undefined(read_class(text_, case_.target));
    } else if (kWrappers[*wrapper] == "late") {
      operand = read_temporary(scope);
      operand.late_kill = true;
    } else {
      operand = read_constant(1U << *wrapper);
    }
    text_.expect(')');
    return operand;
  }

  Reference read_constant(unsigned bytes) {
    const ir::Cursor start = text_;
    const bool negative = text_.accept('-');
    const uint64_t magnitude = text_.wide_number();
    text_.skip_blanks();
    const Reference operand = constant(negative ? 0 - magnitude : magnitude, bytes);
    if (std::bit_width(magnitude) > 8 * bytes || !fits_an_operand(operand.constant)) {
      start.fail(fmt::format("no operand of {} bits can hold this constant", 8 * bytes));
    }
    return operand;
  }

  Reference read_temporary(const Scope& scope) {
    const ir::Cursor start = text_;
    const TempId id = read_id();
    const Scope::Value* value = scope.find(id);
    if (value == nullptr) {
      start.fail(fmt::format("%{} is not defined here: a value lasts from its line to the end of "
                             "its arm or loop",
                             index_of(id)));
    }
    Reference operand = temporary(id, value->type);
    operand.pin = text_.accept(':') ? read_pin(text_, value->type) : Pin::none;
    return operand;
  }

  ir::Lines lines_;
  ir::Cursor text_;
  ShaderCase case_;
  std::vector<bool> is_defined_;
};

} // namespace

RegisterClass read_class(ir::Cursor& text, const ir::Target& target) {
  if (text.accept_keyword("bool")) {
    return kBoolean;
  }
  if (text.accept_keyword("lm")) {
    return mask_class(target);
  }
  const ir::Cursor start = text;
  const std::string letters = lowered(text.peek_while(ir::is_letter));
  if (letters != "s" && letters != "v" && letters != "lv") {
    text.expected("a register class, such as v1, v2b, s4, lv1, bool or lm");
  }
  text.advance(letters.size());
  const unsigned count = text.digits(UINT8_MAX, "the size of a register class");
  const bool in_bytes = letters == "v" && ir::lower_case(text.peek()) == 'b';
  text.take(in_bytes ? 1 : 0);
  if (count == 0 || count > (letters == "s" ? 16 : (in_bytes ? 8 : 31))) {
    start.fail("ACO has no register class of this size");
  }
  using enum RegisterKind;
  return {letters == "s" ? scalar : (letters == "v" ? vector : linear),
          static_cast<uint8_t>(in_bytes ? count : 4 * count)};
}

Pin read_pin(ir::Cursor& text, RegisterClass type) {
  const ir::Cursor start = text;
  for (const auto& [name, pin] : kNamedPins) {
    if (text.accept_keyword(name)) {
      if (pin == Pin::scc ? type != kBoolean
                          : !type.in_sgprs() || type.dwords() > (pin == Pin::vcc ? 2 : 1)) {
        start.fail(fmt::format("{} cannot hold a value of this class", name));
      }
      return pin;
    }
  }
  if (type.kind == RegisterKind::linear || !text.accept_keyword(type.in_sgprs() ? "s" : "v")) {
    text.expected("a register for this class, such as m0, vcc, scc, s[4] or v[4]");
  }
  text.expect('[');
  const unsigned number =
      text.number((type.in_sgprs() ? 64 : 128) - type.dwords(), "the first register");
  text.expect(']');
  if (number % alignment_of(type) != 0) {
    start.fail(fmt::format("this class starts at a multiple of {}", alignment_of(type)));
  }
  return pin_at(type, number);
}

bool is_shader_case(std::string_view text) {
  return CaseReader(text).read_version_words();
}

ShaderCase parse_case(std::string_view text) {
  return CaseReader(text).read();
}

std::optional<ShaderCase> try_parse_case(std::string_view text) {
  try {
    return parse_case(text);
  } catch (const ir::InputError&) {
    return std::nullopt;
  }
}

} // namespace regproof::fuzz::mesa
