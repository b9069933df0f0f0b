#pragma once

#include "alloc/ir/text.h"
#include "fuzz/core/counters.h"
#include "fuzz/core/settings.h"
#include "fuzz/core/user_error.h"
#include "fuzz/core/verdict.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace regproof::fuzz {

using SharedProgram = std::shared_ptr<const ir::Program>;

/// What a format has generated or mutated.
struct NewCase {
  std::string text; ///< Empty, until `printed` is called, if there is a `program`.
  std::vector<std::pair<std::string_view, uint64_t>> features; ///< How often each was put in.
  ir::Target target;
  size_t instructions = 0;
  size_t blocks = 0;
  /// In the fast build. It is exactly what parsing the text would give, so the text replays.
  SharedProgram program;

  const std::string& printed() {
    return program && text.empty() ? text = ir::print_program(*program) : text;
  }
};

/// A case that reduction tries.
struct Candidate {
  std::string text;
  std::optional<size_t> instructions; ///< If it is a program.
};

/// Which of some candidates still show a fault.
struct Survivors {
  std::vector<size_t> kept; ///< In order. The search may stop at the first.
  size_t tried = 0;         ///< Nothing is known of those after so many.

  /// After a quick sieve: drops those before the first that passes a slow test. A reducer takes
  /// only the first on trust, and offers the others again.
  void confirm_first(const std::function<bool(size_t)>& test) {
    kept.erase(kept.begin(), std::ranges::find_if(kept, test));
  }
};

/// The first survivor becomes the best case so far. It throws when the budget is spent.
using Oracle = std::function<Survivors(std::span<const Candidate>)>;

/// A kind of case. A case is text that replays alone, and whatever a format makes is valid.
class Format {
public:
  virtual ~Format() = default;

  /// The cases of one `seed` are a batch, which a subject may hand to one process. `size` is about
  /// the number of instructions.
  virtual NewCase generate(uint64_t seed, uint32_t index, std::optional<uint32_t> size) = 0;

  /// The kinds of large case that it has been asked for: the percentage of the time for each.
  [[nodiscard]] virtual std::vector<unsigned> large_shares() const { return {}; }
  virtual NewCase generate_large(uint64_t seed, size_t /*kind*/) { return generate(seed, 0, {}); }

  /// `text` and `donor` are any bytes.
  virtual NewCase mutate(std::string_view /*text*/, uint64_t seed) { return generate(seed, 0, {}); }
  virtual NewCase cross_over(std::string_view text, std::string_view /*donor*/, uint64_t seed) {
    return mutate(text, seed);
  }

  /// A case of a corpus or a seed, made ready for the next two.
  virtual NewCase adopt(std::string text) { return {std::move(text)}; }
  /// A mutant of `parent`, perhaps with parts of `donor`.
  virtual NewCase breed(const NewCase& parent, const NewCase& /*donor*/, uint64_t seed) {
    return mutate(parent.text, seed);
  }
  /// A variation on a real program of the user's, which may be large.
  virtual NewCase vary(const NewCase& real, uint64_t seed) { return mutate(real.text, seed); }

  /// Offers ever simpler cases until none survives. False if `text` is not of this format, or loses
  /// its fault by being read and printed.
  virtual bool reduce(const std::string& text, const Oracle& oracle) = 0;
};

using FormatFactory = std::unique_ptr<Format>(const HarnessSettings& settings);

/// Is told of each program in a file of the user's.
struct SeedObserver {
  std::function<void(const std::string& text)> take;
  std::function<void(const UserError& error)> skip;
};

struct FormatRow {
  std::string_view name;      ///< As `--format` takes it.
  std::string_view title;     ///< In messages.
  std::string_view extension; ///< Of saved cases, with its dot.
  std::vector<std::string_view> features;
  FormatFactory* make = nullptr;
  /// A user's file as a case for `machine`. Throws `UserError` with the place of a mistake.
  std::string (*import)(const std::string& path, std::string_view text,
                        const Machine& machine) = nullptr;

  /// For `--seeds`, in a format that varies real programs.
  struct SeedImport {
    std::string_view files; ///< In messages: those that it takes.
    bool (*wants)(const std::string& path) = nullptr;
    /// Throws `UserError` for a file of which nothing can be read.
    void (*read)(const std::string& path, std::string_view text, const Machine& machine,
                 const SeedObserver& observer) = nullptr;
  } seeds;
};

/// Removes runs of parts, from half of them down to one, and says whether any went.
template <class Parts, class Keep> bool remove_parts(Parts& parts, const Keep& keep) {
  const size_t before = parts.size();
  for (size_t run = std::max<size_t>(before / 2, 1); run > 0; run /= 2) {
    for (size_t at = 0; at < parts.size();) {
      Parts fewer = parts;
      const auto first = fewer.begin() + static_cast<ptrdiff_t>(at);
      fewer.erase(first, first + static_cast<ptrdiff_t>(std::min(run, parts.size() - at)));
      if (keep(fewer)) {
        parts = std::move(fewer);
      } else {
        at += run;
      }
    }
  }
  return parts.size() < before;
}

inline bool survives(const Oracle& oracle, const Candidate& candidate) {
  return !oracle({&candidate, 1}).kept.empty();
}

} // namespace regproof::fuzz
