#include "verifier/fit/fit.h"

#include "verifier/check/report.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier {
namespace {

using ir::RegisterCounts;

/// No promise counts on vcc as part of the scalar file.
RegisterCounts promised_files(const ir::Program& input) {
  const RegisterCounts limits = input.header.limits();
  return {limits.vgprs, std::min(limits.sgprs, ir::kVcc.dword())};
}

bool covers(RegisterCounts files, RegisterCounts need) {
  return files.vgprs >= need.vgprs && files.sgprs >= need.sgprs;
}

Finding broken_promise(std::string_view kind, std::string_view deed, RegisterCounts files,
                       RegisterCounts enough) {
  return make_finding(Rule::fit, kind, "",
                      fmt::format("the allocator {} with {} VGPRs and {} SGPRs, though {} and {} "
                                  "are enough",
                                  deed, files.vgprs, files.sgprs, enough.vgprs, enough.sgprs));
}

} // namespace

Findings FitRule::check_refusal(const ir::Program& valid_input, const Refusal& refusal) {
  const FitTerms terms = measure_.measure(valid_input);
  const RegisterCounts files = promised_files(valid_input);
  const RegisterCounts promised = valid_input.header.options.has(ir::Option::no_spill)
                                      ? terms.bound()
                                      : terms.least(files.sgprs);
  for (const RegisterCounts enough : {terms.bound(), promised}) {
    if (covers(files, enough)) {
      return {broken_promise("refused", "refused the program", files, enough)};
    }
  }
  const auto explains = [&](unsigned RegisterCounts::* file) {
    return refusal.available == files.*file && refusal.needed > refusal.available &&
           refusal.needed <= promised.*file;
  };
  if (refusal.instruction && *refusal.instruction < valid_input.instructions.size() &&
      (explains(&RegisterCounts::vgprs) || explains(&RegisterCounts::sgprs))) {
    return {};
  }
  return {make_finding(
      Rule::fit, "wrong-reason", "",
      fmt::format("the refusal says that {} needs {} registers of {}, but {} VGPRs "
                  "of {} and {} SGPRs of {} are enough",
                  refusal.instruction ? "an instruction" : "no instruction", refusal.needed,
                  refusal.available, promised.vgprs, files.vgprs, promised.sgprs, files.sgprs))};
}

Findings FitRule::check_spills(const ir::Program& valid_input, const ir::Program& output) {
  const auto spill = std::ranges::find_if(output.instructions, [](const ir::Instruction& one) {
    return one.opcode == ir::Opcode::spill || one.opcode == ir::Opcode::scratch_store ||
           one.opcode == ir::Opcode::v_writelane;
  });
  if (spill == output.instructions.end()) {
    return {};
  }
  Finding finding;
  if (valid_input.header.options.has(ir::Option::no_spill)) {
    finding = make_finding(Rule::fit, "forbidden-spill", "",
                           "the allocator spilled, though `no-spill` is on");
  } else if (const std::optional<FitTerms> terms = measure_.measure_unless_huge(valid_input);
             terms && covers(promised_files(valid_input), terms->bound())) {
    finding =
        broken_promise("needless-spill", "spilled", promised_files(valid_input), terms->bound());
  } else {
    return {};
  }
  checking::blame_output(finding, output, output.index_of(*spill));
  return {finding};
}

} // namespace regproof::verifier
