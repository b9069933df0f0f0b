#pragma once

#include "alloc/lower/copy_lowering.h"
#include "tests/lower/machine.h"

#include <gtest/gtest.h>

namespace regproof::alloc::test {

class CopyFixture : public testing::Test {
protected:
  /// Lowers the copy into `sequence`, and executes that with scc and booleans set every way.
  testing::AssertionResult lowers(const ir::Target& target, const ir::ParallelCopy& copy,
                                  unsigned unit = 1) {
    Repertoire repertoire = Repertoire::of(target);
    repertoire.unit = unit;
    std::string fault = lowering.lower(copy, repertoire, sequence) ? "" : "refused";
    for (uint32_t seed = 0; seed < 4 && fault.empty(); ++seed) {
      fault = execute(target, copy, sequence, seed);
    }
    if (fault.empty()) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << target.info().name << ": " << fault << "\n"
                                       << describe(copy, sequence);
  }

  CopyLowering lowering;
  std::vector<ir::MachineInstruction> sequence;
};

} // namespace regproof::alloc::test
