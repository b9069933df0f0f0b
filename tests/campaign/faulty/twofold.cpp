// A harness with a fast and a sanitized build. The file `mode` names the fault that it has for
// programs with a `call`. The sanitized build lists what it has run in the file `sanitized`.

#include "fuzz/core/case_text.h"
#include "fuzz/formats/table.h"
#include "fuzz/harness/harness.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace regproof::fuzz {
namespace {

constexpr bool kIsSanitized = __has_feature(address_sanitizer);

// Volatile, so that the compiler cannot see a fault and remove it.
volatile size_t one = 1;
volatile char sink = 0;
const char* volatile nowhere = nullptr;

[[gnu::noinline]] void read_past_the_end() {
  const std::vector<char> bytes(4 * one);
  const char* first = bytes.data();
  sink = first[3 + one];
}

[[gnu::noinline]] void follow_a_bad_pointer() {
  sink = *nowhere;
}

[[gnu::noinline]] void follow_another_bad_pointer() {
  sink = static_cast<char>(*nowhere + 1);
}

class TwofoldSubject : public Subject {
public:
  TwofoldSubject() { std::ifstream("mode") >> mode_; }

  Verdict run(std::string_view text, Counters& counters) override {
    if (kIsSanitized) {
      const size_t hash = std::hash<std::string_view>()(text);
      if (is_killed_at(hash)) {
        std::ofstream("victim", std::ios::app) << hash << '\n';
        raise(SIGKILL);
      }
      std::ofstream("sanitized", std::ios::app) << hash << '\n';
    }
    const std::optional<ir::Program> program = try_parse_program(text);
    if (!program) {
      return {.accepted = false};
    }
    counters.add_program(program->instructions.size());
    if (std::ranges::count(program->names, "call") != 0) {
      if (const std::optional<Failure> failure = misbehave(program->instructions.size())) {
        return {.failure = failure};
      }
    }
    return {.events = {program->instructions.size()}};
  }

private:
  /// The first case kills one worker, or each that gets it.
  [[nodiscard]] bool is_killed_at(size_t hash) const {
    size_t victim = 0;
    const bool is_first = !(std::ifstream("victim") >> victim);
    return mode_ == "killed" ? is_first : mode_ == "always-killed" && (is_first || victim == hash);
  }

  [[nodiscard]] std::optional<Failure> misbehave(size_t instructions) const {
    if (mode_ == "silent" || mode_ == "garbage") {
      read_past_the_end();
    } else if (mode_ == "crash" || (mode_ == "two-crashes" && instructions < 4)) {
      follow_a_bad_pointer();
    } else if (mode_ == "two-crashes") {
      follow_another_bad_pointer();
    } else if (mode_ == "hang") {
      pause();
    }
    if (mode_ == "wrong" || mode_ == "garbage" || (mode_ == "only-fast" && !kIsSanitized)) {
      return make_failure("flow", "planted", "planted");
    }
    return std::nullopt;
  }

  std::string mode_;
};

} // namespace

std::unique_ptr<Harness> make_harness(const HarnessSettings& settings) {
  return pair_up(std::make_unique<TwofoldSubject>(), make_rp_format(settings));
}

} // namespace regproof::fuzz
