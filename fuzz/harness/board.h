#pragma once

#include "fuzz/core/subject.h"
#include "fuzz/os/channel.h"

// How a process that runs a subject, a worker, talks to the regproof that started it.
namespace regproof::fuzz {

/// Set in the environment of a worker, which then finds these descriptors open.
constexpr const char* kWorkerVariable = "REGPROOF_WORKER";
constexpr int kSocketDescriptor = 3;
constexpr int kBoardDescriptor = 4;
constexpr int kSeedsDescriptor = 5;

enum class Activity : uint8_t { idle, running, mutating };

/// The generated cases `begin` to `end` of one seed, which run `step` at a time.
struct CaseBatch {
  uint64_t seed = 0;
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t step = 0;
};

/// The first case of a worker's latest call.
class CaseAtHand {
public:
  /// Room for the largest case that a format makes. Only what is written takes memory.
  static constexpr size_t kRoom = size_t{64} << 20;

  CaseAtHand() {} // NOLINT(modernize-use-equals-default): that would fill the room with zeros.

  void set(std::string_view text);
  void set(const ir::Program& program);
  void set(const NewCase& made);

  [[nodiscard]] std::string text() const;
  /// About how long that text is.
  [[nodiscard]] size_t text_size() const;

private:
  size_t size_ = 0;
  bool is_image_ = false;
  std::array<char, kRoom> bytes_;
};

/// Memory that the two share. It tells what a worker was doing however that worker dies, and needs
/// no room on a disk.
struct Board {
  HarnessSettings settings;
  CaseBatch batch;             ///< What is left of the one at hand.
  uint32_t batch_size = 0;     ///< Of later ones.
  std::atomic<bool> finishing; ///< Asks for no further batch.
  Counters counters;
  std::atomic<uint64_t> executions;
  std::atomic<uint64_t> events; ///< Distinct ones, and the cases that are kept for them.
  std::atomic<uint64_t> corpus;
  std::atomic<Activity> activity;
  /// Grows with every call into the subject, so it stands still in a hang.
  std::atomic<uint64_t> calls;
  CaseAtHand input;
};

/// For a worker that is a program of its own. Announced programs go on the board from now on. It
/// exits if regproof has another idea of a board.
Board& map_board();

/// Marks the board for as long as one call into the subject or its format lasts.
class HarnessCall {
public:
  /// `input` is text or a `NewCase`.
  template <class Case>
  HarnessCall(Board& board, Activity activity, const Case& input) : board_(board) {
    board.input.set(input);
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

/// For a worker. False once the other side has gone. A verdict of the fast build without a failure
/// asks for its `reproducer` to be run under the sanitizers.
bool send_verdict(const Verdict& verdict);

/// The life of a replaying worker: it answers each request, until the other side has gone.
void serve(Subject& subject, Board& board);

/// The next step of the board's batch.
std::vector<NewCase> generate_step(Format& format, Board& board);
/// Counts what the cases reach, and sends each failure. Nothing once the other side has gone.
std::optional<std::vector<Verdict>> run_cases(Subject& subject, std::span<NewCase> cases,
                                              Board& board);

/// The life of a worker without libFuzzer. It starts with the board's batch.
void fuzz_unguided(Subject& subject, Format& format, Board& board);

} // namespace regproof::fuzz
