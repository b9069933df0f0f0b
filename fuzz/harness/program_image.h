#pragma once

#include "alloc/ir/program.h"

// A program as the bytes of its tables. Copying them takes a fiftieth of the time of printing, but
// only a process that was built from the same sources can read them.
namespace regproof::fuzz {

/// The size of the image; 0 if there is no room for it.
size_t write_image(const ir::Program& program, std::span<char> room);

/// Nothing unless the bytes are those of a well-formed program.
std::optional<ir::Program> read_image(std::string_view image);

} // namespace regproof::fuzz
