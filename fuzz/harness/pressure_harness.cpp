#include "alloc/ir/text.h"
#include "fuzz/harness/built_in.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/harness/pressure_check.h"
#include "verifier/check/check.h"

namespace regproof::fuzz {
namespace {

/// The naive computation keeps whole sets at every instruction, so it is spared larger programs.
constexpr size_t kMaxInstructionsTimesValues = 6'000;
/// For the same reason most inputs are fresh and small: dozens take the time of one usual program.
constexpr uint32_t kLargestSmall = 25;
constexpr uint64_t kEditPeriod = 50;

/// An input is one program, as for the pipeline, whose mutations this harness borrows.
class PressureHarness : public Harness {
public:
  explicit PressureHarness(const HarnessSettings& settings)
      : programs_(make_pipeline_harness(settings)), generator_(settings.policy),
        machine_(settings.machine) {}

  Verdict run(std::string_view input, Counters& counters) override {
    const std::optional<ir::Program> program = try_parse_program(input);
    if (!program || !checker_.check_input(*program).empty()) {
      return {.accepted = false};
    }
    verifier::Findings findings = check_measures(*program);
    const size_t instructions = program->instructions.size();
    const bool small = instructions * program->values.size() <= kMaxInstructionsTimesValues;
    counters.add("pressure", "measured", instructions);
    counters.add("pressure", "tracked", small ? instructions : 0);
    if (findings.empty() && small) {
      findings = check_live_sets(*program);
    }
    // A seed that outlives comments and spacing, so that a finding replays from any copy.
    const uint64_t seed = instructions + (program->all_operands.size() << 16U);
    if (findings.empty() && small) {
      findings = check_tracker(*program, seed);
    }
    if (findings.empty() && small) {
      findings = check_tracker(with_partial_definitions(*program, seed), seed);
    }
    return findings.empty() ? Verdict{} : Verdict{.failure = to_failure(findings.front())};
  }

  std::optional<std::string> mutate(std::string_view input, uint64_t seed) override {
    return seed % kEditPeriod == 0 ? programs_->mutate(input, seed / kEditPeriod)
                                   : small_program(seed);
  }

  std::optional<std::string> cross_over(std::string_view input, std::string_view donor,
                                        uint64_t seed) override {
    return seed % kEditPeriod == 0 ? programs_->cross_over(input, donor, seed / kEditPeriod)
                                   : small_program(seed);
  }

private:
  std::string small_program(uint64_t seed) {
    const auto size =
        static_cast<uint32_t>(kMinGeneratedSize + seed % (kLargestSmall + 1 - kMinGeneratedSize));
    return ir::print_program(
        generator_.generate({.seed = seed, .size = size, .machine = machine_}));
  }

  std::unique_ptr<Harness> programs_;
  Generator generator_;
  Machine machine_;
  verifier::Checker checker_;
};

} // namespace

std::unique_ptr<Harness> make_pressure_harness(const HarnessSettings& settings) {
  return std::make_unique<PressureHarness>(settings);
}

} // namespace regproof::fuzz
