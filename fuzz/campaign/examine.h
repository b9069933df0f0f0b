#pragma once

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/plan.h"

namespace regproof::fuzz {

/// Replays a finding, reduces it if that is due, and gives it the state that follows:
///
///     a case shows it                       it stays open, and is reduced if it was not
///     none does, and none ever has          does-not-replay
///     both cases pass, or are refused       fixed
///     one fails in another way              it stays as it is: that is no sign of a fix
///
/// Returns whether a case was refused.
bool examine(const PlannedSubject& subject, SavedFinding& finding);

} // namespace regproof::fuzz
