// A harness without sanitizers and without libFuzzer, which holds its inputs as bytes and does not
// say which of them it keeps. Here programs stay in memory, and those that are kept go back to
// regproof, which has the sanitized build run them.

#include "fuzz/campaign/guided.h"
#include "fuzz/harness/fast/coverage.h"
#include "fuzz/harness/harness.h"

#include <cstdio>
#include <cstdlib>

namespace regproof::fuzz {
namespace {

class CoveredSubject : public Subject {
public:
  explicit CoveredSubject(Subject& inner) : inner_(inner) {}

  Verdict run(std::string_view text, Counters& counters) override {
    return with_coverage(inner_.run(text, counters));
  }
  Verdict run_program(const SharedProgram& program, Counters& counters) override {
    return with_coverage(inner_.run_program(program, counters));
  }

private:
  static Verdict with_coverage(Verdict verdict) {
    list_rare_blocks(verdict.events);
    return verdict;
  }

  Subject& inner_;
};

} // namespace
} // namespace regproof::fuzz

int main(int argc, char** argv) {
  using namespace regproof::fuzz;
  if (std::getenv(kWorkerVariable) == nullptr) {
    std::fputs("this harness is started by 'regproof fuzz'\n", stderr);
    return EXIT_FAILURE;
  }
  Board& board = map_board();
  const std::unique_ptr<Harness> harness = make_harness(board.settings);
  if (board.settings.replaying) {
    serve(*harness, board);
  } else {
    CoveredSubject subject(*harness);
    fuzz_by_events(subject, *harness->format(), argv[argc - 1], board);
  }
}
