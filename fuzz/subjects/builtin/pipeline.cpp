#include "fuzz/subjects/builtin/pipeline.h"

#include "fuzz/core/settings.h"
#include "fuzz/subjects/builtin/pressure_check.h"

namespace regproof::fuzz {
namespace {

void fail(PipelineResult& result, Failure failure) {
  result.status = PipelineResult::Status::failed;
  result.failure = std::move(failure);
}

void fail_on(PipelineResult& result, verifier::Findings findings) {
  if (!findings.empty()) {
    result.findings = std::move(findings);
    fail(result, to_failure(result.findings.front()));
  }
}

} // namespace

PipelineResult Pipeline::run(const ir::Program& input) {
  PipelineResult result;
  const auto start = Clock::now();
  result.findings = judge_.checker.check_input(input);
  result.check_time = Clock::now() - start;
  if (!result.findings.empty()) {
    result.status = PipelineResult::Status::invalid_input;
    return result;
  }
  if (verify_every_stage_) {
    verify_each_stage(input, result);
  } else {
    verify_outputs(input, result);
  }
  if (!result.failure) {
    return result;
  }
  // An earlier stage may be to blame. A new allocator shows whether the input alone is the cause.
  PipelineResult staged{.check_time = result.check_time};
  Pipeline(true, wave_paths_).verify_each_stage(input, staged);
  if (staged.failure) {
    return staged;
  }
  fail(result, make_failure("repeat", "only-reused-allocator-fails", result.failure->message));
  return result;
}

void Pipeline::verify(const ir::Program& input, std::string_view stage, const ir::Program& output,
                      PipelineResult& result) {
  if (result.failure) {
    return;
  }
  const auto start = Clock::now();
  const bool executes = verify_every_stage_ || output.header.stage == ir::Stage::lowered;
  // The seed varies from program to program, and depends on nothing else.
  result.findings =
      judge_.judge(input, output, {executes ? wave_paths_ : 0, input.all_operands.size()});
  result.check_time += Clock::now() - start;
  if (!result.findings.empty()) {
    result.stage = stage;
    result.wrong_output = output;
    fail(result, to_failure(result.findings.front()));
    result.failure->signature += '@' + result.stage;
  }
}

void Pipeline::verify_outputs(const ir::Program& input, PipelineResult& result) {
  result.outcome = allocator_.allocate_valid(input);
  if (result.outcome) {
    verify(input, "assign", allocator_.assigned(), result);
    verify(input, "lower", allocator_.lowered(), result);
  }
  judge_outcome(input, result);
}

void Pipeline::verify_each_stage(const ir::Program& input, PipelineResult& result) {
  // The allocator goes first, so that a crash is in the same place as without these checks.
  result.outcome =
      allocator_.allocate_valid(input, [&](std::string_view stage, const ir::Program& output) {
        verify(input, stage, output, result);
      });
  // Every stage builds on liveness, so a fault there is the first to blame.
  const auto start = Clock::now();
  if (verifier::Findings findings = check_measures(input); !findings.empty()) {
    result.stage.clear();
    result.wrong_output.reset();
    fail_on(result, std::move(findings));
  }
  result.check_time += Clock::now() - start;
  judge_outcome(input, result);
}

void Pipeline::judge_outcome(const ir::Program& input, PipelineResult& result) {
  if (result.failure) {
    return;
  }
  const auto start = Clock::now();
  const alloc::Outcome& outcome = result.outcome;
  const std::string& message = outcome.message;
  switch (outcome.status) {
  case alloc::Status::allocated:
    fail_on(result, fit_.check_spills(input, allocator_.assigned()));
    break;
  case alloc::Status::does_not_fit:
    result.status = PipelineResult::Status::does_not_fit;
    fail_on(result,
            fit_.check_refusal(input, {outcome.instruction, outcome.needed, outcome.available}));
    break;
  case alloc::Status::invalid_input:
    fail(result, make_failure("form", "valid-input-refused",
                              "the allocator refused an input that is valid: " + message));
    break;
  case alloc::Status::too_large:
    result.status = PipelineResult::Status::invalid_input;
    result.findings.emplace_back().message = message;
    break;
  case alloc::Status::internal_error:
    fail(result, make_failure("internal", message, "the allocator gave up: " + message));
    break;
  }
  result.check_time += Clock::now() - start;
}

} // namespace regproof::fuzz
