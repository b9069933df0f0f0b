#include "verifier/mir/liveness_claims.h"

#include <algorithm>
#include <bitset>
#include <utility>

namespace regproof::verifier::mir {
namespace {

constexpr unsigned kBytesOfHalf = 2;
constexpr unsigned kHalvesInFile = ir::kMaxVgprs * ir::kDwordBytes / kBytesOfHalf;
using Halves = std::bitset<size_t{3} * kHalvesInFile>;

template <class Visit> void for_each_half(const Operand& operand, Visit visit) {
  const unsigned file =
      static_cast<unsigned>(operand.at.space()) - static_cast<unsigned>(ir::Space::sgpr);
  for (unsigned byte = 0; operand.is_physical() && byte < operand.bytes.size;
       byte += kBytesOfHalf) {
    visit(file * kHalvesInFile + (operand.at.byte() + byte) / kBytesOfHalf, byte);
  }
}

void set_all(Halves& halves, const Operand& operand, bool value) {
  for_each_half(operand, [&](size_t half, unsigned /*byte*/) { halves[half] = value; });
}

bool is_written(const Line& line, const Operand& def) {
  const auto is_it = [&def](const Operand& result) {
    return result.at == def.at && result.bytes.size <= def.bytes.size;
  };
  return def.def && line.meaning != Meaning::kill && line.meaning != Meaning::bundle &&
         (!def.implicit || (def.at == ir::kScc && line.meaning > Meaning::logic) ||
          std::ranges::any_of(line.operation.results, is_it));
}

/// An implicit def around a register that the line reads or writes is a note to LLVM's liveness,
/// and keeps the rest alive. Any other says that the register is overwritten.
bool gives_up(const Line& line, const Operand& operand) {
  if (!operand.is_physical() || (!operand.ends_life && (!operand.def || !operand.implicit)) ||
      line.meaning == Meaning::bundle) {
    return false;
  }
  const auto any_other = [&](auto has) {
    return std::ranges::any_of(line.instruction->operands, [&](const Operand& other) {
      return &other != &operand && overlap(other, operand) && has(other);
    });
  };
  if (!operand.def || is_written(line, operand)) {
    return operand.ends_life && !(operand.undef && !operand.def) &&
           !any_other([](const Operand& other) { return other.def && !other.ends_life; });
  }
  const auto is_really_read = [&](const Operand& other) {
    return !other.def &&
           (!other.implicit || line.meaning != Meaning::other || !line.operation.results.empty());
  };
  return line.meaning != Meaning::kill && !any_other([&](const Operand& other) {
           return is_written(line, other) || is_really_read(other);
         });
}

void step_back(const Line& line, Halves& live) {
  for (const Operand& operand : line.instruction->operands) {
    if (is_written(line, operand) || (operand.def && gives_up(line, operand))) {
      set_all(live, operand, false);
    }
  }
  for (const Operand& operand : line.instruction->operands) {
    const bool is_note = operand.implicit && line.meaning != Meaning::other &&
                         line.meaning != Meaning::branch_if_set &&
                         line.meaning != Meaning::branch_if_clear;
    if (!operand.def && !operand.undef && !is_note && line.meaning != Meaning::kill) {
      set_all(live, operand, true);
    }
  }
}

} // namespace

void find_doubtful_claims(Side& output, std::span<const ir::Location> reserved) {
  Halves tracked;
  tracked.set();
  set_all(tracked, physical_operand(ir::kExec, 8), false);
  set_all(tracked, physical_operand(ir::kM0, ir::kDwordBytes), false);
  for (const ir::Location dword : reserved) {
    set_all(tracked, physical_operand(dword, ir::kDwordBytes), false);
  }
  std::vector<Halves> live_in(output.lines.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t block = output.lines.size(); block-- > 0;) {
      Halves live;
      for (const uint32_t successor : output.exits[block].successors) {
        live |= live_in[successor];
      }
      for (auto line = output.lines[block].rbegin(); line != output.lines[block].rend(); ++line) {
        line->given_up.clear();
        for (const Operand& operand : line->instruction->operands) {
          for_each_half(operand, [&](size_t half, unsigned byte) {
            if (live[half] && tracked[half] && gives_up(*line, operand)) {
              line->given_up.push_back(slice(operand, {byte, kBytesOfHalf}));
            }
          });
        }
        step_back(*line, live);
      }
      has_grown |= std::exchange(live_in[block], live) != live;
    }
  }
}

} // namespace regproof::verifier::mir
