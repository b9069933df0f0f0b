#pragma once

#include "verifier/mir/comparison.h"

namespace regproof::verifier::mir {

/// The blocks that can be reached, with the nonzero way of each decision first. That order is the
/// same however the blocks are laid out.
std::vector<uint32_t> blocks_in_order(const Side& side);

/// Each operation has all its implicit operands, and no line has a partner yet. Throws
/// `ir::InputError`.
Side read_lines(const Function& function, const ir::Target& target);

} // namespace regproof::verifier::mir
