#include "verifier/aco/allocation.h"

#include "verifier/aco/constraints.h"
#include "verifier/aco/translator.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::aco {
namespace {

using ir::Opcode;

class AllocationImporter {
public:
  AllocationImporter(const Listings& listings, std::span<const ir::StableId> origins,
                     std::span<const Encoding> encodings, ir::Program& output)
      : after_(listings.after), input_(listings.input), origins_(origins), encodings_(encodings),
        output_(output), translator_(after_, output_), names_(output_) {}

  void run() {
    translator_.reserve();
    for (size_t i = 0; i < after_.blocks.size(); ++i) {
      ir::Block& block = output_[output_.add_block(input_.blocks[i].label)];
      block.linear = input_.blocks[i].linear;
      block.logical = input_.blocks[i].logical;
      for (uint32_t line = after_.blocks[i].first_line; line < after_.blocks[i].end_line; ++line) {
        add(after_.blocks[i], line);
      }
    }
    output_.link();
  }

private:
  void add(const ListedBlock& block, uint32_t index) {
    const Line& line = after_.lines[index];
    ir::Instruction like;
    like.id = origins_[index];
    like.opcode = meaning_of(after_, line);
    if (like.id) {
      const ir::Instruction& original = input_.instructions[like.id.index];
      like.name = original.name;
      like.opcode = original.opcode == Opcode::opaque ? Opcode::opaque : like.opcode;
    } else if (line.opcode->has(kMove)) {
      like.opcode = Opcode::copy;
      like.name = names_[line.name];
    }
    if (like.opcode == Opcode::opaque && !like.name) {
      like.name = names_[line.name];
    }
    std::span<const Item> items = after_.operands(line);
    if (!encodings_.empty() && encodings_.front().line == index) {
      const Encoding& encoding = encodings_.front();
      like.chosen_form = encoding.form;
      items = encoding.operands.empty() ? items : encoding.operands;
      encodings_ = encodings_.subspan(1);
    }
    const ir::Instruction& instruction = translator_.add(block, line, like, items);
    if (like.opcode == Opcode::opaque && like.id) {
      match_originals(input_, line, items, instruction, output_);
    }
  }

  const Listing& after_;
  const ir::Program& input_;
  std::span<const ir::StableId> origins_;
  std::span<const Encoding> encodings_; ///< Of the lines still to come.
  ir::Program& output_;
  Translator translator_;
  Names names_;
};

} // namespace

void match_originals(const ir::Program& input, const Line& line, std::span<const Item> items,
                     const ir::Instruction& instruction, ir::Program& output) {
  const auto originals = input.operands(input.instructions[instruction.id.index]);
  for (size_t i = 0; i < std::min(items.size(), originals.size()); ++i) {
    const Item& item = items[i];
    ir::Operand& operand = output.operands(instruction)[i];
    if (operand.is_constant() && originals[i].is_constant()) {
      operand =
          resized_constant(line, item, operand.constant, originals[i].size(), originals[i].bank);
    } else if (item.temporary && !operand.value && originals[i].bank == ir::Bank::linear &&
               operand.bank == ir::Bank::vector) {
      operand.bank = ir::Bank::linear;
    }
  }
}

ir::Usage usage_of(const Listing& after, const Temporaries& temporaries) {
  ir::RegisterCounts used;
  for (const Line& line : after.lines) {
    for (const Item& item : after.results_and_operands(line)) {
      if (item.temporary && !item.at) {
        throw ir::InputError(line.position, fmt::format("%{} has no register after allocation",
                                                        temporaries[item.temporary].label));
      }
      const unsigned end = std::min(ir::dwords_for(item.at.byte() + item.size), ir::kMaxVgprs);
      if (item.at.space() == ir::Space::vgpr) {
        used.vgprs = std::max(used.vgprs, end);
      } else if (item.at && item.at < ir::kVcc) {
        used.sgprs = std::max(used.sgprs, std::min(end, ir::kVcc.dword()));
      }
    }
  }
  return {.registers = used};
}

ir::Program import_allocation(const Listings& listings, const Temporaries& temporaries,
                              std::span<const ir::StableId> origins,
                              std::span<const Encoding> encodings) {
  ir::Program output;
  output.start_from(listings.input);
  output.header.stage = ir::Stage::assigned;
  output.values.insert(output.values.end(), temporaries.all().begin() + std::ssize(output.values),
                       temporaries.all().end());
  AllocationImporter(listings, origins, encodings, output).run();
  return output;
}

} // namespace regproof::verifier::aco
