#include "verifier/mir/execution/registers.h"

#include <algorithm>
#include <bit>

namespace regproof::verifier::mir::execution {
namespace {

using ir::kDwordBytes;

/// The SGPRs, the VGPRs and the AGPRs.
constexpr uint32_t kPhysicalCells = 3 * ir::kMaxVgprs;
constexpr unsigned kHalfBits = 16;

ir::Location location_of(uint32_t cell) {
  return {static_cast<ir::Space>(1 + cell / ir::kMaxVgprs), cell % ir::kMaxVgprs * kDwordBytes};
}

} // namespace

Registers::Registers(const Comparison& comparison, const Function& function)
    : comparison_(comparison), function_(function), lanes_(comparison.target.wave_size) {
  uint32_t next = kPhysicalCells;
  for (const VirtualRegister& named : function.registers) {
    first_cells_.push_back(next);
    next += ir::dwords_for(named.size);
  }
  offsets_.resize(next);
}

void Registers::reset(uint64_t seed, std::optional<unsigned> watched) {
  seed_ = seed;
  watched_ = watched;
  std::ranges::fill(offsets_, 0);
  words_.resize(1);
  origins_.assign(watched ? 2 * offsets_.size() : 0, kNoOrigin);
  writes_.resize(1);
}

Registers::Place Registers::place_of(const Operand& storage) const {
  const unsigned byte = storage.is_virtual() ? storage.bytes.offset : storage.at.byte();
  const uint32_t first = storage.is_virtual()
                             ? first_cells_[storage.index]
                             : (static_cast<uint32_t>(storage.at.space()) - 1) * ir::kMaxVgprs;
  return {first + byte / kDwordBytes, storage.bytes.size, byte % kDwordBytes != 0,
          function_.bank_of(storage) != ir::Bank::scalar};
}

Registers::Place Registers::make_room(uint64_t key, unsigned dwords, const Operand& like) {
  const bool has_lanes = function_.bank_of(like) != ir::Bank::scalar;
  const auto [entry, is_new] =
      other_cells_.try_emplace(key * 2 + (has_lanes ? 1 : 0), offsets_.size());
  offsets_.resize(offsets_.size() + (is_new ? dwords : 0));
  origins_.resize(watched_ ? 2 * offsets_.size() : 0);
  return {entry->second, like.bytes.size, false, has_lanes};
}

Registers::Place Registers::slot_for(uint32_t slot, const Operand& spilled) {
  return make_room(uint64_t{slot} * 2, ir::kMaxValueBytes / kDwordBytes, spilled);
}

Registers::Place Registers::edge_of(const Line& phi) {
  return make_room(reinterpret_cast<uintptr_t>(&phi) | 1, ir::dwords_for(phi[0].bytes.size),
                   phi[0]);
}

Word* Registers::words_of(uint32_t cell, bool has_lanes) {
  if (offsets_[cell] == 0) {
    const unsigned lanes = has_lanes ? lanes_ : 1;
    offsets_[cell] = static_cast<uint32_t>(words_.size());
    words_.resize(words_.size() + lanes, kUndefinedWord);
    if (cell < kPhysicalCells &&
        std::ranges::binary_search(comparison_.defined_at_start, location_of(cell))) {
      fill_with_noise(&words_[offsets_[cell]], lanes, mixed(seed_, cell));
    }
  }
  return &words_[offsets_[cell]];
}

void Registers::read(Place place, Value& value) {
  value.lanes = place.has_lanes ? lanes_ : 1;
  value.dwords = ir::dwords_for(place.size);
  value.words.resize(size_t{value.lanes} * value.dwords);
  value.origins.clear();
  for (unsigned dword = 0; dword < value.dwords; ++dword) {
    std::copy_n(words_of(place.cell + dword, place.has_lanes), value.lanes,
                &value.words[size_t{dword} * value.lanes]);
    for (unsigned half = 0; watched_ && half < 2; ++half) {
      value.origins.push_back(
          origins_[2 * size_t{place.cell + dword} + (place.is_high_half ? 1 : half)]);
    }
  }
  if (place.size % kDwordBytes != 0) {
    for (Word& word : std::span(value.words).last(value.lanes)) {
      word = (word >> (place.is_high_half ? kHalfBits : 0) & kLowHalfOfWord) |
             (kUndefinedWord & ~kLowHalfOfWord);
    }
  }
}

void Registers::read(const Operand& operand, Value& value) {
  const unsigned dwords = ir::dwords_for(operand.bytes.size);
  if (operand.undef) {
    value.reset(1, dwords);
  } else if (operand.is_storage()) {
    read(place_of(operand), value);
  } else {
    const uint64_t bits = operand.kind == Operand::Kind::stack_slot
                              ? mixed(1, operand.index)
                              : static_cast<uint64_t>(operand.immediate);
    value.assign({bits, operand.bytes.size < kDwordBytes ? UINT64_MAX << kHalfBits : 0}, dwords);
  }
}

void Registers::write(Place place, const Value& value, LaneMask lanes, const Line* writer) {
  const unsigned count = place.has_lanes ? lanes_ : 1;
  const LaneMask all = UINT64_MAX >> (64 - count);
  lanes = place.has_lanes ? lanes & all : all;
  for (unsigned dword = 0; dword < ir::dwords_for(place.size); ++dword) {
    Word* words = words_of(place.cell + dword, place.has_lanes);
    const bool is_half = place.size - dword * kDwordBytes < kDwordBytes;
    const unsigned shift = is_half && place.is_high_half ? kHalfBits : 0;
    const Word kept = is_half ? ~(kLowHalfOfWord << shift) : 0;
    const Word* from = &value.words[size_t{dword} * value.lanes];
    if (lanes == all && !is_half && value.lanes == count) {
      std::copy_n(from, count, words);
    } else {
      for (LaneMask left = lanes; left != 0; left &= left - 1) {
        const auto lane = static_cast<unsigned>(std::countr_zero(left));
        words[lane] = (words[lane] & kept) | (from[value.lanes == 1 ? 0 : lane] << shift & ~kept);
      }
    }
    for (unsigned half = 0; watched_ && half < (is_half ? 1 : 2); ++half) {
      Origin& origin = origins_[2 * size_t{place.cell + dword} + half + shift / kHalfBits];
      const Origin source =
          value.origins.empty() ? kNoOrigin : value.origins[2 * size_t{dword} + half];
      if (!place.has_lanes || (lanes >> *watched_ & 1) != 0) {
        writes_.push_back({writer, source});
      } else {
        writes_.push_back(
            {writer, origin, value.at(dword, *watched_) >> (half * kHalfBits), source});
      }
      origin = static_cast<Origin>(writes_.size() - 1);
    }
  }
}

} // namespace regproof::verifier::mir::execution
