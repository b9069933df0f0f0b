#include "fuzz/os/watchdog.h"

#include "fuzz/os/files.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kLookPeriod = 20ms;
/// A longer gap between two looks means that this process was held up, and probably the child too.
constexpr Seconds kLongestGap = 250ms;

/// What `stat` in /proc says of a process or a thread.
struct ProcessStat {
  char state = 'X';
  uint64_t cpu_ticks = 0; ///< With those of the children that it has waited for.
  size_t resident_pages = 0;
};

ProcessStat read_stat(const std::string& folder) {
  // The fields, as proc(5) numbers them.
  constexpr int kAfterState = 4;
  constexpr int kUserTime = 14;
  constexpr int kChildrenSystemTime = 17;
  constexpr int kResidentSet = 24;
  std::string line;
  std::getline(std::ifstream(folder + "/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  ProcessStat stat;
  fields >> stat.state;
  int64_t number = 0;
  for (int field = kAfterState; field <= kResidentSet && fields >> number; ++field) {
    const bool is_time = field >= kUserTime && field <= kChildrenSystemTime;
    stat.cpu_ticks += is_time ? static_cast<uint64_t>(number) : 0;
    stat.resident_pages = field == kResidentSet ? static_cast<size_t>(number) : 0;
  }
  return stat;
}

struct TreeSample {
  uint64_t cpu_ticks = 0;
  size_t resident_pages = 0;
  bool asleep = true;
};

TreeSample sample_tree(const Child& child, Watchdog::Scope scope) {
  TreeSample sample{.asleep = scope == Watchdog::Scope::all};
  std::vector processes{child.id()};
  for (size_t next = 0; next < processes.size(); ++next) {
    const ProcessStat stat = read_stat(fmt::format("/proc/{}", processes[next]));
    const bool is_keeper = next == 0 && child.kind() == Child::Kind::outside;
    sample.cpu_ticks += stat.cpu_ticks;
    sample.resident_pages += is_keeper ? 0 : stat.resident_pages;
    if (scope == Watchdog::Scope::own_work) {
      break;
    }
    for (const std::string& thread : threads_of(processes[next])) {
      sample.asleep = sample.asleep && std::strchr("RDTt", read_stat(thread).state) == nullptr;
      std::ranges::copy(children_of(thread), std::back_inserter(processes));
    }
  }
  return sample;
}

} // namespace

Breach Watchdog::look(size_t timeouts) {
  if (const Seconds gap = Clock::now() - last_look_; gap >= kLookPeriod) {
    last_look_ = Clock::now();
    const TreeSample sample = sample_tree(child_, scope_);
    const Seconds tick(1 / static_cast<double>(sysconf(_SC_CLK_TCK)));
    const Seconds cpu_time = static_cast<double>(sample.cpu_ticks) * tick;
    // Many threads use no more time than the clock shows.
    const Seconds used = std::clamp(cpu_time - std::exchange(cpu_time_, cpu_time), {}, gap + tick);
    time_ = time_ ? *time_ + (sample.asleep ? std::min(gap, kLongestGap) : used) : Seconds();
    resident_mib_ = sample.resident_pages * static_cast<size_t>(getpagesize()) >> 20;
  }
  if (time() > limits_.timeout * static_cast<double>(timeouts)) {
    return Breach::time;
  }
  return resident_mib_ > limits_.memory_mib ? Breach::memory : Breach::none;
}

Breach watch(Child& child, const InputLimits& limits) {
  Watchdog watchdog(child, limits);
  Breach breach = Breach::none;
  while (breach == Breach::none && !child.wait(kLookPeriod)) {
    if (interrupted()) {
      throw Interrupted();
    }
    breach = watchdog.look();
  }
  return breach;
}

Finished run_program(const std::vector<std::string>& command, std::string_view input,
                     const InputLimits& limits) {
  const std::array files{memory_file(input), memory_file(), memory_file()};
  const auto start = [&command] {
    constexpr rlimit kMostOutput{256 << 20, 256 << 20};
    setrlimit(RLIMIT_FSIZE, &kMostOutput);
    return execute(command);
  };
  Child child({files[0].get(), files[1].get(), files[2].get()}, start, Child::Kind::outside);
  const Breach breach = watch(child, limits);
  child.send(SIGABRT);
  watch(child, {.timeout = 2s, .memory_mib = SIZE_MAX});
  child.kill();
  return {child.status().value_or(0), breach, contents_of(files[1]), contents_of(files[2])};
}

std::optional<std::string> run_isolated(const std::function<std::string()>& work,
                                        const InputLimits& limits) {
  const Descriptor result = memory_file();
  Child child({-1, result.get(), -1}, [&] { return write_all(STDOUT_FILENO, work()) ? 0 : 1; });
  return watch(child, limits) == Breach::none && child.status() == 0
             ? std::optional(contents_of(result))
             : std::nullopt;
}

} // namespace regproof::fuzz
