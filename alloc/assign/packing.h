#pragma once

#include "alloc/assign/timetable.h"

#include <vector>

namespace regproof::alloc {

/// Something that needs registers at one instruction. There are two moments: `before`, once the
/// instruction's parallel copy has run, and `after`, once it has written its results. A bystander
/// takes both, a dying operand only the first, and an ordinary result only the second.
struct PackingItem {
  struct Coverage {
    uint8_t size = 0;
    uint8_t granule = 1;
  };

  Shape shape; ///< Its size covers both extents.
  Coverage before;
  Coverage after;
  uint32_t gone_after = 0; ///< Bit k: dword k of `after` is free after all.
  Location fixed;
  Location current; ///< Where it can stay without a move.
  Location wanted;
  TimeSpan lifetime;
  bool insists = false;          ///< Takes `wanted` even if that evicts.
  bool is_anywhere_fine = false; ///< A bystander may stay at `current` whatever its shape.
  bool may_share = false;        ///< Whatever else is at `current` holds the same bytes there.

  Location at; ///< The answer.
};

/// Places the items of one bank at one instruction, all at once. It knows nothing of programs.
class Packing {
public:
  void reset(const Window& window, const Timetable& timetable);

  [[nodiscard]] std::vector<PackingItem>& items() { return items_; }

  /// Leaves what it can where it is, and gives each other item a gap or, failing that, the window
  /// that is cheapest to clear.
  bool settle();
  /// As `settle`, around registers whose occupants are not among the items, and so with gaps only.
  bool settle_around(const Occupancy& backdrop);
  /// Packs everything from the bottom of the file, byte by byte.
  bool compact();
  /// Packs whole, padded registers. This cannot fail in a file of `InstructionDemand::file_size`.
  bool compact_padded();

  /// The registers in use at the first moment, and at the second.
  [[nodiscard]] const RegisterMask& busy_before() const { return taken_[0].busy(); }
  [[nodiscard]] const RegisterMask& busy_after() const { return taken_[1].busy(); }
  /// How many items `settle` pushed out of their place.
  [[nodiscard]] unsigned evictions() const { return evictions_; }

private:
  using ItemIndex = uint16_t;

  template <class Visit>
  void for_each_stretch(const PackingItem& item, Location at, Visit visit) const;
  [[nodiscard]] bool may_start(const PackingItem& item, Location at) const;
  [[nodiscard]] bool fits(const PackingItem& item, Location at) const;
  void put(ItemIndex index, Location at);
  void lift(ItemIndex index);
  bool put_fixed(const Occupancy& backdrop = {});
  void put_unmoved(bool keeps_sharing);
  [[nodiscard]] bool meets_locked(const PackingItem& item) const;
  bool put_homeless(bool may_evict);
  [[nodiscard]] Location find_gap(const PackingItem& item) const;
  [[nodiscard]] Location find_lowest(const PackingItem& item, unsigned floor = 0) const;
  [[nodiscard]] Location find_cheapest_window(const PackingItem& item);
  void collect_occupants(const PackingItem& item, Location at);
  template <class Key> bool pack_in_order(Key key);

  Window window_;
  const Timetable* timetable_ = nullptr;
  std::vector<PackingItem> items_;
  std::array<Occupancy, 2> taken_;
  /// Per moment and byte; meaningful only where the byte is taken.
  std::array<std::array<ItemIndex, RegisterMask::kRegisters * kDwordBytes>, 2> occupant_{};
  std::vector<bool> locked_;
  std::vector<ItemIndex> homeless_;
  std::vector<ItemIndex> occupants_;
  unsigned evictions_ = 0;
  bool padding_ = false;
};

} // namespace regproof::alloc
