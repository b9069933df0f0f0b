#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace {

/// Whether a file of the verifier, named from the top of the tree, may have this line.
bool keeps_include_rule(std::string_view file, std::string_view line) {
  const size_t hash = line.find_first_not_of(" \t");
  const size_t open = line.find_first_of("\"<");
  if (hash == line.npos || line[hash] != '#' || line.find("include") > open || open == line.npos) {
    return true;
  }
  const std::string_view header = line.substr(open + 1);
  if (header.starts_with("z3")) {
    return file.starts_with("verifier/prove/");
  }
  return header.find("..") == header.npos && !header.starts_with("fuzz/") &&
         (!header.starts_with("alloc/") || header.starts_with("alloc/ir/"));
}

TEST(Independence, TheRuleRejectsWhatItShould) {
  EXPECT_TRUE(keeps_include_rule("verifier/check/a.h", "#include \"alloc/ir/program.h\""));
  EXPECT_TRUE(keeps_include_rule("verifier/prove/a.h", "#include <z3++.h>"));
  EXPECT_FALSE(keeps_include_rule("verifier/check/a.h", "#include <z3++.h>"));
  EXPECT_FALSE(keeps_include_rule("verifier/check/a.h", " # include <alloc/allocator.h>"));
  EXPECT_FALSE(keeps_include_rule("verifier/check/a.h", "#include \"../../alloc/allocator.h\""));
  EXPECT_FALSE(keeps_include_rule("verifier/prove/a.h", "#include \"fuzz/cli/cli.h\""));
}

TEST(Independence, TheVerifierIncludesOnlyTheIr) {
  const std::filesystem::path top = REGPROOF_SOURCE_DIR;
  unsigned files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(top / "verifier")) {
    const std::string name = entry.path().lexically_relative(top).generic_string();
    if (!name.ends_with(".h") && !name.ends_with(".cpp")) {
      continue;
    }
    ++files;
    std::ifstream file(entry.path());
    for (std::string line; std::getline(file, line);) {
      EXPECT_TRUE(keeps_include_rule(name, line)) << name << ": " << line;
    }
  }
  EXPECT_GT(files, 10U);
}

} // namespace
