#pragma once

#include "verifier/mir/comparison.h"
#include "verifier/mir/execution/value.h"

#include <unordered_map>

namespace regproof::verifier::mir::execution {

/// One write, as the watched lane saw it.
struct Write {
  const Line* line = nullptr;
  Origin taken_from = kNoOrigin; ///< If it only moved data.
  /// If the lane was off: what it would have got. Then `taken_from` is what it has kept.
  std::optional<Word> missed;
  Origin missed_from = kNoOrigin; ///< Where that would have come from.
};

/// The registers and slots of one function, in all lanes. Room is made as they are touched.
class Registers {
public:
  /// The first dword of something that holds a value.
  struct Place {
    uint32_t cell = 0;
    unsigned size = 0; ///< In bytes.
    bool is_high_half = false;
    bool has_lanes = false;
  };

  Registers(const Comparison& comparison, const Function& function);

  /// Forgets everything. With a lane to watch, it keeps the origin of each value in that lane.
  void reset(uint64_t seed, std::optional<unsigned> watched);

  [[nodiscard]] Place place_of(const Operand& storage) const;
  /// Dword `n` of a slot is the same for all operands, whatever their size.
  Place slot_for(uint32_t slot, const Operand& spilled);
  /// Where the operand of a phi waits for its block.
  Place edge_of(const Line& phi);

  void read(Place place, Value& value);
  /// Any kind of operand that has a size.
  void read(const Operand& operand, Value& value);
  /// A scalar is written whatever `lanes` is.
  void write(Place place, const Value& value, LaneMask lanes, const Line* writer);

  [[nodiscard]] const Write& write_of(Origin origin) const { return writes_[origin]; }

private:
  Word* words_of(uint32_t cell, bool has_lanes);
  Place make_room(uint64_t key, unsigned dwords, const Operand& like);

  const Comparison& comparison_;
  const Function& function_;
  unsigned lanes_;
  uint64_t seed_ = 0;
  std::optional<unsigned> watched_;
  std::vector<uint32_t> first_cells_; ///< By virtual register.
  std::unordered_map<uint64_t, uint32_t> other_cells_;
  std::vector<uint32_t> offsets_; ///< By cell, into `words_`; 0 until it is touched.
  std::vector<Word> words_;
  std::vector<Origin> origins_; ///< By cell and half.
  std::vector<Write> writes_;
};

} // namespace regproof::verifier::mir::execution
