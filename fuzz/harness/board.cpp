#include "fuzz/harness/board.h"

#include "fuzz/core/dice.h"

#include <poll.h>

#include <algorithm>
#include <bit>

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

} // namespace

std::vector<NewCase> generate_step(Format& format, Board& board) {
  const CaseBatch batch = board.batch;
  std::vector<NewCase> made;
  for (uint32_t index = batch.begin; index < std::min(batch.end, batch.begin + batch.step);
       ++index) {
    const HarnessCall call(board, Activity::mutating, "");
    made.push_back(format.generate(batch.seed, index, {}));
  }
  return made;
}

std::optional<std::vector<Verdict>> run_cases(Subject& subject, std::span<const NewCase> cases,
                                              Board& board) {
  std::vector<std::string> texts(cases.size());
  std::ranges::transform(cases, texts.begin(), &NewCase::text);
  const HarnessCall call(board, Activity::running, texts.front());
  std::vector<Verdict> verdicts = subject.run_batch(texts, board.counters);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    Verdict& verdict = verdicts[i];
    board.counters.add("outcomes", "refused", verdict.refused ? 1 : 0);
    account_for(cases[i], verdict, board.counters);
    if (verdict.reproducer.empty()) {
      verdict.reproducer = std::move(texts[i]);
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

void fuzz_unguided(Subject& subject, Format& format, uint32_t batch_size, Board& board) {
  CaseBatch& batch = board.batch;
  Dice seeds(batch.seed + batch.begin);
  while (run_cases(subject, generate_step(format, board), board)) {
    batch.begin += batch.step;
    if (batch.begin >= batch.end) {
      if (board.finishing) {
        return;
      }
      batch = {seeds.next() >> 16, 0, batch_size, batch_size};
    }
  }
}

} // namespace regproof::fuzz
