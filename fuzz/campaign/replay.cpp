#include "fuzz/campaign/replay.h"

#include "fuzz/core/user_error.h"

namespace regproof::fuzz {

std::variant<Message, Failure> Replayer::ask(const Message& request) {
  const size_t scale = timeouts_for(request.back().size());
  if (std::exchange(scale_, scale) != scale || !worker_ || worker_->ended()) {
    constexpr size_t kMibPerStep = 32;
    HarnessSettings settings = settings_;
    settings.limits.timeout *= static_cast<double>(scale);
    settings.limits.memory_mib += (scale - 1) * kMibPerStep;
    worker_ = std::make_unique<Worker>(subject_, settings);
  }
  worker_->send(request);
  while (!interrupted()) {
    worker_->wait();
    worker_->update();
    if (std::optional<Message> answer = worker_->next_message()) {
      return *std::move(answer);
    }
    if (worker_->ended()) {
      std::optional<Failure> failure = worker_->cause_of_death();
      if (!failure) {
        throw UserError("the " + subject_.name + " harness was killed from outside");
      }
      return *std::move(failure);
    }
  }
  throw Interrupted();
}

Verdict Replayer::diagnose(std::string_view text) {
  auto answer = ask(diagnose_request(text));
  return answer.index() == 0 ? as_verdict(std::get<Message>(std::move(answer)))
                             : Verdict{.failure = std::get<Failure>(std::move(answer))};
}

Survivors Replayer::sift(const KeptFailure& goal, std::span<const Candidate> candidates) {
  for (;; candidates = candidates.first(candidates.size() / 2)) {
    const auto answer = ask(sift_request(goal, candidates));
    if (const Message* message = std::get_if<Message>(&answer)) {
      return as_survivors(*message);
    }
    if (candidates.size() == 1) {
      const bool survives = std::get<Failure>(answer).signature == goal.signature;
      return {std::vector<size_t>(survives ? 1 : 0), 1};
    }
  }
}

} // namespace regproof::fuzz
