#pragma once

#include "fuzz/os/child.h"

namespace regproof::fuzz {

/// Progress on standard error: one line that is redrawn on a terminal, and elsewhere plain lines
/// that grow rarer as the run goes on.
class StatusLine {
public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  void show(const std::string& status, Seconds elapsed);
  /// Before something else is printed.
  void clear() const;
  /// Lines that stay.
  void say(const std::string& lines) const;
  void warn(const std::string& text) const { say("regproof: warning: " + text); }

private:
  bool live_;
  Seconds next_plain_line_{2};
};

} // namespace regproof::fuzz
