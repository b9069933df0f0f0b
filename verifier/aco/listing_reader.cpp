#include "verifier/aco/reader.h"

#include <fmt/core.h>

#include <algorithm>

namespace regproof::verifier::aco {
namespace {

/// What ACO prints next, once a program is over.
bool is_later_section(std::string_view line) {
  return line.starts_with("After ") || line.starts_with("disasm:") ||
         line.starts_with("/* constant data");
}

bool is_annotation(std::string_view line) {
  return line.starts_with("live out:") || line.starts_with("live in:") ||
         line.starts_with("demand:") || line.starts_with("ACO shader stage:") ||
         line.starts_with("// ");
}

bool starts_like_instruction(const ir::Cursor& line) {
  const std::string_view word = line.peek_word();
  const bool has_demand = line.peek() == '(' && contains(line.rest(), " vgpr,");
  // Any opcode of another Mesa is in lower case, and has an underscore.
  const char after = line.peek(word.size());
  const bool could_be_opcode =
      word.find('_', 1) != std::string_view::npos && (after == '\0' || ir::is_blank(after)) &&
      std::ranges::none_of(word, [](char c) { return c != ir::lower_case(c); });
  return at_register_class(line) || has_demand || could_be_opcode ||
         find_opcode(word).kind != Kind::unknown;
}

/// For text that does not start like one. Another thread may have left its line unfinished.
bool could_hold_instruction(ir::Cursor line) {
  while (!line.rest().empty()) { // A semicolon starts no comment in such text.
    const std::string_view word = line.peek_word();
    if ((line.peek() == '%' && ir::is_digit(line.peek(1))) ||
        (word.find('_') != std::string_view::npos && find_opcode(word).kind != Kind::unknown)) {
      return true;
    }
    line.advance(std::max<size_t>(word.size(), 1));
  }
  return false;
}

class ListingReader {
public:
  ListingReader(const ShaderText& shader, Temporaries& temporaries, Remarks& remarks)
      : lines_(shader.text, shader.first_line), reading_{temporaries, listing_, remarks} {
    // Growing them takes a tenth of the time for a small program. A large one soon outgrows this.
    constexpr size_t kUsualLines = 256;
    listing_.lines.reserve(kUsualLines);
    listing_.items.reserve(4 * kUsualLines);
  }

  std::optional<Listing> read(std::string_view heading) && {
    do {
      if (!lines_.next(text_)) {
        return std::nullopt;
      }
    } while (!contains(text_.rest(), heading));
    try {
      read_program();
    } catch (const ir::InputError& error) {
      throw lines_.noting_truncation(error);
    }
    resolve_classes();
    return std::move(listing_);
  }

private:
  void read_program() {
    while (lines_.next(text_) && !is_later_section(text_.rest())) {
      const std::string_view rest = text_.rest();
      if (text_.at_end() || is_annotation(rest)) {
        note_version(rest.starts_with("live out:"), PhiCopies::at_logical_end);
      } else if (ir::at_block_label(text_)) {
        begin_block();
      } else if (rest.starts_with("/* logical preds:") && !listing_.blocks.empty()) {
        read_predecessors();
      } else if (starts_like_instruction(text_) && !(is_complete() && !is_of_aco(text_))) {
        read_instruction();
      } else if (!is_complete() && (!may_stop() || could_hold_instruction(text_))) {
        skip_stray_text();
      } else {
        break;
      }
    }
    if (listing_.blocks.empty() || !may_stop()) {
      throw ir::InputError({lines_.number(), 1},
                           "the program stops before its end: is the dump truncated?");
    }
    end_block();
    // Mesa 26.1 has no continue blocks.
    note_version(has_loop_ && !has_continue_, PhiCopies::before_branch);
  }

  /// Tells ACO's syntax from that of the disassembly, which may follow without a heading.
  static bool is_of_aco(const ir::Cursor& line) {
    return line.rest().find('%') != std::string_view::npos && could_hold_instruction(line);
  }

  void note_version(bool shown, PhiCopies place) {
    listing_.phi_copies = shown ? place : listing_.phi_copies;
  }

  void skip_stray_text() {
    if (!listing_.blocks.empty() && contains(text_.rest(), "preds:")) {
      text_.expected("'/* logical preds:'");
    }
    if (could_hold_instruction(text_)) {
      text_.fail(fmt::format("{} is not ACO's output, but may hold an instruction: did something "
                             "else write to the log at the same time?",
                             ir::excerpt(text_.rest())));
    }
    stray_ = stray_ ? stray_ : text_;
  }

  [[nodiscard]] bool all_blocks_seen() const { return blocks_mentioned_ <= listing_.blocks.size(); }
  /// Of the block at hand, if it has one.
  [[nodiscard]] const Line* last_line() const {
    const bool any =
        !listing_.blocks.empty() && listing_.lines.size() > listing_.blocks.back().first_line;
    return any ? &listing_.lines.back() : nullptr;
  }
  [[nodiscard]] bool is_ended() const {
    return last_line() != nullptr && ends_block(last_line()->kind());
  }

  /// A branch need not name its targets, so only `s_endpgm` shows that nothing is missing.
  [[nodiscard]] bool is_complete() const {
    return is_ended() && last_line()->kind() == Kind::end && all_blocks_seen();
  }
  /// A shader that hands over to another has no `s_endpgm`.
  [[nodiscard]] bool may_stop() const {
    return is_complete() ||
           (last_line() != nullptr && all_blocks_seen() && last_line()->opcode->has(kHandsOver));
  }

  void mention(ir::BlockId block) {
    blocks_mentioned_ = std::max(blocks_mentioned_, uint64_t{block.index} + 1);
  }

  /// Text after the program's last line is no cause for a warning, so this waits for another line.
  void warn_of_stray_text() {
    if (stray_) {
      reading_.remarks.warnings.push_back(
          {stray_->position(),
           fmt::format("skipped {}, which is not ACO's output", ir::excerpt(stray_->rest()))});
      stray_.reset();
    }
  }

  void begin_block() {
    warn_of_stray_text();
    copy_is_open_ = false;
    const ir::Cursor start = text_;
    if (listing_.blocks.size() == ir::kMaxBlocks) {
      start.fail(fmt::format("a program holds at most {} blocks", ir::kMaxBlocks));
    }
    if (ir::read_block_label(text_) != listing_.blocks.size()) {
      start.expected(fmt::format("BB{}", listing_.blocks.size()));
    }
    text_.skip_blanks();
    text_.expect_end();
    if (!listing_.blocks.empty()) {
      end_block();
    }
    listing_.blocks.push_back({start.position(), static_cast<uint32_t>(listing_.lines.size())});
  }

  /// A shader that jumps on to another one has no `s_endpgm`, but ends there all the same.
  void end_block() {
    if (!is_ended()) {
      read_line(ir::Cursor("s_endpgm", lines_.number()), reading_);
    }
    listing_.blocks.back().end_line = static_cast<uint32_t>(listing_.lines.size());
  }

  void read_block_list(std::string_view heading, std::vector<ir::BlockId>& blocks) {
    if (!text_.accept(heading)) {
      text_.expected(ir::excerpt(heading));
    }
    while (ir::at_block_label(text_)) {
      mention(blocks.emplace_back(ir::read_block_label(text_)));
      text_.expect(',');
    }
  }

  void read_predecessors() {
    if (is_ended()) {
      stray_.value_or(text_).expected(fmt::format("BB{}", listing_.blocks.size()));
    }
    read_block_list("/* logical preds:", listing_.blocks.back().logical_predecessors);
    read_block_list("/ linear preds:", listing_.blocks.back().linear_predecessors);
    const std::string_view kinds = text_.rest();
    note_version(contains(kinds, "loop-latch"), PhiCopies::before_branch);
    has_loop_ = has_loop_ || contains(kinds, "loop-header");
    has_continue_ = has_continue_ || contains(kinds, "continue");
    if (const size_t end = text_.rest().find("*/"); end != std::string_view::npos) {
      text_.take(end + 2);
      text_.expect_end();
    }
  }

  void read_instruction() {
    if (listing_.blocks.empty() || is_ended()) {
      text_.fail(listing_.blocks.empty() ? "an instruction stands before the first block"
                                         : "an instruction stands after the end of its block");
    }
    warn_of_stray_text();
    if (copy_is_open_ && read_copy_entry(text_, reading_)) {
      note_version(true, PhiCopies::before_branch);
      return;
    }
    if (listing_.lines.size() == ir::kMaxInstructions) {
      text_.fail(fmt::format("a program holds at most {} instructions", ir::kMaxInstructions));
    }
    read_line(text_, reading_);
    const Line& line = listing_.lines.back();
    copy_is_open_ = line.kind() == Kind::copy && line.result_count + line.operand_count == 0;
    note_version(ends_block(line.kind()) && line.result_count != 0, PhiCopies::at_logical_end);
    if (line.target) {
      mention(line.target);
    }
  }

  /// An operand shows no class, and its definition may stand further down.
  void resolve_classes() {
    for (const Line& line : listing_.lines) {
      for (Item& item : std::span(listing_.items)
                            .subspan(line.first_item + line.result_count, line.operand_count)) {
        if (!item.temporary || reading_.temporaries[item.temporary].size == 0) {
          continue;
        }
        const ir::Value& value = reading_.temporaries[item.temporary];
        if (item.size != 0 && item.size != value.size && item.register_shows_size()) {
          throw ir::InputError(line.position,
                               fmt::format("the registers hold {} bytes, but %{} has {}", item.size,
                                           value.label, value.size));
        }
        item.bank = value.bank;
        item.size = value.size;
      }
    }
  }

  ir::Lines lines_;
  ir::Cursor text_;
  Listing listing_;
  Reading reading_;
  bool copy_is_open_ = false;
  bool has_loop_ = false;
  bool has_continue_ = false;
  uint64_t blocks_mentioned_ = 0;
  std::optional<ir::Cursor> stray_;
};

} // namespace

Listing read_listing(const ShaderText& shader, std::string_view heading, Temporaries& temporaries,
                     Remarks& remarks, std::span<const uint8_t> constant_sizes) {
  if (shader.fault) {
    throw ir::InputError(*shader.fault);
  }
  std::optional<Listing> listing = ListingReader(shader, temporaries, remarks).read(heading);
  if (!listing) {
    throw ir::InputError({shader.first_line, 1},
                         fmt::format("this shader has no '{}': is the dump truncated?", heading));
  }
  if (!constant_sizes.empty()) {
    if (std::ranges::count_if(listing->items, &Item::is_constant) != std::ssize(constant_sizes)) {
      throw ir::InputError({shader.first_line, 1}, "ACO has not printed every constant operand");
    }
    auto size = constant_sizes.begin();
    for (Item& item : listing->items) {
      item.constant.size = item.is_constant() ? *size++ : 0;
    }
  }
  return *std::move(listing);
}

} // namespace regproof::verifier::aco
