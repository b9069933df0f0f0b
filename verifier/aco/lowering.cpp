#include "verifier/aco/copy_execution.h"
#include "verifier/aco/copy_proof.h"
#include "verifier/aco/special_copies.h"

#include <fmt/core.h>

#include <utility>

namespace regproof::verifier::aco {

struct LoweringJudge::Impl {
  checking::Sequence sequence;

  LoweringVerdict judge_parallel(const WaveSetup& wave, const CopySite& site,
                                 std::string_view code) {
    // A copy hardly depends on its data, but for scc and the booleans. These make sure of the rest.
    constexpr unsigned kRunsBesideProof = 1;
    constexpr unsigned kRunsForWitness = 512;
    const MachineCode decoded = decode_machine_code(code, wave);
    LoweringVerdict verdict{.unjudged = decoded.unknown, .instructions = decoded.lines.size()};
    if (!verdict.unjudged.empty()) {
      return verdict;
    }
    if (!decoded.unencodable.empty()) {
      verdict.finding = make_finding(Rule::copy, "encoding", "", decoded.unencodable);
      return verdict;
    }
    verdict.is_proved = prove_copy(wave.target, site, decoded.lines, sequence);
    verdict.finding =
        execute_copy(site, decoded.lines, verdict.is_proved ? kRunsBesideProof : kRunsForWitness);
    if (!verdict.finding && !verdict.is_proved) {
      verdict.unjudged = "no execution of the lowered copy goes wrong, but it is not proved right";
    }
    return verdict;
  }

  LoweringVerdict judge(const WaveSetup& wave, const CopySite& site, std::string_view code) {
    if (site.has_open_constant) {
      return {.unjudged = "ACO does not print the width or the extension of a constant"};
    }
    if (site.kind == CopySite::Kind::of_lanes) {
      return judge_lane_copy(wave.target, site, code);
    }
    if (site.kind == CopySite::Kind::parallel) {
      return judge_parallel(wave, site, code);
    }
    const std::optional<CopySite> copy = address_copy_of(site, code);
    return copy
               ? judge_parallel(wave, *copy, code)
               : LoweringVerdict{.unjudged = "the address of the lowered sample is not understood"};
  }
};

LoweringJudge::LoweringJudge() : impl_(ir::make_pimpl<Impl>()) {}

LoweringVerdict LoweringJudge::judge(const WaveSetup& wave, const CopySite& site,
                                     std::string_view code) {
  LoweringVerdict verdict = impl_->judge(wave, site, code);
  if (verdict.finding) {
    verdict.finding->message += fmt::format("\n  copy:         {}", site.describe());
    ir::Lines lines(code);
    const char* label = "lowered to:";
    for (ir::Cursor line; lines.next(line);) {
      verdict.finding->message +=
          line.at_end() ? "" : fmt::format("\n  {:14}{}", std::exchange(label, ""), line.rest());
    }
  }
  return verdict;
}

} // namespace regproof::verifier::aco
