#pragma once

#include "fuzz/core/format.h"

namespace regproof::fuzz {

/// The failure that a reduction keeps.
struct KeptFailure {
  std::string text; ///< A case that shows it.
  std::string signature;
};

/// An allocator under test, with its judge. It lives in a worker process, so it may crash or hang.
/// A case is any bytes at all. Only `run` is required.
class Subject {
public:
  virtual ~Subject() = default;

  virtual Verdict run(std::string_view text, Counters& counters) = 0;

  /// The same, for a case that has not been printed.
  virtual Verdict run_program(const SharedProgram& program, Counters& counters) {
    return run(ir::print_program(*program), counters);
  }

  /// A verdict for each case of one batch.
  virtual std::vector<Verdict> run_batch(std::span<const std::string> cases, Counters& counters);

  /// The slow verdict of a replay, which holds for this case alone and has all that a bug report
  /// needs.
  virtual Verdict diagnose(std::string_view text, Counters& counters) {
    return run(text, counters);
  }

  /// The quick verdicts of a reduction.
  virtual Survivors sift(const KeptFailure& goal, std::span<const std::string> candidates,
                         Counters& counters);
};

/// Counts the features of a case that has run, and blames its format if it was not accepted.
void account_for(const NewCase& made, Verdict& verdict, Counters& counters);

using SubjectFactory = std::unique_ptr<Subject>(const HarnessSettings& settings);

/// All that a campaign knows of a subject.
struct SubjectRow {
  std::string name;  ///< In folders and results: letters, digits, `-` and `_`.
  std::string title; ///< In messages, if not the name.
  /// The first gives the cases. Reduction takes the first that reads one.
  std::vector<const FormatRow*> formats;
  std::function<SubjectFactory> make; ///< Used where `binary` is not.
  unsigned share = 1;                 ///< Of a campaign's time, against the other subjects.
  Seconds reduce_time{20};            ///< For each finding, unless the user says otherwise.
  std::string trouble;                ///< If not empty, why it cannot run.
  Switches switches{};                ///< Its own wishes, which the user's outrank.

  /// The source of cases: the generator, in batches of this size, or libFuzzer if it is 0.
  uint32_t batch_size = 0;
  std::string binary; ///< Under libFuzzer and the sanitizers; empty if there is none.
  /// The same harness without sanitizers, if there is one. A campaign then runs that, guided by its
  /// events, and `binary` gets only a part of its cases.
  std::string fast_binary;
  std::vector<std::pair<const char*, std::string>> environment; ///< For that binary.
  bool binary_only_guides = false; ///< It has no sanitizer, so a replay does without it.
  std::string seeds;               ///< A folder; empty if there is none.
  std::string dictionary;          ///< Likewise a file.
  /// Whether its verdicts have events, which then guide the generator's batches.
  bool reports_events = false;

  /// Whether the allocator is another program, which the subject holds to the limits itself.
  bool runs_programs = false;
  /// If not empty, results give the allocator's CPU time by this name: that of those programs, and
  /// the counter of that name in the group `microseconds`.
  std::string timed_as;

  [[nodiscard]] bool runs_under_libfuzzer() const { return !binary.empty() && fast_binary.empty(); }
  [[nodiscard]] const FormatRow& format() const { return *formats.front(); }
};

} // namespace regproof::fuzz
