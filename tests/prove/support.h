#pragma once

#include "alloc/ir/input_error.h"
#include "fuzz/prove/report.h"
#include "fuzz/prove/request.h"

#include <gmock/gmock.h>

namespace regproof::prove_tests {

using testing::HasSubstr;
using verifier::ProofVerdict;
using enum ir::Generation;

inline fuzz::ProofResult prove(ir::Generation generation, const fuzz::CopyRequest& request) {
  return fuzz::CopyJudge().judge(typed_task(request, {.generation = generation}));
}

/// `line:column: cause` of the `ir::InputError` that `read` throws.
template <class Read> std::string input_fault(Read read) {
  try {
    read();
  } catch (const ir::InputError& error) {
    return std::to_string(error.position().line) + ":" + std::to_string(error.position().column) +
           ": " + error.what();
  }
  return "accepted";
}

inline std::string sweep_test_name(const testing::TestParamInfo<const char*>& sweep) {
  std::string name = sweep.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

constexpr std::array kQuickSweeps{
    "gfx9-dwords-5", "gfx9-dwords-6", "gfx8-dwords-4",  "gfx8-dwords-5",  "salu-dwords-4",
    "gfx8-halves-2", "gfx9-halves-2", "gfx10-halves-2", "gfx11-halves-2", "gfx8-bytes-1",
    "gfx9-bytes-1",  "gfx10-bytes-1", "gfx11-bytes-1",  "gfx9-tuple-4",   "gfx90a-tuple-4"};

} // namespace regproof::prove_tests
