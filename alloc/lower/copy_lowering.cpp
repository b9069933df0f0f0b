#include "alloc/lower/copy_lowering.h"

#include "alloc/lower/subdword_moves.h"

namespace regproof::alloc {

using ir::kExec;
using ir::kScc;
using ir::Space;
using lowering::DwordMove;
using lowering::Sequence;

/// Lowers the three kinds of entry one after the other. Vector instructions write no SGPR, so the
/// per-lane entries go first, while their scalar sources and exec are as they were.
class CopyLowering::Impl {
public:
  bool run(const ir::ParallelCopy& copy, const Repertoire& repertoire, Sequence& out) {
    copy_ = &copy;
    repertoire_ = &repertoire;
    out_ = &out;
    lacked = Space::sgpr;
    sort_entries();
    if (whole_wave_.empty()) {
      return lower_per_lane(copy.dead) && lower_scalars(copy.dead);
    }
    return lower_with_whole_wave();
  }

  CopyCounts counts;
  Space lacked = Space::sgpr;

private:
  void sort_entries() {
    per_lane_.clear();
    whole_wave_.clear();
    scalars_.clear();
    has_parts_ = false;
    for (const ir::CopyEntry& entry : copy_->entries) {
      if (entry.to == entry.from.at) {
        continue;
      }
      if ((entry.to.byte() | entry.from.at.byte() | entry.size) % kDwordBytes != 0) {
        has_parts_ = true;
        continue;
      }
      std::vector<DwordMove>& moves = entry.to.space() == Space::sgpr ? scalars_
                                      : entry.whole_wave              ? whole_wave_
                                                                      : per_lane_;
      for (unsigned byte = 0; byte < entry.size; byte += kDwordBytes) {
        const uint64_t bits = byte < 8 ? entry.from.constant >> (8 * byte) & UINT32_MAX : 0;
        moves.push_back({entry.to + byte, entry.from.at ? ir::Source{entry.from.at + byte}
                                                        : lowering::constant(bits)});
      }
    }
  }

  bool lower_dwords(std::span<const DwordMove> moves, Space file, const ir::RegisterSet& dead) {
    return moves.empty() || dwords_.run(moves,
                                        {file, &dead, copy_->files, repertoire_->features,
                                         repertoire_->searches_dwords},
                                        *out_);
  }

  bool lower_per_lane(const ir::RegisterSet& dead) {
    const bool lowered = has_parts_ ? subdwords_.run(*copy_, dead, *repertoire_, *out_)
                                    : lower_dwords(per_lane_, Space::vgpr, dead);
    if (!lowered) {
      lacked = Space::vgpr;
    }
    return lowered;
  }

  bool lower_scalars(const ir::RegisterSet& dead) {
    return lower_dwords(scalars_, Space::sgpr, dead);
  }

  /// Whole-wave entries do not care what exec holds, so they go last, when dead SGPRs are free to
  /// save scc. They go before the scalar entries if they read SGPRs, or if that spares the save.
  bool lower_with_whole_wave() {
    ir::RegisterSet dead = copy_->dead;
    ir::RegisterSet spare_before = copy_->dead;
    for (const DwordMove& move : scalars_) {
      dead.remove(move.to, kDwordBytes);
      spare_before.add(move.to, kDwordBytes);
    }
    bool reads_scalars = false;
    for (const DwordMove& move : whole_wave_) {
      reads_scalars |= move.from.at.space() == Space::sgpr;
      if (move.from.at.space() == Space::vgpr) {
        dead.remove(move.from.at, kDwordBytes);
      }
      dead.remove(move.to, kDwordBytes);
    }
    for (const auto* moves : {&scalars_, &whole_wave_}) {
      for (const DwordMove& move : *moves) {
        if (move.from.at) {
          spare_before.remove(move.from.at, kDwordBytes);
        }
      }
    }
    if (!lower_per_lane(dead)) {
      return false;
    }
    if (reads_scalars || spare_before.contains(kScc)) {
      return lower_whole_wave(spare_before) && lower_scalars(dead);
    }
    return lower_scalars(dead) && lower_whole_wave(dead);
  }

  /// Runs the moves for the active lanes and again for the others. A dead VGPR is dead in the
  /// active lanes only, so none is used.
  bool lower_whole_wave(const ir::RegisterSet& spare) {
    ++counts.whole_wave_copies;
    Sequence& out = *out_;
    Location saved_scc;
    if (!spare.contains(kScc)) {
      saved_scc = lowering::find_spare(spare, Space::sgpr, copy_->files, kDwordBytes);
      if (!saved_scc) {
        return false;
      }
      ++counts.scc_saves;
      out.push_back({Opcode::s_mov, kDwordBytes, saved_scc, {ir::Source{kScc}}});
    }
    // The second run finds scc destroyed and exec inverted.
    for (DwordMove& move : whole_wave_) {
      move.from.at = move.from.at == kScc ? saved_scc : move.from.at;
    }
    const auto mask_bytes = static_cast<uint8_t>(repertoire_->wave_size / 8);
    const size_t first = out.size();
    if (!lower_dwords(whole_wave_, Space::vgpr, {})) {
      return false;
    }
    const size_t last = out.size();
    const ir::MachineInstruction invert{Opcode::s_not, mask_bytes, kExec, {ir::Source{kExec}}};
    out.push_back(invert);
    for (size_t i = first; i < last; ++i) {
      const ir::MachineInstruction again = out[i];
      out.push_back(again);
    }
    for (const auto& [to, from] : whole_wave_) {
      if (ir::overlaps(from.at, kDwordBytes, kExec, mask_bytes)) {
        out.push_back({Opcode::v_xor, kDwordBytes, to, {lowering::constant(UINT32_MAX), {to}}});
      }
    }
    out.push_back(invert);
    if (saved_scc) {
      out.push_back({Opcode::s_cmp_lg, kDwordBytes, kScc, {ir::Source{saved_scc}, {}}});
    }
    return true;
  }

  lowering::SequenceSearch search_;
  lowering::DwordMoves dwords_{search_, counts};
  lowering::SubdwordMoves subdwords_{dwords_, search_, counts};

  const ir::ParallelCopy* copy_ = nullptr;
  const Repertoire* repertoire_ = nullptr;
  Sequence* out_ = nullptr;
  std::vector<DwordMove> per_lane_; ///< Unused if `has_parts_`.
  std::vector<DwordMove> whole_wave_;
  std::vector<DwordMove> scalars_;
  bool has_parts_ = false;
};

CopyLowering::CopyLowering() : impl_(ir::make_pimpl<Impl>()) {}

bool CopyLowering::lower(const ir::ParallelCopy& copy, const Repertoire& repertoire,
                         Sequence& sequence) {
  sequence.clear();
  const CopyCounts before = impl_->counts;
  if (impl_->run(copy, repertoire, sequence)) {
    return true;
  }
  impl_->counts = before;
  sequence.clear();
  return false;
}

Space CopyLowering::lacked() const {
  return impl_->lacked;
}

const CopyCounts& CopyLowering::counts() const {
  return impl_->counts;
}

void CopyLowering::reset_counts() {
  impl_->counts = {};
}

} // namespace regproof::alloc
