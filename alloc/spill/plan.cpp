#include "alloc/spill/plan.h"

#include "alloc/spill/late_stores.h"
#include "alloc/spill/residents.h"

#include <ranges>
#include <tuple>

namespace regproof::alloc {
namespace {

/// Giving a part up costs a store and a load. One that is stored already costs the load alone, and
/// one with a recipe a move, so their next reads count as this many times further away.
constexpr uint64_t kStoredIsCheaper = 2;
constexpr uint64_t kRecomputedIsCheaper = 8;

std::vector<const Instruction*> find_recipes(const Liveness& liveness) {
  std::vector<const Instruction*> recipes(liveness.subranges().size());
  for (const Instruction& instruction : liveness.program().instructions) {
    if (is_cheap(liveness.program(), instruction) &&
        liveness.subranges().results(instruction)[0].count == 1) {
      recipes[liveness.subranges().results(instruction)[0].first] = &instruction;
    }
  }
  return recipes;
}

class Planner {
public:
  Planner(const Liveness& liveness, const LinearRegion& region, Bank bank, unsigned file_size,
          SpillAim aim)
      : liveness_(liveness), program_(liveness.program()), subranges_(liveness.subranges()),
        layout_(liveness.layout()), region_(region), bank_(bank), graph_(ir::graph_of(bank)),
        file_size_(file_size), aim_(aim), bulk_(program_bulk(liveness, bank)), residents_(liveness),
        plan_{.recipes = find_recipes(liveness)}, webs_(liveness, bank, plan_.recipes),
        late_stores_(liveness), at_entry_(program_.blocks.size()), at_exit_(program_.blocks.size()),
        votes_(subranges_.size(), 0), transfer_(program_.instructions.size(), kNoTransfer) {}

  SpillPlan run() {
    plan_.reloaded.assign(subranges_.size(), false);
    plan_.through_memory.assign(program_.instructions.size(), false);
    next_use_.compute(liveness_, bank_);
    find_loop_peaks();
    for (const BlockId block : layout_.order()) {
      if (is_in_graph(program_, block, graph_)) {
        scan(block);
      }
    }
    for (const BlockId block : layout_.order()) {
      for (const BlockId to : program_[block].successors(graph_)) {
        note_departures_on_edge(block, to);
      }
      if (program_[block].successors(graph_).size() == 1) {
        couple(block, program_[block].successors(graph_).blocks[0]);
      }
    }
    late_stores_.add_to(plan_);
    plan_.web_dwords = webs_.assign_slots(phis_in_webs_, plan_.web_slots);
    std::ranges::sort(plan_.actions, {}, [](const SpillPlan::Action& action) {
      return std::tuple(action.before, action.serial, action.kind, action.part);
    });
    return std::move(plan_);
  }

private:
  static constexpr uint32_t kNoTransfer = UINT32_MAX;

  /// A live-in part, or a phi, that would like registers on entry to a block.
  struct EntryCandidate {
    NextUse::Time next_use;
    unsigned dwords;
    SubrangeId part;
    const Instruction* phi = nullptr;
    bool sleeps_through_loop = false;
  };

  [[nodiscard]] unsigned limit(unsigned region) const {
    return file_size_ - (bank_ == Bank::vector ? std::min(file_size_, region) : 0);
  }
  [[nodiscard]] NextUse::Time next_use(SubrangeId part, BlockId block, uint32_t step) const {
    return next_use_.after(part, block, step) + 1;
  }
  [[nodiscard]] auto own_phis(BlockId block) const {
    return phis_of(program_, block) | std::views::filter([this](const Instruction& phi) {
             return program_.results(phi)[0].bank == bank_;
           });
  }
  [[nodiscard]] unsigned phi_dwords(const Instruction& phi) const {
    const InstructionDemand demand = phi_demand(program_, subranges_, phi, bank_);
    return std::max(demand.before, demand.after);
  }

  void find_loop_peaks() {
    DemandProfile need;
    (aim_ == SpillAim::bound ? measure_bound : measure_demand)(liveness_, bank_, need);
    loop_peak_.assign(layout_.loops().size(), 0);
    for (const BlockId block : layout_.order()) {
      if (const LoopId loop = layout_.loop_of(block)) {
        for (const Instruction& instruction : program_.body(block)) {
          loop_peak_[loop.index] =
              std::max(loop_peak_[loop.index], need.at_instruction[program_.index_of(instruction)]);
        }
      }
    }
    for (size_t index = loop_peak_.size(); index-- > 0;) {
      if (const LoopId parent = layout_.loops()[index].parent) {
        loop_peak_[parent.index] = std::max(loop_peak_[parent.index], loop_peak_[index]);
      }
    }
  }

  void act(SpillPlan::Action action) {
    action.serial = static_cast<uint32_t>(plan_.actions.size());
    plan_.actions.push_back(action);
  }

  /// It comes before the steps that are planned from now on.
  [[nodiscard]] SpillPlan::Action store_before(uint32_t instruction) const {
    return {.before = instruction,
            .kind = SpillPlan::ActionKind::store,
            .serial = static_cast<uint32_t>(plan_.actions.size())};
  }

  void note_departure(SubrangeId part, BlockId block, SpillPlan::Action store, bool has_place) {
    store.part = part;
    if (has_place) {
      late_stores_.note_departure(block, store);
    } else {
      late_stores_.rule_out(part);
    }
  }

  void note_departures_on_edge(BlockId from, BlockId to) {
    for (const SubrangeId part : at_exit_[from.index]) {
      if (late_stores_.is_candidate(part) &&
          liveness_.contains(liveness_.live_in(to, graph_), part) &&
          std::ranges::count(at_entry_[to.index], part) == 0) {
        note_departure(part, from, store_before(code_of_bank(program_, from, bank_).last),
                       program_[from].successors(graph_).size() == 1);
      }
    }
  }

  void reload(SubrangeId part, uint32_t before) {
    plan_.reloaded[part.index] = true;
    act({before, SpillPlan::ActionKind::reload, part});
  }

  /// Returns none if all that is left is in use.
  SubrangeId give_up_one(uint32_t step) {
    return residents_.give_up([&](const Residents::Resident& resident) {
      const uint64_t distance = resident.next_use - std::min<uint64_t>(resident.next_use - 1, step);
      if (plan_.recipes[resident.part.index] != nullptr) {
        return distance * kRecomputedIsCheaper;
      }
      return plan_.reloaded[resident.part.index] ? distance * kStoredIsCheaper : distance;
    });
  }

  void make_room(unsigned dwords, unsigned file_size, uint32_t step) {
    for (SubrangeId part;
         residents_.load() + dwords + hole() > file_size && (part = give_up_one(step));) {
      late_stores_.rule_out(part);
    }
  }

  /// The registers that alignment may waste.
  [[nodiscard]] unsigned hole() const { return aim_ == SpillAim::bound ? bulk_.alignment - 1 : 0; }

  /// The registers that the instruction takes beyond those of the residents, which include its
  /// operands.
  unsigned extra_pressure(const Instruction& instruction) {
    const auto operands = program_.operands(instruction);
    touched_.collect(program_, instruction);
    unsigned copies = 0;
    for (unsigned i = 0; i < operands.size(); ++i) {
      const SubrangeSpan& span = subranges_.operands(instruction)[i];
      for_each_bit(span.dying, [&](unsigned k) {
        touched_.find(operands[i].value)->last_uses |= LaneMask(subranges_[span[k]].bytes);
      });
      // A tied operand that lives on, and a constant that is loaded, need a register of their own.
      const bool copied = operands[i].value
                              ? !span.all_die() && tied_result(program_, instruction, i) != nullptr
                              : is_in_register(program_, instruction, i);
      copies += copied && operands[i].bank == bank_ ? dwords_for(operands[i].size()) : 0;
    }
    const PressureTracker& tracker = residents_.tracker();
    const int rise = tracker.if_advanced(touched_).at.of(bank_) - tracker.pressure().of(bank_);
    return std::max(copies, static_cast<unsigned>(rise));
  }

  void admit_results(const Instruction& instruction, BlockId block, uint32_t step) {
    for (const SubrangeSpan& span : subranges_.results(instruction)) {
      for (unsigned k = 0; k < span.count; ++k) {
        if (subranges_[span[k]].bank == bank_ && !span.dies(k)) {
          residents_.set(span[k], next_use(span[k], block, step));
          late_stores_.note_definition(span[k], block);
        }
      }
    }
  }

  /// What every predecessor seen so far has in registers. A loop also takes in what it will read,
  /// so that the reload stands before it. Returns the dwords of the parts that sleep through the
  /// loop.
  unsigned gather_live_ins(BlockId block) {
    const Liveness::LiveSet live_in = liveness_.live_in(block, graph_);
    const auto from = program_.predecessors(block, graph_);
    uint32_t voters = 0;
    BlockId voter;
    for (const BlockId source : from) {
      if (layout_.rank(source) < layout_.rank(block)) {
        ++voters;
        voter = source;
        for (const SubrangeId part : at_exit_[source.index]) {
          ++votes_[part.index];
        }
      }
    }
    const auto nominate = [&](SubrangeId part, bool sleeps) {
      candidates_.push_back({next_use(part, block, layout_.first_step(block)),
                             subranges_[part].padded, part, nullptr, sleeps});
    };
    unsigned sleeping = 0;
    if (layout_.is_header(block) && from.size() > 1) {
      liveness_.for_each(live_in, [&](SubrangeId part) {
        if (subranges_[part].bank == bank_) {
          const bool sleeps = !next_use_.is_read_in(part, layout_[layout_.loop_of(block)]);
          sleeping += sleeps ? subranges_[part].padded : 0U;
          if (!sleeps || votes_[part.index] == voters) {
            nominate(part, sleeps);
          }
        }
      });
    } else if (voter) {
      for (const SubrangeId part : at_exit_[voter.index]) {
        if (votes_[part.index] == voters && liveness_.contains(live_in, part)) {
          nominate(part, false);
        }
      }
    }
    for (const BlockId source : from) {
      for (const SubrangeId part : at_exit_[source.index]) {
        votes_[part.index] = 0;
      }
    }
    return sleeping;
  }

  void enter(BlockId block) {
    const uint32_t step = layout_.first_step(block);
    const JumpScratch scratch =
        bank_ == Bank::scalar ? jump_scratch(program_, block) : JumpScratch{};
    unsigned taken = scratch.padded() + std::max(hole(), scratch.alignment - 1);
    candidates_.clear();
    const unsigned sleeping = gather_live_ins(block);
    for (const Instruction& phi : own_phis(block)) {
      const SubrangeSpan& span = subranges_.results(phi)[0];
      if (span.count == 0) {
        taken += phi_dwords(phi);
      } else {
        const auto first_live = static_cast<unsigned>(std::countr_one(span.dying));
        const NextUse::Time time =
            span.all_die() ? UINT64_MAX : next_use(span[first_live], block, step);
        candidates_.push_back({time, phi_dwords(phi), {}, &phi});
      }
    }
    std::ranges::sort(candidates_, {}, [](const EntryCandidate& candidate) {
      return std::tuple(candidate.next_use, candidate.part, candidate.phi);
    });

    const unsigned file_size = limit(region_.for_vectors_at_entry(block));
    // What sleeps through a loop keeps its register only if the loop has no need of it.
    unsigned loop_need = sleeping == 0 ? 0 : loop_peak_[layout_.loop_of(block).index] - sleeping;
    uint32_t transfer = 0;
    residents_.clear();
    for (const EntryCandidate& candidate : candidates_) {
      const bool fits =
          taken + candidate.dwords <= file_size &&
          (!candidate.sleeps_through_loop || loop_need + candidate.dwords <= file_size);
      taken += fits ? candidate.dwords : 0;
      loop_need += fits && candidate.sleeps_through_loop ? candidate.dwords : 0;
      if (fits && candidate.phi != nullptr) {
        admit_results(*candidate.phi, block, step);
      } else if (fits) {
        residents_.set(candidate.part, candidate.next_use);
        at_entry_[block.index].push_back(candidate.part);
      } else if (candidate.phi != nullptr && webs_.has_web(*candidate.phi)) {
        plan_.through_memory[program_.index_of(*candidate.phi)] = true;
        phis_in_webs_.push_back(program_.index_of(*candidate.phi));
      } else if (candidate.phi != nullptr) {
        plan_.through_memory[program_.index_of(*candidate.phi)] = true;
        transfer_[program_.index_of(*candidate.phi)] = transfer;
        transfer += dwords_for(program_.results(*candidate.phi)[0].size());
      }
    }
    plan_.transfer_dwords = std::max(plan_.transfer_dwords, transfer);
    if (transfer != 0) {
      receive_phis(block);
    }
  }

  /// The phi that is read soonest comes last, and so stays in its register.
  void receive_phis(BlockId block) {
    const uint32_t top = code_of_bank(program_, block, bank_).first;
    for (const EntryCandidate& candidate : std::views::reverse(candidates_)) {
      const uint32_t phi = candidate.phi != nullptr ? program_.index_of(*candidate.phi) : 0;
      if (candidate.phi != nullptr && transfer_[phi] != kNoTransfer) {
        make_room(candidate.dwords, limit(region_.at(top)), layout_.first_step(block));
        act({top, SpillPlan::ActionKind::receive_phi, {}, phi, 0, transfer_[phi]});
        admit_results(*candidate.phi, block, layout_.first_step(block));
      }
    }
  }

  void step_over(const Instruction& instruction, BlockId block, uint32_t step, PerLaneCode code) {
    const uint32_t index = program_.index_of(instruction);
    const SpillPlan::Action store = store_before(index);
    const auto for_each_read = [&](auto visit) {
      for (const SubrangeSpan& span : subranges_.operands(instruction)) {
        for (unsigned k = 0; k < span.count && subranges_[span[k]].bank == bank_; ++k) {
          visit(span[k], span.dies(k));
        }
      }
    };
    for_each_read([&](SubrangeId part, bool) {
      if (!residents_.contains(part)) {
        reload(part, index);
      }
      residents_.set(part, Residents::kNow);
    });
    const InstructionDemand demand = meter_.measure(program_, subranges_, instruction, bank_);
    // Pressure knows nothing of fixed registers, and the gaps between them.
    const bool by_pressure = aim_ == SpillAim::pressure && demand.fixed_runs == 0;
    const unsigned extra = by_pressure ? extra_pressure(instruction) : 0;
    const auto overflows = [&] {
      const auto held = static_cast<unsigned>(residents_.tracker().pressure().of(bank_));
      return (by_pressure ? held + extra
                          : demand.file_size(residents_.load() - demand.before, bulk_)) >
             limit(region_.at(index));
    };
    for (SubrangeId part; overflows() && (part = give_up_one(step));) {
      note_departure(part, block, store, index >= code.first && index <= code.last);
    }
    const bool gives_up_operands = overflows();
    for_each_read([&](SubrangeId part, bool dies) {
      if (dies || gives_up_operands) {
        residents_.remove(part);
        if (!dies) {
          late_stores_.rule_out(part);
        }
      } else {
        residents_.set(part, next_use(part, block, step + 1));
      }
    });
    admit_results(instruction, block, step + 1);
  }

  void scan(BlockId block) {
    enter(block);
    const PerLaneCode code = code_of_bank(program_, block, bank_);
    uint32_t step = layout_.first_step(block);
    for (const Instruction& instruction : program_.body(block)) {
      if (instruction.opcode != Opcode::phi && instruction.opcode != Opcode::jump) {
        step_over(instruction, block, step, code);
      }
      ++step;
    }
    for (const Residents::Resident& resident : residents_.all()) {
      at_exit_[block.index].push_back(resident.part);
    }
  }

  /// Brings the end of `from` into the state that `to` expects.
  void couple(BlockId from, BlockId to) {
    const uint32_t end = code_of_bank(program_, from, bank_).last;
    const uint32_t operand = program_.predecessor_index(to, graph_, from);
    const auto for_each_part = [&](const Instruction& phi, auto visit) {
      const SubrangeSpan& span = subranges_.operands(phi)[operand];
      for (unsigned k = 0; k < span.count; ++k) {
        visit(span[k]);
      }
    };
    residents_.clear();
    for (const SubrangeId part : at_exit_[from.index]) {
      residents_.set(part, next_use(part, to, layout_.first_step(to)));
    }
    for (const Instruction& phi : own_phis(to)) {
      const uint32_t index = program_.index_of(phi);
      if (!plan_.through_memory[index] || program_.operands(phi)[operand].is_undef()) {
        continue;
      }
      const bool has_web = webs_.has_web(phi);
      if (const SubrangeId joined = has_web ? webs_.joined_operand(phi, operand) : SubrangeId()) {
        plan_.reloaded[joined.index] = true;
        if (std::ranges::count(at_exit_[from.index], joined) != 0) {
          note_departure(joined, from, store_before(end), residents_.contains(joined));
        }
        continue;
      }
      make_room(phi_dwords(phi), limit(region_.at(end)), layout_.first_step(to));
      for_each_part(phi, [&](SubrangeId part) {
        if (!residents_.contains(part)) {
          reload(part, end);
        }
      });
      act({end, has_web ? SpillPlan::ActionKind::store_in_web : SpillPlan::ActionKind::send_to_phi,
           subranges_.results(phi)[0][0], index, operand, transfer_[index]});
    }
    const auto expect = [&](SubrangeId part) {
      if (!residents_.contains(part)) {
        reload(part, end);
        residents_.set(part, Residents::kNow);
      }
    };
    std::ranges::for_each(at_entry_[to.index], expect);
    for (const Instruction& phi : own_phis(to)) {
      if (!plan_.through_memory[program_.index_of(phi)]) {
        for_each_part(phi, expect);
      }
    }
  }

  const Liveness& liveness_;
  const Program& program_;
  const Subranges& subranges_;
  const Layout& layout_;
  const LinearRegion& region_;
  Bank bank_;
  Graph graph_;
  unsigned file_size_;
  SpillAim aim_;
  Bulk bulk_;

  NextUse next_use_;
  DemandMeter meter_;
  RegisterOperands touched_;
  Residents residents_;
  SpillPlan plan_;
  PhiWebs webs_;
  LateStores late_stores_;
  std::vector<uint32_t> loop_peak_;
  std::vector<std::vector<SubrangeId>> at_entry_; ///< Per block, without the results of its phis.
  std::vector<std::vector<SubrangeId>> at_exit_;
  std::vector<uint32_t> votes_;    ///< Per part.
  std::vector<uint32_t> transfer_; ///< Per instruction.
  std::vector<EntryCandidate> candidates_;
  std::vector<uint32_t> phis_in_webs_;
};

} // namespace

SpillPlan plan_spills(const Liveness& liveness, const LinearRegion& region, Bank bank,
                      unsigned file_size, SpillAim aim) {
  return Planner(liveness, region, bank, file_size, aim).run();
}

} // namespace regproof::alloc
