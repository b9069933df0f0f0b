#pragma once

#include "fuzz/campaign/campaign.h"
#include "fuzz/cli/results.h"
#include "fuzz/core/machine.h"
#include "fuzz/core/wording.h"
#include "fuzz/formats/load.h"
#include "fuzz/os/child.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/table.h"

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

  /// Where `check` is given this flag, the words after `--` go to `words` as they are.
  void pass_on_with(std::string flag, std::vector<std::string>& words) {
    passing_on_.emplace_back(std::move(flag), &words);
  }

private:
  using Action = std::function<Exit(Results&)>;

  CLI::App& add_action(const std::string& name, const std::string& description, Action action);
  Exit dispatch(int argc, const char* const* argv, Results& results);

  CLI::App app_;
  std::vector<std::pair<std::string, std::vector<std::string>*>> passing_on_;
  std::vector<std::pair<CLI::App*, Action>> actions_;
};

/// `--target`, `--wave`, `--vgprs` and `--sgprs`.
void add_machine_options(CLI::App& app, fuzz::Machine& machine);

/// `--shader`, for a dump that holds several.
void add_format_option(CLI::App& app, std::string& name, const std::string& description);
void add_shader_option(CLI::App& app, std::optional<size_t>& shader);
/// `--timeout` and `--memory`.
void add_limit_options(CLI::App& app, fuzz::InputLimits& limits);
/// The options of `fuzz::subject_options`, which exclude each other.
std::vector<CLI::Option*> add_subject_options(CLI::App& app, std::vector<fuzz::SubjectName>& chosen,
                                              bool for_campaign);
/// A flag that takes a time in seconds; the present value is shown as the default.
CLI::Option* add_seconds_option(CLI::App& app, const std::string& name, fuzz::Seconds& time,
                                const std::string& description);
/// A flag that takes any of `names`, several times or with commas. `choose` gets each one's index.
CLI::Option* add_names_option(CLI::App& app, const std::string& flag,
                              std::span<const std::string_view> names,
                              const std::string& description,
                              const std::function<void(size_t)>& choose);
/// What `--on` and `--off` have said, in order.
using FeatureChoice = std::vector<std::pair<std::string, fuzz::Switch>>;
void add_feature_options(CLI::App& app, FeatureChoice& choice);

/// What a format generates under: `switches`, overruled by `choice`. Throws `fuzz::UserError` for a
/// feature that the format lacks, or a wave size that the target lacks.
fuzz::HarnessSettings generator_settings(const fuzz::FormatRow& format,
                                         const fuzz::Machine& machine, const FeatureChoice& choice,
                                         fuzz::Switches switches = {});

inline fuzz::LoadedProgram load_program(const std::string& path, const fuzz::Machine& machine,
                                        std::optional<size_t> shader = {}) {
  return fuzz::parse_file(path, fuzz::read_text(path), machine, shader);
}

/// Lists them under `findings` or `fixed`, and counts the former.
size_t add_campaign_findings(const std::vector<fuzz::ListedFinding>& findings, Results& results);

void add_alloc_command(Commands& commands);
void add_check_command(Commands& commands);
void add_fuzz_command(Commands& commands);
void add_gen_command(Commands& commands);
void add_merge_command(Commands& commands);
void add_reduce_command(Commands& commands);
void add_replay_command(Commands& commands);
void add_report_command(Commands& commands);
void add_pressure_command(Commands& commands);
void add_prove_command(Commands& commands);

} // namespace regproof::cli
