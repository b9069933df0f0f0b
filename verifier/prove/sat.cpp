#include "verifier/prove/sat.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>
#include <z3++.h>

namespace regproof::verifier {

struct SatSolver::Impl {
  z3::context context;
  z3::solver solver{context, "QF_FD"};
  std::vector<z3::expr> literals{context.bool_val(false), context.bool_val(true)};
  std::unordered_map<unsigned, Literal> assumed; ///< By the id of its expression.
  std::optional<z3::model> model;
  uint64_t budget = 0;

  [[nodiscard]] uint64_t spent() const {
    const z3::stats statistics = solver.statistics();
    for (unsigned i = 0; i < statistics.size(); ++i) {
      if (statistics.key(i) == "rlimit count") {
        return statistics.is_uint(i) ? statistics.uint_value(i)
                                     : static_cast<uint64_t>(statistics.double_value(i));
      }
    }
    return 0;
  }
};

SatSolver::SatSolver(uint64_t resource_limit) : impl_(ir::make_pimpl<Impl>()) {
  impl_->budget = resource_limit;
  impl_->solver.set("ctrl_c", false);
}

Literal SatSolver::add_variable() {
  const auto code = static_cast<uint32_t>(impl_->literals.size());
  const z3::expr variable = impl_->context.constant(
      impl_->context.int_symbol(static_cast<int>(code)), impl_->context.bool_sort());
  impl_->literals.insert(impl_->literals.end(), {variable, !variable});
  return Literal(code);
}

void SatSolver::add(Clause clause) {
  std::erase(clause, kFalse);
  if (std::ranges::count(clause, kTrue) == 0) {
    z3::expr_vector parts(impl_->context);
    for (const Literal literal : clause) {
      parts.push_back(impl_->literals[literal.code()]);
    }
    impl_->solver.add(z3::mk_or(parts));
  }
}

void SatSolver::add_at_most_one(std::span<const Literal> literals) {
  // Pair by pair, with a variable that stands for every few.
  constexpr size_t kMostPairwise = 4;
  std::vector<Literal> earlier;
  for (const Literal literal : literals) {
    if (literal == kFalse) {
      continue;
    }
    if (earlier.size() > kMostPairwise) {
      const Literal any = add_variable();
      for (const Literal one : std::exchange(earlier, {any})) {
        add({!one, any});
      }
    }
    for (const Literal other : earlier) {
      add({!other, !literal});
    }
    earlier.push_back(literal);
  }
}

SatSolver::Answer SatSolver::solve(std::span<const Literal> assumptions) {
  const uint64_t spent = impl_->spent();
  if (spent >= impl_->budget) {
    return Answer::unknown;
  }
  impl_->solver.set("rlimit",
                    static_cast<unsigned>(std::min<uint64_t>(impl_->budget - spent, UINT32_MAX)));
  z3::expr_vector assumed(impl_->context);
  for (const Literal literal : assumptions) {
    assumed.push_back(impl_->literals[literal.code()]);
    impl_->assumed[assumed.back().id()] = literal;
  }
  const z3::check_result result = impl_->solver.check(assumed);
  if (result == z3::sat) {
    impl_->model = impl_->solver.get_model();
  }
  return result == z3::sat ? Answer::satisfiable
                           : (result == z3::unsat ? Answer::unsatisfiable : Answer::unknown);
}

bool SatSolver::holds(Literal literal) const {
  return impl_->model->eval(impl_->literals[literal.code()], true).is_true();
}

std::vector<Literal> SatSolver::core() const {
  std::vector<Literal> literals;
  for (const z3::expr& assumption : impl_->solver.unsat_core()) {
    literals.push_back(impl_->assumed.at(assumption.id()));
  }
  return literals;
}

namespace {

/// Counts true literals in unary, as far as it has been asked to.
class UnaryCounter {
public:
  explicit UnaryCounter(std::vector<Literal> inputs)
      : inputs_(std::move(inputs)), reached_(inputs_.size() + 1, kTrue) {}

  /// A literal that is true if at least one more input is than the last one stood for.
  Literal next(SatSolver& solver) {
    std::vector<Literal> reached{kFalse};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      reached.push_back(reached_[i] == kFalse ? kFalse : solver.add_variable());
      solver.add({!reached[i], reached[i + 1]});
      solver.add({!reached_[i], !inputs_[i], reached[i + 1]});
    }
    reached_ = std::move(reached);
    return reached_.back();
  }

private:
  std::vector<Literal> inputs_;
  std::vector<Literal> reached_; ///< By the number of inputs: whether those make the present count.
};

} // namespace

/// Core-guided search, in the manner of OLL. Each counter is assumed to stay where it is. A core
/// shows that one of some counters must rise, which raises the bound and makes a counter of those.
Minimum minimise(SatSolver& solver, const std::vector<std::vector<Literal>>& groups,
                 unsigned enough) {
  std::map<Literal, UnaryCounter> assumed;
  const auto assume_next = [&](UnaryCounter counter) {
    if (const Literal rises = counter.next(solver); rises != kFalse) {
      assumed.emplace(!rises, std::move(counter));
    }
  };
  for (const std::vector<Literal>& group : groups) {
    assume_next(UnaryCounter(group));
  }
  Minimum minimum;
  // Cores that share nothing are the cheapest to find, so their counters wait until there is none.
  std::vector<UnaryCounter> waiting;
  while (minimum.lower_bound < enough) {
    std::vector<Literal> assumptions;
    assumptions.reserve(assumed.size());
    for (const auto& [literal, counter] : assumed) {
      assumptions.push_back(literal);
    }
    minimum.answer = solver.solve(assumptions);
    if (minimum.answer == SatSolver::Answer::satisfiable && !waiting.empty()) {
      std::ranges::for_each(std::exchange(waiting, {}), assume_next);
      continue;
    }
    std::vector<Literal> core =
        minimum.answer == SatSolver::Answer::unsatisfiable ? solver.core() : std::vector<Literal>();
    if (core.empty()) {
      return minimum;
    }
    ++minimum.lower_bound;
    for (Literal& literal : core) {
      assume_next(std::move(assumed.extract(literal).mapped()));
      literal = !literal;
    }
    waiting.emplace_back(std::move(core)).next(solver);
  }
  return {SatSolver::Answer::unknown, minimum.lower_bound};
}

} // namespace regproof::verifier
