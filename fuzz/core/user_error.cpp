#include "fuzz/core/user_error.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz {

std::string print_place(const std::string& file, ir::SourcePosition where) {
  const std::string name = file == "-" ? "<stdin>" : file;
  return where.line == 0 ? name
                         : fmt::format("{}:{}:{}", name, where.line, std::max(where.column, 1U));
}

UserError::UserError(const std::string& file, ir::SourcePosition where, const std::string& cause)
    : std::runtime_error(file.empty() ? cause : print_place(file, where) + ": " + cause),
      file_(file), position_(where), cause_(cause) {}

} // namespace regproof::fuzz
