#pragma once

#include "alloc/assign/context.h"
#include "alloc/assign/packing.h"

#include <vector>

namespace regproof::alloc {

/// The general case: states all that one bank holds at one point as items of a packing, solves it,
/// and turns the answer into one parallel copy. Each function returns false, with the state
/// unchanged, if even compaction finds no room.
class LiveRangeSplitter {
public:
  explicit LiveRangeSplitter(AssignContext& context) : context_(context) {}

  void reset();

  /// In form 0. A `create` clears `over_sources` for its result, if that is given.
  bool place(const Instruction& instruction, Bank bank, Location over_sources);
  /// For the phis of a block, and the scratch of the jumps into it. The edges make the moves.
  bool place_entry(BlockId block, Bank bank);
  /// Brings the residents into the bank's window, by a copy before `instruction`.
  bool squeeze(const Instruction& instruction, Bank bank);

  /// The registers in use once the last copy has run.
  [[nodiscard]] const RegisterMask& busy_after_copy() const { return packing_.busy_before(); }

private:
  using ItemId = ir::Id<struct ItemTag>;

  /// What an item stands for: the home of some parts, or an operand's own copy, or neither.
  struct ItemRole {
    SubrangeSpan home;
    unsigned copied_operand = ir::kNoOperand;
  };
  struct OperandPlace {
    ItemId item;
    unsigned byte = 0;
  };
  struct ResultPlace {
    const Instruction* instruction;
    unsigned result;
    ItemId item;
  };

  void count(Path path);
  template <class Describe> bool solve(Bank bank, Describe describe);
  void clear(Bank bank);
  ItemId add_item(const PackingItem& item, const ItemRole& role);
  ItemId add_home(const SubrangeSpan& span, Shape shape);
  void add_bystanders();
  void add_result(const Instruction& instruction, unsigned result);
  void add_bystander(SubrangeId part);
  void add_results(const Instruction& instruction, Location over_sources);
  bool solve_locally(const Instruction& instruction, Bank bank, Location over_sources);
  void add_operands(const Instruction& instruction, bool plainly);
  void describe_operand(const Instruction& instruction, unsigned operand, bool plainly);
  [[nodiscard]] OperandPlace share_item(const Instruction& instruction, unsigned operand,
                                        bool plainly);
  [[nodiscard]] OperandPlace claim_home(const Instruction& instruction, unsigned operand);
  [[nodiscard]] ItemId add_copy(const Instruction& instruction, unsigned operand);
  void record_copy(const Instruction& instruction, unsigned operand, Location to,
                   const Occupancy& filled);
  void record_copies(const Instruction& instruction);
  void move_homes(const Instruction* before, Assignment::Purpose purpose);
  void define_results();

  [[nodiscard]] PackingItem& item(ItemId id) { return packing_.items()[id.index]; }

  AssignContext& context_;
  Bank bank_ = Bank::scalar;
  Packing packing_;
  std::vector<ItemRole> roles_; ///< Per item.
  std::vector<OperandPlace> operand_places_;
  std::vector<ResultPlace> result_places_;
  /// Per part: the item that is its home, or `kDying` for a part that needs none.
  std::vector<ItemId> item_of_part_;
  std::vector<SubrangeId> marked_;
  std::vector<Assignment::Displaced> arrivals_;
  std::vector<SourcePiece> sources_;

  static constexpr ItemId kDying{ItemId::kNone - 1};
};

} // namespace regproof::alloc
