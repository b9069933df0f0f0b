#include "fuzz/subjects/mesa/signatures.h"

#include "fuzz/subjects/mesa/library.h"

#include <fmt/core.h>

namespace regproof::fuzz::mesa {
namespace {

Failure failure_in(Pass pass, std::string_view rule, std::string_view shape, std::string message) {
  return make_failure(rule, fmt::format("{}/{}", name_of(pass), shape), std::move(message));
}

} // namespace

std::string_view name_of(Pass pass) {
  constexpr std::array kNames{"input", "spill", "ra", "lower"};
  return kNames.at(static_cast<size_t>(pass));
}

std::string rejection_kind(const Compilation& compilation) {
  std::string_view text = compilation.message;
  if (text.starts_with("RA error")) { // Then come the instruction, and the complaint.
    text.remove_prefix(text.find('\n') + 1);
    while (text.starts_with(' ') || text.starts_with("p_parallelcopy\n") ||
           text.starts_with('\t')) {
      text.remove_prefix(std::min(text.size() - 1, text.find('\n')) + 1);
    }
  }
  return std::string(text.substr(0, text.find_first_of(":\n")));
}

Failure failure_of_ending(const Compilation& compilation) {
  const Pass pass = compilation.pass;
  std::string message = describe_ending(compilation);
  switch (compilation.ending) {
  case Ending::rejected:
    return failure_in(pass, pass == Pass::input ? "generator" : "validator",
                      rejection_kind(compilation), std::move(message));
  case Ending::assertion:
    return failure_in(
        pass, "assertion",
        fmt::format("{}/{:.50}", function_name(compilation.reporter), compilation.message),
        std::move(message));
  case Ending::crash:
    return failure_in(pass, "crash", compilation.message, std::move(message));
  default:
    return failure_in(pass, "timeout", "", std::move(message));
  }
}

Failure wrong_code_failure(Pass pass, const verifier::aco::CheckedShader& /*shader*/,
                           const verifier::Finding& finding) {
  return failure_in(pass, "wrong-code", finding.signature, finding.message);
}

Failure illegal_code_failure(Pass pass, const verifier::Finding& finding) {
  return failure_in(pass, "illegal-code", fmt::format("{}-{}", name_of(finding.rule), finding.kind),
                    finding.message);
}

Failure lowering_failure(const verifier::aco::CopySite& site,
                         const verifier::aco::LoweringVerdict& verdict) {
  const verifier::Finding& finding = verdict.finding.value();
  if (finding.kind == "encoding") {
    return failure_in(Pass::lower, "illegal-code",
                      finding.message.substr(0, finding.message.find(':')), finding.message);
  }
  if (verdict.is_proved) {
    return checker_failure(Pass::lower, "misses",
                           "the proof accepts what goes wrong when it runs: " + finding.message);
  }
  return failure_in(Pass::lower, "wrong-code", fmt::format("{}/{}", finding.signature, site.opcode),
                    finding.message);
}

Failure checker_failure(Pass pass, std::string_view kind, std::string message) {
  return failure_in(pass, "checker", kind, std::move(message));
}

} // namespace regproof::fuzz::mesa
