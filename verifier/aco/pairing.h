#pragma once

#include "verifier/aco/listing.h"

namespace regproof::verifier::aco {

/// The two programs of one shader.
struct Listings {
  const Listing& before;
  const Listing& after;
  const ir::Program& input; ///< Made from `before`.
};

struct Pairing {
  /// For each line after allocation, the line before it; none for what the allocator inserted.
  std::vector<ir::StableId> origins;
  /// Set if the programs are not the same but for copies; then `origins` is incomplete.
  std::optional<Finding> mismatch;
};

/// Throws `ir::InputError` if the scheduler has reordered the instructions.
Pairing pair_lines(const Listings& listings);

/// For a report: the line's number and text.
std::string quote(const Line& line);

} // namespace regproof::verifier::aco
