#include "verifier/aco/import.h"

#include "alloc/ir/text.h"
#include "verifier/aco/translator.h"
#include "verifier/aco/wave_size.h"

#include <fmt/core.h>

namespace regproof::verifier::aco {
namespace {

class Importer {
public:
  Importer(const Listing& listing, Purpose purpose, ir::Program& program, Remarks& remarks)
      : listing_(listing), purpose_(purpose), program_(program), remarks_(remarks),
        translator_(listing, program), names_(program) {}

  void run() {
    translator_.reserve();
    for (const ListedBlock& block : listing_.blocks) {
      program_.add_block(static_cast<uint32_t>(program_.blocks.size()));
      for (uint32_t line = block.first_line; line < block.end_line; ++line) {
        add(block, listing_.lines[line]);
      }
    }
    connect(ir::Graph::linear);
    connect(ir::Graph::logical);
    for (ir::Block& block : program_.blocks) {
      order_successors(block);
    }
    program_.link();
  }

private:
  void add(const ListedBlock& block, const Line& line) {
    check_operands(line);
    if (purpose_ == Purpose::judge) {
      check_target(line);
    }
    ir::Instruction like;
    like.id = ir::StableId(static_cast<uint32_t>(program_.instructions.size()));
    like.opcode = meaning_of(listing_, line);
    if (like.opcode == ir::Opcode::opaque || line.kind() == Kind::named_copy) {
      like.name = names_[line.name];
    }
    translator_.add(block, line, like, listing_.operands(line));
    if (like.opcode == ir::Opcode::opaque) {
      constrain(listing_, line, purpose_, program_, names_);
    }
  }

  void check_operands(const Line& line) const {
    if (line.result_count > ir::kMaxResults ||
        (line.operand_count > ir::kMaxOperands && !is_phi(line.kind()))) {
      throw ir::InputError(line.position,
                           fmt::format("an instruction has at most {} definitions and {} operands",
                                       ir::kMaxResults, ir::kMaxOperands));
    }
    for (const Item& item : listing_.operands(line)) {
      if (item.temporary && program_[item.temporary].size == 0) {
        throw ir::InputError(line.position,
                             fmt::format("%{} is never defined", program_[item.temporary].label));
      }
      if (item.what == Item::What::bare_register && is_allocatable(item.at)) {
        remarks_.add_unjudged(
            line.position,
            fmt::format(
                "{} is read by name, so what it holds is not followed",
                ir::print_location(item.at, std::max<unsigned>(item.size, ir::kDwordBytes))));
      }
    }
  }

  /// The rules of one chip say nothing of the code for another.
  void check_target(const Line& line) const {
    const ir::Target& target = program_.header.target;
    const auto refuse = [&](std::string_view what) {
      throw ir::InputError(line.position, fmt::format("{} has no {}: is the dump of another chip?",
                                                      target.info().name, what));
    };
    if (target.generation < line.opcode->since || target.generation > line.opcode->last) {
      refuse(line.name);
    }
    // Before gfx10, the addresses after a linear one are copied into it.
    const auto operands = listing_.operands(line);
    if (line.kind() == Kind::image && target.generation < ir::Generation::gfx10 &&
        operands.size() > kFirstAddress && operands[kFirstAddress].bank != ir::Bank::linear) {
      for (size_t i = kFirstAddress + 1; i < operands.size(); ++i) {
        if (operands[i].bank != ir::Bank::scalar && !operands[i - 1].joins_next) {
          refuse("image instruction with separate addresses");
        }
      }
    }
  }

  static bool is_allocatable(ir::Location at) {
    return at.space() == ir::Space::vgpr || at < ir::kVcc + 2 * ir::kDwordBytes || at == ir::kM0 ||
           at == ir::kScc;
  }

  void connect(ir::Graph graph) {
    for (uint32_t to = 0; to < listing_.blocks.size(); ++to) {
      for (const ir::BlockId from : listing_.blocks[to].predecessors(graph)) {
        ir::Block& block = program_[from];
        ir::Successors& successors = graph == ir::Graph::linear ? block.linear : block.logical;
        if (successors.size() == 2) {
          throw ir::InputError(listing_.blocks[to].position,
                               fmt::format("BB{} has more than two successors", from.index));
        }
        successors.add(ir::BlockId(to));
      }
    }
  }

  /// ACO takes a branch to its second successor unless it prints another; the IR goes to the first
  /// one on a condition that is not zero.
  void order_successors(ir::Block& block) const {
    if (block.linear.size() != 2) {
      return;
    }
    const Line& branch = listing_.lines[block.end_instruction() - 1];
    const bool uniform = block.logical == block.linear;
    auto& successors = block.linear.blocks;
    const bool takes_first = branch.target == successors[0];
    if (takes_first == (branch.kind() == Kind::branch_if_zero)) {
      std::swap(successors[0], successors[1]);
    }
    if (uniform) {
      block.logical = block.linear;
    }
  }

  const Listing& listing_;
  Purpose purpose_;
  ir::Program& program_;
  Remarks& remarks_;
  Translator translator_;
  Names names_;
};

} // namespace

ir::Program import_input(const Listing& listing, std::span<const ir::Value> temporaries,
                         ir::Target target, Purpose purpose, Remarks& remarks) {
  ir::Program program;
  program.header.target = target;
  program.values.assign(temporaries.begin(), temporaries.end());
  check_wave_size(listing, target, remarks);
  Importer(listing, purpose, program, remarks).run();
  return program;
}

} // namespace regproof::verifier::aco
