#pragma once

#include <cstdint>
#include <vector>

namespace regproof::fuzz {

/// For the code that is compiled with `-fsanitize-coverage=inline-bool-flag`: adds an event for
/// each rare block that has run since the last call. One stops being rare once it has been listed a
/// few hundred times. Its flag then stays set, and costs the code no more than a load.
void list_rare_blocks(std::vector<uint64_t>& events);

} // namespace regproof::fuzz
