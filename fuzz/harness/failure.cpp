#include "fuzz/harness/failure.h"

#include <cctype>

namespace regproof::fuzz {

Failure to_failure(const verifier::Finding& finding) {
  return {std::string(name_of(finding.rule)), finding.signature, finding.message};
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
