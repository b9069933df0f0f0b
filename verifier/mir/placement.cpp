#include "verifier/mir/placement.h"

#include "verifier/mir/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace regproof::verifier::mir {
namespace {

using ir::kDwordBytes;
using ir::Space;

/// The cap counts reserved registers, and LLVM ignores one that leaves too few.
constexpr unsigned kLeastSgprCap = 24;

class Placements {
public:
  Placements(const Comparison& comparison, const ir::Header& limits)
      : comparison_(comparison), before_(*comparison.input.function),
        after_(*comparison.output.function),
        off_limits_(before_.reserved.begin(), before_.reserved.end()) {
    // Text does not say what a cap reserves. On gfx90a and its like, it counts pairs of a VGPR and
    // an AGPR.
    const ir::RegisterCounts most = comparison.target.max_registers();
    const bool shares_file = comparison.target.generation == ir::Generation::gfx90a;
    vgprs_ =
        std::min({ir::kMaxVgprs, before_.vgpr_cap.value_or(ir::kMaxVgprs) * (shares_file ? 2 : 1),
                  limits.vgpr_limit.value_or(ir::kMaxVgprs)});
    sgprs_ = std::min({before_.is_snapshot ? ir::kVcc.dword() : most.sgprs,
                       std::max(before_.sgpr_cap.value_or(ir::kMaxVgprs), kLeastSgprCap),
                       limits.sgpr_limit.value_or(ir::kMaxVgprs)});
    for (const Operand& operand : all_operands(before_)) {
      for (unsigned byte = 0; operand.def && operand.is_physical() && byte < operand.bytes.size;
           byte += kDwordBytes) {
        const ir::Location dword = operand.at - operand.at.byte_in_dword() + byte;
        off_limits_.erase(dword);
        named_by_input_.insert(dword);
      }
    }
    for (const Instruction& move : all_instructions(before_)) {
      if (move.meaning == Meaning::move && !move.operands.empty()) {
        moved_by_input_.insert(move.operands[0].at);
      }
    }
    for (const Instruction& spill : all_instructions(after_)) {
      if (const Operand* base = base_of(spill); base != nullptr) {
        spill_base_ = spill_base_ ? spill_base_ : base->at;
        if (!named_by_input_.contains(base->at)) {
          off_limits_.insert(base->at);
        }
      }
    }
    // A callee may save and restore its caller's frame pointer.
    for (const Instruction& save : all_instructions(after_)) {
      if ((save.meaning == Meaning::save_to_lane || save.meaning == Meaning::save) &&
          save.operands.size() > 1) {
        saved_.insert(save.operands[save.meaning == Meaning::save ? 0 : 1].at);
      }
    }
  }

  std::vector<Fault> check() && {
    for (const std::vector<Line>& lines : comparison_.output.lines) {
      for (const Line& line : lines) {
        line_ = &line;
        original_ = line.pair == kUnpaired ? nullptr : comparison_.pairs[line.pair].first;
        check_line(line);
      }
    }
    for (const auto& [slot, object] : after_.stack) {
      const auto old = before_.stack.find(slot);
      if (old != before_.stack.end() && !old->second.is_spill_slot &&
          object.size < old->second.size) {
        faults_.push_back({make_finding(Rule::constraint, "slot-size", "",
                                        fmt::format("%stack.{} has shrunk", slot)),
                           after_.blocks.front().position});
        break;
      }
    }
    return std::move(faults_);
  }

private:
  static const Operand* base_of(const Instruction& spill) {
    const bool has_one = (spill.meaning == Meaning::save || spill.meaning == Meaning::restore) &&
                         spill.operands.size() > 2 && !spill.operands[2].implicit &&
                         spill.operands[2].at;
    return has_one ? &spill.operands[2] : nullptr;
  }

  static bool is_state(const Operand& operand) {
    return operand.kind == Operand::Kind::special_register || operand.at == ir::kScc;
  }

  void check_move(const Line& line) {
    const Operand& to = line.move.destination;
    const std::string& opcode = line.instruction->opcode;
    if (is_state(to) && !moved_by_input_.contains(to.at)) {
      report("reserved", to, "is no place for a value");
    }
    const auto is_vector = [this](const Operand& operand) {
      return operand.is_register() && after_.bank_of(operand) != ir::Bank::scalar;
    };
    if (opcode.starts_with("V_")
            ? !is_vector(to)
            : opcode.starts_with("S_") &&
                  std::ranges::any_of(explicit_operands(*line.instruction), is_vector)) {
      report("bank", to, "is moved by an instruction of the other unit");
    }
  }

  /// The different SGPRs that an instruction reads through the constant bus.
  static size_t scalar_sources(const Function& function, const Line& line) {
    std::set<std::tuple<ir::Location, uint32_t, unsigned>> sources;
    for (const Input& input : line.operation.inputs) {
      const Operand& operand = input.operand;
      if (operand.is_register() && !operand.undef &&
          function.bank_of(operand) == ir::Bank::scalar && operand.at != ir::kM0) {
        sources.emplace(operand.at, operand.is_virtual() ? operand.index : 0, operand.bytes.offset);
      }
    }
    return sources.size();
  }

  void report(std::string_view kind, const Operand& operand, std::string_view complaint) {
    if (std::ranges::any_of(faults_,
                            [kind](const Fault& fault) { return fault.finding.kind == kind; })) {
      return;
    }
    const std::string name = operand.at
                                 ? '$' + physical_register_name(operand.at, operand.bytes.size)
                                 : "a virtual register";
    Finding& finding = faults_
                           .emplace_back(Fault{make_finding(Rule::constraint, kind, "",
                                                            fmt::format("{} {}", name, complaint)),
                                               line_->instruction->position})
                           .finding;
    quote(finding, "output", comparison_.output, *line_);
    if (original_ != nullptr) {
      quote(finding, "input", comparison_.input, *original_);
    }
    finding.at = operand.at;
  }

  [[nodiscard]] bool names_operand(uint8_t position) const {
    return position != ir::kNoOperand && position < line_->instruction->operands.size();
  }

  void check_line(const Line& line) {
    const Instruction& instruction = *line.instruction;
    for (const Operand& operand : instruction.operands) {
      if (operand.is_physical() && operand.def && line.meaning != Meaning::kill &&
          line.meaning != Meaning::bundle) {
        check_written(operand);
      }
      if (names_operand(operand.tied_def)) {
        check_tie(line[operand.tied_def], operand);
      }
    }
    // Only the first such operand is known, so nothing can be said if the input has one already.
    if (names_operand(instruction.misplaced) &&
        (original_ == nullptr || original_->instruction->misplaced == ir::kNoOperand)) {
      report("class", line[instruction.misplaced],
             "is outside the class " + after_.symbols[instruction.wanted_class]);
    }
    if (line.meaning == Meaning::save || line.meaning == Meaning::restore) {
      check_slot(line[0], line[1].index);
      check_spill(line);
    } else if (line.meaning == Meaning::move) {
      check_move(line);
    }
    const Operation& now = line.operation;
    if (now.commutes && now.is_pure && !after_.is_snapshot) {
      check_multiply_add(now);
    }
    if (original_ == nullptr) {
      return;
    }
    const Operation& old = original_->operation;
    if (const size_t bus = comparison_.target.generation >= ir::Generation::gfx10 ? 2 : 1;
        instruction.opcode.starts_with("V_") && now.inputs.size() > bus &&
        scalar_sources(after_, line) > std::max(bus, scalar_sources(before_, *original_))) {
      report("constant-bus", now.results.empty() ? now.inputs[0].operand : now.results[0],
             "is of an instruction that now reads too many SGPRs");
    }
    for (size_t i = 0; i < now.results.size(); ++i) {
      check_against_original(old.results[i], now.results[i]);
      for (size_t other = 0; old.results[i].is_virtual() && other < now.results.size(); ++other) {
        if (other != i && overlap(now.results[i], now.results[other]) &&
            !overlap(old.results[i], old.results[other])) {
          report("results-overlap", now.results[i], "is written twice by one instruction");
        }
      }
    }
    for (size_t i = now.commutes ? 2 : 0; i < now.inputs.size(); ++i) {
      check_against_original(old.inputs[i].operand, now.inputs[i].operand);
      const uint8_t tied = old.inputs[i].operand.tied_def;
      if (original_->instruction->opcode == instruction.opcode && names_operand(tied)) {
        check_tie(line[tied], now.inputs[i].operand);
      }
    }
  }

  void check_tie(const Operand& result, const Operand& operand) {
    if (result.is_physical() && operand.is_physical() && result.at != operand.at) {
      report("tied", result, "is tied to an operand that lies elsewhere");
    }
  }

  void check_written(const Operand& operand) {
    for (unsigned byte = 0; byte < operand.bytes.size; byte += kDwordBytes) {
      const ir::Location dword = operand.at - operand.at.byte_in_dword() + byte;
      const bool is_beyond =
          dword.space() == Space::sgpr
              ? dword < ir::kVcc && dword.dword() >= sgprs_
              : dword.dword() >= vgprs_ || (dword.space() == Space::agpr && !after_.is_snapshot &&
                                            !comparison_.target.info().agprs);
      if (is_beyond && !named_by_input_.contains(dword)) {
        report("out-of-bounds", operand, "lies beyond the registers that the function may have");
      }
      // LLVM keeps a pair of SGPRs for saving exec, and an implicit def is no write.
      const bool is_real = !operand.implicit && line_->meaning != Meaning::logic_into_exec;
      const bool is_restored =
          (line_->meaning == Meaning::restore_from_lane || line_->meaning == Meaning::restore) &&
          dword.space() == Space::sgpr && saved_.contains(dword) &&
          comparison_.output.exits[line_->block].successors.empty();
      if (is_real && !is_beyond && !is_restored && off_limits_.contains(dword) &&
          !is_own_of_llvm(dword)) {
        report("reserved", operand, "is reserved");
      }
    }
  }

  /// In wave32 `vcc_hi` is reserved, but a write of `$vcc` is meant for its low half.
  static bool is_own_of_llvm(ir::Location dword) { return dword == ir::kVcc + kDwordBytes; }

  void check_spill(const Line& line) {
    const std::string& opcode = line.instruction->opcode;
    std::string_view width =
        std::string_view(opcode).substr(std::min(opcode.find_first_of("123456789"), opcode.size()));
    if (take_number(width) != 8U * line[0].bytes.size) {
      report("slot-size", line[0], "is not of the size that the opcode moves");
    }
    const Operand* base = base_of(*line.instruction);
    if (base != nullptr && base->is_physical() &&
        (base->at != spill_base_ ||
         (before_.is_snapshot && std::ranges::count(after_.reserved, base->at) == 0))) {
      report("slot-base", *base, "is not the stack pointer");
    }
  }

  void check_slot(const Operand& value, uint32_t slot) {
    const auto found = after_.stack.find(slot);
    if (found == after_.stack.end() && after_.is_snapshot) {
      report("slot-size", value, fmt::format("is kept in %stack.{}, which does not exist", slot));
    } else if (found != after_.stack.end() && found->second.size < value.bytes.size) {
      report("slot-size", value,
             fmt::format("does not fit the {} bytes of %stack.{}", found->second.size, slot));
    } else if (found != after_.stack.end() && !found->second.is_spill_slot) {
      report("slot-size", value, fmt::format("is kept in %stack.{}, which is no spill slot", slot));
    }
  }

  /// Text leaves out what the opcode implies.
  void check_multiply_add(const Operation& operation) {
    if (line_->instruction->opcode.find("MAC_") != std::string::npos) {
      check_tie(operation.results[0], operation.inputs[2].operand);
    }
    for (const Operand& operand : explicit_operands(*line_->instruction)) {
      if (operand.at.space() == Space::agpr) {
        report("bank", operand, "is an AGPR, which arithmetic cannot reach");
      }
    }
  }

  void check_against_original(const Operand& old, const Operand& now) {
    // Any other operand may be read from a copy.
    if (old.at && old.at != now.at && (old.implicit || line_->instruction->opcode == "INLINEASM")) {
      report("fixed", now, "is not the register that the input names");
    }
    if (old.is_virtual() && is_state(now) && !moved_by_input_.contains(now.at) && now.def) {
      report("reserved", now, "is no place for a value");
    }
    if (!old.is_virtual() || !now.is_physical() || (after_.is_snapshot && !now.implicit)) {
      return;
    }
    // No class of LLVM's has been asked, so the name of the input's own says what is needed.
    const VirtualRegister& named = before_.registers[old.index];
    const unsigned dwords = ir::dwords_for(now.bytes.size);
    const bool is_scalar = now.at.space() == Space::sgpr;
    const unsigned alignment =
        dwords == 1
            ? 1
            : (is_scalar ? (dwords == 2 ? 2 : 4) : (named.class_name.ends_with("_align2") ? 2 : 1));
    const auto is_narrowed = [&named](std::string_view word) {
      return named.class_name.find(word) != std::string::npos;
    };
    if ((now.def && now.at == ir::kM0 && is_narrowed("_xm0")) ||
        (now.def && is_exec(now.at) && is_narrowed("_xexec")) ||
        (!is_scalar && now.at.dword() >= 128 && is_narrowed("_lo128") &&
         line_->instruction->opcode.ends_with("16_e32"))) {
      report("class", now, "is outside the input's class " + named.class_name);
    } else if (is_scalar != (named.bank == ir::Bank::scalar)) {
      report("bank", now, "is in another bank than the input's " + named.class_name);
    } else if ((now.at.dword() + alignment -
                (is_scalar ? 0 : old.bytes.offset / kDwordBytes % alignment)) %
                   alignment !=
               0) {
      report("alignment", now, "is not aligned as the input's " + named.class_name);
    }
  }

  const Comparison& comparison_;
  const Function& before_;
  const Function& after_;
  std::set<ir::Location> off_limits_;
  std::set<ir::Location> named_by_input_;
  std::set<ir::Location> moved_by_input_;
  std::set<ir::Location> saved_;
  ir::Location spill_base_;
  unsigned vgprs_ = 0;
  unsigned sgprs_ = 0;
  const Line* line_ = nullptr;
  const Line* original_ = nullptr;
  std::vector<Fault> faults_;
};

} // namespace

std::vector<Fault> check_placement(const Comparison& comparison, const ir::Header& limits) {
  return Placements(comparison, limits).check();
}

} // namespace regproof::verifier::mir
