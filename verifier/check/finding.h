#pragma once

#include "alloc/ir/location.h"

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regproof::verifier {

/// `docs/verifier.md` says when each holds.
enum class Rule : uint8_t {
  form,
  flow,
  interference,
  constraint,
  subdword,
  copy,
  wave,
  pressure,
  fit,
  wave64_overlap,
  wrong_claim,
  inactive_lane,
};

constexpr auto kRuleNames = std::to_array<std::string_view>({
    "form",
    "flow",
    "interference",
    "constraint",
    "subdword",
    "copy",
    "wave",
    "pressure",
    "fit",
    "wave64-overlap",
    "wrong-claim",
    "inactive-lane",
});
static_assert(kRuleNames.size() == static_cast<size_t>(Rule::inactive_lane) + 1);

constexpr std::string_view name_of(Rule rule) {
  return kRuleNames[static_cast<size_t>(rule)];
}

class RuleSet {
public:
  void add(Rule rule) { rules_.set(static_cast<size_t>(rule)); }
  [[nodiscard]] bool contains(Rule rule) const { return rules_[static_cast<size_t>(rule)]; }

private:
  std::bitset<kRuleNames.size()> rules_;
};

struct Finding {
  Rule rule = Rule::form;
  /// How the rule was broken, such as `wrong-value`.
  std::string kind;
  /// `rule/kind[/detail]`. It holds no value, register or instruction number and no opaque name, so
  /// it survives reduction.
  std::string signature;
  /// The first line states the fault; the others show the evidence. It has no final line end.
  std::string message;
  /// Indices into `Program::instructions`. For `check_copy`, the output is the sequence.
  std::optional<uint32_t> input_instruction;
  std::optional<uint32_t> output_instruction;
  /// The output instruction that destroyed what `output_instruction` was to read, if one did.
  std::optional<uint32_t> destroyer;
  /// The byte at fault, if there is one.
  ir::Location at;
};

/// Empty when every rule holds.
using Findings = std::vector<Finding>;

/// Fills in the signature. `detail` may be empty.
Finding make_finding(Rule rule, std::string_view kind, std::string_view detail,
                     std::string message);

} // namespace regproof::verifier
