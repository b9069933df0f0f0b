#include "fuzz/campaign/guided.h"

#include "fuzz/campaign/folder.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/dice.h"
#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"

#include <filesystem>
#include <unordered_map>
#include <unordered_set>

namespace regproof::fuzz {
namespace {

/// Of the time, if there are seed files.
constexpr double kSeedShare = 0.5;
constexpr unsigned kFreshPercent = 40;
/// Between two looks at what other workers have kept.
constexpr unsigned kBatchesPerReload = 200;
/// Of so many parents that are drawn, the one with the rarest event is mutated.
constexpr unsigned kTournament = 4;

class GuidedFuzzer {
public:
  GuidedFuzzer(Subject& subject, Format& format, const SubjectRow& row, std::string folder,
               Board& board)
      : subject_(subject), format_(format), row_(row), folder_(std::move(folder)), board_(board),
        dice_(board.batch.seed + board.batch.begin) {}

  void run() {
    // The first batch may be what a worker has died in.
    bool goes_on = run_generated();
    const Clock::time_point start = Clock::now();
    for (unsigned count = 0; goes_on && !board_.finishing; ++count) {
      if (!row_.seed_files.empty() && on_seeds_ <= kSeedShare * (Clock::now() - start)) {
        goes_on = run_seed();
      } else if (!unread_.empty() && count % 2 == 0) {
        goes_on = run_unread();
      } else if (corpus_.empty() || dice_.percent(kFreshPercent)) {
        board_.batch = {dice_.next() >> 16, 0, row_.batch_size, row_.batch_size};
        goes_on = run_generated();
      } else {
        goes_on = run_mutants();
      }
      if (count % kBatchesPerReload == 0) {
        reload();
      }
    }
    board_.batch.begin = board_.batch.end;
  }

private:
  struct Entry {
    std::string text;
    std::vector<uint64_t> events; ///< Those that it was the first to have.
  };

  /// Cases that share their first line share their options, and so a process.
  static std::string family_of(const std::string& text) { return text.substr(0, text.find('\n')); }

  bool run_generated() {
    for (CaseBatch& batch = board_.batch; batch.begin < batch.end; batch.begin += batch.step) {
      if (!run_all(generate_step(format_, board_))) {
        return false;
      }
    }
    return true;
  }

  /// No seed gives these again, so a worker that dies is not bisected.
  bool run_unrepeatable(std::vector<NewCase> cases) {
    board_.batch = {dice_.next() >> 16, 0, 1, 1};
    return run_all(std::move(cases));
  }

  NewCase mutant_of(const std::string& text) {
    const HarnessCall call(board_, Activity::mutating, text);
    return format_.mutate(text, dice_.next());
  }

  bool run_seed() {
    const Clock::time_point start = Clock::now();
    const bool goes_on = run_unrepeatable({mutant_of(read_text(dice_.pick(row_.seed_files)))});
    on_seeds_ += Clock::now() - start;
    board_.counters.add("outcomes", "from-seeds", 1);
    return goes_on;
  }

  template <class Draw> const Entry& rarest(const Draw& draw) {
    std::pair<uint64_t, size_t> best(UINT64_MAX, 0);
    for (unsigned round = 0; round < kTournament; ++round) {
      const size_t index = draw();
      for (const uint64_t event : corpus_[index].events) {
        best = std::min(best, {hits_[event], index});
      }
    }
    return corpus_[best.second];
  }

  bool run_mutants() {
    const std::vector<size_t>& family =
        families_[family_of(rarest([this] { return dice_.below(corpus_.size()); }).text)];
    std::vector<NewCase> mutants;
    // A batch has about the same bytes whatever its cases are.
    constexpr size_t kUsualBytes = 4096;
    for (size_t bytes = 0;
         bytes < kUsualBytes * row_.batch_size && mutants.size() < row_.batch_size;
         bytes += mutants.back().text.size()) {
      mutants.push_back(mutant_of(rarest([&] { return dice_.pick(family); }).text));
      if (family_of(mutants.back().text) != family_of(mutants[0].text)) {
        break;
      }
    }
    return run_unrepeatable(std::move(mutants));
  }

  void reload() {
    for (const std::string& path : list_files(folder_, [this](const std::string& file) {
           const std::string name = std::filesystem::path(file).filename();
           return is_sha1(name) && names_.insert(name).second;
         })) {
      std::string text = read_file(path);
      unread_[family_of(text)].push_back({std::move(text)});
    }
  }

  bool run_unread() {
    std::vector<NewCase>& cases = unread_.begin()->second;
    const auto rest = cases.end() - std::min<ptrdiff_t>(std::ssize(cases), row_.batch_size);
    std::vector<NewCase> batch(rest, cases.end());
    cases.erase(rest, cases.end());
    if (cases.empty()) {
      unread_.erase(unread_.begin());
    }
    return run_unrepeatable(std::move(batch));
  }

  bool run_all(std::vector<NewCase> cases) {
    const std::optional<std::vector<Verdict>> verdicts = run_cases(subject_, cases, board_);
    for (size_t i = 0; verdicts && i < cases.size(); ++i) {
      // The mutants of a failure would mostly fail in the same way.
      if (const Verdict& verdict = (*verdicts)[i];
          !verdict.failure && !verdict.refused && verdict.unjudged.empty()) {
        keep_if_new(std::move(cases[i].text), verdict.events);
      }
    }
    return verdicts.has_value();
  }

  void keep_if_new(std::string text, std::span<const uint64_t> events) {
    Entry entry{std::move(text)};
    std::ranges::copy_if(events, std::back_inserter(entry.events),
                         [this](uint64_t event) { return hits_[event]++ == 0; });
    board_.events = hits_.size();
    if (entry.events.empty() || entry.text.size() > kMaxFuzzInputBytes) {
      return;
    }
    if (const std::string name = sha1(entry.text); names_.insert(name).second) {
      try {
        write_file(folder_ + '/' + name, entry.text, Durability::none);
      } catch (const UserError&) {
        board_.counters.add("outcomes", "corpus-entry-not-saved", 1);
      }
    }
    families_[family_of(entry.text)].push_back(corpus_.size());
    corpus_.push_back(std::move(entry));
    board_.corpus = corpus_.size();
  }

  Subject& subject_;
  Format& format_;
  const SubjectRow& row_;
  std::string folder_;
  Board& board_;
  Dice dice_;
  Seconds on_seeds_{};
  std::vector<Entry> corpus_;
  std::map<std::string, std::vector<size_t>> families_;
  std::map<std::string, std::vector<NewCase>> unread_; ///< In the folder, by family.
  std::unordered_set<std::string> names_;
  std::unordered_map<uint64_t, uint64_t> hits_; ///< By event.
};

} // namespace

void fuzz_by_events(Subject& subject, Format& format, const SubjectRow& row,
                    const std::string& folder, Board& board) {
  GuidedFuzzer(subject, format, row, folder, board).run();
}

} // namespace regproof::fuzz
