#include "fuzz/subjects/command/answer.h"

#include "alloc/ir/cursor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace regproof::fuzz {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr size_t kLongestQuote = 200;

/// Takes the next word off `text`; empty at its end.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSeparators = " \t\r\n,";
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
  text.remove_prefix(word.size());
  return word;
}

/// Without its comment, its blanks and a byte-order mark.
std::string_view content_of(std::string_view line) {
  line = ir::without_byte_order_mark(line.substr(0, line.find(';')));
  line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
  return line.substr(0, line.find_last_not_of(kBlanks) + 1);
}

/// Nonsense may be any bytes, and goes to the user's terminal.
std::string quote_nonsense(std::string_view text) {
  std::string quoted(text.substr(0, kLongestQuote));
  std::ranges::replace_if(quoted, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", quoted, text.size() > kLongestQuote ? "..." : "");
}

} // namespace

Switches FeatureWishes::as_switches() const {
  const bool restricted = std::ranges::count(named_by_only.entries, true) != 0;
  Switches all{};
  for (const FeatureInfo& info : kFeatures) {
    const Switch wish = switches[info.feature];
    // An allocator need not know that word.
    const bool must_be_named = restricted || info.feature == Feature::unaligned;
    const bool is_left_out =
        wish == Switch::varied && must_be_named && !named_by_only[info.feature];
    const bool is_for_built_in =
        info.feature == Feature::force_option || info.feature == Feature::disable_option ||
        info.feature == Feature::no_recolour || info.feature == Feature::no_dword_search;
    all[static_cast<size_t>(info.feature)] = is_left_out || is_for_built_in ? Switch::off : wish;
  }
  return all;
}

Answer failed_answer(std::string_view rule, std::string_view kind, std::string message) {
  return {.failure = make_failure(rule, kind, std::move(message))};
}

std::optional<Answer> AnswerReader::next(size_t most_bytes) {
  std::optional<Answer> complete;
  size_t start = 0;
  while (!complete) {
    const size_t end = pending_.find('\n', std::max(start, searched_));
    if (end == std::string::npos) {
      break;
    }
    const std::string_view line = std::string_view(pending_).substr(start, end + 1 - start);
    start = end + 1;
    if (!answer_) {
      complete = read_opening(line);
    } else if (ir::is_keyword(content_of(line), kEndLine)) {
      complete = std::exchange(answer_, std::nullopt);
    } else if (answer_->kind == Answer::Kind::program) {
      answer_->text += line;
    }
  }
  pending_.erase(0, start);
  searched_ = complete ? 0 : pending_.size();
  taken_ = complete ? 0 : taken_ + start;
  if (!complete && taken_ + pending_.size() > most_bytes) {
    return failed_answer("protocol", "flood",
                         fmt::format("the allocator printed over {} MiB without the line '{}'",
                                     most_bytes >> 20, kEndLine));
  }
  return complete;
}

std::optional<Answer> AnswerReader::read_opening(std::string_view line) {
  std::string_view rest = content_of(line);
  const std::string_view word = take_word(rest);
  if (ir::is_keyword(word, "only") || ir::is_keyword(word, "on") || ir::is_keyword(word, "off")) {
    return read_wish(word, rest);
  }
  if (ir::is_keyword(word, "regproof")) {
    answer_ = {.kind = Answer::Kind::program, .text = std::string(line)};
  } else if (ir::is_keyword(word, "refuse")) {
    answer_ = {.kind = Answer::Kind::refusal, .text = std::string(content_of(rest))};
  } else if (!word.empty()) {
    return failed_answer("protocol", "nonsense",
                         fmt::format("an answer starts with 'regproof 1' or 'refuse', but the "
                                     "allocator printed {}\nLogs belong on standard error.",
                                     quote_nonsense(content_of(line))));
  }
  return std::nullopt;
}

std::optional<Answer> AnswerReader::read_wish(std::string_view keyword, std::string_view names) {
  for (std::string_view name = take_word(names); !name.empty(); name = take_word(names)) {
    const auto* info = std::ranges::find_if(
        kFeatures, [name](const FeatureInfo& known) { return ir::is_keyword(name, known.name); });
    if (info == kFeatures.end()) {
      return failed_answer("protocol", "unknown-feature",
                           fmt::format("the allocator names {}, which is no feature of the "
                                       "generator",
                                       quote_nonsense(name)));
    }
    if (ir::is_keyword(keyword, "only")) {
      wishes_.named_by_only[info->feature] = true;
    } else {
      wishes_.switches[info->feature] = ir::is_keyword(keyword, "on") ? Switch::on : Switch::off;
    }
  }
  return std::nullopt;
}

} // namespace regproof::fuzz
