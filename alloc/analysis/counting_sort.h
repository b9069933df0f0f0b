#pragma once

#include <cstdint>
#include <numeric>
#include <ranges>
#include <vector>

namespace regproof::alloc {

/// A stable counting sort. `first` ends up with the start of each key's run, and one more entry.
template <class From, class To, class Key, class Convert>
void sort_into_runs(const std::vector<From>& from, size_t keys, std::vector<To>& to,
                    std::vector<uint32_t>& first, Key key, Convert convert) {
  first.assign(keys + 1, 0);
  for (const From& element : from) {
    ++first[key(element)];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  to.resize(from.size());
  for (const From& element : std::views::reverse(from)) {
    to[--first[key(element)]] = convert(element);
  }
}

} // namespace regproof::alloc
