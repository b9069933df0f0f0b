#include "fuzz/formats/mir/generate.h"
#include "tests/mir/support.h"
#include "verifier/mir/translate.h"

#include <random>

namespace regproof::test {
namespace {

namespace llvm = fuzz::llvm;
using testing::HasSubstr;

mir::Function generated_for(uint64_t seed, const fuzz::Switches& switches = {}) {
  return llvm::generate(
      {.seed = seed, .target = {llvm::varied_generation(seed)}, .switches = switches});
}

TEST(MirText, GeneratedFunctionsSurvivePrintingAndEqualThemselves) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::string text = print_function(generated_for(seed));
    ASSERT_EQ(print_function(mir::read_functions(text).front()), text);
    ASSERT_EQ(mir_verdict(text, text, {llvm::varied_generation(seed)}), "") << text;
  }
}

TEST(MirText, EachFeatureAppearsUnlessItIsOff) {
  for (size_t index = 0; index < static_cast<size_t>(llvm::Feature::scheduler); ++index) {
    const auto feature = static_cast<llvm::Feature>(index);
    fuzz::Switches off{};
    off[index] = fuzz::Switch::off;
    unsigned with = 0;
    for (uint64_t seed = 0; seed < 150; ++seed) {
      with += llvm::features_of(generated_for(seed)).has(feature) ? 1U : 0U;
      ASSERT_FALSE(llvm::features_of(generated_for(seed, off)).has(feature))
          << llvm::kFeatures[index].name << ' ' << seed;
    }
    EXPECT_GT(with, 4U) << llvm::kFeatures[index].name;
  }
}

TEST(MirText, ReadsWhatPeopleType) {
  const std::string typed = R"(# RUN: llc -mcpu=gfx1100 -o - %s
---
name:   'f'   # the only one
registers:
  - id: 0
    class: vreg_64
  - { id: 1, class: sreg_32_xm0,
      preferred-register: '' }
body:             |
  ; a comment
  bb.0.entry (align 4):

    S_NOP 1, implicit-def dead %0 , implicit-def %1   ; another
    %named:vgpr_32 = COPY /* inline */ killed %0.sub1
    S_ENDPGM 0
)";
  const std::string clean = print_function(mir::read_functions(typed).front());
  EXPECT_THAT(clean, HasSubstr("implicit-def %0:vreg_64, implicit-def %1:sreg_32_xm0\n"
                               "    %named:vgpr_32 = COPY %0.sub1\n"));
  std::string windows = "\xEF\xBB\xBF";
  for (const char c : typed) {
    windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
  }
  EXPECT_EQ(print_function(mir::read_functions(windows).front()), clean);
  EXPECT_EQ(print_function(mir::read_functions("warning: from a log\n" + typed).front()), clean);
  EXPECT_EQ(mir::stated_target(windows),
            (ir::Target{ir::Generation::gfx11, 32, ir::find_target("gfx1100")->processor}));
  EXPECT_THAT(mir_verdict(typed, typed.substr(0, typed.find("    S_END"))), HasSubstr("truncated"));
}

TEST(MirText, NamesWhatTheBuiltInAllocatorDoesNotTake) {
  const std::string start = "S_NOP 1, implicit-def %0:vgpr_32|";
  for (const auto& [line, name] : std::initializer_list<std::pair<const char*, const char*>>{
           {"%1:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec", "V_ADD_U32_e32"},
           {"INLINEASM &\"v_mov\", 1, 10, def %0", "INLINEASM"},
           {"%1:vreg_1 = COPY %0", "vreg_1"},
           {"%1:vgpr_32 = COPY $ttmp0", "$ttmp0"},
           {"%1:vgpr_32 = COPY %0.sub0_sub2", "sub0_sub2"},
           {"%1:vgpr_32 = V_MOV_B32_e32 @global", "@global"},
           {"%1:vgpr_32 = V_MOV_B32_e32 %const.0", "%const.0"},
           {"%1:sreg_32 = COPY %0", "from a vector to a scalar"},
           {"%1:vreg_64 = COPY %0", "COPY of 4 bytes into 8"},
           {"$exec = S_MOV_B64 0", "$exec"},
           {"%1:vgpr_32 = V_MAD_F32_e64 1, %0, 0, %0, 0, %0, 0, 0", "modifier"},
           {"S_ENDPGM 0|S_NOP 2", "after a terminator"},
       }) {
    const std::string odd = mir_file(start + line);
    verifier::Checker checker;
    EXPECT_THAT([&] { translate_input(mir::read_functions(odd).front(), {}, checker); },
                testing::ThrowsMessage<ir::InputError>(
                    testing::AllOf(HasSubstr(name), HasSubstr("outside the subset"))));
  }
}

TEST(MirText, DamagedTextIsJudgedOrRefused) {
  std::mt19937 random(1);
  unsigned refused = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const std::string text = print_function(generated_for(seed));
    std::string damaged = text;
    const size_t from = random() % text.size();
    const size_t length = random() % 12;
    const size_t to = random() % text.size();
    damaged.replace(to, random() % 12, text.substr(from, length));
    try {
      verifier::Checker checker;
      const auto read = [](const std::string& file) {
        return read_function(mir::find_functions(file).front(), mir::Subset::any);
      };
      judge(read(seed % 2 == 0 ? text : damaged), read(damaged),
            {.machine = {.target = {llvm::varied_generation(seed)}}});
      translate_input(mir::read_functions(damaged).front(), {llvm::varied_generation(seed)},
                      checker);
    } catch (const ir::InputError& error) {
      EXPECT_NE(error.position().line, 0U) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 300U);
  EXPECT_LT(refused, 1000U);
}

} // namespace
} // namespace regproof::test
