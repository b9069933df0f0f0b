#pragma once

#include <bit>
#include <cstdint>

namespace regproof::alloc {

/// A moment of a passage at which registers hold something: the top or the end of a block, or when
/// an instruction reads or has written.
using Cell = uint8_t;
constexpr unsigned kMaxCells = 128;

/// A set of cells.
__extension__ using Cells = unsigned __int128;

constexpr Cells only(unsigned cell) {
  return Cells{1} << cell;
}
/// For a cell up to `kMaxCells`.
constexpr Cells cells_before(unsigned cell) {
  return cell >= kMaxCells ? ~Cells{0} : only(cell) - 1;
}
/// Cells `[first, end)`.
constexpr Cells cells_in(unsigned first, unsigned end) {
  return cells_before(end) & ~cells_before(first);
}
constexpr bool has(Cells cells, unsigned cell) {
  return (cells >> cell & 1) != 0;
}

/// `kMaxCells` for the empty set.
constexpr unsigned first_of(Cells cells) {
  const auto low = static_cast<uint64_t>(cells);
  return static_cast<unsigned>(
      low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(cells >> 64)));
}
/// One more than the last cell; 0 for the empty set.
constexpr unsigned end_of(Cells cells) {
  const auto high = static_cast<uint64_t>(cells >> 64);
  return kMaxCells -
         static_cast<unsigned>(high != 0 ? std::countl_zero(high)
                                         : 64 + std::countl_zero(static_cast<uint64_t>(cells)));
}

template <class Visit> void for_each_cell(Cells cells, Visit visit) {
  for (; cells != 0; cells &= cells - 1) {
    visit(first_of(cells));
  }
}

} // namespace regproof::alloc
