#pragma once

#include "verifier/wave/input_facts.h"
#include "verifier/wave/register_files.h"

namespace regproof::verifier::wave {

/// Executes single instructions of an input or an output. Where an instruction has an `original` in
/// the input, that gives the sizes, banks and constraints, and the instruction only the places.
class Executor {
public:
  RegisterFiles files;
  /// The lanes that vector instructions write.
  LaneSet active = 0;

  bool load(const ir::Program& input, const ir::Program& program);
  /// The two sides of one path share `path_seed`, and differ in `junk_seed`.
  void start(uint64_t path_seed, uint64_t junk_seed, uint64_t exec);

  void copy(const ir::Instruction& instruction);
  void machine(const ir::Instruction& instruction);
  void pure(const ir::Instruction& instruction, const Pure& pure);
  /// The phis of `to` that follow `graph`, as one parallel copy.
  void phis(ir::BlockId from, ir::BlockId to, ir::Graph graph);

  /// Also destroys what the instruction destroys before it has read everything.
  void read_operands(const ir::Instruction& instruction, const ir::Instruction& original,
                     Values& into);
  void write_results(const ir::Instruction& instruction, const ir::Instruction& original,
                     const Values& from);

  [[nodiscard]] LaneSet lanes_of(ir::Bank bank) const {
    return bank == ir::Bank::vector ? active : kAllLanes;
  }

private:
  [[nodiscard]] const ir::Placement& placement(const ir::Instruction& instruction,
                                               const ir::Instruction& original,
                                               unsigned result) const;
  void destroy_result(const ir::Instruction& instruction, const ir::Instruction& original,
                      unsigned index);
  void destroy_groups(ir::Location at, unsigned size, unsigned granule, ir::Bank bank);

  const ir::Program* input_ = nullptr;
  const ir::Program* program_ = nullptr;
  bool has_places_ = false;
  uint32_t salt_ = 0;
  Values operands_;
  Values results_;
};

} // namespace regproof::verifier::wave
