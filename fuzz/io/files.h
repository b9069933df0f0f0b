#pragma once

#include <string>
#include <string_view>

// Each function throws `UserError` with the path and the system's reason.
namespace regproof::fuzz {

constexpr size_t kMaxFileBytes = size_t{2} << 30;

/// `-` is standard input.
std::string read_file(const std::string& path);

/// Whenever the writer dies or the disk fills, a regular file holds either its old bytes or all of
/// the new ones. A device, a pipe or a symbolic link is written through.
void write_file(const std::string& path, std::string_view bytes);

/// Whether `name` is that of a temporary file which a killed `write_file` has left behind.
bool is_unfinished_file(std::string_view name);

} // namespace regproof::fuzz
