#include "fuzz/campaign/guided.h"

#include "fuzz/campaign/folder.h"
#include "fuzz/campaign/seed_store.h"
#include "fuzz/core/case_text.h"
#include "fuzz/core/dice.h"
#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"

#include <ctime>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>

namespace regproof::fuzz {
namespace {

/// Shares of the time. Small cases have what large ones leave of a hundred, and seeds as much
/// again.
constexpr unsigned kWhole = 100;
constexpr unsigned kFreshPercent = 40;
/// The generator of programs reaches nearly all by itself, and its programs take less time.
constexpr unsigned kFreshProgramPercent = 70;
/// For small cases, in which most faults show. One large case can take as long as a thousand of
/// them.
constexpr Seconds kHeadStart{0.3};
/// Looking for what other workers have kept takes no more than one part in so many of the time.
constexpr int kReloadCost = 500;
/// Reading a large seed takes as long as running a few variations of it.
constexpr unsigned kVariationsInARow = 8;
/// In a fast build, the cases that have taken one part in so many of the time go on to the
/// sanitizers though they show nothing new. Those take about five times as long.
constexpr int kSanitizedPart = 128;
/// Of so many parents that are drawn, the one with the rarest event is mutated.
constexpr unsigned kTournament = 4;

class GuidedFuzzer {
public:
  GuidedFuzzer(Subject& subject, Format& format, std::string folder, Board& board)
      : subject_(subject), format_(format), folder_(std::move(folder)), board_(board),
        batch_size_(board.batch_size), dice_(board.batch.seed + board.batch.begin) {
    unsigned small = kWhole;
    for (size_t kind = 0; const unsigned share : format.large_shares()) {
      sources_.push_back(
          {share, [this, kind] { return run_large(kind); }, kHeadStart * share / kWhole});
      small -= share;
      ++kind;
    }
    const unsigned fresh = small * (is_fast() ? kFreshProgramPercent : kFreshPercent) / kWhole;
    sources_.insert(sources_.begin(), {{fresh, [this] { return run_fresh(); }},
                                       {small - fresh, [this] { return run_from_corpus(); }}});
    if (seeds_.size() != 0) {
      sources_.insert(sources_.begin(), {kWhole, [this] { return run_seed(); }});
    }
  }

  void run() {
    // The first batch may be what a worker has died in.
    bool goes_on = run_generated();
    while (goes_on && !board_.finishing) {
      if (const Seconds start = now(); start >= next_reload_) {
        reload();
        next_reload_ = start + kReloadCost * (now() - start);
      }
      // Or else fresh programs would claim its events, and each run would add a corpus of its own.
      if (is_fast() && !unread_.empty()) {
        goes_on = run_unread();
        continue;
      }
      goes_on = run_neediest_source();
    }
    board_.batch.begin = board_.batch.end;
  }

private:
  struct Source {
    unsigned share;
    std::function<bool()> run;
    Seconds used{};
    Seconds sampled{}; ///< By the cases that went on to the sanitizers for no other reason.

    [[nodiscard]] Seconds load() const { return used / share; }
  };

  struct Entry {
    NewCase kept;
    std::vector<uint64_t> events; ///< Those that it was the first to have.
  };

  /// Cases that share their first line share their options, and so a process.
  static std::string family_of(const std::string& text) { return text.substr(0, text.find('\n')); }

  [[nodiscard]] bool is_fast() const { return board_.settings.build == Build::fast; }

  /// A fast worker does all its work itself, and is often paused.
  [[nodiscard]] Seconds now() const {
    return is_fast() ? Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC)
                     : Clock::now().time_since_epoch();
  }

  bool run_neediest_source() {
    Source& source = *std::ranges::min_element(sources_, {}, &Source::load);
    is_sampled_ = source.sampled * kSanitizedPart < source.used - kHeadStart;
    const Seconds start = now();
    const bool goes_on = source.run();
    const Seconds time = now() - start;
    source.used += time;
    source.sampled += std::exchange(is_sampled_, false) ? time : Seconds();
    return goes_on;
  }

  bool run_fresh() {
    board_.batch = {dice_.next() >> 16, 0, batch_size_, batch_size_};
    return run_generated();
  }

  bool run_from_corpus() {
    if (!unread_.empty()) {
      return run_unread();
    }
    return corpus_.empty() ? run_fresh() : run_mutants();
  }

  NewCase large_case(size_t kind) {
    const HarnessCall call(board_, Activity::mutating, std::string_view());
    return format_.generate_large(dice_.next() >> 16, kind);
  }

  bool run_large(size_t kind) { return run_unrepeatable({large_case(kind)}); }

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

  NewCase adopt(std::string text) {
    const HarnessCall call(board_, Activity::running, text);
    return format_.adopt(std::move(text));
  }

  NewCase mutant_of(const NewCase& parent) {
    const HarnessCall call(board_, Activity::mutating, parent);
    const NewCase& donor = corpus_[dice_.below(corpus_.size())].kept;
    return format_.breed(parent, donor, dice_.next());
  }

  NewCase variation() {
    if (variations_++ % kVariationsInARow == 0) {
      seed_ = adopt(seeds_[dice_.below(seeds_.size())]);
    }
    const HarnessCall call(board_, Activity::mutating, seed_);
    return format_.vary(seed_, dice_.next());
  }

  bool run_seed() {
    board_.counters.add("outcomes", "from-seeds", 1);
    return run_unrepeatable({variation()});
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
        families_[family_of(rarest([this] { return dice_.below(corpus_.size()); }).kept.text)];
    std::vector<NewCase> mutants;
    // A batch has about the same bytes whatever its cases are.
    constexpr size_t kUsualBytes = 4096;
    for (size_t bytes = 0; bytes < kUsualBytes * batch_size_ && mutants.size() < batch_size_;
         bytes += mutants.back().text.size()) {
      mutants.push_back(mutant_of(rarest([&] { return dice_.pick(family); }).kept));
      if (family_of(mutants.back().text) != family_of(mutants[0].text)) {
        break;
      }
    }
    return run_unrepeatable(std::move(mutants));
  }

  void reload() {
    std::error_code no_corpus;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, no_corpus)) {
      if (const std::string name = entry.path().filename();
          !is_unfinished_file(name) && entry.is_regular_file() && names_.insert(name).second) {
        read_entry(entry.path());
      }
    }
  }

  void read_entry(const std::string& path) {
    try {
      std::string text(split_tag(read_file(path)).input);
      unread_[family_of(text)].push_back(std::move(text));
    } catch (const UserError&) {
      // It has killed another worker, and is gone.
      board_.counters.add("outcomes", "corpus-entry-not-read", 1);
    }
  }

  bool run_unread() {
    std::vector<std::string>& cases = unread_.begin()->second;
    std::vector<NewCase> batch;
    for (; !cases.empty() && batch.size() < batch_size_; cases.pop_back()) {
      batch.push_back(adopt(std::move(cases.back())));
    }
    if (cases.empty()) {
      unread_.erase(unread_.begin());
    }
    return run_unrepeatable(std::move(batch));
  }

  bool run_all(std::vector<NewCase> cases) {
    const std::optional<std::vector<Verdict>> verdicts = run_cases(subject_, cases, board_);
    for (size_t i = 0; verdicts && i < cases.size(); ++i) {
      const Verdict& verdict = (*verdicts)[i];
      // The mutants of a failure would mostly fail in the same way. Our own refusals are judged.
      if (verdict.failure || !verdict.accepted || (verdict.refused && !is_fast()) ||
          !verdict.unjudged.empty()) {
        continue;
      }
      // Its events are left for a small one to claim.
      const bool is_large =
          cases[i].program && cases[i].program->instructions.size() > kMaxCorpusInstructions;
      const std::vector<uint64_t> fresh =
          is_large ? std::vector<uint64_t>() : new_among(verdict.events);
      if (is_fast() && (!fresh.empty() || is_sampled_) &&
          !send_verdict({.reproducer = cases[i].printed()})) {
        return false;
      }
      if (!fresh.empty() && cases[i].printed().size() <= kMaxFuzzInputBytes) {
        keep({std::move(cases[i]), fresh});
      }
    }
    return verdicts.has_value();
  }

  std::vector<uint64_t> new_among(std::span<const uint64_t> events) {
    std::vector<uint64_t> fresh;
    std::ranges::copy_if(events, std::back_inserter(fresh),
                         [this](uint64_t event) { return hits_[event]++ == 0; });
    board_.events = hits_.size();
    return fresh;
  }

  void keep(Entry entry) {
    const std::string& text = entry.kept.text;
    if (const std::string name = sha1(text); names_.insert(name).second) {
      try {
        write_file(folder_ + '/' + name, text, Durability::none);
      } catch (const UserError&) {
        board_.counters.add("outcomes", "corpus-entry-not-saved", 1);
      }
    }
    families_[family_of(text)].push_back(corpus_.size());
    corpus_.push_back(std::move(entry));
    board_.corpus = corpus_.size();
  }

  Subject& subject_;
  Format& format_;
  std::string folder_;
  Board& board_;
  uint32_t batch_size_;
  Dice dice_;
  SeedStore seeds_{Descriptor(kSeedsDescriptor)};
  NewCase seed_; ///< The one at hand.
  uint64_t variations_ = 0;
  Seconds next_reload_{};
  std::vector<Source> sources_;
  bool is_sampled_ = false; ///< The case at hand.
  std::vector<Entry> corpus_;
  std::map<std::string, std::vector<size_t>> families_;
  std::map<std::string, std::vector<std::string>> unread_; ///< In the folder, by family.
  std::unordered_set<std::string> names_;
  std::unordered_map<uint64_t, uint64_t> hits_; ///< By event.
};

} // namespace

void fuzz_by_events(Subject& subject, Format& format, const std::string& folder, Board& board) {
  GuidedFuzzer(subject, format, folder, board).run();
}

} // namespace regproof::fuzz
