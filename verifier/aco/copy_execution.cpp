#include "verifier/aco/copy_execution.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;
using ir::Location;

/// Lane 0 starts active, and lane 1 does not.
constexpr unsigned kRunLanes = 2;

bool is_in_vgpr(Location at) {
  return at.space() == ir::Space::vgpr;
}

/// Keeps only the registers that are written. The others are a hash of their place.
class CopyRun {
public:
  CopyRun(const CopySite& site, uint64_t seed) : site_(site), seed_(seed) {}

  /// False if some result is not known.
  bool execute(const MachineLine& line) {
    const bool is_vector = is_in_vgpr(line.to.at);
    const uint64_t lanes = is_vector ? read({ir::kExec, 1}, 0) : 1;
    for (unsigned lane = 0; lane < kRunLanes; ++lane) {
      if ((lanes >> lane & 1) == 0) {
        continue;
      }
      const std::optional<uint64_t> result = compute(
          line, {read(line.from[0], lane), read(line.from[1], lane), read(line.from[2], lane)});
      if (!result) {
        return false;
      }
      if (line.computation == Computation::swap && line.from[0].at) {
        write(line.from[0], lane, read(line.to, lane), line);
      }
      if (line.zeroes_rest) {
        write({line.to.at - line.to.at.byte_in_dword(), kDwordBytes}, lane, 0, line);
      }
      write(line.to, lane, *result, line);
      if (line.sets_scc) {
        write({ir::kScc, kDwordBytes}, lane, low_bytes(*result, line.to.size) != 0 ? 1 : 0, line);
      }
    }
    return true;
  }

  [[nodiscard]] std::optional<Finding> find_wrong_byte() const {
    for (const ir::CopyEntry& entry : site_.copy.entries) {
      for (unsigned lane = 0; lane < (entry.whole_wave ? kRunLanes : 1); ++lane) {
        for (unsigned i = 0; i < entry.size; ++i) {
          const uint8_t wanted = entry.from.at
                                     ? initial_byte(entry.from.at + i, lane)
                                     : static_cast<uint8_t>(entry.from.constant >> (8 * i));
          if (byte(entry.to + i, lane) != wanted) {
            return describe("wrong-result", "does not get its source", entry.to + i, lane, wanted);
          }
        }
      }
    }
    for (const Written& written : written_) {
      for (unsigned i = 0; i < kDwordBytes; ++i) {
        const Location at = written.at + i;
        const uint8_t wanted = initial_byte(at, written.lane);
        if (byte(at, written.lane) != wanted && !may_change(at, written.lane)) {
          return describe("clobber", "is live and no destination, but changes", at, written.lane,
                          wanted);
        }
      }
    }
    return std::nullopt;
  }

private:
  struct Written {
    Location at;
    unsigned lane;
    uint32_t bits;
    const MachineLine* writer;
  };

  [[nodiscard]] uint32_t initial(Location dword, unsigned lane) const {
    uint64_t bits = (seed_ << 16 | (is_in_vgpr(dword) ? lane + 1 : 0) << 12 | dword.byte()) *
                    0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9 >> 32;
    if (dword == ir::kScc) {
      return seed_ & 1;
    }
    if (std::ranges::count(site_.booleans, dword) != 0) {
      return bits & 1;
    }
    return static_cast<uint32_t>(dword == ir::kExec ? (bits & ~uint64_t{2}) | 1 : bits);
  }

  [[nodiscard]] uint8_t initial_byte(Location at, unsigned lane) const {
    return static_cast<uint8_t>(initial(at - at.byte_in_dword(), lane) >> (8 * at.byte_in_dword()));
  }

  [[nodiscard]] size_t find(Location at, unsigned lane) const {
    const auto is_it = [&](const Written& written) {
      return written.at == at - at.byte_in_dword() && (written.lane == lane || !is_in_vgpr(at));
    };
    return static_cast<size_t>(std::ranges::find_if(written_, is_it) - written_.begin());
  }

  [[nodiscard]] uint32_t dword(Location at, unsigned lane) const {
    const size_t index = find(at, lane);
    return index < written_.size() ? written_[index].bits : initial(at - at.byte_in_dword(), lane);
  }

  [[nodiscard]] uint8_t byte(Location at, unsigned lane) const {
    return static_cast<uint8_t>(dword(at, lane) >> (8 * at.byte_in_dword()));
  }

  [[nodiscard]] uint64_t read(const Field& field, unsigned lane) const {
    if (!field.at) {
      return field.constant;
    }
    const uint64_t high = field.size > kDwordBytes ? dword(field.at + kDwordBytes, lane) : 0;
    return extended(field, (high << 32 | dword(field.at, lane)) >> (8 * field.at.byte_in_dword()));
  }

  void write(const Field& field, unsigned lane, uint64_t bits, const MachineLine& writer) {
    for (unsigned done = 0; done < field.size; done += kDwordBytes, bits >>= 32) {
      const Location at = field.at + done;
      const size_t index = find(at, lane);
      if (index == written_.size()) {
        written_.push_back({at - at.byte_in_dword(), lane, dword(at, lane), &writer});
      }
      const unsigned shift = 8 * at.byte_in_dword();
      const auto mask = static_cast<uint32_t>(low_bytes(UINT32_MAX, field.size) << shift);
      written_[index].bits =
          (written_[index].bits & ~mask) | (static_cast<uint32_t>(bits << shift) & mask);
      written_[index].writer = &writer;
    }
  }

  [[nodiscard]] bool may_change(Location at, unsigned lane) const {
    const auto writes_it = [&](const ir::CopyEntry& entry) {
      return ir::overlaps(entry.to, entry.size, at, 1) && (lane == 0 || entry.whole_wave);
    };
    return (lane == 0 && site_.copy.dead.contains(at)) ||
           std::ranges::any_of(site_.copy.entries, writes_it);
  }

  [[nodiscard]] Finding describe(std::string_view kind, std::string_view complaint, Location at,
                                 unsigned lane, uint8_t wanted) const {
    const Location whole = at - at.byte_in_dword();
    const size_t index = find(at, lane);
    const char* file = is_in_vgpr(at) ? (lane == 0 ? "vector" : "inactive-lanes")
                                      : (whole == ir::kScc ? "scc" : "scalar");
    Finding finding = make_finding(
        Rule::copy, kind, file,
        fmt::format("{} {}{}\n  wanted:       {:#04x}\n  found:        {:#04x}\n  written by:   {}",
                    is_in_vgpr(at) ? ir::print_location(at, 1)
                                   : ir::print_location(whole, kDwordBytes),
                    complaint, lane == 0 ? "" : " in the inactive lanes", wanted, byte(at, lane),
                    index < written_.size() ? written_[index].writer->text : "nothing"));
    finding.at = at;
    return finding;
  }

  const CopySite& site_;
  uint64_t seed_;
  std::vector<Written> written_;
};

} // namespace

std::optional<Finding> execute_copy(const CopySite& site, std::span<const MachineLine> lines,
                                    unsigned runs) {
  for (unsigned seed = 0; seed < runs; ++seed) {
    CopyRun run(site, seed);
    if (std::ranges::all_of(lines, [&run](const MachineLine& line) { return run.execute(line); })) {
      if (std::optional<Finding> finding = run.find_wrong_byte()) {
        return finding;
      }
    }
  }
  return std::nullopt;
}

} // namespace regproof::verifier::aco
