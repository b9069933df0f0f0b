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

} // namespace

WorkerPool::WorkerPool(const PlannedSubject& planned, const Setup& setup)
    : subject_(&planned.row), settings_(planned.settings), setup_(&setup) {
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
  return std::make_unique<Worker>(*subject_, settings_, batch, flags);
}

void WorkerPool::set_active(size_t count) {
  active_ = count;
  workers_.resize(std::max(workers_.size(), count));
}

void WorkerPool::update(Seconds elapsed) {
  bool runs_suspect = false;
  for (size_t i = 0; i < workers_.size(); ++i) {
    std::unique_ptr<Worker>& worker = workers_[i];
    if (!worker && i < active_ && (!winding_down_ || (suspect_ && !suspect_->is_running))) {
      worker = start_worker();
    }
    if (!worker) {
      continue;
    }
    time_used_ += i < active_ ? elapsed : Seconds();
    worker->update();
    worker->set_paused(i >= active_);
    collect(*worker);
    if (worker->ended()) {
      bury(*worker);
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
    if (workers_[i]) {
      workers_[i]->ask_to_finish();
      is_done = false;
    }
  }
  return is_done;
}

void WorkerPool::retire(std::unique_ptr<Worker>& worker) {
  retired_.add(totals_of(subject_->name, *worker));
  worker.reset();
}

void WorkerPool::collect(Worker& worker) {
  while (std::optional<Message> message = worker.next_message()) {
    setup_->triage.add(*subject_, as_verdict(*std::move(message)));
  }
}

void WorkerPool::bury(const Worker& worker) {
  const Board& board = worker.board();
  const CaseBatch& batch = board.batch;
  if (board.finishing && batch.begin >= batch.end) {
    return;
  }
  Verdict verdict{
      .failure = worker.cause_of_death(),
      .reproducer = {board.input.data(), std::min<size_t>(board.input_size, board.input.size())}};
  if (!verdict.failure) {
    setup_->status.warn(
        fmt::format("a {} worker was killed from outside; if the machine is short of "
                    "memory, lower --jobs or --memory",
                    subject_->name));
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
  setup_->triage.add(*subject_, std::move(verdict));
}

/// No single case is to blame, so the death is saved with the first of its batch.
void WorkerPool::give_up_suspect() {
  if (std::optional<Suspect> suspect = std::exchange(suspect_, std::nullopt)) {
    setup_->triage.add(*subject_, std::move(suspect->verdict));
  }
}

void WorkerPool::stop() {
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (worker) {
      worker->stop();
      collect(*worker);
      retire(worker);
    }
  }
  give_up_suspect();
  active_ = 0;
}

void WorkerPool::add_totals(RunRecord& run) const {
  run.add(retired_);
  run.harnesses[subject_->name].worker_seconds = time_used_.count();
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker) {
      run.add(totals_of(subject_->name, *worker));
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
