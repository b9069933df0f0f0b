#pragma once

#include "alloc/assign/assignment.h"
#include "alloc/assign/register_choice.h"
#include "alloc/assign/register_file.h"
#include "alloc/paths.h"

namespace regproof::alloc {

/// Which banks an attempt covers. Banks share no register, so each can be assigned alone.
using BankSet = PerBank<bool>;
constexpr BankSet kAllBanks{{true, true, true}};

/// What the parts of the assigner share during one run.
struct AssignContext {
  const Program* program = nullptr;
  const Liveness* liveness = nullptr;
  const Subranges* subranges = nullptr;
  const Coalescer* coalescer = nullptr;
  const Intervals* intervals = nullptr;
  Assignment* assignment = nullptr;
  PathCounters* paths = nullptr;
  RegisterFile registers;
  RegisterChooser chooser;
  uint32_t step = 0; ///< Of the instruction being assigned.
  BlockId block;
  const Instruction* current = nullptr; ///< Null at the top of the block.

  [[nodiscard]] const ir::Target& target() const { return program->header.target; }

  /// For a path that is about `size` bytes of a bank.
  void count(Path path, Bank bank, unsigned size = kDwordBytes) const {
    const Layout& layout = liveness->layout();
    const RegisterFile::BankFile& file = registers.file(bank);
    paths->count(path, (current != nullptr ? Situation(current->opcode)
                                           : Situation::at_top(layout.is_header(block)))
                           .about(bank, size)
                           .with(Context::loop, layout.depth(block) != 0)
                           .with(Context::live_scc,
                                 registers.file(Bank::scalar).occupancy.busy()[ir::kScc.dword()])
                           .with(Context::full_file,
                                 !file.window.mask().without(file.occupancy.busy()).any()));
  }

  [[nodiscard]] bool forces_slow_paths() const {
    return program->header.options.has(ir::Option::force_eviction) ||
           program->header.options.has(ir::Option::force_compaction);
  }

  /// A copy-like operation needs no register for a result that nothing reads.
  [[nodiscard]] bool needs_place(const Instruction& instruction, unsigned result) const {
    const Result& written = program->results(instruction)[result];
    if (!written.value) {
      return written.at.space() < ir::Space::slot && !ir::is_exec(written.at);
    }
    return !moves_bytes(instruction.opcode) || !subranges->results(instruction)[result].all_die();
  }

  [[nodiscard]] TimeSpan lifetime(const SubrangeSpan& span) const {
    TimeSpan time{write_time(step), write_time(step) + 1};
    if (span.count == 1 && span.dying == 0) {
      time.end = std::max(time.end, intervals->hull(span[0]).end);
      return time;
    }
    for (unsigned k = 0; k < span.count; ++k) {
      time.end = span.dies(k) ? time.end : std::max(time.end, intervals->hull(span[k]).end);
    }
    return time;
  }

  [[gnu::always_inline]] [[nodiscard]] Request request(const Instruction& instruction,
                                                       unsigned result, unsigned form) const {
    const Result& written = program->results(instruction)[result];
    const ir::Placement& placement = program->result_placement(instruction, form, result);
    const bool exact = moves_bytes(instruction.opcode);
    return {written.bank,
            exact ? natural_shape(target(), written.bank, written.size())
                  : shape_of(target(), written, placement),
            exact ? uint8_t{1} : placement.granule,
            written.value,
            written.bytes.offset,
            lifetime(subranges->results(instruction)[result])};
  }

  /// Records a result's place, and enters the parts that live on.
  [[gnu::always_inline]] void define(const Instruction& instruction, unsigned result, Location at) {
    assignment->result_at[instruction.first_result + result] = at;
    const SubrangeSpan& span = subranges->results(instruction)[result];
    for_each_bit(low_bits(span.count) & ~span.dying, [&](unsigned k) {
      registers.put(span[k], k == 0 ? at : at + subranges->offset_in(span, k));
    });
  }

  /// Records where a copy-like operation finds its operands in the present state.
  void record_sources(const Instruction& instruction, BankSet banks) const;
  /// Lists where the bytes of one result of a copy-like operation are in the present state.
  void find_sources(const Instruction& instruction, unsigned result,
                    std::vector<SourcePiece>& sources) const;
};

/// Visits `(part, byte in the part, byte in the access, size)` for bytes `[first, first + size)` of
/// an access.
template <class Visit>
void for_each_stretch_of(const Subranges& subranges, const SubrangeSpan& span, unsigned first,
                         unsigned size, Visit visit) {
  const unsigned begin = span.skip + first;
  for (unsigned k = 0; k < span.count; ++k) {
    const unsigned part_begin = subranges.offset_in(span, k);
    const unsigned from = std::max(begin, part_begin);
    const unsigned to = std::min(begin + size, part_begin + subranges[span[k]].size());
    if (from < to) {
      visit(span[k], from - part_begin, from - span.skip, to - from);
    }
  }
}

} // namespace regproof::alloc
