#pragma once

#include "fuzz/formats/rp/constraints.h"

#include <optional>

namespace regproof::fuzz {

/// How much a program asks of the register files, in dwords.
struct ProgramShape {
  ir::RegisterCounts pressure; ///< What it keeps alive.
  ir::RegisterCounts room;     ///< What one instruction reads at most, and writes at most.
  ir::RegisterCounts shelf;    ///< What it keeps alive besides, for long.
  bool has_limits = true;
};

/// Values whose definitions dominate the end of the code so far, and that still wait for their last
/// use. It is never much larger than the pressure, which keeps generation linear.
using Scope = std::vector<ir::ValueId>;

/// Values that dominate all code still to come. They are out of scope, so any number costs no time.
struct Shelf {
  Scope values;
  ir::RegisterCounts dwords;
};

/// What an operand of a copy-like operation must be.
struct Wanted {
  ir::Value type;
  bool defined = false; ///< No byte of it may stem from `undef`.
};

/// Appends instructions to a draft, and keeps track of what they may read.
class Builder {
public:
  FeatureDice dice;
  Draft draft;
  ProgramShape shape;
  Scope scope;
  Shelf shelf;
  ir::ValueId focus; ///< What the instructions that are being drawn should rather read, if any.
  std::vector<std::pair<ir::Value, ir::Operand>> constants; ///< Those that have been made values.
  std::vector<uint32_t> edge_counts; ///< Scratch for `Join`, by value. All are 0 between its calls.
  Sketch sketch;                     ///< The instruction that is being put together.
  ir::BlockId block;
  bool per_lane = false;        ///< Whether vector values may be touched here.
  unsigned divergent_depth = 0; ///< Divergent ifs and loops around this point.

  /// Call after clearing or loading the draft. Every value there counts as defined.
  void start();

  [[nodiscard]] const ir::Target& target() const { return draft.pool.header.target; }
  [[nodiscard]] const ir::Value& type(ir::ValueId value) const { return draft.pool[value]; }
  [[nodiscard]] ir::Value mask_type() const {
    return type_of(ir::Bank::scalar, target().mask_bytes());
  }
  /// Instructions in the draft.
  [[nodiscard]] uint32_t size() const {
    return static_cast<uint32_t>(draft.pool.instructions.size());
  }

  /// Dwords that may be added to the scope before the bank's pressure is reached.
  [[nodiscard]] int slack(ir::Bank bank) const;
  [[nodiscard]] unsigned room(ir::Bank bank) const {
    return bank == ir::Bank::scalar ? shape.room.sgprs : shape.room.vgprs;
  }

  /// A value is tainted if it may depend on `undef`. Control flow never depends on one that is.
  [[nodiscard]] bool is_tainted(ir::ValueId value) const { return tainted_[value.index] != 0; }
  [[nodiscard]] bool is_tainted(const ir::Operand& operand) const {
    return operand.is_undef() || (operand.value && is_tainted(operand.value));
  }
  void taint(ir::ValueId value) { tainted_[value.index] = 1; }

  /// One that may be touched here.
  ir::Bank random_bank();
  ir::Value random_type(ir::Bank bank, unsigned max_dwords);
  ir::Operand random_constant(ir::Value type);

  /// A random value of `values`, or the focus, that `accepts` takes, if there is one.
  template <class Accepts> ir::ValueId find(const Scope& values, Accepts accepts) {
    if (focus && accepts(focus) && dice.percent(60)) {
      return focus;
    }
    const size_t count = values.size();
    for (size_t tried = 0, at = dice.below(count); tried < count; ++tried, ++at) {
      const ir::ValueId value = values[at < count ? at : at - count];
      if (accepts(value)) {
        return value;
      }
    }
    return focus && accepts(focus) ? focus : ir::ValueId();
  }
  ir::ValueId find_in_bank(ir::Bank bank, unsigned min_size = 1);
  /// A value of `values`, or a range of one, that a copy can turn into what is wanted.
  std::optional<ir::Operand> find_source(const Scope& values, Wanted wanted);

  [[nodiscard]] ir::Operand whole(ir::ValueId value) const {
    return draft.pool.whole<ir::Operand>(value);
  }
  /// `size` bytes of the value, from anywhere that its bank allows.
  ir::Operand range(ir::ValueId value, unsigned size, ir::Bank reader);
  /// The value or a range of it, of at most `max_dwords`.
  ir::Operand read(ir::ValueId value, unsigned max_dwords);
  template <class Kind> [[nodiscard]] Kind exec() const {
    return ir::bare<Kind>(ir::kExec, target().mask_bytes());
  }

  /// Makes the read just added the value's last, if the pressure calls for it.
  bool maybe_retire(ir::ValueId value);
  void retire(ir::ValueId value) { std::erase(scope, value); }

  void begin_opaque(std::string_view name);
  ir::ValueId add_value(ir::Value type);
  /// Adds a result to the sketch, which is not put in scope.
  ir::ValueId add_result(ir::Value type);
  /// Puts a result in scope, unless it is to be dead.
  void keep(ir::ValueId value);
  ConstraintMaker constrainer() { return {dice, draft, sketch, shape.room}; }
  /// Appends the sketch to the block, and passes taint from its operands to its results.
  uint32_t emit();
  /// Constrains and emits the sketch, and keeps all its results.
  void emit_and_keep();

private:
  std::vector<uint8_t> tainted_;
};

/// Each of these emits at least one instruction and at most five.
void emit_code(Builder& builder);
void emit_opaque(Builder& builder);
/// These return false if they found nothing to emit.
bool emit_copy_like(Builder& builder);
bool emit_idiom(Builder& builder);
bool emit_arithmetic(Builder& builder);

struct Pattern {
  Feature feature;
  bool (*emit)(Builder&);
};
/// Gives each the chance of its feature, until one has been emitted.
bool emit_one_of(Builder& builder, std::span<const Pattern> patterns);

/// For a point that dominates all later code. Returns whether it has emitted an instruction.
bool tend_shelf(Builder& builder);
/// Gives what is on the shelf its last use, or else puts it in scope.
void empty_shelf(Builder& builder);

/// Defines the program's arguments.
void emit_start(Builder& builder);
/// One instruction that is the last use of at least `count` values, as far as there is room.
void emit_sink(Builder& builder, unsigned count);
/// A `bool` or a lane mask that does not depend on `undef`. It may be an old one.
ir::ValueId emit_condition(Builder& builder, ir::Value type);

} // namespace regproof::fuzz
