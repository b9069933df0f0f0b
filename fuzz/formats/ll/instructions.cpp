// The instructions of generated code. None has undefined behaviour, whatever its operands hold.
#include "fuzz/formats/ll/writer.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz::ll {
namespace {

bool is_data(const Value& value) {
  return value.type != "i1";
}

bool is_tuple(const Value& value) {
  return value.type.starts_with('<') && value.type.ends_with("i32>");
}

/// Such as `~{v[0:1]},~{v2}`. llc would spend most of its time on the parts of longer tuples.
std::string clobber_list(char bank, unsigned first, unsigned end) {
  std::vector<std::string> parts;
  for (unsigned size = 1; first < end; first += size) {
    for (size = 2; size > 1 && (first % size != 0 || first + size > end);) {
      size /= 2;
    }
    parts.push_back(size == 1 ? fmt::format("~{{{}{}}}", bank, first)
                              : fmt::format("~{{{}[{}:{}]}}", bank, first, first + size - 1));
  }
  return fmt::to_string(fmt::join(parts, ","));
}

} // namespace

std::string declaration_of_callee(bool is_graphics) {
  return fmt::format("declare {}i32 @ext(i32)", is_graphics ? "amdgpu_gfx " : "");
}

void CodeWriter::add_instruction() {
  struct Kind {
    std::optional<Feature> needs;
    unsigned weight;
    void (CodeWriter::*add)();
  };
  static constexpr auto kKinds = std::to_array<Kind>({
      {{}, 36, &CodeWriter::add_assembly},
      {{}, 10, &CodeWriter::add_arithmetic},
      {Feature::clobber, 10, &CodeWriter::add_clobber},
      {Feature::mask, 6, &CodeWriter::add_mask_logic},
      {Feature::tuple, 20, &CodeWriter::add_tuple_operation},
      {Feature::half, 10, &CodeWriter::add_half_operation},
      {Feature::call, 5, &CodeWriter::add_call},
      {Feature::wwm, 5, &CodeWriter::add_whole_wave_code},
      {{}, 7, &CodeWriter::add_pixel_operation},
      {Feature::waterfall, 4, &CodeWriter::add_waterfall},
      {Feature::matrix, 5, &CodeWriter::add_matrix_product},
  });
  for (const unsigned before = lines_written_; lines_written_ == before;) {
    if (const Kind kind = dice_.pick(kKinds);
        dice_.below(kKinds[0].weight) < kind.weight && (!kind.needs || dice_.allows(*kind.needs))) {
      (this->*kind.add)();
    }
  }
}

void CodeWriter::add_assembly() {
  const bool has_result = dice_.percent(75);
  const bool is_uniform = dice_.uses(Feature::scalar, 35);
  const Value result = fresh_value(has_result ? random_type(is_uniform) : "void", is_uniform);
  const char bank = is_uniform ? 's' : bank_for(result);
  std::vector<std::string> constraints;
  std::vector<std::string> arguments;
  if (has_result && result.type == "i32" && dice_.uses(Feature::fixed, 25)) {
    constraints.push_back(
        fmt::format("={{{}{}}}", bank, is_uniform ? dice_.between(4, 7) : dice_.below(3)));
  } else if (has_result) {
    constraints.push_back(
        fmt::format("={}{}", dice_.uses(Feature::early_clobber, 30) ? "&" : "", bank));
  }
  unsigned room = std::min(setting_.vgprs, setting_.sgprs) * 2 / 3;
  room -= std::min(room, result.dwords());
  for (unsigned count = dice_.mostly_low(has_result ? 0 : 1, 3); count != 0; --count) {
    if (const auto read =
            pick([room](const Value& value) { return is_data(value) && value.dwords() <= room; })) {
      room -= read->dwords();
      constraints.emplace_back(1, bank_for(*read));
      arguments.push_back(read->typed());
    }
  }
  if (has_result && constraints[0].size() == 2 && dice_.uses(Feature::tie, 35)) {
    constraints.emplace_back("0");
    arguments.push_back(operand(result.type, {is_uniform, true}).typed());
  }
  std::string comment = has_result ? "; def" : "; use";
  for (size_t i = 0; i < constraints.size(); ++i) {
    comment += fmt::format("{} ${}", i == 1 && has_result ? " from" : "", i);
  }
  const std::string call =
      fmt::format(R"(call {} asm sideeffect "{}", "{}"({}))", result.type, comment,
                  fmt::join(constraints, ","), fmt::join(arguments, ", "));
  has_result ? void(define(result, call)) : add_line(call);
}

void CodeWriter::add_readers(std::vector<Value> values) {
  dice_.shuffle(values);
  for (Value& value : values) {
    if (!is_data(value)) {
      value = define(fresh_value("i32", false, value.may_be_poison),
                     fmt::format("zext {} to i32", value.typed()));
    }
    if (value.dwords() <= setting_.vgprs) {
      add_line(fmt::format(R"(call void asm sideeffect "; use $0", "{}"({}))", bank_for(value),
                           value.typed()));
    }
  }
}

/// Most of a bank, which forces splits around it.
void CodeWriter::add_clobber() {
  std::string list;
  if (dice_.uses(Feature::scalar, 45)) {
    // The first four and those from 32 to 35 may hold the frame.
    const unsigned end = setting_.sgprs - dice_.mostly_low(0, 6);
    list = clobber_list('s', 4, std::min(end, 32U)) +
           (end > 36 ? ',' + clobber_list('s', 36, end) : "") +
           (dice_.percent(40) ? ",~{vcc}" : "");
  } else {
    const unsigned first = dice_.percent(80) ? 0 : dice_.below(3);
    const char bank = setting_.target.info().agprs && dice_.uses(Feature::agpr, 30) ? 'a' : 'v';
    list = clobber_list(bank, first, std::max(first + 1, setting_.vgprs - dice_.mostly_low(0, 3)));
  }
  add_line(fmt::format(R"(call void asm sideeffect "; busy", "{}"())", list));
}

void CodeWriter::add_arithmetic() {
  if (dice_.uses(Feature::commute, 40)) {
    std::array<Value, 3> terms;
    std::ranges::generate(terms, [this] { return operand("float", {}); });
    define(fresh_value("float", false),
           fmt::format("call float @llvm.fma.f32({}, {}, {})", terms[0].typed(), terms[1].typed(),
                       terms[2].typed()));
    return;
  }
  const bool is_uniform = dice_.uses(Feature::scalar, 35);
  const std::string type = dice_.uses(Feature::tuple, 20) && setting_.vgprs >= 8 ? "i64" : "i32";
  const Value first = operand(type, {is_uniform});
  const Value second = operand(type, {is_uniform});
  const char* opcode = dice_.pick(std::array{"add", "xor", "and", "sub"});
  define(fresh_value(type, first.is_uniform && second.is_uniform),
         fmt::format("{} {}, {}", opcode, first.typed(), second.name));
}

void CodeWriter::add_mask_logic() {
  const Value first = condition(dice_.percent(30));
  const unsigned roll = dice_.below(10);
  if (roll < 4) {
    const Value second = condition(dice_.percent(30));
    const char* opcode = dice_.pick(std::array{"and", "or", "xor"});
    define(fresh_value("i1", first.is_uniform && second.is_uniform),
           fmt::format("{} {}, {}", opcode, first.typed(), second.name));
  } else if (roll < 8) {
    const std::string type = setting_.vgprs >= 16 && dice_.percent(30) ? "i64" : "i32";
    const Value taken = operand(type, {});
    const Value other = operand(type, {});
    define(fresh_value(type, false),
           fmt::format("select {}, {}, {}", first.typed(), taken.typed(), other.typed()));
  } else if (roll == 8) {
    const std::string type = fmt::format("i{}", setting_.target.wave_size);
    define(fresh_value(type, true),
           fmt::format("call {0} @llvm.amdgcn.ballot.{0}({1})", type, first.typed()));
  } else {
    const Value read = operand("i32", {});
    define(fresh_value("i32", true),
           fmt::format("call i32 @llvm.amdgcn.readfirstlane.i32({})", read.typed()));
  }
}

void CodeWriter::add_tuple_operation() {
  const bool is_uniform = dice_.uses(Feature::scalar, 25);
  Value tuple{"poison", random_type(is_uniform), true, true};
  if (!dice_.uses(Feature::undefined, 25) || !is_tuple(tuple)) {
    const auto known = pick(
        [&](const Value& value) { return is_tuple(value) && (value.is_uniform || !is_uniform); });
    if (!known) {
      return;
    }
    tuple = *known;
  }
  const unsigned lanes = tuple.dwords();
  const unsigned roll = tuple.name == "poison" ? 0 : dice_.below(10);
  const unsigned lane = dice_.below(lanes);
  if (roll < 5) {
    const Value element = operand("i32", {is_uniform, dice_.allows(Feature::undefined)});
    define(fresh_value(tuple.type, tuple.is_uniform && element.is_uniform,
                       tuple.may_be_poison || element.may_be_poison),
           fmt::format("insertelement {}, {}, i32 {}", tuple.typed(), element.typed(), lane));
  } else if (roll < 8) {
    define(fresh_value("i32", tuple.is_uniform, tuple.may_be_poison),
           fmt::format("extractelement {}, i32 {}", tuple.typed(), lane));
  } else {
    const Value other = operand(tuple.type, {is_uniform, tuple.may_be_poison});
    std::vector<std::string> chosen(dice_.percent(50) ? lanes
                                                      : dice_.between(2, std::min(lanes, 4U)));
    std::ranges::generate(chosen, [&] {
      return dice_.uses(Feature::undefined, 15)
                 ? "i32 poison"
                 : fmt::format("i32 {}", dice_.below(2 * size_t{lanes}));
    });
    define(fresh_value(fmt::format("<{} x i32>", chosen.size()),
                       tuple.is_uniform && other.is_uniform,
                       tuple.may_be_poison || std::ranges::count(chosen, "i32 poison") != 0),
           fmt::format("shufflevector {}, {}, <{} x i32> <{}>", tuple.typed(), other.typed(),
                       chosen.size(), fmt::join(chosen, ", ")));
  }
}

void CodeWriter::add_half_operation() {
  const unsigned lanes = dice_.percent(60) || setting_.vgprs < 6 ? 2 : 4;
  const std::string type = fmt::format("<{} x i16>", lanes);
  const unsigned lane = dice_.below(lanes);
  const unsigned roll = dice_.below(10);
  if (roll < 4) {
    const Value tuple = dice_.uses(Feature::undefined, 30) ? Value{"poison", type, true, true}
                                                           : operand(type, {false, true});
    const Value half = operand("i16", {});
    define(fresh_value(type, false, tuple.may_be_poison),
           fmt::format("insertelement {}, {}, i32 {}", tuple.typed(), half.typed(), lane));
  } else if (roll < 7) {
    const Value tuple = operand(type, {false, true});
    define(fresh_value("i16", false, tuple.may_be_poison),
           fmt::format("extractelement {}, i32 {}", tuple.typed(), lane));
  } else if (roll < 9) {
    const Value first = operand("i16", {});
    const Value second = operand("i16", {});
    define(fresh_value("i16", false), fmt::format("add {}, {}", first.typed(), second.name));
  } else {
    const Value whole = operand("i32", {});
    define(fresh_value("i16", false), fmt::format("trunc {} to i16", whole.typed()));
  }
}

void CodeWriter::add_call() {
  // The calling convention names SGPRs up to the frame pointer.
  if (setting_.sgprs >= 36) {
    const Value argument = operand("i32", {false, true});
    const std::string callee =
        dice_.uses(Feature::waterfall, 30) ? operand("ptr", {}).name : "@ext";
    define(fresh_value("i32", false),
           fmt::format("call {}i32 {}({})", setting_.is_graphics ? "amdgpu_gfx " : "", callee,
                       argument.typed()));
  }
}

/// What lies between its two ends stays out of scope, since its inactive lanes mean something.
void CodeWriter::add_whole_wave_code() {
  const Value start = operand("i32", {});
  const size_t outside = scope_.size();
  const auto step = [this](const std::string& expression) {
    return define({fresh_label("w"), "i32"}, expression);
  };
  Value value =
      step(fmt::format("call i32 @llvm.amdgcn.set.inactive.i32({}, i32 0)", start.typed()));
  for (unsigned count = dice_.mostly_low(1, 3); count != 0; --count) {
    const Value moved = step(fmt::format(
        "call i32 @llvm.amdgcn.update.dpp.i32(i32 0, {}, i32 273, i32 15, i32 15, i1 false)",
        value.typed()));
    value = dice_.percent(50) ? moved : step(fmt::format("add {}, {}", value.typed(), moved.name));
  }
  scope_.resize(outside);
  define(fresh_value("i32", false),
         fmt::format("call i32 @llvm.amdgcn.strict.wwm.i32({})", value.typed()));
}

void CodeWriter::add_pixel_operation() {
  const unsigned roll = dice_.below(10);
  if (!setting_.is_pixel_shader || !dice_.allows(roll < 3 ? Feature::kill : Feature::wqm)) {
    return;
  }
  if (roll < 3) {
    const Value lives = condition(dice_.percent(20));
    add_line(fmt::format("call void @llvm.amdgcn.{}({})",
                         roll == 0 && dice_.allows(Feature::wqm) ? "wqm.demote" : "kill",
                         lives.typed()));
  } else if (roll < 7) {
    const Value read = operand("i32", {});
    define(fresh_value("i32", false), fmt::format("call i32 @llvm.amdgcn.{}.i32({})",
                                                  roll == 3 ? "strict.wqm" : "wqm", read.typed()));
  } else { // Helper lanes must not do this.
    const Value stored = operand("i32", {});
    const Value buffer = operand("<4 x i32>", {true});
    add_line(fmt::format("call void @llvm.amdgcn.raw.buffer.store.i32({}, {}, i32 0, i32 0, i32 0)",
                         stored.typed(), buffer.typed()));
  }
}

/// A descriptor or an index that differs between lanes makes a loop over its values.
void CodeWriter::add_waterfall() {
  const auto tuple =
      pick([](const Value& value) { return is_tuple(value) && value.dwords() >= 8; });
  const Value index = operand("i32", {});
  if (tuple && dice_.percent(60)) {
    const Value bounded =
        define(fresh_value("i32", index.is_uniform), fmt::format("and {}, 7", index.typed()));
    // The bound is lost if a mutation edits it, so the result counts as poison.
    if (dice_.percent(50)) {
      define(fresh_value("i32", false, true),
             fmt::format("extractelement {}, {}", tuple->typed(), bounded.typed()));
    } else {
      define(
          fresh_value(tuple->type, false, true),
          fmt::format("insertelement {}, {}, {}", tuple->typed(), index.typed(), bounded.typed()));
    }
  } else if (setting_.vgprs >= 8) {
    const Value buffer = operand("<4 x i32>", {});
    define(fresh_value("i32", false),
           fmt::format("call i32 @llvm.amdgcn.raw.buffer.load.i32({}, {}, i32 0, i32 0)",
                       buffer.typed(), index.typed()));
  }
}

void CodeWriter::add_matrix_product() {
  const ir::Target& target = setting_.target;
  if (target.info().agprs && setting_.vgprs >= 12) {
    const Value factor = operand("float", {});
    const Value sum = operand("<4 x float>", {});
    define(
        fresh_value(sum.type, false),
        fmt::format(
            "call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32({0}, {0}, {1}, i32 0, i32 0, i32 0)",
            factor.typed(), sum.typed()));
  } else if (target.generation >= ir::Generation::gfx11 && setting_.vgprs >= 28) {
    const unsigned sums = 256 / target.wave_size;
    const unsigned halves = target.generation == ir::Generation::gfx11 ? 16 : sums;
    const Value factor = operand(fmt::format("<{} x half>", halves), {});
    const Value sum = operand(fmt::format("<{} x float>", sums), {});
    define(fresh_value(sum.type, false),
           fmt::format("call {0} @llvm.amdgcn.wmma.f32.16x16x16.f16.v{1}f32.v{2}f16({3}, {3}, {4})",
                       sum.type, sums, halves, factor.typed(), sum.typed()));
  }
}

} // namespace regproof::fuzz::ll
