#include "fuzz/campaign/reduction.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

void reduce_bytes(std::string text, const Oracle& oracle) {
  const auto offer = [&oracle](const std::string& shorter) { return survives(oracle, {shorter}); };
  do {
    std::vector<std::string> lines;
    for (size_t at = 0; at < text.size(); at += lines.back().size()) {
      lines.push_back(text.substr(at, std::min(text.find('\n', at), text.size()) - at + 1));
    }
    remove_parts(lines, [&](const std::vector<std::string>& fewer) {
      const std::string joined = fmt::to_string(fmt::join(fewer, ""));
      const bool kept = offer(joined);
      text = kept ? joined : text;
      return kept;
    });
  } while (remove_parts(text, offer));
}

/// The fault being reduced may lie in the format's own reader.
bool is_safe_to_read(Format& format, const std::string& text, Seconds patience) {
  const auto read = [&] {
    format.reduce(text,
                  [](std::span<const Candidate> offered) { return Survivors{{}, offered.size()}; });
    return std::string();
  };
  return run_isolated(read, {.timeout = patience, .memory_mib = SIZE_MAX}).has_value();
}

/// Ends a search early, and leaves its best so far.
struct SearchEnded : std::exception {};

struct Sieve {
  Replayer replayer;
  std::string signature; ///< Of the failure, in that build.
  /// If that is another signature, it may stand for several crashes, and the search may stray. A
  /// careful one holds each step to the real signature. Any other looks now and then, and ends
  /// there.
  bool is_careful = false;
};

ReducedCase reduce_through(Sieve& sieve, Replayer& replayer, const std::string& text,
                           Verdict& verdict, Seconds budget) {
  const std::string signature = verdict.failure.value().signature;
  const KeptFailure goal{text, sieve.signature};
  std::vector<Candidate> milestones{{text}}; // Each a tenth smaller than the one before.
  size_t confirmed_size = text.size();
  const auto sift = [&](std::span<const Candidate> candidates) {
    Survivors survivors = sieve.replayer.sift(goal, candidates);
    if (survivors.kept.empty()) {
      return survivors;
    }
    const Candidate& kept = candidates[survivors.kept[0]];
    if (sieve.signature != signature &&
        (sieve.is_careful || 3 * kept.text.size() < 2 * confirmed_size)) {
      if (!replayer.diagnose(kept.text).shows(signature)) {
        return sieve.is_careful ? Survivors{{}, survivors.tried} : throw SearchEnded();
      }
      confirmed_size = kept.text.size();
    }
    if (10 * kept.text.size() < 9 * milestones.back().text.size()) {
      milestones.push_back(kept);
    }
    return survivors;
  };
  ReducedCase result =
      reduce_case(replayer.subject().formats, replayer.settings().machine, text, sift, budget);

  // The search is hasty, so the result is the smallest that fails alone and under the real limits.
  try {
    for (; !milestones.empty(); milestones.pop_back(), result.finished = false) {
      Verdict seen = replayer.diagnose(result.best.text);
      if (seen.shows(signature)) {
        result.best.text = seen.reproducer.empty() ? result.best.text : seen.reproducer;
        verdict = std::move(seen);
        break;
      }
      result.best = milestones.back();
    }
  } catch (const Interrupted&) {
    result.finished = false;
  }
  return result;
}

} // namespace

ReducedCase reduce_case(std::span<const FormatRow* const> formats, const Machine& machine,
                        const std::string& text, const Oracle& oracle, Seconds budget) {
  const Clock::time_point start = Clock::now();
  ReducedCase result{.best = {text}};
  const Oracle keep_best = [&](std::span<const Candidate> candidates) {
    if (Clock::now() - start > budget) {
      throw SearchEnded();
    }
    const bool is_known = candidates.size() == 1 && candidates[0].text == result.best.text;
    const Survivors survivors = is_known ? Survivors{{0}, 1} : oracle(candidates);
    result.tries += survivors.tried;
    if (!survivors.kept.empty()) {
      result.best = candidates[survivors.kept[0]];
    }
    return survivors;
  };
  try {
    if (std::ranges::none_of(formats, [&](const FormatRow* row) {
          const std::unique_ptr<Format> format = row->make({.machine = machine});
          return is_safe_to_read(*format, text, budget / 4) && format->reduce(text, keep_best);
        })) {
      reduce_bytes(text, keep_best);
    }
    result.finished = true;
  } catch (const SearchEnded&) {
    result.finished = false;
  } catch (const Interrupted&) {
    result.finished = false;
  }
  return result;
}

ReducedCase reduce_failure(Replayer& replayer, const std::string& text, Verdict& verdict,
                           Seconds budget) {
  const Clock::time_point start = Clock::now();
  const Failure failure = verdict.failure.value();
  // A candidate that hangs costs the whole time limit, so the search uses a short one.
  InputLimits hasty = replayer.settings().limits;
  hasty.trace_stack = false;
  hasty.timeout = std::min<Seconds>(hasty.timeout, failure.rule == "timeout" ? 250ms : 3s);

  const SubjectRow& subject = replayer.subject();
  const Machine& machine = replayer.settings().machine;
  ReducedCase best{.best = {text}};
  const auto search = [&](Sieve& sieve) {
    const Seconds left = budget - (Clock::now() - start);
    if (!best.finished && !interrupted() && (best.tries == 0 || left > Seconds())) {
      const auto earlier = best.tries;
      best = reduce_through(sieve, replayer, std::string(best.best.text), verdict, left);
      best.tries += earlier;
    }
  };

  // The fast build goes first if it fails at all, and the sanitized one has what time is left.
  if (!subject.fast_binary.empty()) {
    std::optional<Failure> seen;
    try {
      seen = Replayer(subject, hasty, machine, Build::fast).diagnose(text).failure;
    } catch (const Interrupted&) {
      return best;
    }
    if (seen) {
      // What takes ten times as long as the whole case is no step forward.
      InputLimits hastier = hasty;
      hastier.timeout =
          std::min(hasty.timeout, std::max<Seconds>(250ms, 10 * (Clock::now() - start)));
      Sieve fast{{subject, hastier, machine, Build::fast}, seen->signature};
      search(fast);
      if (seen->signature != failure.signature) {
        fast.is_careful = true;
        search(fast);
      }
    }
  }
  Sieve sanitized{{subject, hasty, machine}, failure.signature};
  search(sanitized);
  return best;
}

} // namespace regproof::fuzz
