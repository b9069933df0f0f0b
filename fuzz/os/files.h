#pragma once

#include "fuzz/os/descriptor.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Each function throws `UserError` with the path and the system's reason.
namespace regproof::fuzz {

constexpr size_t kMaxFileBytes = size_t{2} << 30;

/// `-` is standard input.
std::string read_file(const std::string& path);
/// Likewise, and then `as_text`.
std::string read_text(const std::string& path);

/// Where the file of this program lies, beside its harnesses and their data.
std::string program_folder();

/// The file that the shell would run for `name`; empty if there is none.
std::string find_program(const std::string& name);

/// `path` itself, or for a folder the files anywhere below it that are `wanted`, sorted.
std::vector<std::string> list_files(const std::string& path,
                                    const std::function<bool(const std::string&)>& wanted);

/// A file in memory: unlike a pipe it never fills, and unlike a temporary file it is never left.
Descriptor memory_file(std::string_view contents = {});
std::string contents_of(const Descriptor& memory);

enum class Durability : uint8_t {
  on_disk, ///< The bytes also outlast a power cut.
  none,
};

/// Whenever the writer dies or the disk fills, a regular file holds either its old bytes or all of
/// the new ones. A device, a pipe or a symbolic link is written through.
void write_file(const std::string& path, std::string_view bytes,
                Durability durability = Durability::on_disk);

/// Where this process prepares what it will rename to `path`.
std::string unfinished_name(const std::string& path);
bool is_unfinished_file(std::string_view name);

} // namespace regproof::fuzz
