#pragma once

#include "fuzz/cli/command.h"

namespace regproof::cli {

/// A page with more pictures than this is too slow to open.
constexpr size_t kMostDrawn = 50;

struct KernelRun {
  std::vector<std::string> paths; ///< Files and folders.
  unsigned jobs = fuzz::usable_cores();
  std::string html;
};

/// The part of `check` that has a compiler compile each file, several at once.
Exit check_kernels(const fuzz::KernelChecker& checker, const KernelRun& run, Results& results);

} // namespace regproof::cli
