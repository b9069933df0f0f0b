#pragma once

#include "fuzz/core/subject.h"
#include "fuzz/os/channel.h"

// How a process that runs a subject, a worker, talks to the regproof that started it.
namespace regproof::fuzz {

/// Set in the environment of a worker, which then finds the two descriptors open.
constexpr const char* kWorkerVariable = "REGPROOF_WORKER";
constexpr int kSocketDescriptor = 3;
constexpr int kBoardDescriptor = 4;

enum class Activity : uint8_t { idle, running, mutating };

/// The generated cases `begin` to `end` of one seed, which run `step` at a time.
struct CaseBatch {
  uint64_t seed = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t step = 0;
};

/// Memory that the two share. It tells what a worker was doing however that worker dies, and needs
/// no room on a disk.
struct Board {
  HarnessSettings settings;
  CaseBatch batch;             ///< What is left of the one at hand.
  std::atomic<bool> finishing; ///< Asks for no further batch.
  Counters counters;
  std::atomic<uint64_t> executions;
  std::atomic<uint64_t> events; ///< Distinct ones, and the cases that are kept for them.
  std::atomic<uint64_t> corpus;
  std::atomic<Activity> activity;
  /// Grows with every call into the subject, so it stands still in a hang.
  std::atomic<uint64_t> calls;
  /// The first case of the latest call, which while fuzzing always fits.
  uint32_t input_size = 0;
  std::array<char, kMaxFuzzInputBytes> input;
};

/// Marks the board for as long as one call into the subject or its format lasts.
class HarnessCall {
public:
  HarnessCall(Board& board, Activity activity, std::string_view input) : board_(board) {
    board.input_size = static_cast<uint32_t>(input.copy(board.input.data(), board.input.size()));
    ++board.calls;
    board.activity = activity;
  }
  HarnessCall(const HarnessCall&) = delete;
  HarnessCall& operator=(const HarnessCall&) = delete;
  ~HarnessCall() { board_.activity = Activity::idle; }

private:
  Board& board_;
};

/// What a replaying worker is asked, and what any worker answers.
Message diagnose_request(std::string_view text);
Message sift_request(const KeptFailure& goal, std::span<const Candidate> candidates);
Verdict as_verdict(Message message);
Survivors as_survivors(const Message& message);
/// As the last fields of a message.
void append_attachments(Message& message, const Attachments& attachments);
Attachments as_attachments(std::span<const std::string> fields);

/// For a worker. False once the other side has gone.
bool send_verdict(const Verdict& verdict);

/// The life of a replaying worker: it answers each request, until the other side has gone.
void serve(Subject& subject, Board& board);

/// The next step of the board's batch.
std::vector<NewCase> generate_step(Format& format, Board& board);
/// Counts what the cases reach, and sends each failure. Nothing once the other side has gone.
std::optional<std::vector<Verdict>> run_cases(Subject& subject, std::span<const NewCase> cases,
                                              Board& board);

/// The life of a worker without libFuzzer. It starts with the board's batch.
void fuzz_unguided(Subject& subject, Format& format, uint32_t batch_size, Board& board);

} // namespace regproof::fuzz
