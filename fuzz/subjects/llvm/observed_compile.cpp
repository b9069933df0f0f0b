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

Finished run_observed(const Llc& llc, const Kernel& kernel, const Words& every_pass) {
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
  if (!every_pass.empty()) {
    options.push_back(fmt::format("-regproof-every-pass={}", fmt::join(every_pass, ",")));
  }
  if (find_option(options, "-o") == nullptr) {
    options.emplace_back("-o=/dev/null");
  }
  return run_on(llc, kernel, std::move(options));
}

} // namespace

Finished compile_plainly(const Llc& llc, const Kernel& kernel) {
  Words options = kernel.options;
  set_option(options, "-o=-");
  return run_on(llc, kernel, std::move(options));
}

Kernel without_verifiers(Kernel kernel) {
  std::erase_if(kernel.options, is_verifier_option);
  return kernel;
}

Observation observe(const Llc& llc, const Kernel& kernel, const mir::JudgeOptions& options) {
  Observation seen{.exit = run_observed(llc, kernel, {})};
  for (const mir::Compile& compile : mir::find_compiles(seen.exit.output)) {
    seen.functions.push_back(
        {judge_compile(compile, options), std::string(compile.name), std::string(compile.number)});
  }
  return seen;
}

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
  const Finished exit = run_observed(llc, kernel, numbers);
  for (const mir::Compile& compile : mir::find_compiles(exit.output)) {
    const auto function = std::ranges::find(functions, compile.number, &ObservedFunction::number);
    if (mir::CompileJudgement closer = judge_compile(compile, options);
        function != functions.end() && closer.standing == mir::Standing::faulty) {
      static_cast<mir::CompileJudgement&>(*function) = std::move(closer);
    }
  }
}

LlcResult result_of(const mir::Judgement& judgement, std::string_view pass) {
  if (judgement.standing != mir::Standing::faulty) {
    return {LlcOutcome::passed};
  }
  const verifier::Finding& finding = judgement.faults.back().finding;
  LlcResult result{LlcOutcome::wrong_code, std::string(pass.substr(0, pass.find(','))), "",
                   finding.message, evidence_of(judgement)};
  if (judgement.offence == mir::Offence::wrong_claim) {
    result.outcome = LlcOutcome::wrong_claim;
  } else if (judgement.offence == mir::Offence::constraint) {
    result.outcome = LlcOutcome::constraint;
    result.detail = finding.kind;
  } else if (judgement.offence == mir::Offence::inactive_lane) {
    result.detail = name_of(finding.rule);
  }
  return result;
}

} // namespace regproof::fuzz::llvm
