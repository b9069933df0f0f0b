#pragma once

#include "verifier/prove/machine.h"

#include <memory>

namespace regproof::verifier {

struct Search {
  enum class Answer : uint8_t { found, refuted, unknown };

  Answer answer = Answer::unknown;
  Sequence witness; ///< What the model allows: it counts only once it has been replayed.
};

/// Asks Z3 whether `length` instructions or fewer reach a goal on one machine. Goals are passed as
/// assumptions, so what it learns from one serves the next.
class LengthSolver {
public:
  LengthSolver(const Machine& machine, unsigned length, unsigned resource_limit);
  ~LengthSolver();
  LengthSolver(const LengthSolver&) = delete;
  LengthSolver& operator=(const LengthSolver&) = delete;

  Search search(const Goal& goal);

private:
  class Encoding;
  std::unique_ptr<Encoding> encoding_;
};

} // namespace regproof::verifier
