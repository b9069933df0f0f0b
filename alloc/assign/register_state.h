#pragma once

#include "alloc/assign/assignment.h"
#include "alloc/assign/forecast.h"
#include "alloc/assign/occupancy.h"
#include "alloc/coalesce/join.h"

#include <vector>

namespace regproof::alloc {

/// Where every live part is at the point that the assigner has reached. Values are never renamed:
/// a move only changes this state, and edges reconcile the states at their two ends.
class RegisterState {
public:
  struct File {
    Window window;
    Occupancy occupancy;
    Forecast forecast;
    /// Per byte: the part that starts there.
    std::array<PartId, RegisterMask::kRegisters * kDwordBytes> resident;
  };

  void reset(const Liveness& liveness, const Joins& joins, Assignment& assignment);

  [[nodiscard]] File& file(Bank bank) { return files_[bank]; }
  [[nodiscard]] const File& file(Bank bank) const { return files_[bank]; }
  [[nodiscard]] const Parts& parts() const { return *parts_; }
  /// None for a part that is in no register.
  [[nodiscard]] Location operator[](PartId part) const { return at_[part.index]; }

  /// Where an access starts; none if its parts do not lie in a row.
  [[nodiscard]] Location locate(const PartSpan& span) const {
    const Location first = at_[span.first];
    for (unsigned k = 1; k < span.count; ++k) {
      if (at_[span.first + k] != first + parts_->offset_in(span, k)) {
        return {};
      }
    }
    return first + span.skip;
  }

  void put(PartId id, Location at) {
    const Part& part = (*parts_)[id];
    File& file = files_[part.bank];
    file.occupancy.take(Stretch::of(at, part.size()));
    file.resident[at.byte()] = id;
    at_[id.index] = at;
    if (Location& home = assignment_->home[id.index]; !home) {
      home = at;
    } else if (home != at) {
      displaced_[ir::graph_of(part.bank)].push_back(id);
    }
  }

  /// As `put`, for a part that will stay for the rest of its interval if nothing disturbs it.
  void settle(PartId id, Location at) {
    put(id, at);
    const Part& part = (*parts_)[id];
    files_[part.bank].forecast.note_tenant(Stretch::of(at, part.size()), intervals_->hull(id).end);
  }

  /// Does nothing for a part that is in no register.
  void remove(PartId id) {
    if (const Location at = at_[id.index]) {
      const Part& part = (*parts_)[id];
      files_[part.bank].occupancy.free(Stretch::of(at, part.size()));
      files_[part.bank].resident[at.byte()] = {};
      at_[id.index] = {};
    }
  }

  /// As `remove`, for a part that leaves before its interval ends.
  void vacate(PartId id) {
    const Part& part = (*parts_)[id];
    files_[part.bank].forecast.note_departure(Stretch::of(at_[id.index], part.size()),
                                              intervals_->hull(id).end);
    remove(id);
  }

  template <class Visit> void for_each_resident(Bank bank, Visit visit) const {
    files_[bank].occupancy.busy().for_each([&](unsigned reg) {
      for (unsigned byte = reg * kDwordBytes; byte < (reg + 1) * kDwordBytes; ++byte) {
        if (const PartId part = files_[bank].resident[byte]) {
          visit(part);
        }
      }
    });
  }

  /// Visits each part that has a byte in the stretch. No result may be reserved in it.
  template <class Visit> void for_each_resident(Bank bank, Stretch bytes, Visit visit) const {
    const File& file = files_[bank];
    unsigned visited_end = 0;
    file.occupancy.for_each_taken(bytes, [&](unsigned byte) {
      if (byte < visited_end) {
        return;
      }
      while (!file.resident[byte]) {
        --byte;
      }
      visited_end = byte + (*parts_)[file.resident[byte]].size();
      visit(file.resident[byte]);
    });
  }

  Assignment::Snapshot take_snapshot(Graph graph) {
    return latest_[graph] =
               displaced_[graph].empty() ? Assignment::Snapshot{} : list_displaced(graph);
  }

  /// Goes from the end of the last block visited in `graph` to the top of `block`, with its live-in
  /// parts where `source` has them. The cost follows the difference between the two states.
  void enter(BlockId block, Graph graph, Assignment::Snapshot source);

private:
  Assignment::Snapshot list_displaced(Graph graph);

  const Liveness* liveness_ = nullptr;
  const Parts* parts_ = nullptr;
  const Intervals* intervals_ = nullptr;
  Assignment* assignment_ = nullptr;

  PerBank<File> files_;
  std::vector<Location> at_;
  PerGraph<std::vector<PartId>> displaced_; ///< At least the parts that are away from home.
  PerGraph<Liveness::Set> live_out_;
  PerGraph<Assignment::Snapshot> latest_;
  std::vector<PartId> arriving_;
};

} // namespace regproof::alloc
