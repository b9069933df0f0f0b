#pragma once

#include "alloc/assign/group_plan.h"

#include <functional>
#include <vector>

namespace regproof::alloc {

/// A result in search of free registers.
struct Request {
  Bank bank = Bank::vector;
  Shape shape;
  uint8_t granule = 1;
  ValueId value;      ///< None for a clobber.
  uint8_t offset = 0; ///< Of the bytes that are written, within the value.
  TimeSpan lifetime;
};

/// `size` bytes at `from` go to byte `offset` of a result.
struct SourcePiece {
  Location from;
  uint8_t offset;
  uint8_t size;
};

/// Chooses among free places, and keeps the base of each group. It never moves anything.
class RegisterChooser {
public:
  void reset(const Coalescer& coalescer, RegisterFile& registers);

  [[nodiscard]] bool is_available(const Request& request, Location at) const {
    const RegisterFile::BankFile& file = registers_->file(request.bank);
    return file.window.holds(at, request.shape.size) && request.shape.allows(at) &&
           file.occupancy.is_free(Stretch::of(at, request.shape.size, request.granule));
  }

  /// Where the value's group, once it has a base, wants these bytes; taken or not.
  [[nodiscard]] Location in_group(ValueId value, unsigned offset) const {
    const Coalescer::Membership& member = (*coalescer_)[value];
    const Location base = member.group ? plan_.base(member.group) : Location();
    return base ? base + (member.offset + offset) : Location();
  }

  /// As `in_group`, else where some instruction wants them.
  [[nodiscard]] Location wanted(ValueId value, unsigned offset) const {
    const Location joined = in_group(value, offset);
    const Location hint = coalescer_->wishes()[value].hint;
    return joined || !hint ? joined : hint + offset;
  }

  /// Where the value is to go, as it is about to be written; none if it has no group.
  Location begin(ValueId value, unsigned offset) {
    if (const GroupId group = (*coalescer_)[value].group) {
      plan_.begin(group);
    }
    return in_group(value, offset);
  }

  void note_eviction(Bank bank) { is_tight_[bank] = true; }

  /// Whether some group will want the place while the result lives there.
  [[nodiscard]] bool is_in_the_way(const Request& request, Location at) const {
    return registers_->file(request.bank)
        .timetable.is_wanted(at.dword(), dwords_for(request.shape.size), request.lifetime);
  }

  /// A free place, in the way of no group for as long as may be. None if nothing is free.
  [[nodiscard]] Location find_gap(const Request& request) const {
    const RegisterFile::BankFile& file = registers_->file(request.bank);
    const Window& window = file.window;
    const unsigned dwords = request.shape.size / kDwordBytes;
    // Until a file has proved tight, the first place that lasts will do for most results.
    if ((request.shape.size == kDwordBytes || request.shape.size == 2 * kDwordBytes) &&
        request.bank != Bank::linear && !is_tight_[request.bank]) {
      const RegisterMask free = window.mask().without(file.occupancy.busy());
      const auto lasts = [&](unsigned reg) {
        return file.timetable.next_claim(reg, request.lifetime.start) >= request.lifetime.end;
      };
      const auto first = dwords == 1 ? free.find(false, lasts)
                                     : free.aligned_pairs().find(false, [&](unsigned reg) {
                                         return lasts(reg) && lasts(reg + 1);
                                       });
      if (first && request.shape.allows(window.location(*first))) {
        return window.location(*first);
      }
    }
    return find_best_gap(request);
  }

  /// For the result of a copy-like operation: the place, in its group or over its sources, that
  /// takes the fewest moves, of those that are free or that it `may_share`. None if there is none.
  [[nodiscard]] Location
  find_over_sources(const Request& request, std::span<const SourcePiece> sources,
                    const std::function<bool(Location)>& may_share = {}) const;

  /// For the result of a `create`: a taken place over its sources whose occupants cost fewer moves
  /// than the best free place does. None if there is no such place.
  [[nodiscard]] Location find_worth_clearing(const Request& request,
                                             std::span<const SourcePiece> sources) const;

private:
  [[nodiscard]] Location find_best_gap(const Request& request) const;
  [[nodiscard]] bool group_goes_on(const Request& request) const;
  [[nodiscard]] int half_moves_to_clear(const Request& request, Location at) const;

  const Coalescer* coalescer_ = nullptr;
  RegisterFile* registers_ = nullptr;
  GroupPlan plan_;
  PerBank<bool> is_tight_;
};

} // namespace regproof::alloc
