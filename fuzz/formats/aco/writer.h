#pragma once

#include "fuzz/formats/aco/scope.h"

namespace regproof::fuzz::mesa {

/// Builds a valid case from statements that need not fit together. An operand that is out of scope
/// is replaced, and what cannot stand where it comes is left out with all that it encloses. So the
/// generator, the mutator and the reducer edit freely, and validity is kept in this one place.
class CaseWriter {
public:
  /// Every id that it is given lies below `id_bound`, or comes from `define`.
  CaseWriter(const CaseHeader& header, uint32_t id_bound)
      : case_{header}, scope_(header.setup.stage), next_id_(id_bound) {}
  virtual ~CaseWriter() = default;

  /// Whether it was kept. Each opener gets its `else` and `end`, even if it was not.
  bool add(Statement statement);
  void add(std::span<const Statement> statements);
  /// Ends WQM and the linear VGPRs, unless that has been done.
  void wind_up();
  ShaderCase finish();

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const CaseHeader& header() const { return case_; }
  [[nodiscard]] size_t size() const { return case_.statements.size(); }
  [[nodiscard]] bool is_leaving_out() const { return open_but_left_out_ != 0; }

  Reference define(RegisterClass type) { return temporary(TempId{next_id_++}, type); }
  /// Nothing if there is no room for it.
  std::optional<Reference> add_argument(RegisterClass type);

protected:
  /// A value to stand in for one that is missing. It may add statements for it.
  virtual std::optional<Reference> supply(RegisterClass type) = 0;
  /// Whether a break that has to be added may be a divergent one.
  virtual bool may_diverge() { return true; }
  /// What stands in for an operand of a phi, which may also be a constant or nothing.
  virtual Reference supply_for_phi(RegisterClass type) {
    return supply(type).value_or(type.kind == RegisterKind::mask ? constant(0, type.bytes)
                                                                 : undefined(type));
  }

private:
  [[nodiscard]] bool is_missing(const Reference& operand) const;
  bool mend_operands(Statement& statement);
  void mend_edge(Statement& statement);
  void add_break();

  ShaderCase case_;
  Scope scope_;
  uint32_t next_id_;
  size_t open_but_left_out_ = 0;
};

} // namespace regproof::fuzz::mesa
