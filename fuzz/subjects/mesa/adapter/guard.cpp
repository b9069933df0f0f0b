#include "fuzz/subjects/mesa/adapter/guard.h"

#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

// The linker sends the library's calls of these to `__wrap_` instead.
extern "C" void* __real_malloc(size_t size);
extern "C" void* __real_realloc(void* memory, size_t size);
extern "C" void __real_free(void* memory);
extern "C" [[noreturn]] void __real_abort();

namespace regproof::fuzz::mesa {
namespace {

/// Hands out memory in a row, and takes none back until it is reset.
class Arena {
public:
  void reset(size_t most_bytes) {
    if (begin_ == nullptr) {
      void* space = mmap(nullptr, kSpace, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (space == MAP_FAILED) {
        perror("cannot reserve memory for ACO");
        __real_abort();
      }
      begin_ = static_cast<char*>(space);
    }
    if (used_ > kKeptResident) {
      madvise(begin_ + kKeptResident, used_ - kKeptResident, MADV_DONTNEED);
    }
    used_ = 0;
    most_ = std::min(most_bytes, kSpace);
  }

  void* allocate(size_t size) {
    if (size > most_ - std::min(used_, most_)) {
      give_up(Ending::out_of_memory, "", "");
    }
    void* memory = begin_ + used_;
    used_ += (size + kAlignment) & ~(kAlignment - 1);
    return memory;
  }

  /// How many bytes lie from `memory` to the end of what is in use; 0 if it is not the arena's.
  [[nodiscard]] size_t bytes_from(const void* memory) const {
    const size_t offset = reinterpret_cast<uintptr_t>(memory) - reinterpret_cast<uintptr_t>(begin_);
    return offset < used_ ? used_ - offset : 0;
  }

private:
  static constexpr size_t kSpace = size_t{1} << 30;
  static constexpr size_t kKeptResident = size_t{32} << 20;
  static constexpr size_t kAlignment = alignof(std::max_align_t);

  char* begin_ = nullptr;
  size_t used_ = 0;
  size_t most_ = 0;
};

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM};

// ACO's assertions and allocations have no other way to find these.
Arena arena;
Compilation* at_hand = nullptr;
sigjmp_buf way_out;

void set_timer(double seconds) {
  const auto microseconds = static_cast<long>(seconds * 1e6);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

void on_signal(int number) {
  if (at_hand != nullptr) {
    give_up(number == SIGVTALRM ? Ending::timeout : Ending::crash, "", sigdescr_np(number));
  }
}

/// For as long as it lives, the signals of a fault are ours, and not libFuzzer's.
class SignalTraps {
public:
  SignalTraps() {
    static std::array<char, 1 << 16> spare_stack; // For an endless recursion.
    const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
    sigaltstack(&stack, &old_stack_);
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], &action, &old_actions_[i]);
    }
  }
  SignalTraps(const SignalTraps&) = delete;
  SignalTraps& operator=(const SignalTraps&) = delete;
  ~SignalTraps() {
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], &old_actions_[i], nullptr);
    }
    sigaltstack(&old_stack_, nullptr);
  }

private:
  stack_t old_stack_{};
  std::array<struct sigaction, kSignals.size()> old_actions_{};
};

[[noreturn]] void fail_assertion(const char* condition, const char* file, unsigned line,
                                 const char* function) {
  if (at_hand != nullptr) {
    at_hand->place = arena_text("%s:%u", basename(file), line);
  }
  give_up(Ending::assertion, function, condition);
}

} // namespace

const Compilation& run_guarded(const CompileJob& job,
                               void (*work)(const CompileJob&, Compilation&)) {
  arena.reset(job.most_bytes);
  auto* const compilation = new (arena.allocate(sizeof(Compilation))) Compilation;
  const SignalTraps traps;
  if (sigsetjmp(way_out, 0) == 0) {
    at_hand = compilation;
    set_timer(job.most_seconds);
    work(job, *compilation);
  }
  at_hand = nullptr;
  set_timer(0);
  return *compilation;
}

void give_up(Ending ending, std::string_view reporter, std::string_view message) {
  if (at_hand == nullptr) {
    __real_abort();
  }
  at_hand->ending = ending;
  at_hand->reporter = reporter;
  at_hand->message = message;
  siglongjmp(way_out, 1);
}

std::string_view arena_text(const char* format, ...) {
  constexpr size_t kLongest = 256;
  char* text = static_cast<char*>(arena.allocate(kLongest));
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, kLongest, format, arguments);
  va_end(arguments);
  return text;
}

extern "C" {

void* __wrap_malloc(size_t size) {
  return at_hand != nullptr ? arena.allocate(size) : __real_malloc(size);
}

void* __wrap_calloc(size_t count, size_t size) {
  return memset(__wrap_malloc(count * size), 0, count * size);
}

void* __wrap_realloc(void* memory, size_t size) {
  const size_t kept = std::min(size, arena.bytes_from(memory));
  if (memory == nullptr) {
    return __wrap_malloc(size);
  }
  return kept == 0 ? __real_realloc(memory, size) : memcpy(arena.allocate(size), memory, kept);
}

void __wrap_free(void* memory) {
  if (arena.bytes_from(memory) == 0) {
    __real_free(memory);
  }
}

[[noreturn]] void __wrap_abort() {
  give_up(Ending::crash, "", "Aborted");
}

[[noreturn]] void __wrap___assert_fail(const char* condition, const char* file, unsigned line,
                                       const char* function) {
  fail_assertion(condition, file, line, function);
}

/// `std::__glibcxx_assert_fail`, which finds indices out of bounds.
[[noreturn]] void __wrap__ZSt21__glibcxx_assert_failPKciS0_S0_(const char* file, int line,
                                                               const char* function,
                                                               const char* condition) {
  fail_assertion(condition, file, static_cast<unsigned>(line), function);
}

// Where the library is loaded without libFuzzer, nobody wants its coverage.
void __sanitizer_cov_8bit_counters_init(uint8_t* /*begin*/, uint8_t* /*end*/) {}
void __sanitizer_cov_pcs_init(const uintptr_t* /*begin*/, const uintptr_t* /*end*/) {}

} // extern "C"

} // namespace regproof::fuzz::mesa

// `exports.map` keeps these to the library.
void* operator new(size_t size) {
  return regproof::fuzz::mesa::__wrap_malloc(size);
}
void* operator new[](size_t size) {
  return operator new(size);
}
void operator delete(void* memory) noexcept {
  regproof::fuzz::mesa::__wrap_free(memory);
}
void operator delete[](void* memory) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}
void operator delete[](void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}
