#pragma once

#include "fuzz/campaign/folder.h"

namespace regproof::fuzz {

/// What a merge has added.
struct MergeCounts {
  size_t findings = 0;
  size_t corpus = 0;
  size_t runs = 0;
};

/// Of two findings with one signature, the one that is further reduced stays, then the smaller.
/// Merging a folder again changes nothing.
void merge_campaign(CampaignFolder& into, CampaignFolder& from, MergeCounts& added);

} // namespace regproof::fuzz
