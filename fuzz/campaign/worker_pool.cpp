#include "fuzz/campaign/worker_pool.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

RunRecord totals_of(const std::string& subject, const Worker& worker) {
  const Counters& counters = worker.board().counters;
  RunRecord run{.programs = counters.programs(), .instructions = counters.instructions()};
  run.harnesses[subject] = {.executions = worker.board().executions, .coverage = worker.coverage()};
  for (const Counters::Entry& entry : counters.entries()) {
    run.reach[entry.group.data()][entry.name.data()] = {entry.total, entry.inputs};
  }
  return run;
}

void warn_of_kill(const WorkerPool::Setup& setup, const SubjectRow& subject) {
  setup.status.warn(fmt::format("a {} worker was killed from outside; if the machine is short of "
                                "memory, lower --jobs or --memory",
                                subject.name));
}

} // namespace

WorkerPool::WorkerPool(const PlannedSubject& planned, const Setup& setup)
    : subject_(&planned.row), settings_(planned.settings), setup_(&setup),
      seeds_(planned.seeds.get()) {
  settings_.build = subject_->fast_binary.empty() ? Build::only : Build::fast;
  if (!subject_->binary.empty() || subject_->reports_events) {
    setup.folder.import_corpus(subject_->name, subject_->seeds);
  }
}

std::unique_ptr<Worker> WorkerPool::start_worker() {
  CaseBatch batch{setup_->next_seed(), 0, subject_->batch_size, subject_->batch_size};
  if (suspect_ && !std::exchange(suspect_->is_running, true)) {
    batch = suspect_->batch;
  }
  std::vector<std::string> flags{fmt::format("-seed={}", batch.seed % INT32_MAX + 1)};
  if (has_leaked_) {
    flags.emplace_back("-detect_leaks=1"); // Slow, but it blames the right input.
  }
  if (!subject_->dictionary.empty()) {
    flags.push_back("-dict=" + subject_->dictionary);
  }
  const std::string corpus = setup_->folder.corpus_folder(subject_->name);
  flags.push_back(corpus.starts_with('-') ? "./" + corpus : corpus);
  return std::make_unique<Worker>(*subject_, settings_, batch, flags, seeds_);
}

void WorkerPool::set_active(size_t count) {
  active_ = count;
  while (slots_.size() < count) {
    slots_.emplace_back();
    if (settings_.build == Build::fast) {
      slots_.back().relay = std::make_unique<Relay>(
          *subject_, settings_, [setup = setup_, row = subject_] { warn_of_kill(*setup, *row); });
    }
  }
}

void WorkerPool::update(Seconds elapsed) {
  bool runs_suspect = false;
  for (size_t i = 0; i < slots_.size(); ++i) {
    auto& [worker, relay] = slots_[i];
    // At the end the relays have their last turn, whichever subject has the cores.
    const bool is_active = i < active_ || (winding_down_ && relay && relay->has_turn());
    if (relay) {
      file(relay->update(is_active));
    }
    const bool is_relaying = relay && relay->has_turn();
    if (!worker && is_active && !is_relaying &&
        (!winding_down_ || (suspect_ && !suspect_->is_running))) {
      worker = start_worker();
    }
    time_used_ += is_active && (worker || is_relaying) ? elapsed : Seconds();
    if (!worker) {
      continue;
    }
    worker->update();
    worker->set_paused(!is_active || is_relaying);
    collect(slots_[i]);
    if (worker->ended()) {
      bury(slots_[i]);
      retire(worker);
    } else {
      runs_suspect |= suspect_ && worker->board().batch.seed == suspect_->batch.seed;
    }
  }
  if (suspect_ && suspect_->is_running && !runs_suspect) {
    give_up_suspect();
  }
}

bool WorkerPool::wind_down(bool has_tried) {
  winding_down_ = has_tried;
  // A single case is too little work to wait for, and may hang.
  bool is_done = has_tried && !suspect_;
  for (size_t i = 0; i < active_ && subject_->batch_size > 1; ++i) {
    if (slots_[i].worker) {
      slots_[i].worker->ask_to_finish();
      is_done = false;
    }
  }
  for (Slot& slot : slots_) {
    if (slot.relay && has_tried) {
      end_worker(slot);
      slot.relay->flush();
      is_done = is_done && !slot.relay->has_turn();
    }
  }
  return is_done;
}

void WorkerPool::retire(std::unique_ptr<Worker>& worker) {
  retired_.add(totals_of(subject_->name, *worker));
  worker.reset();
}

void WorkerPool::end_worker(Slot& slot) {
  if (slot.worker) {
    slot.worker->stop();
    collect(slot);
    retire(slot.worker);
  }
}

void WorkerPool::report(Slot& slot, Verdict verdict) {
  if (!slot.relay) {
    setup_->triage.add(*subject_, std::move(verdict));
  } else if (verdict.failure ||
             relayed_.insert(std::hash<std::string>()(verdict.reproducer)).second) {
    slot.relay->add(std::move(verdict));
  }
}

void WorkerPool::file(std::vector<Verdict> failures) {
  for (Verdict& verdict : failures) {
    setup_->triage.add(*subject_, std::move(verdict));
  }
}

void WorkerPool::collect(Slot& slot) {
  while (std::optional<Message> message = slot.worker->next_message()) {
    report(slot, as_verdict(*std::move(message)));
  }
}

void WorkerPool::bury(Slot& slot) {
  const Worker& worker = *slot.worker;
  const Board& board = worker.board();
  const CaseBatch& batch = board.batch;
  if (board.finishing && batch.begin >= batch.end) {
    return;
  }
  Verdict verdict{.failure = worker.cause_of_death(), .reproducer = board.input.text()};
  if (!verdict.failure) {
    warn_of_kill(*setup_, *subject_);
    return;
  }
  if (suspect_ && suspect_->batch.seed == batch.seed) {
    suspect_.reset();
  }
  if (const uint32_t count = std::min(batch.step, batch.end - batch.begin); count > 1) {
    give_up_suspect();
    suspect_ = {std::move(verdict),
                {batch.seed, batch.begin, batch.begin + count, (count + 1) / 2}};
    return;
  }
  has_leaked_ = has_leaked_ || verdict.failure->signature.starts_with("crash/leak");
  if (board.activity != Activity::mutating) {
    // Left in the corpus, it would kill each successor as well.
    setup_->folder.remove_from_corpus(subject_->name, verdict.reproducer);
  }
  report(slot, std::move(verdict));
}

/// No single case is to blame, so the death is saved with the first of its batch.
void WorkerPool::give_up_suspect() {
  if (std::optional<Suspect> suspect = std::exchange(suspect_, std::nullopt)) {
    setup_->triage.add(*subject_, std::move(suspect->verdict));
  }
}

void WorkerPool::stop() {
  for (Slot& slot : slots_) {
    end_worker(slot);
    if (slot.relay) {
      file(slot.relay->stop());
    }
  }
  give_up_suspect();
  active_ = 0;
}

void WorkerPool::add_totals(RunRecord& run) const {
  run.add(retired_);
  run.harnesses[subject_->name].worker_seconds = time_used_.count();
  for (const auto& [worker, relay] : slots_) {
    if (worker) {
      run.add(totals_of(subject_->name, *worker));
    }
    if (relay) {
      run.add({.reach = {{"outcomes", {{"sanitized", {relay->judged(), relay->judged()}}}}}});
    }
  }
}

void share_out(std::span<WorkerPool> pools, size_t slots, Seconds slice) {
  std::vector<size_t> counts(pools.size());
  const auto load = [&](size_t i) {
    return (pools[i].time_used() + slice * static_cast<double>(counts[i])) / pools[i].share();
  };
  for (size_t slot = 0; slot < slots; ++slot) {
    size_t neediest = 0;
    for (size_t i = 1; i < pools.size(); ++i) {
      neediest = load(i) < load(neediest) ? i : neediest;
    }
    ++counts[neediest];
  }
  for (size_t i = 0; i < pools.size(); ++i) {
    pools[i].set_active(counts[i]);
  }
}

} // namespace regproof::fuzz
