#pragma once

#include "fuzz/cli/results.h"
#include "fuzz/io/machine_choice.h"

#include <CLI/CLI.hpp>

#include <functional>
#include <memory>

namespace regproof::cli {

enum class Exit : uint8_t {
  holds = 0,
  finding = 1,
  bad_input = 2,
  does_not_fit = 3,
  undecided = 3,
};

/// The subcommands of the program. Each gets `--help` and `--json`, and reports bad usage or bad
/// input by throwing `fuzz::UserError`.
class Commands {
public:
  Commands();

  /// Declares a command, whose flags are then bound to the members of `options`.
  template <class Options> struct Declared {
    CLI::App& app;
    Options& options;
  };
  template <class Options>
  Declared<Options> add(const std::string& name, const std::string& description,
                        Exit (*action)(const Options&, Results&)) {
    const auto options = std::make_shared<Options>();
    return {add_action(name, description,
                       [options, action](Results& results) { return action(*options, results); }),
            *options};
  }

  Exit run(int argc, const char* const* argv);

private:
  using Action = std::function<Exit(Results&)>;

  CLI::App& add_action(const std::string& name, const std::string& description, Action action);
  Exit dispatch(int argc, const char* const* argv, Results& results);

  CLI::App app_;
  std::vector<std::pair<const CLI::App*, Action>> actions_;
};

/// `--target`, `--wave`, `--vgprs` and `--sgprs`.
void add_machine_options(CLI::App& app, fuzz::MachineChoice& machine);

void add_pressure_command(Commands& commands);
void add_prove_command(Commands& commands);

} // namespace regproof::cli
