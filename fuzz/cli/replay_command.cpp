#include "fuzz/campaign/replay.h"
#include "fuzz/cli/command.h"
#include "fuzz/outside/outside.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct ReplayOptions {
  std::vector<std::string> paths;
  std::string harness;
  std::optional<std::string> allocator;
  std::optional<std::string> llc;
  fuzz::MachineChoice machine;
  fuzz::InputLimits limits;
};

Exit run_replay(const ReplayOptions& options, Results& results) {
  fuzz::FileReplayer replayer(options.harness, options.machine, options.limits);
  if (options.allocator) {
    replayer.choose(fuzz::find_outside_allocator(*options.allocator, options.limits).harness);
  }
  size_t passed = 0;
  size_t failed = 0;
  size_t unread = 0;
  for (const std::string& path : options.paths) {
    const std::vector<std::string> files = fuzz::list_reproducers(path);
    if (files.empty()) {
      results.add_warning(path + ": holds nothing to replay");
    }
    for (const std::string& file : files) {
      try {
        if (is_for_llc(file, options.llc)) {
          ++(replay_mir(file, {options.llc, options.machine, options.limits}, results) ? failed
                                                                                       : passed);
          continue;
        }
        const fuzz::Replayed replayed = replayer.replay(file);
        ++(replayed.failure ? failed : passed);
        if (replayed.failure) {
          Json& entry = results.add_finding(*replayed.failure, fuzz::print_place(file, {}));
          entry["harness"] = replayed.harness.name;
          entry["file"] = file;
        }
      } catch (const fuzz::UserError& error) {
        results.add_error(error.file().empty() ? fuzz::UserError(file, error.what()) : error);
        ++unread;
      }
    }
  }
  results["files"] = passed + failed + unread;
  results["passed"] = passed;
  results.print(fmt::format("{} passed, {} failed{}\n", passed, failed,
                            unread == 0 ? "" : fmt::format(", {} not replayed", unread)));
  if (unread != 0) {
    return Exit::bad_input;
  }
  return failed == 0 ? Exit::holds : Exit::finding;
}

} // namespace

void add_replay_command(Commands& commands) {
  auto [app, options] = commands.add("replay", "Run saved inputs again", run_replay);
  app.add_option("PATH", options.paths,
                 ".rp or .mir files, ACO dumps, libFuzzer artifacts or folders")
      ->required();
  app.add_option("--harness", options.harness, "Run this one, whatever a file says")
      ->type_name("NAME|PATH");
  add_allocator_option(app, options.allocator);
  add_llc_option(app, options.llc);
  add_machine_options(app, options.machine);
  add_limit_options(app, options.limits);
}

} // namespace regproof::cli
