#include "fuzz/campaign/harness_program.h"

#include "fuzz/harness/built_in.h"
#include "fuzz/io/user_error.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace regproof::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBinaryPrefix = "regproof-fuzz-";
constexpr unsigned kOtherShare = 10;

std::string if_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) ? path.string() : std::string();
}

fs::path home_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

} // namespace

std::vector<std::string> harness_names() {
  std::set<std::string> names;
  for (const BuiltInHarness& harness : kBuiltInHarnesses) {
    names.emplace(harness.name);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(home_folder())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kBinaryPrefix) && is_harness_name(name)) {
      names.insert(name.substr(kBinaryPrefix.size()));
    }
  }
  return {names.begin(), names.end()};
}

HarnessProgram find_harness(const std::string& name_or_path) {
  const fs::path home = home_folder();
  const bool is_path = name_or_path.find('/') != std::string::npos;
  HarnessProgram harness{.name = fs::path(name_or_path).filename(), .share = kOtherShare};
  if (harness.name.starts_with(kBinaryPrefix)) {
    harness.name.erase(0, kBinaryPrefix.size());
  }
  harness.binary = if_present(is_path ? fs::path(name_or_path)
                                      : home / (std::string(kBinaryPrefix) + harness.name));
  if (is_path && (harness.binary.empty() || !is_harness_name(harness.name))) {
    throw UserError(name_or_path, "not a harness binary");
  }
  for (const BuiltInHarness& built_in : kBuiltInHarnesses) {
    if (built_in.name == harness.name) {
      harness.built_in = built_in.make;
      harness.share = built_in.share;
    }
  }
  if (harness.binary.empty() && harness.name == kOutsideHarnessName) {
    throw UserError("the harness 'allocator' runs an allocator of your own: give its command to "
                    "--allocator");
  }
  if (harness.binary.empty() && harness.built_in == nullptr) {
    throw UserError(fmt::format("there is no harness '{}': give one of {}, or the path of a "
                                "harness binary to --harness",
                                name_or_path, fmt::join(harness_names(), ", ")));
  }
  harness.seeds = if_present(home / "seeds" / harness.name);
  harness.dictionary = if_present(home / "seeds" / (harness.name + ".dict"));
  return harness;
}

bool is_harness_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

} // namespace regproof::fuzz
