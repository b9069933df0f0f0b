#include "fuzz/subjects/llvm/llc.h"

#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"
#include "verifier/mir/names.h"
#include "verifier/mir/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace regproof::fuzz::llvm {
namespace {

using namespace std::chrono_literals;
using verifier::mir::word_after;

constexpr unsigned kOldestLlvm = 19;
/// From this version on, whole-wave registers have a round of allocation to themselves.
constexpr unsigned kFirstWithThreeRounds = 20;
/// Before, a plug-in has no way to add a pass to llc's own.
constexpr unsigned kFirstWithPlugins = 22;

/// The user's own, in the `lib` of that LLVM, comes before ours.
Plugin find_plugin(const Llc& llc) {
  namespace fs = std::filesystem;
  if (llc.major < kFirstWithPlugins) {
    return {
        .trouble = fmt::format(
            "LLVM {} cannot load the plug-in that watches a compile, which needs LLVM {} or later. "
            "With this llc, regproof can still check a pair of MIR files, and fuzz and replay MIR",
            llc.version, kFirstWithPlugins)};
  }
  const std::string file = fmt::format("regproof-llvm-{}.so", llc.major);
  const std::string advice =
      fmt::format("To build it, run: {}/sources/fuzz/subjects/llvm/adapter/build LLVM_BUILD_DIR",
                  program_folder());
  std::error_code ignored;
  for (const fs::path& path :
       {fs::canonical(find_program(llc.path), ignored).parent_path().parent_path() / "lib" / file,
        fs::path(program_folder()) / file}) {
    if (path.is_absolute() && fs::exists(path, ignored)) {
      const Finished exit =
          run_program({llc.path, "-load=" + path.string(), "-regproof-mir-input", "--version"}, "",
                      {.timeout = 30s});
      return exit.succeeded() && exit.errors.empty()
                 ? Plugin{path}
                 : Plugin{.trouble =
                              fmt::format("{} cannot load the plug-in: {}\n{}", llc.path,
                                          exit.errors.substr(0, exit.errors.find('\n')), advice)};
    }
  }
  return {.trouble = fmt::format("there is no plug-in for LLVM {} to watch the compile with. {}",
                                 llc.major, advice)};
}

} // namespace

std::string Llc::name() const {
  return fmt::format("llc-{}", major);
}

Llc find_llc(const std::string& name, const InputLimits& limits) {
  Llc llc{.path = name, .limits = limits};
  setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 1); // It would take seconds for each crash.
  const Finished exit = run_program({llc.path, "--version"}, "", {.timeout = 30s});
  if (exit.errors.starts_with("cannot run ")) {
    throw UserError(name, "there is no such program: --llc takes the path or the name of an llc");
  }
  std::string_view version = word_after(exit.output, "LLVM version ");
  llc.version = version;
  llc.major = verifier::mir::take_number(version).value_or(0);
  if (exit.status != 0 || llc.major == 0) {
    throw UserError(name, "this is not llc: --version does not give a version of LLVM");
  }
  if (exit.output.find("amdgcn") == std::string::npos) {
    throw UserError(name, "this is not an llc with the AMDGPU back end");
  }
  if (llc.major < kOldestLlvm) {
    throw UserError(name, fmt::format("this is LLVM {}, and regproof needs {} or later",
                                      llc.version, kOldestLlvm));
  }
  llc.plugin = find_plugin(llc);
  return llc;
}

std::optional<std::string> stated_llc(std::string_view text) {
  const std::string_view name = word_after(text, "RUN: ");
  std::string_view rest = name.substr(std::min<size_t>(name.size(), 4));
  const bool numbered =
      name.starts_with("llc-") && verifier::mir::take_number(rest) && rest.empty();
  return name == "llc" || numbered ? std::optional<std::string>(name) : std::nullopt;
}

std::vector<std::string> passes_of(const Llc& llc, const LlcOptions& options) {
  const bool three_rounds = llc.major >= kFirstWithThreeRounds;
  std::vector<std::string> passes{"detect-dead-lanes",        "processimpdefs",
                                  "phi-node-elimination",     "twoaddressinstruction",
                                  "register-coalescer",       "rename-independent-subregs",
                                  "rewrite-partial-reg-uses", "amdgpu-pre-ra-optimizations"};
  if (options.scheduler) {
    passes.insert(passes.end() - (three_rounds ? 1 : 0), "machine-scheduler");
  }
  passes.insert(passes.end(), {"greedy,0", "virtregrewriter,0", "si-lower-sgpr-spills", "greedy,1",
                               "virtregrewriter,1"});
  if (three_rounds) {
    passes.insert(passes.end(), {"greedy,2", "virtregrewriter,2"});
  }
  if (const auto first = std::ranges::find(passes, options.start_before); first != passes.end()) {
    passes.erase(passes.begin(), first);
  }
  return passes;
}

std::vector<std::string> command_line(const Llc& llc, const LlcOptions& options) {
  std::vector<std::string> words = target_options(options);
  words.push_back("-start-before=" + options.start_before);
  words.push_back("-stop-after=" + (options.stop_after.empty() ? passes_of(llc, options).back()
                                                               : options.stop_after));
  if (!options.scheduler) {
    words.emplace_back("-enable-misched=0");
  }
  if (options.verifiers) {
    words.insert(words.end(), {"-verify-machineinstrs", "-verify-coalescing", "-verify-regalloc"});
  }
  return words;
}

Finished run_llc(const Llc& llc, const LlcOptions& options, std::string_view text,
                 size_t functions) {
  constexpr Seconds kPerFunction = 20ms;
  std::vector<std::string> command = command_line(llc, options);
  command.insert(command.begin(), llc.path);
  command.insert(command.end(), {"-simplify-mir", "-x", "mir", "-o", "-", "-"});
  InputLimits limits = llc.limits;
  limits.timeout += kPerFunction * static_cast<double>(functions - 1);
  return run_program(command, text, limits);
}

} // namespace regproof::fuzz::llvm
