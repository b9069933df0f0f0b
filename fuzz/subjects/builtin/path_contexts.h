#pragma once

#include "alloc/paths.h"
#include "fuzz/core/counters.h"

#include <vector>

// How deep a campaign has gone: which paths of the allocator it has taken in which contexts.
namespace regproof::fuzz {

/// Those in which the pass that takes the path can tell that it is, and that can come about.
alloc::ContextSet possible_contexts(alloc::Path path);

/// Those in which the path was taken.
alloc::ContextSet reached_contexts(const alloc::PathCounters& paths, alloc::Path path);

/// Counts each path, and each possible pair of a path and a context as `PATH/CONTEXT`. Adds an
/// event for each whole situation of a path, so that guidance sees three things at once too.
void count_paths(const alloc::PathCounters& paths, Counters& counters,
                 std::vector<uint64_t>& events);

} // namespace regproof::fuzz
