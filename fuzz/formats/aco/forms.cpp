#include "fuzz/formats/aco/forms.h"

#include "fuzz/formats/aco/form_table.h"
#include "fuzz/formats/aco/spelling.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace regproof::fuzz::mesa {
namespace {

Filler read_filler(ir::Cursor& text, const ir::Target& target) {
  using enum Filler::Kind;
  if (text.accept("=0")) {
    return {same_as_first};
  }
  if (text.accept('#')) {
    return {as_it_is, constant(text.number(UINT32_MAX, "a constant"), 4)};
  }
  if (text.accept("u.")) {
    return {as_it_is, undefined(read_class(text, target))};
  }
  if (text.accept("exec")) {
    return {as_it_is, exec_operand(target)};
  }
  if (text.accept("im")) {
    return {inline_constant, undefined(mask_class(target))};
  }
  if (const bool is_inline = text.accept('i'); is_inline || text.accept('k')) {
    return {is_inline ? inline_constant : any_constant, constant(0, text.number(8, "a size"))};
  }
  return {temporary, mesa::temporary(TempId::none, read_class(text, target))};
}

std::vector<Filler> read_place(ir::Cursor& text, const ir::Target& target) {
  std::vector<Filler> fillers;
  do {
    fillers.push_back(read_filler(text, target));
  } while (text.accept('|'));
  Reference& only = fillers[0].reference;
  only.pin = text.accept('@') ? read_pin(text, only.type) : only.pin;
  only.late_kill = text.accept('!');
  only.joins_next = text.accept('+');
  return fillers;
}

std::string_view opcode_of(const FormRow& row) {
  const size_t equals = row.text.find(" = ");
  const std::string_view rest = row.text.substr(equals == std::string_view::npos ? 0 : equals + 3);
  return rest.substr(0, rest.find(' '));
}

OpcodeForm read_form(const FormRow& row, const ir::Target& target) {
  OpcodeForm form{{std::string(opcode_of(row))}, {}, row.trait, row.version};
  ir::Cursor text(row.text, 0);
  while (!text.accept(form.outline.opcode)) {
    form.outline.definitions.push_back(read_place(text, target)[0].reference);
    text.take(1);
  }
  if (form.outline.opcode.ends_with('$')) {
    form.outline.opcode.pop_back();
    form.outline.opcode += std::to_string(target.wave_size);
  }
  for (bool more = !text.at_end() && !text.rest().starts_with("imm:"); more;
       more = text.accept(',')) {
    form.operands.push_back(read_place(text, target));
  }
  form.outline.modifiers = text.rest();
  return form;
}

} // namespace

std::optional<size_t> OpcodeForm::place_for(RegisterClass type) const {
  for (size_t i = 0; i < operands.size(); ++i) {
    for (const Filler& filler : operands[i]) {
      if (filler.kind == Filler::Kind::temporary && filler.reference.type == type) {
        return i;
      }
    }
  }
  return std::nullopt;
}

std::span<const OpcodeForm> forms_of(const ir::Target& target) {
  thread_local std::map<std::pair<unsigned, unsigned>, std::vector<OpcodeForm>> by_target;
  const unsigned level = gfx_level(target);
  const auto [entry, is_new] = by_target.try_emplace({level, target.wave_size});
  for (const FormRow& row : std::span(kFormRows).first(is_new ? kFormRows.size() : 0)) {
    if (row.since <= level && level <= row.last) {
      entry->second.push_back(read_form(row, target));
    }
  }
  return entry->second;
}

Trait trait_of_opcode(std::string_view opcode) {
  static const auto traits = [] {
    std::unordered_map<std::string_view, Trait> table;
    for (const FormRow& row : kFormRows) {
      Trait& trait = table.try_emplace(opcode_of(row), row.trait).first->second;
      trait = trait == row.trait ? trait : Trait::none;
    }
    return table;
  }();
  const auto found = traits.find(opcode);
  return found == traits.end() ? Trait::none : found->second;
}

} // namespace regproof::fuzz::mesa
