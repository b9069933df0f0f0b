#include "verifier/aco/special_copies.h"

#include "verifier/aco/machine_code.h"
#include "verifier/aco/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;

/// Nothing if a line cannot be read.
std::optional<Listing> read_lowered(std::string_view code) {
  Listing listing;
  Temporaries temporaries(0);
  Remarks remarks;
  ir::Lines lines(code);
  try {
    for (ir::Cursor line; lines.next(line);) {
      if (!line.at_end()) {
        temporaries.forget_classes();
        read_line(line, {temporaries, listing, remarks});
      }
    }
  } catch (const ir::InputError&) {
    return std::nullopt;
  }
  return remarks.unjudged.empty() ? std::optional(std::move(listing)) : std::nullopt;
}

ir::Source dword_of(const Item& item, unsigned dword) {
  if (item.at) {
    return {item.at + dword * kDwordBytes};
  }
  return {.constant = low_bytes(item.constant.bits(std::max<unsigned>(item.size, kDwordBytes)) >>
                                    (32 * dword),
                                kDwordBytes)};
}

/// Each dword of some operands in turn; `undef` gives empty ones.
std::vector<std::optional<ir::Source>> dwords_of(std::span<const Item> items) {
  std::vector<std::optional<ir::Source>> dwords;
  for (const Item& item : items) {
    for (unsigned i = 0;
         i < ir::dwords_for(item.size) && (item.bank != ir::Bank::scalar || item.is_constant());
         ++i) {
      dwords.push_back(item.what == Item::What::undef ? std::nullopt
                                                      : std::optional(dword_of(item, i)));
    }
  }
  return dwords;
}

} // namespace

LoweringVerdict judge_lane_copy(const ir::Target& target, const CopySite& site,
                                std::string_view code) {
  const auto lane_of = [&target](const Item& vgpr, uint64_t lane) {
    return ir::spill_lane(vgpr.at.dword(), static_cast<unsigned>(lane % target.wave_size));
  };
  // What each place that is written ends with. All sources are of another kind than all
  // destinations.
  std::map<ir::Location, ir::Source> wanted;
  std::map<ir::Location, ir::Source> found;
  const bool spills = site.results.empty();
  const Item& value = spills ? site.operands[2] : site.results[0];
  const unsigned size = value.size != 0 ? value.size : target.mask_bytes();
  for (unsigned i = 0; i < ir::dwords_for(size); ++i) {
    const ir::Location lane = lane_of(site.operands[0], site.operands[1].constant.value + i);
    wanted[spills ? lane : dword_of(value, i).at] = spills ? dword_of(value, i) : ir::Source{lane};
  }
  const std::optional<Listing> listing = read_lowered(code);
  if (!listing) {
    return {.unjudged = "the lowered code cannot be read"};
  }
  for (const Line& line : listing->lines) {
    const auto operands = listing->operands(line);
    if (!line.name.starts_with(spills ? "v_writelane_b32" : "v_readlane_b32") ||
        line.result_count != 1 || operands.size() < 2 || !operands[1].is_constant() ||
        !line.modifiers.empty() || (operands[0].at.space() == ir::Space::vgpr) == spills ||
        (listing->results(line)[0].at.space() == ir::Space::vgpr) != spills) {
      return {.unjudged = fmt::format("the meaning of '{}' is not known", line.text)};
    }
    const Item& result = listing->results(line)[0];
    const ir::Location lane = lane_of(spills ? result : operands[0], operands[1].constant.value);
    found[spills ? lane : result.at] = spills ? dword_of(operands[0], 0) : ir::Source{lane};
  }
  LoweringVerdict verdict{.is_proved = found == wanted, .instructions = listing->lines.size()};
  if (!verdict.is_proved) {
    verdict.finding = make_finding(Rule::copy, "wrong-result", "lanes",
                                   "other registers or lanes are copied than those named");
  }
  return verdict;
}

std::optional<CopySite> address_copy_of(const CopySite& sample, std::string_view& code) {
  const size_t last_line = code.rfind('\n', code.size() - 2) + 1;
  const std::optional<Listing> listing = read_lowered(code.substr(last_line));
  if (!listing || listing->lines.size() != 1 || listing->lines[0].name != sample.opcode ||
      listing->lines[0].operand_count <= kFirstAddress ||
      std::ranges::any_of(std::span(sample.operands).subspan(kFirstAddress), &Item::is_narrow)) {
    return std::nullopt;
  }
  code = code.substr(0, last_line);
  const auto address = std::span(sample.operands).subspan(kFirstAddress);
  const auto read = dwords_of(listing->operands(listing->lines[0]).subspan(kFirstAddress));
  const auto overrides = dwords_of(address.subspan(1));
  const auto linear = dwords_of(address.first(1));
  if (read.size() != linear.size()) {
    return std::nullopt;
  }
  CopySite site = sample;
  for (size_t i = 0; i < linear.size(); ++i) {
    const std::optional<ir::Source>& wanted = i < overrides.size() ? overrides[i] : linear[i];
    const ir::Location at = read[i].value_or(ir::Source()).at;
    if (wanted && !at) {
      return std::nullopt;
    }
    if (wanted && at != wanted->at) {
      site.copy.entries.push_back({at, *wanted});
    }
  }
  return site;
}

} // namespace regproof::verifier::aco
