#include "alloc/pressure/instruction_demand.h"

namespace regproof::alloc {

const Result* tied_result(const Program& program, const Instruction& instruction,
                          unsigned operand) {
  const auto results = program.results(instruction);
  const auto found = std::ranges::find_if(
      results, [operand](const Result& result) { return result.placement.tied == operand; });
  return found == results.end() ? nullptr : &*found;
}

bool is_in_register(const Program& program, const Instruction& instruction, unsigned operand) {
  const Operand& read = program.operands(instruction)[operand];
  if (!read.is_constant()) {
    return static_cast<bool>(read.value);
  }
  return read.placement.in_register || read.placement.fixed ||
         tied_result(program, instruction, operand) != nullptr;
}

bool is_plain(const Program& program, const Subranges& subranges, const Instruction& instruction,
              unsigned operand) {
  const Operand& read = program.operands(instruction)[operand];
  const SubrangeSpan& span = subranges.operands(instruction)[operand];
  return span.count == 1 && subranges[span[0]].size() == read.size() && !read.placement.fixed &&
         (read.placement.offsets & 1) != 0 && tied_result(program, instruction, operand) == nullptr;
}

void DemandMeter::note_reads(const SubrangeSpan& span, bool last_use, bool in_place, bool late) {
  for (unsigned k = 0; k < span.count; ++k) {
    auto read = std::ranges::find(reads_, span[k], &SubrangeRead::part);
    if (read == reads_.end()) {
      read = reads_.insert(read, {span[k], last_use || span.dies(k), false, false});
    }
    read->in_place = read->in_place || in_place;
    read->late = read->late || (in_place && late);
  }
}

void DemandMeter::note_fixed(Location at, unsigned size) {
  const unsigned file_end = at.space() == ir::Space::sgpr ? kGuaranteedSgprs : ir::kMaxVgprs;
  for (unsigned dword = at.dword(); dword < std::min(file_end, dwords_for(at.byte() + size));
       ++dword) {
    fixed_.set(dword);
  }
}

InstructionDemand DemandMeter::measure(const Program& program, const Subranges& subranges,
                                       const Instruction& instruction, Bank bank, bool last_use) {
  const ir::Target& target = program.header.target;
  const auto operands = program.operands(instruction);
  const auto results = program.results(instruction);
  const auto in_bank = [bank](const ir::Access& access) { return access.bank == bank; };
  if (std::ranges::none_of(results, in_bank) && std::ranges::none_of(operands, in_bank)) {
    return {};
  }
  reads_.clear();
  fixed_.reset();
  InstructionDemand demand;
  unsigned through = 0;
  unsigned before_only = 0;
  unsigned after_only = 0;

  for (unsigned i = 0; i < operands.size(); ++i) {
    const Operand& operand = operands[i];
    if (operand.bank != bank || !is_in_register(program, instruction, i)) {
      continue;
    }
    const bool in_place =
        moves_bytes(instruction.opcode) || is_plain(program, subranges, instruction, i);
    note_reads(subranges.operands(instruction)[i], last_use, in_place, operand.late_kill);
    if (operand.placement.fixed) {
      note_fixed(operand.placement.fixed, operand.size());
      // While scc is occupied, a parallel copy may need a spare SGPR.
      before_only += operand.placement.fixed == ir::kScc ? 1U : 0U;
    } else if (!in_place) {
      const Result* tied = tied_result(program, instruction, i);
      Bulk own;
      own.include(target, bank, operand.size());
      own.include(target, bank, tied != nullptr ? tied->size() : 1);
      own.widest = round_up(own.widest, own.alignment);
      (tied != nullptr || operand.late_kill ? through : before_only) += own.widest;
      demand.bulk.include(own);
    }
  }
  for (const SubrangeRead& read : reads_) {
    const Subrange& part = subranges[read.part];
    demand.bulk.include(target, bank, part.size());
    demand.before += part.padded;
    demand.after += read.dies ? 0 : part.padded;
    if (!read.dies || read.late) {
      through += part.padded;
    } else if (read.in_place) {
      before_only += part.padded;
    }
  }

  for (unsigned i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    if (result.bank != bank || result.at.space() >= ir::Space::slot) {
      continue;
    }
    const SubrangeSpan& span = subranges.results(instruction)[i];
    demand.after += subranges.padded(span);
    const uint8_t tied = result.placement.tied;
    if (result.at || result.placement.fixed) {
      note_fixed(result.at ? result.at : result.placement.fixed, result.size());
    } else if (tied == ir::kNoOperand || operands[tied].is_undef()) {
      (result.early_clobber ? through : after_only) += padded_dwords(target, bank, result.size());
      demand.bulk.include(target, bank, result.size());
    }
    for (unsigned k = 0; k < span.count; ++k) {
      demand.bulk.include(target, bank, subranges[span[k]].size());
    }
  }

  demand.during = through + std::max(before_only, after_only);
  if (fixed_.any()) {
    demand.during += static_cast<unsigned>(fixed_.count());
    demand.fixed_runs = static_cast<unsigned>((fixed_ & ~(fixed_ << 1)).count());
    for (demand.fixed_end = ir::kMaxVgprs; !fixed_[demand.fixed_end - 1];) {
      --demand.fixed_end;
    }
  }
  return demand;
}

InstructionDemand phi_demand(const Program& program, const Subranges& subranges,
                             const Instruction& phi, Bank bank) {
  const ir::Target& target = program.header.target;
  InstructionDemand demand;
  const auto include = [&](const SubrangeSpan& span, unsigned& most) {
    most = std::max(most, subranges.padded(span));
    for (unsigned k = 0; k < span.count; ++k) {
      demand.bulk.include(target, bank, subranges[span[k]].size());
    }
  };
  const Result& result = program.results(phi)[0];
  if (result.bank == bank && result.value) {
    demand.after = padded_dwords(target, bank, result.size());
    demand.bulk.include(target, bank, result.size());
    include(subranges.results(phi)[0], demand.after);
  }
  for (unsigned i = 0; i < phi.operand_count; ++i) {
    if (program.operands(phi)[i].bank == bank) {
      include(subranges.operands(phi)[i], demand.before);
    }
  }
  return demand;
}

JumpScratch jump_scratch(const Program& program, BlockId into) {
  JumpScratch scratch;
  for (const BlockId from : program.predecessors(into, Graph::linear)) {
    const Instruction& last = program.body(from).back();
    if (last.opcode == Opcode::jump && last.result_count != 0) {
      const unsigned size = program.results(last)[0].size();
      scratch.size = std::max(scratch.size, size);
      scratch.alignment =
          std::max(scratch.alignment, program.header.target.alignment(Bank::scalar, size));
    }
  }
  return scratch;
}

} // namespace regproof::alloc
