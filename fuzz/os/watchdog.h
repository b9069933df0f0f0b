#pragma once

#include "fuzz/os/child.h"

namespace regproof::fuzz {

enum class Breach : uint8_t { none, time, memory };

/// Holds a child and all its descendants to the limits of one case.
///
/// Only time that is the child's own fault counts: the CPU time that it uses, and the time for
/// which all its threads sleep. A child that is stopped, or waits for a core or a disk, is not
/// hanging.
class Watchdog {
public:
  enum class Scope : uint8_t {
    all,
    own_work, ///< Neither descendants nor sleep count: the child has a watchdog of its own.
  };

  Watchdog(const Child& child, const InputLimits& limits, Scope scope = Scope::all)
      : child_(child), limits_(limits), scope_(scope) {}

  /// The child has begun another case.
  void restart() { time_.reset(); }

  /// To be called many times a second; most calls cost nothing. A large case has several
  /// `timeouts`.
  Breach look(size_t timeouts = 1);

  [[nodiscard]] Seconds time() const { return time_.value_or(Seconds()); }
  [[nodiscard]] size_t resident_mib() const { return resident_mib_; }

private:
  const Child& child_;
  InputLimits limits_;
  Scope scope_;
  Clock::time_point last_look_ = Clock::now();
  Seconds cpu_time_{};
  std::optional<Seconds> time_; ///< Unset until the first look at a case.
  size_t resident_mib_ = 0;
};

/// Waits until the child ends or breaks a limit. Throws `Interrupted`.
Breach watch(Child& child, const InputLimits& limits);

struct Finished {
  int status = 0; ///< As `waitpid` gives it.
  Breach breach = Breach::none;
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return status == 0 && breach == Breach::none; }
};

/// Runs a program of the user's on `input`. At a limit it gets SIGABRT, and a moment to say where
/// it was. Throws `Interrupted`.
Finished run_program(const std::vector<std::string>& command, std::string_view input,
                     const InputLimits& limits);

/// The result of `work`, from a process of its own. Nothing if that crashes or breaks a limit.
std::optional<std::string> run_isolated(const std::function<std::string()>& work,
                                        const InputLimits& limits);

} // namespace regproof::fuzz
