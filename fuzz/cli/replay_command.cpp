#include "fuzz/cli/command.h"
#include "fuzz/cli/file_replayer.h"
#include "fuzz/formats/table.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct ReplayOptions {
  std::vector<std::string> paths;
  ReplayChoice choice;
};

Exit run_replay(const ReplayOptions& options, Results& results) {
  FileReplayer replayer(options.choice);
  size_t passed = 0;
  size_t refused = 0;
  size_t failed = 0;
  size_t unread = 0;
  for (const std::string& path : options.paths) {
    const std::vector<std::string> files = fuzz::list_files(path, fuzz::is_case_file);
    if (files.empty()) {
      results.add_warnings({path + ": holds nothing to replay"});
    }
    for (const std::string& file : files) {
      try {
        const Replayed replayed = replayer.replay(file);
        if (const std::optional<fuzz::Failure>& failure = replayed.verdict.failure) {
          Json& entry = results.add_finding(*failure, fuzz::print_place(file, {}));
          entry["harness"] = replayed.replayer.subject().name;
          entry["file"] = file;
          ++failed;
        } else if (!replayed.verdict.unjudged.empty()) {
          results.add_unjudged(file, {}, replayed.verdict.unjudged);
        } else {
          ++(replayed.verdict.refused ? refused : passed);
        }
      } catch (const fuzz::UserError& error) {
        results.add_error(error.file().empty() ? fuzz::UserError(file, error.what()) : error);
        ++unread;
      }
    }
  }
  results["files"] = passed + refused + failed + unread + results.unjudged();
  results["passed"] = passed;
  results["refused"] = refused;
  results.print(
      fmt::format("{} passed, {} failed{}{}{}\n", passed, failed,
                  refused == 0 ? "" : fmt::format(", {} refused by the allocator", refused),
                  results.unjudged() == 0 ? "" : fmt::format(", {} not judged", results.unjudged()),
                  unread == 0 ? "" : fmt::format(", {} not replayed", unread)));
  if (unread != 0) {
    return Exit::bad_input;
  }
  if (failed != 0) {
    return Exit::finding;
  }
  return results.unjudged() != 0 || (passed == 0 && refused != 0) ? Exit::undecided : Exit::holds;
}

} // namespace

void add_replay_command(Commands& commands) {
  auto [app, options] = commands.add("replay", "Run saved inputs again", run_replay);
  app.add_option("PATH", options.paths,
                 ".rp, .mir, .ll or .aco files, ACO dumps, libFuzzer artifacts or folders")
      ->required();
  add_subject_options(app, options.choice.subjects, false);
  add_machine_options(app, options.choice.machine);
  add_limit_options(app, options.choice.limits);
}

} // namespace regproof::cli
