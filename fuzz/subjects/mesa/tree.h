#pragma once

#include <string>

namespace regproof::fuzz::mesa {

/// A source tree of Mesa's, whose ACO has been built.
struct MesaBuild {
  std::string version;
  std::string library; ///< The path of `libaco.so`.
};

/// Builds what has changed since the last call, in the user's cache, and shows its progress on
/// standard error. Throws `UserError`, with the compiler's message if it is that which failed.
MesaBuild build_tree(const std::string& tree);

} // namespace regproof::fuzz::mesa
