#include "fuzz/subjects/llvm/kernels.h"

#include "fuzz/core/case_text.h"
#include "fuzz/core/log_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/formats/mir_pair.h"
#include "fuzz/os/files.h"
#include "fuzz/subjects/llvm/blame.h"

#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>

namespace regproof::fuzz {
namespace llvm {
namespace {

bool is_bitcode(std::string_view bytes) {
  return bytes.starts_with("BC\xC0\xDE") || bytes.starts_with("\xDE\xC0\x17\x0B");
}

void apply_machine(const Machine& machine, Words& options) {
  if (machine.generation) {
    set_option(options, fmt::format("-mcpu={}", target_for(machine).info().processor));
  }
  if (machine.wave_size) {
    const std::string_view stated = option_value(options, "-mattr");
    set_option(options, fmt::format("-mattr={}{}-wavefrontsize{},+wavefrontsize{}", stated,
                                    stated.empty() ? "" : ",", *machine.wave_size == 32 ? 64 : 32,
                                    *machine.wave_size));
  }
}

/// llc reports bad input and ends with the status 1. It aborts on a fault of its own.
bool is_refusal(const Finished& exit, const LlcResult& verdict) {
  return verdict.outcome == LlcOutcome::invalid_input ||
         (verdict.outcome == LlcOutcome::crash && WIFEXITED(exit.status) &&
          WEXITSTATUS(exit.status) == 1 && exit.errors.find("LLVM ERROR") == std::string::npos);
}

std::string first_lines(std::string_view text, unsigned count) {
  size_t end = 0;
  for (; count != 0 && end < text.size(); --count) {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  }
  return std::string(text.substr(0, text.substr(0, end).find_last_not_of('\n') + 1));
}

void add_llc_failure(const Finished& exit, KernelVerdict& verdict) {
  if (exit.succeeded()) {
    return;
  }
  const auto [result, functions] = explain(exit);
  const auto is_known = [signature = result.signature()](const KernelFinding& finding) {
    return finding.failure.signature == signature;
  };
  if (is_refusal(exit, result)) {
    verdict.error = "llc refuses it:\n" + first_lines(exit.errors, 8);
  } else if (result.is_fault() && std::ranges::none_of(verdict.findings, is_known)) {
    verdict.findings.push_back(
        {{std::string(name_of(result.outcome)), result.signature(), result.message},
         functions.empty() ? "" : functions[0],
         result.pass});
  }
}

void add_function(const ObservedFunction& function, KernelVerdict& verdict) {
  verdict.functions.push_back({function.name, function.standing, function.reason, function.reached,
                               function.instructions, function.allowed});
  if (LlcResult result = result_of(function); result.is_fault()) {
    verdict.findings.push_back(
        {{std::string(name_of(result.outcome)), result.signature(), result.message},
         function.name,
         result.pass,
         function.lane,
         std::move(result.evidence)});
  }
}

/// LLVM reports that, not always with a name, and goes on with an assignment that it knows to be
/// wrong.
void excuse_lack_of_registers(Observation& seen) {
  const LlcFailure failure = explain(seen.exit);
  for (ObservedFunction& function : seen.functions) {
    if (failure.verdict.outcome == LlcOutcome::out_of_registers &&
        (function.standing == mir::Standing::faulty ||
         std::ranges::count(failure.functions, function.name) != 0)) {
      static_cast<mir::Judgement&>(function) = {.reason = "llc has run out of registers"};
    }
  }
}

} // namespace

bool is_readable(std::string_view bytes) {
  try {
    static_cast<void>(as_text("", std::string(bytes)));
    return true;
  } catch (const UserError&) {
    return is_bitcode(bytes);
  }
}

Kernel read_kernel(const std::string& path, std::string bytes, const KernelRequest& request,
                   std::vector<std::string>& warnings) {
  Kernel kernel{std::move(bytes)};
  Words& options = kernel.options;
  if (!is_bitcode(kernel.bytes)) {
    // To llc, a last line without its end is no end of a document.
    kernel.bytes = without_log_marks(as_text(path, kernel.bytes)) + '\n';
    // A block of LLVM IR may be called `body` too.
    kernel.is_mir = extension_of(path) != ".ll" && is_mir_file(path, kernel.bytes) &&
                    kernel.bytes.find("\ndefine ") == std::string::npos;
    RunLine line = read_run_line(kernel.bytes);
    options = std::move(line.options);
    if (!line.left_out.empty()) {
      warnings.push_back(
          fmt::format("{}: a RUN line is not trusted with {}; to use that, give it after --", path,
                      fmt::join(line.left_out, " ")));
    }
  }
  apply_machine(request.machine, options);
  const Words given = normalised(request.options);
  std::erase_if(options, [&](const std::string& option) {
    return option == "-run-pass=none" || find_option(given, option_name(option)) != nullptr ||
           (chooses_passes(option) && std::ranges::any_of(given, chooses_passes));
  });
  options.insert(options.end(), given.begin(), given.end());
  const auto has = [&options](std::string_view name) {
    return find_option(options, name) != nullptr;
  };
  if (!has("-mtriple") && !has("-march") && !is_bitcode(kernel.bytes) &&
      kernel.bytes.find("target triple") == std::string::npos) {
    options.emplace_back("-mtriple=amdgcn-amd-amdhsa");
  }
  if (kernel.is_mir && !has("-run-pass") && !has("-start-before") && !has("-start-after")) {
    options.push_back("-start-before=" + LlcOptions().start_before);
  }
  return kernel;
}

KernelVerdict check_kernel(const Llc& llc, const Kernel& kernel, const KernelRequest& request) {
  KernelVerdict verdict{.unjudged = llc.plugin.trouble};
  bool has_failed = false;
  if (verdict.unjudged.empty()) {
    const mir::JudgeOptions options{.machine = {.vgpr_limit = request.machine.vgpr_limit,
                                                .sgpr_limit = request.machine.sgpr_limit},
                                    .allowed = request.allowed,
                                    .runs = request.runs.value_or(mir::JudgeOptions().runs)};
    Observation seen = observe(llc, kernel, options);
    has_failed = !seen.exit.succeeded();
    if (has_failed) {
      excuse_lack_of_registers(seen);
      verdict.unjudged = "llc has failed, so there may be functions that it has not compiled";
    } else if (seen.functions.empty() &&
               kernel.bytes.find(kernel.is_mir ? "body:" : "define ") != std::string::npos) {
      verdict.unjudged = "llc has run none of the passes from SSA form to machine-cp";
    }
    blame_passes(llc, kernel, options, seen.functions);
    for (const ObservedFunction& function : seen.functions) {
      add_function(function, verdict);
    }
  }
  // What llc does wrong by itself must not be put down to the plug-in, nor the other way round.
  if (!verdict.unjudged.empty()) {
    const Finished exit = compile_plainly(llc, without_verifiers(kernel));
    add_llc_failure(exit, verdict);
    if (has_failed && exit.succeeded()) {
      verdict.unjudged = "llc fails with the plug-in, and not without it";
    }
  }
  if (without_verifiers(kernel).options != kernel.options) {
    add_llc_failure(compile_plainly(llc, kernel), verdict);
  }
  return verdict;
}

} // namespace llvm

KernelChecker make_llc_checker(const std::string& name, const KernelRequest& request) {
  const llvm::Llc llc = llvm::find_llc(name, request.limits);
  return {fmt::format("{} ({})", llc.path, llc.version),
          {".ll", ".bc", ".mir"},
          [llc, request](const std::string& path) {
            std::vector<std::string> warnings;
            KernelVerdict verdict = llvm::check_kernel(
                llc, llvm::read_kernel(path, read_file(path), request, warnings), request);
            verdict.warnings = std::move(warnings);
            return verdict;
          }};
}

} // namespace regproof::fuzz
