#include "fuzz/cli/check_kernels.h"

#include "fuzz/campaign/status_line.h"
#include "fuzz/core/case_text.h"
#include "fuzz/report/pictures.h"

#include <fmt/ranges.h>

#include <list>

namespace regproof::cli {
namespace {

using verifier::mir::kStandingNames;
using verifier::mir::Standing;

/// The body of a job. Its answer is the verdict, as the keys of the command's own JSON.
Json check_one(const fuzz::KernelChecker& checker, const std::string& path, bool draws) {
  fuzz::KernelVerdict verdict;
  try {
    verdict = checker.check(path);
  } catch (const fuzz::UserError& error) {
    return {{"error", error.cause()}};
  }
  Json answer{
      {"unjudged", verdict.unjudged}, {"error", verdict.error}, {"warnings", verdict.warnings}};
  for (const fuzz::FunctionVerdict& function : verdict.functions) {
    Json& entry = answer["functions"].emplace_back(
        Json{{"file", path},
             {"function", function.name},
             {"verdict", kStandingNames.at(static_cast<size_t>(function.standing))},
             {"instructions", function.instructions},
             {"allowed", function.allowed}});
    if (function.standing == Standing::sampled || function.standing == Standing::unjudged) {
      entry["reason"] = function.reason;
    }
    if (function.standing == Standing::sampled) {
      entry["reached"] = function.reached;
    }
  }
  for (const fuzz::KernelFinding& finding : verdict.findings) {
    const auto& [rule, signature, message] = finding.failure;
    Json& entry = answer["findings"].emplace_back(Json{{"rule", rule},
                                                       {"signature", signature},
                                                       {"message", message},
                                                       {"file", path},
                                                       {"function", finding.function},
                                                       {"pass", finding.pass}});
    if (finding.lane) {
      entry["lane"] = *finding.lane;
    }
    if (draws) {
      const std::string id =
          fmt::format("f{:x}-{}", std::hash<std::string>()(path), answer["findings"].size());
      entry["picture"] =
          fuzz::describe_and_draw(path, finding.failure, finding.evidence, id).text();
    }
  }
  return answer;
}

struct Job {
  Job(const fuzz::KernelChecker& checker, std::string file, bool draws)
      : path(std::move(file)), answer(fuzz::memory_file()),
        child({path == "-" ? STDIN_FILENO : -1, answer.get(), STDERR_FILENO}, [&] {
          const std::string text =
              check_one(checker, path, draws).dump(-1, ' ', false, Json::error_handler_t::replace);
          return fuzz::write_all(STDOUT_FILENO, text) ? EXIT_SUCCESS : EXIT_FAILURE;
        }) {}

  std::string path;
  fuzz::Descriptor answer;
  fuzz::Child child;
};

class KernelReport {
public:
  explicit KernelReport(Results& results) : results_(results) {
    for (const std::string_view standing : kStandingNames) {
      counts_[standing] = 0;
    }
  }

  void add(const std::string& path, Json answer) {
    ++files_;
    results_.add_warnings(answer.value("warnings", std::vector<std::string>()));
    for (Json& function : answer["functions"]) {
      add_function(path, std::move(function));
    }
    for (Json& finding : answer["findings"]) {
      if (finding.contains("picture") && results_["findings"].size() < kMostDrawn) {
        pictures_.add("{}", fuzz::Markup::trusted(finding["picture"].get<std::string>()));
      }
      finding.erase("picture");
      results_.add_finding({finding["rule"], finding["signature"], finding["message"]},
                           fuzz::print_place(path, {})) = finding;
    }
    if (const std::string error = answer.value("error", ""); !error.empty()) {
      results_.add_error(fuzz::UserError(path, error));
      ++refused_;
    } else if (const std::string reason = answer.value("unjudged", ""); !reason.empty()) {
      results_.add_unjudged(path, {}, reason);
    }
  }

  [[nodiscard]] std::string describe_counts() const {
    return fmt::format("{} proved, {} sampled, {} not judged, {} faulty", counts_.at("proved"),
                       counts_.at("sampled"), counts_.at("unjudged"), counts_.at("faulty"));
  }

  Exit finish(const fuzz::KernelChecker& checker, const KernelRun& run) {
    const size_t findings = results_["findings"].size();
    const size_t functions = verdicts_.size();
    const std::string scope = fmt::format(
        "{} in {}, as {} compiles them, from SSA form to the first machine-cp",
        fuzz::counted(functions, "function"), fuzz::counted(files_, "file"), checker.title);
    std::string summary = fmt::format(
        "{} in {}{}\njudged: {}\nfunctions: {}\n", fuzz::counted(findings, "finding"),
        fuzz::counted(instructions_, "instruction"),
        allowed_ == 0 ? "" : fmt::format(", and {} allowed", allowed_), scope, describe_counts());
    if (functions == 0 && findings + refused_ + results_.unjudged() == 0) {
      results_.add_unjudged(run.paths.front(), {}, "there is no function to compile");
    }
    if (refused_ + results_.unjudged() != 0) {
      summary += fmt::format("not judged: {}, named above, so this is no pass\n",
                             fuzz::counted(refused_ + results_.unjudged(), "thing"));
    }
    results_["files"] = files_;
    results_["functions"] = counts_;
    results_["instructions"] = instructions_;
    results_["allowed"] = allowed_;
    results_["judged"] = scope;
    results_["verdicts"] = std::move(verdicts_);
    results_.print(summary);
    const Exit status = findings != 0              ? Exit::finding
                        : refused_ != 0            ? Exit::bad_input
                        : results_.unjudged() != 0 ? Exit::undecided
                                                   : Exit::holds;
    if (!run.html.empty()) {
      fuzz::write_file(run.html, fuzz::make_check_page(summary, status == Exit::holds, pictures_));
    }
    return status;
  }

private:
  void add_function(const std::string& path, Json function) {
    const std::string verdict = function["verdict"];
    const std::string name = function["function"];
    ++counts_.at(verdict);
    instructions_ += function["instructions"].get<size_t>();
    allowed_ += function["allowed"].get<size_t>();
    if (verdict == "unjudged") {
      results_.add_unjudged(path, {}, name + ": " + function["reason"].get<std::string>());
    } else if (verdict == "sampled") {
      results_.print(fmt::format(
          "{}: {} is sampled, and execution has reached {:.0f}% of it. It is not proved: {}\n",
          path, name, std::floor(100 * function["reached"].get<double>()),
          function["reason"].get<std::string>()));
    }
    verdicts_.push_back(std::move(function));
  }

  Results& results_;
  std::map<std::string_view, size_t> counts_;
  Json verdicts_ = Json::array();
  fuzz::Markup pictures_;
  size_t files_ = 0;
  size_t refused_ = 0;
  size_t instructions_ = 0;
  size_t allowed_ = 0;
};

} // namespace

Exit check_kernels(const fuzz::KernelChecker& checker, const KernelRun& run, Results& results) {
  std::vector<std::string> files;
  for (const std::string& path : run.paths) {
    const std::vector<std::string> found =
        fuzz::list_files(path, [&checker](const std::string& file) {
          return std::ranges::count(checker.extensions, fuzz::extension_of(file)) != 0;
        });
    if (found.empty()) {
      throw fuzz::UserError(
          path, fmt::format("this folder has no {} file", fmt::join(checker.extensions, " or ")));
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  KernelReport report(results);
  fuzz::StatusLine status;
  const fuzz::Clock::time_point start = fuzz::Clock::now();
  // Results come out in the order of the files, so those that end early wait for their turn.
  std::list<Job> running;
  std::map<size_t, Json> answers;
  std::map<const Job*, size_t> numbers;
  for (size_t started = 0, reported = 0; reported < files.size();) {
    for (; running.size() < run.jobs && started < files.size(); ++started) {
      numbers[&running.emplace_back(checker, files[started], !run.html.empty())] = started;
    }
    running.front().child.wait(fuzz::Seconds(running.size() == 1 ? 0.2 : 0.002));
    running.remove_if([&](Job& job) {
      const std::optional<int> exit = job.child.status();
      if (exit) {
        answers[numbers.at(&job)] =
            *exit == 0
                ? Json::parse(fuzz::contents_of(job.answer))
                : Json{{"unjudged", "regproof has failed on it: " + fuzz::describe_status(*exit)}};
      }
      return exit.has_value();
    });
    for (; answers.contains(reported); ++reported) {
      status.clear();
      report.add(files[reported], std::move(answers.extract(reported).mapped()));
    }
    status.show(fmt::format("{} of {}: {}", reported, fuzz::counted(files.size(), "file"),
                            report.describe_counts()),
                fuzz::Clock::now() - start);
  }
  status.clear();
  return report.finish(checker, run);
}

} // namespace regproof::cli
