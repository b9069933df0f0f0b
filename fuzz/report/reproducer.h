#pragma once

#include "fuzz/campaign/folder.h"

// A finding's texts, as the page and the JUnit file both give them.
namespace regproof::fuzz {

/// A message or a reproducer is cut to this.
constexpr size_t kLongestShownText = size_t{64} << 10;

/// Says how much is missing, if any is.
std::string shortened(std::string_view text);

/// The file, or why it cannot be read.
std::string read_reproducer(const ListedFinding& finding);

/// Quoted for the shell.
std::string replay_command(const ListedFinding& finding);

} // namespace regproof::fuzz
