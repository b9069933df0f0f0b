#pragma once

#include "fuzz/subjects/mesa/adapter/adapter.h"

// Lets one process live through thousands of ACO's failures. An assertion, a fault or a timer jumps
// out of ACO, past its destructors. Nothing leaks, since all that it allocates meanwhile comes from
// an arena, which the next job starts afresh.
namespace regproof::fuzz::mesa {

/// Calls `work` on a new compilation, in the arena and under the job's limits.
const Compilation& run_guarded(const CompileJob& job,
                               void (*work)(const CompileJob&, Compilation&));

/// Ends the compilation at hand. The texts must lie in the arena, or be static.
[[noreturn]] void give_up(Ending ending, std::string_view reporter, std::string_view message);

/// Formats into the arena.
__attribute__((format(printf, 1, 2))) std::string_view arena_text(const char* format, ...);

} // namespace regproof::fuzz::mesa
