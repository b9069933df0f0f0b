#include "verifier/check/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace regproof::verifier {

std::optional<Rule> find_rule(std::string_view name) {
  const auto* found = std::ranges::find_if(kRuleNames, [name](std::string_view rule) {
    return std::ranges::equal(name, rule, {}, [](unsigned char c) { return std::tolower(c); });
  });
  if (found == kRuleNames.end()) {
    return std::nullopt;
  }
  return static_cast<Rule>(found - kRuleNames.begin());
}

Finding make_finding(Rule rule, std::string_view kind, std::string_view detail,
                     std::string message) {
  Finding finding;
  finding.rule = rule;
  finding.kind = kind;
  finding.signature =
      fmt::format("{}/{}{}{}", name_of(rule), kind, detail.empty() ? "" : "/", detail);
  finding.message = std::move(message);
  return finding;
}

} // namespace regproof::verifier
