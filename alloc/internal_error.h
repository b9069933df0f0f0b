#pragma once

#include <stdexcept>

namespace regproof::alloc {

/// A fault in the allocator. It never leaves the library: `Allocator` turns it into an `Outcome`.
class InternalError : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

/// A copy on gfx7 needs a whole dead VGPR and has none. The allocator then sets one aside.
class NoScratchVgpr : public InternalError {
public:
  using InternalError::InternalError;
};

#ifdef REGPROOF_NO_ASSERTIONS
constexpr bool kAssertions = false;
#else
constexpr bool kAssertions = true;
#endif

/// `invariant` says what should hold, without numbers, so that it can serve as a signature.
inline void require(bool holds, const char* invariant) {
  if (kAssertions && !holds) [[unlikely]] {
    throw InternalError(invariant);
  }
}

} // namespace regproof::alloc
