#include "fuzz/harness/failure.h"

#include <cctype>

namespace regproof::fuzz {

Failure to_failure(const verifier::Finding& finding) {
  using verifier::Rule;
  const std::string rule(name_of(finding.rule));
  if (finding.rule != Rule::flow && finding.rule != Rule::interference &&
      finding.rule != Rule::copy) {
    return {rule, finding.signature, finding.message};
  }
  // Who reads a wrong byte, who wrote it last and what it holds are chance: one fault shows in
  // dozens of such ways.
  const bool is_wrong_byte = finding.kind == "wrong-constant" || finding.kind == "unwritten" ||
                             finding.kind == "undefined";
  return {rule, rule + '/' + (is_wrong_byte ? "wrong-value" : finding.kind), finding.message};
}

Failure make_failure(std::string_view rule, std::string_view kind, std::string message) {
  constexpr size_t kLongestKind = 120;
  std::string signature = std::string(rule) + '/';
  for (const char c : kind.substr(0, kind.find('\n')).substr(0, kLongestKind)) {
    if (std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '/') {
      signature += c;
    } else if (signature.back() != '-' && signature.back() != '/') {
      signature += '-';
    }
  }
  if (signature.back() == '-' || signature.back() == '/') {
    signature.pop_back();
  }
  return {std::string(rule), std::move(signature), std::move(message)};
}

} // namespace regproof::fuzz
