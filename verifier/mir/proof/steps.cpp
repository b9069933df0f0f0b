#include "verifier/mir/proof/steps.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace regproof::verifier::mir::proof {
namespace {

using ir::kDwordBytes;
using Refs = std::vector<Ref>;

constexpr Ref kUndefinedRef{static_cast<uint32_t>(Term::undefined), Ref::Part::constant};

class StepMaker {
public:
  StepMaker(const Side& side, const ir::Target& target, bool keeps_claims, Terms& terms)
      : side_(side), function_(*side.function), terms_(terms), keeps_claims_(keeps_claims),
        mask_bytes_(target.mask_bytes()), exec_(physical_operand(ir::kExec, mask_bytes_)),
        phis_(side.lines.size()) {
    steps_.blocks.resize(side.lines.size());
    add_cells(ir::kMaxVgprs, false);
    add_cells(kPhysicalCells - ir::kMaxVgprs, true);
    for (const VirtualRegister& named : function_.registers) {
      first_cells_.push_back(add_cells(ir::dwords_for(named.size), named.bank != ir::Bank::scalar));
    }
    spare_ = cells(add_cells(2, false), mask_bytes_);
    before_else_ = cells(add_cells(2, false), mask_bytes_);
  }

  Steps make() && {
    for (const std::vector<Line>& lines : side_.lines) {
      survey(lines);
    }
    for (block_ = 0; block_ < side_.lines.size(); ++block_) {
      add_block(side_.lines[block_]);
    }
    return std::move(steps_);
  }

private:
  struct PhiOperand {
    Refs edge;
    Operand operand;
  };

  uint32_t add_cells(unsigned count, bool has_lanes) {
    steps_.has_lanes.insert(steps_.has_lanes.end(), count, has_lanes);
    return static_cast<uint32_t>(steps_.has_lanes.size() - count);
  }

  static Refs cells(uint32_t first, unsigned bytes, bool is_high = false) {
    Refs refs;
    for (unsigned dword = 0; dword < ir::dwords_for(bytes); ++dword) {
      refs.push_back({first + dword, bytes >= kDwordBytes
                                         ? Ref::Part::whole
                                         : (is_high ? Ref::Part::high : Ref::Part::low)});
    }
    return refs;
  }

  [[nodiscard]] Refs cells(const Operand& storage) const {
    const uint32_t file =
        static_cast<uint32_t>(storage.at.space()) - static_cast<uint32_t>(ir::Space::sgpr);
    const unsigned byte = storage.is_virtual()
                              ? first_cells_[storage.index] * kDwordBytes + storage.bytes.offset
                              : file * ir::kMaxVgprs * kDwordBytes + storage.at.byte();
    return cells(byte / kDwordBytes, storage.bytes.size, byte % kDwordBytes != 0);
  }

  Refs read(const Operand& operand, unsigned constant_size = 0) {
    const unsigned size =
        operand.is_storage() || constant_size == 0 ? operand.bytes.size : constant_size;
    if (operand.undef || operand.is_storage()) {
      return operand.undef ? Refs(ir::dwords_for(size), kUndefinedRef) : cells(operand);
    }
    Refs refs;
    for (unsigned dword = 0; dword < ir::dwords_for(size); ++dword) {
      const auto bits = static_cast<uint64_t>(operand.immediate);
      Term term = operand.kind == Operand::Kind::immediate
                      ? terms_.constant(static_cast<uint32_t>(bits >> (32 * dword)))
                      : terms_.apply(
                            operand.kind == Operand::Kind::symbol ? bits : ~uint64_t{operand.index},
                            dword, Term::none);
      term = size < kDwordBytes ? terms_.half(term, 0) : term;
      refs.push_back({static_cast<uint32_t>(term), Ref::Part::constant});
    }
    return refs;
  }

  Refs slot_of(const Line& spill) {
    const bool has_lanes = function_.bank_of(spill[0]) != ir::Bank::scalar;
    Refs refs = cells(0, spill[0].bytes.size);
    for (Ref& ref : refs) {
      const auto [entry, is_new] =
          slots_.try_emplace((uint64_t{spill[1].index} << 8 | ref.index) * 2 + (has_lanes ? 1 : 0));
      ref.index = is_new ? entry->second = add_cells(1, has_lanes) : entry->second;
    }
    return refs;
  }

  /// The first of the cells for the lanes of a VGPR that may carry spilled SGPRs.
  uint32_t lanes_of(uint32_t carrier) {
    const auto [entry, is_new] = carriers_.try_emplace(carrier);
    return is_new ? entry->second = add_cells(ir::kLanesPerVgpr, false) : entry->second;
  }

  static bool writes_exec(const Line& line) {
    return std::ranges::any_of(line.instruction->operands, [](const Operand& operand) {
      return operand.def && is_exec(operand.at);
    });
  }

  /// Whether all lanes are on after the line.
  static bool turns_all_on(const Line& line) {
    return line.meaning == Meaning::enter_whole_wave ||
           (line.meaning == Meaning::logic_into_exec && line.logic == Logic::or_ &&
            !line[1].is_storage() && line[1].immediate == -1);
  }

  void survey(const std::vector<Line>& lines) {
    bool all_are_on = false;
    for (const Line& line : lines) {
      if (line.meaning == Meaning::phi) {
        const Refs& edge = edges_[&line] =
            cells(add_cells(ir::dwords_for(line[0].bytes.size),
                            function_.bank_of(line[0]) != ir::Bank::scalar),
                  line[0].bytes.size);
        for (size_t i = 1; i < line.instruction->operands.size(); i += 2) {
          phis_[line[i + 1].index].push_back({edge, line[i]});
        }
      } else if (line.meaning == Meaning::save_to_lane ||
                 line.meaning == Meaning::restore_from_lane) {
        used_lanes_ |= uint64_t{1} << line[2].immediate;
        lanes_of(cells(line[line.meaning == Meaning::save_to_lane ? 0 : 1])[0].index);
      } else if ((all_are_on || line.is_whole_wave) &&
                 (line.meaning == Meaning::move || line.meaning == Meaning::restore ||
                  line.meaning == Meaning::save)) {
        for (const Ref& ref : line.meaning == Meaning::save ? slot_of(line) : cells(line[0])) {
          if (steps_.has_lanes[ref.index]) {
            lanes_of(ref.index);
          }
        }
      }
      all_are_on = writes_exec(line) ? turns_all_on(line) : all_are_on;
    }
  }

  Step& add(Step::Kind kind, const Refs& reads, const Refs& writes) {
    Step& step =
        steps_.blocks[block_].emplace_back(Step{.kind = kind,
                                                .first = static_cast<uint32_t>(steps_.refs.size()),
                                                .reads = static_cast<uint32_t>(reads.size()),
                                                .writes = static_cast<uint32_t>(writes.size())});
    steps_.refs.insert(steps_.refs.end(), reads.begin(), reads.end());
    steps_.refs.insert(steps_.refs.end(), writes.begin(), writes.end());
    for (const Ref& written : writes) {
      std::erase(exec_copies_, written.index);
      if (written.index == kExecCell) {
        exec_copies_.clear();
      }
    }
    return step;
  }

  /// The lanes of a carrier go with it if the whole wave is copied, and else are lost.
  void add_lanes(Refs& to, Refs& from, bool is_whole_wave) {
    for (size_t i = 0, count = used_lanes_ == 0 ? 0 : to.size(); i < count; ++i) {
      const auto target = carriers_.find(to[i].index);
      const auto source = is_whole_wave && from[i].part == Ref::Part::whole
                              ? carriers_.find(from[i].index)
                              : carriers_.end();
      for (uint64_t left = target == carriers_.end() ? 0 : used_lanes_; left != 0;
           left &= left - 1) {
        const auto lane = static_cast<uint32_t>(std::countr_zero(left));
        to.push_back({target->second + lane});
        from.push_back(source == carriers_.end() ? kUndefinedRef : Ref{source->second + lane});
      }
    }
  }

  void copy(Refs to, Refs from, bool is_whole_wave = false) {
    if (to.empty()) {
      return;
    }
    const bool saves_exec = from[0].is_cell() && from[0].index == kExecCell;
    add_lanes(to, from, is_whole_wave || all_are_on_);
    add(Step::Kind::copy, from, to).is_whole_wave = is_whole_wave;
    if (saves_exec) {
      exec_copies_.push_back(to[0].index);
    }
  }

  void forget(const Refs& refs, bool is_whole_wave = false) {
    copy(refs, Refs(refs.size(), kUndefinedRef), is_whole_wave);
  }

  void forget_rest(const Operand& def, const Line& line) {
    if (def.undef && function_.is_part(def) &&
        std::ranges::all_of(line.instruction->operands, [&def](const Operand& other) {
          return !other.def || other.undef || !other.is_virtual() || other.index != def.index;
        })) {
      forget(cells(function_.def(def.index)), line.is_whole_wave);
    }
  }

  Step& logic(Logic operation, const Refs& to, Refs a, const Refs& b) {
    const auto is_exec_itself = [this](const Ref& ref) {
      return ref.is_cell() &&
             (ref.index == kExecCell || std::ranges::count(exec_copies_, ref.index) != 0);
    };
    const bool first_is_exec = is_exec_itself(a[0]);
    const bool is_gate = operation == Logic::and_ && first_is_exec != is_exec_itself(b[0]);
    a.insert(a.end(), b.begin(), b.end());
    Step& step = add(Step::Kind::logic, a, to);
    step.logic = operation;
    step.condition = is_gate ? std::optional<uint8_t>(first_is_exec ? 1 : 0) : std::nullopt;
    return step;
  }

  void move_phis(bool have_lanes, bool into_block) {
    Refs to;
    Refs from;
    const auto take = [&](const Refs& destination, const Refs& source) {
      if (steps_.has_lanes[destination[0].index] == have_lanes) {
        to.insert(to.end(), destination.begin(), destination.end());
        from.insert(from.end(), source.begin(), source.end());
      }
    };
    for (const Line& line :
         std::span(side_.lines[block_]).first(into_block ? side_.lines[block_].size() : 0)) {
      if (line.meaning == Meaning::phi) {
        take(cells(line[0]), edges_.at(&line));
      }
    }
    for (const PhiOperand& phi :
         std::span(phis_[block_]).first(into_block ? 0 : phis_[block_].size())) {
      Refs source = read(phi.operand);
      source.resize(phi.edge.size(), kUndefinedRef);
      take(phi.edge, source);
    }
    copy(to, from);
  }

  void add_block(const std::vector<Line>& lines) {
    const BlockExit& exit = side_.exits[block_];
    exec_copies_.clear();
    all_are_on_ = false;
    move_phis(false, true);
    for (const Line& line : lines) {
      if (line.wakes_at_top && line.meaning == Meaning::si_else) {
        copy(before_else_, cells(exec_));
      }
      if (line.wakes_at_top) {
        logic(Logic::or_, cells(exec_), cells(exec_),
              read(line[line.meaning == Meaning::si_else ? 1 : 0], mask_bytes_));
      }
    }
    move_phis(true, true);
    for (size_t index = 0; index <= lines.size();) {
      if (index == std::min(exit.first_terminator, lines.size())) {
        move_phis(true, false);
      }
      index += index < lines.size() ? add_lines(std::span(lines).subspan(index)) : 1;
    }
    move_phis(false, false);
  }

  /// One line, or one bundle of moves. Returns how many that is.
  size_t add_lines(std::span<const Line> lines) {
    const auto is_move = [](const Line& line) {
      return line.meaning >= Meaning::move && line.meaning <= Meaning::implicit_def;
    };
    size_t count = 1;
    if (is_move(lines[0])) {
      while (count < lines.size() && lines[count].instruction->bundled && is_move(lines[count])) {
        ++count;
      }
      add_moves(lines.first(count));
    } else {
      add_line(lines[0]);
    }
    for (const Line& line : lines.first(count)) {
      if (line.instruction == side_.exits[block_].branch) {
        add(Step::Kind::condition, read(side_.exits[block_].condition), {}).line = &line;
      }
      Refs lost;
      for (const Operand& half :
           std::span(line.given_up).first(keeps_claims_ ? line.given_up.size() : 0)) {
        lost.push_back(cells(half)[0]);
      }
      forget(lost, line.is_whole_wave);
      all_are_on_ = writes_exec(line) ? turns_all_on(line) : all_are_on_;
    }
    return count;
  }

  void add_moves(std::span<const Line> lines) {
    Refs to;
    Refs from;
    for (const Line& line : lines) {
      // The copy reads first, and writes in order.
      if (const Operand& def = line.move.destination; def.undef && function_.is_part(def)) {
        std::ranges::copy(cells(function_.def(def.index)), std::back_inserter(to));
        from.resize(to.size(), kUndefinedRef);
      }
      unsigned offset = 0;
      for (const Operand& source : line.move.sources) {
        std::ranges::copy(cells(slice(line.move.destination, {offset, source.bytes.size})),
                          std::back_inserter(to));
        std::ranges::copy(read(source), std::back_inserter(from));
        offset += source.bytes.size;
      }
    }
    copy(to, from, lines[0].is_whole_wave);
  }

  void add_line(const Line& line) {
    switch (line.meaning) {
    case Meaning::other:
      return add_operation(line);
    case Meaning::logic: {
      Refs to;
      for (const Operand& result : line.operation.results) {
        std::ranges::copy(cells(result), std::back_inserter(to));
      }
      const Refs first = read(line.operation.inputs[0].operand);
      const Refs second = read(line.operation.inputs[1].operand);
      Refs rest = destroyed_by(line);
      std::erase_if(rest, [&to](const Ref& ref) {
        return std::ranges::count(to, ref.index, &Ref::index) != 0;
      });
      logic(line.logic, to, first, second).line = &line;
      return forget(rest);
    }
    case Meaning::save:
      return copy(slot_of(line), read(line[0]), line.is_whole_wave);
    case Meaning::restore:
      forget_rest(line[0], line);
      return copy(cells(line[0]), slot_of(line), line.is_whole_wave);
    case Meaning::save_to_lane:
    case Meaning::restore_from_lane:
      return add_lane_copy(line);
    default:
      return add_mask_code(line);
    }
  }

  void add_lane_copy(const Line& line) {
    const bool saves = line.meaning == Meaning::save_to_lane;
    const Refs vgpr = cells(line[saves ? 0 : 1]);
    const Refs lane{{lanes_of(vgpr[0].index) + static_cast<uint32_t>(line[2].immediate)}};
    if (!saves) {
      forget_rest(line[0], line);
      return copy(cells(line[0]), line[1].undef ? Refs{kUndefinedRef} : lane);
    }
    if (line[0].is_virtual() && line.instruction->operands.size() > 3 && line[3].undef) {
      forget(vgpr, true);
    }
    copy(lane, read(line[1]));
    // That lane may be ours.
    add(Step::Kind::copy, {kUndefinedRef}, vgpr).is_whole_wave = true;
  }

  void add_operation(const Line& line) {
    const Operation& operation = line.operation;
    Refs reads;
    Refs tied;
    for (const Input& input : operation.inputs) {
      const Refs refs = read(input.operand);
      reads.insert(reads.end(), refs.begin(), refs.end());
      tied.insert(tied.end(), refs.begin(),
                  input.operand.tied_def == ir::kNoOperand ? refs.begin() : refs.end());
    }
    Refs early;
    Refs writes;
    for (const Operand& result : operation.results) {
      for (const Ref& ref : cells(result)) {
        writes.push_back(ref);
        if (result.early_clobber && result.is_physical() && !is_exec(result.at) &&
            std::ranges::count(tied, ref.index, &Ref::index) == 0) {
          early.push_back(ref);
        }
      }
    }
    forget(early);
    // What it only destroys is listed behind its results.
    Refs lost = destroyed_by(line);
    Refs ignored(lost.size() + writes.size(), kUndefinedRef);
    lost.insert(lost.begin(), writes.begin(), writes.end());
    add_lanes(lost, ignored, false);
    Step& step = add(Step::Kind::operation, reads, lost);
    step.line = &line;
    step.is_whole_wave = all_are_on_;
  }

  Refs destroyed_by(const Line& line) {
    Refs lost;
    if (line.operation.clobbers != nullptr) {
      for (const ir::Location dword : *line.operation.clobbers) {
        if (dword.space() != ir::Space::sgpr ||
            std::ranges::find(function_.reserved, dword) == function_.reserved.end()) {
          lost.push_back(cells(physical_operand(dword, kDwordBytes))[0]);
        }
      }
    }
    for (const Operand& def : line.operation.results) {
      const auto is_kept = [&def](const Operand& other) {
        return other.is_virtual() && other.index == def.index && !other.undef;
      };
      if (def.undef && function_.is_part(def) &&
          std::ranges::none_of(line.operation.results, is_kept)) {
        std::ranges::copy(cells(function_.def(def.index)), std::back_inserter(lost));
      }
    }
    return lost;
  }

  void add_mask_code(const Line& line) {
    const Refs exec = cells(exec_);
    const auto mask = [&](size_t index) { return read(line[index], mask_bytes_); };
    Refs scc = cells(physical_operand(ir::kScc, kDwordBytes));
    switch (line.meaning) {
    case Meaning::logic_into_exec:
      scc.insert(scc.begin(), spare_.begin(), spare_.end());
      logic(line.logic, scc, mask(1), exec);
      copy(cells(line[0]), is_wrexec(*line.instruction) ? spare_ : exec);
      return copy(exec, spare_);
    case Meaning::enter_whole_wave:
      copy(cells(line[0]), exec);
      copy(exec, read(immediate_operand(-1), mask_bytes_));
      break;
    case Meaning::si_if:
      logic(Logic::and_, spare_, exec, mask(1));
      logic(Logic::xor_, cells(line[0]), spare_, exec);
      copy(exec, spare_);
      break;
    case Meaning::si_else:
      copy(cells(line[0]), before_else_);
      logic(Logic::and_not, exec, exec, before_else_);
      break;
    case Meaning::si_if_break:
      logic(Logic::and_, spare_, exec, mask(1));
      logic(Logic::or_, cells(line[0]), spare_, mask(2));
      break;
    case Meaning::si_loop:
      logic(Logic::and_not, exec, exec, mask(0));
      break;
    case Meaning::si_end_cf:
      if (!line.wakes_at_top) {
        logic(Logic::or_, exec, exec, mask(0));
      }
      break;
    default:
      return;
    }
    forget(scc);
  }

  const Side& side_;
  const Function& function_;
  Terms& terms_;
  bool keeps_claims_;
  unsigned mask_bytes_;
  Operand exec_;
  Steps steps_;
  std::vector<uint32_t> first_cells_; ///< By virtual register.
  std::unordered_map<uint64_t, uint32_t> slots_;
  std::unordered_map<uint32_t, uint32_t> carriers_;
  uint64_t used_lanes_ = 0;
  std::unordered_map<const Line*, Refs> edges_; ///< By phi.
  std::vector<std::vector<PhiOperand>> phis_;   ///< By predecessor.
  Refs spare_;
  Refs before_else_;

  uint32_t block_ = 0;
  std::vector<uint32_t> exec_copies_; ///< The first cells of the masks that equal exec here.
  bool all_are_on_ = false;
};

} // namespace

Steps make_steps(const Side& side, const ir::Target& target, bool keeps_claims, Terms& terms) {
  Steps steps = StepMaker(side, target, keeps_claims, terms).make();
  find_steering(steps, side, ir::dwords_for(target.mask_bytes()));
  return steps;
}

} // namespace regproof::verifier::mir::proof
