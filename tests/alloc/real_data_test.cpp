#include "fuzz/os/files.h"
#include "tests/alloc/allocation.h"

#include <sstream>

namespace regproof::testing {
namespace {

TEST(FewestMoves, TheAllocatorIsWithinAQuarterOfTheKnownOptima) {
  if (std::string_view(REGPROOF_REAL_DATA).empty()) {
    GTEST_SKIP() << "REGPROOF_REAL_DATA is not set";
  }
  const std::string folder = REGPROOF_REAL_DATA "/moves/optima/";
  std::istringstream table(fuzz::read_file(folder + "optima.tsv"));
  std::string file;
  std::getline(table, file);
  uint64_t ours = 0;
  uint64_t least = 0;
  for (uint64_t optimum = 0; table >> file >> optimum; least += optimum) {
    const Allocation run(ir::parse_program(fuzz::read_file(folder + file)));
    EXPECT_GE(run.moves(), optimum) << file;
    ours += run.moves();
  }
  EXPECT_GT(least, 0);
  EXPECT_LE(4 * ours, 5 * least);
}

} // namespace
} // namespace regproof::testing
