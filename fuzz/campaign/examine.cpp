#include "fuzz/campaign/examine.h"

#include "fuzz/campaign/reduction.h"

namespace regproof::fuzz {

bool examine(const PlannedSubject& subject, SavedFinding& finding) {
  FindingRecord& record = finding.record;
  Replayer replayer(subject.row, subject.settings.limits);
  Verdict verdict;
  bool passes = true;
  bool refused = false;
  const auto shows = [&](const std::string& text) {
    verdict = replayer.diagnose(text);
    passes = passes && verdict.accepted && !verdict.failure && verdict.unjudged.empty();
    refused = refused || verdict.refused;
    return verdict.shows(record.failure.signature);
  };
  if (!finding.reduced || !shows(*finding.reduced)) {
    if (!shows(finding.original)) {
      if (!record.replayed || passes) {
        record.state = record.replayed ? FindingState::fixed : FindingState::does_not_replay;
      }
      return refused;
    }
    // If there was a reduced case, a fix has cured only that.
    record.state = FindingState::unreduced;
    finding.reduced.reset();
  }
  if (record.state == FindingState::unreduced && subject.row.reduce_time > Seconds::zero()) {
    const ReducedCase reduced =
        reduce_failure(replayer, finding.smallest(), verdict, subject.row.reduce_time);
    record.state = reduced.finished ? FindingState::reduced : FindingState::partly_reduced;
    record.failure.message = verdict.failure->message;
    finding.reduced = reduced.best.text;
  }
  record.replayed = true;
  record.evidence = std::move(verdict.evidence);
  finding.attachments = std::move(verdict.attachments);
  return false;
}

} // namespace regproof::fuzz
