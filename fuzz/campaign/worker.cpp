#include "fuzz/campaign/worker.h"

#include "fuzz/campaign/guided.h"
#include "fuzz/core/user_error.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <system_error>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

/// For starting up, and for printing a stack.
constexpr Seconds kGrace = 30s;
constexpr size_t kSymbolizerMib = 1024;

void require(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
}

/// The user's own options come last, and so outrank ours.
void add_sanitizer_options(const char* variable, const std::string& options) {
  const char* given = std::getenv(variable);
  setenv(variable, fmt::format("{}:{}", options, given != nullptr ? given : "").c_str(), 1);
}

int run_binary(const std::string& binary, const InputLimits& limits,
               const std::vector<std::string>& flags) {
  add_sanitizer_options("ASAN_OPTIONS",
                        fmt::format("handle_abort=1:handle_sigill=1:handle_sigtrap=1:color=never:"
                                    "quarantine_size_mb=16:malloc_context_size=8:"
                                    "max_allocation_size_mb={}",
                                    limits.memory_mib));
  add_sanitizer_options("UBSAN_OPTIONS", "print_stacktrace=1:report_error_type=1");
  std::vector<std::string> arguments{binary,
                                     "-timeout=0",
                                     "-rss_limit_mb=0",
                                     "-report_slow_units=1000000",
                                     "-exact_artifact_path=/dev/null",
                                     "-print_funcs=0",
                                     "-entropic=0", // Its books would take 40% of the time.
                                     "-detect_leaks=0",
                                     "-handle_int=0",
                                     "-handle_term=0"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return execute(std::move(arguments));
}

/// The body of the process.
int live(const SubjectRow& subject, const std::vector<std::string>& flags, bool has_seeds,
         Board& board) {
  const HarnessSettings& settings = board.settings;
  if (!subject.binary.empty() && !(settings.replaying && subject.binary_only_guides)) {
    setenv(kWorkerVariable, "1", 1);
    for (const auto& [name, value] : subject.environment) {
      setenv(name, value.c_str(), 1);
    }
    return settings.build == Build::fast
               ? execute({subject.fast_binary, flags.empty() ? "" : flags.back()})
               : run_binary(subject.binary, settings.limits, flags);
  }
  if (settings.replaying) {
    serve(*subject.make(settings), board);
    return EXIT_SUCCESS;
  }
  const std::unique_ptr<Format> format = subject.format().make(settings);
  if (subject.reports_events || has_seeds || !format->large_shares().empty()) {
    fuzz_by_events(*subject.make(settings), *format, flags.back(), board);
  } else {
    fuzz_unguided(*subject.make(settings), *format, board);
  }
  return EXIT_SUCCESS;
}

} // namespace

Worker::Worker(const SubjectRow& subject, const HarnessSettings& settings, const CaseBatch& batch,
               const std::vector<std::string>& flags, const SeedStore* seeds)
    : name_(subject.name), limits_(settings.limits) {
  const Descriptor shared(memfd_create("regproof-board", MFD_CLOEXEC));
  require(shared && ftruncate(shared.get(), sizeof(Board)) == 0);
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, shared.get(), 0);
  require(memory != MAP_FAILED);
  board_.reset(new (memory) Board, [](Board* board) { munmap(board, sizeof(Board)); });
  board_->settings = settings;
  board_->batch = batch;
  board_->batch_size = subject.batch_size;

  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const timeval patience{.tv_sec = static_cast<time_t>(kGrace.count())};
  setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  socket_ = Descriptor(ends[0]);
  const Descriptor far_socket(ends[1]);
  Descriptor far_output;
  std::tie(output_, far_output) = make_pipe(Direction::from_child);
  static_assert(kSocketDescriptor == 3 && kBoardDescriptor == 4 && kSeedsDescriptor == 5);
  child_.emplace(std::vector{-1, far_output.get(), far_output.get(), far_socket.get(), shared.get(),
                             seeds != nullptr ? seeds->descriptor() : -1},
                 [&] { return live(subject, flags, seeds != nullptr, *board_); });
  if (subject.runs_programs) {
    // The user's limits are for those programs. What is left here is to judge a whole batch.
    limits_.timeout += kGrace;
    limits_.memory_mib = std::max(limits_.memory_mib, InputLimits().memory_mib);
  }
  watchdog_.emplace(*child_, limits_,
                    subject.runs_programs ? Watchdog::Scope::own_work : Watchdog::Scope::all);
}

void Worker::wait() const {
  std::array<pollfd, 2> ends{{{socket_.get(), POLLIN}, {output_.get(), POLLIN}}};
  poll(ends.data(), ends.size(), socket_ ? 25 : 1); // Without its socket, it is about to end.
}

void Worker::update() {
  status_ = child_->status();
  received_ += read_available(socket_);
  log_.append(read_available(output_));
  if (!status_ && !paused_) {
    watch();
  }
}

/// A large case may take longer. A `Replayer` has seen to that already.
size_t Worker::timeouts() const {
  constexpr size_t kSanitizersCost = 6;
  const HarnessSettings& settings = board_->settings;
  const size_t speed = settings.build == Build::fast ? kSanitizersCost : 1;
  return settings.replaying && settings.build != Build::sanitized_behind_fast
             ? 1
             : timeouts_for(board_->input.text_size() / speed);
}

void Worker::watch() {
  const uint64_t calls = board_->calls;
  const bool between_cases = calls != 0 && board_->activity == Activity::idle;
  if (std::exchange(calls_seen_, calls) != calls || between_cases) {
    watchdog_->restart();
  }
  const Breach breach = watchdog_->look(timeouts());
  const Seconds timeout = limits_.timeout * static_cast<double>(timeouts());
  if (calls == 0 || broken_limit_ || log_.has_report()) {
    if (watchdog_->time() > timeout + kGrace ||
        watchdog_->resident_mib() > 2 * limits_.memory_mib + kSymbolizerMib) {
      child_->kill();
    }
  } else if (breach == Breach::time) {
    condemn("timeout", fmt::format("no result after {:g} seconds", timeout.count()));
  } else if (breach == Breach::memory) {
    condemn("out-of-memory", fmt::format("more than {} MiB in use", limits_.memory_mib));
  }
}

void Worker::condemn(std::string_view rule, const std::string& message) {
  // Where it happens to be differs from run to run, so that stays out of the signature.
  broken_limit_ = make_failure(rule, name_, message);
  child_->send(limits_.trace_stack ? SIGABRT : SIGKILL);
  set_paused(false);
}

void Worker::set_paused(bool paused) {
  paused = paused && !broken_limit_ && !log_.has_report();
  if (std::exchange(paused_, paused) != paused) {
    child_->send(paused ? SIGSTOP : SIGCONT);
  }
}

void Worker::stop() {
  child_->kill();
  update();
}

std::optional<Failure> Worker::cause_of_death() const {
  const int status = *status_;
  if (broken_limit_) {
    Failure failure = *broken_limit_;
    failure.message += log_.has_report() ? "; it was stopped here:\n" + log_.excerpt() : "";
    return failure;
  }
  const bool killed = WIFSIGNALED(status) && !log_.has_report() && watchdog_->time() < kGrace &&
                      (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM ||
                       WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP);
  if (killed) {
    return std::nullopt;
  }
  if (board_->calls == 0) {
    throw UserError(fmt::format("the {} harness ended before its first input ({})\n{}", name_,
                                describe_status(status), log_.excerpt()));
  }
  Failure failure = log_.explain_death(status, name_);
  if (board_->activity == Activity::mutating) {
    failure.message.insert(0, "while mutating the input, not running it, ");
  }
  return failure;
}

} // namespace regproof::fuzz
