#include "fuzz/harness/channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

// A message is a fixed number of fields, each a length and that many bytes.
namespace regproof::fuzz {
namespace {

using Length = uint64_t;

bool send_fields(int socket, std::initializer_list<std::string_view> fields) {
  std::string message;
  for (const std::string_view field : fields) {
    const Length length = field.size();
    message.append(reinterpret_cast<const char*>(&length), sizeof length).append(field);
  }
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(static_cast<size_t>(count));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

template <size_t Count>
std::optional<std::array<std::string, Count>> take_fields(std::string& received) {
  std::array<std::string, Count> fields;
  std::string_view rest = received;
  for (std::string& field : fields) {
    Length length = 0;
    if (rest.size() < sizeof length) {
      return std::nullopt;
    }
    std::memcpy(&length, rest.data(), sizeof length);
    rest.remove_prefix(sizeof length);
    if (rest.size() < length) {
      return std::nullopt;
    }
    field = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  received.erase(0, received.size() - rest.size());
  return fields;
}

} // namespace

bool send_input(int socket, std::string_view input) {
  return send_fields(socket, {input});
}

bool send_verdict(int socket, const Verdict& verdict) {
  const Failure failure = verdict.failure.value_or(Failure{});
  return send_fields(socket, {verdict.accepted ? "accepted" : "", failure.rule, failure.signature,
                              failure.message, verdict.reproducer});
}

std::optional<Verdict> take_verdict(std::string& received) {
  auto fields = take_fields<5>(received);
  if (!fields) {
    return std::nullopt;
  }
  auto& [accepted, rule, signature, message, reproducer] = *fields;
  Verdict verdict{.accepted = !accepted.empty(), .reproducer = std::move(reproducer)};
  if (!rule.empty()) {
    verdict.failure = {std::move(rule), std::move(signature), std::move(message)};
  }
  return verdict;
}

void serve(Harness& harness, Board& board, int socket) {
  std::string received;
  std::array<char, 1 << 16> chunk;
  while (true) {
    while (const auto input = take_fields<1>(received)) {
      const HarnessCall call(board, Activity::running, input->front());
      if (!send_verdict(socket, harness.run(input->front(), board.counters))) {
        return;
      }
    }
    const ssize_t count = recv(socket, chunk.data(), chunk.size(), 0);
    if (count > 0) {
      received.append(chunk.data(), static_cast<size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      return;
    }
  }
}

} // namespace regproof::fuzz
