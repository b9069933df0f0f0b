#include "verifier/aco/allocation.h"

#include "alloc/ir/text.h"
#include "verifier/aco/constraints.h"
#include "verifier/aco/encoding.h"
#include "verifier/aco/translator.h"

#include <fmt/core.h>

#include <utility>

namespace regproof::verifier::aco {
namespace {

using ir::Opcode;

class AllocationImporter {
public:
  AllocationImporter(const Listings& listings, std::span<const ir::StableId> origins,
                     Allocation& allocation, std::vector<Warning>& warnings)
      : listings_(listings), after_(listings.after), input_(listings.input), origins_(origins),
        output_(allocation.output), findings_(allocation.findings),
        translator_(after_, output_, warnings), names_(output_), homes_(output_.values.size()) {}

  void run() {
    output_.instructions.reserve(after_.lines.size());
    for (size_t i = 0; i < after_.blocks.size(); ++i) {
      ir::Block& block = output_[output_.add_block(input_.blocks[i].label)];
      block.linear = input_.blocks[i].linear;
      block.logical = input_.blocks[i].logical;
      for (uint32_t line = after_.blocks[i].first_line; line < after_.blocks[i].end_line; ++line) {
        note_definitions(line);
        add(after_.blocks[i], line);
      }
    }
    output_.link();
    for (uint32_t line = 0; line < after_.lines.size(); ++line) {
      check_names(line);
    }
    for (uint32_t line = 0; line < after_.lines.size(); ++line) {
      check_overlap(line);
    }
  }

private:
  void report(uint32_t index, Rule rule, std::string_view kind, const std::string& message,
              ir::Location at = {}) {
    // One fault is enough to act on, but every overlap is counted.
    constexpr size_t kMostFaults = 4;
    if (rule != Rule::wave64_overlap && findings_.size() >= kMostFaults) {
      return;
    }
    Finding& finding = findings_.emplace_back(
        make_finding(rule, kind, "", fmt::format("{}\n  {}", message, quote(after_.lines[index]))));
    finding.output_instruction = index;
    finding.at = at;
    if (origins_[index]) {
      finding.input_instruction = origins_[index].index;
    }
  }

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
    ir::Instruction& instruction = translator_.begin(line, like);
    if (ir::is_copy_like(like.opcode)) {
      translator_.add_sources(block, line);
    } else if (like.opcode == Opcode::opaque && like.id) {
      add_decoded_operands(index, instruction);
    } else {
      translator_.add_operands(line);
    }
  }

  void add_decoded_operands(uint32_t index, ir::Instruction& instruction) {
    decode(listings_, instruction.id.index, after_.lines[index], encoding_);
    if (const auto& fault = encoding_.fault) {
      report(index, fault->rule, fault->kind, fault->message);
    }
    instruction.chosen_form = encoding_.form;
    const auto originals = input_.operands(input_.instructions[instruction.id.index]);
    for (size_t i = 0; i < encoding_.operands.size(); ++i) {
      const Item& item = encoding_.operands[i];
      ir::Operand& operand =
          output_.add_operand(translator_.operand(item, translator_.usual_size(item)));
      if (i >= originals.size()) {
        continue;
      }
      if (operand.is_constant() && originals[i].is_constant()) {
        operand = ir::constant_operand(operand.constant, originals[i].size(), originals[i].bank);
      } else if (item.temporary && !operand.value && originals[i].bank == ir::Bank::linear &&
                 operand.bank == ir::Bank::vector) {
        operand.bank = ir::Bank::linear;
      }
    }
  }

  void note_definitions(uint32_t index) {
    const Line& line = after_.lines[index];
    const std::span<const Item> items(after_.results(line).data(),
                                      line.result_count + line.operand_count);
    ir::RegisterCounts& used = output_.header.usage->registers;
    for (const Item& item : items) {
      if (item.temporary && !item.at) {
        throw ir::InputError(line.position, fmt::format("%{} has no register after allocation",
                                                        output_[item.temporary].label));
      }
      const unsigned end = std::min(ir::dwords_for(item.at.byte() + item.size), ir::kMaxVgprs);
      if (item.at.space() == ir::Space::vgpr) {
        used.vgprs = std::max(used.vgprs, end);
      } else if (item.at && item.at < ir::kVcc) {
        used.sgprs = std::max(used.sgprs, std::min(end, ir::kVcc.dword()));
      }
    }
    for (const Item& result : after_.results(line)) {
      if (result.temporary && std::exchange(homes_[result.temporary.index], result.at)) {
        report(index, Rule::form, "defined-twice",
               fmt::format("%{} is defined twice", output_[result.temporary].label));
      }
    }
  }

  /// The checker follows registers and ignores names, but ACO's later passes rely on both.
  void check_names(uint32_t index) {
    for (const Item& operand : after_.operands(after_.lines[index])) {
      if (!operand.temporary || homes_[operand.temporary.index] == operand.at) {
        continue;
      }
      const ir::Location home = homes_[operand.temporary.index];
      const unsigned size = std::max<unsigned>(operand.size, 1);
      report(index, Rule::flow, home ? "name-elsewhere" : "name-undefined",
             fmt::format("%{} is read from {}, but is {}", output_[operand.temporary].label,
                         ir::print_location(operand.at, size),
                         home ? "defined in " + ir::print_location(home, size) : "never defined"),
             operand.at);
    }
  }

  /// Only the low dword of the mask is written before the second half reads its operands.
  void check_overlap(uint32_t index) {
    const Line& line = after_.lines[index];
    const unsigned count = operands_read_twice(after_, line, input_.header.target);
    for (const Item& operand : after_.operands(line).first(count)) {
      const ir::Location mask = after_.results(line).back().at;
      if (operand.temporary && ir::overlaps(mask, ir::kDwordBytes, operand.at, operand.size)) {
        report(index, Rule::wave64_overlap, "scalar-source",
               fmt::format("the first half of the wave writes its mask to {}, where the second "
                           "half still has to read %{}",
                           ir::print_location(mask, ir::kDwordBytes),
                           output_[operand.temporary].label),
               mask);
        return;
      }
    }
  }

  const Listings& listings_;
  const Listing& after_;
  const ir::Program& input_;
  std::span<const ir::StableId> origins_;
  ir::Program& output_;
  Findings& findings_;
  Translator translator_;
  Names names_;
  std::vector<ir::Location> homes_; ///< Where each temporary is defined.
  Encoding encoding_;
};

} // namespace

Allocation import_allocation(const Listings& listings, const Temporaries& temporaries,
                             std::span<const ir::StableId> origins,
                             std::vector<Warning>& warnings) {
  Allocation allocation;
  ir::Program& output = allocation.output;
  output.start_from(listings.input);
  output.header.stage = ir::Stage::assigned;
  output.header.usage.emplace();
  const auto added = std::span(temporaries.all()).subspan(output.values.size());
  output.values.insert(output.values.end(), added.begin(), added.end());
  AllocationImporter(listings, origins, allocation, warnings).run();
  return allocation;
}

} // namespace regproof::verifier::aco
