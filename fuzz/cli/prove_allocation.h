#pragma once

#include "fuzz/cli/command.h"

namespace regproof::cli {

struct AllocationRequest {
  std::vector<std::string> files; ///< A program, and perhaps an allocation of it.
  std::string witness;            ///< Where to write that.
  fuzz::Machine machine;
  std::optional<size_t> shader;
  std::optional<unsigned> limit;
};

/// `prove --allocation`
Exit run_allocation_proof(const AllocationRequest& request, Results& results);

/// Whether the text is a valid program on which the built-in allocator is beaten.
bool is_beaten(const std::string& text);

} // namespace regproof::cli
