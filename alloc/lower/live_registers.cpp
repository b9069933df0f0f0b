#include "alloc/lower/live_registers.h"

namespace regproof::alloc::lowering {
namespace {

constexpr unsigned kRegistersPerWord = 64 / ir::kDwordBytes;

/// Turns a bit for each of 16 registers into a bit for each of their bytes.
uint64_t bytes_of(uint64_t registers) {
  uint64_t bits = registers & 0xFFFF;
  bits = (bits | bits << 24) & 0x000000FF000000FF;
  bits = (bits | bits << 12) & 0x000F000F000F000F;
  bits = (bits | bits << 6) & 0x0303030303030303;
  bits = (bits | bits << 3) & 0x1111111111111111;
  return bits * 0xF;
}

} // namespace

void LiveRegisters::remove_from(ir::RegisterSet& set) const {
  const auto registers_from = [this](unsigned bit) { return words[bit / 64] >> (bit % 64); };
  for (unsigned i = 0; i < kScalarBits / kRegistersPerWord; ++i) {
    set.words(ir::Space::sgpr)[i] &= ~bytes_of(registers_from(i * kRegistersPerWord));
  }
  if (contains(ir::kScc, ir::Bank::scalar)) {
    set.remove(ir::kScc, ir::kDwordBytes);
  }
  for (unsigned i = 0; i < ir::RegisterSet::kWordsPerFile; ++i) {
    const uint64_t linear = registers_from(kScalarBits + i * kRegistersPerWord);
    set.words(ir::Space::vgpr)[i] &=
        ~(words[kLinearWords + i] | (linear != 0 ? bytes_of(linear) : 0));
  }
}

} // namespace regproof::alloc::lowering
