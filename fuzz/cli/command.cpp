#include "fuzz/cli/command.h"

#include <fmt/core.h>

namespace regproof::cli {

namespace {

/// CLI11 on its own reads `-1` as the largest number, and `010` as eight.
std::string as_plain_decimal(std::string text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos) {
    throw CLI::ValidationError(fmt::format("'{}' is not a whole number, 0 or more", text));
  }
  return text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
}

} // namespace

Commands::Commands()
    : app_("Fuzzing and verification for GPU register allocation, with an allocator built in.",
           "regproof") {
  app_.set_version_flag("--version", "regproof " REGPROOF_VERSION);
  app_.add_flag("--json")->description("Print one JSON object on standard output");
  app_.require_subcommand(0, 1);
  app_.footer("Exit status: 0 all holds, 1 a finding, 2 bad usage or bad input, "
              "3 does not fit, undecided or not judged.");
}

CLI::App& Commands::add_action(const std::string& name, const std::string& description,
                               Action action) {
  CLI::App& command = *app_.add_subcommand(name, description)->group("Commands");
  command.add_flag("--json")->description("Print one JSON object on standard output");
  actions_.emplace_back(&command, std::move(action));
  return command;
}

Exit Commands::dispatch(int argc, const char* const* argv, Results& results) {
  for (const auto& [command, action] : actions_) {
    for (CLI::Option* option : command->get_options()) {
      if (option->get_type_name().starts_with("UINT")) {
        option->transform(as_plain_decimal)->type_name("N");
      }
    }
  }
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
  for (const auto& [flag, words] : passing_on_) {
    const auto is_it = [&flag](std::string_view word) {
      return word.substr(0, word.find('=')) == flag;
    };
    if (end != argv + argc && std::find(argv, end, std::string_view("check")) != end &&
        std::any_of(argv, end, is_it)) {
      words->assign(end + 1, argv + argc);
      argc = static_cast<int>(end - argv);
    }
  }
  Exit status = Exit::bad_input;
  try {
    status = dispatch(argc, argv, results);
  } catch (const fuzz::UserError& error) {
    results.add_error(error);
  } catch (const fuzz::Interrupted&) {
    results.add_error(fuzz::UserError("interrupted"));
  } catch (const std::bad_alloc&) {
    results.add_error(fuzz::UserError("out of memory"));
  } catch (const std::system_error& error) {
    results.add_error(fuzz::UserError(error.what()));
  }
  return results.finish() ? status : Exit::bad_input;
}

} // namespace regproof::cli
