#pragma once

#include "alloc/internal_error.h"
#include "alloc/ir/parallel_copy.h"

#include <span>

namespace regproof::alloc::lowering {

/// The registers whose contents are still to be read: a bit for each SGPR and each linear VGPR, and
/// one for each byte of the other VGPRs. Slots and spill lanes are not followed.
class LiveRegisters {
public:
  /// The words that follow the linear graph come first, then those that follow the logical one.
  static constexpr size_t kLinearWords = 6;
  static constexpr size_t kWords = kLinearWords + ir::RegisterSet::kWordsPerFile;

  /// How many words can be nonzero in a program with this many VGPRs.
  static size_t words_for(unsigned vgprs) {
    return std::min(kLinearWords + (size_t{vgprs} * ir::kDwordBytes + 63) / 64, kWords);
  }

  void add(ir::Location at, unsigned size, ir::Bank bank) {
    for_each_word(at, size, bank, [this](unsigned word, uint64_t bits) { words[word] |= bits; });
  }
  void remove(ir::Location at, unsigned size, ir::Bank bank) {
    for_each_word(at, size, bank, [this](unsigned word, uint64_t bits) { words[word] &= ~bits; });
  }
  /// exec always counts as live.
  [[nodiscard]] bool contains(ir::Location byte, ir::Bank bank) const {
    bool found = ir::is_exec(byte);
    for_each_word(byte, 1, bank,
                  [&](unsigned word, uint64_t bits) { found |= (words[word] & bits) != 0; });
    return found;
  }

  /// Removes from `set` every byte that is live.
  void remove_from(ir::RegisterSet& set) const;

  std::array<uint64_t, kWords> words{};

private:
  static constexpr unsigned kScalarBits = 128;
  static constexpr unsigned kVectorBit = kLinearWords * 64;
  /// scc takes the bit of the null register.
  static constexpr unsigned kSccBit = 125;

  template <class Visit>
  static void for_each_word(ir::Location at, unsigned size, ir::Bank bank, Visit visit) {
    unsigned bit = at.byte();
    unsigned end = bit + size;
    if (at.space() == ir::Space::vgpr) {
      require(end <= ir::kMaxVgprs * ir::kDwordBytes, "every VGPR exists");
      const bool linear = bank == ir::Bank::linear;
      bit = linear ? kScalarBits + at.dword() : kVectorBit + bit;
      end = linear ? kScalarBits + ir::dwords_for(end) : kVectorBit + end;
    } else if (at.space() == ir::Space::sgpr) {
      const bool scc = at.dword() == ir::kScc.dword();
      bit = scc ? kSccBit : at.dword();
      end = scc ? kSccBit + 1 : ir::dwords_for(end);
      require(end <= kScalarBits, "every SGPR exists");
    } else {
      return;
    }
    while (bit < end) {
      const unsigned count = std::min(end - bit, 64 - bit % 64);
      visit(bit / 64, UINT64_MAX >> (64 - count) << (bit % 64));
      bit += count;
    }
  }
};

} // namespace regproof::alloc::lowering
