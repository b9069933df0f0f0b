#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/worker.h"

namespace regproof::fuzz {

struct CampaignPlan {
  std::string folder;
  std::vector<HarnessProgram> harnesses;
  HarnessSettings settings;
  InputLimits limits;
  unsigned jobs = 1;
  uint64_t seed = 0;
  std::optional<Seconds> time; ///< Of fuzzing. Without it, only an interrupt ends the run.
  Seconds reduce_budget{20};   ///< For each finding.
};

struct CampaignResult {
  RunRecord run;
  std::vector<ListedFinding> findings; ///< Of the whole folder.
  std::vector<std::string> errors;     ///< What could not be saved, or ended the run early.
};

/// An empty record with a new id.
RunRecord begin_run(const CampaignPlan& plan);

/// Fuzzes, with progress on standard error, then waits for the reductions. After
/// `catch_interrupts`, an interrupt ends both at once. Throws `UserError` if it cannot start.
CampaignResult run_campaign(const CampaignPlan& plan);

} // namespace regproof::fuzz
