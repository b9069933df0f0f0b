// Which values the writer's instructions read.
#include "fuzz/formats/ll/writer.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz::ll {
namespace {

unsigned lanes_of(const std::string& type) {
  return type.starts_with('<') ? static_cast<unsigned>(std::strtoul(type.c_str() + 1, nullptr, 10))
                               : 1;
}

} // namespace

unsigned Value::dwords() const {
  const auto has = [this](const char* word) { return type.find(word) != std::string::npos; };
  const unsigned halves =
      has("i16") || has("half") ? 1 : (has("i64") || has("ptr") || has("double") ? 4 : 2);
  return (lanes_of(type) * halves + 1) / 2;
}

Value value_named(std::string name, std::string type) {
  const size_t digits = name.find_first_of("0123456789");
  const std::string stem = name.find_first_not_of("0123456789", digits) == std::string::npos
                               ? name.substr(0, digits)
                               : "";
  return {std::move(name), std::move(type), stem == "%s" || stem == "%sp",
          stem != "%s" && stem != "%v"};
}

bool can_stand_for(const Value& other, const Value& old) {
  return other.type == old.type && other.name != old.name &&
         (other.is_uniform || !old.is_uniform) && (!other.may_be_poison || old.may_be_poison);
}

CodeWriter::CodeWriter(const Setting& setting, FeatureDice& dice, Block start,
                       std::vector<Value> scope, unsigned next_number)
    : setting_(setting), dice_(dice), blocks_{std::move(start)}, scope_(std::move(scope)),
      next_number_(next_number) {}

Value CodeWriter::fresh_value(std::string type, bool is_uniform, bool may_be_poison) {
  return {fmt::format("%{}{}{}", is_uniform ? 's' : 'v', may_be_poison ? "p" : "", next_number_++),
          std::move(type), is_uniform, may_be_poison};
}

Value CodeWriter::define(const Value& result, const std::string& expression) {
  add_line(fmt::format("{} = {}", result.name, expression));
  return scope_.emplace_back(result);
}

void CodeWriter::add_line(std::string line) {
  blocks_.back().lines.push_back(std::move(line));
  ++lines_written_;
}

/// A value takes at most a third of its file, so that any instruction fits.
std::string CodeWriter::random_type(bool is_uniform) {
  if (dice_.uses(Feature::half, 25) && !is_uniform) {
    return dice_.pick(std::array{"i16", "i16", "<2 x i16>", "<4 x i16>"});
  }
  const unsigned lanes = dice_.pick(std::array{2U, 2U, 2U, 3U, 4U, 4U, 4U, 8U, 8U, 16U});
  if (dice_.uses(Feature::tuple, 45) &&
      3 * lanes <= (is_uniform ? setting_.sgprs : setting_.vgprs)) {
    return lanes == 2 && dice_.percent(30) ? "i64" : fmt::format("<{} x i32>", lanes);
  }
  return "i32";
}

std::optional<Value> CodeWriter::pick(const std::function<bool(const Value&)>& fits) {
  std::vector<const Value*> fitting;
  for (const Value& value : scope_) {
    if (fits(value)) {
      fitting.push_back(&value);
    }
  }
  if (fitting.empty()) {
    return std::nullopt;
  }
  // Old values make pressure, and new ones make chains.
  const auto last = static_cast<unsigned>(fitting.size() - 1);
  return *fitting[dice_.percent(50) ? dice_.between(0, last)
                                    : last - dice_.mostly_low(0, std::min(last, 3U))];
}

Value CodeWriter::constant_of(const std::string& type) {
  const auto element = [this](const std::string& scalar) {
    const unsigned number = dice_.percent(50) ? dice_.below(4) : 12340 + dice_.below(3);
    if (scalar == "i1") {
      return std::string(number % 2 == 0 ? "false" : "true");
    }
    if (scalar == "half" || scalar == "float") {
      return fmt::format("{}.0", scalar == "half" ? number % 8 : number);
    }
    return std::to_string(scalar == "i64" && dice_.percent(50) ? (uint64_t{number} << 32) + 12345
                                                               : number);
  };
  if (!type.starts_with('<')) {
    return {element(type), type, true};
  }
  const size_t from = type.find(" x ") + 3;
  const std::string scalar = type.substr(from, type.size() - from - 1);
  if (lanes_of(type) > 4 || dice_.percent(40)) {
    return {"zeroinitializer", type, true};
  }
  std::vector<std::string> elements(lanes_of(type));
  std::ranges::generate(elements, [&] { return scalar + ' ' + element(scalar); });
  return {fmt::format("<{}>", fmt::join(elements, ", ")), type, true};
}

Value CodeWriter::operand(const std::string& type, Need need) {
  if (dice_.uses(Feature::constant, 10) && type != "ptr") {
    return constant_of(type);
  }
  const std::optional<Value> known = pick([&](const Value& value) {
    return value.type == type && (value.is_uniform || !need.uniform) &&
           (need.takes_poison || !value.may_be_poison);
  });
  if (known) {
    return *known;
  }
  if (type == "i1") {
    return condition(need.uniform);
  }
  const Value made = fresh_value(type, need.uniform);
  return define(made, fmt::format(R"(call {} asm sideeffect "; def $0", "={}"())", type,
                                  made.is_uniform ? 's' : bank_for(made)));
}

Value CodeWriter::condition(bool is_uniform) {
  const auto is_of = [is_uniform](const char* type) {
    return [=](const Value& value) {
      return value.type == type && value.is_uniform == is_uniform && !value.may_be_poison;
    };
  };
  if (const std::optional<Value> known =
          dice_.uses(Feature::mask, 45) ? pick(is_of("i1")) : std::nullopt) {
    return *known;
  }
  std::optional<Value> tested = pick(is_of("i32"));
  if (!tested) {
    tested = define(
        fresh_value("i32", is_uniform),
        fmt::format(R"(call i32 asm sideeffect "; def $0", "={}"())", is_uniform ? 's' : 'v'));
  }
  const unsigned bound = dice_.between(1, 60);
  return define(fresh_value("i1", is_uniform),
                fmt::format("icmp slt {}, {}", tested->typed(), bound));
}

char CodeWriter::bank_for(const Value& value) {
  if (value.is_uniform && value.type.find("16") == std::string::npos &&
      3 * value.dwords() <= setting_.sgprs && dice_.uses(Feature::scalar, 80)) {
    return 's';
  }
  return setting_.target.info().agprs && value.type.find("i16") == std::string::npos &&
                 dice_.uses(Feature::agpr, 30)
             ? 'a'
             : 'v';
}

} // namespace regproof::fuzz::ll
