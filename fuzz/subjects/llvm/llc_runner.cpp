#include "fuzz/subjects/llvm/llc_runner.h"

#include "fuzz/subjects/llvm/blame.h"
#include "verifier/mir/undefined_inserts.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace regproof::fuzz::llvm {
namespace {

LlcResult judge_text(const mir::Function& input, const mir::FunctionText& output,
                     ir::Target target) {
  try {
    const mir::Judgement judgement = mir::judge(input, read_function(output, mir::Subset::any),
                                                {.machine = {.target = target}, .runs = 1});
    return result_of(judgement);
  } catch (const mir::SideError& error) {
    return {error.is_in_output ? LlcOutcome::unread_output : LlcOutcome::invalid_input, "",
            error.what(), error.what()};
  } catch (const ir::InputError& error) {
    return {LlcOutcome::unread_output, "", error.what(), error.what()};
  }
}

} // namespace

struct LlcRunner::Job {
  Functions batch;
  const LlcOptions& options;
  std::string_view text; ///< Of a lone function, if it has its own.
  Enough enough;
  std::vector<LlcResult> verdicts;
  std::vector<std::vector<size_t>> parts; ///< Still to run; the last is next.
};

void LlcRunner::judge_all(Job& job, std::span<const size_t> part, std::string_view output) {
  std::unordered_map<std::string_view, mir::FunctionText> outputs;
  std::string trouble = "the output of llc lacks the function";
  try {
    for (const mir::FunctionText& text : mir::find_functions(output)) {
      outputs.emplace(text.name, text);
    }
  } catch (const ir::InputError& error) {
    trouble = fmt::format("the output of llc is not MIR: {}", error.what());
  }
  for (const size_t index : part) {
    const auto found = outputs.find(job.batch[index]->name);
    job.verdicts[index] = found == outputs.end()
                              ? LlcResult{LlcOutcome::unread_output, "", "missing", trouble}
                              : judge_text(*job.batch[index], found->second, job.options.target);
  }
}

void LlcRunner::run_part(Job& job, std::vector<size_t> part) {
  std::vector<const mir::Function*> functions(part.size());
  std::ranges::transform(part, functions.begin(), [&job](size_t i) { return job.batch[i]; });
  const Finished exit = run_llc(
      llc_, job.options, job.text.empty() ? print_functions(functions) : job.text, part.size());
  const auto pass_up_to = [&](auto end) {
    std::for_each(part.begin(), end,
                  [&](size_t index) { job.verdicts[index] = {LlcOutcome::passed}; });
  };
  if (exit.succeeded()) {
    job.options.verifiers ? pass_up_to(part.end()) : judge_all(job, part, exit.output);
    return;
  }
  LlcFailure failure = explain(exit);
  const LlcOutcome outcome = failure.verdict.outcome;
  const auto is_named = [&](size_t index) {
    return part.size() == 1 || std::ranges::count(failure.functions, job.batch[index]->name) != 0;
  };
  const auto culprit = std::ranges::find_if(part, is_named);
  if (culprit == part.end()) {
    const auto middle = part.begin() + static_cast<ptrdiff_t>(part.size() / 2);
    job.parts.emplace_back(middle, part.end());
    job.parts.emplace_back(part.begin(), middle);
    return;
  }
  std::vector<size_t> before(part.begin(), culprit);
  std::vector<size_t> after(culprit + 1, part.end());
  if (part.size() > 1 && (outcome == LlcOutcome::timeout || outcome == LlcOutcome::out_of_memory)) {
    // The batch as a whole may have used up the limit.
    job.parts.insert(job.parts.end(), {std::move(after), {*culprit}, std::move(before)});
    return;
  }
  for (const size_t index : part) {
    job.verdicts[index] = is_named(index) ? failure.verdict : LlcResult{};
  }
  std::erase_if(after, is_named);
  if (job.enough && job.enough(failure.verdict)) {
    job.parts.clear();
  } else if (outcome == LlcOutcome::invalid_input || outcome == LlcOutcome::out_of_registers) {
    // Neither is a sign of where llc stopped, and the rest may well pass together.
    before.insert(before.end(), after.begin(), after.end());
    job.parts.push_back(std::move(before));
  } else if (job.options.verifiers || job.enough) {
    pass_up_to(culprit);
    job.parts.push_back(std::move(after));
  } else {
    // Those before it will pass again, so no function runs more than twice.
    job.parts.insert(job.parts.end(), {std::move(after), std::move(before)});
  }
}

std::vector<LlcResult> LlcRunner::run(Functions batch, const LlcOptions& options,
                                      const Enough& enough) {
  Job job{batch,
          options,
          "",
          enough,
          std::vector<LlcResult>(batch.size()),
          {std::vector<size_t>(batch.size())}};
  std::iota(job.parts[0].begin(), job.parts[0].end(), 0);
  while (!job.parts.empty()) {
    std::vector<size_t> part = std::move(job.parts.back());
    job.parts.pop_back();
    if (!part.empty()) {
      run_part(job, std::move(part));
    }
  }
  return std::move(job.verdicts);
}

LlcResult LlcRunner::run_alone(const Case& one, const LlcOptions& options) {
  const std::array batch{&one.function};
  Job job{batch, options, one.text, {}, std::vector<LlcResult>(1), {}};
  run_part(job, {0});
  return job.verdicts[0];
}

void LlcRunner::bisect(const Case& one, LlcResult& result) {
  const std::vector<std::string> passes = passes_of(llc_, one.options);
  LlcOptions options = one.options;
  options.verifiers = false;
  size_t low = 0;
  for (size_t high = passes.size() - 1; low < high;) {
    const size_t middle = (low + high) / 2;
    options.stop_after = passes[middle];
    if (LlcResult earlier = run_alone(one, options); earlier.outcome == result.outcome) {
      result = std::move(earlier);
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  result.pass = without_instance(passes[low]);
  result.message = fmt::format("from {} on, {}", result.pass, result.message);
  if (result.pass == kCoalescer &&
      mir::is_tied_to_undefined_insert(one.function, result.carriers)) {
    result.name_undefined_insert();
  }
}

void LlcRunner::blame(const Case& one, LlcResult& result) {
  // The plug-in knows which instruction is which, where plain MIR leaves that to a guess.
  if (result.outcome == LlcOutcome::not_proved && llc_.plugin.trouble.empty()) {
    result = outcome_of(observe(llc_, kernel_of(llc_, one), {.runs = 1}));
  }
  if (!result.is_judged_wrong()) {
    return;
  }
  if (llc_.plugin.trouble.empty()) {
    const Kernel kernel = kernel_of(llc_, one);
    std::array<ObservedFunction, 1> function{
        {{{{.standing = mir::Standing::faulty}}, one.function.name, "0"}}};
    blame_passes(llc_, kernel, {.runs = 1}, function);
    // What ends as a wrong claim or a broken constraint may have begun as wrong code.
    if (!function[0].pass.empty() && result.may_be(result_of(function[0]))) {
      result = result_of(function[0]);
      return;
    }
  }
  bisect(one, result);
}

Examination LlcRunner::examine(const Case& one) {
  LlcOptions options = one.options;
  options.verifiers = true;
  LlcResult verified = run_alone(one, options);
  options.verifiers = false;
  LlcResult unverified = run_alone(one, options);
  blame(one, unverified);
  return combine(std::move(verified), std::move(unverified));
}

Kernel kernel_of(const Llc& llc, const Case& one) {
  return without_verifiers({one.text.empty() ? print_function(one.function) : one.text, true,
                            command_line(llc, one.options)});
}

} // namespace regproof::fuzz::llvm
