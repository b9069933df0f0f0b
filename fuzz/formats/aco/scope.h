#pragma once

#include "fuzz/formats/aco/case.h"

namespace regproof::fuzz::mesa {

/// Follows a case from the top, and knows what may come next. Its rules are what NIR guarantees to
/// ACO, most of which `validate_ir` takes for granted. An objection is empty if there is none.
class Scope {
public:
  struct Value {
    TempId id;
    RegisterClass type;
    bool is_read = false;
    bool has_ended = false; ///< By `p_end_linear_vgpr`.
  };

  explicit Scope(ShaderStage stage)
      : stage_(stage), in_wqm_(stage == ShaderStage::fragment_in_wqm) {}

  /// To a statement whose temporaries are all in scope, but for what it gives to phis.
  [[nodiscard]] std::string_view objection(const Statement& next) const;
  /// To that.
  [[nodiscard]] std::string_view objection_to_edge(const Statement& next) const;
  [[nodiscard]] std::string_view objection_to_ending() const;
  void add(const Statement& next);
  /// One more result of `p_startpgm`.
  void add_argument(const Reference& argument);

  /// The phis to which the statement gives its operands.
  [[nodiscard]] std::span<const Reference> phis_fed_by(const Statement& next) const;
  static bool may_feed(const Reference& operand, RegisterClass phi);

  /// Null unless it may be read here.
  [[nodiscard]] const Value* find(TempId id) const;
  /// Oldest first. Those of the innermost arm or loop come last.
  [[nodiscard]] std::span<const Value> values() const { return values_; }
  [[nodiscard]] std::span<const Value> local_values() const;

  [[nodiscard]] size_t depth() const { return frames_.size(); }
  [[nodiscard]] bool in_wqm() const { return in_wqm_; }
  [[nodiscard]] bool is_in_loop() const { return innermost_loop() != nullptr; }
  [[nodiscard]] bool has_ended() const { return has_handed_over_; }
  [[nodiscard]] bool awaits_else() const;
  [[nodiscard]] bool awaits_break() const;
  /// Whether the innermost loop has a scalar result, so that all lanes must leave it together.
  [[nodiscard]] bool must_break_uniformly() const;

private:
  struct Frame {
    Keyword keyword; ///< It becomes `else_`.
    bool is_divergent = false;
    size_t first_value = 0;
    std::vector<Reference> results;
    std::vector<Reference> carried;
    bool has_break = false;
    bool has_divergent_continue = false;
  };

  [[nodiscard]] const Frame* innermost_loop() const;
  [[nodiscard]] bool is_in(Keyword keyword) const;
  [[nodiscard]] std::string_view objection_to_instruction(const Statement& next) const;
  [[nodiscard]] std::string_view objection_to_opener(const Statement& next) const;
  [[nodiscard]] std::string_view objection_to_jump(const Statement& next) const;
  void define(std::span<const Reference> results);
  void open(const Statement& next);

  ShaderStage stage_;
  bool in_wqm_;
  bool has_begun_ = false;
  bool has_handed_over_ = false;
  size_t linear_values_ = 0;
  std::vector<Value> values_;
  std::vector<Value> late_arguments_;
  std::vector<uint32_t> places_; ///< By id: in `values_`, if it is there.
  std::vector<Frame> frames_;
};

/// What `p_startpgm` may take for itself, in dwords of each file.
constexpr unsigned kMostArgumentDwords = 48;

/// Whether these can all be arguments of one shader.
bool fit_as_arguments(std::span<const Reference> results);

} // namespace regproof::fuzz::mesa
