#include "fuzz/cli/command.h"
#include "fuzz/cli/dump_copies.h"
#include "fuzz/formats/load.h"
#include "fuzz/formats/mir_pair.h"
#include "verifier/judge.h"

#include <fmt/core.h>

namespace regproof::cli {
namespace {

struct CheckOptions {
  std::string input;
  std::string output;
  std::optional<size_t> shader;
  fuzz::Machine machine;
  verifier::RuleSet allowed;
  std::optional<unsigned> paths;
  std::optional<fuzz::SubjectName> lowerer;
};

/// The verdicts on the programs of one `check`.
class CheckReport {
public:
  CheckReport(const CheckOptions& options, Results& results)
      : options_(options), results_(results) {
    checker().look_past(options.allowed);
    if (const std::optional<fuzz::SubjectName>& name = options.lowerer) {
      copies_.emplace(name->option->make_lowerer(name->argument), options.input, results);
      start_ = fuzz::Clock::now();
    }
  }

  [[nodiscard]] const fuzz::CopyLowerer* lowerer() const {
    return copies_ ? &copies_->lowerer() : nullptr;
  }

  void add_copies(std::span<const verifier::aco::CopySite> copies) {
    if (copies_) {
      const auto start = fuzz::Clock::now();
      reported_ += copies_->add(target_, copies, options_.allowed, allowed_);
      start_ += fuzz::Clock::now() - start;
    }
  }

  verifier::Checker& checker() { return judge_.checker; }

  void add_unjudged(std::span<const verifier::aco::Remark> remarks) {
    for (const auto& [where, reason] : remarks) {
      results_.add_unjudged(options_.input, where, reason);
    }
  }

  void add_refused(const fuzz::UserError& error) {
    results_.add_error(error);
    ++refused_;
  }

  void add(const ir::Program& input, const ir::Program& output, verifier::Findings findings,
           std::chrono::nanoseconds time, bool judged_all) {
    constexpr unsigned kPathsForPair = 4;
    const unsigned paths = options_.paths.value_or(options_.output.empty() ? 0 : kPathsForPair);
    findings = judge_.conclude(input, output, std::move(findings), {.count = paths});
    ++programs_;
    instructions_ += input.instructions.size();
    time_ += time;
    target_ = input.header.target;
    count_virtual_registers(output);
    const size_t reported_before = reported_;
    for (const verifier::Finding& finding : findings) {
      if (options_.allowed.contains(finding.rule)) {
        ++allowed_;
        continue;
      }
      const bool in_output = finding.output_instruction || !finding.input_instruction;
      const std::string& file =
          in_output && !options_.output.empty() ? options_.output : options_.input;
      const ir::SourcePosition where = in_output
                                           ? fuzz::position_of(output, finding.output_instruction)
                                           : fuzz::position_of(input, finding.input_instruction);
      Json& entry = results_.add_finding(
          {std::string(name_of(finding.rule)), finding.signature, finding.message},
          fuzz::print_place(file, where));
      entry["file"] = file;
      if (where.line != 0) {
        entry["line"] = where.line;
      }
      ++reported_;
    }
    if (!judged_all && reported_ == reported_before) {
      results_.add_unjudged(
          options_.input, input.position(0),
          "an allowed finding has ended the check of this program, and may hide others");
    }
  }

  Exit finish() {
    results_["programs"] = programs_;
    results_["instructions"] = instructions_;
    results_["allowed"] = allowed_;
    results_["time_us"]["read"] =
        microseconds(fuzz::Clock::now() - start_ - time_ - judge_.time_executing());
    results_["time_us"]["check"] = microseconds(time_);
    results_["time_us"]["wave"] = microseconds(judge_.time_executing());
    std::string summary = fmt::format("{} in {}", fuzz::counted(reported_, "finding"),
                                      fuzz::counted(instructions_, "instruction"));
    summary += allowed_ == 0 ? "" : fmt::format(", and {} allowed", allowed_);
    if (programs_ != 0) {
      results_["judged"] = describe_scope();
      results_.print(fmt::format("{}\njudged: {}\n", summary, describe_scope()));
    }
    if (copies_ && programs_ != 0) {
      copies_->finish();
    }
    if (refused_ != 0 && programs_ != 0) {
      results_.print(fmt::format("not judged: {} that could not be read\n",
                                 fuzz::counted(refused_, "shader")));
    }
    if (results_.unjudged() != 0) {
      results_.print(fmt::format("not judged: {}, named above, so this is no pass\n",
                                 fuzz::counted(results_.unjudged(), "thing")));
    }
    if (reported_ != 0) {
      return Exit::finding;
    }
    if (refused_ != 0) {
      return Exit::bad_input;
    }
    return results_.unjudged() == 0 ? Exit::holds : Exit::undecided;
  }

private:
  void count_virtual_registers(const ir::Program& output) {
    std::vector<bool> seen(output.header.stage == ir::Stage::rewritten ? output.values.size() : 0);
    for (const ir::Result& result : output.all_results) {
      if (!result.at && result.value.index < seen.size() && !seen[result.value.index]) {
        seen[result.value.index] = true;
        ++virtual_registers_;
      }
    }
  }

  [[nodiscard]] std::string describe_scope() const {
    const bool is_dump = options_.output.empty();
    std::string text =
        fmt::format("{} for {} wave{}", fuzz::counted(programs_, is_dump ? "shader" : "program"),
                    target_.info().name, target_.wave_size);
    if (is_dump) {
      text += copies_
                  ? fmt::format(", from after spilling to the lowering of copies, as {} does it",
                                copies_->lowerer().title)
                  : ", from after spilling to before the lowering of copies";
    }
    if (virtual_registers_ != 0) {
      text += fmt::format(
          "; {} left unallocated, for which values were followed but no place was judged",
          fuzz::counted(virtual_registers_, "virtual register"));
    }
    return text;
  }

  const CheckOptions& options_;
  Results& results_;
  size_t programs_ = 0;
  size_t instructions_ = 0;
  size_t reported_ = 0;
  size_t allowed_ = 0;
  size_t refused_ = 0;
  size_t virtual_registers_ = 0;
  ir::Target target_;
  fuzz::Clock::time_point start_ = fuzz::Clock::now();
  std::chrono::nanoseconds time_{};
  verifier::Judge judge_;
  std::optional<DumpCopies> copies_;
};

void check_pair(const CheckOptions& options, Results& results, CheckReport& report) {
  if (options.input == "-" && options.output == "-") {
    throw fuzz::UserError("only one of INPUT and OUTPUT can be standard input");
  }
  const std::string text = fuzz::read_text(options.input);
  if (fuzz::is_mir_file(options.input, text)) {
    fuzz::check_mir({options.input, text}, {options.output, fuzz::read_text(options.output)},
                    options.machine, report.checker(), [&report](const auto&... judged) {
                      report.add(judged..., report.checker().has_judged_all());
                    });
    return;
  }
  const fuzz::LoadedProgram input =
      fuzz::parse_file(options.input, text, options.machine, options.shader);
  results.add_warnings(input.warnings);
  const ir::Program output = load_program(options.output, options.machine).program;
  report.add_unjudged(input.unjudged);
  verifier::Checker& checker = report.checker();
  fuzz::require_valid_input(options.input, input.program, checker.check_input(input.program));
  const auto start = fuzz::Clock::now();
  const verifier::Findings findings = checker.check_output(input.program, output);
  report.add(input.program, output, findings, fuzz::Clock::now() - start, checker.has_judged_all());
}

void check_dump(const CheckOptions& options, Results& results, CheckReport& report) {
  const auto add_shader = [&](const verifier::aco::CheckedShader& shader,
                              std::span<const verifier::aco::CopySite> copies) {
    results.add_warnings(fuzz::print_remarks(options.input, shader.warnings));
    report.add_unjudged(shader.unjudged);
    report.add(shader.input, shader.output, shader.findings, shader.check_time, shader.judged_all);
    report.add_copies(copies);
  };
  fuzz::check_dump(options.input, fuzz::read_text(options.input), options.machine, options.shader,
                   report.checker(),
                   {add_shader, [&](const fuzz::UserError& error) { report.add_refused(error); },
                    report.lowerer()});
}

Exit run_check(const CheckOptions& options, Results& results) {
  CheckReport report(options, results);
  if (options.output.empty()) {
    check_dump(options, results, report);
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
  CLI::Option* output =
      app.add_option("OUTPUT", options.output, "The allocated program, in the same format");
  for (const fuzz::SubjectOption& row : fuzz::subject_options()) {
    if (row.make_lowerer != nullptr) {
      app.add_option_function<std::string>(
             std::string(row.flag),
             [&row, &lowerer = options.lowerer](const std::string& argument) {
               lowerer = {&row, argument};
             },
             "Also lower the copies of a dump with this source tree, and judge them")
          ->type_name(std::string(row.value_name))
          ->excludes(output);
    }
  }
  add_machine_options(app, options.machine);
  add_shader_option(app, options.shader);
  app.add_option("--paths", options.paths,
                 "Also execute both programs on this many paths; 4 by default, and 0 for a dump")
      ->check(CLI::Range(0U, 1'000'000U).description(""));
  add_names_option(app, "--allow", verifier::kRuleNames, "Leave out the findings of these rules",
                   [&allowed = options.allowed](size_t index) {
                     allowed.add(static_cast<verifier::Rule>(index));
                   })
      ->type_name("RULE,...");
}

} // namespace regproof::cli
