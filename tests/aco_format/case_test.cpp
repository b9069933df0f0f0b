#include "alloc/ir/input_error.h"
#include "fuzz/formats/aco/generate.h"
#include "fuzz/formats/aco/selection.h"
#include "fuzz/formats/table.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <regex>
#include <set>

namespace regproof::fuzz::mesa {
namespace {

constexpr std::string_view kHead = "regproof aco 1\ntarget navi21 wave64\n";
constexpr std::string_view kLoop = R"(regproof aco 1
target navi21 wave64
shader wqm scratch=16 flush16
limit vgprs=demand-3 sgprs=40
policy skip_optimistic_path

v1: %1, lm: %2, s1: %3 = p_startpgm
v2b: %4 = loop v1: %5 = %1
  v1: %6 = v_interp_p1_f32 late(%5), %3:m0
  break_if %2
  end c16(0x3c00)
end %6
p_unit_test %4, undef(v2)
p_end_wqm
)";

std::string refusal_of(const std::string& text) {
  try {
    parse_case(text);
    return "accepted";
  } catch (const ir::InputError& error) {
    return fmt::format("{}: {}", error.position().line, error.what());
  }
}

TEST(AcoCase, PrintsAsItWasWritten) {
  EXPECT_EQ(print_case(parse_case(kLoop)), kLoop);
}

TEST(AcoCase, ReadsAsUsersSaveIt) {
  const auto import = [](const std::string& text) {
    return print_case(parse_case(aco_format().import("case.aco", text, {})));
  };
  const std::string clean(kLoop);
  EXPECT_EQ(import(std::regex_replace(clean, std::regex("\n"), "\r\n")), clean);
  EXPECT_EQ(import(std::regex_replace(clean, std::regex("\n"), " \t; why\n\n")), clean);
  EXPECT_EQ(import("\n; a note\n" + clean.substr(0, clean.size() - 1)), clean);
  EXPECT_EQ(import(std::regex_replace(clean, std::regex("navi21"), "NAVI21")), clean);
}

TEST(AcoCase, EachMistakeIsNamedWithItsLine) {
  const std::string start = std::string(kHead) + "v1: %1, lm: %2, bool: %3 = p_startpgm\n";
  for (const auto& [text, complaint] : std::initializer_list<std::pair<std::string, const char*>>{
           {"regproof aco 2\n", "1: this regproof reads version 1"},
           {"regproof aco 1\ntarget vega10 wave32\n", "2: vega10 has no wave32"},
           {"regproof aco 1\ntarget gfx90a\n", "2: expected a chip that ACO compiles for"},
           {std::string(kHead) + "p_unit_test\n", "3: p_startpgm comes first"},
           {start + "p_unit_test %9\n", "4: %9 is not defined here"},
           {start + "v1: %1 = p_unit_test\n", "4: %1 is defined twice"},
           {start + "if %2\nv1: %4 = p_unit_test\nelse\nend\np_unit_test %4\n",
            "8: %4 is not defined here"},
           {start + "s1: %4 = if %2\n", "4: an if on a lane mask has no scalar result"},
           {start + "if %1\n", "4: a condition is one bool or one lm"},
           {start + "else\n", "4: this else belongs to no if"},
           {start + "end\n", "4: this end closes nothing"},
           {start + "loop\nend\n", "5: a loop needs a break_if"},
           {start + "break_if %2\n", "4: break_if and continue_if stand in a loop"},
           {start + "v1: %4 = p_phi %1\n", "4: ACO adds this instruction itself"},
           {start + "p_discard_if %2\n", "4: a discard takes one lm, in a fragment shader"},
           {start + "lv1: %4 = p_unit_test\n", "4: p_start_linear_vgpr defines a linear VGPR"},
           {start + "s2: %4:s[3] = p_unit_test\n", "4: this class starts at a multiple of 2"},
           {start + "v1: %4:m0 = p_unit_test\n", "4: m0 cannot hold a value of this class"}}) {
    EXPECT_THAT(refusal_of(text), testing::StartsWith(complaint)) << text;
  }
  EXPECT_NE(refusal_of(start + "if %2\n"), "accepted");
}

TEST(AcoFormat, GeneratesEveryFeatureOnEveryGeneration) {
  const std::unique_ptr<Format> format = make_aco_format({});
  std::map<unsigned, std::set<std::string_view>> seen;
  for (uint32_t index = 0; index < 1500; ++index) {
    const NewCase made = format->generate(1, index, {});
    ASSERT_EQ(print_case(parse_case(made.text)), made.text);
    for (const auto& [feature, count] : made.features) {
      if (count != 0) {
        seen[gfx_level(made.target)].insert(feature);
      }
    }
  }
  EXPECT_EQ(seen.size(), 8U);
  for (const auto& [level, features] : seen) {
    for (const TraitInfo& trait : kTraits) {
      // Only ray tracing has groups.
      const bool needs_new_chip = trait.name == "operand-group" || trait.name.starts_with("mesa-");
      EXPECT_TRUE(features.contains(trait.name) || (needs_new_chip && level <= 110))
          << trait.name << " on " << level;
    }
  }
}

TEST(AcoFormat, AFeatureThatIsOffStaysOut) {
  for (const Trait trait : {Trait::subdword, Trait::linear, Trait::loop, Trait::divergent,
                            Trait::spill, Trait::discard}) {
    HarnessSettings settings;
    settings.switches.at(static_cast<size_t>(trait)) = Switch::off;
    const std::unique_ptr<Format> format = make_aco_format(settings);
    for (uint32_t index = 0; index < 60; ++index) {
      const std::string text = format->mutate(format->generate(2, index, {}).text, index).text;
      ASSERT_EQ(count_traits(parse_case(text))[trait], 0U)
          << kTraits.at(static_cast<size_t>(trait)).name << " in\n"
          << text;
    }
  }
}

TEST(AcoFormat, LongChainsOfMutantsStayValid) {
  const std::unique_ptr<Format> format = make_aco_format({});
  std::vector<std::string> corpus(20, "not a case");
  unsigned unchanged = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    std::string& parent = corpus[seed % corpus.size()];
    const NewCase child = seed % 5 == 0 ? format->cross_over(parent, corpus[seed % 13], seed)
                                        : format->mutate(parent, seed);
    ASSERT_EQ(refusal_of(child.text), "accepted") << child.text;
    ASSERT_LE(child.text.size(), kMaxFuzzInputBytes);
    unchanged += child.text == parent ? 1U : 0U;
    parent = child.text;
  }
  EXPECT_LT(unchanged, 150U);
}

TEST(AcoFormat, ReducesThroughValidCasesToWhatIsNeeded) {
  const std::unique_ptr<Format> format = make_aco_format({});
  const auto shows = [](const std::string& text) {
    return text.find("  v1: ") != std::string::npos &&
           text.find("v_cndmask_b32") != std::string::npos;
  };
  unsigned reduced = 0;
  for (uint32_t index = 0; reduced < 8; ++index) {
    std::string best = format->generate(3, index, 80).text;
    if (!shows(best)) {
      continue;
    }
    ++reduced;
    ASSERT_TRUE(format->reduce(std::string(best), [&](std::span<const Candidate> candidates) {
      for (size_t i = 0; i < candidates.size(); ++i) {
        EXPECT_EQ(refusal_of(candidates[i].text), "accepted");
        if (shows(candidates[i].text)) {
          best = candidates[i].text;
          return Survivors{{i}, i + 1};
        }
      }
      return Survivors{{}, candidates.size()};
    }));
    EXPECT_LE(parse_case(best).instruction_count(), 7U) << best;
  }
}

TEST(Selection, EachDialectGetsItsOwnBlocksForABreak) {
  const ShaderCase shader = parse_case(kLoop);
  const auto kinds_in = [&shader](const Dialect& dialect) {
    unsigned kinds = 0;
    for (const ShaderBlock& block : select_instructions(shader, dialect).blocks) {
      kinds |= block.kind;
    }
    return kinds & (kInvert | kBreak);
  };
  EXPECT_EQ(kinds_in({.has_continue = true}), kInvert | kBreak);
  EXPECT_EQ(kinds_in({.has_boolean_phi = true, .has_short_break = true}), kBreak);
}

} // namespace
} // namespace regproof::fuzz::mesa
