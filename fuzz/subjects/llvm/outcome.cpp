#include "fuzz/subjects/llvm/outcome.h"

#include "fuzz/core/failure.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz::llvm {
namespace {

/// The passes that are judged. A crash report gives the title, and the command line wants the name.
constexpr auto kPassTitles = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Detect Dead Lanes", "detect-dead-lanes"},
    {"Remove dead machine instructions", "dead-mi-elimination"},
    {"Init Undef Pass", "init-undef"},
    {"Process Implicit Definitions", "processimpdefs"},
    {"Remove unreachable machine basic blocks", "unreachable-mbb-elimination"},
    {"Live Variable Analysis", "livevars"},
    {"Eliminate PHI nodes for register allocation", "phi-node-elimination"},
    {"Two-Address instruction pass", "twoaddressinstruction"},
    {"Live Interval Analysis", "liveintervals"},
    {"Register Coalescer", "register-coalescer"},
    {"Rename Disconnected Subregister Components", "rename-independent-subregs"},
    {"Rewrite Partial Register Uses", "rewrite-partial-reg-uses"},
    {"AMDGPU Pre-RA optimizations", "amdgpu-pre-ra-optimizations"},
    {"Machine Instruction Scheduler", "machine-scheduler"},
    {"Greedy Register Allocator", "greedy"},
    {"Virtual Register Rewriter", "virtregrewriter"},
    {"Stack Slot Coloring", "stack-slot-coloring"},
    {"SI lower SGPR spill instructions", "si-lower-sgpr-spills"},
    {"SI Lower WWM Copies", "si-lower-wwm-copies"},
    {"SI Optimize VGPR LiveRange", "si-opt-vgpr-liverange"},
    {"SI Lower control flow pseudo instructions", "si-lower-control-flow"},
    {"SI Whole Quad Mode", "si-wqm"},
    {"SI optimize exec mask operations pre-RA", "si-optimize-exec-masking-pre-ra"},
    {"SI Form memory clauses", "si-form-memory-clauses"},
    {"AMDGPU Pre-RA Long Branch Reg", "amdgpu-pre-ra-long-branch-reg"},
    {"Fast Register Allocator", "regallocfast"},
    {"Basic Register Allocator", "regallocbasic"},
    {"SI Pre-allocate WWM Registers", "si-pre-allocate-wwm-regs"},
    {"AMDGPU Reserve WWM Registers", "amdgpu-reserve-wwm-regs"},
    {"GCN NSA Reassign", "amdgpu-nsa-reassign"},
    {"AMDGPU Rewrite AGPR-Copy-MFMA", "amdgpu-rewrite-agpr-copy-mfma"},
    {"Mark Last Scratch Load", "amdgpu-mark-last-scratch-load"},
    {"Machine Copy Propagation Pass", "machine-cp"},
});

/// What follows `key`, up to `end` or the end of the line.
std::string_view between(std::string_view text, std::string_view key, std::string_view end = "\n") {
  const size_t at = text.find(key);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + key.size());
  text = text.substr(0, text.find('\n'));
  return text.substr(0, text.find(end));
}

std::string pass_named(std::string_view title) {
  const auto known =
      std::ranges::find(kPassTitles, title, [](const auto& entry) { return entry.first; });
  return std::string(known == kPassTitles.end() ? title : known->second);
}

/// The first lines from `key` on, for a message.
std::string quoted_from(std::string_view text, std::string_view key, unsigned lines) {
  constexpr size_t kLongestLine = 200;
  std::string quoted;
  text.remove_prefix(std::min(text.find(key), text.size()));
  for (; lines != 0 && !text.empty() && text[0] != '\n' && !text.starts_with("PLEASE submit");
       --lines) {
    const std::string_view line = text.substr(0, text.find('\n'));
    (quoted += "\n  ") += line.substr(0, kLongestLine);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return quoted;
}

LlcFailure explain_verifier(std::string_view errors, std::string_view running) {
  const std::string_view complaint = between(errors, "*** Bad machine code: ", " ***");
  const std::string function(between(errors, "- function:    "));
  const std::string quoted = quoted_from(errors, "*** Bad machine code: ", 6);
  if (complaint == "illegal copy from vector register to SGPR") { // Selection has made it.
    return {{LlcOutcome::not_selected}, {function}};
  }
  if (running.empty()) { // The parser verifies what it has read.
    return {
        {LlcOutcome::invalid_input, "", std::string(complaint), "llc rejects the input" + quoted},
        {function}};
  }
  const std::string pass =
      pass_named(running.starts_with("Verify generated") ? between(errors, "# After ") : running);
  const bool is_of_liveness = std::ranges::any_of(
      std::array{"ive segment", "ive range", "ive interval", "ubrange", "alno"},
      [complaint](const char* word) { return complaint.find(word) != std::string_view::npos; });
  // Such an interval still covers all that is live, so it misleads no later pass.
  const bool is_unconnected = complaint.starts_with("Multiple connected components");
  const std::string_view detail =
      is_unconnected ? "unconnected-interval" : (is_of_liveness ? kLiveInterval : complaint);
  return {{LlcOutcome::verifier, pass, std::string(detail),
           fmt::format("LLVM's verifier objects to the work of {}: {}{}", pass, complaint, quoted)},
          {function}};
}

} // namespace

std::string LlcResult::signature() const {
  return make_failure(name_of(outcome),
                      pass.empty() || detail.empty() ? pass + detail : pass + '/' + detail, "")
      .signature;
}

bool LlcResult::may_be(const LlcResult& wanted) const {
  if (is_judged_wrong() && wanted.is_judged_wrong()) {
    return wanted.outcome <= outcome;
  }
  return outcome == wanted.outcome && (!wanted.ends_llc() || signature() == wanted.signature());
}

void LlcResult::name_undefined_insert() {
  detail = "undefined-insert";
  message +=
      "\nCopies tie that value to an INSERT_SUBREG of undef, or of a part that nothing reads.";
}

bool LlcResult::is_before_span() const {
  return std::ranges::count(kPassTitles, pass, [](const auto& entry) { return entry.second; }) == 0;
}

LlcFailure explain(const Finished& exit) {
  const std::string_view errors = exit.errors;
  const std::string_view frame =
      errors.substr(std::min(errors.rfind("Running pass '"), errors.size()));
  const std::string_view function = between(frame, "' on function '@", "'");
  const std::string_view running = function.empty() ? "" : between(frame, "Running pass '", "'");
  LlcFailure failure{{.pass = pass_named(running)}, {}};
  LlcResult& verdict = failure.verdict;
  const std::string where = running.empty() ? "" : " in " + verdict.pass;
  const size_t refusal = std::min({errors.find("ran out of registers"),
                                   errors.find("no registers from class available"),
                                   errors.find("cannot find enough VGPRs"),
                                   errors.find("inline assembly requires more registers")});
  if (refusal != std::string_view::npos) {
    // LLVM goes on with a wrong assignment, so whatever it says of that function later is void.
    verdict = {LlcOutcome::out_of_registers};
    for (std::string_view rest = errors.substr(refusal);
         !between(rest, " in function '").empty();) {
      const std::string_view name = between(rest, " in function '", "'");
      failure.functions.emplace_back(name);
      rest.remove_prefix(static_cast<size_t>(name.data() - rest.data()));
    }
    return failure;
  }
  if (exit.breach != Breach::none) {
    const bool time = exit.breach == Breach::time;
    verdict.outcome = time ? LlcOutcome::timeout : LlcOutcome::out_of_memory;
    verdict.message = fmt::format("llc broke its limit on {}{}", time ? "time" : "memory", where);
  } else if (errors.find("*** Bad machine code: ") != std::string_view::npos) {
    return explain_verifier(errors, running);
  } else if (running.empty() &&
             (errors.find("<stdin>:") != errors.npos || errors.find("YAML:") != errors.npos)) {
    verdict = {LlcOutcome::invalid_input, "", "syntax",
               "llc rejects the input" + quoted_from(errors, "", 3)};
  } else {
    verdict.outcome = LlcOutcome::crash;
    for (const char* key : {"LLVM ERROR: ", "Assertion `", "UNREACHABLE executed", "error: "}) {
      verdict.detail =
          verdict.detail.empty() ? between(errors, key, " in function") : verdict.detail;
    }
    verdict.detail = verdict.detail.empty() ? describe_status(exit.status) : verdict.detail;
    verdict.message =
        fmt::format("llc fails{}: {}{}", where, verdict.detail,
                    running.empty() ? quoted_from(errors, "", 4) : quoted_from(errors, "0  ", 12));
  }
  const std::string_view named =
      function.empty() ? between(errors, " in function '", "'") : function;
  if (!named.empty()) {
    failure.functions.emplace_back(named);
  }
  return failure;
}

} // namespace regproof::fuzz::llvm
