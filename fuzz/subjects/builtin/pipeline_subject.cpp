#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/subjects/builtin/path_contexts.h"
#include "fuzz/subjects/builtin/pipeline.h"
#include "fuzz/subjects/builtin/pressure_check.h"
#include "fuzz/subjects/builtin/subjects.h"

namespace regproof::fuzz {
namespace {

using Status = PipelineResult::Status;

/// While fuzzing, one program in this many is also given to a new allocator, and has its liveness
/// checked.
constexpr uint64_t kRepeatPeriod = 128;
/// How far back to look for the program that left something behind in the allocator.
constexpr size_t kRemembered = 256;

/// An input is one program, or several that go through one allocator in turn.
class PipelineSubject : public Subject {
public:
  explicit PipelineSubject(const HarnessSettings& settings)
      : settings_(settings), pipeline_(settings.verify_every_stage) {}

  Verdict run(std::string_view input, Counters& counters) override {
    // ASan sees far more in memory that is new, and has yet to grow.
    if (settings_.replaying || settings_.build == Build::sanitized_behind_fast) {
      pipeline_ = Pipeline(settings_.verify_every_stage);
    }
    Verdict verdict;
    for (const std::string_view text : split_programs(input)) {
      if (verdict.accepted && !verdict.failure) {
        std::optional<ir::Program> program = try_parse_program(text);
        verdict = program
                      ? run_program(std::make_shared<ir::Program>(*std::move(program)), counters)
                      : Verdict{.accepted = false};
      }
    }
    return verdict;
  }

  Verdict run_program(const SharedProgram& program, Counters& counters) override {
    PipelineResult result = pipeline_.run(*program);
    if (result.status == Status::invalid_input) {
      return {.accepted = false};
    }
    Verdict verdict;
    count(*program, result, counters, verdict.events);
    if (!result.failure && (settings_.replaying || ++runs_ % kRepeatPeriod == 0)) {
      result.failure = look_closer(*program, result);
    }
    // The fit rule has judged a refusal, so a replay passes. It only adds nothing to a campaign.
    verdict.refused = result.status == Status::does_not_fit && !settings_.replaying;
    verdict.failure = std::move(result.failure);
    if (result.wrong_output) {
      verdict.evidence =
          evidence_of(result.heading(), *program, *result.wrong_output, result.findings.front());
    }
    if (verdict.failure && verdict.failure->rule == "repeat" && !settings_.replaying) {
      verdict.reproducer = earlier_cause(*program, *verdict.failure) + ir::print_program(*program);
    }
    latest_ = (latest_ + 1) % kRemembered;
    recent_[latest_] = program;
    return verdict;
  }

private:
  [[nodiscard]] std::optional<Failure> look_closer(const ir::Program& program,
                                                   const PipelineResult& result) const {
    // A pipeline that verifies every stage has checked the measures.
    if (!settings_.verify_every_stage) {
      if (const verifier::Findings findings = check_measures(program); !findings.empty()) {
        return to_failure(findings.front());
      }
    }
    return result.status == Status::holds ? compare_with_new_allocator(pipeline_, program)
                                          : std::nullopt;
  }

  /// A recent program after which alone `program` fails in the same way; else the last one.
  [[nodiscard]] std::string earlier_cause(const ir::Program& program,
                                          const Failure& failure) const {
    for (size_t age = 0; age < kRemembered; ++age) {
      const SharedProgram& earlier = recent_[(latest_ + kRemembered - age) % kRemembered];
      if (!earlier) {
        break;
      }
      Pipeline pipeline;
      pipeline.run(*earlier);
      PipelineResult result = pipeline.run(program);
      if (result.status == Status::holds) {
        result.failure = compare_with_new_allocator(pipeline, program);
      }
      if (result.failure && result.failure->signature == failure.signature) {
        return ir::print_program(*earlier);
      }
    }
    return recent_[latest_] ? ir::print_program(*recent_[latest_]) : "";
  }

  static std::optional<Failure> compare_with_new_allocator(const Pipeline& pipeline,
                                                           const ir::Program& input) {
    const alloc::Allocator& reused = pipeline.allocator();
    alloc::Allocator fresh;
    if (fresh.allocate(input) && ir::same_program(fresh.assigned(), reused.assigned()) &&
        ir::same_program(fresh.lowered(), reused.lowered())) {
      return std::nullopt;
    }
    return make_failure("repeat", "reused-allocator-differs",
                        "an allocator that has seen other programs gives another output than a "
                        "new one");
  }

  void count(const ir::Program& program, const PipelineResult& result, Counters& counters,
             std::vector<uint64_t>& events) {
    const bool refused = result.status == Status::does_not_fit;
    counters.add("outcomes", "does-not-fit", refused ? 1 : 0);
    if (refused) {
      return;
    }
    counters.add_program(program.instructions.size());
    count_paths(pipeline_.allocator().paths(), counters, events);
  }

  HarnessSettings settings_;
  Pipeline pipeline_;
  uint64_t runs_ = 0;
  std::array<SharedProgram, kRemembered> recent_;
  size_t latest_ = 0; ///< The index in `recent_` of the last program.
};

} // namespace

std::unique_ptr<Subject> make_pipeline_subject(const HarnessSettings& settings) {
  return std::make_unique<PipelineSubject>(settings);
}

} // namespace regproof::fuzz
