#pragma once

#include "fuzz/core/user_error.h"
#include "fuzz/subjects/llvm/kernels.h"
#include "tests/cli/sandbox.h"

namespace regproof::test {

namespace llvm = fuzz::llvm;

/// It is skipped without llc-22, or without the plug-in for that.
class WithPlugin : public Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (std::string_view(REGPROOF_LLC_22).empty() || !std::filesystem::exists(llc_.plugin.path)) {
      GTEST_SKIP() << "llc-22 or llvm-22-dev is not installed";
    }
  }

  llvm::Llc llc_{REGPROOF_LLC_22,
                 "22",
                 22,
                 fuzz::KernelRequest().limits,
                 {REGPROOF_BINARY_DIR "/regproof-llvm-22.so"}};
};

} // namespace regproof::test
