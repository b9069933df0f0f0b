#include "verifier/aco/listing.h"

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
         line.starts_with("demand:") || line.starts_with("ACO shader stage:");
}

/// Tells instructions from log text, for a dump that has lost its indentation.
bool looks_like_instruction(const ir::Cursor& line) {
  const auto starts_temporary = [](char sign, char next) {
    return sign == '%' && ir::is_digit(next);
  };
  const std::string_view text = line.rest();
  return line.position().column > 1 ||
         std::ranges::adjacent_find(text, starts_temporary) != text.end() || line.peek() == '(' ||
         find_opcode(line.peek_word()).kind != Kind::unknown;
}

class ListingReader {
public:
  ListingReader(const ShaderText& shader, Temporaries& temporaries, std::vector<Warning>& warnings)
      : lines_(shader.text, shader.first_line), temporaries_(temporaries), warnings_(warnings) {}

  std::optional<Listing> read(std::string_view heading) && {
    do {
      if (!lines_.next(text_)) {
        return std::nullopt;
      }
    } while (text_.rest().find(heading) == std::string_view::npos);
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
    bool more_follows = false;
    while (!more_follows && lines_.next(text_)) {
      const std::string_view rest = text_.rest();
      if (text_.at_end() || is_annotation(rest)) {
        continue;
      }
      if (ir::at_block_label(text_)) {
        begin_block();
      } else if (is_later_section(rest) || is_complete()) {
        more_follows = true;
      } else if (rest.starts_with("/* logical preds:") && !listing_.blocks.empty()) {
        read_predecessors();
      } else if (!listing_.blocks.empty() && !is_ended() && looks_like_instruction(text_)) {
        read_instruction();
      } else if (!listing_.blocks.empty() && rest.find("preds:") != std::string_view::npos) {
        text_.expected("'/* logical preds:'");
      } else if (!stray_) {
        stray_ = text_;
      }
    }
    if (listing_.blocks.empty() || !all_blocks_seen() || !(more_follows || is_complete())) {
      throw ir::InputError({lines_.number(), 1},
                           "the program stops before its end: is the dump truncated?");
    }
    end_block();
  }

  [[nodiscard]] bool all_blocks_seen() const { return blocks_mentioned_ <= listing_.blocks.size(); }
  [[nodiscard]] bool is_ended() const {
    return !listing_.blocks.empty() && listing_.lines.size() > listing_.blocks.back().first_line &&
           ends_block(listing_.lines.back().kind());
  }

  /// A branch need not name its targets, so only `s_endpgm` shows that nothing is missing.
  [[nodiscard]] bool is_complete() const {
    return is_ended() && listing_.lines.back().kind() == Kind::end && all_blocks_seen();
  }

  void mention(ir::BlockId block) {
    blocks_mentioned_ = std::max(blocks_mentioned_, uint64_t{block.index} + 1);
  }

  /// Text after the program's last line is no cause for a warning, so this waits for another line.
  void warn_of_stray_text() {
    if (stray_) {
      warnings_.push_back({stray_->position(), fmt::format("skipped {}, which is not ACO's output",
                                                           ir::excerpt(stray_->rest()))});
      stray_.reset();
    }
  }

  void begin_block() {
    warn_of_stray_text();
    const ir::Cursor start = text_;
    if (listing_.blocks.size() == ir::kMaxBlocks) {
      start.fail(fmt::format("a program holds at most {} blocks", ir::kMaxBlocks));
    }
    if (ir::read_block_label(text_) != listing_.blocks.size()) {
      start.expected(fmt::format("BB{}", listing_.blocks.size()));
    }
    if (!listing_.blocks.empty()) {
      end_block();
    }
    listing_.blocks.push_back({start.position(), static_cast<uint32_t>(listing_.lines.size())});
  }

  /// A shader that jumps on to another one has no `s_endpgm`, but ends there all the same.
  void end_block() {
    if (!is_ended()) {
      read_line(ir::Cursor("s_endpgm", lines_.number()), temporaries_, listing_);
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
  }

  void read_instruction() {
    warn_of_stray_text();
    if (listing_.lines.size() == ir::kMaxInstructions) {
      text_.fail(fmt::format("a program holds at most {} instructions", ir::kMaxInstructions));
    }
    read_line(text_, temporaries_, listing_);
    if (const ir::BlockId target = listing_.lines.back().target) {
      mention(target);
    }
  }

  /// An operand shows no class, and its definition may stand further down.
  void resolve_classes() {
    for (Item& item : listing_.items) {
      if (item.temporary && temporaries_[item.temporary].size != 0) {
        item.bank = temporaries_[item.temporary].bank;
        item.size = temporaries_[item.temporary].size;
      }
    }
  }

  ir::Lines lines_;
  ir::Cursor text_;
  Temporaries& temporaries_;
  std::vector<Warning>& warnings_;
  Listing listing_;
  uint64_t blocks_mentioned_ = 0;
  std::optional<ir::Cursor> stray_;
};

} // namespace

ir::ValueId Temporaries::intern(uint32_t label) {
  ir::ValueId& id = ids_[label];
  if (!id) {
    id = ir::ValueId(static_cast<uint32_t>(values_.size()));
    values_.push_back({label, ir::Bank::scalar, 0});
  }
  return id;
}

std::optional<Listing> read_listing(const ShaderText& shader, std::string_view heading,
                                    Temporaries& temporaries, std::vector<Warning>& warnings) {
  return ListingReader(shader, temporaries, warnings).read(heading);
}

} // namespace regproof::verifier::aco
