#include "alloc/lower/lower.h"

#include "alloc/lower/copy_lowering.h"
#include "alloc/lower/dword_moves.h"
#include "alloc/lower/program_writer.h"
#include "alloc/lower/spill_code.h"

namespace regproof::alloc {

using ir::Space;
using lowering::InsertPoint;
using lowering::LiveRegisters;

class Lowering::Pass final : public lowering::CopySink {
public:
  void run(const ir::Program& assigned, ir::Program& lowered, const CopyObserver& observer) {
    require(assigned.header.usage.has_value(), "an assigned program declares what it uses");
    assigned_ = &assigned;
    observer_ = &observer;
    usage_ = *assigned.header.usage;
    repertoire_ = Repertoire::of(assigned.header.target);
    repertoire_.searches_dwords = !assigned.header.options.has(ir::Option::no_dword_search);
    paths_ = {};
    writer_.clear();

    find_scratch_candidates();
    liveness_.report_copies(assigned, usage_.registers.vgprs, *this);
    paths_.count(Path::split_edges, {}, writer_.write(assigned, lowered));
    lowered.header.usage = usage_;
  }

  void parallel_copy(InsertPoint site, uint32_t origin, std::span<const ir::CopyEntry> entries,
                     const LiveRegisters& kept) override {
    copy_.entries.assign(entries.begin(), entries.end());
    find_dead(kept);
    for (const ir::CopyEntry& entry : entries) {
      copy_.dead.remove(entry.to, entry.size);
    }
    copy_.files = usage_.registers;
    copies_.reset_counts();
    if (!copies_.lower(copy_, repertoire_, sequence_)) {
      copy_.files = assigned_->header.limits();
      const bool lowered = copies_.lower(copy_, repertoire_, sequence_);
      if (!lowered && copies_.lacked() == Space::vgpr) {
        throw NoScratchVgpr("a copy of parts of VGPRs has the scratch VGPR that it needs");
      }
      require(lowered, "every parallel copy has the scratch SGPR that it needs");
      raise_usage();
      paths_.count(Path::scratch_growths, situation(site, origin));
    }
    count_paths(site, origin);
    writer_.prepend(site, sequence_);
    if (*observer_) {
      (*observer_)({origin, copy_, sequence_});
    }
  }

  void spill_or_reload(const ir::Instruction& instruction, const LiveRegisters& after) override {
    Location spare;
    if (assigned_->results(instruction).front().at == ir::kM0) {
      find_dead(after);
      copy_.dead.remove(ir::kM0, kDwordBytes);
      spare = lowering::find_spare(copy_.dead, Space::sgpr, usage_.registers, kDwordBytes);
    }
    sequence_.clear();
    lowering::lower_spill_code(*assigned_, instruction, spare, sequence_);
    writer_.prepend({assigned_->index_of(instruction)}, sequence_);
  }

  [[nodiscard]] const PathCounters& paths() const { return paths_; }

private:
  /// Everything within the limits but the frame and the VGPRs that hold spill lanes.
  void find_scratch_candidates() {
    const ir::Header& header = assigned_->header;
    const ir::RegisterCounts most = header.target.max_registers();
    candidates_ = {};
    candidates_.add(ir::vgpr(0), std::min(header.limits().vgprs, most.vgprs) * kDwordBytes);
    candidates_.add(ir::sgpr(0), std::min(header.limits().sgprs, most.sgprs) * kDwordBytes);
    candidates_.add(ir::kVcc, 2 * kDwordBytes);
    candidates_.add(ir::kM0, kDwordBytes);
    candidates_.add(ir::kScc, kDwordBytes);
    if (usage_.frame) {
      require(usage_.frame.space() == Space::sgpr && usage_.frame < ir::kM0,
              "the frame is in SGPRs");
      candidates_.remove(usage_.frame, header.target.info().frame_sgprs * kDwordBytes);
    }
    for (const ir::Instruction& instruction : assigned_->instructions) {
      if (instruction.opcode == ir::Opcode::spill) {
        withhold_lanes(assigned_->results(instruction));
      } else if (instruction.opcode == ir::Opcode::reload) {
        withhold_lanes(assigned_->operands(instruction));
      }
    }
  }

  template <class Access> void withhold_lanes(std::span<const Access> accesses) {
    for (const Access& access : accesses) {
      if (access.at.space() == Space::lane) {
        candidates_.remove(ir::vgpr(access.at.dword() / ir::kLanesPerVgpr % ir::kMaxVgprs),
                           kDwordBytes);
      }
    }
  }

  void find_dead(const LiveRegisters& live) {
    copy_.dead = candidates_;
    live.remove_from(copy_.dead);
  }

  void raise_usage() {
    for (const ir::MachineInstruction& instruction : sequence_) {
      const unsigned end = ir::dwords_for(instruction.to.byte() + instruction.size);
      if (instruction.to.space() == Space::vgpr) {
        usage_.registers.vgprs = std::max(usage_.registers.vgprs, end);
      } else if (instruction.to < ir::kVcc) {
        usage_.registers.sgprs = std::max(usage_.registers.sgprs, end);
      }
    }
  }

  /// Of the copy at hand.
  [[nodiscard]] Situation situation(InsertPoint site, uint32_t origin) const {
    Situation here = site.kind == InsertPoint::Kind::before_instruction
                         ? Situation(assigned_->instructions[origin].opcode)
                         : Situation(Context::critical_edge);
    for (const ir::CopyEntry& entry : copy_.entries) {
      here = here.about(entry.whole_wave ? Bank::linear : Bank::vector, entry.size);
    }
    const Space file = copy_.entries.back().to.space();
    const unsigned size = file == Space::sgpr ? copy_.files.sgprs : copy_.files.vgprs;
    bool is_full = true;
    for (unsigned number = 0; number < size && is_full; ++number) {
      is_full = copy_.dead.bytes_of_register(Location(file, number * kDwordBytes)) != 0xF;
    }
    return here.with(Context::live_scc, !copy_.dead.contains(ir::kScc))
        .with(Context::full_file, is_full);
  }

  void count_paths(InsertPoint site, uint32_t origin) {
    const CopyCounts& counts = copies_.counts();
    for (const auto& [path, times] : {std::pair(Path::scc_saves, counts.scc_saves),
                                      {Path::scc_detours, counts.scc_detours},
                                      {Path::subdword_cycles, counts.subdword_cycles},
                                      {Path::dword_cycles, counts.dword_cycles},
                                      {Path::whole_wave_copies, counts.whole_wave_copies},
                                      {Path::exact_solves, counts.exact_solves}}) {
      if (times != 0) {
        paths_.count(path, situation(site, origin), times);
      }
    }
  }

  lowering::RegisterLiveness liveness_;
  CopyLowering copies_;
  lowering::ProgramWriter writer_;

  const ir::Program* assigned_ = nullptr;
  const CopyObserver* observer_ = nullptr;
  ir::Usage usage_;
  Repertoire repertoire_;
  ir::RegisterSet candidates_;
  ir::ParallelCopy copy_;
  lowering::Sequence sequence_;
  PathCounters paths_;
};

Lowering::Lowering() : pass_(ir::make_pimpl<Pass>()) {}

void Lowering::lower(const ir::Program& assigned, ir::Program& lowered,
                     const CopyObserver& observer) {
  pass_->run(assigned, lowered, observer);
}

const PathCounters& Lowering::paths() const {
  return pass_->paths();
}

} // namespace regproof::alloc
