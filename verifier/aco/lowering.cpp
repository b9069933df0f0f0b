#include "verifier/aco/copy_execution.h"
#include "verifier/aco/copy_proof.h"
#include "verifier/aco/stages.h"

#include <fmt/core.h>

namespace regproof::verifier::aco {

struct LoweringJudge::Impl {
  checking::Sequence sequence;
};

LoweringJudge::LoweringJudge() : impl_(ir::make_pimpl<Impl>()) {}

LoweringVerdict LoweringJudge::judge(const ir::Target& target, const CopySite& site,
                                     std::string_view code, ir::RegisterCounts files) {
  // A copy hardly depends on its data, but for scc and the booleans. These make sure of the rest.
  constexpr unsigned kRunsBesideProof = 1;
  constexpr unsigned kRunsForWitness = 256;
  const MachineCode decoded = decode_machine_code(code, target, files);
  LoweringVerdict verdict{.unjudged = decoded.unknown, .instructions = decoded.lines.size()};
  if (site.has_open_constant) {
    verdict.unjudged = "the dump does not show the width or the extension of a constant";
  }
  if (!verdict.unjudged.empty()) {
    return verdict;
  }
  if (!decoded.unencodable.empty()) {
    verdict.finding = make_finding(Rule::copy, "encoding", "", decoded.unencodable);
  } else {
    verdict.is_proved = prove_copy(target, site, decoded.lines, impl_->sequence);
    verdict.finding =
        execute_copy(site, decoded.lines, verdict.is_proved ? kRunsBesideProof : kRunsForWitness);
  }
  if (verdict.finding) {
    verdict.finding->message += fmt::format("\n  copy:         {}", site.describe());
    for (const MachineLine& line : decoded.lines) {
      verdict.finding->message +=
          fmt::format("\n  {:14}{}", &line == decoded.lines.data() ? "lowered to:" : "", line.text);
    }
  } else if (!verdict.is_proved) {
    verdict.unjudged = "no execution of the lowered copy goes wrong, but it is not proved right";
  }
  return verdict;
}

} // namespace regproof::verifier::aco
