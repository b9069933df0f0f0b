#pragma once

#include "verifier/mir/text.h"
#include "verifier/mir/translate.h"
#include "verifier/wave/wave.h"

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

/// "" if all holds, the signature of the first finding, or "error: " and the cause. The interpreter
/// must agree about values.
inline std::string mir_verdict(const std::string& input, const std::string& output,
                               ir::Generation generation = ir::Generation::gfx9) {
  try {
    verifier::Checker checker;
    const mir::Function original = mir::read_functions(input).front();
    const mir::Translation before = translate_input(original, {generation}, checker);
    const mir::Function compiled = mir::read_functions(output).front();
    const mir::Translation after = translate_output(before, compiled);
    const verifier::Findings findings = judge(before, after, checker);
    if (findings.empty() || findings.back().rule != verifier::Rule::constraint) {
      EXPECT_EQ(verifier::Interpreter().run(before.program, after.program, {.count = 64}).empty(),
                findings.empty())
          << output;
    }
    return findings.empty() ? "" : findings[0].signature;
  } catch (const ir::InputError& error) {
    return std::string("error: ") + error.what();
  }
}

} // namespace regproof::test
