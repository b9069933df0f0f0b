#include "alloc/ir/text.h"
#include "fuzz/generate/mutate.h"
#include "fuzz/harness/built_in.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/harness/pipeline.h"
#include "fuzz/harness/pressure_check.h"

namespace regproof::fuzz {
namespace {

using Status = PipelineResult::Status;

/// While fuzzing, one program in this many is also given to a new allocator, and has its liveness
/// checked.
constexpr uint64_t kRepeatPeriod = 32;
/// Edits of a small corpus resemble each other, so at first most inputs are fresh programs. Their
/// share falls to the mutator's own over this many inputs.
constexpr uint64_t kYouth = 50'000;
constexpr uint64_t kFirstFreshPercent = 80;
/// How far back to look for the program that left something behind in the allocator.
constexpr size_t kRemembered = 256;

/// An input is one program, or several that go through one allocator in turn. Every program is
/// parsed from its text, even one that the mutator has just printed, so that a saved input replays
/// exactly.
class PipelineHarness : public Harness {
public:
  explicit PipelineHarness(const HarnessSettings& settings)
      : settings_(settings), pipeline_(settings.verify_every_stage),
        mutator_(settings.policy, settings.machine) {}

  Verdict run(std::string_view input, Counters& counters) override {
    if (settings_.replaying) {
      pipeline_ = Pipeline(settings_.verify_every_stage);
    }
    Verdict verdict;
    for (const std::string_view text : split_programs(input)) {
      if (verdict.accepted && !verdict.failure) {
        verdict = run_program(text, counters);
      }
    }
    return verdict;
  }

  std::optional<std::string> mutate(std::string_view input, uint64_t seed) override {
    const ir::Program* program = prefers_fresh(seed) ? nullptr : valid_program(input, parent_);
    return offer(program != nullptr ? mutator_.mutate(*program, seed) : mutator_.fresh(seed));
  }

  std::optional<std::string> cross_over(std::string_view input, std::string_view donor,
                                        uint64_t seed) override {
    if (prefers_fresh(seed)) {
      return offer(mutator_.fresh(seed));
    }
    const ir::Program* program = valid_program(input, parent_);
    const ir::Program* other = valid_program(donor, donor_);
    if (program == nullptr || other == nullptr) {
      return mutate(input, seed);
    }
    return offer(mutator_.cross_over(*program, *other, seed));
  }

private:
  [[nodiscard]] bool prefers_fresh(uint64_t seed) const {
    return seed % 100 < kFirstFreshPercent * (kYouth - std::min(offers_, kYouth)) / kYouth;
  }

  Verdict run_program(std::string_view text, Counters& counters) {
    std::optional<ir::Program> program;
    try {
      program = ir::parse_program(text);
    } catch (const ir::InputError& error) {
      return reject(text, error.what());
    }
    PipelineResult result = pipeline_.run(*program);
    if (result.status == Status::invalid_input) {
      return reject(text, result.findings.front().message);
    }
    count(*program, result, counters);
    if (!result.failure && (settings_.replaying || ++runs_ % kRepeatPeriod == 0)) {
      if (const verifier::Findings findings = check_measures(*program); !findings.empty()) {
        result.failure = to_failure(findings.front());
      } else if (result.status == Status::holds) {
        result.failure = compare_with_new_allocator(pipeline_, *program);
      }
    }
    Verdict verdict{.failure = std::move(result.failure)};
    if (verdict.failure && verdict.failure->rule == "repeat" && !settings_.replaying) {
      verdict.reproducer = earlier_cause(*program, *verdict.failure) + std::string(text);
    }
    latest_ = (latest_ + 1) % kRemembered;
    recent_[latest_] = text;
    last_program_ = std::move(*program);
    return verdict;
  }

  [[nodiscard]] Verdict reject(std::string_view text, const std::string& cause) const {
    if (text.empty() || text != offered_) {
      return {.accepted = false};
    }
    return {.failure = make_failure("generator", "invalid-program",
                                    "the mutator made an invalid program: " + cause)};
  }

  /// A recent program after which alone `program` fails in the same way; else the last one.
  [[nodiscard]] const std::string& earlier_cause(const ir::Program& program,
                                                 const Failure& failure) const {
    for (size_t age = 0; age < kRemembered; ++age) {
      const std::string& text = recent_[(latest_ + kRemembered - age) % kRemembered];
      if (text.empty()) {
        break;
      }
      Pipeline pipeline;
      pipeline.run(ir::parse_program(text));
      PipelineResult result = pipeline.run(program);
      if (result.status == Status::holds) {
        result.failure = compare_with_new_allocator(pipeline, program);
      }
      if (result.failure && result.failure->signature == failure.signature) {
        return text;
      }
    }
    return recent_[latest_];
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

  void count(const ir::Program& program, const PipelineResult& result, Counters& counters) {
    const bool refused = result.status == Status::does_not_fit;
    counters.add("outcomes", "does-not-fit", refused ? 1 : 0);
    if (refused) {
      counted_features_ = mutator_.counts();
      return;
    }
    counters.add_program(program.instructions.size());
    for (const alloc::PathCount& path : pipeline_.allocator().path_counts()) {
      counters.add("paths", path.name, path.count);
    }
    const FeatureCounts& features = mutator_.counts();
    for (const FeatureInfo& info : kFeatures) {
      counters.add("features", info.name, features[info.feature] - counted_features_[info.feature]);
    }
    counted_features_ = features;
  }

  /// libFuzzer mostly mutates what it has just run, which need not be read again.
  const ir::Program* valid_program(std::string_view text, std::optional<ir::Program>& storage) {
    if (!text.empty() && text == recent_[latest_]) {
      return &last_program_;
    }
    storage = try_parse_program(text);
    return storage && checker_.check_input(*storage).empty() ? &*storage : nullptr;
  }

  const std::string& offer(const ir::Program& program) {
    ++offers_;
    offered_ = ir::print_program(program);
    return offered_;
  }

  HarnessSettings settings_;
  Pipeline pipeline_;
  Mutator mutator_;
  verifier::Checker checker_;
  uint64_t runs_ = 0;
  uint64_t offers_ = 0;
  FeatureCounts counted_features_;
  std::string offered_; ///< The mutator's last result.
  std::array<std::string, kRemembered> recent_;
  size_t latest_ = 0; ///< The index in `recent_` of the text of `last_program_`.
  ir::Program last_program_;
  std::optional<ir::Program> parent_;
  std::optional<ir::Program> donor_;
};

} // namespace

std::unique_ptr<Harness> make_pipeline_harness(const HarnessSettings& settings) {
  return std::make_unique<PipelineHarness>(settings);
}

} // namespace regproof::fuzz
