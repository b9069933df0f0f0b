#pragma once

#include "alloc/coalesce/cheap_values.h"
#include "alloc/coalesce/hoist.h"
#include "alloc/fresh_labels.h"

#include <optional>
#include <vector>

// Copy propagation and dead-lane elimination on SSA. `ValueNumbers` finds the original of each
// value, a worklist marks the dwords that something which stays will read, and one walk writes the
// program again. The result is in SSA, and every read gets the defined bytes that it got before.
// This stands for the parts of LLVM's `RegisterCoalescer` that edit instructions;
// `docs/allocator.md` pairs them.
namespace regproof::alloc {

/// The half of the coalescer that changes the program, before any spilling. It reads originals in
/// place of copies, drops dead copies and dead lanes, hoists, recomputes the cheap values that it
/// is told to, and reads a vector's lane in place of the value that went into it.
class Rewriter {
public:
  struct Choices {
    bool hoists = true;
    std::vector<uint32_t> recomputed; ///< Sorted indices into `Program::all_operands`.
  };

  /// Throws `InvalidInput` if a block cannot be reached.
  void run(const Program& in, const Choices& choices, Program& out, PathCounters& paths);

  /// The most pressure that hoisting has added at any point.
  [[nodiscard]] ir::RegisterCounts hoisted() const { return hoister_.added_pressure(); }
  [[nodiscard]] std::span<const CheapValues::Move> cheap_moves() const { return cheap_.moves(); }

private:
  struct Use {
    uint32_t dwords = 0; ///< Bit k: dword k is read by something that stays.
    /// After `create`, the value is read as these bytes of `vector`.
    ValueId vector;
    uint32_t create = 0;
    uint8_t offset = 0;
    bool is_moved = false; ///< A copy-like operation or a tied instruction reads it.
    bool is_hoisted = false;
  };

  /// An instruction that is hoisted, or that is cloned for a phi, goes before another.
  struct Early {
    uint32_t before;
    uint32_t instruction;
    ValueId clone;
    auto operator<=>(const Early&) const = default;
  };

  void find_live_dwords();
  void mark(const Operand& read);
  void mark(ValueId value, uint32_t touched);
  void mark_operands(const Instruction& instruction);
  void mark_sources(ValueId value);
  template <class Visit>
  void for_each_run(const Result& result, unsigned first, unsigned size, const Operand& source,
                    Visit visit) const;
  [[nodiscard]] bool is_kept(const Result& result) const;
  [[nodiscard]] bool is_kept(const Instruction& instruction) const;

  void hoist();
  void clone_for_phis();
  void count(Path path, const Instruction& at, const ir::Access& subject) const;
  ValueId add_value_like(ValueId value);
  void share_lanes();

  void emit_plain(const Instruction& instruction);
  void emit(const Instruction& instruction);
  void emit_early(const Early& early);
  void emit_phi(const Instruction& phi);
  void emit_copy_like(const Instruction& instruction);
  [[nodiscard]] Operand source_of(const Instruction& instruction, unsigned operand);
  [[nodiscard]] Operand in_lane(Operand read, const Instruction& reader);

  const Program* in_ = nullptr;
  Program* out_ = nullptr;
  PathCounters* paths_ = nullptr;
  Layout layout_;
  ValueNumbers numbers_;
  CheapValues cheap_;
  Hoister hoister_;
  std::optional<FreshLabels> labels_;
  std::vector<Use> uses_; ///< Per value.
  std::vector<ValueId> work_;
  std::vector<Early> early_;
  BlockId block_;
  std::vector<Operand> sources_; ///< Of the instruction being emitted.
};

} // namespace regproof::alloc
