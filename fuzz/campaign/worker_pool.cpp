#include "fuzz/campaign/worker_pool.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

void add_record(HarnessRecord& sum, uint64_t executions, const Coverage& coverage) {
  sum.executions += executions;
  sum.coverage = {std::max(sum.coverage.edges, coverage.edges),
                  std::max(sum.coverage.features, coverage.features),
                  std::max(sum.coverage.corpus, coverage.corpus)};
}

void add_reach(Reach& sum, uint64_t total, uint64_t programs) {
  sum.total += total;
  sum.programs += programs;
}

void add_worker(RunRecord& run, const std::string& harness, const Worker& worker) {
  const Counters& counters = worker.board().counters;
  run.programs += counters.programs();
  run.instructions += counters.instructions();
  add_record(run.harnesses[harness], worker.board().executions, worker.coverage());
  for (const Counters::Entry& entry : counters.entries()) {
    add_reach(run.reach[entry.group.data()][entry.name.data()], entry.total, entry.inputs);
  }
}

} // namespace

WorkerPool::WorkerPool(HarnessProgram harness, const Setup& setup)
    : harness_(std::move(harness)), setup_(&setup) {
  setup.folder.import_corpus(harness_.name, harness_.seeds);
}

std::unique_ptr<Worker> WorkerPool::start_worker() {
  std::vector<std::string> flags{fmt::format("-seed={}", setup_->next_seed())};
  if (has_leaked_) {
    flags.emplace_back("-detect_leaks=1"); // Slow, but it blames the right input.
  }
  if (!harness_.dictionary.empty()) {
    flags.push_back("-dict=" + harness_.dictionary);
  }
  const std::string corpus = setup_->folder.corpus_folder(harness_.name);
  flags.push_back(corpus.starts_with('-') ? "./" + corpus : corpus);
  return std::make_unique<Worker>(harness_, setup_->settings, setup_->limits, flags);
}

void WorkerPool::set_active(size_t count) {
  active_ = count;
  workers_.resize(std::max(workers_.size(), count));
}

void WorkerPool::update(Seconds elapsed) {
  time_used_ += elapsed * static_cast<double>(active_);
  for (size_t i = 0; i < workers_.size(); ++i) {
    std::unique_ptr<Worker>& worker = workers_[i];
    if (!worker && i < active_) {
      worker = start_worker();
    }
    if (!worker) {
      continue;
    }
    worker->update();
    worker->set_paused(i >= active_);
    collect(*worker);
    if (worker->ended()) {
      bury(*worker);
      add_worker(retired_, harness_.name, *worker);
      worker.reset();
    }
  }
}

void WorkerPool::collect(Worker& worker) {
  while (const std::optional<Verdict> verdict = worker.next_verdict()) {
    setup_->report(harness_.name, verdict->failure.value(), verdict->reproducer);
  }
}

void WorkerPool::bury(const Worker& worker) {
  const std::optional<Failure> failure = worker.cause_of_death();
  if (!failure) {
    setup_->warn(fmt::format("a {} worker was killed from outside; if the machine is short of "
                             "memory, lower --jobs or --memory",
                             harness_.name));
    return;
  }
  has_leaked_ = has_leaked_ || failure->signature.starts_with("crash/leak");
  const Board& board = worker.board();
  const std::string input(board.input.data(),
                          std::min<size_t>(board.input_size, board.input.size()));
  setup_->report(harness_.name, *failure, input);
  if (board.activity != Activity::mutating) {
    // Left in the corpus, it would kill each successor as well.
    setup_->folder.remove_from_corpus(harness_.name, input);
  }
}

void WorkerPool::stop() {
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker) {
      worker->stop();
      collect(*worker);
      add_worker(retired_, harness_.name, *worker);
    }
  }
  workers_.clear();
  active_ = 0;
}

void WorkerPool::list_workers(std::vector<const Worker*>& workers) const {
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker) {
      workers.push_back(worker.get());
    }
  }
}

void WorkerPool::add_totals(RunRecord& run) const {
  run.programs += retired_.programs;
  run.instructions += retired_.instructions;
  run.harnesses[harness_.name].worker_seconds = time_used_.count();
  for (const auto& [name, record] : retired_.harnesses) {
    add_record(run.harnesses[name], record.executions, record.coverage);
  }
  for (const auto& [group, counters] : retired_.reach) {
    for (const auto& [name, reach] : counters) {
      add_reach(run.reach[group][name], reach.total, reach.programs);
    }
  }
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker) {
      add_worker(run, harness_.name, *worker);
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
