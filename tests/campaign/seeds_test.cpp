#include "fuzz/campaign/seed_store.h"
#include "tests/cli/sandbox.h"

#include <regex>

namespace regproof::test {
namespace {

using testing::HasSubstr;

std::string source_file(const std::string& name) {
  return fuzz::read_file(REGPROOF_SOURCE_DIR "/corpus/" + name);
}

class Seeds : public Sandbox {
protected:
  Ran fuzz_briefly(std::string_view options) {
    return run(fmt::format("regproof fuzz --time 0.5 --jobs 1 --json --seeds seeds {}", options));
  }

  /// A campaign must come to keep a case that has `word` from a seed.
  void expect_varied(const std::string& word) {
    if (!std::filesystem::exists(REGPROOF_BINARY_DIR "/regproof-fast-pipeline")) {
      GTEST_SKIP() << "built without libFuzzer";
    }
    EXPECT_TRUE(eventually([&] {
      const Ran ran = fuzz_briefly("--harness pipeline");
      EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
      return ran.status != 0 ||
             run(fmt::format("grep -rq {} campaign/corpus/pipeline", word)).status == 0;
    }));
  }
};

TEST(SeedStore, GivesBackAnyBytesThroughItsDescriptor) {
  const std::vector<std::string> texts{"first", "", std::string("a\0b", 3)};
  fuzz::SeedStore store;
  std::ranges::for_each(texts, [&store](const std::string& text) { store.add(text); });
  const fuzz::SeedStore opened{fuzz::Descriptor(dup(store.descriptor()))};
  ASSERT_EQ(opened.size(), texts.size());
  for (size_t index = 0; index < texts.size(); ++index) {
    EXPECT_EQ(opened[index], texts[index]);
  }
}

TEST_F(Seeds, MayBeDumpsAsWindowsSavesThem) {
  write("seeds/deep/scan.vega10.w64.ACO",
        "\xEF\xBB\xBF" + std::regex_replace(source_file("examples/scan.vega10.w64.aco"),
                                            std::regex("\n"), "\r\n"));
  expect_varied("v_add");
}

TEST_F(Seeds, MayBeMir) {
  write("seeds/spills.mir", source_file("seeds/parsers/spills.mir"));
  expect_varied("v_mad_f32");
}

TEST_F(Seeds, AFileThatCannotBeReadIsLeftOutWithAWarning) {
  write("seeds/cut.rp", "regproof 1\ntarget gfx9\nbb0:\n  use %0\n");
  write("seeds/notes.txt", "no dump");
  const Ran nothing =
      fuzz_briefly("--allocator '" REGPROOF_SOURCE_DIR "/corpus/examples/allocator.py'");
  EXPECT_EQ(nothing.status, 2);
  EXPECT_THAT(nothing.out, HasSubstr("cut.rp:4"));
  EXPECT_THAT(nothing.out, HasSubstr("holds no dump, MIR or .rp file"));
  EXPECT_THAT(nothing.out, testing::Not(HasSubstr("notes.txt")));
}

TEST_F(Seeds, AlsoGoToTheUsersOwnAllocator) {
  write("seeds/mine.rp",
        "regproof 1\ntarget gfx9\nbb0:\n  %0:v1 = a\n  %1:v1 = b\n  my_own %0, %1\n  exit\n");
  write("seeds/cut.rp", "regproof 1\n");
  write("seeds/binary.log", std::string("a\0\0b", 4));
  EXPECT_TRUE(eventually([&] {
    const Ran ran = fuzz_briefly("--allocator 'tee -a seen | " REGPROOF_SOURCE_DIR
                                 "/corpus/examples/allocator.py'");
    EXPECT_THAT(ran.out, HasSubstr("left out of the seeds"));
    return ran.status == 2 || read("seen").find("my_own") != std::string::npos;
  }));
  EXPECT_THAT(read("seen"), HasSubstr("my_own"));
}

TEST_F(Seeds, NeedASubjectThatReadsThem) {
  write("seeds/mine.rp", "regproof 1\ntarget gfx9\nbb0:\n  exit\n");
  EXPECT_EQ(fuzz_briefly("--harness copy").status, 2);
}

} // namespace
} // namespace regproof::test
