#pragma once

#include "alloc/ir/text.h"
#include "verifier/check/check.h"

#include <gmock/gmock.h>

namespace regproof::verifier::test {

/// An input with a correct output. Each fault is an edit of that output.
class Pair {
public:
  struct Headers {
    std::string target = "gfx9";
    std::string stage = "assigned";
    std::string uses = "vgprs=8 sgprs=16";
    std::string limit = "vgprs=16 sgprs=24";
  };

  Pair(const Headers& headers, const std::string& input, const std::string& output)
      : input_("regproof 1\ntarget " + headers.target + "\nlimit " + headers.limit + "\n" + input),
        output_("regproof 1\ntarget " + headers.target + "\nstage " + headers.stage + "\n" +
                (headers.uses.empty() ? "" : "uses " + headers.uses + "\n") + output) {
    EXPECT_EQ(report(check(output_)), "");
  }
  Pair(const std::string& input, const std::string& output) : Pair(Headers{}, input, output) {}

  /// Texts to find in the output, each followed by what replaces it.
  using Edits = std::vector<std::string>;

  void accepts(const Edits& edits) const {
    EXPECT_EQ(report(check(edited(edits))), "") << edits[1];
  }

  /// The first finding's signature starts with `signature`, and its message has all of `phrases`.
  Finding rejects(const Edits& edits, const std::string& signature,
                  const std::vector<std::string>& phrases = {}) const {
    const Findings findings = check(edited(edits));
    if (findings.empty()) {
      ADD_FAILURE() << "no " << signature << " in\n" << edited(edits);
      return {};
    }
    EXPECT_THAT(findings[0].signature, testing::StartsWith(signature)) << report(findings);
    for (const std::string& phrase : phrases) {
      EXPECT_THAT(findings[0].message, testing::HasSubstr(phrase));
    }
    return findings[0];
  }

  [[nodiscard]] ir::Program input() const { return ir::parse_program(input_); }
  [[nodiscard]] ir::Program output() const { return ir::parse_program(output_); }

  static std::string report(const Findings& findings) {
    std::string text;
    for (const Finding& finding : findings) {
      text += finding.signature + ": " + finding.message + "\n";
    }
    return text;
  }

private:
  [[nodiscard]] std::string edited(const Edits& edits) const {
    std::string text = output_;
    for (size_t i = 0; i < edits.size(); i += 2) {
      const size_t at = text.find(edits[i]);
      EXPECT_NE(at, std::string::npos) << edits[i];
      text.replace(at, edits[i].size(), edits[i + 1]);
    }
    return text;
  }

  [[nodiscard]] Findings check(const std::string& output) const {
    // Shared by all tests, so that anything left over from one program shows in the next.
    static Checker checker;
    return checker.check(input(), ir::parse_program(output));
  }

  std::string input_;
  std::string output_;
};

} // namespace regproof::verifier::test
