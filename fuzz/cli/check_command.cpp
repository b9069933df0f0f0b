#include "fuzz/cli/check_kernels.h"
#include "fuzz/cli/dump_copies.h"
#include "fuzz/core/case_text.h"
#include "fuzz/formats/load.h"
#include "fuzz/formats/mir_pair.h"
#include "fuzz/report/pictures.h"
#include "verifier/judge.h"
#include "verifier/mir/meaning.h"

#include <fmt/core.h>

#include <set>

namespace regproof::cli {
namespace {

namespace mir = verifier::mir;

constexpr unsigned kPathsForPair = 4;

struct CheckOptions {
  KernelRun run; ///< Its paths are all the words that are no options.
  fuzz::InputLimits limits = fuzz::KernelRequest().limits;
  std::optional<fuzz::SubjectName> compiler;
  std::vector<std::string> compiler_options;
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
      add_finding(finding, file, where,
                  [&] { return fuzz::evidence_of("The output", input, output, finding); });
    }
    if (!judged_all && reported_ == reported_before) {
      results_.add_unjudged(
          options_.input, input.position(0),
          "an allowed finding has ended the check of this program, and may hide others");
    }
  }

  void add(const mir::Function& input, const mir::Function& output, const ir::Target& target,
           const mir::Judgement& judgement, std::chrono::nanoseconds time) {
    ++programs_;
    instructions_ += input.instruction_count();
    time_ += time;
    target_ = target;
    allowed_ += judgement.allowed;
    std::set<uint32_t> unallocated;
    for (const mir::Operand& operand : all_operands(output)) {
      if (operand.def && operand.is_virtual()) {
        unallocated.insert(operand.index);
      }
    }
    virtual_registers_ += unallocated.size();
    for (const mir::Fault& fault : judgement.faults) {
      add_finding(fault.finding, fault.is_in_output ? options_.output : options_.input,
                  fault.position, [&] {
                    return &fault == &judgement.faults.back() ? fuzz::evidence_of(judgement)
                                                              : fuzz::Evidence();
                  })["function"] = input.name;
    }
    if (judgement.standing == mir::Standing::sampled ||
        judgement.standing == mir::Standing::unjudged) {
      results_.add_unjudged(options_.output, output.blocks.front().position,
                            fmt::format("{}: {}{}", input.name,
                                        judgement.standing == mir::Standing::sampled
                                            ? "no execution went wrong, but it is not proved: "
                                            : "",
                                        judgement.reason));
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
    if (!options_.run.html.empty()) {
      fuzz::write_file(options_.run.html,
                       fuzz::make_check_page(
                           summary, reported_ + refused_ + results_.unjudged() == 0, pictures_));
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
  Json& add_finding(const verifier::Finding& finding, const std::string& file,
                    ir::SourcePosition where, const std::function<fuzz::Evidence()>& evidence) {
    const fuzz::Failure failure{std::string(name_of(finding.rule)), finding.signature,
                                finding.message};
    Json& entry = results_.add_finding(failure, fuzz::print_place(file, where));
    entry["file"] = file;
    if (where.line != 0) {
      entry["line"] = where.line;
    }
    if (++reported_ <= kMostDrawn && !options_.run.html.empty()) {
      pictures_.add(
          "{}", fuzz::describe_and_draw(file, failure, evidence(), fmt::format("f{}", reported_)));
    }
    return entry;
  }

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
  fuzz::Markup pictures_;
};

void check_pair(const CheckOptions& options, Results& results, CheckReport& report) {
  if (options.input == "-" && options.output == "-") {
    throw fuzz::UserError("only one of INPUT and OUTPUT can be standard input");
  }
  const std::string text = fuzz::read_text(options.input);
  if (fuzz::is_mir_file(options.input, text)) {
    fuzz::check_mir({options.input, text}, {options.output, fuzz::read_text(options.output)},
                    options.machine,
                    {.allowed = options.allowed, .runs = options.paths.value_or(kPathsForPair)},
                    [&report](const auto&... judged) { report.add(judged...); });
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

Exit run_check(const CheckOptions& given, Results& results) {
  if (given.run.html == "-") {
    throw fuzz::UserError("--html needs a file: standard output is for the findings");
  }
  if (given.compiler) {
    const fuzz::KernelRequest request{given.machine, given.limits, given.allowed, given.paths,
                                      given.compiler_options};
    return check_kernels(given.compiler->option->make_checker(given.compiler->argument, request),
                         given.run, results);
  }
  CheckOptions options = given;
  const std::vector<std::string>& paths = given.run.paths;
  for (const fuzz::SubjectOption& row : fuzz::subject_options()) {
    const std::string extension = fuzz::extension_of(paths[0]);
    if (row.make_checker != nullptr &&
        (paths.size() > 2 || extension == ".ll" || extension == ".bc" ||
         std::filesystem::is_directory(paths[0]))) {
      throw fuzz::UserError(fmt::format(
          "give a dump, an input and its output, or kernels and {} {}", row.flag, row.value_name));
    }
  }
  options.input = paths[0];
  options.output = paths.size() == 2 ? paths[1] : "";
  if (options.lowerer && !options.output.empty()) {
    throw fuzz::UserError(
        fmt::format("{} takes a dump, and no second file", options.lowerer->option->flag));
  }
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
  app.add_option(
         "FILE", options.run.paths,
         "An ACO dump; an .rp or .mir program and its allocated output; or .ll, .bc and .mir files "
         "and folders to compile, and after -- the compiler's options")
      ->required();
  CLI::Option* other = nullptr;
  for (const fuzz::SubjectOption& row : fuzz::subject_options()) {
    if (row.make_lowerer == nullptr && row.make_checker == nullptr) {
      continue;
    }
    const bool lowers = row.make_lowerer != nullptr;
    CLI::Option* option =
        app.add_option_function<std::string>(
               std::string(row.flag),
               [&row, &chosen = lowers ? options.lowerer : options.compiler](
                   const std::string& argument) { chosen = {&row, argument}; },
               lowers ? "Also lower the copies of a dump with this source tree, and judge them"
                      : "Compile the files with this program, and judge that compile")
            ->type_name(std::string(row.value_name));
    if (!lowers) {
      commands.pass_on_with(std::string(row.flag), options.compiler_options);
    }
    if (other != nullptr) {
      option->excludes(other);
    }
    other = option;
  }
  app.add_option("--jobs", options.run.jobs, "Files that are compiled at once")
      ->check(CLI::Range(1U, 4096U).description(""))
      ->capture_default_str();
  add_limit_options(app, options.limits);
  app.add_option("--html", options.run.html, "Draw the findings on this page")->type_name("FILE");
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
