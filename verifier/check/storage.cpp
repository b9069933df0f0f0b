#include "verifier/check/storage.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace regproof::verifier::checking {

using ir::Graph;
using ir::kMaxVgprs;

void Storage::reset(Pairing& pairing, const Footprint& footprint, Words& words, bool traced) {
  pairing_ = &pairing;
  footprint_ = &footprint;
  words_ = &words;
  traced_ = traced;
  wave64_ = pairing.input().header.target.wave_size == 64;
  tracks_waves_ = footprint.linear ||
                  std::ranges::any_of(footprint.lanes, [](uint64_t lanes) { return lanes != 0; });
  for (const Key key : used_) {
    cells_[key] = {};
  }
  cells_.resize(kFirstAdded);
  added_.clear();
  if (!memory_.empty()) {
    memory_ = decltype(memory_)();
  }
  used_.clear();
  logical_keys_.clear();
  trace_.clear();
  lanes_spoilt_in_.fill(0);
  stamp_ = 0;
  binders_[0].reset();
  binders_[1].reset();
  sleep_.reset(pairing);
}

void Storage::enter(Node node) {
  node_ = node;
  ++stamp_;
  logical_ = pairing_->graph(Graph::logical).reachable(node);
}

void Storage::leave() {
  for (const Key key : stored_) {
    binders_[static_cast<size_t>(graph_of_key(key))].write(node_, cells_[key].number,
                                                           cells_[key].word);
  }
  stored_.clear();
}

Key Storage::add_cells(unsigned count, Graph graph, ir::ValueId virtual_register) {
  const auto first = static_cast<Key>(cells_.size());
  cells_.resize(first + count);
  added_.resize(added_.size() + count, {{}, virtual_register, graph});
  return first;
}

Key Storage::memory_key(ir::Location at) {
  const auto [entry, fresh] =
      memory_.try_emplace(uint64_t{at.dword()} << 8 | static_cast<uint8_t>(at.space()));
  if (fresh) {
    entry->second = add_cells(1, graph_of(natural_bank(at)), {});
    added_.back().at = at - at.byte_in_dword();
  }
  return entry->second;
}

Storage::Owner Storage::owner(Key key) const {
  if (key >= kInputExec) {
    return key >= kFirstAdded ? added_[key - kFirstAdded] : Owner{};
  }
  constexpr std::array kSpaces{ir::Space::sgpr, ir::Space::vgpr, ir::Space::vgpr, ir::Space::agpr};
  return {{kSpaces[key / kMaxVgprs], key % kMaxVgprs * ir::kDwordBytes}, {}, graph_of_key(key)};
}

/// None for a lane's cell in a node that no lane passes through.
Binder* Storage::binder_for(Key key) {
  const Graph graph = graph_of_key(key);
  if (graph == Graph::logical && !logical_) {
    return nullptr;
  }
  Binder& binder = binders_[static_cast<size_t>(graph)];
  if (cells_[key].number == kNone) {
    cells_[key].number = binder.add_cell();
    used_.push_back(key);
    if (graph == Graph::logical) {
      logical_keys_.push_back(key);
    }
  }
  return &binder;
}

Word Storage::load_entry(Key key) {
  Binder* binder = binder_for(key);
  if (binder == nullptr) {
    return Words::kUnwritten;
  }
  Cell& cell = cells_[key];
  cell.word = words_->add({});
  cell.loaded_in = stamp_;
  binder->read(node_, cell.number, cell.word);
  return cell.word;
}

bool Storage::note_first_store(Key key) {
  if ((!logical_ || cells_[key].number == kNone) && binder_for(key) == nullptr) {
    return false;
  }
  cells_[key].loaded_in = cells_[key].stored_in = stamp_;
  stored_.push_back(key);
  return true;
}

Word Storage::trace(Key key, Word word, unsigned mask, uint32_t instruction) {
  trace_.push_back({instruction, node_, key, load(key), word, mask});
  return words_->add({word, static_cast<uint32_t>(trace_.size() - 1), node_, WordKind::written});
}

void Storage::spoil_lanes(unsigned vgpr, uint32_t instruction) {
  if (footprint_->lanes[vgpr] == 0 || std::exchange(lanes_spoilt_in_[vgpr], stamp_) == stamp_) {
    return;
  }
  for (uint64_t lanes = footprint_->lanes[vgpr]; lanes != 0; lanes &= lanes - 1) {
    put(memory_key(ir::spill_lane(vgpr, static_cast<unsigned>(std::countr_zero(lanes)))),
        words_->junk(Junk::lane_of_vgpr, instruction), kWhole, instruction);
  }
}

void Storage::spoil_other_views(Key key, uint32_t instruction) {
  const Owner place = owner(key);
  const auto spoil = [&](Key other, Junk reason) {
    put(other, words_->junk(reason, instruction), kWhole, instruction);
  };
  if (place.at.space() == ir::Space::lane) {
    const unsigned vgpr = place.at.dword() / ir::kLanesPerVgpr;
    lanes_spoilt_in_[vgpr] = 0;
    spoil(kLane + vgpr, Junk::whole_wave);
    spoil(kWave + vgpr, Junk::whole_wave);
    disturb_sleepers(vgpr, instruction);
  } else if (place.at.space() == ir::Space::vgpr) {
    const unsigned vgpr = place.at.dword();
    spoil_lanes(vgpr, instruction);
    if (place.graph == Graph::logical) {
      spoil(kWave + vgpr, Junk::per_lane);
    } else {
      spoil(kLane + vgpr, Junk::whole_wave);
      disturb_sleepers(vgpr, instruction);
    }
  }
}

void Storage::find_losses(Node node, std::span<const uint32_t> cells,
                          std::vector<Binder::Loss>& losses) {
  Sleep::Vgprs vgprs;
  for (const uint32_t cell : cells) {
    vgprs.set(logical_keys_[cell] - kLane);
  }
  for (const Sleep::Hit& hit : sleep_.find_hits(node, vgprs)) {
    losses.push_back(
        {hit.edge, cells_[kLane + hit.vgpr].number, words_->junk(Junk::asleep, hit.instruction)});
  }
}

void Storage::bind() {
  for (uint32_t number = 0; number < logical_keys_.size(); ++number) {
    if (logical_keys_[number] < kWave && sleep_.ever_written(logical_keys_[number] - kLane)) {
      binders_[static_cast<size_t>(Graph::logical)].expose(number);
    }
  }
  for (const Graph graph : {Graph::linear, Graph::logical}) {
    binders_[static_cast<size_t>(graph)].bind(
        pairing_->graph(graph), graph, *words_,
        [this](Node node, auto cells, auto& losses) { find_losses(node, cells, losses); });
  }
}

} // namespace regproof::verifier::checking
