#include "fuzz/campaign/shrink.h"
#include "fuzz/cli/command.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/io/files.h"
#include "fuzz/outside/outside.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct ReduceOptions {
  std::string file;
  std::string output;
  std::string harness;
  std::optional<std::string> allocator;
  std::optional<std::string> llc;
  std::string test;
  fuzz::Seconds time{300};
  fuzz::MachineChoice machine;
  fuzz::InputLimits limits;
};

fuzz::Shrunk reduce_by_test(const ReduceOptions& options) {
  const std::string input = fuzz::text_to_shrink(options.file, options.machine);
  fuzz::catch_interrupts();
  const fuzz::TestCommand test(options.test, options.limits.timeout);
  if (const std::optional<std::string> objection = test.objection(input)) {
    throw fuzz::UserError(options.file,
                          "nothing to reduce: --test must exit with 0 for this file, but gave " +
                              *objection);
  }
  return fuzz::shrink(input, std::cref(test), options.time);
}

fuzz::Replayed replay_once(const ReduceOptions& options) {
  fuzz::FileReplayer replayer(options.harness, options.machine, options.limits);
  if (options.allocator) {
    replayer.choose(fuzz::find_outside_allocator(*options.allocator, options.limits).harness);
  }
  return replayer.replay(options.file);
}

void announce(const fuzz::Failure& failure, Results& results) {
  // Standard output is for the program.
  if (results.wants_json()) {
    results.add_finding(failure);
  } else {
    results.add_progress(
        fmt::format("ASSERTION FAILED: {}\n{}", failure.signature, failure.message));
  }
}

fuzz::Shrunk reduce_by_signature(const ReduceOptions& options, Results& results) {
  if (is_for_llc(options.file, options.llc)) {
    const ReducedMir reduced =
        reduce_mir(options.file, {options.llc, options.machine, options.limits}, options.time);
    announce(reduced.failure, results);
    return reduced.shrunk;
  }
  fuzz::Replayed replayed = replay_once(options);
  if (!replayed.failure) {
    throw fuzz::UserError(options.file, "nothing to reduce: it shows no finding");
  }
  fuzz::catch_interrupts();
  fuzz::Shrunk shrunk = fuzz::shrink_failure(replayed.harness, replayed.input, *replayed.failure,
                                             options.limits, options.time);
  shrunk.input = fuzz::with_tag(replayed.harness.name, shrunk.input);
  announce(*replayed.failure, results);
  return shrunk;
}

Exit run_reduce(const ReduceOptions& options, Results& results) {
  const auto start = fuzz::Clock::now();
  const fuzz::Shrunk shrunk =
      options.test.empty() ? reduce_by_signature(options, results) : reduce_by_test(options);
  const double seconds = fuzz::Seconds(fuzz::Clock::now() - start).count();
  results["finished"] = shrunk.finished;
  results["tries"] = shrunk.tries;
  results["seconds"] = seconds;
  results["bytes"] = shrunk.input.size();
  if (shrunk.instructions) {
    results["instructions"] = *shrunk.instructions;
  }
  try {
    results.add_program(shrunk.input, options.output);
  } catch (const fuzz::UserError&) {
    results.add_program(shrunk.input, "-"); // The work is not lost.
    throw;
  }
  results.add_progress(fmt::format(
      "{} {} in {} tries and {:.1f} seconds", shrunk.finished ? "Reduced to" : "Stopped early, at",
      shrunk.instructions ? fuzz::counted(*shrunk.instructions, "instruction")
                          : fuzz::counted(shrunk.input.size(), "byte"),
      shrunk.tries, seconds));
  return Exit::holds;
}

} // namespace

void add_reduce_command(Commands& commands) {
  auto [app, options] =
      commands.add("reduce", "Shrink a failing input, keeping its signature", run_reduce);
  app.add_option("FILE", options.file, "Anything that replay takes")->required();
  app.add_option("-o,--output", options.output, "Write the result here")->type_name("FILE");
  CLI::Option* harness =
      app.add_option("--harness", options.harness, "Run this one, whatever the file says")
          ->type_name("NAME|PATH");
  app.add_option("--test", options.test,
                 "Keep whatever this shell command exits with 0 for; {} is the file")
      ->type_name("COMMAND")
      ->excludes(harness);
  add_allocator_option(app, options.allocator)->excludes("--test");
  add_llc_option(app, options.llc)->excludes("--test");
  add_seconds_option(app, "--time", options.time, "Stop after this long, with the best so far");
  add_machine_options(app, options.machine);
  add_limit_options(app, options.limits);
}

} // namespace regproof::cli
