#include "fuzz/subjects/llvm/observed_compile.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz::llvm {
namespace {

bool is_verifier_option(std::string_view option) {
  return option.starts_with("-verify-") && !option.ends_with("=0") && !option.ends_with("=false");
}

Finished run_on(const Llc& llc, const Kernel& kernel, Words options) {
  options.insert(options.begin(), llc.path);
  options.insert(options.end(), {kernel.is_mir ? "-x=mir" : "-x=ir", "-"});
  return run_program(options, kernel.bytes, llc.limits);
}

} // namespace

Finished run_observed(const Llc& llc, const Kernel& kernel, const PluginRequest& request) {
  Words options{"-load=" + llc.plugin.path};
  Words passes;
  for (const std::string& option : kernel.options) {
    if (option_name(option) == "-run-pass") {
      passes.push_back(option.substr(option.find('=') + 1));
    } else if (!is_verifier_option(option) && option != "-o=-") {
      options.push_back(option);
    }
  }
  if (!passes.empty()) {
    const std::string list = fmt::to_string(fmt::join(passes, ","));
    std::string observed = "-run-pass=regproof-observe,";
    for (const char c : list) {
      observed += c == ',' ? ",regproof-observe," : std::string(1, c);
    }
    options.insert(options.end(), {observed + ",regproof-observe", "-regproof-run-passes=" + list});
  } else if (kernel.is_mir) {
    options.emplace_back("-regproof-mir-input");
  }
  if (!request.every_pass.empty()) {
    options.push_back(fmt::format("-regproof-every-pass={}", fmt::join(request.every_pass, ",")));
  }
  if (request.events) {
    options.emplace_back("-regproof-events");
  }
  for (const std::string& mark : request.marks) {
    options.push_back("-regproof-mark=" + mark);
  }
  if (!request.marks.empty()) {
    options.emplace_back("-regproof-every-pass=none");
    set_option(options, "-o=-");
  } else if (find_option(options, "-o") == nullptr) {
    options.emplace_back("-o=/dev/null");
  }
  return run_on(llc, kernel, std::move(options));
}

Finished compile_plainly(const Llc& llc, const Kernel& kernel) {
  Words options = kernel.options;
  set_option(options, "-o=-");
  return run_on(llc, kernel, std::move(options));
}

Kernel without_verifiers(Kernel kernel) {
  std::erase_if(kernel.options, is_verifier_option);
  return kernel;
}

Kernel with_verifiers(Kernel kernel) {
  kernel = without_verifiers(std::move(kernel));
  kernel.options.insert(kernel.options.end(),
                        {"-verify-machineinstrs", "-verify-coalescing", "-verify-regalloc"});
  return kernel;
}

bool chooses_passes(const std::string& option) {
  return option.starts_with("-run-pass=") || option.starts_with("-start-") ||
         option.starts_with("-stop-");
}

std::string without_instance(std::string_view pass) {
  return std::string(pass.substr(0, pass.find(',')));
}

Observation observe(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options,
                    const PluginRequest& request) {
  Observation seen{.exit = run_observed(llc, kernel, request)};
  for (const mir::Compile& compile : mir::find_compiles(seen.exit.output)) {
    seen.functions.push_back({judge_compile(compile, options), std::string(compile.name),
                              std::string(compile.number), compile.is_complete,
                              std::string(compile.events)});
  }
  return seen;
}

LlcResult result_of(const mir::Judgement& judgement) {
  if (judgement.standing != mir::Standing::faulty) {
    return judgement.standing == mir::Standing::proved
               ? LlcResult{LlcOutcome::passed}
               : LlcResult{LlcOutcome::not_proved, "", "",
                           "it is not proved right: " + judgement.reason};
  }
  const verifier::Finding& finding = judgement.faults.back().finding;
  LlcResult result{LlcOutcome::wrong_code, "", "", finding.message, evidence_of(judgement),
                   judgement.carriers};
  if (judgement.offence == mir::Offence::wrong_claim) {
    result.outcome = LlcOutcome::wrong_claim;
    result.detail = judgement.is_claim_of_interval ? kLiveInterval : "";
  } else if (judgement.offence == mir::Offence::constraint) {
    result.outcome = LlcOutcome::constraint;
    result.detail = finding.kind;
  } else if (judgement.offence == mir::Offence::inactive_lane) {
    result.detail = name_of(finding.rule);
  } else {
    result.detail = judgement.shape.name;
    result.message += '\n' + judgement.shape.story;
  }
  return result;
}

LlcResult result_of(const ObservedFunction& function) {
  LlcResult result = result_of(static_cast<const mir::Judgement&>(function));
  if (!result.is_fault()) {
    return result;
  }
  result.pass = without_instance(function.pass);
  result.message = fmt::format(
      "in {}{}: {}", function.name,
      function.pass.empty() ? "" : fmt::format(", from {} on", function.pass), result.message);
  if (!function.misled_by.empty()) {
    result.message += fmt::format("\n{} acts on a wrong live interval that {} has left.",
                                  result.pass, function.misled_by);
    result.pass = without_instance(function.misled_by);
    result.detail = kLiveInterval;
    // An early clobber on an operand is one more way to overwrite what seems dead.
    result.outcome =
        result.outcome == LlcOutcome::constraint ? LlcOutcome::wrong_code : result.outcome;
  }
  if (function.follows_undefined_insert) {
    result.name_undefined_insert();
  }
  return result;
}

} // namespace regproof::fuzz::llvm
