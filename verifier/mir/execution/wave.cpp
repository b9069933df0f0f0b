// Control flow, masks and moves.
#include "verifier/mir/execution/wave.h"

#include <algorithm>
#include <utility>

namespace regproof::verifier::mir::execution {

Wave::Wave(const Comparison& comparison, const Side& side, Strictness strictness)
    : comparison_(comparison), side_(side), strictness_(strictness),
      all_lanes_(UINT64_MAX >> (64 - comparison.target.wave_size)),
      registers_(comparison, *side.function), phi_operands_(side.lines.size()) {
  for (const std::vector<Line>& lines : side.lines) {
    for (const Line& phi : lines) {
      for (size_t i = 1; phi.meaning == Meaning::phi && i < phi.instruction->operands.size();
           i += 2) {
        phi_operands_[phi[i + 1].index].emplace_back(&phi, phi[i]);
      }
    }
  }
}

void Wave::start(uint64_t seed, LaneMask exec, std::optional<unsigned> watched) {
  registers_.reset(seed, watched);
  watched_ = watched;
  path_.clear();
  steps_ = blocks_since_decision_ = 0;
  exec_ = {exec & all_lanes_};
  scratch_.assign(exec_, 2);
  registers_.write(registers_.place_of(comparison_.exec()), scratch_, all_lanes_, nullptr);
  enter(0);
}

Bits Wave::read_mask(const Operand& operand) {
  Operand sized = operand;
  sized.bytes.size = operand.is_storage() ? operand.bytes.size
                                          : static_cast<uint8_t>(comparison_.target.mask_bytes());
  registers_.read(sized, scratch_);
  return scratch_.bits();
}

void Wave::write_mask(const Operand& to, Bits bits, const Line& line) {
  scratch_.assign(bits, 2);
  write(to, scratch_, all_lanes_, line);
}

void Wave::write(const Operand& to, const Value& value, LaneMask lanes, const Line& line) {
  registers_.write(registers_.place_of(to), value, lanes, &line);
  if (is_exec(to.at)) {
    exec_ = read_mask(comparison_.exec());
  }
}

void Wave::forget(const Operand& storage, LaneMask lanes, const Line& line) {
  scratch_.reset(1, ir::dwords_for(storage.bytes.size));
  registers_.write(registers_.place_of(storage), scratch_, lanes, &line);
}

/// `undef %0.sub1 = ...`
void Wave::forget_rest(const Operand& def, LaneMask lanes, const Line& line) {
  const auto keeps_it = [&def](const Operand& other) {
    return other.def && !other.undef && other.is_virtual() && other.index == def.index;
  };
  if (def.undef && side_.function->is_part(def) &&
      std::ranges::none_of(line.instruction->operands, keeps_it)) {
    forget(side_.function->def(def.index), lanes, line);
  }
}

void Wave::take_phis(ir::Bank bank) {
  for (auto phi = lines_->begin(); phi != lines_->end() && phi->meaning == Meaning::phi; ++phi) {
    if (side_.function->bank_of((*phi)[0]) == bank) {
      registers_.read(registers_.edge_of(*phi), scratch_);
      write((*phi)[0], scratch_, exec(), *phi);
    }
  }
}

/// A lane gets what the last predecessor in which it was on has left for it.
void Wave::give_phis(ir::Bank bank) {
  // At the end of a waterfall loop, undef is for the lanes that are done. The others keep theirs.
  const Instruction* branch = side_.exits[block_].branch;
  const bool ends_waterfall =
      bank == ir::Bank::vector && branch != nullptr && branch->opcode == "SI_WATERFALL_LOOP";
  for (const auto& [phi, operand] : phi_operands_[block_]) {
    if (side_.function->bank_of((*phi)[0]) == bank && !(ends_waterfall && operand.undef)) {
      registers_.read(operand, scratch_);
      registers_.write(registers_.edge_of(*phi), scratch_, exec(), phi);
    }
  }
}

void Wave::enter(uint32_t block) {
  block_ = block;
  lines_ = &side_.lines[block];
  next_ = 0;
  has_given_phis_ = false;
  take_phis(ir::Bank::scalar);
  for (const Line& line : *lines_) {
    if (line.wakes_at_top) {
      const bool is_else = line.meaning == Meaning::si_else;
      exec_before_else_ = is_else ? exec_ : exec_before_else_;
      write_mask(comparison_.exec(), exec_ | read_mask(line[is_else ? 1 : 0]), line);
    }
  }
  take_phis(ir::Bank::vector);
}

Wave::Stop Wave::advance() {
  while (exec_.undefined == 0) {
    const BlockExit& exit = side_.exits[block_];
    if (next_ == exit.first_terminator && !std::exchange(has_given_phis_, true)) {
      give_phis(ir::Bank::vector);
    }
    if (next_ < lines_->size()) {
      if (watched_) {
        path_.push_back({&line(), (exec() >> *watched_ & 1) != 0});
      }
      if (line().pair != kUnpaired) {
        return Stop::operation;
      }
      run(line());
      continue;
    }
    give_phis(ir::Bank::scalar);
    ++steps_;
    if (exit.successors.size() != 1) {
      blocks_since_decision_ = 0;
      return exit.successors.empty() ? Stop::end : Stop::decision;
    }
    if (++blocks_since_decision_ > 2 * side_.lines.size()) {
      return Stop::endless;
    }
    enter(exit.successors[0]);
  }
  return Stop::undefined_exec;
}

void Wave::end_line(const Line& line) {
  if (line.instruction == side_.exits[block_].branch) {
    const Bits bits = read_mask(side_.exits[block_].condition);
    branch_ = &line;
    condition_ = bits.known_ones() != 0 || bits.undefined == 0
                     ? std::optional(bits.known_ones() != 0)
                     : std::nullopt;
  }
  if (strictness_.liveness_claims) {
    for (const Operand& half : line.given_up) {
      forget(half, line.is_whole_wave ? all_lanes_ : exec(), line);
    }
  }
  ++steps_;
  ++next_;
}

void Wave::run(const Line& line) {
  const LaneMask lanes = line.is_whole_wave ? all_lanes_ : exec();
  switch (line.meaning) {
  case Meaning::implicit_def:
    if (is_note_of_interval(*line.instruction) && &side_ == &comparison_.output &&
        !strictness_.liveness_claims) {
      break;
    }
    [[fallthrough]];
  case Meaning::move:
  case Meaning::sequence:
  case Meaning::insert:
  case Meaning::extract:
    return run_moves();
  case Meaning::other:
  case Meaning::logic:
    read_inputs(inputs_);
    make_results(inputs_, steps_, results_);
    return finish_operation(results_);
  case Meaning::save:
    registers_.read(line[0], scratch_);
    registers_.write(registers_.slot_for(line[1].index, line[0]), scratch_, lanes, &line);
    break;
  case Meaning::restore:
    forget_rest(line[0], lanes, line);
    registers_.read(registers_.slot_for(line[1].index, line[0]), scratch_);
    write(line[0], scratch_, lanes, line);
    break;
  case Meaning::save_to_lane:
  case Meaning::restore_from_lane:
    run_lane_copy(line);
    break;
  default:
    run_mask_code(line);
  }
  end_line(line);
}

/// The moves of a bundle all read before any writes.
void Wave::run_moves() {
  size_t end = next_ + 1;
  while (end < lines_->size() && (*lines_)[end].instruction->bundled &&
         (*lines_)[end].meaning == Meaning::move) {
    ++end;
  }
  const auto moves = std::span(*lines_).first(end).subspan(next_);
  size_t count = 0;
  for (const Line& line : moves) {
    for (const Operand& source : line.move.sources) {
      inputs_.resize(std::max(inputs_.size(), count + 1));
      registers_.read(source, inputs_[count++]);
    }
  }
  count = 0;
  for (const Line& line : moves) {
    const LaneMask lanes = line.is_whole_wave ? all_lanes_ : exec();
    forget_rest(line.move.destination, lanes, line);
    unsigned offset = 0;
    for (const Operand& source : line.move.sources) {
      write(slice(line.move.destination, {offset, source.bytes.size}), inputs_[count++], lanes,
            line);
      offset += source.bytes.size;
    }
  }
  for (const Line& line : moves) {
    end_line(line);
  }
}

void Wave::run_lane_copy(const Line& line) {
  const auto lane = static_cast<unsigned>(line[2].immediate);
  if (line.meaning == Meaning::save_to_lane) {
    if (line[0].is_virtual() && line.instruction->operands.size() > 3 && line[3].undef) {
      forget(line[0], all_lanes_, line);
    }
    registers_.read(line[1], scratch_);
    return write(line[0], scratch_, LaneMask{1} << lane, line);
  }
  forget_rest(line[0], all_lanes_, line);
  registers_.read(line[1], scratch_);
  scratch_.words = {scratch_.at(0, lane)};
  scratch_.lanes = 1;
  scratch_.origins.clear(); // They are of another lane.
  write(line[0], scratch_, all_lanes_, line);
}

void Wave::run_mask_code(const Line& line) {
  const Bits old = exec_;
  Bits now = old;
  switch (line.meaning) {
  case Meaning::logic_into_exec:
    now = apply(line.logic, read_mask(line[1]), old);
    write_mask(line[0], is_wrexec(*line.instruction) ? now : old, line);
    break;
  case Meaning::enter_whole_wave:
    now = {all_lanes_};
    write_mask(line[0], old, line);
    break;
  case Meaning::si_if:
    now = old & read_mask(line[1]);
    write_mask(line[0], old ^ now, line);
    break;
  case Meaning::si_else:
    now = old & ~exec_before_else_;
    write_mask(line[0], old & exec_before_else_, line);
    break;
  case Meaning::si_if_break: {
    const Bits leaving = old & read_mask(line[1]);
    write_mask(line[0], leaving | read_mask(line[2]), line);
    break;
  }
  case Meaning::si_loop:
    now = old & ~read_mask(line[0]);
    break;
  case Meaning::si_end_cf:
    now = line.wakes_at_top ? old : old | read_mask(line[0]);
    break;
  default:
    return;
  }
  write_mask(comparison_.exec(), now, line);
  write_mask(physical_operand(ir::kScc, ir::kDwordBytes),
             line.meaning == Meaning::logic_into_exec ? is_nonzero(exec_) : Bits{0, 1}, line);
}

} // namespace regproof::verifier::mir::execution
