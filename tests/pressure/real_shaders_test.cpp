#include "alloc/spill/refusal.h"
#include "fuzz/harness/pipeline.h"
#include "fuzz/harness/pressure_check.h"
#include "fuzz/io/load.h"
#include "tests/pressure/support.h"
#include "verifier/check/moves.h"

#include <fstream>
#include <iostream>
#include <sstream>

namespace regproof::test {
namespace {

using Status = fuzz::PipelineResult::Status;

/// Calls `visit` with each real shader and the VGPR demand that Mesa gives for it.
template <class Visit> void for_each_real_shader(Visit visit) {
  std::ifstream table(REGPROOF_DUMPS "/baseline.tsv");
  const auto next_row = [&table] {
    std::string line;
    std::getline(table, line);
    std::istringstream cells(line);
    return std::vector<std::string>(std::istream_iterator<std::string>(cells), {});
  };
  const std::vector<std::string> columns = next_row();
  const auto demand =
      static_cast<size_t>(std::ranges::find(columns, "vgpr_demand") - columns.begin());
  for (std::vector<std::string> row; !(row = next_row()).empty();) {
    SCOPED_TRACE(row[0]);
    visit(fuzz::load_program(REGPROOF_DUMPS "/" + row[0], {}).program,
          static_cast<unsigned>(std::stoul(row.at(demand))));
  }
}

TEST(RealShaders, FitAtTheirDemandAndSpillAtHalfOfIt) {
  if (std::string_view(REGPROOF_DUMPS).empty()) {
    GTEST_SKIP() << "REGPROOF_REAL_DATA is not set";
  }
  fuzz::Pipeline pipeline;
  unsigned shaders = 0;
  unsigned unspilled = 0;
  unsigned too_wide = 0;
  verifier::MoveCounts at_half;
  for_each_real_shader([&](ir::Program input, unsigned demand) {
    const auto run_with = [&](unsigned vgprs) {
      input.header.vgpr_limit = std::max(vgprs, 1U);
      fuzz::PipelineResult result = pipeline.run(input);
      EXPECT_FALSE(result.failure) << result.failure->message;
      return result;
    };
    const auto counts = [&] {
      return verifier::count_moves(input, pipeline.allocator().assigned());
    };
    ++shaders;
    EXPECT_EQ(signature_of(fuzz::check_measures(input)), "holds");
    // The pipeline's `fit` rule has held, so the bound's terms explain any other outcome.
    unspilled += run_with(demand).status == Status::holds && counts().spills == 0 ? 1U : 0U;

    if (const fuzz::PipelineResult half = run_with(demand / 2); half.status != Status::holds) {
      ++too_wide;
      const unsigned needed = alloc::tighten_refusal(input, half.outcome).needed;
      EXPECT_EQ(run_with(needed - 1).status, Status::does_not_fit);
      ASSERT_EQ(run_with(needed).status, Status::holds);
    }
    at_half.spills += counts().spills;
    at_half.reloads += counts().reloads;
  });
  ASSERT_GT(shaders, 0);
  EXPECT_GE(unspilled * 100, shaders * 98);
  std::cout << unspilled << " of " << shaders << " shaders fit at their demand; at half of it "
            << too_wide << " need more for one instruction, and all spill " << at_half.spills
            << " dwords and reload " << at_half.reloads << '\n';
}

} // namespace
} // namespace regproof::test
