#pragma once

#include <compare>
#include <cstdint>

namespace regproof::ir {

/// An index into one table. The tag keeps indices of different tables apart.
template <class Tag> struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(uint32_t at) : index(at) {}
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

using ValueId = Id<struct ValueTag>;
using BlockId = Id<struct BlockTag>;
using NameId = Id<struct NameTag>;

/// The `#N` of the text format, which an instruction keeps from input to output. It is not a
/// position and need not be dense. What an allocator inserts has none.
using StableId = Id<struct StableTag>;

} // namespace regproof::ir
