#include "alloc/assign/register_file.h"

namespace regproof::alloc {

void RegisterFile::reset(const Liveness& liveness, Assignment& assignment) {
  liveness_ = &liveness;
  subranges_ = &liveness.subranges();
  assignment_ = &assignment;
  for (BankFile& file : files_.elements) {
    file.occupancy.busy().for_each([&file](unsigned reg) {
      std::fill_n(file.resident.begin() + reg * kDwordBytes, kDwordBytes, SubrangeId());
    });
    file.occupancy = {};
    file.guests.clear();
    file.timetable.reset(static_cast<uint32_t>(liveness.program().instructions.size()));
  }
  at_.assign(subranges_->size(), {});
  is_guest_.assign(subranges_->size(), false);
  for (const Graph graph : kGraphs) {
    displaced_[graph].clear();
  }
  live_out_ = {};
  latest_ = {};
}

/// The part's bytes have been freed, and some may be another's as well.
void RegisterFile::remove_beside_guests(SubrangeId id, Location at) {
  const Subrange& part = (*subranges_)[id];
  BankFile& file = files_[part.bank];
  const auto retake = [&](SubrangeId other) { file.occupancy.take(stretch_of(other)); };
  if (is_guest_[id.index]) {
    std::erase(file.guests, id);
    for_each_sharer(file, Stretch::of(at, part.size()), retake);
  } else {
    file.resident[at.byte()] = {};
    std::ranges::for_each(file.guests, retake);
  }
}

Assignment::Snapshot RegisterFile::list_displaced(Graph graph) {
  std::vector<SubrangeId>& away = displaced_[graph];
  std::erase_if(away, [this](SubrangeId part) {
    return !at_[part.index] || at_[part.index] == assignment_->home[part.index];
  });
  if (away.empty()) {
    return {};
  }
  if (!std::ranges::is_sorted(away)) {
    std::ranges::sort(away);
  }
  away.erase(std::ranges::unique(away).begin(), away.end());
  const auto unchanged = [this](SubrangeId part, const Assignment::Displaced& before) {
    return part == before.part && at_[part.index] == before.at;
  };
  if (!std::ranges::equal(away, (*assignment_)[latest_[graph]], unchanged)) {
    latest_[graph] = {static_cast<uint32_t>(assignment_->displaced.size()),
                      static_cast<uint32_t>(away.size())};
    for (const SubrangeId part : away) {
      assignment_->displaced.push_back({part, at_[part.index]});
    }
  }
  return latest_[graph];
}

void RegisterFile::enter(BlockId block, Graph graph, Assignment::Snapshot source) {
  const Liveness::LiveSet live_in = liveness_->live_in(block, graph);
  liveness_->for_each_missing(live_out_[graph], live_in, [this](SubrangeId part) { remove(part); });
  arriving_.clear();
  liveness_->for_each_missing(live_in, live_out_[graph],
                              [this](SubrangeId part) { arriving_.push_back(part); });
  if (source != latest_[graph]) {
    for (const Assignment::Snapshot snapshot : {latest_[graph], source}) {
      for (const Assignment::Displaced& displaced : (*assignment_)[snapshot]) {
        if (at_[displaced.part.index]) {
          remove(displaced.part);
          arriving_.push_back(displaced.part);
        }
      }
    }
  }
  for (const SubrangeId part : arriving_) {
    put(part, assignment_->locate(source, part));
  }
  live_out_[graph] = liveness_->live_out(block, graph);
}

} // namespace regproof::alloc
