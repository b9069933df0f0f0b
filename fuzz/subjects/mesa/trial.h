#pragma once

#include "fuzz/core/counters.h"
#include "fuzz/core/settings.h"
#include "fuzz/core/verdict.h"
#include "fuzz/formats/aco/case.h"
#include "fuzz/subjects/mesa/adapter/adapter.h"
#include "verifier/aco/stages.h"
#include "verifier/judge.h"

namespace regproof::fuzz::mesa {

/// What a campaign needs of a case, or all that a report does.
enum class Thoroughness : uint8_t { quick, full };

struct TrialResult {
  Verdict verdict;
  FileSizes demand;
  FileSizes limits;
  FileSizes real_limits;
  /// With `Thoroughness::full`, the program before and after the guilty pass, as ACO prints it.
  std::string listings;
};

/// Compiles cases with one tree's ACO, and judges each of its passes.
///
/// A pass is judged only if those before it gave right code, so a finding's pass is the guilty one.
/// Its rule is `wrong-code` only if ACO's validators accept the output and an execution goes wrong.
class Trials {
public:
  Trials(const Adapter& adapter, const InputLimits& limits) : adapter_(adapter), limits_(limits) {}

  TrialResult run(const ShaderCase& shader, Thoroughness thoroughness, Counters& counters);

private:
  class Trial;

  const Adapter& adapter_;
  InputLimits limits_;
  verifier::Judge judge_;
  verifier::aco::LoweringJudge lowering_judge_;
};

} // namespace regproof::fuzz::mesa
