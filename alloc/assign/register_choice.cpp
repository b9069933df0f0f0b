#include "alloc/assign/register_choice.h"

namespace regproof::alloc {
namespace {

/// Keeps the cost of choosing linear in the width of a phi.
constexpr size_t kCandidates = 8;

unsigned dwords_in_place(std::span<const SourcePiece> sources, Location at) {
  unsigned dwords = 0;
  for (const SourcePiece& piece : sources) {
    dwords += piece.from == at + piece.offset ? dwords_for(piece.size) : 0;
  }
  return dwords;
}

} // namespace

void RegisterChooser::reset(const Coalescer& coalescer, RegisterFile& registers) {
  coalescer_ = &coalescer;
  registers_ = &registers;
  plan_.draw_up(coalescer, registers);
  for (const Bank bank : kBanks) {
    const RegisterFile::BankFile& file = registers.file(bank);
    is_tight_[bank] = file.timetable.height() >= file.window.end();
  }
}

Location RegisterChooser::find_best_gap(const Request& request) const {
  const RegisterFile::BankFile& file = registers_->file(request.bank);
  const Window& window = file.window;
  const unsigned dwords = dwords_for(request.shape.size);
  const auto lowest_byte = static_cast<unsigned>(std::countr_zero(request.shape.offsets));
  const RegisterMask free = window.mask().without(file.occupancy.busy());
  const unsigned stride = std::min(4U, std::bit_floor(dwords));
  Location best;
  uint64_t best_merit = 0;
  free.starts(dwords, request.shape.alignment).find(window.fills_from_top(), [&](unsigned reg) {
    const Location at = window.location(reg, lowest_byte);
    if (!request.shape.allows(at)) {
      return false;
    }
    const uint32_t until = file.timetable.next_claim(reg, dwords, request.lifetime.start);
    const bool lasts = until >= request.lifetime.end;
    const bool is_tidy = reg % stride == 0;
    const bool has_buddy = dwords <= 2 && !(free[reg ^ dwords] && free[reg ^ (2 * dwords - 1)]);
    // First comes a place that lasts, then one that breaks up no larger gap, as in a buddy
    // allocator. Among those it is the snuggest that lasts, or else the one that lasts longest.
    const uint64_t merit = uint64_t{1} << 35 | uint64_t{lasts} << 34 | uint64_t{is_tidy} << 33 |
                           uint64_t{is_tidy && has_buddy} << 32 |
                           (lasts ? Timetable::kNever - until : until);
    if (merit > best_merit) {
      best = at;
      best_merit = merit;
    }
    return reg >= file.timetable.height() && is_tidy;
  });
  // Sharing a register ties the hands of later instructions, so it is the last choice.
  if (!best && request.shape.size < kDwordBytes && request.granule < kDwordBytes) {
    window.mask().find(false, [&](unsigned reg) {
      for_each_bit(request.shape.offsets, [&](unsigned byte) {
        if (!best && is_available(request, window.location(reg, byte))) {
          best = window.location(reg, byte);
        }
      });
      return static_cast<bool>(best);
    });
  }
  return best;
}

Location RegisterChooser::find_over_sources(const Request& request,
                                            std::span<const SourcePiece> sources,
                                            const std::function<bool(Location)>& may_share) const {
  const auto is_open = [&](Location at) {
    return is_available(request, at) || (may_share && may_share(at));
  };
  Location best = in_group(request.value, request.offset);
  unsigned best_saving = 0;
  if (best && is_open(best)) {
    best_saving = dwords_in_place(sources, best) +
                  (group_goes_on(request) ? dwords_for(request.shape.size) : 0);
  } else {
    best = {};
  }
  for (const SourcePiece& piece : sources.first(std::min(sources.size(), kCandidates))) {
    const Location at = piece.from.byte() < piece.offset ? best : piece.from - piece.offset;
    if (at != best && dwords_in_place(sources, at) > best_saving && is_open(at)) {
      best = at;
      best_saving = dwords_in_place(sources, at);
    }
  }
  return best;
}

/// An occupant that sits where its group wants it may have to come back, and one that sits
/// elsewhere may have had to move anyway.
int RegisterChooser::half_moves_to_clear(const Request& request, Location at) const {
  unsigned halves = 0;
  registers_->for_each_resident(
      request.bank, Stretch::of(at, request.shape.size), [&](SubrangeId id) {
        const Subrange& part = registers_->subranges()[id];
        const bool is_joined = static_cast<bool>((*coalescer_)[part.value].group);
        const bool is_in_place = in_group(part.value, part.bytes.offset) == (*registers_)[id];
        halves += part.dwords() * (!is_joined ? 2 : (is_in_place ? 3 : 1));
      });
  return static_cast<int>(halves);
}

Location RegisterChooser::find_worth_clearing(const Request& request,
                                              std::span<const SourcePiece> sources) const {
  const Location free = find_over_sources(request, sources);
  const auto gain_at = [&](Location at) {
    const bool follows_group =
        at == in_group(request.value, request.offset) && group_goes_on(request);
    return 2 * static_cast<int>(dwords_in_place(sources, at) +
                                (follows_group ? dwords_for(request.shape.size) : 0));
  };
  // Without any gap, something is evicted wherever the result goes.
  int best_gain = free ? gain_at(free) : (find_gap(request) ? 0 : -2 * request.shape.size / 4);
  Location best;
  for (const SourcePiece& piece : sources.first(std::min(sources.size(), kCandidates))) {
    const Location at = piece.from.byte() < piece.offset ? Location() : piece.from - piece.offset;
    if (!at || at == best || at == free || !request.shape.allows(at) ||
        !registers_->file(request.bank).window.holds(at, request.shape.size)) {
      continue;
    }
    if (const int gain = gain_at(at) - half_moves_to_clear(request, at); gain > best_gain) {
      best = at;
      best_gain = gain;
    }
  }
  return best && !is_available(request, best) ? best : Location();
}

bool RegisterChooser::group_goes_on(const Request& request) const {
  return (*coalescer_)[(*coalescer_)[request.value].group].time.end > request.lifetime.end;
}

} // namespace regproof::alloc
