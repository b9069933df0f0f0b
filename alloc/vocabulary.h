#pragma once

#include "alloc/ir/program.h"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

// What every pass of the allocator uses.
namespace regproof::alloc {

using ir::Bank;
using ir::BlockId;
using ir::dwords_for;
using ir::Graph;
using ir::Instruction;
using ir::kDwordBytes;
using ir::Location;
using ir::Opcode;
using ir::Operand;
using ir::Program;
using ir::Result;
using ir::ValueId;

constexpr std::array kBanks{Bank::scalar, Bank::vector, Bank::linear};
constexpr std::array kGraphs{Graph::linear, Graph::logical};

/// An array indexed by an enumeration.
template <class Key, class Element, size_t kSize> struct EnumArray {
  std::array<Element, kSize> elements{};

  Element& operator[](Key key) { return elements[static_cast<size_t>(key)]; }
  const Element& operator[](Key key) const { return elements[static_cast<size_t>(key)]; }
};
template <class Element> using PerBank = EnumArray<Bank, Element, kBanks.size()>;
template <class Element> using PerGraph = EnumArray<Graph, Element, kGraphs.size()>;

constexpr unsigned round_up(unsigned count, unsigned multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// The lowest `count` bits, for a count up to 32.
constexpr uint32_t low_bits(unsigned count) {
  return static_cast<uint32_t>((uint64_t{1} << count) - 1);
}

template <class Visit> void for_each_bit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(static_cast<unsigned>(std::countr_zero(bits)));
  }
}

/// The phis at the top of a block.
inline std::span<const Instruction> phis_of(const Program& program, BlockId block) {
  const auto body = program.body(block);
  size_t count = 0;
  while (body[count].opcode == Opcode::phi) {
    ++count;
  }
  return body.first(count);
}

inline Graph graph_of_phi(const Program& program, const Instruction& phi) {
  return ir::graph_of(program.results(phi)[0].bank);
}

inline bool is_in_graph(const Program& program, BlockId block, Graph graph) {
  return graph == Graph::linear || program.is_logical(block);
}

/// Copy-like operations that read their operands wherever they lie, in pieces if need be.
constexpr bool moves_bytes(Opcode opcode) {
  return opcode >= Opcode::phi && opcode <= Opcode::insert;
}

/// Bytes `[first, first + size)` of an `Operand` or a `Result`, for use in another instruction.
template <class Kind> Kind slice(const Kind& whole, unsigned first, unsigned size) {
  Kind part = whole;
  part.bytes = {whole.value ? whole.bytes.offset + first : 0, size};
  part.at = whole.at ? whole.at + first : Location();
  if constexpr (std::is_same_v<Kind, Operand>) {
    if (whole.is_constant()) {
      part.constant = ir::constant_operand(whole.constant >> (8 * first), size).constant;
    }
  } else {
    part.prefer_operand = ir::kNoOperand;
  }
  return part;
}

/// Starts the next block of `out` as a twin of `block`, with the same successors.
inline void add_twin_block(Program& out, const ir::Block& block) {
  ir::Block& twin = out[out.add_block(block.label)];
  twin.linear = block.linear;
  twin.logical = block.logical;
}

/// Whether the instruction computes its one result from nothing but constants, wherever it stands.
inline bool is_cheap(const Program& program, const Instruction& instruction) {
  if (!(instruction.pure || moves_bytes(instruction.opcode)) || instruction.opcode == Opcode::phi ||
      instruction.result_count != 1) {
    return false;
  }
  const Result& result = program.results(instruction)[0];
  return result.value && result.size() == program[result.value].size && !result.placement.fixed &&
         result.placement.tied == ir::kNoOperand &&
         std::ranges::all_of(program.operands(instruction), [](const Operand& operand) {
           return !operand.is_storage() && !operand.placement.in_register &&
                  !operand.placement.fixed;
         });
}

/// Appends a cheap instruction of `from` once more, to define `value`.
inline void add_recomputation(Program& out, const Program& from, const Instruction& cheap,
                              ValueId value) {
  Instruction& clone = out.add_clone(from, cheap);
  out.results(clone)[0].value = value;
  if (!cheap.pure) {
    clone.id = {};
  }
}

/// The instructions of a block before which a vector move may be put: `[first, last]`.
struct PerLaneCode {
  uint32_t first;
  uint32_t last;
};

/// For a block of the logical graph.
inline PerLaneCode per_lane_code(const Program& program, BlockId block) {
  const ir::Block& extent = program[block];
  PerLaneCode code{extent.first_instruction, extent.end_instruction() - 1};
  for (uint32_t at = extent.first_instruction; at < extent.end_instruction(); ++at) {
    const Opcode opcode = program.instructions[at].opcode;
    if (opcode == Opcode::phi || (opcode == Opcode::lanes_begin && block.index != 0)) {
      code.first = at + 1;
    } else if (opcode == Opcode::lanes_end) {
      code.last = at;
    }
  }
  return code;
}

/// The last instruction of the block before which a value of the graph can be defined.
inline uint32_t end_of_code(const Program& program, BlockId block, Graph graph) {
  return graph == Graph::logical ? per_lane_code(program, block).last
                                 : program[block].end_instruction() - 1;
}

/// A fault in the input that only analysis reveals. `Allocator` turns it into an `Outcome`.
struct InvalidInput : std::runtime_error {
  InvalidInput(const std::string& cause, uint32_t blamed)
      : std::runtime_error(cause), instruction(blamed) {}

  uint32_t instruction;
};

/// A valid input past a stated limit.
struct TooLarge : InvalidInput {
  using InvalidInput::InvalidInput;
};

} // namespace regproof::alloc
