#include "verifier/check/report.h"
#include "verifier/mir/meaning.h"
#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"

#include <algorithm>

namespace regproof::verifier::mir {
namespace {

bool is_agpr(const Operand& operand) {
  return operand.at.space() == ir::Space::agpr;
}

/// To the verifier an AGPR is as good as a VGPR, and for a virtual register of `S_NOP` it is so to
/// LLVM. But arithmetic cannot reach one, and one that the input names must stay.
std::optional<Finding> check_agprs(const Translation& input, const Translation& output) {
  for (const ir::Instruction& kept : output.program.instructions) {
    const uint32_t index = output.program.index_of(kept);
    const Instruction* source = output.sources[index];
    if (kept.opcode != ir::Opcode::opaque || source == nullptr) {
      continue;
    }
    std::optional<Finding> finding;
    if (source->meaning == Meaning::multiply_add) {
      if (std::ranges::any_of(explicit_operands(*source), is_agpr)) {
        finding = make_finding(Rule::constraint, "bank", "agpr", "arithmetic cannot reach an AGPR");
      }
    } else if (kept.id) {
      const std::vector<Operand>& wanted = input.sources[kept.id.index]->operands;
      for (size_t i = 0; i < std::min(wanted.size(), source->operands.size()); ++i) {
        if (is_agpr(wanted[i]) && source->operands[i].at != wanted[i].at) {
          finding = make_finding(Rule::constraint, "fixed", "agpr",
                                 "an operand has left the AGPR that the input names");
        }
      }
    }
    if (finding) {
      checking::blame_output(*finding, output.program, index);
      return finding;
    }
  }
  return std::nullopt;
}

bool has_early_tie(const Translation& input, const Finding& finding) {
  const ir::Program& program = input.program;
  return std::ranges::any_of(program.results(program.instructions[*finding.input_instruction]),
                             [](const ir::Result& result) {
                               return result.early_clobber &&
                                      result.placement.tied != ir::kNoOperand;
                             });
}

/// On gfx90a, LLVM aligns a tuple only if its class asks for that.
bool has_unaligned_class(const Function& function) {
  return std::ranges::any_of(function.registers, [](const VirtualRegister& named) {
    return named.bank == ir::Bank::vector && named.size > ir::kDwordBytes &&
           !named.class_name.ends_with("_align2");
  });
}

void quote_source(Finding& finding, std::string_view label, const Translation& translation,
                  std::optional<uint32_t> instruction) {
  if (const Instruction* source = instruction ? translation.sources[*instruction] : nullptr) {
    checking::add_line(finding, label, print_instruction(*translation.function, *source));
  }
}

} // namespace

Findings judge(const Translation& input, const Translation& output, Checker& checker) {
  Findings findings = checker.check_partly_assigned(input.program, output.program);
  // The translation lets an early result destroy the operands under it. If every read is right
  // all the same, those bytes were undefined.
  const bool reads_right = std::ranges::all_of(
      findings, [](const Finding& finding) { return finding.rule == Rule::constraint; });
  std::erase_if(findings, [&](const Finding& finding) {
    return (finding.kind == "early-clobber" && reads_right && !has_early_tie(input, finding)) ||
           (finding.kind == "alignment" && finding.at.space() != ir::Space::sgpr &&
            has_unaligned_class(*input.function));
  });
  if (std::optional<Finding> finding = check_agprs(input, output)) {
    findings.push_back(*std::move(finding));
  }
  for (Finding& finding : findings) {
    quote_source(finding, "input MIR", input, finding.input_instruction);
    quote_source(finding, "output MIR", output, finding.output_instruction);
  }
  return findings;
}

} // namespace regproof::verifier::mir
