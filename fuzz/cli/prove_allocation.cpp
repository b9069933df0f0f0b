#include "fuzz/cli/prove_allocation.h"

#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/formats/load.h"
#include "fuzz/prove/allocation.h"
#include "fuzz/subjects/builtin/pipeline.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

Exit report_allocation_proof(const fuzz::AllocationProof& proof, const AllocationRequest& request,
                             Results& results) {
  using enum verifier::ProofVerdict;
  results["moves"] = proof.moves;
  results["optimum"] = proof.optimum ? Json(*proof.optimum) : Json();
  results["lower_bound"] = proof.lower_bound;
  results["verdict"] = name_of(proof.verdict);
  if (!proof.reason.empty()) {
    results["reason"] = proof.reason;
  }
  if (proof.verdict == beaten || !request.witness.empty()) {
    results.add_program(ir::print_program(proof.witness), request.witness);
  }
  // Comments, so that standard output stays a program.
  results.print(fmt::format(
      "; moves:   {}\n; optimum: {}\n; verdict: {}{}{}\n", proof.moves,
      proof.optimum ? std::to_string(*proof.optimum)
                    : fmt::format("from {} to {}", proof.lower_bound, proof.witness_moves),
      name_of(proof.verdict), proof.reason.empty() ? "" : ": ", proof.reason));
  if (proof.verdict == beaten) {
    results["findings"].push_back(
        {{"rule", "moves"},
         {"signature", "moves/beaten"},
         {"message",
          fmt::format("the allocation has {}, where {} will do",
                      fuzz::counted(proof.moves, "avoidable move"), proof.witness_moves)}});
  }
  return proof.verdict == proved ? Exit::holds
                                 : (proof.verdict == beaten ? Exit::finding : Exit::undecided);
}

} // namespace

Exit run_allocation_proof(const AllocationRequest& request, Results& results) {
  if (request.files.empty() || request.files.size() > 2) {
    throw fuzz::UserError("--allocation takes a program, and perhaps an allocation of it");
  }
  const std::string& path = request.files.front();
  const fuzz::LoadedProgram loaded = load_program(path, request.machine, request.shader);
  const ir::Program& input = loaded.program;
  results.add_warnings(loaded.warnings);
  for (const auto& [where, reason] : loaded.unjudged) {
    results.add_unjudged(path, where, reason);
  }
  if (results.unjudged() != 0) {
    return Exit::undecided;
  }
  verifier::Judge judge;
  fuzz::require_valid_input(path, input, judge.checker.check_input(input));
  ir::Program assigned;
  if (request.files.size() == 2) {
    assigned = load_program(request.files[1], request.machine, {}).program;
    if (assigned.header.stage != ir::Stage::assigned) {
      throw fuzz::UserError(request.files[1],
                            "moves are counted in a program of the stage 'assigned'");
    }
    if (const verifier::Findings findings = judge.judge(input, assigned); !findings.empty()) {
      results.add_finding(fuzz::to_failure(findings.front()), request.files[1]);
      return Exit::finding;
    }
  } else {
    fuzz::Pipeline pipeline;
    const fuzz::PipelineResult allocated = pipeline.run(input);
    if (allocated.failure) {
      results.add_finding(*allocated.failure, path);
      return Exit::finding;
    }
    if (!allocated.outcome) {
      results.add_error({path, fuzz::position_of(input, allocated.outcome.instruction),
                         allocated.outcome.message});
      return Exit::does_not_fit;
    }
    assigned = pipeline.allocator().assigned();
  }
  return report_allocation_proof(
      fuzz::prove_allocation(input, assigned,
                             request.limit.value_or(verifier::kDefaultAllocationLimit)),
      request, results);
}

bool is_beaten(const std::string& text) {
  const std::optional<ir::Program> input = fuzz::try_parse_program(text);
  fuzz::Pipeline pipeline;
  return input && pipeline.run(*input).status == fuzz::PipelineResult::Status::holds &&
         fuzz::prove_allocation(*input, pipeline.allocator().assigned()).verdict ==
             verifier::ProofVerdict::beaten;
}

} // namespace regproof::cli
