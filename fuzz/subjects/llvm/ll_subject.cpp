#include "fuzz/formats/ll/cases.h"
#include "fuzz/subjects/llvm/bug_report.h"
#include "fuzz/subjects/llvm/examination.h"
#include "fuzz/subjects/llvm/kernels.h"
#include "fuzz/subjects/llvm/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace regproof::fuzz::llvm {
namespace {

/// LLVM's verifiers take several times as long as its passes, and wrong code does not need them. So
/// only the first cases of some batches run under them.
constexpr size_t kVerifiedCases = 6;
constexpr size_t kCasesPerVerified = 24;

struct Trial {
  LlcResult result;
  std::vector<uint64_t> events;
  size_t instructions = 0;
};

std::vector<uint64_t> hash_words(std::string_view text) {
  std::vector<uint64_t> hashes;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    hashes.push_back(std::hash<std::string_view>()(word));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return hashes;
}

template <class Test> std::vector<size_t> take_out(std::vector<size_t>& indices, const Test& test) {
  std::vector<size_t> taken;
  std::ranges::copy_if(indices, std::back_inserter(taken), test);
  std::erase_if(indices, test);
  return taken;
}

/// Compiles cases in as few processes as their options and their failures allow.
class LlBatch {
public:
  LlBatch(const Llc& llc, std::span<const std::string> texts, const KernelRequest& request)
      : trials(texts.size()), llc_(llc) {
    std::vector<std::string> warnings;
    for (const std::string& text : texts) {
      kernels_.push_back(
          within_span(without_verifiers(read_kernel("case.ll", text, request, warnings))));
      std::optional<ll::Module> module = ll::parse_module(text);
      modules_.push_back(module && ll::is_self_contained(*module) ? module : std::nullopt);
    }
  }

  /// Those that are `chosen` get their trials. A failure that is `enough` leaves the rest
  /// `not_run`. Under the verifiers, outputs are not judged.
  void run(std::vector<size_t> chosen, const std::optional<mir::JudgeOptions>& judging,
           const std::function<bool(const LlcResult&)>& enough = {}) {
    std::vector<std::vector<size_t>> parts; // The last is next.
    while (!chosen.empty()) {
      const size_t first = chosen[0];
      parts.insert(parts.begin(), take_out(chosen, [&](size_t i) {
                     return i == first || (modules_[first] && modules_[i] &&
                                           kernels_[i].options == kernels_[first].options);
                   }));
    }
    while (!parts.empty()) {
      std::vector<size_t> part = std::move(parts.back());
      parts.pop_back();
      const std::string named = judging ? run_judged(part, *judging) : run_verified(part);
      if (enough && std::ranges::any_of(part, [&](size_t i) { return enough(trials[i].result); })) {
        return;
      }
      // Whatever is left has been cut off by a failure. The one that llc names runs alone, or else
      // each half.
      std::erase_if(part,
                    [this](size_t i) { return trials[i].result.outcome != LlcOutcome::not_run; });
      const bool is_named =
          std::ranges::any_of(part, [&](size_t i) { return named == name_of(i); });
      std::vector<size_t> suspects =
          take_out(part, [&, middle = part.empty() ? 0 : part[part.size() / 2]](size_t i) {
            return is_named ? named == name_of(i) : i < middle;
          });
      parts.insert(parts.end(), {std::move(part), std::move(suspects)});
      std::erase(parts, std::vector<size_t>());
    }
  }

  std::vector<Trial> trials;

private:
  static std::string name_of(size_t index) { return fmt::format("f{}", index); }

  [[nodiscard]] Kernel joined(std::span<const size_t> part) const {
    if (part.size() == 1) {
      return kernels_[part[0]];
    }
    ll::Module all;
    std::set<std::string> declarations;
    for (const size_t i : part) {
      declarations.insert(modules_[i]->others.begin(), modules_[i]->others.end());
      ll::Function& function = all.functions.emplace_back(modules_[i]->functions[0]);
      const std::string_view name = function.name();
      function.head.replace(static_cast<size_t>(name.data() - function.head.data()), name.size(),
                            '@' + name_of(i));
    }
    all.others.assign(declarations.begin(), declarations.end());
    return {ll::print_definitions(all), false, kernels_[part[0]].options};
  }

  /// These two return the function that llc has failed in, if it is known.
  std::string run_judged(std::span<const size_t> part, const mir::JudgeOptions& options) {
    const Observation seen = observe(llc_, joined(part), options, {.events = true});
    const LlcFailure failure = seen.exit.succeeded() ? LlcFailure() : explain(seen.exit);
    for (const size_t i : part) {
      Trial& trial = trials[i] = {};
      for (const ObservedFunction& function : seen.functions) {
        if (part.size() == 1 || (function.name == name_of(i) && function.is_complete)) {
          trial.result = result_of(function);
          std::ranges::copy(hash_words(function.events), std::back_inserter(trial.events));
          trial.instructions += function.instructions;
        }
      }
      if (part.size() == 1) {
        trial.result = outcome_of(seen);
      } else if (failure.verdict.is_refusal() &&
                 std::ranges::count(failure.functions, name_of(i)) != 0) {
        trial.result = failure.verdict;
      }
    }
    return seen.functions.empty() || seen.functions.back().is_complete ? failure.first_function()
                                                                       : seen.functions.back().name;
  }

  std::string run_verified(std::span<const size_t> part) {
    const Finished exit = compile_plainly(llc_, with_verifiers(joined(part)));
    const LlcFailure failure = exit.succeeded() ? LlcFailure{{LlcOutcome::passed}} : explain(exit);
    for (const size_t i : part) {
      const bool is_known = exit.succeeded() || part.size() == 1 ||
                            std::ranges::count(failure.functions, name_of(i)) != 0;
      trials[i].result = is_known ? failure.verdict : LlcResult();
    }
    return failure.first_function();
  }

  const Llc& llc_;
  std::vector<Kernel> kernels_;
  std::vector<std::optional<ll::Module>> modules_; ///< Of those that can share a process.
};

std::vector<size_t> first_indices(size_t count) {
  std::vector<size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

class LlSubject : public Subject {
public:
  LlSubject(Llc llc, const HarnessSettings& settings) : llc_(std::move(llc)) {
    llc_.limits = settings.limits;
    request_.machine.generation = settings.machine.generation;
    request_.machine.processor = settings.machine.processor;
    request_.machine.wave_size = settings.machine.wave_size;
    // The language leaves such a lane undefined.
    options_.allowed.add(verifier::Rule::inactive_lane);
  }

  Verdict run(std::string_view text, Counters& /*counters*/) override {
    return is_readable(text) ? report(text, examine(text)) : Verdict{.accepted = false};
  }

  Verdict diagnose(std::string_view text, Counters& counters) override {
    Verdict verdict = run(text, counters);
    if (verdict.failure) {
      verdict.attachments = attachments_for(llc_, kernel_of(text), options_, *verdict.failure);
    }
    return verdict;
  }

  std::vector<Verdict> run_batch(std::span<const std::string> cases, Counters& counters) override {
    LlBatch batch(llc_, cases, request_);
    batch.run(first_indices(cases.size()), options_);
    unverified_ += cases.size();
    const size_t due = unverified_ / (kVerifiedCases * kCasesPerVerified) * kVerifiedCases;
    unverified_ -= due * kCasesPerVerified;
    std::vector<size_t> sample = first_indices(std::min(due, cases.size()));
    std::erase_if(sample,
                  [&](size_t i) { return batch.trials[i].result.outcome != LlcOutcome::passed; });
    batch.run(sample, std::nullopt);
    counters.add("outcomes", "run-under-verifiers", sample.size());
    std::vector<Verdict> verdicts(cases.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      Trial& trial = batch.trials[i];
      // A user's kernel may not suit the processor that it has been given.
      const bool is_unfit = trial.result.outcome == LlcOutcome::invalid_input &&
                            !ll::is_generated(ll::parse_module(cases[i]).value());
      Examination examination{is_unfit ? LlcResult{LlcOutcome::not_selected} : trial.result};
      if (examination.verdict.is_fault() && !known_crashes_.contains(trial.result.signature())) {
        examination = examine(cases[i]);
      }
      if (examination.verdict.outcome == LlcOutcome::crash) {
        known_crashes_.insert(examination.verdict.signature());
      }
      verdicts[i] = report(cases[i], examination);
      verdicts[i].events = std::move(trial.events);
      counters.add("outcomes", name_of(examination.verdict.outcome), 1);
      if (!verdicts[i].refused && verdicts[i].unjudged.empty()) {
        counters.add_program(trial.instructions);
      }
    }
    return verdicts;
  }

  Survivors sift(const KeptFailure& goal, std::span<const std::string> candidates,
                 Counters& /*counters*/) override {
    if (std::exchange(goal_text_, goal.text) != goal.text) {
      goal_ = examine(goal.text);
    }
    const LlcResult& wanted = goal_.verdict;
    const auto is_alike = [&wanted](const LlcResult& result) { return result.may_be(wanted); };
    LlBatch batch(llc_, candidates, request_);
    Survivors survivors{first_indices(candidates.size()), candidates.size()};
    batch.run(survivors.kept,
              wanted.outcome == LlcOutcome::verifier ? std::nullopt : std::optional(options_),
              [&](const LlcResult& result) { return wanted.ends_llc() && is_alike(result); });
    std::erase_if(survivors.kept, [&](size_t i) { return !is_alike(batch.trials[i].result); });
    if (wanted.ends_llc() && !survivors.kept.empty()) {
      survivors.tried = survivors.kept[0] + 1;
    }
    survivors.confirm_first([&](size_t i) { return examine(candidates[i]).keeps(goal_); });
    return survivors;
  }

private:
  [[nodiscard]] Kernel kernel_of(std::string_view text) const {
    std::vector<std::string> warnings;
    return without_verifiers(read_kernel("case.ll", std::string(text), request_, warnings));
  }

  [[nodiscard]] Examination examine(std::string_view text) const {
    return examine_kernel(llc_, kernel_of(text), options_);
  }

  [[nodiscard]] Verdict report(std::string_view text, const Examination& examination) const {
    Verdict verdict = examination.as_verdict();
    if (const std::optional<ll::Module> module =
            verdict.failure ? ll::parse_module(text) : std::nullopt) {
      const Kernel kernel = kernel_of(text);
      const bool needs_verifiers = examination.verdict.outcome == LlcOutcome::verifier;
      verdict.reproducer =
          print_header(llc_, needs_verifiers ? with_verifiers(kernel) : kernel, *verdict.failure) +
          ll::print_definitions(*module);
    }
    return verdict;
  }

  Llc llc_;
  KernelRequest request_;
  mir::JudgeOptions options_{.runs = 1};
  size_t unverified_ = 0;
  std::set<std::string> known_crashes_; ///< They are not examined again.
  std::string goal_text_;
  Examination goal_;
};

} // namespace

std::unique_ptr<Subject> make_ll_subject(const Llc& llc, const HarnessSettings& settings) {
  return std::make_unique<LlSubject>(llc, settings);
}

} // namespace regproof::fuzz::llvm
