#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace regproof::ir {

/// From the numbers that a text uses as labels to ids. Small labels index a table; the others are
/// hashed, so that memory follows the size of the text and not the largest label.
template <class Id> class LabelMap {
public:
  explicit LabelMap(size_t text_size) : dense_limit_(text_size / 2) {}

  /// None until it is assigned. The reference lasts until the next call.
  Id& operator[](uint32_t label) {
    if (label >= dense_limit_) {
      return sparse_[label];
    }
    if (label >= dense_.size()) {
      dense_.resize(std::min(dense_limit_, size_t{2} * label + 32));
    }
    return dense_[label];
  }

private:
  size_t dense_limit_;
  std::vector<Id> dense_;
  std::unordered_map<uint32_t, Id> sparse_;
};

} // namespace regproof::ir
