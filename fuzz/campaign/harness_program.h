#pragma once

#include "fuzz/harness/harness.h"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace regproof::fuzz {

struct Board;
struct InputLimits;

/// A harness, and the means to run it.
struct HarnessProgram {
  std::string name;
  std::string binary;                 ///< Under libFuzzer and the sanitizers; empty if not built.
  HarnessFactory* built_in = nullptr; ///< Without them, for replay where there is no binary.
  unsigned share = 0;                 ///< Of a campaign's time, against the other harnesses.
  std::string seeds;                  ///< A folder; empty if there is none.
  std::string dictionary;             ///< Likewise a file.
  /// In place of both: the whole life of a worker, which talks as `channel.h` says and is given
  /// libFuzzer's flags. The limits are for it to enforce on the programs that it starts.
  std::function<void(Board&, const InputLimits&, std::span<const std::string> flags)> own_worker;
};

/// That of `--allocator`, which `find_harness` cannot give.
constexpr std::string_view kOutsideHarnessName = "allocator";

/// Takes the path of a harness binary, or NAME for `regproof-fuzz-NAME` beside this program. Throws
/// `UserError` if there is neither that binary nor a built-in harness.
HarnessProgram find_harness(const std::string& name_or_path);

/// Of the built-in harnesses and the binaries beside this program, sorted.
std::vector<std::string> harness_names();

/// Letters, digits, `-` and `_`: such a name is safe in a path.
bool is_harness_name(std::string_view name);

} // namespace regproof::fuzz
