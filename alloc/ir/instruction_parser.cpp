#include "alloc/ir/instruction_parser.h"

#include "alloc/ir/parallel_copy.h"

#include <fmt/core.h>

namespace regproof::ir {
namespace {

/// In place of an index into `Program::all_operands`.
constexpr uint32_t kResult = UINT32_MAX;

/// A location may spell the exact bytes, or the whole registers that hold them.
void check_written_size(unsigned written, const Access& access, SourcePosition where) {
  if (written != access.size() && written != dwords_for(access.size()) * kDwordBytes) {
    throw InputError(where, fmt::format("the location has {} bytes, but what it holds has {}",
                                        written, access.size()));
  }
}

} // namespace

void InstructionParser::parse(const Cursor& line) {
  line_ = line;
  program_.positions.push_back(line_.position());
  StableId id;
  if (line_.peek() == '#') {
    line_.advance(1);
    id = StableId(line_.number(StableId::kNone - 1, "an instruction id"));
  }
  program_.add_instruction(Opcode::opaque, id);

  if (line_.peek() == '%' || at_location(line_)) {
    do {
      parse_result();
    } while (line_.accept(','));
    if (!line_.accept('=')) {
      line_.expected("',' or '='");
    }
  }
  parse_opcode();
  check_count(instruction().result_count, instruction().opcode, "results");
  const bool at_attribute = is_letter(line_.peek()) && !at_location(line_) &&
                            !at_block_label(line_) && !is_keyword(line_.peek_word(), "undef");
  if (!line_.at_end() && !at_attribute) {
    do {
      parse_operand();
    } while (line_.accept(','));
  }
  while (!line_.at_end()) {
    parse_attribute();
  }
}

void InstructionParser::finish() {
  for (const auto& [operand, where] : early_uses_) {
    Operand& use = program_.all_operands[operand];
    if (const Value& value = program_[use.value]; value.size == 0) {
      throw InputError(where, fmt::format("%{} is never defined", value.label));
    }
    complete(use, where);
  }
  for (const auto& [operand, size, where] : late_locations_) {
    check_written_size(size, program_.all_operands[operand], where);
  }
}

void InstructionParser::check_count(unsigned count, Opcode opcode, std::string_view what) const {
  if (const unsigned most = most_accesses(program_.header.stage, opcode); count > most) {
    line_.fail(fmt::format("this instruction has at most {} {}", most, what));
  }
}

void InstructionParser::parse_opcode() {
  const bool quoted = line_.peek() == '"';
  const std::string_view name = read_name(line_, name_buffer_);
  instruction().opcode = quoted ? Opcode::opaque : find_opcode(name);
  if (instruction().opcode == Opcode::opaque) {
    instruction().name = intern(name);
  }
}

NameId InstructionParser::intern(std::string_view name) {
  if (const auto found = names_.find(name); found != names_.end()) {
    return found->second;
  }
  if (name.data() == name_buffer_.data()) {
    name = quoted_names_.emplace_back(name);
  }
  return names_[name] = program_.add_name(name);
}

void InstructionParser::parse_result() {
  // The opcode is still to come, so this is the limit of the widest one.
  check_count(instruction().result_count + 1U, Opcode::copy, "results");
  const SourcePosition start = line_.position();
  Result& result = program_.add_result({});
  if (line_.peek() == '%') {
    parse_value(result);
    if (program_[result.value].size == 0) {
      line_.expected("':' and the type of the result");
    }
    complete(result, start);
    if (line_.accept('@')) {
      result.at = parse_place(result, kResult);
    }
  } else {
    parse_bare(result);
  }
  parse_braces([&] {
    if (line_.accept_keyword("early")) {
      result.early_clobber = true;
    } else if (!accept_placement(result.placement, result, kResult)) {
      parse_preference(result, &result.prefer_operand);
    }
  });
}

void InstructionParser::parse_operand() {
  if (instruction().opcode == Opcode::phi) {
    const SourcePosition where = line_.position();
    phi_sources_.push_back({read_block_label(line_), where});
    line_.expect(':');
  } else {
    check_count(instruction().operand_count + 1, instruction().opcode, "operands");
  }
  const SourcePosition start = line_.position();
  const auto index = static_cast<uint32_t>(program_.all_operands.size());
  Operand& operand = program_.add_operand({});
  if (line_.peek() == '%') {
    parse_value(operand);
    if (program_[operand.value].size == 0) {
      early_uses_.push_back({index, start});
    } else {
      complete(operand, start);
    }
  } else if (is_digit(line_.peek()) || line_.peek() == '-') {
    parse_constant(operand);
  } else if (line_.accept_keyword("undef")) {
    const Type type = line_.accept(':') ? read_type(line_) : Type{};
    operand = undef_operand(type.bank, type.size);
  } else if (at_location(line_)) {
    parse_bare(operand);
  } else {
    line_.expected("an operand");
  }
  if (!operand.at && line_.accept('@')) {
    operand.at = parse_place(operand, index);
  }
  parse_braces([&] {
    if (line_.accept_keyword("late")) {
      operand.late_kill = true;
    } else if (line_.accept_keyword("update")) {
      operand.update = true;
    } else if (!accept_placement(operand.placement, operand, index)) {
      parse_preference(operand, nullptr);
    }
  });
}

void InstructionParser::parse_constant(Operand& operand) {
  const Cursor start = line_;
  const bool negative = line_.accept('-');
  const uint64_t magnitude = line_.wide_number();
  Type type;
  if (line_.accept(':')) {
    type = read_type(line_);
  } else if (is_machine(instruction().opcode) && instruction().result_count != 0) {
    type.size = source_size(instruction().opcode, program_.all_results.back().size());
  }
  if (type.size > sizeof magnitude) {
    start.fail("a constant has at most 8 bytes");
  }
  const uint64_t most = UINT64_MAX >> (64 - 8 * type.size);
  if (magnitude > (negative ? most / 2 + 1 : most)) {
    start.fail(
        fmt::format("the constant does not fit in {} bytes; give it a wider type", type.size));
  }
  operand = constant_operand(negative ? 0 - magnitude : magnitude, type.size, type.bank);
}

/// Leaves the size 0 where the whole value is meant.
void InstructionParser::parse_value(Access& access) {
  line_.advance(1);
  const uint32_t label = line_.number(UINT32_MAX, "a value number");
  ValueId& id = values_[label];
  if (!id) {
    id = program_.add_value(Bank::vector, 0);
    program_.values.back().label = label;
  }
  access.value = id;
  if (const Cursor start = line_; line_.accept('[')) {
    const uint32_t first = line_.number(kMaxValueBytes, "a byte offset");
    line_.expect(':');
    const uint32_t end = line_.number(kMaxValueBytes, "a byte offset");
    line_.expect(']');
    if (end <= first) {
      start.fail("the byte range is empty: its end is exclusive");
    }
    access.bytes = {first, end - first};
  }
  if (line_.accept(':')) {
    declare(program_.values[id.index]);
  }
}

void InstructionParser::declare(Value& value) {
  const SourcePosition where = line_.position();
  const Type type = read_type(line_);
  if (value.size != 0 && type != type_of(value)) {
    std::string earlier;
    write_type(earlier, type_of(value));
    throw InputError(where, fmt::format("%{} already has the type {}", value.label, earlier));
  }
  value = {value.label, type.bank, static_cast<uint8_t>(type.size), type.boolean};
}

void InstructionParser::complete(Access& access, SourcePosition where) const {
  const Value& value = program_[access.value];
  access.bank = value.bank;
  if (access.size() == 0) {
    access.bytes = {0, value.size};
  } else if (access.bytes.end() > value.size) {
    throw InputError(where, fmt::format("the byte range ends past the {} bytes of %{}", value.size,
                                        value.label));
  }
}

void InstructionParser::parse_bare(Access& access) {
  const WrittenLocation place = read_location(line_);
  access.at = place.at;
  access.bytes = {0, place.size};
  access.bank = place.linear ? Bank::linear : natural_bank(place.at);
}

Location InstructionParser::parse_place(const Access& of, uint32_t operand) {
  const SourcePosition where = line_.position();
  const WrittenLocation place = read_location(line_);
  if (of.size() == 0) {
    late_locations_.push_back({operand, place.size, where});
  } else {
    check_written_size(place.size, of, where);
  }
  return place.at;
}

template <class Visit> void InstructionParser::parse_braces(Visit parse_constraint) {
  if (line_.accept('{')) {
    while (!line_.accept('}')) {
      parse_constraint();
    }
  }
}

bool InstructionParser::accept_key(std::string_view key) {
  if (!line_.accept_keyword(key)) {
    return false;
  }
  line_.expect('=');
  return true;
}

uint8_t InstructionParser::operand_index() {
  return static_cast<uint8_t>(line_.number(kMaxOperands - 1, "an operand position"));
}

bool InstructionParser::accept_placement(Placement& placement, const Access& of, uint32_t operand) {
  if (accept_key("fixed")) {
    placement.fixed = parse_place(of, operand);
  } else if (accept_key("offsets")) {
    placement.offsets = 0;
    do {
      placement.offsets |= static_cast<uint8_t>(1U << line_.number(3, "a byte of a register"));
    } while (line_.accept(','));
  } else if (operand == kResult && accept_key("writes")) {
    if (const char c = line_.peek(); c != '1' && c != '2' && c != '4') {
      line_.expected("1, 2 or 4");
    }
    placement.granule = static_cast<uint8_t>(line_.number(kDwordBytes, "a number of bytes"));
  } else if (operand == kResult && accept_key("tied")) {
    placement.tied = operand_index();
  } else if (operand != kResult && line_.accept_keyword("reg")) {
    placement.in_register = true;
  } else {
    return false;
  }
  return true;
}

/// The constraints that are left. `prefer_operand` is null for an operand.
void InstructionParser::parse_preference(Access& access, uint8_t* prefer_operand) {
  if (accept_key("avoid")) {
    do {
      if (line_.accept_keyword("vcc")) {
        access.avoid.vcc = true;
      } else if (line_.accept_keyword("m0")) {
        access.avoid.m0 = true;
      } else if (line_.accept_keyword("scc")) {
        access.avoid.scc = true;
      } else {
        line_.expected("vcc, m0 or scc");
      }
    } while (line_.accept(','));
  } else if (line_.accept_keyword("unaligned")) {
    access.unaligned = true;
  } else if (!accept_key("prefer")) {
    line_.expected(
        prefer_operand != nullptr
            ? "'}' or a result's fixed, offsets, writes, tied, early, unaligned, avoid or prefer"
            : "'}' or an operand's fixed, offsets, reg, late, update, unaligned, avoid or prefer");
  } else if (line_.accept_keyword("vcc")) {
    access.prefer_vcc = true;
  } else if (prefer_operand != nullptr) {
    *prefer_operand = operand_index();
  } else {
    line_.expected("vcc");
  }
}

void InstructionParser::parse_attribute() {
  Instruction& current = instruction();
  if (line_.accept_keyword("pure")) {
    current.pure = true;
  } else if (accept_key("commute")) {
    current.commute_a = operand_index();
    line_.expect(',');
    current.commute_b = operand_index();
  } else if (accept_key("row")) {
    current.row_from = operand_index();
  } else if (accept_key("offset")) {
    current.byte_offset = static_cast<uint8_t>(line_.number(kMaxValueBytes - 1, "a byte offset"));
  } else if (accept_key("using")) {
    current.chosen_form = static_cast<uint8_t>(line_.number(kMaxForms - 1, "a form number"));
  } else if (current.opcode != Opcode::opaque && accept_key("name")) {
    current.name = intern(read_name(line_, name_buffer_));
  } else if (line_.accept_keyword("form")) {
    parse_form();
  } else {
    line_.expected("an operand after ',', or pure, commute, row, offset, using or form");
  }
}

void InstructionParser::parse_form() {
  const Instruction& current = instruction();
  if (current.other_forms + 1U == kMaxForms) {
    line_.fail(fmt::format("an instruction has at most {} forms", kMaxForms));
  }
  const NameId name = intern(read_name(line_, name_buffer_));
  placements_.assign(current.result_count + size_t{current.operand_count}, {});
  const auto wrong_count = [this] {
    line_.fail(fmt::format("a form needs {} brace groups: one for each result, then each operand",
                           placements_.size()));
  };
  for (uint32_t i = 0; i < placements_.size(); ++i) {
    if ((i != 0 && !line_.accept(',')) || line_.peek() != '{') {
      wrong_count();
    }
    const bool result = i < current.result_count;
    const uint32_t operand = result ? kResult : current.first_operand + i - current.result_count;
    const Access& of = result ? static_cast<const Access&>(program_.results(current)[i])
                              : program_.all_operands[operand];
    parse_braces([&] {
      if (!accept_placement(placements_[i], of, operand)) {
        line_.expected(result ? "'}' or, in a form, a result's fixed, offsets, writes or tied"
                              : "'}' or, in a form, an operand's fixed, offsets or reg");
      }
    });
  }
  if (line_.peek() == ',' || line_.peek() == '{') {
    wrong_count();
  }
  program_.add_form(name, placements_);
}

} // namespace regproof::ir
