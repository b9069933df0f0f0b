#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

namespace regproof::fuzz {

/// The group of counters that are named `PATH/CONTEXT`.
constexpr const char* kContextsGroup = "contexts";

/// What a harness has reached. It holds no pointer, so that it can lie in memory that one process
/// writes while another reads, and so outlives a crash of the writer.
class Counters {
public:
  using Count = std::atomic<uint64_t>;

  struct Entry {
    std::array<char, 16> group{};
    std::array<char, 48> name{};
    uint8_t group_size = 0;
    uint8_t name_size = 0;
    Count total;
    Count inputs; ///< Those that added to the total.
  };

  /// For a whole program that went through the pipeline.
  void add_program(size_t instructions);

  /// At most once per input for each counter. A count of zero still makes the counter known. It is
  /// fastest when every input adds to the same counters in the same order.
  void add(std::string_view group, std::string_view name, uint64_t count);

  [[nodiscard]] uint64_t programs() const { return programs_; }
  [[nodiscard]] uint64_t instructions() const { return instructions_; }
  [[nodiscard]] std::span<const Entry> entries() const;

private:
  static constexpr size_t kCapacity = 1024;

  Entry& find(std::string_view group, std::string_view name);

  Count programs_;
  Count instructions_;
  std::atomic<size_t> size_;
  size_t next_ = 0; ///< Where the next search starts.
  std::array<Entry, kCapacity> entries_;
};

} // namespace regproof::fuzz
