#pragma once

#include "alloc/analysis/intervals.h"

#include <vector>

namespace regproof::alloc {

/// Joins each vector phi with those of its operands that could have the same slot, as ACO's spiller
/// does by affinities. A phi that finds no register then needs no code for an operand in its web,
/// and one store for any other.
class PhiWebs {
public:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  /// Scalars get no webs: their slots are lanes, of which `docs/fit.md` promises a number.
  PhiWebs(const Liveness& liveness, Bank bank, const std::vector<const Instruction*>& recipes);

  /// Whether the phi's result has a web, whose slot each of its edges may write.
  [[nodiscard]] bool has_web(const Instruction& phi) const;
  /// The part that the operand is, if that is in the phi's web.
  [[nodiscard]] SubrangeId joined_operand(const Instruction& phi, uint32_t operand) const;

  /// Gives slots to the webs of these phis, from 0 on, and returns how many. `slot_of_part` gets
  /// the first of each member's, and `kNoSlot` for other parts.
  uint32_t assign_slots(std::span<const uint32_t> phis, std::vector<uint32_t>& slot_of_part) const;

private:
  using WebId = ir::Id<struct WebTag>;

  /// The slot holds `part` for some time; none stands for a value of no web.
  struct Holding {
    TimeSpan time;
    SubrangeId part;
  };
  struct Web {
    std::vector<SubrangeId> members;
    std::vector<Holding> holdings;
  };

  [[nodiscard]] SubrangeId whole_part(const SubrangeSpan& span, unsigned size) const;
  [[nodiscard]] SubrangeId result_of(const Instruction& phi) const;
  [[nodiscard]] SubrangeId operand_of(const Instruction& phi, uint32_t operand) const;
  WebId web_of(SubrangeId part);
  void add_edges(BlockId block, const Instruction& phi);
  void join(WebId kept, WebId moved);

  const Liveness& liveness_;
  Intervals intervals_;
  std::vector<WebId> web_of_part_;
  std::vector<bool> is_open_; ///< Per part: a phi's result whose edges may write its slot.
  std::vector<Web> webs_;
};

} // namespace regproof::alloc
