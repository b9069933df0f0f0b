#include "fuzz/subjects/command/subject.h"

#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/table.h"
#include "fuzz/subjects/command/process.h"
#include "verifier/judge.h"

#include <fmt/core.h>

#include <set>

namespace regproof::fuzz {
namespace {

/// Each process gets this first. Its answer shows that the allocator is up, and comes after the
/// allocator's wishes for features.
constexpr std::string_view kGreeting = "regproof 1\ntarget gfx9 wave64\n\nbb0:\n  #0 exit\n";

constexpr size_t kMostRefusalReasons = 32;

/// Holds the answers of a user's allocator against the judge.
class CommandSubject : public Subject {
public:
  /// `start_time` is for the greeting, which waits for the allocator to load.
  CommandSubject(std::string command, const HarnessSettings& settings, Seconds start_time)
      : command_(std::move(command)), limits_(settings.limits), replaying_(settings.replaying),
        start_time_(start_time) {}

  Verdict run(std::string_view text, Counters& counters) override {
    std::optional<ir::Program> program = try_parse_program(text);
    if (!program || !judge_.checker.check_input(*program).empty()) {
      return {.accepted = false};
    }
    program->header.options = {}; // They are for the built-in allocator.
    if (!process_) {
      process_.emplace(command_, limits_.memory_mib);
      if (Answer greeting = ask(kGreeting, start_time_); !process_) {
        return {.failure = std::move(greeting.failure), .reproducer = std::string(kGreeting)};
      }
    }
    // A seed may be large. For a replay, the limits have been raised already.
    const size_t timeouts = replaying_ ? 1 : timeouts_for(text.size());
    Answer answer =
        ask(ir::print_program(*program), limits_.timeout * static_cast<double>(timeouts));
    if (answer.kind == Answer::Kind::failure) {
      return {.failure = std::move(answer.failure)};
    }
    if (answer.kind == Answer::Kind::refusal) {
      counters.add("refusals", name_of_reason(answer.text), 1);
      return {.refused = true};
    }
    counters.add_program(program->instructions.size());
    Verdict verdict = judge(*program, answer.text);
    if (verdict.failure) {
      attach_output(*verdict.failure, answer.text);
    }
    return verdict;
  }

  /// Only a new process shows that this case alone is the cause of a failure.
  Verdict diagnose(std::string_view text, Counters& counters) override {
    if (process_) {
      if (Verdict verdict = run(text, counters); !verdict.failure) {
        return verdict;
      }
      process_.reset();
    }
    return run(text, counters);
  }

private:
  Answer ask(std::string_view program, Seconds timeout) {
    Answer answer = process_->ask(program, timeout);
    if (answer.kind == Answer::Kind::failure) {
      process_.reset();
    }
    return answer;
  }

  Verdict judge(const ir::Program& input, const std::string& text) {
    ir::Program output;
    try {
      output = ir::parse_program(text);
    } catch (const ir::InputError& error) {
      return {.failure = make_failure(
                  "protocol", "unreadable-output",
                  fmt::format("line {}, column {} of the allocator's output: {}",
                              error.position().line, error.position().column, error.what()))};
    }
    // A rewritten program would pass with no register assigned at all.
    if (output.header.stage < ir::Stage::assigned) {
      return {.failure = make_failure("form", "stage",
                                      "the output must say 'stage assigned' or 'stage lowered'")};
    }
    const verifier::Findings findings = judge_.judge(input, output, {1, input.all_operands.size()});
    if (findings.empty()) {
      return {};
    }
    return {.failure = to_failure(findings.front()),
            .evidence = evidence_of("The allocator's output", input, output, findings.front())};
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
  InputLimits limits_;
  bool replaying_;
  Seconds start_time_;
  std::optional<AllocatorProcess> process_;
  std::set<std::string> reasons_;
  verifier::Judge judge_;
};

} // namespace

SubjectRow find_command_subject(const std::string& command, const InputLimits& limits) {
  if (command.find_first_not_of(" \t\n") == std::string::npos) {
    throw UserError("--allocator needs a command");
  }
  // The shell gives one exit status to its own syntax errors and to many programs' failures.
  if (const Finished syntax = run_program({"/bin/sh", "-n", "-c", command}, "", {});
      syntax.status != 0) {
    throw UserError("cannot start the allocator: the shell cannot read its command\n" +
                    syntax.errors);
  }
  AllocatorProcess trial(command, limits.memory_mib);
  trial.ask(kGreeting, limits.timeout);
  if (const std::optional<std::string> error = trial.start_error()) {
    throw UserError("cannot start the allocator: " + *error);
  }
  return {.name = std::string(kCommandSubjectName),
          .formats = {&rp_format()},
          .make =
              [command, start_time = limits.timeout](const HarnessSettings& settings) {
                return std::make_unique<CommandSubject>(command, settings, start_time);
              },
          .switches = trial.wishes().as_switches(),
          .batch_size = 1,
          .runs_programs = true};
}

} // namespace regproof::fuzz
