#pragma once

#include "alloc/ir/pimpl.h"
#include "alloc/ir/program.h"
#include "alloc/statistics.h"

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regproof::alloc {

class PathCounters;

enum class Status : uint8_t {
  allocated,
  invalid_input,
  does_not_fit,
  internal_error, ///< A broken invariant or an exhausted step budget: a fault in the allocator.
  too_large,      ///< Valid, but past a limit in `docs/allocator.md`.
};

struct Outcome {
  Status status = Status::allocated;
  std::string message;
  std::optional<uint32_t> instruction; ///< Index of the input instruction to blame.
  /// For `does_not_fit`: registers in the file that is too small.
  unsigned needed = 0;
  unsigned available = 0;
  bool scalar = false; ///< Whether that is the file of SGPRs.

  explicit operator bool() const { return status == Status::allocated; }
};

struct Timings {
  std::chrono::nanoseconds liveness{};
  std::chrono::nanoseconds spill{};
  std::chrono::nanoseconds coalesce{};
  std::chrono::nanoseconds assign{};
  std::chrono::nanoseconds lower{};
};

/// Allocates one program after another and reuses its memory. It is deterministic, and reports
/// every failure through its result.
class Allocator {
public:
  /// Sees the program after each stage: `rewrite` and `spill` if they ran, `assign` and `lower`.
  using StageObserver = std::function<void(std::string_view stage, const ir::Program& program)>;

  Allocator();

  /// The target, limits and options come from the input's header.
  Outcome allocate(const ir::Program& input, const StageObserver& observer = {});

  /// Like `allocate`, for an input that has passed `ir::check_structure`, as any has that the
  /// verifier's `check_input` accepts.
  Outcome allocate_valid(const ir::Program& valid_input, const StageObserver& observer = {});

  /// Nothing for an invalid program.
  std::optional<RegisterNeeds> measure(const ir::Program& input);
  /// Likewise for one that has passed `ir::check_structure`.
  std::optional<RegisterNeeds> measure_valid(const ir::Program& valid_input);

  /// These describe the last `allocate`, and last until the next call.
  [[nodiscard]] const ir::Program& assigned() const;
  [[nodiscard]] const ir::Program& lowered() const;
  [[nodiscard]] const Timings& timings() const;
  /// Always the same names in the same order.
  [[nodiscard]] std::vector<PathCount> path_counts() const;
  /// The same with their situations, for the fuzzer in this tree.
  [[nodiscard]] const PathCounters& paths() const;

private:
  struct Passes;
  ir::Pimpl<Passes> passes_;
};

} // namespace regproof::alloc
