#pragma once

#include "fuzz/harness/harness.h"

// How a process that runs a harness, a worker, talks to the regproof that started it.
namespace regproof::fuzz {

/// Set in the environment of a worker, which then finds the two descriptors open.
constexpr const char* kWorkerVariable = "REGPROOF_WORKER";
constexpr int kSocketDescriptor = 3;
constexpr int kBoardDescriptor = 4;

enum class Activity : uint8_t { idle, running, mutating };

/// Memory that the two share. It tells what a worker was doing however that worker dies, and needs
/// no room on a disk.
struct Board {
  HarnessSettings settings;
  Counters counters;
  std::atomic<uint64_t> executions;
  std::atomic<Activity> activity;
  /// Grows with every call into the harness, so it stands still in a hang.
  std::atomic<uint64_t> calls;
  /// The input of the latest call, which while fuzzing always fits.
  uint32_t input_size = 0;
  std::array<char, kMaxFuzzInputBytes> input;
};

/// Marks the board for as long as one call into the harness lasts.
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

/// False once the other side has gone.
bool send_input(int socket, std::string_view input);
bool send_verdict(int socket, const Verdict& verdict);

/// Takes the first verdict off the bytes received so far, if all of it is there.
std::optional<Verdict> take_verdict(std::string& received);

/// Answers each input with its verdict, until the other side has gone.
void serve(Harness& harness, Board& board, int socket);

} // namespace regproof::fuzz
