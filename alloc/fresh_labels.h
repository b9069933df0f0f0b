#pragma once

#include "alloc/vocabulary.h"

#include <vector>

namespace regproof::alloc {

/// Hands out labels that no value, or no block, of a program has.
class FreshLabels {
public:
  /// For the `values` or the `blocks` of a program, before any is added.
  template <class Labelled> explicit FreshLabels(const std::vector<Labelled>& all) {
    for (const Labelled& one : all) {
      next_ = std::max(next_, one.label);
    }
    // Near the end of the numbers, fill the gaps from the start instead.
    if (next_ > UINT32_MAX / 2) {
      for (const Labelled& one : all) {
        taken_.push_back(one.label);
      }
      std::ranges::sort(taken_);
      next_ = 0;
    }
  }

  uint32_t next() {
    while (std::ranges::binary_search(taken_, ++next_)) {
    }
    return next_;
  }

  /// Adds a value with the type of `like`.
  ValueId add_value(Program& program, ir::Value like) {
    like.label = next();
    program.values.push_back(like);
    return ValueId(static_cast<uint32_t>(program.values.size() - 1));
  }

private:
  uint32_t next_ = 0;
  std::vector<uint32_t> taken_;
};

} // namespace regproof::alloc
