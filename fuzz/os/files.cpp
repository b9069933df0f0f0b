#include "fuzz/os/files.h"

#include "fuzz/core/log_text.h"
#include "fuzz/core/user_error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <sstream>

namespace regproof::fuzz {
namespace {

constexpr std::string_view kUnfinishedSuffix = ".unfinished";

[[noreturn]] void fail(const std::string& path, std::string_view action, int error) {
  throw UserError(path, fmt::format("cannot {}: {}", action, std::strerror(error)));
}

void check_size(const std::string& path, size_t size) {
  if (size > kMaxFileBytes) {
    throw UserError(path, fmt::format("larger than the limit of {} GiB", kMaxFileBytes >> 30));
  }
}

Descriptor open_for_writing(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
}

} // namespace

std::string read_file(const std::string& path) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    fail(path, "read", errno);
  }
  check_size(path, static_cast<size_t>(status.st_size));
  std::string bytes;
  bytes.reserve(static_cast<size_t>(status.st_size));
  std::array<char, 1 << 16> chunk;
  while (const ssize_t count = read(file.get(), chunk.data(), chunk.size())) {
    if (count > 0) {
      check_size(path, bytes.size() + static_cast<size_t>(count));
      bytes.append(chunk.data(), static_cast<size_t>(count));
    } else if (errno != EINTR) {
      fail(path, "read", errno);
    }
  }
  return bytes;
}

std::string read_text(const std::string& path) {
  return as_text(path, read_file(path));
}

std::string program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return name;
  }
  const char* folders = std::getenv("PATH");
  std::istringstream list(folders == nullptr ? "" : folders);
  for (std::string folder; std::getline(list, folder, ':');) {
    if (std::string path = std::filesystem::path(folder) / name; access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return "";
}

std::vector<std::string> list_files(const std::string& path,
                                    const std::function<bool(const std::string&)>& wanted) {
  std::error_code not_a_folder;
  if (path == "-" || !std::filesystem::is_directory(path, not_a_folder)) {
    return {path};
  }
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.is_regular_file() && wanted(entry.path())) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

Descriptor memory_file(std::string_view contents) {
  Descriptor file(memfd_create("regproof", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), contents) || lseek(file.get(), 0, SEEK_SET) != 0) {
    fail("", "make a file in memory", errno);
  }
  return file;
}

std::string contents_of(const Descriptor& memory) {
  return read_file(fmt::format("/proc/self/fd/{}", memory.get()));
}

void write_file(const std::string& path, std::string_view bytes, Durability durability) {
  struct stat status{};
  const bool exists = lstat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    const Descriptor file = open_for_writing(path);
    if (!file || !write_all(file.get(), bytes)) {
      fail(path, "write", errno);
    }
    return;
  }
  const std::string temporary = unfinished_name(path);
  const Descriptor file = open_for_writing(temporary);
  if (!file || (exists && fchmod(file.get(), status.st_mode & 0777) != 0) ||
      !write_all(file.get(), bytes) ||
      (durability == Durability::on_disk && fdatasync(file.get()) != 0) ||
      std::rename(temporary.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(temporary.c_str());
    fail(path, "write", error);
  }
}

std::string unfinished_name(const std::string& path) {
  return fmt::format("{}.{}{}", path, getpid(), kUnfinishedSuffix);
}

bool is_unfinished_file(std::string_view name) {
  return name.ends_with(kUnfinishedSuffix);
}

} // namespace regproof::fuzz
