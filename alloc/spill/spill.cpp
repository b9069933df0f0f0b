#include "alloc/spill/spill.h"

#include "alloc/fresh_labels.h"
#include "alloc/spill/plan.h"
#include "alloc/spill/slots.h"

namespace regproof::alloc {
namespace {

std::vector<bool> find_stored(const SpillPlan& plan) {
  std::vector<bool> stored = plan.reloaded;
  for (size_t part = 0; part < stored.size(); ++part) {
    stored[part] = stored[part] && plan.recipes[part] == nullptr;
  }
  return stored;
}

std::vector<bool> outside_webs(std::vector<bool> stored, const SpillPlan& plan) {
  for (size_t part = 0; part < stored.size(); ++part) {
    stored[part] = stored[part] && plan.web_slots[part] == PhiWebs::kNoSlot;
  }
  return stored;
}

class SpillWriter {
public:
  SpillWriter(const Liveness& liveness, Bank bank, const SpillPlan& plan, Program& out,
              PathCounters& paths)
      : in_(liveness.program()), layout_(liveness.layout()), subranges_(liveness.subranges()),
        bank_(bank), plan_(plan), out_(out), paths_(paths), labels_(in_.values),
        stored_(find_stored(plan)), slots_(liveness, bank, outside_webs(stored_, plan)) {}

  uint32_t run() {
    out_.start_from(in_);
    auto action = plan_.actions.begin();
    for (BlockId block(0); block.index < in_.blocks.size(); ++block.index) {
      add_twin_block(out_, in_[block]);
      const uint32_t top = code_of_bank(in_, block, bank_).first;
      for (const Instruction& instruction : in_.body(block)) {
        const uint32_t index = in_.index_of(instruction);
        situation_ =
            (instruction.opcode == Opcode::phi ? Situation::at_top(layout_.is_header(block))
                                               : Situation(instruction.opcode))
                .with(Context::loop, layout_.depth(block) != 0);
        if (index == top) {
          store_phis(block);
        }
        for (; action != plan_.actions.end() && action->before == index; ++action) {
          perform(*action);
        }
        if (!plan_.through_memory[index]) {
          out_.add_clone(in_, instruction);
        } else if (plan_.web_slots[subranges_.results(instruction)[0].first] != PhiWebs::kNoSlot) {
          paths_.count(Path::shared_slot, situation_.about(in_.results(instruction)[0]));
        }
        if (instruction.opcode != Opcode::phi) {
          store_results(instruction);
        }
      }
    }
    out_.link();
    return first_transfer() + plan_.transfer_dwords;
  }

private:
  [[nodiscard]] Location storage(uint32_t slot) const {
    const unsigned lanes = in_.header.target.wave_size;
    const unsigned top = in_.header.limits().vgprs - 1;
    return bank_ == Bank::scalar ? ir::spill_lane(top - std::min(top, slot / lanes), slot % lanes)
                                 : ir::slot(slot);
  }

  /// The parts' own slots come first, then those of the webs, and then the transfer area.
  [[nodiscard]] uint32_t slot_of(SubrangeId part, unsigned dword) const {
    const uint32_t shared = plan_.web_slots[part.index];
    return shared == PhiWebs::kNoSlot ? slots_.of(part, dword) : slots_.count() + shared + dword;
  }
  [[nodiscard]] uint32_t first_transfer() const { return slots_.count() + plan_.web_dwords; }

  /// `slot_for` gives the slot for each dword.
  template <class SlotOf> void add_spill(Operand from, SlotOf slot_for) {
    paths_.count(bank_ == Bank::scalar ? Path::scalar_spill : Path::vector_spill,
                 situation_.about(from));
    out_.add_instruction(Opcode::spill);
    for (unsigned byte = 0; byte < from.size(); byte += kDwordBytes) {
      out_.add_result(ir::bare<Result>(storage(slot_for(byte / kDwordBytes)),
                                       std::min(kDwordBytes, from.size() - byte)));
    }
    from.avoid.scc = bank_ == Bank::scalar;
    out_.add_operand(from);
  }

  template <class SlotOf> void add_reload(const Result& to, SlotOf slot_for) {
    paths_.count(Path::reload, situation_.about(to));
    out_.add_instruction(Opcode::reload);
    out_.add_result(to);
    for (unsigned byte = 0; byte < to.size(); byte += kDwordBytes) {
      out_.add_operand(ir::bare<Operand>(storage(slot_for(byte / kDwordBytes)),
                                         std::min(kDwordBytes, to.size() - byte)));
    }
  }

  void store(SubrangeId part) {
    add_spill(subranges_.access<Operand>(part),
              [&](unsigned dword) { return slot_of(part, dword); });
  }

  void store_results(const Instruction& instruction) {
    for (const SubrangeSpan& span : subranges_.results(instruction)) {
      for (unsigned k = 0; k < span.count; ++k) {
        if (stored_[span.first + k] && !plan_.stored_late[span.first + k]) {
          store(span[k]);
        }
      }
    }
  }

  void store_phis(BlockId block) {
    for (const Instruction& phi : phis_of(in_, block)) {
      if (!plan_.through_memory[in_.index_of(phi)]) {
        store_results(phi);
      }
    }
  }

  void perform(const SpillPlan::Action& action) {
    if (action.kind == SpillPlan::ActionKind::store) {
      paths_.count(Path::late_store, situation_.about(bank_, subranges_[action.part].size()));
      store(action.part);
      return;
    }
    if (action.kind == SpillPlan::ActionKind::reload) {
      if (const Instruction* recipe = plan_.recipes[action.part.index]) {
        paths_.count(Path::recompute, situation_.about(bank_, subranges_[action.part].size()));
        add_recomputation(out_, in_, *recipe, subranges_[action.part].value);
      } else {
        add_reload(subranges_.access<Result>(action.part),
                   [&](unsigned dword) { return slot_of(action.part, dword); });
      }
      return;
    }
    const Instruction& phi = in_.instructions[action.phi];
    const Result& result = in_.results(phi)[0];
    const auto transfer = [&](unsigned dword) {
      return action.kind == SpillPlan::ActionKind::store_in_web
                 ? slot_of(action.part, dword)
                 : first_transfer() + action.transfer + dword;
    };
    if (action.kind == SpillPlan::ActionKind::receive_phi) {
      paths_.count(Path::memory_phi, situation_.about(result));
      add_reload(slice(result, 0, result.size()), transfer);
      store_results(phi);
      return;
    }
    // The operand may be a constant, exec or a range of bytes; its copy is none of these.
    const ValueId whole = labels_.add_value(out_, {.bank = bank_, .size = result.bytes.size});
    out_.add_instruction(Opcode::copy);
    out_.add_result(out_.whole<Result>(whole));
    out_.add_operand(in_.operands(phi)[action.operand]);
    add_spill(out_.whole<Operand>(whole), transfer);
  }

  const Program& in_;
  const Layout& layout_;
  const Subranges& subranges_;
  Bank bank_;
  const SpillPlan& plan_;
  Program& out_;
  PathCounters& paths_;
  Situation situation_; ///< Of the instruction that is written next.
  FreshLabels labels_;
  std::vector<bool> stored_;
  Slots slots_;
};

} // namespace

uint32_t spill(const Liveness& liveness, const LinearRegion& region, Bank bank, unsigned file_size,
               SpillAim aim, Program& out, PathCounters& paths) {
  paths.count(aim == SpillAim::bound ? Path::spill_to_bound : Path::spill_to_pressure);
  const SpillPlan plan = plan_spills(liveness, region, bank, file_size, aim);
  return SpillWriter(liveness, bank, plan, out, paths).run();
}

} // namespace regproof::alloc
