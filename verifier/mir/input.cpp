#include "verifier/mir/labels.h"
#include "verifier/mir/translate.h"
#include "verifier/mir/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace regproof::verifier::mir {
namespace {

using ir::Bank;
using ir::kDwordBytes;
using ir::Opcode;

/// Phis turn up after the code that follows them, so the program is drafted first.
struct Draft {
  ir::Instruction instruction;
  std::vector<ir::Result> results;
  std::vector<ir::Operand> operands;
  const Instruction* source = nullptr;
};

Draft draft_of(Opcode opcode, std::vector<ir::Result> results = {},
               std::vector<ir::Operand> operands = {}) {
  return {{.opcode = opcode}, std::move(results), std::move(operands)};
}

/// The constraints that follow from an operand of an opaque instruction alone.
ir::Placement placement_of(const Operand& operand) {
  constexpr uint8_t kHalf = 2;
  ir::Placement placement;
  if (operand.bytes.size == kHalf) {
    placement.offsets = 0b101;
    placement.granule = operand.def ? kHalf : kDwordBytes;
  }
  if (operand.is_physical() && operand.at.space() != ir::Space::agpr) {
    placement.fixed = operand.at;
  }
  return placement;
}

class InputBuilder {
public:
  InputBuilder(const Function& function, Translation& translation)
      : function_(function), translation_(translation), program_(translation.program),
        flow_(function), variables_(flow_, program_), drafts_(flow_.nodes.size()) {}

  void build() {
    add_register_values(function_, program_);
    count_definitions();
    for (node_ = 0; node_ < flow_.nodes.size(); ++node_) {
      const Flow::Node& node = flow_.nodes[node_];
      source_ = nullptr;
      if (node_ == 0) {
        add_start();
      }
      if (node.block != Flow::kAdded) {
        for (const Instruction& instruction : function_.blocks[node.block].instructions) {
          source_ = &instruction;
          add_instruction(instruction);
        }
      }
      add_terminator(node.ending);
    }
    for (const PendingPhi& phi : pending_phis_) {
      fill_phi(phi);
    }
    assemble(variables_.finish());
    label_values(function_, program_);
    set_limits();
  }

private:
  struct PendingPhi {
    uint32_t node;
    size_t draft;
  };

  /// A register with one definition needs no phi: if that does not dominate a use, the function is
  /// invalid for LLVM too.
  void count_definitions() {
    definitions_.resize(function_.registers.size());
    defined_.resize(function_.registers.size());
    const auto note = [this](const Operand& operand) {
      if (operand.is_virtual()) {
        definitions_[operand.index] += function_.is_part(operand) && !operand.undef ? 2U : 1U;
      }
      for (unsigned byte = 0; operand.is_physical() && byte < operand.bytes.size;
           byte += kDwordBytes) {
        written_.insert(operand.at - operand.at.byte_in_dword() + byte);
      }
    };
    std::ranges::for_each(function_.blocks[0].live_ins, note);
    for (const Operand& operand : all_operands(function_)) {
      if (operand.def) {
        note(operand);
      }
    }
  }

  [[nodiscard]] Variables::Variable dword_at(ir::Location at) const {
    const auto first = static_cast<uint32_t>(function_.registers.size());
    return {first + static_cast<uint32_t>(at.space()) * ir::kMaxVgprs + at.dword(),
            natural_bank(at), kDwordBytes, at == ir::kScc};
  }
  [[nodiscard]] Variables::Variable variable_of(uint32_t index) const {
    return {index, function_.registers[index].bank, function_.registers[index].size};
  }

  void emit(Draft draft) {
    draft.source = source_;
    drafts_[node_].push_back(std::move(draft));
  }

  /// Empty parts are left out.
  void emit_move(ir::ValueId value, std::vector<ir::Operand> parts) {
    std::erase_if(parts, [](const ir::Operand& part) { return part.size() == 0; });
    const Opcode opcode = parts.size() == 1 ? Opcode::copy : Opcode::create;
    emit(draft_of(opcode, {program_.whole<ir::Result>(value)}, std::move(parts)));
  }

  ir::Operand read_physical(const Operand& operand) {
    const unsigned size = operand.bytes.size;
    std::vector<ir::Operand> dwords;
    bool in_a_row = true;
    bool ever_written = false;
    for (unsigned byte = 0; byte < size; byte += kDwordBytes) {
      const Variables::Variable variable = dword_at(operand.at + byte);
      ever_written =
          ever_written || written_.contains(operand.at - operand.at.byte_in_dword() + byte);
      const ir::Operand& dword = dwords.emplace_back(variables_.read(node_, variable));
      in_a_row = in_a_row && dword == part_of(dwords[0], {byte, kDwordBytes});
    }
    if (!ever_written) {
      throw ir::InputError(source_->position,
                           fmt::format("${} is read, but is neither written nor in 'liveins'",
                                       physical_register_name(operand.at, size)));
    }
    if (in_a_row) {
      return part_of(dwords[0], {operand.at.byte_in_dword(), size});
    }
    const ir::ValueId joined = program_.add_value(natural_bank(operand.at), size);
    emit_move(joined, std::move(dwords));
    return program_.whole<ir::Operand>(joined);
  }

  /// `bank` is for what has none of its own.
  ir::Operand read(const Operand& operand, Bank bank) {
    if (operand.undef) {
      return ir::undef_operand(bank, operand.bytes.size);
    }
    if (operand.is_physical()) {
      return read_physical(operand);
    }
    if (!operand.is_virtual()) {
      return ir::constant_operand(static_cast<uint64_t>(operand.immediate), operand.bytes.size,
                                  bank);
    }
    return part_of(definitions_[operand.index] > 1
                       ? variables_.read(node_, variable_of(operand.index))
                       : program_.whole<ir::Operand>(ir::ValueId(operand.index)),
                   operand.bytes);
  }

  ir::ValueId next_version(uint32_t index) {
    const bool first = !defined_[index];
    defined_[index] = true;
    const VirtualRegister& named = function_.registers[index];
    return first ? ir::ValueId(index) : program_.add_value(named.bank, named.size);
  }

  /// The value that an instruction defines for this operand. `bind` follows the instruction.
  ir::ValueId value_for(const Operand& def) {
    if (def.is_physical() && is_exec(def.at)) {
      outside_subset(source_->position, "a write to $exec, as in divergent control flow,");
    }
    if (def.is_virtual() && !function_.is_part(def)) {
      return next_version(def.index);
    }
    return program_.add_value(function_.bank_of(def), def.bytes.size, def.at == ir::kScc);
  }

  ir::Operand patched(ir::ValueId result, const ir::Operand& old, unsigned offset,
                      const ir::Operand& part) {
    const unsigned end = offset + part.size();
    emit_move(result, {part_of(old, {0, offset}), part, part_of(old, {end, old.size() - end})});
    return program_.whole<ir::Operand>(result);
  }

  void bind(const Operand& def, ir::ValueId value) {
    auto contents = program_.whole<ir::Operand>(value);
    if (def.is_virtual()) {
      const Variables::Variable variable = variable_of(def.index);
      if (function_.is_part(def)) {
        const ir::Operand old = def.undef ? ir::undef_operand(variable.bank, variable.size)
                                          : variables_.read(node_, variable);
        contents = patched(next_version(def.index), old, def.bytes.offset, contents);
      }
      if (definitions_[def.index] > 1) {
        variables_.write(node_, variable, contents);
      }
      return;
    }
    if (def.bytes.size < kDwordBytes) {
      const ir::Operand old = variables_.read(node_, dword_at(def.at));
      contents = patched(program_.add_value(contents.bank, kDwordBytes), old,
                         def.at.byte_in_dword(), contents);
    }
    for (unsigned byte = 0; byte < def.bytes.size; byte += kDwordBytes) {
      variables_.write(node_, dword_at(def.at + byte), part_of(contents, {byte, kDwordBytes}));
    }
  }

  void add_start() {
    const std::set<ir::Location> dwords = live_in_dwords(function_);
    Draft draft = draft_of(Opcode::opaque);
    for (const ir::Location at : dwords) {
      const Operand def = physical_operand(at, kDwordBytes);
      const ir::ValueId value = value_for(def);
      draft.results.emplace_back(program_.whole<ir::Result>(value)).placement = placement_of(def);
      bind(def, value);
    }
    if (!dwords.empty()) {
      draft.instruction.name = program_.add_name("liveins");
      emit(std::move(draft));
    }
  }

  /// Fixed operands that overlap must be parts of one value, so all that touch are read as one.
  ir::Operand read_among(const Operand& use, std::span<const Operand> all,
                         std::map<ir::Location, ir::Operand>& covers) {
    if (!use.is_physical() || use.undef) {
      return read(use, function_.bank_of(use));
    }
    Operand cover = use;
    for (unsigned size = 0; size != cover.bytes.size;) {
      size = cover.bytes.size;
      for (const Operand& other : all) {
        if (!other.def && !other.undef && overlap(cover, other)) {
          const ir::Location first = std::min(cover.at, other.at);
          const ir::Location end =
              std::max(cover.at + cover.bytes.size, other.at + other.bytes.size);
          if (end.byte() - first.byte() > ir::kMaxValueBytes) {
            wrong_operands(*source_);
          }
          cover = physical_operand(first, end.byte() - first.byte());
        }
      }
    }
    const auto [entry, fresh] = covers.try_emplace(cover.at);
    if (fresh) {
      entry->second = read_physical(cover);
    }
    return part_of(entry->second, {use.at.byte() - cover.at.byte(), use.bytes.size});
  }

  void add_opaque(const Instruction& instruction, const std::string& name) {
    const std::vector<Operand>& operands = instruction.operands;
    Draft draft = draft_of(Opcode::opaque);
    draft.instruction.name = program_.add_name(name);
    std::map<ir::Location, ir::Operand> covers;
    std::vector<uint8_t> tied_use(operands.size(), ir::kNoOperand);
    for (const Operand& use : operands) {
      if (use.is_ambient() || (use.kind == Operand::Kind::immediate && !use.implicit)) {
        continue;
      }
      if (!use.is_register() || (!use.def && is_exec(use.at))) {
        wrong_operands(instruction);
      }
      if (use.def) {
        continue;
      }
      if (use.tied_def != ir::kNoOperand) {
        if (use.tied_def >= operands.size() || !operands[use.tied_def].def) {
          throw ir::InputError(instruction.position, "tied-def names an operand that is no def");
        }
        tied_use[use.tied_def] = static_cast<uint8_t>(draft.operands.size());
      }
      draft.operands.emplace_back(read_among(use, operands, covers)).placement = placement_of(use);
    }
    std::vector<std::pair<Operand, ir::ValueId>> defs;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (Operand def = operands[i]; def.def) {
        // The rest of a register is lost only if no other def of the instruction keeps or writes
        // it.
        def.undef = def.undef && std::ranges::none_of(operands, [&](const Operand& other) {
                      return other.def && other.is_virtual() && other.index == def.index &&
                             (!other.undef || &other < &operands[i]);
                    });
        const ir::ValueId value = defs.emplace_back(def, value_for(def)).second;
        ir::Result& result = draft.results.emplace_back(program_.whole<ir::Result>(value));
        result.placement = placement_of(def);
        result.placement.tied = tied_use[i];
        result.early_clobber = def.early_clobber;
      }
    }
    emit(std::move(draft));
    for (const auto& [def, value] : defs) {
      bind(def, value);
    }
  }

  void add_move(const Move& move) {
    if (move.destination.at == ir::kScc || move.destination.at == kMode) {
      outside_subset(source_->position, "a copy to $scc or $mode");
    }
    std::vector<ir::Operand> parts;
    parts.reserve(move.sources.size());
    for (const Operand& source : move.sources) {
      if (is_exec(source.at) ||
          (!source.is_register() && source.kind != Operand::Kind::immediate)) {
        wrong_operands(*source_);
      }
      parts.push_back(read(source, function_.bank_of(move.destination)));
    }
    const ir::ValueId value = value_for(move.destination);
    emit_move(value, std::move(parts));
    bind(move.destination, value);
  }

  void add_multiply_add(const MultiplyAdd& operation) {
    Draft draft = draft_of(Opcode::opaque);
    draft.instruction.name = program_.add_name(operation.name);
    draft.instruction.pure = true;
    draft.instruction.commute_a = 0;
    draft.instruction.commute_b = 1;
    for (const Operand& source : operation.sources) {
      if (is_exec(source.at) ||
          (!source.is_register() && source.kind != Operand::Kind::immediate)) {
        wrong_operands(*source_);
      }
      ir::Operand& operand = draft.operands.emplace_back(read(source, Bank::vector));
      if (operand.bank == Bank::scalar) { // Only operands of one bank commute.
        const ir::ValueId copy = program_.add_value(Bank::vector, kDwordBytes);
        emit_move(copy, {operand});
        operand = program_.whole<ir::Operand>(copy);
      }
    }
    const ir::ValueId value = value_for(operation.result);
    draft.results.emplace_back(program_.whole<ir::Result>(value)).placement.tied = 2;
    emit(std::move(draft));
    bind(operation.result, value);
  }

  void add_phi(const Instruction& phi) {
    phi_sources(function_, phi, {});
    const ir::ValueId value = value_for(phi.operands[0]);
    pending_phis_.push_back({node_, drafts_[node_].size()});
    emit(draft_of(Opcode::phi, {program_.whole<ir::Result>(value)}));
    bind(phi.operands[0], value);
  }

  void fill_phi(const PendingPhi& pending) {
    Draft& draft = drafts_[pending.node][pending.draft];
    const std::vector<Operand> sources =
        phi_sources(function_, *draft.source, flow_.predecessor_blocks(pending.node));
    for (size_t i = 0; i < sources.size(); ++i) {
      node_ = flow_.nodes[pending.node].predecessors[i];
      draft.operands.push_back(read(sources[i], draft.results[0].bank));
    }
  }

  void add_instruction(const Instruction& instruction) {
    const Meaning meaning = instruction.meaning;
    if (instruction.bundled || instruction.opcode == "WWM_COPY") {
      outside_subset(instruction.position,
                     (instruction.bundled ? "a bundle" : instruction.opcode) + " in an input");
    }
    if (const std::string name = opaque_name(instruction); !name.empty()) {
      add_opaque(instruction, name);
      return;
    }
    if (is_terminator(meaning)) {
      return;
    }
    for (const Operand& operand : instruction.operands) {
      // LLVM would keep such an operand alive or free, and nothing here would check that it does.
      if (meaning == Meaning::kill ? operand.def : operand.implicit && !operand.is_ambient()) {
        outside_subset(instruction.position,
                       fmt::format("{} of {} in an input",
                                   meaning == Meaning::kill ? "a result" : "an implicit operand",
                                   instruction.opcode));
      }
    }
    if (meaning == Meaning::phi) {
      add_phi(instruction);
    } else if (meaning == Meaning::multiply_add) {
      add_multiply_add(as_multiply_add(instruction));
    } else if (meaning != Meaning::kill) {
      add_move(as_move(function_, instruction));
    }
  }

  void add_terminator(const Ending& ending) {
    if (ending.branch == nullptr) {
      source_ = source_ != nullptr && is_terminator(source_->meaning) ? source_ : nullptr;
      emit(draft_of(ending.successors.empty() ? Opcode::exit : Opcode::jump));
      return;
    }
    source_ = ending.branch;
    Draft draft = draft_of(Opcode::branch);
    draft.operands.emplace_back(read(ending.condition, Bank::scalar)).placement.fixed =
        ending.condition.at;
    emit(std::move(draft));
  }

  void append(Draft draft, ir::SourcePosition otherwise) {
    draft.instruction.id = ir::StableId(static_cast<uint32_t>(program_.instructions.size()));
    program_.add_instruction(draft.instruction);
    for (const ir::Result& result : draft.results) {
      program_.add_result(result);
    }
    for (ir::Operand& operand : draft.operands) {
      variables_.resolve(operand);
      program_.add_operand(operand);
    }
    if (draft.instruction.pure) { // The three-address form, which has no tie.
      program_.add_form(draft.instruction.name, std::array<ir::Placement, 4>{});
    }
    translation_.sources.push_back(draft.source);
    program_.positions.push_back(draft.source != nullptr ? draft.source->position : otherwise);
  }

  void assemble(std::vector<Variables::Phi> phis) {
    const uint32_t spare_label =
        std::ranges::max_element(function_.blocks, {}, &Block::number)->number + 1;
    auto phi = phis.begin();
    for (uint32_t node = 0; node < flow_.nodes.size(); ++node) {
      const bool added = flow_.nodes[node].block == Flow::kAdded;
      const Block& block = function_.blocks[added ? 0 : flow_.nodes[node].block];
      add_node_block(flow_.nodes[node], added ? spare_label : block.number, program_);
      for (; phi != phis.end() && phi->node == node; ++phi) {
        append(draft_of(Opcode::phi, {program_.whole<ir::Result>(phi->value)},
                        std::move(phi->operands)),
               block.position);
      }
      for (Draft& draft : drafts_[node]) {
        append(std::move(draft), block.position);
      }
    }
    program_.link();
  }

  /// The most that LLVM allows itself under the caps. It raises a low cap on SGPRs to make room for
  /// a kernel's arguments, and on gfx90a the cap on VGPRs is half of a file shared with AGPRs.
  void set_limits() {
    constexpr unsigned kFewestSgprs = 24;
    constexpr unsigned kReservedSgprs = 6;
    ir::Header& header = program_.header;
    ir::RegisterCounts named;
    for (const ir::Location at : written_) {
      if (at.space() == ir::Space::vgpr) {
        named.vgprs = at.dword() + 1;
      } else if (at.space() == ir::Space::sgpr && at < ir::kVcc) {
        named.sgprs = at.dword() + 1;
      }
    }
    const ir::RegisterCounts most = header.target.max_registers();
    if (function_.vgpr_cap && *function_.vgpr_cap < most.vgprs) {
      const unsigned share = header.target.generation == ir::Generation::gfx90a ? 2 : 1;
      header.vgpr_limit = std::min(std::max(*function_.vgpr_cap * share, named.vgprs), most.vgprs);
    }
    if (function_.sgpr_cap > kReservedSgprs) {
      header.sgpr_limit =
          std::min(std::max({*function_.sgpr_cap, kFewestSgprs, named.sgprs}), most.sgprs);
    }
  }

  const Function& function_;
  Translation& translation_;
  ir::Program& program_;
  Flow flow_;
  Variables variables_;
  std::vector<std::vector<Draft>> drafts_;
  std::vector<PendingPhi> pending_phis_;
  std::vector<unsigned> definitions_;
  std::vector<bool> defined_;
  std::set<ir::Location> written_; ///< Each physical dword that is ever defined.
  uint32_t node_ = 0;
  const Instruction* source_ = nullptr;
};

} // namespace

Translation translate_input(const Function& function, ir::Target target, Checker& checker) {
  Translation translation{.function = &function};
  translation.program.header.target = target;
  InputBuilder(function, translation).build();
  for (const Finding& fault : checker.check_input(translation.program)) {
    const ir::SourcePosition where = fault.input_instruction
                                         ? translation.program.position(*fault.input_instruction)
                                         : function.blocks[0].position;
    throw ir::InputError(where, fault.message.substr(0, fault.message.find('\n')));
  }
  return translation;
}

} // namespace regproof::verifier::mir
