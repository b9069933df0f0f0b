#pragma once

#include "fuzz/campaign/seed_store.h"
#include "fuzz/campaign/suppressions.h"
#include "fuzz/core/subject.h"

namespace regproof::fuzz {

struct PlannedSubject {
  SubjectRow row;
  HarnessSettings settings;
  std::shared_ptr<const SeedStore> seeds; ///< Null if the user has given none.
};

struct CampaignPlan {
  std::string folder;
  std::vector<PlannedSubject> subjects;
  unsigned jobs = 1;
  uint64_t seed = 0;
  std::optional<Seconds> time; ///< Of fuzzing. Without it, only an interrupt ends the run.
  Suppressions suppressions;
};

} // namespace regproof::fuzz
