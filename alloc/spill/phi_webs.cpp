#include "alloc/spill/phi_webs.h"

#include <functional>
#include <queue>
#include <tuple>

namespace regproof::alloc {
namespace {

/// Webs are compared pair by pair, so this keeps the cost of one join constant.
constexpr size_t kMostHoldings = 128;

} // namespace

SubrangeId PhiWebs::whole_part(const SubrangeSpan& span, unsigned size) const {
  const Subranges& subranges = liveness_.subranges();
  return span.count == 1 && subranges[span[0]].size() == size &&
                 subranges[span[0]].bank == Bank::vector
             ? span[0]
             : SubrangeId();
}

SubrangeId PhiWebs::result_of(const Instruction& phi) const {
  return whole_part(liveness_.subranges().results(phi)[0],
                    liveness_.program().results(phi)[0].size());
}

SubrangeId PhiWebs::operand_of(const Instruction& phi, uint32_t operand) const {
  return whole_part(liveness_.subranges().operands(phi)[operand],
                    liveness_.program().results(phi)[0].size());
}

PhiWebs::WebId PhiWebs::web_of(SubrangeId part) {
  WebId& id = web_of_part_[part.index];
  if (!id) {
    id = WebId(static_cast<uint32_t>(webs_.size()));
    Web& web = webs_.emplace_back();
    web.members.push_back(part);
    intervals_.for_each_segment(part, [&](TimeSpan time) { web.holdings.push_back({time, part}); });
  }
  return id;
}

/// At the end of each predecessor the slot holds the operand. So the phi must not be live there, as
/// it is where another phi of its loop reads it.
void PhiWebs::add_edges(BlockId block, const Instruction& phi) {
  const Program& program = liveness_.program();
  const SubrangeId result = result_of(phi);
  const auto from = program.predecessors(block, Graph::logical);
  for (uint32_t i = 0; i < from.size(); ++i) {
    if (operand_of(phi, i) != result &&
        liveness_.contains(liveness_.live_out(from[i], Graph::logical), result)) {
      return;
    }
  }
  is_open_[result.index] = true;
  const WebId id = web_of(result);
  for (uint32_t i = 0; i < from.size(); ++i) {
    const uint32_t end =
        read_time(liveness_.layout().first_step(from[i]) + program[from[i]].instruction_count);
    webs_[id.index].holdings.push_back({{end - 1, end}, operand_of(phi, i)});
  }
}

void PhiWebs::join(WebId kept, WebId moved) {
  Web& into = webs_[kept.index];
  Web& from = webs_[moved.index];
  const auto interferes = [&](const Holding& a) {
    return std::ranges::any_of(into.holdings, [&](const Holding& b) {
      return a.time.overlaps(b.time) && (a.part != b.part || !a.part);
    });
  };
  if (kept == moved || into.holdings.size() + from.holdings.size() > kMostHoldings ||
      std::ranges::any_of(from.holdings, interferes)) {
    return;
  }
  for (const SubrangeId part : from.members) {
    web_of_part_[part.index] = kept;
    into.members.push_back(part);
  }
  into.holdings.insert(into.holdings.end(), from.holdings.begin(), from.holdings.end());
  from = {};
}

PhiWebs::PhiWebs(const Liveness& liveness, Bank bank,
                 const std::vector<const Instruction*>& recipes)
    : liveness_(liveness), web_of_part_(liveness.subranges().size()),
      is_open_(liveness.subranges().size(), false) {
  if (bank != Bank::vector) {
    return;
  }
  intervals_.compute(liveness);
  std::vector<std::pair<uint32_t, const Instruction*>> by_heat;
  for (const BlockId block : liveness.layout().order()) {
    for (const Instruction& phi : phis_of(liveness.program(), block)) {
      if (result_of(phi)) {
        add_edges(block, phi);
        by_heat.emplace_back(~liveness.layout().depth(block), &phi);
      }
    }
  }
  std::ranges::sort(by_heat);
  for (const auto& [heat, phi] : by_heat) {
    for (uint32_t i = phi->operand_count; i-- > 0 && has_web(*phi);) {
      if (const SubrangeId part = operand_of(*phi, i); part && recipes[part.index] == nullptr) {
        const WebId moved = web_of(part);
        join(web_of(result_of(*phi)), moved);
      }
    }
  }
}

bool PhiWebs::has_web(const Instruction& phi) const {
  const SubrangeId result = result_of(phi);
  return result && is_open_[result.index];
}

SubrangeId PhiWebs::joined_operand(const Instruction& phi, uint32_t operand) const {
  const SubrangeId part = operand_of(phi, operand);
  return part && web_of_part_[part.index] == web_of_part_[result_of(phi).index] ? part
                                                                                : SubrangeId();
}

/// A linear scan, in which a web takes over the slots of one of its size that has ended.
uint32_t PhiWebs::assign_slots(std::span<const uint32_t> phis,
                               std::vector<uint32_t>& slot_of_part) const {
  slot_of_part.assign(web_of_part_.size(), kNoSlot);
  std::vector<std::tuple<uint32_t, uint32_t, WebId>> by_start;
  for (const uint32_t phi : phis) {
    const WebId id = web_of_part_[result_of(liveness_.program().instructions[phi]).index];
    TimeSpan time{UINT32_MAX, 0};
    for (const Holding& holding : webs_[id.index].holdings) {
      time.cover(holding.time);
    }
    by_start.emplace_back(time.start, time.end, id);
  }
  std::ranges::sort(by_start);
  by_start.erase(std::ranges::unique(by_start).begin(), by_start.end());

  using Lease = std::pair<uint32_t, uint32_t>; // Until when, and the first slot.
  std::array<std::priority_queue<Lease, std::vector<Lease>, std::greater<>>,
             dwords_for(ir::kMaxValueBytes) + 1>
      leases;
  uint32_t count = 0;
  for (const auto& [start, end, id] : by_start) {
    const unsigned dwords = liveness_.subranges()[webs_[id.index].members[0]].dwords();
    uint32_t slot = count;
    if (!leases[dwords].empty() && leases[dwords].top().first <= start) {
      slot = leases[dwords].top().second;
      leases[dwords].pop();
    } else {
      count += dwords;
    }
    leases[dwords].emplace(end, slot);
    for (const SubrangeId part : webs_[id.index].members) {
      slot_of_part[part.index] = slot;
    }
  }
  return count;
}

} // namespace regproof::alloc
