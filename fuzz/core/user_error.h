#pragma once

#include "alloc/ir/input_error.h"

#include <stdexcept>
#include <string>

namespace regproof::fuzz {

/// Bad usage, bad input or a file that cannot be read or written: whatever ends with exit status 2.
/// `what()` is `file:line:column: cause`, less the parts that are unknown.
class UserError : public std::runtime_error {
public:
  explicit UserError(const std::string& cause) : UserError("", {}, cause) {}
  UserError(const std::string& file, const std::string& cause) : UserError(file, {}, cause) {}
  UserError(const std::string& file, ir::SourcePosition where, const std::string& cause);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] ir::SourcePosition position() const { return position_; }

private:
  std::string file_;
  ir::SourcePosition position_;
  std::string cause_;
};

/// Gives a reader's error the name of the file that it was reading.
template <class Read> auto reading(const std::string& file, Read read) {
  try {
    return read();
  } catch (const ir::InputError& error) {
    throw UserError(file, error.position(), error.what());
  }
}

/// `file:line:column`, or the file alone if the line is unknown. `-` is spelled `<stdin>`.
std::string print_place(const std::string& file, ir::SourcePosition where);

} // namespace regproof::fuzz
