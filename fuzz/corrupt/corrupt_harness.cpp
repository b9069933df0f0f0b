#include "fuzz/corrupt/corrupt_harness.h"

#include "alloc/ir/text.h"
#include "fuzz/corrupt/trial.h"
#include "fuzz/harness/built_in.h"
#include "fuzz/harness/input_text.h"

namespace regproof::fuzz {
namespace {

class CorruptHarness : public Harness {
public:
  explicit CorruptHarness(const HarnessSettings& settings)
      : programs_(make_pipeline_harness(settings)) {}

  Verdict run(std::string_view input, Counters& counters) override {
    const std::vector<std::string_view> texts = split_programs(input);
    const std::optional<ir::Program> program = try_parse_program(texts.front());
    if (!program || texts.size() > 2 || !checker_.check_input(*program).empty()) {
      return {.accepted = false};
    }
    if (texts.size() == 2) {
      const std::optional<ir::Program> output = try_parse_program(texts.back());
      return {.accepted = output.has_value(),
              .failure = output ? trial_.compare(*program, *output) : std::nullopt};
    }
    TrialCounts counts;
    std::optional<Disagreement> found = trial_.run(*program, counts);
    counters.add_program(program->instructions.size());
    for (size_t kind = 0; kind < kCorruptionNames.size(); ++kind) {
      counters.add("corrupted", kCorruptionNames[kind], counts.kinds[kind].made);
      counters.add("seen-to-fail", kCorruptionNames[kind], counts.kinds[kind].seen_to_fail);
    }
    if (!found) {
      return {};
    }
    return {.failure = std::move(found->failure),
            .reproducer = ir::print_program(*program) + ir::print_program(found->output)};
  }

  std::optional<std::string> mutate(std::string_view input, uint64_t seed) override {
    return programs_->mutate(input, seed);
  }
  std::optional<std::string> cross_over(std::string_view input, std::string_view donor,
                                        uint64_t seed) override {
    return programs_->cross_over(input, donor, seed);
  }

private:
  std::unique_ptr<Harness> programs_; ///< Only its mutator is used.
  verifier::Checker checker_;
  Trial trial_;
};

} // namespace

std::unique_ptr<Harness> make_corrupt_harness(const HarnessSettings& settings) {
  return std::make_unique<CorruptHarness>(settings);
}

} // namespace regproof::fuzz
