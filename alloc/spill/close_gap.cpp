#include "alloc/spill/close_gap.h"

namespace regproof::alloc {
namespace {

/// Visits each access to a VGPR, with whether it is one of those at the top. A clobber is not, even
/// of a linear VGPR: its place is the input's.
template <class Visit> void for_each_vgpr_access(Program& program, Visit visit) {
  for (const Instruction& instruction : program.instructions) {
    const auto consider = [&](ir::Access& access) {
      if (access.at.space() == ir::Space::lane) {
        visit(access, true);
      } else if (access.at.space() == ir::Space::vgpr) {
        visit(access,
              access.bank == Bank::linear && (access.value || is_copy_like(instruction.opcode)));
      }
    };
    std::ranges::for_each(program.results(instruction), consider);
    std::ranges::for_each(program.operands(instruction), consider);
  }
}

unsigned bytes_per_vgpr(Location at) {
  return at.space() == ir::Space::lane ? ir::kLanesPerVgpr * kDwordBytes : kDwordBytes;
}

} // namespace

void close_gap_below_whole_wave_vgprs(Program& assigned, unsigned spare) {
  unsigned gap_start = 0;
  unsigned gap_end = ir::kMaxVgprs;
  for_each_vgpr_access(assigned, [&](const ir::Access& access, bool at_top) {
    if (at_top) {
      gap_end = std::min(gap_end, access.at.byte() / bytes_per_vgpr(access.at));
    } else {
      gap_start = std::max(gap_start, dwords_for(access.at.byte() + access.size()));
    }
  });
  if (gap_end == ir::kMaxVgprs || gap_end <= gap_start + spare) {
    return;
  }
  const unsigned alignment = assigned.header.target.info().vgpr_tuple_alignment;
  const unsigned gap = (gap_end - gap_start - spare) / alignment * alignment;
  for_each_vgpr_access(assigned, [gap](ir::Access& access, bool at_top) {
    access.at = at_top ? access.at - gap * bytes_per_vgpr(access.at) : access.at;
  });
  if (assigned.header.usage) {
    assigned.header.usage->registers.vgprs -= gap;
  }
}

} // namespace regproof::alloc
