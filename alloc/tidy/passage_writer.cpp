#include "alloc/tidy/passage_writer.h"

#include <tuple>

namespace regproof::alloc {
namespace {

Result as_result(const Operand& operand) {
  Result result;
  static_cast<ir::Access&>(result) = operand;
  return result;
}

} // namespace

void PassageWriter::reset(Program& assigned) {
  program_ = &assigned;
  passages_ = 0;
  relocations_.clear();
  insertions_.clear();
  is_dissolved_.assign(assigned.instructions.size(), false);
  added_.clear();
  added_.add_block(0);
}

void PassageWriter::add_instruction(Opcode opcode, uint32_t before) {
  insertions_.push_back({before, passages_, static_cast<uint32_t>(added_.instructions.size())});
  added_.add_instruction(opcode);
}

Operand PassageWriter::located(AtomId id, unsigned reg) const {
  Operand operand = origin_->names[id.index];
  operand.bytes = {operand.bytes.offset, kDwordBytes};
  operand.at = ir::vgpr(reg);
  return operand;
}

/// A block with one predecessor may follow a divergent branch, and so takes a copy and no phis.
void PassageWriter::write_top(const PassageOrigin::Top& top) {
  const Routes& routes = *routes_;
  const auto edges = passage_->edges_into(top.cell);
  bool has_copy = false;
  for (AtomId id(0); id.index < passage_->atoms.size(); ++id.index) {
    const Passage::Atom& atom = passage_->atoms[id.index];
    const bool is_phi = has(atom.birth, top.cell);
    for (unsigned k = 0; k < routes[id].count; ++k) {
      const unsigned reg = routes[id].registers[k];
      const Cells cells = routes[id].cells[k];
      if (!has(cells, top.cell) || (!is_phi && std::ranges::all_of(edges, [&](Passage::Edge edge) {
            return has(cells, edge.from);
          }))) {
        continue;
      }
      if (edges.size() > 1) {
        add_instruction(Opcode::phi, (*program_)[top.block].first_instruction);
      } else if (!std::exchange(has_copy, true)) {
        add_instruction(Opcode::copy, origin_->before[top.cell]);
      }
      added_.add_result(as_result(located(id, reg)));
      for (size_t i = 0; i < edges.size(); ++i) {
        const AtomId source = is_phi ? atom.sources[i] : id;
        added_.add_operand(!source ? origin_->foreign_sources[id.index][i]
                           : has(routes[source].in(reg), edges[i].from)
                               ? located(source, reg)
                               : located(source, routes[source].register_at(edges[i].from)));
      }
    }
  }
}

void PassageWriter::write_gap(unsigned cell) {
  const Routes& routes = *routes_;
  bool has_copy = false;
  for (AtomId id(0); id.index < passage_->atoms.size(); ++id.index) {
    const Route& route = routes[id];
    for (unsigned k = 0; k < route.count; ++k) {
      if (has(route.cells[k] & ~(route.cells[k] << 1) & ~passage_->atoms[id.index].birth, cell)) {
        if (!std::exchange(has_copy, true)) {
          add_instruction(Opcode::copy, origin_->before[cell]);
        }
        added_.add_result(as_result(located(id, route.registers[k])));
        added_.add_operand(located(id, route.register_at(cell - 1)));
      }
    }
  }
}

void PassageWriter::add(const Passage& passage, const PassageOrigin& origin, const Routes& routes) {
  passage_ = &passage;
  origin_ = &origin;
  routes_ = &routes;
  ++passages_;
  for (const PassageOrigin::Site& site : origin_->sites) {
    relocations_.emplace_back(site.at,
                              ir::vgpr(site.lane ? passage_->lanes[site.lane.index].reg
                                                 : routes[site.atom].register_at(site.cell)));
  }
  for (const uint32_t index : origin_->dissolved) {
    is_dissolved_[index] = true;
  }
  for (const PassageOrigin::Top& top : origin_->inner_tops) {
    write_top(top);
  }
  for_each_cell(passage_->gaps, [this](unsigned cell) { write_gap(cell); });
  std::optional<uint32_t> started;
  for (PassageOrigin::Remnant remnant : origin_->remnants) {
    if (std::exchange(started, remnant.instruction) != remnant.instruction) {
      add_instruction(Opcode::copy, remnant.instruction);
    }
    if (remnant.atom) {
      remnant.result.at = ir::vgpr(routes[remnant.atom].register_at(remnant.cell));
    }
    added_.add_result(remnant.result);
    added_.add_operand(remnant.operand);
  }
}

void PassageWriter::finish() {
  if (passages_ == 0) {
    return;
  }
  Program& program = *program_;
  for (const auto& [at, to] : relocations_) {
    *at = to;
  }
  std::ranges::sort(insertions_, {}, [this](const Insertion& insertion) {
    return std::tuple(insertion.before, added_.instructions[insertion.added].opcode != Opcode::phi,
                      ~insertion.passage, insertion.added);
  });
  rebuilt_.start_from(program);
  auto next = insertions_.begin();
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    add_twin_block(rebuilt_, program[block]);
    for (const Instruction& instruction : program.body(block)) {
      const uint32_t index = program.index_of(instruction);
      for (; next != insertions_.end() && next->before == index; ++next) {
        rebuilt_.add_clone(added_, added_.instructions[next->added]);
      }
      if (!is_dissolved_[index]) {
        rebuilt_.add_clone(program, instruction);
      }
    }
  }
  rebuilt_.link();
  unsigned& used = rebuilt_.header.usage.value().registers.vgprs;
  for (const Result& result : rebuilt_.all_results) {
    if (AssignedProgram::is_vector(result)) {
      used = std::max(used, dwords_for(result.at.byte() + result.size()));
    }
  }
  std::swap(program, rebuilt_);
}

} // namespace regproof::alloc
