#pragma once

#include "alloc/ir/pimpl.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace regproof::verifier {

/// A variable, or its negation.
class Literal {
public:
  /// The constant false.
  constexpr Literal() = default;
  constexpr explicit Literal(uint32_t code) : code_(code) {}

  constexpr Literal operator!() const { return Literal(code_ ^ 1); }
  [[nodiscard]] constexpr uint32_t code() const { return code_; }
  constexpr auto operator<=>(const Literal&) const = default;

private:
  uint32_t code_ = 0;
};

constexpr Literal kFalse;
constexpr Literal kTrue = !kFalse;

using Clause = std::vector<Literal>;

/// Z3 as an incremental SAT solver, with one budget for all its queries.
class SatSolver {
public:
  enum class Answer : uint8_t { satisfiable, unsatisfiable, unknown };

  explicit SatSolver(uint64_t resource_limit);

  Literal add_variable();
  void add(Clause clause);
  void add_at_most_one(std::span<const Literal> literals);

  Answer solve(std::span<const Literal> assumptions);
  /// After `satisfiable`.
  [[nodiscard]] bool holds(Literal literal) const;
  /// After `unsatisfiable`: assumptions that cannot all hold.
  [[nodiscard]] std::vector<Literal> core() const;

private:
  struct Impl;
  ir::Pimpl<Impl> impl_;
};

struct Minimum {
  SatSolver::Answer answer{}; ///< If it is `satisfiable`, the solver has a model of that count.
  unsigned lower_bound = 0;
};

/// The fewest true literals in all `groups` together. It stops, with `unknown`, at a bound of
/// `enough`. Refutations speak of how many of a group are true, so those that can stand in for each
/// other belong in one.
Minimum minimise(SatSolver& solver, const std::vector<std::vector<Literal>>& groups,
                 unsigned enough);

} // namespace regproof::verifier
