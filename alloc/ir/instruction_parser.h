#pragma once

#include "alloc/ir/label_map.h"
#include "alloc/ir/spelling.h"

#include <deque>

namespace regproof::ir {

/// A mention of a block, which may be defined further down.
struct BlockReference {
  uint32_t label = 0;
  SourcePosition where;
};

/// Appends the instructions of a `.rp` file to a program, one line at a time.
class InstructionParser {
public:
  InstructionParser(Program& program, size_t text_size) : program_(program), values_(text_size) {}

  void parse(const Cursor& line);
  /// Completes the operands that were read before their value's type.
  void finish();
  /// The block named by each phi operand, in the order of the text.
  [[nodiscard]] std::span<const BlockReference> phi_sources() const { return phi_sources_; }

private:
  /// A location as it was written for an operand whose size was still unknown.
  struct LateLocation {
    uint32_t operand;
    unsigned size;
    SourcePosition where;
  };
  struct EarlyUse {
    uint32_t operand;
    SourcePosition where;
  };

  Instruction& instruction() { return program_.instructions.back(); }

  void check_count(unsigned count, Opcode opcode, std::string_view what) const;
  void parse_opcode();
  void parse_result();
  void parse_operand();
  void parse_constant(Operand& operand);
  void parse_value(Access& access);
  void parse_bare(Access& access);
  void declare(Value& value);
  Location parse_place(const Access& of, uint32_t operand);
  template <class Visit> void parse_braces(Visit parse_constraint);
  bool accept_placement(Placement& placement, const Access& of, uint32_t operand);
  void parse_preference(Access& access, uint8_t* prefer_operand);
  void parse_attribute();
  void parse_form();
  bool accept_key(std::string_view key);
  uint8_t operand_index();
  NameId intern(std::string_view name);
  void complete(Access& access, SourcePosition where) const;

  Program& program_;
  Cursor line_;
  LabelMap<ValueId> values_; ///< A value has size 0 until its type has been seen.
  std::unordered_map<std::string_view, NameId> names_;
  std::deque<std::string> quoted_names_; ///< Owns the keys of `names_` that are not in the text.
  std::string name_buffer_;
  std::vector<Placement> placements_;
  std::vector<EarlyUse> early_uses_;
  std::vector<LateLocation> late_locations_;
  std::vector<BlockReference> phi_sources_;
};

} // namespace regproof::ir
