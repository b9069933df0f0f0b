#pragma once

#include "fuzz/harness/harness.h"

#include <array>

namespace regproof::fuzz {

/// Takes input programs, and holds the allocator's outputs against them.
HarnessFactory make_pipeline_harness;
/// Takes a `CopyCase`, and holds its lowering against the `copy` rule.
HarnessFactory make_copy_harness;
/// Takes input programs, and holds liveness and the pressure tracker against the verifier's.
HarnessFactory make_pressure_harness;
/// Takes any bytes, and gives them to each reader and to whatever trusts a reader's result.
HarnessFactory make_parsers_harness;

struct BuiltInHarness {
  std::string_view name;
  HarnessFactory* make;
  unsigned share; ///< Percentage of a campaign's time.
};

constexpr BuiltInHarness kPipelineHarness{"pipeline", make_pipeline_harness, 85};
constexpr BuiltInHarness kCopyHarness{"copy", make_copy_harness, 7};
constexpr BuiltInHarness kPressureHarness{"pressure", make_pressure_harness, 3};
constexpr BuiltInHarness kParsersHarness{"parsers", make_parsers_harness, 5};
constexpr std::array kBuiltInHarnesses{kPipelineHarness, kCopyHarness, kPressureHarness,
                                       kParsersHarness};

} // namespace regproof::fuzz
