#pragma once

#include "fuzz/os/descriptor.h"

#include <string>
#include <vector>

namespace regproof::fuzz {

/// The user's seeds. They are imported once, into a file in memory that all workers read.
class SeedStore {
public:
  SeedStore();
  /// In a worker. /dev/null is an empty store.
  explicit SeedStore(Descriptor file);

  void add(std::string_view text);

  [[nodiscard]] size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::string operator[](size_t index) const;
  [[nodiscard]] int descriptor() const { return file_.get(); }

private:
  Descriptor file_;
  std::vector<off_t> starts_{0}; ///< Each seed is its size and its text. The last is the end.
};

} // namespace regproof::fuzz
