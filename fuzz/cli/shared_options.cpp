#include "alloc/ir/cursor.h"
#include "fuzz/cli/command.h"
#include "fuzz/formats/table.h"

#include <fmt/ranges.h>

namespace regproof::cli {

void add_machine_options(CLI::App& app, fuzz::Machine& machine) {
  const auto set_target = [&machine](const std::string& name) {
    const std::optional<ir::Target> target = ir::find_target(name);
    if (!target) {
      std::string known;
      for (const ir::ProcessorInfo& info : ir::all_generations()) {
        known += fmt::format("{}, ", info.name);
      }
      throw CLI::ValidationError(
          "--target", fmt::format("'{}' is unknown: give one of {}a processor such as gfx1030, or "
                                  "a family such as navi21",
                                  name, known));
    }
    machine.generation = target->generation;
    machine.processor = target->processor;
  };
  app.add_option_function<std::string>(
         "--target", set_target, "A generation (gfx9), processor (gfx1030) or family (navi21)")
      ->type_name("NAME");
  app.add_option("--wave", machine.wave_size, "Lanes in a wave")->check(CLI::IsMember({32U, 64U}));
  app.add_option("--vgprs", machine.vgpr_limit, "Use at most this many VGPRs")
      ->check(CLI::Range(1U, ir::kMaxVgprs).description(""));
  app.add_option("--sgprs", machine.sgpr_limit, "Use at most this many SGPRs")
      ->check(CLI::Range(0U, 128U).description(""));
}

void add_shader_option(CLI::App& app, std::optional<size_t>& shader) {
  app.add_option("--shader", shader, "Which shader of a dump, from 1");
}

void add_limit_options(CLI::App& app, fuzz::InputLimits& limits) {
  add_seconds_option(app, "--timeout", limits.timeout, "An input that takes longer is a finding")
      ->check(CLI::Range(0.01, 1e9).description(""));
  app.add_option("--memory", limits.memory_mib, "An input that needs more MiB is a finding")
      ->check(CLI::Range(size_t{128}, size_t{1} << 30).description(""))
      ->capture_default_str();
}

std::vector<CLI::Option*> add_subject_options(CLI::App& app, std::vector<fuzz::SubjectName>& chosen,
                                              bool for_campaign) {
  std::vector<CLI::Option*> added;
  for (const fuzz::SubjectOption& row : fuzz::subject_options()) {
    CLI::Option* option = app.add_option(std::string(row.flag))
                              ->description(std::string(row.description))
                              ->type_name(std::string(row.value_name))
                              ->each([&chosen, &row](const std::string& argument) {
                                chosen.push_back({&row, argument});
                              });
    if (for_campaign && row.takes_several) {
      option->type_name(fmt::format("{},...", row.value_name))
          ->delimiter(',')
          ->expected(1, -1)
          ->allow_extra_args();
    }
    for (CLI::Option* other : added) {
      option->excludes(other);
    }
    added.push_back(option);
  }
  return added;
}

CLI::Option* add_seconds_option(CLI::App& app, const std::string& name, fuzz::Seconds& time,
                                const std::string& description) {
  const auto set_time = [name, &time](const double& seconds) {
    if (!std::isfinite(seconds) || seconds < 0) {
      throw CLI::ValidationError(name, "give a number of seconds, 0 or more");
    }
    time = fuzz::Seconds(seconds);
  };
  return app.add_option_function<double>(name, set_time, description)
      ->type_name("SECONDS")
      ->default_str(fmt::format("{:g}", time.count()));
}

void add_format_option(CLI::App& app, std::string& name, const std::string& description) {
  std::vector<std::string> names;
  for (const fuzz::FormatRow* format : fuzz::generated_formats()) {
    names.emplace_back(format->name);
  }
  app.add_option("--format", name, description)->transform(CLI::IsMember(names, CLI::ignore_case));
}

void add_feature_options(CLI::App& app, FeatureChoice& choice) {
  std::vector<std::string_view> names;
  for (const fuzz::FormatRow* format : fuzz::generated_formats()) {
    std::ranges::copy_if(
        format->features, std::back_inserter(names),
        [&names](std::string_view name) { return std::ranges::count(names, name) == 0; });
  }
  const auto add = [&](const std::string& flag, fuzz::Switch setting, const std::string& text) {
    add_names_option(app, flag, names, text, [&choice, setting, names](size_t index) {
      choice.emplace_back(names[index], setting);
    })->type_name("FEATURE,...");
  };
  add("--on", fuzz::Switch::on, "Let every generated program use these features");
  add("--off", fuzz::Switch::off, "Keep these features out of generated programs");
}

CLI::Option* add_names_option(CLI::App& app, const std::string& flag,
                              std::span<const std::string_view> names,
                              const std::string& description,
                              const std::function<void(size_t)>& choose) {
  const auto set =
      [=, known = std::vector(names.begin(), names.end())](const std::vector<std::string>& given) {
        for (const std::string& name : given) {
          const auto found = std::ranges::find_if(known, [&name](std::string_view candidate) {
            return ir::is_keyword(name, candidate);
          });
          if (found == known.end()) {
            throw CLI::ValidationError(
                flag, fmt::format("'{}' is unknown: give one of {}", name, fmt::join(known, ", ")));
          }
          choose(static_cast<size_t>(found - known.begin()));
        }
      };
  return app.add_option_function<std::vector<std::string>>(flag, set, description)
      ->delimiter(',')
      ->allow_extra_args(false);
}

fuzz::HarnessSettings generator_settings(const fuzz::FormatRow& format,
                                         const fuzz::Machine& machine, const FeatureChoice& choice,
                                         fuzz::Switches switches) {
  if (machine.generation) {
    static_cast<void>(machine.applied_to({}));
  }
  for (const auto& [name, setting] : choice) {
    const auto found = std::ranges::find(format.features, name);
    if (found == format.features.end()) {
      throw fuzz::UserError(fmt::format("{} has no feature '{}': give one of {}", format.title,
                                        name, fmt::join(format.features, ", ")));
    }
    switches.at(static_cast<size_t>(found - format.features.begin())) = setting;
  }
  return {.machine = machine, .switches = switches};
}

} // namespace regproof::cli
