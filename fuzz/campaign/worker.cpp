#include "fuzz/campaign/worker.h"

#include "fuzz/io/user_error.h"

#include <fcntl.h>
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

constexpr auto kWatchPeriod = 20ms;
/// A longer gap between two looks means that this process was suspended, and the worker too.
constexpr Seconds kLongestGap = 250ms;
/// For starting up, and for printing a stack.
constexpr Seconds kGrace = 30s;

void require(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
}

/// This end, then the worker's.
std::pair<Descriptor, Descriptor> make_sockets() {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const timeval patience{.tv_sec = static_cast<time_t>(kGrace.count())};
  setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// The user's own options come last, and so outrank ours.
void add_sanitizer_options(const char* variable, const std::string& options) {
  const char* given = std::getenv(variable);
  setenv(variable, fmt::format("{}:{}", options, given != nullptr ? given : "").c_str(), 1);
}

int run_binary(const std::string& binary, const InputLimits& limits,
               const std::vector<std::string>& flags) {
  setenv(kWorkerVariable, "1", 1);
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

/// Closes `socket` at its end. It reads a bounded amount, so that a flood cannot starve the watch.
template <class Take> void drain(Descriptor& socket, Take take) {
  std::array<char, 1 << 16> chunk;
  for (unsigned reads = 0; socket && reads < 64; ++reads) {
    const ssize_t count = recv(socket.get(), chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (count > 0) {
      take(std::string_view(chunk.data(), static_cast<size_t>(count)));
    } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      return;
    } else {
      socket = Descriptor();
    }
  }
}

} // namespace

void Worker::Unmap::operator()(Board* board) const {
  munmap(board, sizeof(Board));
}

Worker::Worker(const HarnessProgram& harness, const HarnessSettings& settings,
               const InputLimits& limits, const std::vector<std::string>& flags)
    : name_(harness.name), limits_(limits) {
  const Descriptor shared(memfd_create("regproof-board", MFD_CLOEXEC));
  require(shared && ftruncate(shared.get(), sizeof(Board)) == 0);
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, shared.get(), 0);
  require(memory != MAP_FAILED);
  board_.reset(new (memory) Board{.settings = settings});

  Descriptor far_socket;
  Descriptor far_output;
  std::tie(socket_, far_socket) = make_sockets();
  std::tie(output_, far_output) = make_sockets();
  static_assert(kSocketDescriptor == 3 && kBoardDescriptor == 4);
  child_.emplace(
      std::vector{-1, far_output.get(), far_output.get(), far_socket.get(), shared.get()}, [&] {
        if (!harness.binary.empty()) {
          return run_binary(harness.binary, limits, flags);
        }
        if (harness.own_worker) {
          harness.own_worker(*board_, limits, flags);
        } else {
          serve(*harness.built_in(settings), *board_, kSocketDescriptor);
        }
        return EXIT_SUCCESS;
      });
}

void Worker::wait(std::span<const Worker* const> workers, std::chrono::milliseconds longest) {
  std::vector<pollfd> descriptors;
  for (const Worker* worker : workers) {
    descriptors.push_back({.fd = worker->socket_.get(), .events = POLLIN});
    descriptors.push_back({.fd = worker->output_.get(), .events = POLLIN});
    if (!worker->socket_) {
      longest = 1ms; // It is about to end.
    }
  }
  poll(descriptors.data(), descriptors.size(), static_cast<int>(longest.count()));
}

void Worker::update() {
  status_ = child_->status();
  read_available();
  if (!status_ && Clock::now() - last_watch_ >= kWatchPeriod) {
    watch();
  }
}

void Worker::read_available() {
  drain(socket_, [this](std::string_view bytes) { received_ += bytes; });
  drain(output_, [this](std::string_view bytes) { log_.append(bytes); });
}

void Worker::watch() {
  const Clock::time_point now = Clock::now();
  const Seconds gap = std::min<Seconds>(now - std::exchange(last_watch_, now), kLongestGap);
  const uint64_t calls = board_->calls;
  const bool between_inputs = calls != 0 && board_->activity == Activity::idle;
  if (std::exchange(calls_seen_, calls) != calls || between_inputs) {
    stalled_ = {};
  } else if (!paused_) {
    stalled_ += gap;
  }

  const size_t resident_mib = child_->resident_bytes() >> 20;
  if (calls == 0 || broken_limit_ || log_.has_report()) {
    if (stalled_ > limits_.timeout + kGrace || resident_mib > 2 * limits_.memory_mib) {
      child_->kill();
    }
  } else if (stalled_ > limits_.timeout) {
    condemn("timeout", fmt::format("no result after {:g} seconds", limits_.timeout.count()));
  } else if (resident_mib > limits_.memory_mib) {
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
  const bool killed = WIFSIGNALED(status) && !log_.has_report() && stalled_ < kGrace &&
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
