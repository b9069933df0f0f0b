#include "fuzz/campaign/relay.h"

#include <numeric>

namespace regproof::fuzz {
namespace {

/// A turn of about a second.
constexpr size_t kBytesPerTurn = size_t{2} << 20;
/// Enough to keep the worker busy between two updates, and too little to fill its socket.
constexpr size_t kMostBytesSent = size_t{96} << 10;
constexpr size_t kMostCasesSent = 32;

constexpr unsigned kMostKills = 2;
constexpr Seconds kLastWait{2};

/// The other build would take as long again to say the same.
bool breaks_a_limit(const Failure& failure) {
  return failure.rule == "timeout" || failure.rule == "out-of-memory";
}

} // namespace

Relay::Relay(const SubjectRow& subject, const HarnessSettings& settings,
             std::function<void()> on_kill)
    : subject_(&subject), settings_(settings), on_kill_(std::move(on_kill)) {
  settings_.build = Build::sanitized_behind_fast;
}

void Relay::add(Verdict verdict) {
  if (!verdict.failure) {
    waiting_bytes_ += verdict.reproducer.size();
    has_turn_ = has_turn_ || waiting_bytes_ >= kBytesPerTurn;
    waiting_.push_back(std::move(verdict));
  } else if (breaks_a_limit(*verdict.failure) || agreed_.contains(verdict.failure->signature)) {
    settled_.push_back(std::move(verdict));
  } else {
    has_turn_ = true;
    waiting_.push_front(std::move(verdict));
  }
}

void Relay::send_more() {
  size_t bytes = std::transform_reduce(sent_.begin(), sent_.end(), size_t{0}, std::plus(),
                                       [](const Verdict& one) { return one.reproducer.size(); });
  for (; !waiting_.empty() && sent_.size() < kMostCasesSent; waiting_.pop_front()) {
    Verdict& next = waiting_.front();
    // A worker that has nothing else to do reads a case of any size.
    bytes += next.reproducer.size();
    if (!sent_.empty() && bytes > kMostBytesSent) {
      return;
    }
    worker_->send(diagnose_request(next.reproducer));
    sent_.push_back(std::move(next));
  }
}

void Relay::settle(Verdict sanitized) {
  Verdict fast = std::move(sent_.front());
  sent_.pop_front();
  kills_ = 0;
  if (sanitized.failure) {
    if (fast.failure) {
      (fast.shows(sanitized.failure->signature) ? agreed_ : renamed_)
          .insert(fast.failure->signature);
    }
    // From now on each case must answer for its own leaks, which is slow.
    settings_.replaying |= sanitized.failure->signature.starts_with("crash/leak");
    if (sanitized.reproducer.empty()) {
      sanitized.reproducer = std::move(fast.reproducer);
    }
    settled_.push_back(std::move(sanitized));
  } else if (fast.failure) {
    settled_.push_back(std::move(fast));
  }
}

void Relay::bury() {
  if (std::optional<Failure> cause = worker_->cause_of_death(); !cause) {
    on_kill_();
    // The case may be why the machine runs short. It is then left with the fast verdict.
    if (!sent_.empty() && ++kills_ == kMostKills) {
      settle({});
    }
  } else if (!sent_.empty()) {
    ++judged_;
    settle({.failure = std::move(cause)});
  }
  std::move(sent_.rbegin(), sent_.rend(), std::front_inserter(waiting_));
  sent_.clear();
  worker_.reset();
}

std::vector<Verdict> Relay::update(bool may_run) {
  if (!worker_ && has_turn_ && may_run) {
    worker_ = std::make_unique<Worker>(*subject_, settings_);
  }
  if (worker_) {
    worker_->update();
    worker_->set_paused(!may_run);
    while (std::optional<Message> answer = worker_->next_message()) {
      ++judged_;
      settle(as_verdict(*std::move(answer)));
    }
    if (worker_->ended()) {
      bury();
    } else if (has_turn_ && may_run) {
      send_more();
    }
  }
  if (waiting_.empty() && sent_.empty()) {
    has_turn_ = false;
    waiting_bytes_ = 0;
  }
  return std::exchange(settled_, {});
}

std::vector<Verdict> Relay::stop() {
  worker_.reset();
  std::ranges::move(std::exchange(waiting_, {}), std::back_inserter(sent_));
  std::set<std::string> kinds = renamed_;
  std::vector<Verdict> repeats;
  for (Verdict& one : std::exchange(sent_, {})) {
    if (one.failure && kinds.insert(one.failure->signature).second) {
      add(std::move(one));
    } else if (one.failure) {
      repeats.push_back(std::move(one));
    }
  }
  flush();
  std::vector<Verdict> failures = update(true);
  for (const auto start = Clock::now(); has_turn_ && Clock::now() - start < kLastWait;) {
    usleep(10'000);
    std::ranges::move(update(true), std::back_inserter(failures));
  }
  worker_.reset();
  for (std::deque<Verdict>* unsettled : {&sent_, &waiting_}) {
    std::ranges::move(std::exchange(*unsettled, {}), std::back_inserter(failures));
  }
  // The others would come under a name that a sanitizer may not give them.
  std::ranges::copy_if(repeats, std::back_inserter(failures), [this](const Verdict& one) {
    return agreed_.contains(one.failure->signature);
  });
  return failures;
}

} // namespace regproof::fuzz
