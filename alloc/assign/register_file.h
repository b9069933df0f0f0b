#pragma once

#include "alloc/assign/assignment.h"
#include "alloc/assign/timetable.h"
#include "alloc/coalesce/coalescer.h"

#include <vector>

namespace regproof::alloc {

/// Where every live part is at the point that the assigner has reached. Values are never renamed:
/// a move only changes this state, and edges reconcile the states at their two ends.
class RegisterFile {
public:
  struct BankFile {
    Window window;
    Occupancy occupancy;
    Timetable timetable;
    /// Per byte: the part that starts there, unless that is a guest.
    std::array<SubrangeId, RegisterMask::kRegisters * kDwordBytes> resident;
    std::vector<SubrangeId> guests;
  };

  void reset(const Liveness& liveness, Assignment& assignment);

  [[nodiscard]] BankFile& file(Bank bank) { return files_[bank]; }
  [[nodiscard]] const BankFile& file(Bank bank) const { return files_[bank]; }
  [[nodiscard]] const Subranges& subranges() const { return *subranges_; }
  /// None for a part that is in no register.
  [[nodiscard]] Location operator[](SubrangeId part) const { return at_[part.index]; }

  [[nodiscard]] Stretch stretch_of(SubrangeId part) const {
    return Stretch::of(at_[part.index], (*subranges_)[part].size());
  }

  /// Where an access starts; none if its parts do not lie in a row.
  [[nodiscard]] Location locate(const SubrangeSpan& span) const {
    const Location first = at_[span.first];
    for (unsigned k = 1; k < span.count; ++k) {
      if (at_[span.first + k] != first + subranges_->offset_in(span, k)) {
        return {};
      }
    }
    return first + span.skip;
  }

  void put(SubrangeId id, Location at) {
    const Subrange& part = (*subranges_)[id];
    BankFile& file = files_[part.bank];
    file.occupancy.take(Stretch::of(at, part.size()));
    if (is_guest_[id.index]) {
      file.guests.push_back(id);
    } else {
      file.resident[at.byte()] = id;
    }
    at_[id.index] = at;
    if (Location& home = assignment_->home[id.index]; !home) {
      home = at;
    } else if (home != at) {
      displaced_[ir::graph_of(part.bank)].push_back(id);
    }
  }

  /// Lets a part be put where others hold some of its dwords already.
  void admit_as_guest(SubrangeId id) { is_guest_[id.index] = true; }

  /// Does nothing for a part that is in no register.
  void remove(SubrangeId id) {
    if (const Location at = at_[id.index]) {
      const Subrange& part = (*subranges_)[id];
      BankFile& file = files_[part.bank];
      at_[id.index] = {};
      file.occupancy.free(Stretch::of(at, part.size()));
      if (file.guests.empty()) {
        file.resident[at.byte()] = {};
      } else {
        remove_beside_guests(id, at);
      }
    }
  }

  template <class Visit> void for_each_resident(Bank bank, Visit visit) const {
    files_[bank].occupancy.busy().for_each([&](unsigned reg) {
      for (unsigned byte = reg * kDwordBytes; byte < (reg + 1) * kDwordBytes; ++byte) {
        if (const SubrangeId part = files_[bank].resident[byte]) {
          visit(part);
        }
      }
    });
    std::ranges::for_each(files_[bank].guests, visit);
  }

  /// Visits each part that has a byte in the stretch. No result may be reserved in it.
  template <class Visit> void for_each_resident(Bank bank, Stretch bytes, Visit visit) const {
    const BankFile& file = files_[bank];
    if (!file.guests.empty()) {
      for_each_sharer(file, bytes, visit);
      return;
    }
    unsigned visited_end = 0;
    file.occupancy.for_each_taken(bytes, [&](unsigned byte) {
      if (byte < visited_end) {
        return;
      }
      while (!file.resident[byte]) {
        --byte;
      }
      visited_end = byte + (*subranges_)[file.resident[byte]].size();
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
  void remove_beside_guests(SubrangeId id, Location at);

  /// As `for_each_resident`, without trusting the occupancy.
  template <class Visit>
  void for_each_sharer(const BankFile& file, Stretch bytes, Visit visit) const {
    const auto consider = [&](SubrangeId part) {
      if (part && at_[part.index].byte() < bytes.end &&
          at_[part.index].byte() + (*subranges_)[part].size() > bytes.first) {
        visit(part);
      }
    };
    unsigned byte = bytes.first;
    while (!file.resident[byte] && byte != 0 && bytes.first - byte < ir::kMaxValueBytes) {
      --byte;
    }
    for (; byte < bytes.end; ++byte) {
      consider(file.resident[byte]);
    }
    std::ranges::for_each(file.guests, consider);
  }

  const Liveness* liveness_ = nullptr;
  const Subranges* subranges_ = nullptr;
  Assignment* assignment_ = nullptr;

  PerBank<BankFile> files_;
  std::vector<Location> at_;
  std::vector<bool> is_guest_;
  PerGraph<std::vector<SubrangeId>> displaced_; ///< At least the parts that are away from home.
  PerGraph<Liveness::LiveSet> live_out_;
  PerGraph<Assignment::Snapshot> latest_;
  std::vector<SubrangeId> arriving_;
};

} // namespace regproof::alloc
