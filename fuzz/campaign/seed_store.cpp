#include "fuzz/campaign/seed_store.h"

#include "fuzz/os/files.h"

#include <system_error>

namespace regproof::fuzz {
namespace {

constexpr off_t kSizeBytes = sizeof(off_t);

} // namespace

SeedStore::SeedStore() : file_(memory_file()) {}

SeedStore::SeedStore(Descriptor file) : file_(std::move(file)) {
  for (off_t size = 0; pread(file_.get(), &size, kSizeBytes, starts_.back()) == kSizeBytes;) {
    starts_.push_back(starts_.back() + kSizeBytes + size);
  }
}

void SeedStore::add(std::string_view text) {
  const off_t size = std::ssize(text);
  if (!write_all(file_.get(), {reinterpret_cast<const char*>(&size), kSizeBytes}) ||
      !write_all(file_.get(), text)) {
    throw std::system_error(errno, std::generic_category(), "cannot hold the seeds in memory");
  }
  starts_.push_back(starts_.back() + kSizeBytes + size);
}

std::string SeedStore::operator[](size_t index) const {
  const off_t first = starts_.at(index) + kSizeBytes;
  std::string text(static_cast<size_t>(starts_.at(index + 1) - first), '\0');
  if (pread(file_.get(), text.data(), text.size(), first) != std::ssize(text)) {
    throw std::system_error(errno, std::generic_category(), "cannot read a seed");
  }
  return text;
}

} // namespace regproof::fuzz
