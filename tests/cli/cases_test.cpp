#include "tests/cli/sandbox.h"

#include <regex>
#include <sstream>

// Each row of `tests/cases/cases.tsv` has an area, the exit statuses that are right, a pattern that
// the output has (or after `!` lacks), a command, and the reason. The results are model-labelled.
namespace regproof::test {
namespace {

class Cases : public Sandbox, public testing::WithParamInterface<std::string> {};

TEST_P(Cases, GiveTheirResults) {
  const std::string folder = REGPROOF_SOURCE_DIR "/tests/cases";
  std::istringstream table(fuzz::read_file(folder + "/cases.tsv"));
  unsigned rows = 0;
  for (std::string line; std::getline(table, line);) {
    std::array<std::string, 5> cells;
    std::istringstream row(line);
    for (std::string& cell : cells) {
      std::getline(row, cell, '\t');
    }
    const auto& [area, statuses, pattern, command, why] = cells;
    if (area != GetParam()) {
      continue;
    }
    ++rows;
    const Ran ran = run(fmt::format("cd '{}' && regproof {}", folder, command));
    SCOPED_TRACE(fmt::format("{}: {}\n{:.2000}{}", command, why, ran.out, ran.err));
    EXPECT_THAT(statuses, testing::HasSubstr(std::to_string(ran.status)));
    const bool lacks = pattern.starts_with('!');
    if (pattern != "-") {
      EXPECT_NE(std::regex_search(ran.out + ran.err, std::regex(pattern.substr(lacks ? 1 : 0))),
                lacks);
    }
  }
  EXPECT_GT(rows, 0U);
}

INSTANTIATE_TEST_SUITE_P(Each, Cases,
                         testing::Values("aco", "chips", "files", "mir", "rp", "prove"),
                         [](const auto& entry) { return entry.param; });

} // namespace
} // namespace regproof::test
