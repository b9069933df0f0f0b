#include "alloc/ir/instruction_rules.h"
#include "alloc/ir/spelling.h"

#include <bit>

namespace regproof::ir {
namespace {

bool within(uint64_t first, uint64_t count, size_t size) {
  return first + count <= size;
}

void check_location(Location at, unsigned size) {
  require(!at || at.byte() + size <= dwords_in(at.space()) * kDwordBytes,
          "a location runs past the last register");
}

[[gnu::noinline]] void check_placement(const Instruction& instruction, const Placement& placement,
                                       unsigned size, bool of_result) {
  constexpr Placement kDefault;
  check_location(placement.fixed, size);
  require(placement.offsets != 0 && placement.offsets < 1U << kDwordBytes,
          "offsets names one or more of the bytes 0 to 3");
  if (!of_result) {
    require(placement.granule == kDefault.granule && placement.tied == kDefault.tied,
            "writes and tied are for results");
    return;
  }
  require(placement.granule == 1 || placement.granule == 2 || placement.granule == kDwordBytes,
          "writes is 1, 2 or 4");
  require(placement.tied == kNoOperand || placement.tied < instruction.operand_count,
          "a result is tied to an operand that does not exist");
  require(!placement.in_register, "reg is for constant operands");
}

[[gnu::noinline]] void check_storage(const Program& program, const Access& access) {
  if (access.value) {
    require(access.value.index < program.values.size(), "a value does not exist");
    const Value& value = program[access.value];
    if (access.bank != value.bank || access.size() == 0 || access.bytes.end() > value.size) {
      broken("an access to %{} does not match its bank or size", value.label);
    }
    if (!access.at && program.header.stage >= Stage::assigned) {
      broken("%{} has no location", value.label);
    }
  } else {
    require(static_cast<bool>(access.at), "a result or operand has neither value nor location");
    require(access.bytes.offset == 0 && access.size() != 0 && access.size() <= kMaxValueBytes,
            "a bare location has 1 to 128 bytes");
    require(access.bank == natural_bank(access.at) ||
                (access.bank == Bank::linear && access.at.space() == Space::vgpr),
            "a bare location has the wrong bank");
  }
  check_location(access.at, access.size());
}

// Three quick tests that nearly everything passes. Each implies the rules that it stands in for.

bool is_default(const Placement& placement) {
  return std::bit_cast<uint64_t>(placement) == std::bit_cast<uint64_t>(Placement{});
}

bool is_plain_value(std::span<const Value> values, const Access& access, bool needs_location) {
  if (access.value.index >= values.size()) {
    return false;
  }
  const Value& value = values[access.value.index];
  const Location at = access.at;
  return access.bank == value.bank && access.size() != 0 && access.bytes.end() <= value.size &&
         (at ? (at.space() == Space::sgpr || at.space() == Space::vgpr) &&
                   at.byte() + access.size() <= kMaxVgprs * kDwordBytes
             : !needs_location);
}

bool has_no_attributes(const Program& program, const Instruction& instruction) {
  return (instruction.name.index < program.names.size() ||
          (instruction.opcode != Opcode::opaque && !instruction.name)) &&
         !instruction.pure && (instruction.byte_offset | instruction.chosen_form) == 0 &&
         (instruction.row_from & instruction.commute_a & instruction.commute_b) == kNoOperand;
}

void check_immediate(const Operand& operand) {
  require(operand.is_constant() || operand.is_undef(), "an operand is of no known kind");
  require(!operand.value && operand.bytes.offset == 0 && operand.bank <= Bank::linear,
          "a constant or undef has no value and no byte range");
  require(operand.size() != 0 && operand.size() <= kMaxValueBytes, "sizes run from 1 to 128 bytes");
  if (operand.is_undef()) {
    check_location(operand.at, operand.size());
    return;
  }
  require(operand.size() <= sizeof operand.constant, "a constant has at most 8 bytes");
  require(operand.size() == sizeof operand.constant ||
              operand.constant >> (8 * operand.size()) == 0,
          "a constant does not fit its size");
  require(!operand.at, "a constant has no location; name the register that holds it instead");
}

[[gnu::noinline]] void check_attributes(const Program& program, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const bool opaque = opcode == Opcode::opaque;
  require(instruction.name.index < program.names.size() || (!opaque && !instruction.name),
          "the instruction's name does not exist");
  require(opaque || !instruction.pure, "only an opaque instruction can be pure");
  require(instruction.byte_offset == 0 || opcode == Opcode::extract || opcode == Opcode::insert,
          "offset is for extract and insert");
  require(instruction.row_from == kNoOperand || instruction.row_from < instruction.operand_count,
          "row names an operand that does not exist");
  if (instruction.chosen_form != 0) {
    require(program.header.stage != Stage::input, "using is for outputs");
    require(opaque && instruction.chosen_form < kMaxForms, "using names no form");
  }
  if (instruction.commute_a != kNoOperand || instruction.commute_b != kNoOperand) {
    require(opaque || opcode == Opcode::mask_and || opcode == Opcode::mask_or,
            "the operands of this opcode do not commute");
    require(instruction.commute_a < instruction.operand_count &&
                instruction.commute_b < instruction.operand_count &&
                instruction.commute_a != instruction.commute_b,
            "commute names two different operands of the instruction");
  }
}

[[gnu::noinline]] void check_forms(const Program& program, const Instruction& instruction) {
  require(instruction.opcode == Opcode::opaque, "only an opaque instruction has forms");
  require(instruction.other_forms < kMaxForms, "an instruction has at most 8 forms");
  require(within(instruction.first_form, instruction.other_forms, program.all_forms.size()),
          "a form does not exist");
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  for (unsigned form = 1; form <= instruction.other_forms; ++form) {
    const Form& entry = program.all_forms[instruction.first_form + form - 1];
    require(entry.name.index < program.names.size() &&
                within(entry.first_placement, results.size() + operands.size(),
                       program.all_placements.size()),
            "a form's name or placements do not exist");
    for (unsigned i = 0; i < results.size(); ++i) {
      check_placement(instruction, program.result_placement(instruction, form, i),
                      results[i].size(), true);
    }
    for (unsigned i = 0; i < operands.size(); ++i) {
      check_placement(instruction, program.operand_placement(instruction, form, i),
                      operands[i].size(), false);
    }
  }
}

} // namespace

void throw_broken_rule(fmt::string_view format, fmt::format_args arguments) {
  throw BrokenRule{fmt::vformat(format, arguments)};
}

void check_fields(const Program& program, const Instruction& instruction) {
  require(static_cast<size_t>(instruction.opcode) < kOpcodeNames.size(), "the opcode is unknown");
  const unsigned most = most_accesses(program.header.stage, instruction.opcode);
  if (instruction.result_count > most ||
      (instruction.operand_count > most && instruction.opcode != Opcode::phi)) {
    broken("this instruction has at most {0} results and {0} operands", most);
  }
  require(
      within(instruction.first_result, instruction.result_count, program.all_results.size()) &&
          within(instruction.first_operand, instruction.operand_count, program.all_operands.size()),
      "a result or operand does not exist");
  const std::span values = program.values;
  const bool needs_location = program.header.stage >= Stage::assigned;
  for (const Result& result : program.results(instruction)) {
    if (!is_plain_value(values, result, needs_location)) {
      check_storage(program, result);
    }
    if (!is_default(result.placement)) {
      check_placement(instruction, result.placement, result.size(), true);
    }
    require(result.prefer_operand == kNoOperand ||
                result.prefer_operand < instruction.operand_count,
            "a result prefers an operand that does not exist");
  }
  for (const Operand& operand : program.operands(instruction)) {
    if (!operand.is_storage()) {
      check_immediate(operand);
    } else if (!is_plain_value(values, operand, needs_location)) {
      check_storage(program, operand);
    }
    if (!is_default(operand.placement)) {
      check_placement(instruction, operand.placement, operand.size(), false);
    }
  }
  if (!has_no_attributes(program, instruction)) {
    check_attributes(program, instruction);
  }
  if (instruction.other_forms != 0) {
    check_forms(program, instruction);
  }
}

} // namespace regproof::ir
