#pragma once

#include "fuzz/harness/board.h"

namespace regproof::fuzz {

/// The life of a worker whose subject reports events, or that has seeds or large cases to give time
/// to. A case with a new event joins the corpus in `folder`, which all workers share. Batches are
/// generated afresh, or are mutants of the corpus or of the seeds.
void fuzz_by_events(Subject& subject, Format& format, const std::string& folder, Board& board);

} // namespace regproof::fuzz
