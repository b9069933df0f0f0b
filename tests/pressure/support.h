#pragma once

#include "alloc/ir/text.h"
#include "verifier/check/finding.h"

#include <gmock/gmock.h>

namespace regproof::test {

/// `text` is a program without its version line.
inline ir::Program program_of(const std::string& text) {
  return ir::parse_program("regproof 1\n" + text);
}

/// That of the first finding, or "holds".
inline std::string signature_of(const verifier::Findings& findings) {
  return findings.empty() ? "holds" : findings.front().signature;
}

} // namespace regproof::test
