#include "verifier/aco/allocation.h"
#include "verifier/aco/import.h"
#include "verifier/aco/lane_code.h"
#include "verifier/aco/reader.h"
#include "verifier/aco/spill_addresses.h"
#include "verifier/aco/translator.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace regproof::verifier::aco {
namespace {

using ir::kDwordBytes;
using ir::Opcode;

constexpr std::string_view kSelectedHeading = "After Instruction Selection:";

/// One side of the spiller.
struct PrintedProgram {
  PrintedProgram(std::string_view text, std::string_view heading,
                 std::span<const uint8_t> constant_sizes, Remarks& remarks)
      : temporaries(text.size()),
        listing(read_listing({text}, heading, temporaries, remarks, constant_sizes)) {}

  Temporaries temporaries;
  Listing listing;
};

/// What the spiller may compute again, in place of a reload.
bool is_recomputable(const Listing& listing, const Line& line) {
  const bool computes = line.kind() == Kind::scalar_alu || line.kind() == Kind::vector_alu ||
                        line.kind() == Kind::create;
  return computes && line.result_count == 1 && listing.results(line)[0].temporary && !line.dpp &&
         (line.operand_count != 0 || line.name == "s_movk_i32") &&
         std::ranges::all_of(listing.operands(line), &Item::is_constant);
}

/// All of a line but the name of its result.
std::string recipe_of(const Listing& listing, const Line& line) {
  const auto from_opcode = static_cast<size_t>(line.name.data() - line.text.data());
  return fmt::format("{} {}", listing.results(line)[0].size, line.text.substr(from_opcode));
}

/// Turns the program after spilling into a rewritten one, which `Checker` holds to the input.
class SpillImporter {
public:
  SpillImporter(const Spilling& spilling, const ir::Target& target, CheckedShader& shader)
      : spilling_(spilling), target_(target), shader_(shader), output_(shader.output),
        before_(spilling.before, kSelectedHeading, spilling.unprinted.input_constants, shader),
        after_(spilling.after, kInputHeading, spilling.unprinted.output_constants, shader) {
    pair_lines();
    extend_lane_code(before_.listing, after_.listing, spilling.unprinted.phi_copies,
                     after_.temporaries, shader);
    import_input_program();
  }

  void import_output() {
    addresses_.emplace(spilling_, target_, after_.listing, after_.temporaries.all().size(),
                       shader_);
    output_.start_from(shader_.input);
    output_.header.stage = ir::Stage::rewritten;
    output_.values = after_.temporaries.all();
    Translator translator(after_.listing, output_);
    for (size_t i = 0; i < after_.listing.blocks.size(); ++i) {
      const ListedBlock& listed = after_.listing.blocks[i];
      ir::Block& block = output_[output_.add_block(shader_.input.blocks[i].label)];
      block.linear = shader_.input.blocks[i].linear;
      block.logical = shader_.input.blocks[i].logical;
      for (uint32_t index = listed.first_line; index < listed.end_line; ++index) {
        add(translator, listed, after_.listing.lines[index]);
      }
    }
    output_.link();
  }

  /// The line of the dump that an instruction of the output stands for.
  [[nodiscard]] const Line& line_of(uint32_t instruction) const {
    return *std::ranges::find(after_.listing.lines, output_.position(instruction).line,
                              [](const Line& line) { return line.position.line; });
  }

private:
  void report(Rule rule, std::string_view kind, std::string_view message, const Line& line) {
    shader_.findings.push_back(
        make_finding(rule, kind, "", fmt::format("{}\n  {}", message, quote(line))));
  }

  /// Lines are known by their place in the text from here on, since markers are going to move. Pins
  /// are compared now and then dropped: they are for the allocator.
  void pair_lines() {
    const std::vector<Line>& old = before_.listing.lines;
    const std::vector<Line>& now = after_.listing.lines;
    const auto same_edges = [](const ListedBlock& a, const ListedBlock& b) {
      return a.linear_predecessors == b.linear_predecessors &&
             a.logical_predecessors == b.logical_predecessors;
    };
    if (now.size() != spilling_.origins.size() ||
        !std::ranges::equal(before_.listing.blocks, after_.listing.blocks, same_edges)) {
      throw ir::InputError({}, "the blocks or the lines after spilling are not those expected");
    }
    for (size_t i = 0; i < now.size(); ++i) {
      if (spilling_.origins[i] >= old.size()) {
        continue;
      }
      const Line& origin = old[spilling_.origins[i]];
      origin_of_[now[i].position.line] = origin.position.line;
      if (!is_phi(origin.kind()) && !is_alike(origin, now[i])) {
        report(Rule::form, "changed-instruction",
               "the spiller has changed more than the names of an instruction", now[i]);
      }
    }
    for (Listing* listing : {&before_.listing, &after_.listing}) {
      for (Item& item : listing->items) {
        item.at = item.temporary ? ir::Location() : item.at;
      }
    }
  }

  [[nodiscard]] bool is_alike(const Line& old, const Line& now) const {
    return old.name == now.name && old.modifiers == now.modifiers &&
           std::ranges::equal(before_.listing.results_and_operands(old),
                              after_.listing.results_and_operands(now),
                              [](const Item& a, const Item& b) {
                                return a.what == b.what && a.at == b.at && a.size == b.size &&
                                       a.constant == b.constant && a.selectors == b.selectors &&
                                       a.signs == b.signs && a.joins_next == b.joins_next;
                              });
  }

  void import_input_program() {
    ir::Program& input = shader_.input;
    input =
        import_input(before_.listing, before_.temporaries.all(), target_, Purpose::judge, shader_);
    for (uint32_t index = 0; index < input.instructions.size(); ++index) {
      const Line& line = before_.listing.lines[index];
      ir::Instruction& instruction = input.instructions[index];
      id_of_[line.position.line] = instruction.id;
      if (instruction.opcode == Opcode::opaque && is_recomputable(before_.listing, line)) {
        // Pure instructions are equal if their names and operands are, so the name must say it all.
        const std::string recipe = recipe_of(before_.listing, line);
        instruction.pure = true;
        instruction.name = input.add_name(recipe);
        recipes_.try_emplace(recipe, instruction.id);
      }
    }
  }

  [[nodiscard]] ir::StableId model_of(const Line& line) const {
    if (const auto origin = origin_of_.find(line.position.line); origin != origin_of_.end()) {
      return id_of_.at(origin->second);
    }
    const auto recipe = is_recomputable(after_.listing, line)
                            ? recipes_.find(recipe_of(after_.listing, line))
                            : recipes_.end();
    return recipe == recipes_.end() ? ir::StableId() : recipe->second;
  }

  void add(Translator& translator, const ListedBlock& block, const Line& line) {
    ir::Instruction like{.id = model_of(line), .opcode = meaning_of(after_.listing, line)};
    if (like.id) {
      const ir::Instruction& model = shader_.input.instructions[like.id.index];
      like.name = model.name;
      like.opcode = model.opcode == Opcode::opaque ? Opcode::opaque : like.opcode;
    } else if (!ir::is_copy_like(like.opcode)) {
      return add_spill_code(line);
    }
    const ir::Instruction& added = translator.add(block, line, like, after_.listing.operands(line));
    if (like.opcode == Opcode::opaque && like.id) {
      match_originals(shader_.input, line, after_.listing.operands(line), added, output_);
    }
  }

  void begin(Opcode opcode, const Line& line) {
    output_.positions.push_back(line.position);
    output_.add_instruction(opcode);
  }

  void add_spill_code(const Line& line) {
    const auto results = after_.listing.results(line);
    const auto operands = after_.listing.operands(line);
    const bool stores = results.empty();
    if (line.name.ends_with("_linear_vgpr")) {
      return; // Their lanes are followed by the name of the VGPR.
    }
    if (line.name == (stores ? "p_spill" : "p_reload") && operands.size() == (stores ? 3 : 2)) {
      return add_lane_access(line, stores ? operands[2] : results[0]);
    }
    if (contains(line.modifiers, "vgpr_spill") || line.name.ends_with("_addtid_b32")) {
      if (const std::optional<ir::Location> slot = addresses_->slot_of(line)) {
        return add_access(line, stores ? operands.back() : results[0], {*slot});
      }
    } else if (stores || std::ranges::any_of(results, [](const Item& item) {
                 return !item.is_in(ir::Bank::scalar);
               })) {
      return report(Rule::form, "extra-instruction",
                    "the spiller has added an instruction that is no spill code", line);
    }
    // It computes an address. Its results are wrong for any instruction of the input to read.
    for (const Item& result : results) {
      begin(Opcode::copy, line);
      output_.add_result(output_.whole<ir::Result>(result.temporary));
      output_.add_operand(ir::undef_operand(result.bank, result.size));
    }
  }

  void add_lane_access(const Line& line, const Item& value) {
    const auto operands = after_.listing.operands(line);
    const size_t vgpr =
        lane_vgprs_.try_emplace(operands[0].temporary, lane_vgprs_.size()).first->second;
    const uint64_t first_lane = operands[1].constant.value;
    const unsigned dwords = ir::dwords_for(size_of(value));
    if (first_lane + dwords > target_.wave_size) {
      return report(Rule::constraint, "spill-lane",
                    "a scalar is kept in a lane that the wave does not have", line);
    }
    if (vgpr >= ir::kMaxVgprs) {
      throw ir::InputError(line.position,
                           "scalars are spilled to more than 256 linear temporaries");
    }
    std::vector<ir::Location> lanes;
    lanes.reserve(dwords);
    for (unsigned i = 0; i < dwords; ++i) {
      lanes.push_back(
          ir::spill_lane(static_cast<unsigned>(vgpr), static_cast<unsigned>(first_lane) + i));
    }
    add_access(line, value, lanes);
  }

  [[nodiscard]] unsigned size_of(const Item& value) const {
    if (value.is_constant()) {
      return std::max<unsigned>(value.constant.size, kDwordBytes);
    }
    return value.size != 0 ? value.size : target_.mask_bytes();
  }

  void add_access(const Line& line, const Item& value, const std::vector<ir::Location>& places) {
    const unsigned size = size_of(value);
    const unsigned piece = std::min(size, kDwordBytes);
    if (line.result_count != 0) {
      begin(Opcode::reload, line);
      output_.add_result(output_.whole<ir::Result>(value.temporary));
      for (const ir::Location place : places) {
        output_.add_operand(ir::bare<ir::Operand>(place, piece));
      }
      return;
    }
    ir::Operand source = value.temporary ? output_.whole<ir::Operand>(value.temporary)
                         : value.at      ? ir::bare<ir::Operand>(value.at, size)
                                         : ir::constant_operand(value.constant.bits(size), size);
    if (!value.temporary) { // Only a value can be spilled.
      const ir::ValueId copy = output_.add_value(ir::Bank::scalar, size);
      output_.values[copy.index].label =
          after_.temporaries[after_.temporaries.make_up(ir::Bank::scalar, size)].label;
      begin(Opcode::copy, line);
      output_.add_result(output_.whole<ir::Result>(copy));
      output_.add_operand(std::exchange(source, output_.whole<ir::Operand>(copy)));
    }
    begin(Opcode::spill, line);
    for (const ir::Location place : places) {
      output_.add_result(ir::bare<ir::Result>(place, piece));
    }
    output_.add_operand(source);
  }

  const Spilling& spilling_;
  const ir::Target& target_;
  CheckedShader& shader_;
  ir::Program& output_;
  PrintedProgram before_;
  PrintedProgram after_;
  std::optional<SpillAddresses> addresses_;
  std::unordered_map<uint32_t, uint32_t> origin_of_;
  std::unordered_map<uint32_t, ir::StableId> id_of_;
  std::map<std::string, ir::StableId> recipes_;
  std::map<ir::ValueId, size_t> lane_vgprs_; ///< A made-up register for each linear temporary.
};

} // namespace

CheckedShader check_spilling(const Spilling& spilling, const ir::Target& target, Checker& checker) {
  CheckedShader shader;
  SpillImporter importer(spilling, target, shader);
  if (const Findings faults = checker.check_input(shader.input); !faults.empty()) {
    throw ir::InputError(shader.input.position(faults[0].input_instruction.value_or(0)),
                         faults[0].message);
  }
  importer.import_output();
  if (spilling.declared.scratch < spilling.own.scratch ||
      spilling.declared.lds < spilling.own.lds) {
    shader.findings.push_back(
        make_finding(Rule::constraint, "spill-area", "",
                     "the shader is left with less memory than it uses itself"));
  }
  if (!shader.findings.empty() || !shader.unjudged.empty()) {
    shader.judged_all = false;
    return shader;
  }
  shader.findings = checker.check_output(shader.input, shader.output);
  shader.judged_all = checker.has_judged_all();
  for (Finding& finding : shader.findings) {
    for (const std::optional<uint32_t>& instruction :
         {finding.destroyer, finding.output_instruction}) {
      finding.message += instruction ? "\n  " + quote(importer.line_of(*instruction)) : "";
    }
  }
  return shader;
}

} // namespace regproof::verifier::aco
