#include "fuzz/formats/aco/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace regproof::fuzz::mesa {
namespace {

class CasePrinter {
public:
  explicit CasePrinter(const ShaderCase& shader) : case_(shader), labels_(shader.id_bound()) {}

  std::string print() && {
    print_header();
    size_t depth = 0;
    for (const Statement& statement : case_.statements) {
      depth -= statement.keyword >= Keyword::else_ ? 1 : 0;
      text_.append(2 * depth, ' ');
      print_statement(statement);
      depth += opens(statement.keyword) || statement.keyword == Keyword::else_ ? 1U : 0U;
    }
    return std::move(text_);
  }

private:
  void print_number(uint64_t number) {
    const fmt::format_int digits(number);
    text_.append(digits.data(), digits.size());
  }

  void print_header() {
    const ShaderSetup& setup = case_.setup;
    text_ = fmt::format("regproof aco {}\ntarget {} wave{}\nshader {}", kCaseVersion,
                        case_.target.info().name, case_.target.wave_size,
                        kShaderStages.at(static_cast<size_t>(setup.stage)));
    const auto print_setting = [&](std::string_view key, unsigned ShaderSetup::* member) {
      if (setup.*member != ShaderSetup().*member) {
        text_ += fmt::format(" {}={}", key, setup.*member);
      }
    };
    print_setting("workgroup", &ShaderSetup::workgroup_size);
    print_setting("scratch", &ShaderSetup::scratch_bytes);
    print_setting("lds", &ShaderSetup::lds_bytes);
    text_ += setup.flushes_denormals ? " flush16\n" : "\n";
    if (case_.vgprs != RegisterLimit{} || case_.sgprs != RegisterLimit{}) {
      text_ += "limit" + limit_text("vgprs", case_.vgprs) + limit_text("sgprs", case_.sgprs) + '\n';
    }
    if (setup.slow_path != SlowPath::none) {
      text_ += fmt::format("policy {}\n", kSlowPaths.at(static_cast<size_t>(setup.slow_path)));
    }
    text_ += '\n';
  }

  static std::string limit_text(std::string_view key, RegisterLimit limit) {
    switch (limit.kind) {
    case RegisterLimit::Kind::real:
      return "";
    case RegisterLimit::Kind::absolute:
      return fmt::format(" {}={}", key, limit.registers);
    default:
      return limit.registers == 0 ? fmt::format(" {}=demand", key)
                                  : fmt::format(" {}=demand{:+}", key, limit.registers);
    }
  }

  void print_statement(const Statement& statement) {
    for (const Reference& result : statement.definitions) {
      print_definition(result);
      text_ += &result == &statement.definitions.back() ? " = " : ", ";
    }
    text_ += statement.opcode;
    text_ += kKeywords.at(static_cast<size_t>(statement.keyword));
    bool in_group = false;
    for (size_t i = 0; i < statement.operands.size(); ++i) {
      const Reference& operand = statement.operands[i];
      text_ += i == 0 ? " " : ", ";
      if (i < statement.carried.size()) {
        print_definition(statement.carried[i]);
        text_ += " = ";
      }
      text_ += operand.joins_next && !in_group ? "(" : "";
      print_operand(operand);
      text_ += std::exchange(in_group, operand.joins_next) && !operand.joins_next ? ")" : "";
    }
    text_ += statement.modifiers.empty() ? "" : " ";
    text_ += statement.modifiers;
    text_ += '\n';
  }

  void print_class(RegisterClass type) {
    constexpr std::array kLetters{"s", "bool", "lm", "v", "lv"};
    text_ += kLetters.at(static_cast<size_t>(type.kind));
    if (type.kind != RegisterKind::boolean && type.kind != RegisterKind::mask) {
      print_number(type.is_subdword() ? type.bytes : type.dwords());
      text_ += type.is_subdword() ? "b" : "";
    }
  }

  void print_definition(const Reference& result) {
    labels_[index_of(result.id)] = ++last_label_;
    print_class(result.type);
    text_ += ": ";
    print_temporary(result);
  }

  void print_temporary(const Reference& reference) {
    text_ += '%';
    print_number(labels_[index_of(reference.id)]);
    if (reference.pin == Pin::none) {
      return;
    }
    const auto* named =
        std::ranges::find(kNamedPins, reference.pin, &decltype(kNamedPins)::value_type::second);
    text_ += named != kNamedPins.end()
                 ? fmt::format(":{}", named->first)
                 : fmt::format(":{}[{}]", reference.type.in_sgprs() ? 's' : 'v',
                               static_cast<unsigned>(reference.pin) / 4 % 256);
  }

  void print_operand(const Reference& operand) {
    if (operand.what == Reference::What::bare_register) {
      text_ += "exec";
    } else if (operand.what == Reference::What::constant) {
      print_constant(operand.constant, 8U * operand.type.bytes);
    } else if (operand.what == Reference::What::undef) {
      text_ += "undef(";
      print_class(operand.type);
      text_ += ')';
    } else {
      text_ += operand.late_kill ? "late(" : "";
      print_temporary(operand);
      text_ += operand.late_kill ? ")" : "";
    }
  }

  void print_constant(uint64_t bits, unsigned width) {
    const int64_t number = static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
    text_ += number >= -16 && number <= 64 ? fmt::format("c{}({})", width, number)
                                           : fmt::format("c{}({:#x})", width, bits);
  }

  const ShaderCase& case_;
  std::vector<uint32_t> labels_;
  uint32_t last_label_ = 0;
  std::string text_;
};

} // namespace

std::string print_case(const ShaderCase& shader) {
  return CasePrinter(shader).print();
}

} // namespace regproof::fuzz::mesa
