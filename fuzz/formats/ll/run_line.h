#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The options that a file of LLVM's states for llc. Each is one word, with one dash, and with its
// value after `=`.
namespace regproof::fuzz::llvm {

using Words = std::vector<std::string>;

struct RunLine {
  Words options;
  /// A file must not make llc load code or write files, so only options that are known to shape the
  /// compile are taken. These are the others, but for those that only say where the output goes.
  Words left_out;
};

/// The first `RUN:` line that has llc compile for AMDGPU, or else the first that runs llc at all.
RunLine read_run_line(std::string_view text);

/// `-mcpu gfx900` and `--mcpu=gfx900` both become `-mcpu=gfx900`.
Words normalised(std::span<const std::string> words);

/// Such as `-mcpu`. That of `-O2` is `-O`.
std::string_view option_name(std::string_view option);

/// Null if `options` lack it.
const std::string* find_option(const Words& options, std::string_view name);
/// Empty if it is absent or has none.
std::string_view option_value(const Words& options, std::string_view name);

void remove_option(Words& options, std::string_view name);
/// In place of any of that name.
void set_option(Words& options, std::string option);

} // namespace regproof::fuzz::llvm
