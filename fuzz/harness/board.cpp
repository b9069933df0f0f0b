#include "fuzz/harness/board.h"

#include "fuzz/core/at_hand.h"
#include "fuzz/core/dice.h"
#include "fuzz/harness/program_image.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace regproof::fuzz {
namespace {

/// An empty field stands for false, or for nothing.
std::string as_field(bool flag) {
  return flag ? "yes" : "";
}

void answer(Subject& subject, Board& board, const Message& request) {
  const HarnessCall call(board, Activity::running, request.back());
  if (request[0] == "diagnose") {
    send_verdict(subject.diagnose(request[1], board.counters));
    return;
  }
  const Survivors survivors =
      subject.sift({request[1], request[2]}, std::span(request).subspan(3), board.counters);
  Message reply{std::to_string(survivors.tried)};
  for (const size_t index : survivors.kept) {
    reply.push_back(std::to_string(index));
  }
  send_message(kSocketDescriptor, reply);
}

std::vector<Verdict> run_any(Subject& subject, std::span<const NewCase> cases, Counters& counters) {
  if (cases.size() == 1 && cases[0].program) {
    std::vector<Verdict> only;
    only.push_back(subject.run_program(cases[0].program, counters));
    return only;
  }
  std::vector<std::string> texts(cases.size());
  std::ranges::transform(cases, texts.begin(), &NewCase::text);
  return subject.run_batch(texts, counters);
}

} // namespace

void CaseAtHand::set(std::string_view text) {
  size_ = text.copy(bytes_.data(), bytes_.size());
  is_image_ = false;
}

void CaseAtHand::set(const ir::Program& program) {
  size_ = write_image(program, bytes_);
  is_image_ = true;
}

void CaseAtHand::set(const NewCase& made) {
  if (made.text.empty() && made.program) {
    set(*made.program);
  } else {
    set(made.text);
  }
}

std::string CaseAtHand::text() const {
  const std::string_view bytes(bytes_.data(), std::min(size_, kRoom));
  if (!is_image_) {
    return std::string(bytes);
  }
  const std::optional<ir::Program> program = read_image(bytes);
  return program ? ir::print_program(*program) : "";
}

size_t CaseAtHand::text_size() const {
  constexpr size_t kImageBytesPerCharacter = 3;
  return is_image_ ? size_ / kImageBytesPerCharacter : size_;
}

Board& map_board() {
  struct stat status{};
  void* memory =
      fstat(kBoardDescriptor, &status) == 0 && status.st_size == sizeof(Board)
          ? mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, kBoardDescriptor, 0)
          : MAP_FAILED;
  if (memory == MAP_FAILED) {
    std::fputs("this harness and regproof come from different sources: rebuild both\n", stderr);
    _exit(EXIT_FAILURE);
  }
  Board& board = *static_cast<Board*>(memory);
  listen_for_programs([&board](const ir::Program& program) {
    board.input.set(program);
    board.activity = Activity::running;
  });
  return board;
}

std::vector<NewCase> generate_step(Format& format, Board& board) {
  const CaseBatch batch = board.batch;
  std::vector<NewCase> made;
  for (uint32_t index = batch.begin; index < std::min(batch.end, batch.begin + batch.step);
       ++index) {
    const HarnessCall call(board, Activity::mutating, std::string_view());
    made.push_back(format.generate(batch.seed, index, {}));
  }
  return made;
}

std::optional<std::vector<Verdict>> run_cases(Subject& subject, std::span<NewCase> cases,
                                              Board& board) {
  const HarnessCall call(board, Activity::running, cases.front());
  std::vector<Verdict> verdicts = run_any(subject, cases, board.counters);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    Verdict& verdict = verdicts[i];
    board.counters.add("outcomes", "refused", verdict.refused ? 1 : 0);
    account_for(cases[i], verdict, board.counters);
    if (verdict.failure && verdict.reproducer.empty()) {
      verdict.reproducer = cases[i].printed();
    }
    if (verdict.failure && !send_verdict(verdict)) {
      return std::nullopt;
    }
  }
  board.executions += verdicts.size();
  return verdicts;
}

Message diagnose_request(std::string_view text) {
  return {"diagnose", std::string(text)};
}

Message sift_request(const KeptFailure& goal, std::span<const Candidate> candidates) {
  Message request{"sift", goal.text, goal.signature};
  std::ranges::transform(candidates, std::back_inserter(request), &Candidate::text);
  return request;
}

bool send_verdict(const Verdict& verdict) {
  const Failure failure = verdict.failure.value_or(Failure{});
  const Evidence& evidence = verdict.evidence;
  Message message{as_field(verdict.accepted),
                  failure.rule,
                  failure.signature,
                  failure.message,
                  verdict.reproducer,
                  as_field(verdict.refused),
                  verdict.unjudged,
                  evidence.heading,
                  evidence.program,
                  evidence.input,
                  evidence.instruction ? std::to_string(*evidence.instruction) : "",
                  std::to_string(std::bit_cast<uint32_t>(evidence.at))};
  append_attachments(message, verdict.attachments);
  return send_message(kSocketDescriptor, message);
}

void append_attachments(Message& message, const Attachments& attachments) {
  for (const auto& [name, text] : attachments) {
    message.insert(message.end(), {name, text});
  }
}

Attachments as_attachments(std::span<const std::string> fields) {
  Attachments attachments;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    attachments[fields[i]] = fields[i + 1];
  }
  return attachments;
}

Verdict as_verdict(Message message) {
  size_t index = 0;
  const auto next = [&] { return std::move(message.at(index++)); };
  const auto next_number = [&] {
    const std::string digits = next();
    return digits.empty() ? std::nullopt : std::optional(static_cast<uint32_t>(std::stoul(digits)));
  };
  Verdict verdict{.accepted = !next().empty(),
                  .failure = Failure{next(), next(), next()},
                  .reproducer = next(),
                  .refused = !next().empty(),
                  .unjudged = next(),
                  .evidence = {next(), next(), next(), next_number(),
                               std::bit_cast<ir::Location>(next_number().value_or(0))}};
  verdict.failure = verdict.failure->rule.empty() ? std::nullopt : std::move(verdict.failure);
  verdict.attachments = as_attachments(std::span(message).subspan(index));
  return verdict;
}

Survivors as_survivors(const Message& message) {
  Survivors survivors{.tried = std::stoul(message.at(0))};
  for (const std::string& index : std::span(message).subspan(1)) {
    survivors.kept.push_back(std::stoul(index));
  }
  return survivors;
}

void serve(Subject& subject, Board& board) {
  Descriptor socket(kSocketDescriptor);
  std::string received;
  for (pollfd ready{socket.get(), POLLIN}; socket; received += read_available(socket)) {
    while (const std::optional<Message> request = take_message(received)) {
      answer(subject, board, *request);
    }
    poll(&ready, 1, -1);
  }
}

void fuzz_unguided(Subject& subject, Format& format, Board& board) {
  CaseBatch& batch = board.batch;
  Dice seeds(batch.seed + batch.begin);
  for (;;) {
    if (std::vector<NewCase> cases = generate_step(format, board);
        !run_cases(subject, cases, board)) {
      return;
    }
    batch.begin += batch.step;
    if (batch.begin >= batch.end) {
      if (board.finishing) {
        return;
      }
      batch = {seeds.next() >> 16, 0, board.batch_size, board.batch_size};
    }
  }
}

} // namespace regproof::fuzz
