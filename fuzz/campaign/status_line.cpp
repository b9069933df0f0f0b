#include "fuzz/campaign/status_line.h"

#include "fuzz/os/descriptor.h"

#include <sys/ioctl.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

/// Progress that cannot be shown is no reason to stop.
void put(const std::string& text) {
  static_cast<void>(write_all(STDERR_FILENO, text));
}

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

} // namespace

StatusLine::StatusLine() : live_(is_capable_terminal()) {}

void StatusLine::clear() const {
  put(live_ ? kEraseLine : "");
}

void StatusLine::show(const std::string& status, Seconds elapsed) {
  if (live_) {
    // A line that wraps could not be erased.
    winsize window{};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col != 0;
    put(kEraseLine + status.substr(0, (known ? window.ws_col : 80U) - 1U));
  } else if (elapsed >= next_plain_line_) {
    next_plain_line_ = elapsed + std::clamp(elapsed / 10, Seconds(5), Seconds(300));
    put(status + '\n');
  }
}

void StatusLine::say(const std::string& lines) const {
  put((live_ ? kEraseLine : "") + lines + '\n');
}

} // namespace regproof::fuzz
