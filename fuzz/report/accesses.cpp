#include "fuzz/report/accesses.h"

#include "alloc/ir/text.h"
#include "alloc/pieces.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

Shelf shelf_of(ir::Location at) {
  switch (at.space()) {
  case ir::Space::sgpr:
    return at < ir::kVcc ? Shelf::sgprs : Shelf::named;
  case ir::Space::agpr:
    return Shelf::agprs;
  case ir::Space::slot:
    return Shelf::slots;
  case ir::Space::lane:
    return Shelf::lanes;
  default:
    return Shelf::vgprs;
  }
}

ir::Space space_of(Shelf shelf) {
  using enum ir::Space;
  constexpr std::array kSpaces{sgpr, sgpr, none, vgpr, agpr, none, lane, slot};
  return kSpaces.at(static_cast<size_t>(shelf));
}

bool is_plain_move(ir::Opcode opcode) {
  using enum ir::Opcode;
  return opcode == s_mov || opcode == v_mov || opcode == v_swap || opcode == v_readlane ||
         opcode == v_writelane || opcode == scratch_load || opcode == scratch_store;
}

} // namespace

StorageByte::StorageByte(ir::Location at)
    : bits_(static_cast<uint64_t>(shelf_of(at)) << kShelfShift | at.byte()) {}

StorageByte::StorageByte(const ir::Program& program, ir::ValueId value, unsigned offset)
    : bits_(static_cast<uint64_t>(program[value].bank == ir::Bank::scalar ? Shelf::scalar_values
                                                                          : Shelf::vector_values)
                << kShelfShift |
            (uint64_t{value.index} * ir::kMaxValueBytes + offset)) {}

std::string StorageByte::name(const ir::Program& program) const {
  if (is_value()) {
    return fmt::format("%{}", program.values[number() / ir::kMaxValueBytes].label);
  }
  return ir::print_location({space_of(shelf()), static_cast<uint32_t>(dword().number())},
                            ir::kDwordBytes);
}

std::optional<Span> span_of(const ir::Program& program, const ir::Operand& operand) {
  return operand.is_storage() ? span_of(program, static_cast<const ir::Access&>(operand))
                              : std::nullopt;
}

std::optional<Span> span_of(const ir::Program& program, const ir::Access& access) {
  if (ir::is_exec(access.at) || (!access.at && !access.value)) {
    return std::nullopt;
  }
  return Span{access.at ? StorageByte(access.at)
                        : StorageByte(program, access.value, access.bytes.offset),
              access.size(), ir::graph_of(access.bank), access.value};
}

Accesses accesses_of(const ir::Program& program, const ir::Instruction& instruction) {
  Accesses accesses;
  const auto results = program.results(instruction);
  const auto operands = program.operands(instruction);
  for (const ir::Result& result : results) {
    if (const std::optional<Span> span = span_of(program, result)) {
      accesses.writes.push_back(*span);
    }
  }
  const auto add_piece = [&](const alloc::Piece& piece) {
    const std::optional<Span> from = span_of(program, operands[piece.operand]);
    const std::optional<Span> to = span_of(program, results[piece.result]);
    if (from && to) {
      accesses.transfers.push_back(
          {from->piece(piece.operand_byte, piece.size), to->piece(piece.result_byte, piece.size)});
    } else if (from) {
      accesses.reads.push_back(from->piece(piece.operand_byte, piece.size));
    }
  };
  if (ir::is_copy_like(instruction.opcode)) {
    alloc::for_each_piece(program, instruction, add_piece);
  } else if (is_plain_move(instruction.opcode)) {
    add_piece({.size = results[0].size()});
  } else if (instruction.opcode == ir::Opcode::v_pk_mov) {
    add_piece({.size = ir::kDwordBytes});
    add_piece({.result_byte = ir::kDwordBytes, .operand = 1, .size = ir::kDwordBytes});
  } else {
    for (const ir::Operand& operand : operands) {
      if (const std::optional<Span> span = span_of(program, operand)) {
        accesses.reads.push_back(*span);
      }
    }
  }
  if (instruction.opcode == ir::Opcode::v_swap && !accesses.transfers.empty()) {
    const Transfer forth = accesses.transfers.front();
    accesses.transfers.push_back({forth.to, forth.from});
    accesses.writes.push_back(forth.from);
  }
  return accesses;
}

} // namespace regproof::fuzz
