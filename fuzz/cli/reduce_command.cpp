#include "fuzz/campaign/reduction.h"
#include "fuzz/cli/command.h"
#include "fuzz/cli/file_replayer.h"
#include "fuzz/cli/prove_allocation.h"
#include "fuzz/cli/test_command.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/log_text.h"
#include "fuzz/formats/aco/case.h"
#include "fuzz/formats/table.h"

#include <fmt/core.h>

#include <filesystem>

namespace regproof::cli {
namespace {

struct ReduceOptions {
  std::string file;
  std::string output;
  std::string test;
  bool allocation = false;
  fuzz::Seconds time{300};
  ReplayChoice choice;
};

fuzz::ReducedCase reduce_by_test(const ReduceOptions& options) {
  const fuzz::Machine& machine = options.choice.machine;
  std::string text = fuzz::read_file(options.file);
  const bool is_for_aco = fuzz::mesa::is_shader_case(text);
  if (fuzz::extension_of(options.file) == ".aco" || is_for_aco || machine != fuzz::Machine{}) {
    text = (is_for_aco ? fuzz::aco_format() : fuzz::rp_format())
               .import(options.file, fuzz::as_text(options.file, text), machine);
  }
  fuzz::catch_interrupts();
  const TestCommand test(options.test, options.choice.limits.timeout);
  if (const std::optional<std::string> objection = test.objection(text)) {
    throw fuzz::UserError(options.file,
                          "nothing to reduce: --test must exit with 0 for this file, but gave " +
                              *objection);
  }
  const auto try_first = [&test](std::span<const fuzz::Candidate> candidates) {
    return fuzz::Survivors{std::vector<size_t>(test(candidates[0].text) ? 1 : 0), 1};
  };
  return fuzz::reduce_case(
      std::array{&fuzz::rp_format(), &fuzz::copy_format(), &fuzz::aco_format(), &fuzz::ll_format()},
      {}, text, try_first, options.time);
}

fuzz::ReducedCase reduce_while_beaten(const ReduceOptions& options) {
  const std::string text =
      fuzz::rp_format().import(options.file, fuzz::read_text(options.file), options.choice.machine);
  if (!is_beaten(text)) {
    throw fuzz::UserError(options.file,
                          "nothing to reduce: prove --allocation does not call it beaten");
  }
  fuzz::catch_interrupts();
  const auto try_first = [](std::span<const fuzz::Candidate> candidates) {
    if (fuzz::interrupted()) {
      throw fuzz::Interrupted();
    }
    return fuzz::Survivors{std::vector<size_t>(is_beaten(candidates[0].text) ? 1 : 0), 1};
  };
  return fuzz::reduce_case(std::array{&fuzz::rp_format()}, {}, text, try_first, options.time);
}

fuzz::ReducedCase reduce_by_signature(const ReduceOptions& options, fuzz::Attachments& attachments,
                                      Results& results) {
  FileReplayer files(options.choice);
  auto [replayer, text, verdict] = files.replay(options.file);
  if (!verdict.failure) {
    throw fuzz::UserError(options.file, "nothing to reduce: it shows no finding");
  }
  fuzz::catch_interrupts();
  fuzz::ReducedCase reduced = fuzz::reduce_failure(replayer, text, verdict, options.time);
  attachments = std::move(verdict.attachments);
  const fuzz::SubjectRow& subject = replayer.subject();
  reduced.best.text = fuzz::with_tag(subject.name, reduced.best.text, subject.format().extension);
  // Standard output is for the program.
  if (const fuzz::Failure& failure = verdict.failure.value(); results.wants_json()) {
    results.add_finding(failure);
  } else {
    Results::add_progress(
        fmt::format("ASSERTION FAILED: {}\n{}", failure.signature, failure.message));
  }
  return reduced;
}

Exit run_reduce(const ReduceOptions& options, Results& results) {
  const auto start = fuzz::Clock::now();
  fuzz::Attachments attachments;
  const auto [best, tries, finished] = options.allocation ? reduce_while_beaten(options)
                                       : options.test.empty()
                                           ? reduce_by_signature(options, attachments, results)
                                           : reduce_by_test(options);
  const double seconds = fuzz::Seconds(fuzz::Clock::now() - start).count();
  results["finished"] = finished;
  results["tries"] = tries;
  results["seconds"] = seconds;
  results["bytes"] = best.text.size();
  if (best.instructions) {
    results["instructions"] = *best.instructions;
  }
  try {
    results.add_program(best.text, options.output);
  } catch (const fuzz::UserError&) {
    results.add_program(best.text, "-"); // The work is not lost.
    throw;
  }
  for (const auto& [name, text] : attachments) {
    if (std::filesystem::is_regular_file(options.output)) {
      const std::string path = options.output + '.' + name;
      fuzz::write_file(path, text);
      results["attachments"].push_back(path);
      results.add_progress("Wrote " + path);
    }
  }
  results.add_progress(fmt::format(
      "{} {} in {} tries and {:.1f} seconds", finished ? "Reduced to" : "Stopped early, at",
      best.instructions ? fuzz::counted(*best.instructions, "instruction")
                        : fuzz::counted(best.text.size(), "byte"),
      tries, seconds));
  return Exit::holds;
}

} // namespace

void add_reduce_command(Commands& commands) {
  auto [app, options] =
      commands.add("reduce", "Shrink a failing input, keeping its signature", run_reduce);
  app.add_option("FILE", options.file, "Anything that replay takes")->required();
  app.add_option("-o,--output", options.output, "Write the result here")->type_name("FILE");
  CLI::Option* test =
      app.add_option("--test", options.test,
                     "Keep whatever this shell command exits with 0 for; {} is the file")
          ->type_name("COMMAND");
  CLI::Option* allocation =
      app.add_flag("--allocation", options.allocation,
                   "Keep a program on which the built-in allocator's moves can be beaten")
          ->excludes(test);
  for (CLI::Option* subject : add_subject_options(app, options.choice.subjects, false)) {
    subject->excludes(test)->excludes(allocation);
  }
  add_seconds_option(app, "--time", options.time, "Stop after this long, with the best so far");
  add_machine_options(app, options.choice.machine);
  add_limit_options(app, options.choice.limits);
}

} // namespace regproof::cli
