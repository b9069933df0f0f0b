#pragma once

#include "fuzz/formats/load.h"

namespace regproof::fuzz {

/// Builds the tree first. Throws `UserError`.
CopyLowerer make_mesa_lowerer(const std::string& tree);

} // namespace regproof::fuzz
