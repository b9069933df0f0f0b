#include "fuzz/outside/outside.h"

#include "alloc/ir/text.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/io/user_error.h"
#include "fuzz/outside/process.h"
#include "verifier/check/check.h"

#include <fmt/core.h>

#include <random>
#include <set>

namespace regproof::fuzz {
namespace {

/// Each process gets this first. Its answer shows that the allocator is up, and comes after the
/// allocator's wishes for features.
constexpr std::string_view kGreeting = "regproof 1\ntarget gfx9 wave64\n\nbb0:\n  #0 exit\n";

constexpr size_t kMostRefusalReasons = 32;

/// Holds the answers of a user's allocator against the verifier.
class OutsideHarness : public Harness {
public:
  /// `start_time` is for the greeting, which waits for the allocator to load.
  OutsideHarness(std::string command, Board& board, const InputLimits& limits, Seconds start_time)
      : command_(std::move(command)), board_(board), limits_(limits), start_time_(start_time) {}

  Verdict run(std::string_view input, Counters& counters) override {
    std::optional<ir::Program> program = try_parse_program(input);
    if (!program || !checker_.check_input(*program).empty()) {
      return {.accepted = false};
    }
    program->header.options = {}; // They are for the built-in allocator.
    const bool was_running = process_.has_value();
    Verdict verdict = try_program(*program, counters);
    // Only a new process shows that this input alone is the cause. A search for a smaller input,
    // which does without stacks too, cannot afford one at each step.
    if (board_.settings.replaying && limits_.trace_stack && was_running && verdict.failure) {
      process_.reset();
      verdict = try_program(*program, counters);
    }
    return verdict;
  }

  /// Without coverage there is nothing to gain from editing a program, so each is new.
  std::optional<std::string> mutate(std::string_view /*input*/, uint64_t seed) override {
    if (!generator_) {
      return std::string(kGreeting);
    }
    return ir::print_program(
        generator_->generate({.seed = seed, .machine = board_.settings.machine}));
  }

private:
  Verdict try_program(const ir::Program& program, Counters& counters) {
    if (std::optional<Failure> failure = process_ ? std::nullopt : start()) {
      return {.failure = std::move(failure), .reproducer = std::string(kGreeting)};
    }
    const std::string text = ir::print_program(program);
    if (!generator_ && !board_.settings.replaying) {
      Policy policy = process_->wishes().applied_to(board_.settings.policy);
      policy[Feature::force_option] = policy[Feature::disable_option] = Switch::off;
      generator_.emplace(policy);
      return {};
    }
    Answer answer = ask(text, limits_);
    if (answer.kind == Answer::Kind::failure) {
      return {.failure = std::move(answer.failure)};
    }
    count(program, answer, counters);
    if (answer.kind == Answer::Kind::refusal) {
      return {};
    }
    std::optional<Failure> failure = judge(program, answer.text);
    if (failure) {
      attach_output(*failure, answer.text);
    }
    return {.failure = std::move(failure)};
  }

  std::optional<Failure> start() {
    process_.emplace(command_);
    Answer answer = ask(kGreeting, {.timeout = start_time_, .memory_mib = limits_.memory_mib});
    return process_ ? std::nullopt : std::optional(std::move(answer.failure));
  }

  Answer ask(std::string_view program, const InputLimits& limits) {
    // The watch over this worker must not count the allocator's time as the worker's.
    const Activity activity = board_.activity.exchange(Activity::idle);
    Answer answer = process_->ask(program, limits);
    board_.activity = activity;
    if (answer.kind == Answer::Kind::failure) {
      process_.reset();
    }
    return answer;
  }

  std::optional<Failure> judge(const ir::Program& input, const std::string& text) {
    ir::Program output;
    try {
      output = ir::parse_program(text);
    } catch (const ir::InputError& error) {
      return make_failure("protocol", "unreadable-output",
                          fmt::format("line {}, column {} of the allocator's output: {}",
                                      error.position().line, error.position().column,
                                      error.what()));
    }
    // A rewritten program would pass with no register assigned at all.
    if (output.header.stage < ir::Stage::assigned) {
      return make_failure("form", "stage",
                          "the output must say 'stage assigned' or 'stage lowered'");
    }
    const verifier::Findings findings = checker_.check_output(input, output);
    return findings.empty() ? std::nullopt : std::optional(to_failure(findings.front()));
  }

  void count(const ir::Program& program, const Answer& answer, Counters& counters) {
    const bool refused = answer.kind == Answer::Kind::refusal;
    counters.add("outcomes", "refused", refused ? 1 : 0);
    if (refused) {
      counters.add("refusals", name_of_reason(answer.text), 1);
    } else {
      counters.add_program(program.instructions.size());
    }
    if (!generator_) {
      return;
    }
    const FeatureCounts before = std::exchange(features_, generator_->counts());
    for (const FeatureInfo& info : kFeatures) {
      counters.add("features", info.name,
                   refused ? 0 : features_[info.feature] - before[info.feature]);
    }
  }

  /// Counters are few and their names are short, whatever the allocator says.
  std::string name_of_reason(std::string_view reason) {
    const std::string signature = make_failure("", reason, "").signature;
    const std::string name =
        signature.empty() ? "no-reason" : signature.substr(1, sizeof(Counters::Entry::name) - 1);
    if (reasons_.size() < kMostRefusalReasons) {
      reasons_.insert(name);
    }
    return reasons_.contains(name) ? name : "other";
  }

  std::string command_;
  Board& board_;
  InputLimits limits_;
  Seconds start_time_;
  std::optional<AllocatorProcess> process_;
  std::optional<Generator> generator_; ///< While fuzzing, once the allocator's wishes are known.
  FeatureCounts features_;             ///< Those counted so far.
  std::set<std::string> reasons_;
  verifier::Checker checker_;
};

uint64_t seed_in(std::span<const std::string> flags) {
  constexpr std::string_view kFlag = "-seed=";
  for (const std::string& flag : flags) {
    if (flag.starts_with(kFlag)) {
      return std::stoull(flag.substr(kFlag.size()));
    }
  }
  return 0;
}

/// Until regproof has gone.
void fuzz_without_coverage(Harness& harness, Board& board, uint64_t seed) {
  std::mt19937_64 seeds(seed);
  while (true) {
    std::string input;
    {
      const HarnessCall call(board, Activity::mutating, input);
      input = harness.mutate(input, seeds()).value();
    }
    const HarnessCall call(board, Activity::running, input);
    Verdict verdict = harness.run(input, board.counters);
    ++board.executions;
    if (verdict.reproducer.empty()) {
      verdict.reproducer = input;
    }
    if (verdict.failure && !send_verdict(kSocketDescriptor, verdict)) {
      return;
    }
  }
}

} // namespace

OutsideAllocator find_outside_allocator(const std::string& command, const InputLimits& limits) {
  if (command.find_first_not_of(" \t\n") == std::string::npos) {
    throw UserError("--allocator needs a command");
  }
  // The shell gives one exit status to its own syntax errors and to many programs' failures.
  Child syntax({-1, -1, STDERR_FILENO}, [&] { return execute({"/bin/sh", "-n", "-c", command}); });
  if (syntax.wait(limits.timeout).value_or(0) != 0) {
    throw UserError("cannot start the allocator: the shell cannot read its command");
  }
  const Clock::time_point start = Clock::now();
  AllocatorProcess trial(command);
  const Answer answer = trial.ask(kGreeting, limits);
  if (const std::optional<std::string> error = trial.start_error()) {
    throw UserError("cannot start the allocator: " + *error);
  }
  const auto work = [command, start_time = limits.timeout](Board& board, const InputLimits& own,
                                                           std::span<const std::string> flags) {
    OutsideHarness harness(command, board, own, start_time);
    if (board.settings.replaying) {
      serve(harness, board, kSocketDescriptor);
    } else {
      fuzz_without_coverage(harness, board, seed_in(flags));
    }
  };
  const Seconds ample = 1.2 * Seconds(Clock::now() - start) + Seconds(1);
  return {.harness = {.name = std::string(kOutsideHarnessName), .share = 1, .own_worker = work},
          .time_to_fail = answer.kind == Answer::Kind::failure ? ample : Seconds()};
}

} // namespace regproof::fuzz
