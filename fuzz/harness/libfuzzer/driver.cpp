// libFuzzer's entry points, for whichever harness the binary is linked with. Started by hand or by
// another engine, it aborts on a finding. Started by regproof, it reports the finding and goes on.

#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/harness/board.h"
#include "fuzz/harness/harness.h"
#include "fuzz/os/files.h"

#include <fmt/core.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace regproof::fuzz {

/// The build defines it for each binary.
extern const char* const kHarnessName;

namespace {

#if __has_feature(address_sanitizer)
size_t allocated_bytes() {
  return __sanitizer_get_current_allocated_bytes();
}

/// LeakSanitizer prints the report.
void exit_on_leak() {
  if (__lsan_do_recoverable_leak_check() != 0) {
    _exit(EXIT_FAILURE);
  }
}
#else
size_t allocated_bytes() {
  return 0;
}
void exit_on_leak() {}
#endif

/// For a replay, in which each input must answer for its own leaks.
class LeakCheckedHarness : public Subject {
public:
  explicit LeakCheckedHarness(Harness& inner) : inner_(inner) {}

  Verdict run(std::string_view input, Counters& counters) override {
    const size_t before = allocated_bytes();
    Verdict verdict = inner_.run(input, counters);
    if (!verdict.failure && allocated_bytes() > before) {
      exit_on_leak();
    }
    return verdict;
  }

private:
  Harness& inner_;
};

/// For a campaign. libFuzzer would scan the heap whenever an input makes it grow, which takes half
/// the time of a young worker, and give up after a thousand scans. This takes a small share for
/// ever, but the leak may be an earlier input's.
class LeakPatrol {
public:
  void after_input(uint64_t inputs) {
    const Clock::time_point now = Clock::now();
    if (inputs >= kFirstScan && (std::has_single_bit(inputs) || now >= next_)) {
      exit_on_leak();
      const Clock::duration cost = Clock::now() - now;
      // The worker may have been paused meanwhile.
      next_ = now + std::min<Clock::duration>(kPeriodInScans * cost, std::chrono::minutes(1));
    }
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr uint64_t kFirstScan = 16;
  static constexpr int kPeriodInScans = 100;
  Clock::time_point next_;
};

/// For the build behind a fast one.
class PatrolledHarness : public Subject {
public:
  explicit PatrolledHarness(Harness& inner) : inner_(inner) {}

  Verdict run(std::string_view input, Counters& counters) override {
    Verdict verdict = inner_.run(input, counters);
    if (!verdict.failure) {
      patrol_.after_input(++inputs_);
    }
    return verdict;
  }

private:
  Harness& inner_;
  LeakPatrol patrol_;
  uint64_t inputs_ = 0;
};

/// libFuzzer takes each of these that an input has set for a feature.
__attribute__((section("__libfuzzer_extra_counters"))) std::array<uint8_t, 1 << 14> event_counters;

class Driver {
public:
  void start(int& argc, char**& argv) {
    supervised_ = std::getenv(kWorkerVariable) != nullptr;
    board_ = supervised_ ? &map_board() : new Board;
    harness_ = make_harness(board_->settings).release();
    if (board_->settings.replaying) {
      LeakCheckedHarness checked(*harness_);
      serve(checked, *board_);
      _exit(EXIT_SUCCESS);
    }
    if (board_->settings.build == Build::sanitized_behind_fast) {
      PatrolledHarness patrolled(*harness_);
      serve(patrolled, *board_);
      _exit(EXIT_SUCCESS);
    }
    // libFuzzer's own default would cut every program short. A later flag outranks this one.
    length_flag_ = fmt::format("-max_len={}", kMaxFuzzInputBytes);
    arguments_.assign(argv, argv + argc + 1);
    arguments_.insert(arguments_.begin() + 1, length_flag_.data());
    argv = arguments_.data();
    ++argc;
  }

  /// Whether libFuzzer may keep the input.
  bool run(std::string_view file) {
    const std::string_view input = split_tag(file).input;
    const HarnessCall call(*board_, Activity::running, input);
    Verdict verdict = harness_->run(input, board_->counters);
    ++board_->executions;
    for (const uint64_t event : verdict.events) {
      event_counters[event % event_counters.size()] = 1;
    }
    if (supervised_ && !verdict.failure) {
      leak_patrol_.after_input(board_->executions);
    }
    if (!verdict.failure) {
      return verdict.accepted;
    }
    if (verdict.reproducer.empty()) {
      verdict.reproducer = input;
    }
    if (!supervised_) {
      save_and_abort(verdict);
    }
    if (!send_verdict(verdict)) {
      _exit(EXIT_FAILURE);
    }
    return false;
  }

  /// Edits `input`, with parts of `donor` if there is one.
  std::optional<std::string> mutate(std::string_view input, std::optional<std::string_view> donor,
                                    unsigned seed) {
    const HarnessCall call(*board_, Activity::mutating, input);
    return donor ? harness_->cross_over(input, *donor, seed) : harness_->mutate(input, seed);
  }

private:
  [[noreturn]] void save_and_abort(const Verdict& verdict) const {
    fmt::print(stderr, "ASSERTION FAILED: {}\n{}\n", verdict.failure->signature,
               verdict.failure->message);
    constexpr std::string_view kPrefixFlag = "-artifact_prefix=";
    std::string_view prefix;
    for (const std::string_view argument : std::span(arguments_).first(arguments_.size() - 1)) {
      prefix = argument.starts_with(kPrefixFlag) ? argument.substr(kPrefixFlag.size()) : prefix;
    }
    const std::string path =
        fmt::format("{}finding-{:016x}.rp", prefix, std::hash<std::string>{}(verdict.reproducer));
    try {
      write_file(path, with_tag(kHarnessName, verdict.reproducer));
      fmt::print(stderr, "Saved as {}\n", path);
    } catch (const UserError& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
    std::abort();
  }

  bool supervised_ = false;
  LeakPatrol leak_patrol_;
  // Never freed: libFuzzer leaves through `exit` from any thread.
  Board* board_ = nullptr;
  Harness* harness_ = nullptr;
  std::string length_flag_;
  std::vector<char*> arguments_;
};

Driver& driver() {
  static auto* const instance = new Driver;
  return *instance;
}

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// On a result of 0, libFuzzer tries another mutation.
size_t deliver(const std::string& text, uint8_t* out, size_t max_size) {
  return text.size() > max_size ? 0 : text.copy(reinterpret_cast<char*>(out), max_size);
}

} // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  driver().start(*argc, *argv);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return driver().run(as_text(data, size)) ? 0 : -1;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const std::optional<std::string> text = driver().mutate(as_text(data, size), std::nullopt, seed);
  return text ? deliver(*text, data, max_size) : LLVMFuzzerMutate(data, size, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  const std::optional<std::string> text =
      driver().mutate(as_text(data, size), as_text(donor, donor_size), seed);
  return text ? deliver(*text, out, max_size) : 0;
}

} // namespace regproof::fuzz
