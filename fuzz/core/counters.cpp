#include "fuzz/core/counters.h"

#include <algorithm>
#include <stdexcept>

namespace regproof::fuzz {

void Counters::add_program(size_t instructions) {
  ++programs_;
  instructions_ += instructions;
}

void Counters::add(std::string_view group, std::string_view name, uint64_t count) {
  Entry& entry = find(group, name);
  if (count != 0) {
    // Only one process writes, so nothing needs a lock.
    entry.total.store(entry.total + count, std::memory_order_relaxed);
    entry.inputs.store(entry.inputs + 1, std::memory_order_relaxed);
  }
}

std::span<const Counters::Entry> Counters::entries() const {
  return {entries_.data(), std::min(size_.load(), kCapacity)};
}

Counters::Entry& Counters::find(std::string_view group, std::string_view name) {
  const size_t size = size_;
  for (size_t step = 0; step < size; ++step) {
    next_ = next_ < size ? next_ : 0;
    Entry& entry = entries_[next_++];
    if (name == std::string_view(entry.name.data(), entry.name_size) &&
        group == std::string_view(entry.group.data(), entry.group_size)) {
      return entry;
    }
  }
  Entry& entry = entries_.at(size);
  if (group.size() >= entry.group.size() || name.size() >= entry.name.size()) {
    throw std::length_error("the name of a counter is too long");
  }
  std::ranges::copy(group, entry.group.begin());
  std::ranges::copy(name, entry.name.begin());
  entry.group_size = static_cast<uint8_t>(group.size());
  entry.name_size = static_cast<uint8_t>(name.size());
  size_ = size + 1;
  return entry;
}

} // namespace regproof::fuzz
