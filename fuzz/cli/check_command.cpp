#include "fuzz/cli/command.h"
#include "fuzz/io/files.h"
#include "fuzz/io/load.h"
#include "fuzz/io/mir_pair.h"
#include "verifier/wave/wave.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct CheckOptions {
  std::string input;
  std::string output;
  std::optional<size_t> shader;
  fuzz::MachineChoice machine;
  std::vector<verifier::Rule> allowed;
  std::optional<unsigned> paths;
};

/// The verdicts on the programs of one `check`.
class CheckReport {
public:
  CheckReport(const CheckOptions& options, Results& results)
      : options_(options), results_(results) {}

  void add(const ir::Program& input, const ir::Program& output, verifier::Findings findings,
           std::chrono::nanoseconds time) {
    // The interpreter is a second opinion: where the static rules object, they say more.
    if (std::ranges::all_of(findings, [](const verifier::Finding& finding) {
          return finding.rule == verifier::Rule::wave64_overlap;
        })) {
      execute(input, output, findings);
    }
    ++programs_;
    instructions_ += input.instructions.size();
    time_ += time;
    for (const verifier::Finding& finding : findings) {
      if (std::ranges::count(options_.allowed, finding.rule) != 0) {
        ++allowed_;
        continue;
      }
      const bool in_output = finding.output_instruction || !finding.input_instruction;
      const std::string& file =
          in_output && !options_.output.empty() ? options_.output : options_.input;
      const ir::SourcePosition where = in_output
                                           ? fuzz::position_of(output, finding.output_instruction)
                                           : fuzz::position_of(input, finding.input_instruction);
      Json& entry = results_.add_finding(name_of(finding.rule), finding.signature, finding.message,
                                         fuzz::print_place(file, where));
      entry["file"] = file;
      if (where.line != 0) {
        entry["line"] = where.line;
      }
      ++reported_;
    }
  }

  Exit finish() {
    results_["programs"] = programs_;
    results_["instructions"] = instructions_;
    results_["allowed"] = allowed_;
    results_["time_us"]["read"] = microseconds(fuzz::Clock::now() - start_ - time_ - wave_time_);
    results_["time_us"]["check"] = microseconds(time_);
    results_["time_us"]["wave"] = microseconds(wave_time_);
    results_.print(fmt::format("{} in {}{}\n", fuzz::counted(reported_, "finding"),
                               fuzz::counted(instructions_, "instruction"),
                               allowed_ == 0 ? "" : fmt::format(", and {} allowed", allowed_)));
    return reported_ == 0 ? Exit::holds : Exit::finding;
  }

private:
  void execute(const ir::Program& input, const ir::Program& output, verifier::Findings& findings) {
    constexpr unsigned kPathsForPair = 4;
    const unsigned paths = options_.paths.value_or(options_.output.empty() ? 0 : kPathsForPair);
    const auto start = fuzz::Clock::now();
    std::ranges::move(interpreter_.run(input, output, {.count = paths}),
                      std::back_inserter(findings));
    wave_time_ += fuzz::Clock::now() - start;
  }

  const CheckOptions& options_;
  Results& results_;
  size_t programs_ = 0;
  size_t instructions_ = 0;
  size_t reported_ = 0;
  size_t allowed_ = 0;
  fuzz::Clock::time_point start_ = fuzz::Clock::now();
  std::chrono::nanoseconds time_{};
  std::chrono::nanoseconds wave_time_{};
  verifier::Interpreter interpreter_;
};

void check_pair(const CheckOptions& options, Results& results, CheckReport& report) {
  if (options.input == "-" && options.output == "-") {
    throw fuzz::UserError("only one of INPUT and OUTPUT can be standard input");
  }
  const std::string text = fuzz::read_file(options.input);
  if (fuzz::is_mir_file(options.input, text)) {
    fuzz::check_mir({options.input, text}, {options.output, fuzz::read_file(options.output)},
                    options.machine, [&report](const auto&... judged) { report.add(judged...); });
    return;
  }
  const fuzz::LoadedProgram input =
      fuzz::parse_file(options.input, text, options.machine, options.shader);
  results.add_warnings(input.warnings);
  const ir::Program output = fuzz::load_program(options.output, options.machine).program;
  verifier::Checker checker;
  fuzz::require_valid_input(options.input, input.program, checker.check_input(input.program));
  const auto start = fuzz::Clock::now();
  const verifier::Findings findings = checker.check_output(input.program, output);
  report.add(input.program, output, findings, fuzz::Clock::now() - start);
}

void check_mesa(const CheckOptions& options, Results& results, CheckReport& report) {
  const fuzz::CheckedDump dump = fuzz::check_dump(options.input, options.machine, options.shader);
  results.add_warnings(dump.warnings);
  for (const verifier::aco::CheckedShader& shader : dump.shaders) {
    report.add(shader.input, shader.output, shader.findings, shader.check_time);
  }
}

Exit run_check(const CheckOptions& options, Results& results) {
  CheckReport report(options, results);
  if (options.output.empty()) {
    check_mesa(options, results, report);
  } else {
    check_pair(options, results, report);
  }
  return report.finish();
}

} // namespace

void add_check_command(Commands& commands) {
  auto [app, options] =
      commands.add("check", "Judge any allocator's output against its input", run_check);
  app.add_option("INPUT", options.input, "An .rp or .mir program, or an ACO dump, which holds both")
      ->required();
  app.add_option("OUTPUT", options.output, "The allocated program, in the same format");
  add_machine_options(app, options.machine);
  add_shader_option(app, options.shader);
  app.add_option("--paths", options.paths,
                 "Also execute both programs on this many paths; 4 by default, and 0 for a dump")
      ->check(CLI::Range(0U, 1'000'000U).description(""));
  add_names_option(app, "--allow", verifier::kRuleNames, "Leave out the findings of these rules",
                   [&allowed = options.allowed](size_t index) {
                     allowed.push_back(static_cast<verifier::Rule>(index));
                   })
      ->type_name("RULE,...");
}

} // namespace regproof::cli
