#pragma once

#include "fuzz/formats/ll/module.h"

// Edits that keep a function in valid SSA form.
namespace regproof::fuzz::ll {

struct Place {
  size_t block = 0;
  size_t line = 0;
};

struct NamedValue {
  std::string name;
  std::string type;
  size_t block = 0; ///< That defines it.
};

class Graph {
public:
  /// It holds until the function's blocks or branches change.
  explicit Graph(const Function& function);

  [[nodiscard]] const std::vector<size_t>& successors(size_t block) const {
    return successors_[block];
  }
  /// One for each edge.
  [[nodiscard]] const std::vector<size_t>& predecessors(size_t block) const {
    return predecessors_[block];
  }
  [[nodiscard]] bool is_reached(size_t block) const { return dominators_[block] != kNone; }
  [[nodiscard]] bool dominates(size_t above, size_t block) const;
  [[nodiscard]] bool is_in_loop(size_t block) const;

  /// The arguments and results of known types that the line at `place` may read, the latest last.
  [[nodiscard]] std::vector<NamedValue> values_at(Place place) const;

private:
  static constexpr size_t kNone = SIZE_MAX;

  const Function& function_;
  std::vector<std::vector<size_t>> successors_;
  std::vector<std::vector<size_t>> predecessors_;
  std::vector<size_t> dominators_; ///< The nearest. That of the entry is itself.
};

size_t phi_count(const Block& block);
void replace_everywhere(Function& function, std::string_view name, std::string_view by);
/// Those that read its result read `by`.
void erase_line(Function& function, Place place, std::string_view by = "zeroinitializer");
/// In the phis of all blocks.
void rename_predecessor(Function& function, std::string_view label, std::string_view by);

/// Drops what cannot be reached and the phi inputs of edges that are gone, and joins blocks that
/// always follow each other.
void tidy(Function& function);

/// Drops the functions that `kept` does not lead to.
void keep_function(Module& module, size_t kept);

} // namespace regproof::fuzz::ll
