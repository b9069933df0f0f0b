#include "verifier/aco/spill_addresses.h"

#include "verifier/aco/modifiers.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;

/// Slots in LDS are numbered from here, beyond any in scratch memory.
constexpr unsigned kFirstLdsSlot = 1 << 16;

/// Nothing if some other modifier could bear on where the data goes.
std::optional<int> offset_of(const Line& line) {
  constexpr auto kHarmless = std::to_array<std::string_view>(
      {"storage", "semantics", "scope", "swizzled", "glc", "slc", "dlc"});
  int offset = 0;
  for (ir::Cursor rest(line.modifiers, 0); !rest.at_end();) {
    const auto [token, key, value] = first_modifier(rest.rest());
    if (key == "offset" || key == "offset0"
            ? std::from_chars(value.begin(), value.end(), offset).ptr != value.end()
            : std::ranges::count(kHarmless, key) == 0) {
      return std::nullopt;
    }
    rest.take(token.size());
  }
  return offset;
}

/// The offsets that a scratch or buffer access can hold.
std::pair<int, int> offset_range(ir::Generation generation) {
  using enum ir::Generation;
  if (generation >= gfx12) {
    return {-(1 << 23), (1 << 23) - 1};
  }
  if (generation == gfx10 || generation == gfx10_3) {
    return {-2048, 2047};
  }
  return {generation == gfx11 ? -4096 : 0, 4095};
}

} // namespace

SpillAddresses::SpillAddresses(const Spilling& spilling, const ir::Target& target,
                               const Listing& listing, size_t temporaries, CheckedShader& shader)
    : spilling_(spilling), target_(target), listing_(listing), shader_(shader),
      definitions_(temporaries) {
  for (const Line& line : listing.lines) {
    for (const Item& result : listing.results(line)) {
      if (result.temporary) {
        definitions_[result.temporary.index] = &line;
      }
    }
  }
}

const Line* SpillAddresses::definition_of(const Item& item) const {
  return item.temporary ? definitions_[item.temporary.index] : nullptr;
}

/// Of a constant, or of a temporary that is a copy of one.
std::optional<int64_t> SpillAddresses::constant_in(const Item& item) const {
  const Line* definition = definition_of(item);
  const bool is_copy =
      definition != nullptr && definition->kind() == Kind::copy && definition->operand_count == 1;
  const Item& source = is_copy ? listing_.operands(*definition)[0] : item;
  return source.is_constant()
             ? std::optional(static_cast<int32_t>(source.constant.bits(kDwordBytes)))
             : std::nullopt;
}

/// The driver's argument that says where the wave's part of scratch memory starts.
bool SpillAddresses::is_wave_offset(const Item& item) const {
  return definition_of(item) == listing_.lines.data() && item.size == kDwordBytes;
}

/// How often that has been added on the way to the first dword of a descriptor.
unsigned SpillAddresses::wave_offsets_in(const Item& item, unsigned depth) const {
  const Line* definition = definition_of(item);
  if (is_wave_offset(item) || definition == nullptr || definition->operand_count == 0 ||
      depth == 0) {
    return is_wave_offset(item) ? 1 : 0;
  }
  unsigned count = 0;
  for (const Item& operand :
       listing_.operands(*definition)
           .first(definition->name == "s_add_u32" ? definition->operand_count : 1)) {
    count += wave_offsets_in(operand, depth - 1);
  }
  return count;
}

/// What is added to the offset of an access, in bytes for one lane.
std::optional<int64_t> SpillAddresses::base_of(const Line& line) const {
  const auto operands = listing_.operands(line);
  if (line.name.ends_with("_addtid_b32")) {
    return operands.empty() ? std::nullopt : constant_in(operands[0]);
  }
  const size_t address = line.kind() == Kind::buffer ? 1 : 0;
  if (!line.name.ends_with(line.result_count == 0 ? "_store_dword" : "_load_dword") ||
      operands.size() < address + 2 || operands[address].what != Item::What::undef ||
      (address == 0 && !line.name.starts_with("scratch_"))) {
    return std::nullopt;
  }
  const std::optional<int64_t> base = constant_in(operands[address + 1]);
  if (line.kind() != Kind::buffer) {
    return base;
  }
  // A buffer's counts the bytes of all lanes.
  return is_wave_offset(operands[2])
             ? 0
             : (base ? std::optional(*base / target_.wave_size) : std::nullopt);
}

/// Why two waves or two lanes would reach the same dword; empty if none would.
std::string_view SpillAddresses::fault_in_sharing(const Line& line) const {
  if (line.name.starts_with("ds_")) {
    return spilling_.workgroup_size > target_.wave_size
               ? "the waves of a workgroup share their slots in LDS"
               : "";
  }
  if (line.kind() != Kind::buffer) {
    return "";
  }
  constexpr unsigned kLongestChain = 6;
  const auto operands = listing_.operands(line);
  if (wave_offsets_in(operands[0], kLongestChain) + (is_wave_offset(operands[2]) ? 1 : 0) != 1) {
    return "the wave's offset in scratch memory is not added just once";
  }
  // Elements of four bytes, 64 of them in a row, and the number of the lane as the index.
  constexpr uint32_t kLayoutBits = 0x00f80000;
  constexpr uint32_t kLayout = 0x00e80000;
  const Line* descriptor = definition_of(operands[0]);
  const auto parts =
      descriptor != nullptr ? listing_.operands(*descriptor) : std::span<const Item>();
  const bool gives_each_lane_its_own = parts.size() == 3 && constant_in(parts[1]) == -1 &&
                                       (constant_in(parts[2]).value_or(0) & kLayoutBits) == kLayout;
  return gives_each_lane_its_own ? "" : "the descriptor does not give each lane dwords of its own";
}

std::nullopt_t SpillAddresses::report(std::string_view kind, std::string_view message,
                                      const Line& line) {
  shader_.findings.push_back(
      make_finding(Rule::constraint, kind, "", fmt::format("{}\n  {}", message, quote(line))));
  return std::nullopt;
}

std::optional<ir::Location> SpillAddresses::slot_of(const Line& line) {
  const std::optional<int64_t> base = base_of(line);
  const std::optional<int> offset = offset_of(line);
  if (!base || !offset) {
    shader_.add_unjudged(line.position, "the address or the size of a spill is not understood");
    return std::nullopt;
  }
  if (const std::string_view fault = fault_in_sharing(line); !fault.empty()) {
    return report("spill-sharing", fault, line);
  }
  const bool in_lds = line.name.starts_with("ds_");
  const int64_t address = *base + *offset;
  const int64_t size = kDwordBytes * (in_lds ? spilling_.workgroup_size : 1);
  const int64_t first = in_lds ? spilling_.own.lds : spilling_.own.scratch;
  const int64_t end = in_lds ? spilling_.declared.lds : spilling_.declared.scratch;
  const auto [least, most] = in_lds ? std::pair(0, 0xffff) : offset_range(target_.generation);
  if (*offset < least || *offset > most) {
    return report("spill-offset", "the offset of a spill does not fit its instruction", line);
  }
  const int64_t distance = address - (first + kDwordBytes - 1) / kDwordBytes * kDwordBytes;
  if (distance < 0 || distance % size != 0 || address + size > end) {
    return report("spill-area",
                  fmt::format("a spill goes to byte {} of {}, but has a slot only from {} to {}",
                              address, in_lds ? "LDS" : "scratch memory", first, end),
                  line);
  }
  return ir::slot(static_cast<unsigned>(distance / size) + (in_lds ? kFirstLdsSlot : 0));
}

} // namespace regproof::verifier::aco
