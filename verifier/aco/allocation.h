#pragma once

#include "verifier/aco/encoding.h"

namespace regproof::verifier::aco {

/// Gives the operands of an opaque instruction of the output, which stand for `items`, the sizes
/// and banks that only the input shows.
void match_originals(const ir::Program& input, const Line& line, std::span<const Item> items,
                     const ir::Instruction& instruction, ir::Program& output);

/// The registers that the listing after allocation names. It throws if a temporary has none.
ir::Usage usage_of(const Listing& after, const Temporaries& temporaries);

/// Makes an assigned program, in which instruction n stands for line n of the listing after
/// allocation. It judges nothing.
ir::Program import_allocation(const Listings& listings, const Temporaries& temporaries,
                              std::span<const ir::StableId> origins,
                              std::span<const Encoding> encodings);

} // namespace regproof::verifier::aco
