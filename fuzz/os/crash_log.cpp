#include "fuzz/os/crash_log.h"

#include "fuzz/os/child.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <charconv>

namespace regproof::fuzz {
namespace {

constexpr size_t kLongestLine = 1000;
constexpr size_t kLongestReport = 16'000;
constexpr size_t kLongestTail = 2000;
constexpr size_t kNowhere = std::string_view::npos;

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != kNowhere;
}

/// Empty if `marker` is missing.
std::string_view after(std::string_view text, std::string_view marker) {
  const size_t at = text.find(marker);
  return at == kNowhere ? std::string_view() : text.substr(at + marker.size());
}

std::string_view before_any(std::string_view text, std::string_view ends) {
  return text.substr(0, text.find_first_of(ends));
}

uint64_t number_after(std::string_view line, std::string_view marker) {
  const std::string_view digits = after(line, marker);
  uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

bool starts_report(std::string_view line) {
  return holds(line, "==ERROR: ") || holds(line, "== ERROR: ") || holds(line, ": runtime error: ");
}

/// The bare name of the innermost function on the first stack that lies in a source file of the
/// code under test. Headers and lambdas are passed over: their names would join unrelated faults.
std::string guilty_function(std::string_view report) {
  for (std::string_view rest = after(report, "    #"); !rest.empty(); rest = after(rest, "    #")) {
    std::string frame(after(before_any(rest, "\n"), " in "));
    const size_t place = frame.rfind(' ');
    if (place == kNowhere || !holds(frame.substr(place), ".cpp:") || holds(frame, "compiler-rt")) {
      continue;
    }
    frame.erase(place);
    constexpr std::string_view kAnonymous = "(anonymous namespace)";
    for (size_t at = frame.find(kAnonymous); at != kNowhere; at = frame.find(kAnonymous)) {
      frame.erase(at, kAnonymous.size());
    }
    std::string_view name = before_any(frame, "(<[");
    name.remove_prefix(name.find_last_of(": ") + 1);
    if (name != "operator") {
      return std::string(name);
    }
  }
  return {};
}

} // namespace

void CrashLog::append(std::string_view bytes) {
  for (const char c : bytes) {
    if (c == '\n') {
      add_line(partial_line_);
      partial_line_.clear();
    } else if (partial_line_.size() < kLongestLine) {
      partial_line_ += c;
    }
  }
}

void CrashLog::add_line(std::string_view line) {
  if (report_complete_) {
    return;
  }
  if (line.starts_with('#') && holds(line, " exec/s: ")) {
    coverage_ = {number_after(line, " cov: "), number_after(line, " ft: "),
                 number_after(line, " corp: ")};
    kept_.clear();
    return;
  }
  if (line.starts_with("INFO: ") || line.starts_with("Dictionary: ")) {
    return;
  }
  has_report_ |= starts_report(line);
  report_complete_ = has_report_ && line.starts_with("SUMMARY: ");
  if (!has_report_ && kept_.size() > kLongestTail) {
    kept_.erase(0, kept_.find('\n', kept_.size() - kLongestTail) + 1);
  }
  if (kept_.size() < kLongestReport || report_complete_) {
    kept_.append(line) += '\n';
  }
}

std::string CrashLog::excerpt() const {
  const std::string text = kept_ + partial_line_;
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

Failure CrashLog::explain_death(int status, std::string_view harness) const {
  const std::string report = excerpt();
  const auto with_report = [&report](std::string_view headline) {
    return fmt::format("{}{}{}", headline, report.empty() ? "" : "\n", report);
  };
  std::string_view kind = before_any(after(after(report, "SUMMARY: "), "Sanitizer: "), " \n");
  if (kind == "allocation-size-too-big" || kind == "out-of-memory" ||
      holds(report, "std::bad_alloc")) {
    return make_failure("out-of-memory", harness, with_report("an allocation was too large"));
  }
  if (holds(report, "detected memory leaks")) {
    kind = "leak";
  }
  if (kind.empty()) {
    return make_failure("crash", WIFSIGNALED(status) ? describe_status(status) : "exit",
                        with_report("the harness ended early: " + describe_status(status)));
  }
  // A stack overflows in whichever function of the cycle happens to be running.
  const std::string function = kind == "stack-overflow" ? "" : guilty_function(report);
  return make_failure("crash", fmt::format("{}/{}", kind, function),
                      with_report(fmt::format("a sanitizer reports {}", kind)));
}

} // namespace regproof::fuzz
