#include "fuzz/campaign/child.h"

#include "fuzz/io/descriptor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace regproof::fuzz {
namespace {

constexpr int kCannotRun = 127;
constexpr std::array kInterruptSignals{SIGINT, SIGTERM, SIGHUP};

volatile std::sig_atomic_t interrupt_seen = 0;

void arrange_descriptors(std::vector<int> descriptors) {
  const int count = static_cast<int>(descriptors.size());
  // All are moved out of the way first, since one may sit at the number that another should get.
  for (int& source : descriptors) {
    source = fcntl(source < 0 ? open("/dev/null", O_RDWR) : source, F_DUPFD, count);
  }
  for (int number = 0; number < count; ++number) {
    dup2(descriptors[static_cast<size_t>(number)], number);
  }
  closefrom(count);
}

/// An exception must end the child, and not unwind into its copy of the parent.
// NOLINTNEXTLINE(bugprone-exception-escape)
[[noreturn]] void run_child(pid_t parent, const std::vector<int>& descriptors,
                            const std::function<int()>& body) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) {
    _exit(kCannotRun);
  }
  for (const int number : kInterruptSignals) {
    std::signal(number, SIG_DFL);
  }
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  arrange_descriptors(descriptors);
  _exit(body());
}

} // namespace

Child::Child(const std::vector<int>& descriptors, const std::function<int()>& body) {
  std::signal(SIGCHLD, SIG_DFL); // If it is inherited as ignored, statuses are lost.
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  if (id_ == 0) {
    run_child(parent, descriptors, body);
  }
  setpgid(id_, id_);
}

std::optional<int> Child::status() {
  // The child is not reaped here, so that the number of its group is still ours to signal.
  siginfo_t info{};
  if (!status_ && waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      info.si_pid != 0) {
    kill();
  }
  return status_;
}

std::optional<int> Child::wait(Seconds longest) {
  const Clock::time_point start = Clock::now();
  while (!status() && !interrupted() && Clock::now() - start < longest) {
    usleep(500);
  }
  return status_;
}

void Child::send(int signal_number) const {
  if (!status_) {
    ::kill(id_, signal_number);
  }
}

void Child::kill() {
  if (status_) {
    return;
  }
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  status_ = status;
}

size_t Child::resident_bytes() const {
  const Descriptor file(open(fmt::format("/proc/{}/statm", id_).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 128> text{};
  if (!file || read(file.get(), text.data(), text.size() - 1) <= 0) {
    return 0;
  }
  const char* second_field = std::strchr(text.data(), ' ');
  const size_t pages = second_field == nullptr ? 0 : std::strtoul(second_field, nullptr, 10);
  return pages * static_cast<size_t>(getpagesize());
}

int execute(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) {
    pointers[i] = arguments[i].data();
  }
  execv(pointers.front(), pointers.data());
  fmt::print(stderr, "cannot run {}: {}\n", arguments.front(), std::strerror(errno));
  return kCannotRun;
}

std::string describe_status(int status) {
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : fmt::format("exit status {}", WEXITSTATUS(status));
}

void catch_interrupts() {
  for (const int number : kInterruptSignals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) {
      continue; // Under nohup.
    }
    action.sa_handler = [](int) { interrupt_seen = 1; };
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores))
                                                         : 1;
}

bool interrupted() {
  return interrupt_seen != 0;
}

} // namespace regproof::fuzz
