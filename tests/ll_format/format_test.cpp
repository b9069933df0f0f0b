#include "fuzz/formats/ll/cases.h"
#include "fuzz/formats/table.h"

#include <gmock/gmock.h>

#include <set>

namespace regproof::test {
namespace {

namespace ll = fuzz::ll;
using testing::HasSubstr;
using testing::Not;

std::unique_ptr<fuzz::Format> format_with(const fuzz::HarnessSettings& settings = {}) {
  return fuzz::ll_format().make(settings);
}

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

TEST(LlFormat, ReachesEveryFeatureAndKeepsOutOneThatIsOff) {
  for (size_t feature = 0; feature < ll::kFeatures.size(); ++feature) {
    fuzz::HarnessSettings off;
    off.switches.at(feature) = fuzz::Switch::off;
    bool is_reached = false;
    for (uint64_t seed = 0; seed < 400 && !is_reached; ++seed) {
      is_reached = format_with()->generate(seed, 0, {}).features[feature].second != 0;
      const fuzz::NewCase without = format_with(off)->generate(seed, 0, {});
      // A uniform branch needs a scalar for its condition all the same.
      ASSERT_TRUE(without.features[feature].second == 0 ||
                  ll::kFeatures.at(feature).name == "scalar")
          << ll::kFeatures.at(feature).name << '\n'
          << without.text;
    }
    EXPECT_TRUE(is_reached) << ll::kFeatures.at(feature).name;
  }
}

TEST(LlFormat, CoversEachFamilyInBothWaveSizes) {
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const ir::Target target = format_with()->generate(seed, 0, 4).target;
    seen.insert(std::string(target.info().processor) + '/' + std::to_string(target.wave_size));
  }
  EXPECT_THAT(seen, testing::IsSupersetOf({"gfx900/64", "gfx908/64", "gfx90a/64", "gfx942/64",
                                           "gfx950/64", "gfx1030/32", "gfx1030/64", "gfx1100/32",
                                           "gfx1200/32", "gfx1200/64"}));
}

TEST(LlFormat, ABatchAndItsMutantsShareTheirOptions) {
  const auto format = format_with();
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const std::string first = format->generate(seed, 0, {}).text;
    const std::string mutant = format->mutate(format->generate(seed, 1, {}).text, seed).text;
    EXPECT_EQ(format->generate(seed, 0, {}).text, first);
    EXPECT_NE(mutant, first);
    EXPECT_EQ(first_line(mutant), first_line(first));
    EXPECT_TRUE(ll::is_generated(ll::parse_module(mutant).value())) << mutant;
  }
}

TEST(LlFormat, ReadsACaseWithOtherLineEndsAndComments) {
  const std::string text = format_with()->generate(3, 0, {}).text;
  std::string saved;
  for (const char c : text) {
    saved += c == '\n' ? "\r\n; A note.\r\n\r\n" : std::string(1, c);
  }
  EXPECT_EQ(ll::print_module(ll::parse_module(saved).value()), text);
  EXPECT_FALSE(ll::parse_module(text.substr(0, text.size() - 3)));
}

TEST(LlFormat, VariesOnlyTheSettingsOfAUsersKernel) {
  const std::string kernel = R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
  store i32 7, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "target-cpu"="gfx900" "amdgpu-num-vgpr"="200" }
)";
  std::set<std::string> options;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const std::string varied = format_with()->mutate(kernel, seed).text;
    EXPECT_THAT(varied, HasSubstr("store i32 7, ptr addrspace(1) %out"));
    EXPECT_THAT(varied, Not(HasSubstr("\"200\"")));
    options.insert(first_line(varied));
  }
  EXPECT_GT(options.size(), 8U);
}

TEST(LlFormat, ReducesToWhatTheOracleNeeds) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    std::string best = format_with()->generate(seed, 0, 60).text;
    const auto is_wanted = [](const std::string& text) {
      return text.find("; busy") != std::string::npos;
    };
    if (!is_wanted(best)) {
      continue;
    }
    ASSERT_TRUE(
        format_with()->reduce(std::string(best), [&](std::span<const fuzz::Candidate> offered) {
          fuzz::Survivors survivors{{}, offered.size()};
          for (size_t i = 0; i < offered.size(); ++i) {
            survivors.kept.insert(survivors.kept.end(), is_wanted(offered[i].text) ? 1 : 0, i);
          }
          best = survivors.kept.empty() ? best : offered[survivors.kept[0]].text;
          return survivors;
        }));
    EXPECT_LE(ll::parse_module(best).value().instruction_count(), 3U) << best;
  }
}

} // namespace
} // namespace regproof::test
