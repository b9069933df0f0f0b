#include "verifier/mir/placement.h"

#include "verifier/mir/names.h"

#include <fmt/core.h>

#include <algorithm>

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
    return std::move(faults_);
  }

private:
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
    if (names_operand(instruction.misplaced) &&
        (original_ == nullptr || original_->instruction->misplaced != instruction.misplaced)) {
      report("class", line[instruction.misplaced],
             "is outside the class " + after_.symbols[instruction.wanted_class]);
    }
    if (line.meaning == Meaning::save || line.meaning == Meaning::restore) {
      check_slot(line[0], line[1].index);
    }
    const Operation& now = line.operation;
    if (now.commutes && !after_.is_snapshot) {
      check_multiply_add(now);
    }
    if (original_ == nullptr) {
      return;
    }
    const Operation& old = original_->operation;
    for (size_t i = 0; i < now.results.size(); ++i) {
      check_against_original(old.results[i], now.results[i]);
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
      const bool is_beyond = dword.space() == Space::sgpr
                                 ? dword < ir::kVcc && dword.dword() >= sgprs_
                                 : dword.dword() >= vgprs_;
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

  void check_slot(const Operand& value, uint32_t slot) {
    const auto found = after_.stack.find(slot);
    if (found != after_.stack.end() && found->second.size < value.bytes.size) {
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
    if (is_scalar != (named.bank == ir::Bank::scalar)) {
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
  std::set<ir::Location> saved_;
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
