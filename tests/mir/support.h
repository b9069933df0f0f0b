#pragma once

#include "verifier/mir/judge.h"
#include "verifier/mir/proof/prove.h"
#include "verifier/mir/text.h"

#include <gmock/gmock.h>

namespace regproof::test {

namespace mir = verifier::mir;

/// A file with one function. Lines of `body` are separated by `|` or line ends.
inline std::string mir_file(std::string_view body, std::string_view attributes = "") {
  std::string text = "--- |\n  define amdgpu_kernel void @f() " + std::string(attributes) +
                     " { ret void }\n...\n---\nname: f\nbody: |\n  ";
  text += body.starts_with("bb.") ? "" : "bb.0:\n  ";
  for (const char c : body) {
    text += c == '|' || c == '\n' ? std::string("\n  ") : std::string(1, c);
  }
  return text + "\n...\n";
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  EXPECT_NE(at, std::string::npos) << from;
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

/// "" if it is proved, else the signature of the first finding, or "not proved", or "error: " and
/// the cause. The proof must not accept what execution rejects.
inline std::string mir_verdict(const std::string& input, const std::string& output,
                               ir::Target target = {ir::Generation::gfx9},
                               verifier::RuleSet allowed = {}) {
  try {
    const auto read = [](const std::string& text) {
      return read_function(mir::find_functions(text).front(), mir::Subset::any);
    };
    const mir::Function before = read(input);
    const mir::Function after = read(output);
    const mir::Judgement judgement = judge(before, after, {{.target = target}, allowed, 16});
    if (judgement.faults.empty()) {
      return judgement.standing == mir::Standing::proved ? "" : "not proved: " + judgement.reason;
    }
    EXPECT_THAT(judgement.reason, testing::Not(testing::HasSubstr("an allowed finding")));
    if (judgement.offence != mir::Offence::constraint && !judgement.path.blocks.empty()) {
      const mir::Strictness strictness{!allowed.contains(verifier::Rule::wrong_claim),
                                       !allowed.contains(verifier::Rule::inactive_lane)};
      EXPECT_NE(mir::proof::prove(mir::Comparison(before, after, target), strictness), "")
          << "the proof accepts\n"
          << output;
    }
    return judgement.faults[0].finding.signature;
  } catch (const ir::InputError& error) {
    return std::string("error: ") + error.what();
  }
}

inline const auto kWrongValue = testing::StartsWith("flow/");

/// A right output, to be broken in one place after another.
class MirPair {
public:
  MirPair(std::string_view input, std::string_view output, std::string_view attributes = "",
          ir::Target target = {ir::Generation::gfx9})
      : input_(mir_file(input, attributes)), output_(output), target_(target) {
    EXPECT_EQ(with("", ""), "");
  }

  [[nodiscard]] std::string with(std::string_view from, std::string_view to,
                                 verifier::RuleSet allowed = {}) const {
    return mir_verdict(input_, mir_file(replaced(output_, from, to)), target_, allowed);
  }

private:
  std::string input_;
  std::string output_;
  ir::Target target_;
};

} // namespace regproof::test
