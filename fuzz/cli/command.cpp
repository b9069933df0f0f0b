#include "fuzz/cli/command.h"

#include <fmt/core.h>

namespace regproof::cli {

Commands::Commands()
    : app_("Fuzzing and verification for GPU register allocation, with an allocator built in.",
           "regproof") {
  app_.set_version_flag("--version", "regproof " REGPROOF_VERSION);
  app_.add_flag("--json")->description("Print one JSON object on standard output");
  app_.require_subcommand(0, 1);
  app_.footer("Exit status: 0 all holds, 1 a finding, 2 bad usage or bad input, "
              "3 does not fit or undecided.");
}

CLI::App& Commands::add_action(const std::string& name, const std::string& description,
                               Action action) {
  CLI::App& command = *app_.add_subcommand(name, description)->group("Commands");
  command.add_flag("--json")->description("Print one JSON object on standard output");
  actions_.emplace_back(&command, std::move(action));
  return command;
}

Exit Commands::dispatch(int argc, const char* const* argv, Results& results) {
  try {
    app_.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    results["version"] = REGPROOF_VERSION;
    results.print(fmt::format("{}\n", version.what()));
    return Exit::holds;
  } catch (const CLI::Success&) {
    results["help"] = app_.help();
    results.print(app_.help());
    return Exit::holds;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app_.get_subcommands();
    throw fuzz::UserError(fmt::format("{}\nSee 'regproof {}--help'.", error.what(),
                                      chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  for (const auto& [command, action] : actions_) {
    if (command->parsed()) {
      return action(results);
    }
  }
  throw fuzz::UserError("no command given\n" + app_.help());
}

Exit Commands::run(int argc, const char* const* argv) {
  // Looked for first, so that a command line that does not parse still gets its answer in JSON.
  const char* const* end = std::find(argv, argv + argc, std::string_view("--"));
  Results results(std::find(argv, end, std::string_view("--json")) != end);
  Exit status = Exit::bad_input;
  try {
    status = dispatch(argc, argv, results);
  } catch (const fuzz::UserError& error) {
    results.add_error(error);
  } catch (const std::bad_alloc&) {
    results.add_error(fuzz::UserError("out of memory"));
  } catch (const std::system_error& error) {
    results.add_error(fuzz::UserError(error.what()));
  }
  return results.finish() ? status : Exit::bad_input;
}

void add_machine_options(CLI::App& app, fuzz::MachineChoice& machine) {
  const auto set_target = [&machine](const std::string& name) {
    machine.generation = ir::find_generation(name);
    if (!machine.generation) {
      std::string known;
      for (const ir::GenerationInfo& info : ir::all_generations()) {
        known += fmt::format("{}, ", info.name);
      }
      throw CLI::ValidationError(
          "--target", fmt::format("'{}' is unknown: give one of {}a processor such as gfx1030, or "
                                  "a family such as navi21",
                                  name, known));
    }
  };
  app.add_option_function<std::string>(
         "--target", set_target, "A generation (gfx9), processor (gfx1030) or family (navi21)")
      ->type_name("NAME");
  app.add_option("--wave", machine.wave_size, "Lanes in a wave")->check(CLI::IsMember({32U, 64U}));
  app.add_option("--vgprs", machine.vgpr_limit, "Use at most this many VGPRs")
      ->check(CLI::Range(1U, ir::kMaxVgprs));
  app.add_option("--sgprs", machine.sgpr_limit, "Use at most this many SGPRs")
      ->check(CLI::Range(0U, 128U));
}

} // namespace regproof::cli
