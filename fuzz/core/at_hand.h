#pragma once

#include "alloc/ir/program.h"

#include <functional>

// A format asks the allocator under test what a new program needs, before that program is a case.
// If the allocator dies of it, the worker's board must have the program.
namespace regproof::fuzz {

/// One for the whole process, as there is one board.
void listen_for_programs(std::function<void(const ir::Program&)> listener);

void announce_program(const ir::Program& program);

} // namespace regproof::fuzz
