#pragma once

#include "alloc/ir/cursor.h"

#include <array>

// How the parser and the printer spell the small things: locations, types and names.
namespace regproof::ir {

constexpr auto kStageNames =
    std::to_array<std::string_view>({"input", "rewritten", "assigned", "lowered"});

/// Leaves room after the last slot for a value of any size.
constexpr uint32_t kMaxSlots = (1U << Location::kByteBits) / kDwordBytes - kMaxValueBytes;

/// How many results, and how many operands other than a phi's, an instruction may have.
constexpr unsigned most_accesses(Stage stage, Opcode opcode) {
  static_assert(kMaxOperands == kMaxResults);
  constexpr unsigned kMaxShuffleEntries = 2048;
  return stage != Stage::input && opcode == Opcode::copy ? kMaxShuffleEntries : kMaxOperands;
}

struct WrittenLocation {
  Location at;
  unsigned size = 0;
  bool linear = false;
};

struct Type {
  Bank bank = Bank::scalar;
  unsigned size = kDwordBytes;
  bool boolean = false;

  bool operator==(const Type&) const = default;
};

constexpr Type type_of(const Value& value) {
  return {value.bank, value.size, value.boolean};
}

/// How many dwords a location can name. Zero for no space at all.
constexpr uint32_t dwords_in(Space space) {
  switch (space) {
  case Space::sgpr:
  case Space::vgpr:
  case Space::agpr:
    return kMaxVgprs;
  case Space::slot:
    return kMaxSlots;
  case Space::lane:
    return kMaxVgprs * kLanesPerVgpr;
  default:
    return 0;
  }
}

bool at_location(const Cursor& line);
WrittenLocation read_location(Cursor& line);
void write_location(std::string& out, Location at, unsigned size);

inline bool at_block_label(const Cursor& line) {
  return lower_case(line.peek()) == 'b' && lower_case(line.peek(1)) == 'b' &&
         is_digit(line.peek(2));
}
uint32_t read_block_label(Cursor& line);

Type read_type(Cursor& line);
void write_type(std::string& out, Type type);

/// `Opcode::opaque` for any other name.
Opcode find_opcode(std::string_view name);
/// A quoted name is decoded into `buffer`; any other is a view of the line.
std::string_view read_name(Cursor& line, std::string& buffer);
/// Adds quotes if the name could be taken for anything else.
void write_name(std::string& out, std::string_view name);

void write_number(std::string& out, uint64_t number, int base = 10);

} // namespace regproof::ir
