// The dependency rules of docs/architecture.md, held against every source file.
#include "fuzz/os/files.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <sstream>

namespace regproof::test {
namespace {

namespace fs = std::filesystem;

/// What each folder may include besides itself, and through those what they may. A file is in the
/// longest folder that it starts with.
const std::map<std::string, std::vector<std::string>> kArrows{
    {"alloc/ir/", {}},
    {"alloc/", {"alloc/ir/"}},
    {"verifier/", {"alloc/ir/"}},
    {"verifier/prove/", {"alloc/ir/"}},
    {"fuzz/core/", {"verifier/"}},
    {"fuzz/os/", {"fuzz/core/"}},
    {"fuzz/harness/", {"fuzz/os/"}},
    {"fuzz/campaign/", {"fuzz/harness/"}},
    {"fuzz/harness/fast/", {"fuzz/campaign/"}},
    {"fuzz/report/", {"fuzz/campaign/"}},
    {"fuzz/formats/", {"fuzz/core/", "alloc/"}},
    {"fuzz/subjects/", {"fuzz/formats/", "fuzz/os/"}},
    {"fuzz/prove/", {"fuzz/formats/", "fuzz/os/", "verifier/prove/"}},
    {"fuzz/harness/entry/", {"fuzz/harness/", "fuzz/subjects/", "fuzz/prove/"}},
    {"fuzz/cli/", {"fuzz/report/", "fuzz/subjects/", "fuzz/prove/"}},
};

/// The passes of the allocator, each of which may include only those before it.
constexpr std::array kPasses{"alloc/analysis/", "alloc/pressure/", "alloc/coalesce/",
                             "alloc/spill/",    "alloc/assign/",   "alloc/tidy/",
                             "alloc/lower/",    "alloc/allocator."};

std::string layer_of(const std::string& file) {
  std::string layer;
  for (const auto& [folder, below] : kArrows) {
    layer = file.starts_with(folder) ? folder : layer;
  }
  return layer;
}

bool reaches(const std::string& from, const std::string& to) {
  return from == to || (kArrows.contains(from) &&
                        std::ranges::any_of(kArrows.at(from), [&to](const std::string& next) {
                          return reaches(next, to);
                        }));
}

/// Empty if `file` may include `header`.
std::string objection(const std::string& file, const std::string& header) {
  const auto rank = [](const std::string& path) {
    return std::ranges::find_if(kPasses,
                                [&path](const char* pass) { return path.starts_with(pass); });
  };
  if (header.starts_with("z3")) {
    return layer_of(file) == "verifier/prove/" ? "" : "only the prover includes Z3";
  }
  // An adapter is built against the user's tree. It knows what passes between us, and no more.
  if (const size_t end = file.find("/adapter/"); end != std::string::npos) {
    const bool is_ours = !layer_of(header).empty() && !header.starts_with(file.substr(0, end + 9));
    return is_ours && header != "fuzz/formats/aco/shader.h" ? "an adapter stands alone" : "";
  }
  if (header.starts_with("llvm/") || header.starts_with("aco_")) {
    return "regproof links neither LLVM nor Mesa";
  }
  if (layer_of(header).empty()) {
    return header.starts_with("tests/") || header.starts_with("fuzz/") ? "it is in no layer" : "";
  }
  // A drawing splits copies as the allocator does: it judges nothing.
  if (!reaches(layer_of(file), layer_of(header)) &&
      !(file.starts_with("fuzz/report/") && header == "alloc/pieces.h")) {
    return "against the arrows";
  }
  if (rank(file) < rank(header) && rank(header) != kPasses.end()) {
    return "a pass includes a later one, or the allocator";
  }
  // `alloc` and `pressure` are the commands of the built-in allocator.
  const bool is_a_subject = header.starts_with("fuzz/subjects/") &&
                            header != "fuzz/subjects/table.h" &&
                            !header.starts_with("fuzz/subjects/builtin/p");
  return is_a_subject && file.starts_with("fuzz/cli/") ? "commands know subjects by the table" : "";
}

/// The lines of each source file, without comments.
template <class Visit> size_t for_each_line(Visit visit) {
  size_t files = 0;
  for (const char* top : {"alloc", "verifier", "fuzz"}) {
    for (const auto& entry :
         fs::recursive_directory_iterator(fs::path(REGPROOF_SOURCE_DIR) / top)) {
      if (entry.path().extension() == ".h" || entry.path().extension() == ".cpp") {
        ++files;
        const std::string file = entry.path().lexically_relative(REGPROOF_SOURCE_DIR);
        std::istringstream text(fuzz::read_file(entry.path()));
        for (std::string line; std::getline(text, line);) {
          visit(file, line.substr(0, line.find("//")));
        }
      }
    }
  }
  return files;
}

TEST(Layers, IncludesFollowTheArrows) {
  const size_t files = for_each_line([](const std::string& file, const std::string& line) {
    ASSERT_NE(layer_of(file), "") << file;
    if (constexpr std::string_view kInclude = "#include "; line.starts_with(kInclude)) {
      const std::string header =
          line.substr(kInclude.size() + 1, line.find_last_of("\">") - kInclude.size() - 1);
      EXPECT_EQ(objection(file, header), "") << file << " includes " << header;
      EXPECT_EQ(header.find(".."), std::string::npos) << file;
    }
  });
  EXPECT_GT(files, 300);
}

TEST(Layers, EachRuleRejectsSomething) {
  for (const auto& [file, header] : std::initializer_list<std::pair<std::string, std::string>>{
           {"alloc/ir/text.h", "alloc/pieces.h"},
           {"alloc/spill/plan.h", "alloc/allocator.h"},
           {"alloc/assign/emit.h", "verifier/judge.h"},
           {"verifier/check/check.h", "alloc/pieces.h"},
           {"verifier/wave/wave.h", "z3++.h"},
           {"fuzz/subjects/table.h", "verifier/prove/prover.h"},
           {"fuzz/campaign/triage.h", "fuzz/subjects/table.h"},
           {"fuzz/report/report.h", "fuzz/formats/load.h"},
           {"fuzz/report/report.h", "alloc/allocator.h"},
           {"fuzz/formats/load.h", "fuzz/os/files.h"},
           {"fuzz/subjects/table.h", "fuzz/campaign/worker.h"},
           {"fuzz/subjects/mesa/trial.cpp", "aco_ir.h"},
           {"fuzz/subjects/mesa/adapter/passes.cpp", "verifier/judge.h"},
           {"fuzz/cli/main.cpp", "fuzz/subjects/llvm/llc.h"}}) {
    EXPECT_NE(objection(file, header), "") << file << " may include " << header;
  }
}

TEST(Layers, OnlySubjectsAndEntryPointsNameASubject) {
  const std::regex name(
      R"re("(pipeline|parsers|corrupt|allocator|llc-?)"|--(allocator|llc|mesa|harness)\b|Llc(Subject|Runner)|(make|find)_\w+_subject)re");
  std::set<std::string> naming; // But for the reader of RUN lines, whose syntax has the name.
  for_each_line([&](const std::string& file, const std::string& line) {
    if (file.starts_with("fuzz/") && !file.starts_with("fuzz/harness/entry/") &&
        file != "fuzz/formats/ll/run_line.cpp" && std::regex_search(line, name)) {
      naming.insert(file);
    }
  });
  EXPECT_THAT(naming, testing::Contains("fuzz/subjects/table.cpp"));
  EXPECT_THAT(naming, testing::Each(testing::StartsWith("fuzz/subjects/")));
}

} // namespace
} // namespace regproof::test
