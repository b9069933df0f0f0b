#include "fuzz/subjects/llvm/blame.h"

#include "verifier/mir/undefined_inserts.h"

#include <algorithm>
#include <ranges>

namespace regproof::fuzz::llvm {
namespace {

bool is_allocator(std::string_view pass) {
  return pass.starts_with("greedy") || pass.starts_with("regalloc") ||
         pass.starts_with("virtregrewriter");
}

/// The compile from `first` to `last`, started from text. So it has fresh live intervals.
std::optional<Kernel> restart(const Llc& llc, const Kernel& kernel, const std::string& first,
                              const std::string& last) {
  Kernel before = without_verifiers(kernel);
  if (find_option(before.options, "-run-pass") != nullptr) {
    return std::nullopt;
  }
  remove_option(before.options, "-stop-after");
  remove_option(before.options, "-filetype");
  set_option(before.options, "-stop-before=" + first);
  const Finished exit = compile_plainly(llc, before);
  Kernel rest{exit.output, true, before.options};
  std::erase_if(rest.options, chooses_passes);
  if (first == last && !is_allocator(first)) {
    rest.options.push_back("-run-pass=" + without_instance(first));
  } else {
    rest.options.insert(rest.options.end(), {"-start-before=" + first, "-stop-after=" + last});
  }
  return exit.succeeded() ? std::optional(std::move(rest)) : std::nullopt;
}

mir::Standing standing_in(const Llc& llc, const std::optional<Kernel>& kernel,
                          const mir::JudgeOptions& options, const std::string& name) {
  const Observation seen = kernel ? observe(llc, *kernel, options) : Observation();
  const auto function = std::ranges::find(seen.functions, name, &ObservedFunction::name);
  return function == seen.functions.end() || !seen.exit.succeeded() ? mir::Standing::unjudged
                                                                    : function->standing;
}

/// For an interval that is wrong in a way that no snapshot shows. Empty if there is no evidence.
std::string find_misleader(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                           const ObservedFunction& function) {
  const std::span<const std::string> suspects(
      std::ranges::find(function.earlier_passes, kCoalescer), function.earlier_passes.end());
  if (suspects.empty() || function.offence != mir::Offence::wrong_code) {
    return {};
  }
  // An allocator that starts from text chooses other registers, so its being right then is chance.
  if (is_allocator(function.pass)) {
    const auto [objection, names] = explain(compile_plainly(llc, with_verifiers(kernel)));
    const auto suspect = std::ranges::find(suspects, objection.pass);
    return names == std::vector{function.name} && objection.is_of_liveness() &&
                   suspect != suspects.end() && !is_allocator(*suspect)
               ? *suspect
               : "";
  }
  const auto standing_from = [&](const std::string& first) {
    return standing_in(llc, restart(llc, kernel, first, function.pass), options, function.name);
  };
  if (std::ranges::any_of(suspects, is_allocator) ||
      standing_from(function.pass) != mir::Standing::proved) {
    return {};
  }
  for (const std::string& suspect : suspects | std::views::reverse) {
    if (standing_from(suspect) == mir::Standing::faulty) {
      return suspect;
    }
  }
  return {};
}

/// It goes by what the coalescer is given, since an earlier pass makes undef of what nothing reads.
bool follows_undefined_insert(const mir::Compile& compile, const ObservedFunction& function) {
  const auto coalesced = std::ranges::find(compile.snapshots, kCoalescer, &mir::Snapshot::pass);
  return (function.misled_by.empty() ? function.pass : function.misled_by) == kCoalescer &&
         mir::is_tied_to_undefined_insert(
             read_function(std::prev(coalesced)->text, mir::Subset::any), function.carriers);
}

} // namespace

void blame_passes(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                  std::span<ObservedFunction> functions) {
  Words numbers;
  for (ObservedFunction& function : functions) {
    if (function.standing == mir::Standing::faulty) {
      numbers.push_back(function.number);
      function.pass.clear();
    }
  }
  if (numbers.empty()) {
    return;
  }
  const Finished exit = run_observed(llc, kernel, {.every_pass = numbers});
  for (const mir::Compile& compile : mir::find_compiles(exit.output)) {
    const auto function = std::ranges::find(functions, compile.number, &ObservedFunction::number);
    if (mir::CompileJudgement closer = judge_compile(compile, options);
        function != functions.end() && closer.standing == mir::Standing::faulty) {
      static_cast<mir::CompileJudgement&>(*function) = std::move(closer);
      if (function->misled_by.empty()) {
        function->misled_by = find_misleader(llc, kernel, options, *function);
      }
      function->follows_undefined_insert = follows_undefined_insert(compile, *function);
    }
  }
}

std::optional<Kernel> isolate_passes(const Llc& llc, const Kernel& kernel,
                                     const mir::JudgeOptions& options,
                                     const ObservedFunction& function) {
  const std::string& pass = function.pass;
  // What an allocator has decided is in no MIR until it is rewritten.
  const std::string last = pass.starts_with("greedy")
                               ? "virtregrewriter" + pass.substr(without_instance(pass).size())
                               : pass;
  std::optional<Kernel> isolated =
      restart(llc, kernel, function.misled_by.empty() ? pass : function.misled_by, last);
  if (standing_in(llc, isolated, options, function.name) == mir::Standing::faulty) {
    return isolated;
  }
  // A wrong interval need not lead to wrong code for LLVM's verifier to see it.
  isolated = function.misled_by.empty()
                 ? std::nullopt
                 : restart(llc, kernel, function.misled_by, function.misled_by);
  if (isolated &&
      explain(compile_plainly(llc, with_verifiers(*isolated))).verdict.is_of_liveness()) {
    return with_verifiers(*isolated);
  }
  return std::nullopt;
}

} // namespace regproof::fuzz::llvm
