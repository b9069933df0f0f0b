#pragma once

#include "fuzz/prove/judge.h"

#include <string_view>

namespace regproof::fuzz {

/// One exact task for each row of a table of copies, in the basic set that the row names. Columns
/// are found by their headings; `docs/proving.md` lists those that are read. Throws
/// `ir::InputError`.
std::vector<ProofTask> parse_table(std::string_view text);

} // namespace regproof::fuzz
