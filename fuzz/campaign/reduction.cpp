#include "fuzz/campaign/reduction.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

struct OutOfTime : std::exception {};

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

/// Searches with `sieve`, in which the failure has the signature `sifted_as`.
ReducedCase reduce_through(Replayer& sieve, const std::string& sifted_as, Replayer& replayer,
                           const std::string& text, Verdict& verdict, Seconds budget) {
  const std::string signature = verdict.failure.value().signature;
  const KeptFailure goal{text, sifted_as};
  std::vector<Candidate> milestones{{text}}; // Each a tenth smaller than the one before.
  const auto sift = [&](std::span<const Candidate> candidates) {
    const Survivors survivors = sieve.sift(goal, candidates);
    if (!survivors.kept.empty() &&
        10 * candidates[survivors.kept[0]].text.size() < 9 * milestones.back().text.size()) {
      milestones.push_back(candidates[survivors.kept[0]]);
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
      throw OutOfTime();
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
  } catch (const OutOfTime&) {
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

  // The fast build goes first if it fails at all. A crash has another name there, and the search
  // may stray to another crash, so the sanitized build then has its say with what time is left.
  ReducedCase first{.best = {text}};
  if (!replayer.subject().fast_binary.empty()) {
    Replayer fast(replayer.subject(), hasty, replayer.settings().machine, Build::fast);
    try {
      if (const std::optional<Failure> seen = fast.diagnose(text).failure) {
        first = reduce_through(fast, seen->signature, replayer, text, verdict, budget);
      }
    } catch (const Interrupted&) {
      return first;
    }
  }
  const Seconds left = budget - (Clock::now() - start);
  if (first.finished || interrupted() || (first.tries != 0 && left <= Seconds())) {
    return first;
  }
  Replayer sieve(replayer.subject(), hasty, replayer.settings().machine);
  ReducedCase second =
      reduce_through(sieve, failure.signature, replayer, first.best.text, verdict, left);
  second.tries += first.tries;
  return second;
}

} // namespace regproof::fuzz
