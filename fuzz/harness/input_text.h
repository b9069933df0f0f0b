#pragma once

#include "alloc/ir/program.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The inputs of harnesses, as files.
namespace regproof::fuzz {

/// A saved input says in a comment on its first line which harness it is for.
struct TaggedInput {
  std::string_view harness; ///< Empty if the file does not say.
  std::string_view input;   ///< Without that line.
};
TaggedInput split_tag(std::string_view file);
std::string with_tag(std::string_view harness, std::string_view input);

/// Cuts before each line but the first that starts a program. There is always at least one part.
std::vector<std::string_view> split_programs(std::string_view text);

/// Nothing where `ir::parse_program` throws.
std::optional<ir::Program> try_parse_program(std::string_view text);

} // namespace regproof::fuzz
