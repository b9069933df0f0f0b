#include "fuzz/formats/aco/writer.h"

#include <algorithm>

namespace regproof::fuzz::mesa {

bool CaseWriter::add(Statement statement) {
  const Keyword keyword = statement.keyword;
  if (open_but_left_out_ != 0) {
    open_but_left_out_ += opens(keyword) ? 1U : 0U;
    open_but_left_out_ -= keyword == Keyword::end ? 1U : 0U;
    return false;
  }
  if (keyword == Keyword::end && scope_.awaits_break()) {
    add_break();
  }
  if (keyword >= Keyword::loop) {
    mend_edge(statement);
  }
  if (!mend_operands(statement) || !scope_.objection(statement).empty()) {
    open_but_left_out_ = opens(keyword) ? 1 : 0;
    return false;
  }
  scope_.add(case_.statements.emplace_back(std::move(statement)));
  return true;
}

void CaseWriter::add(std::span<const Statement> statements) {
  for (const Statement& statement : statements) {
    add(statement);
  }
}

bool CaseWriter::is_missing(const Reference& operand) const {
  if (!operand.is_temporary()) {
    return false;
  }
  const Scope::Value* value = scope_.find(operand.id);
  return value == nullptr || value->type != operand.type;
}

bool CaseWriter::mend_operands(Statement& statement) {
  for (const Reference& operand : statement.operands) {
    if (!is_missing(operand)) {
      continue;
    }
    const std::optional<Reference> other =
        statement.is("p_end_linear_vgpr") ? std::nullopt : supply(operand.type);
    if (!other) {
      return false;
    }
    // One SGPR that is read twice takes one place on the constant bus, and two would take two.
    const Reference lost = operand;
    for (Reference& same : statement.operands) {
      same.id =
          same.is_temporary() && same.id == lost.id && same.type == lost.type ? other->id : same.id;
    }
  }
  return true;
}

void CaseWriter::mend_edge(Statement& statement) {
  const std::span<const Reference> fed = scope_.phis_fed_by(statement);
  const std::vector<Reference> phis(fed.begin(), fed.end()); // Supplying moves the scope's own.
  const size_t given = statement.operands.size();
  statement.operands.resize(phis.size());
  for (size_t i = 0; i < phis.size(); ++i) {
    Reference& operand = statement.operands[i];
    if (i >= given || is_missing(operand) || !Scope::may_feed(operand, phis[i].type)) {
      operand = supply_for_phi(phis[i].type);
    }
  }
}

void CaseWriter::add_break() {
  const RegisterClass type =
      scope_.must_break_uniformly() || !may_diverge() ? kBoolean : mask_class(case_.target);
  std::optional<Reference> condition = supply(type);
  if (!condition) {
    add(instruction("p_parallelcopy", {*(condition = define(type))}, {constant(0, type.bytes)}));
  }
  add({{.operands = {*condition}}, Keyword::break_if});
  add({.keyword = Keyword::end});
}

std::optional<Reference> CaseWriter::add_argument(RegisterClass type) {
  std::vector<Reference>& arguments = case_.statements.front().definitions;
  arguments.push_back(define(type));
  if (!fit_as_arguments(arguments)) {
    arguments.pop_back();
    return std::nullopt;
  }
  scope_.add_argument(arguments.back());
  return arguments.back();
}

void CaseWriter::wind_up() {
  for (size_t i = 0; i < scope_.values().size(); ++i) {
    if (const Scope::Value value = scope_.values()[i];
        value.type.kind == RegisterKind::linear && !value.has_ended) {
      add(instruction("p_end_linear_vgpr", {}, {temporary(value.id, value.type)}));
    }
  }
  if (scope_.in_wqm()) {
    add(instruction("p_end_wqm", {}, {}));
  }
}

ShaderCase CaseWriter::finish() {
  wind_up();
  return std::move(case_);
}

} // namespace regproof::fuzz::mesa
