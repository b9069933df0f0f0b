#pragma once

#include "alloc/ir/program.h"

#include <stdexcept>
#include <string>

namespace regproof::ir {

/// Thrown by every reader for text that it cannot accept. `what()` is the cause, without the place.
class InputError : public std::runtime_error {
public:
  InputError(SourcePosition where, const std::string& cause)
      : std::runtime_error(cause), position_(where) {}

  [[nodiscard]] SourcePosition position() const { return position_; }

private:
  SourcePosition position_;
};

} // namespace regproof::ir
