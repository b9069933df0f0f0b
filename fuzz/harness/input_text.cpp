#include "fuzz/harness/input_text.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

namespace regproof::fuzz {
namespace {

constexpr std::string_view kTag = "; harness: ";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

} // namespace

TaggedInput split_tag(std::string_view file) {
  const std::string_view text =
      file.substr(file.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const size_t end = text.find('\n');
  if (!text.starts_with(kTag) || end == std::string_view::npos) {
    return {.input = file};
  }
  const std::string_view name = text.substr(kTag.size(), end - kTag.size());
  return {name.substr(0, name.find_first_of(" \t\r")), text.substr(end + 1)};
}

std::string with_tag(std::string_view harness, std::string_view input) {
  return fmt::format("{}{}\n{}", kTag, harness, input);
}

std::vector<std::string_view> split_programs(std::string_view text) {
  constexpr std::string_view kStart = "\nregproof ";
  std::vector<std::string_view> parts;
  size_t from = text.starts_with(kStart.substr(1)) ? 0 : text.find(kStart);
  while (from != std::string_view::npos) {
    const size_t next = text.find(kStart, from + 1);
    if (next == std::string_view::npos) {
      break;
    }
    parts.push_back(text.substr(0, next + 1));
    text.remove_prefix(next + 1);
    from = 0;
  }
  parts.push_back(text);
  return parts;
}

std::optional<ir::Program> try_parse_program(std::string_view text) {
  try {
    return ir::parse_program(text);
  } catch (const ir::InputError&) {
    return std::nullopt;
  }
}

} // namespace regproof::fuzz
