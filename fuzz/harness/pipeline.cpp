#include "fuzz/harness/pipeline.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

void fail(PipelineResult& result, Failure failure) {
  result.status = PipelineResult::Status::failed;
  result.failure = std::move(failure);
}

/// The `fit` rule, for a program that the allocator has refused.
void judge_refusal(const ir::Program& input, PipelineResult& result) {
  const std::optional<alloc::RegisterNeeds> needs = alloc::Allocator().measure(input);
  const ir::RegisterCounts limits = input.header.limits();
  result.status = PipelineResult::Status::does_not_fit;
  if (!needs) {
    return;
  }
  const ir::RegisterCounts enough =
      input.header.options.has(ir::Option::no_spill) ? needs->bound : needs->least;
  if (limits.vgprs >= enough.vgprs && limits.sgprs >= enough.sgprs) {
    fail(result, make_failure("fit", "refused",
                              fmt::format("the allocator refused {} VGPRs and {} SGPRs, though {} "
                                          "and {} are enough\n{}",
                                          limits.vgprs, limits.sgprs, enough.vgprs, enough.sgprs,
                                          result.outcome.message)));
  }
}

} // namespace

PipelineResult Pipeline::run(const ir::Program& input) {
  PipelineResult result;
  const auto start = Clock::now();
  result.findings = checker_.check_input(input);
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
  Pipeline().verify_each_stage(input, staged);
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
  result.findings = checker_.check_output(input, output);
  result.check_time += Clock::now() - start;
  if (!result.findings.empty()) {
    result.stage = stage;
    fail(result, to_failure(result.findings.front()));
    result.failure->signature += '@' + result.stage;
  }
}

void Pipeline::verify_outputs(const ir::Program& input, PipelineResult& result) {
  result.outcome = allocator_.allocate(input);
  if (result.outcome) {
    verify(input, "assign", allocator_.assigned(), result);
    verify(input, "lower", allocator_.lowered(), result);
  }
  judge_outcome(input, result);
}

void Pipeline::verify_each_stage(const ir::Program& input, PipelineResult& result) {
  result.outcome =
      allocator_.allocate(input, [&](std::string_view stage, const ir::Program& output) {
        verify(input, stage, output, result);
      });
  judge_outcome(input, result);
}

void Pipeline::judge_outcome(const ir::Program& input, PipelineResult& result) {
  if (result.failure) {
    return;
  }
  const std::string& message = result.outcome.message;
  switch (result.outcome.status) {
  case alloc::Status::allocated:
    break;
  case alloc::Status::does_not_fit:
    judge_refusal(input, result);
    break;
  case alloc::Status::invalid_input:
    fail(result, make_failure("form", "valid-input-refused",
                              "the allocator refused an input that is valid: " + message));
    break;
  case alloc::Status::internal_error:
    fail(result, make_failure("internal", message, "the allocator gave up: " + message));
    break;
  }
}

} // namespace regproof::fuzz
