#include "verifier/aco/listing.h"

#include "alloc/ir/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace regproof::verifier::aco {

ir::ValueId Temporaries::intern(uint32_t label) {
  ir::ValueId& id = ids_[label];
  if (!id) {
    id = ir::ValueId(static_cast<uint32_t>(values_.size()));
    values_.push_back({label, ir::Bank::scalar, 0});
    next_made_up_ = std::max(next_made_up_, label + 1);
  }
  return id;
}

ir::ValueId Temporaries::make_up(ir::Bank bank, unsigned size) {
  const ir::ValueId id = intern(next_made_up_);
  values_[id.index].bank = bank;
  values_[id.index].size = ir::saturated_byte(size);
  return id;
}

void Temporaries::forget_classes() {
  for (ir::Value& value : values_) {
    value.size = 0;
  }
}

Line make_line(Listing& listing, std::string_view opcode, const Line& beside,
               std::span<const Item> results, std::span<const Item> operands) {
  const Line line{.text = beside.text,
                  .name = opcode,
                  .opcode = &find_opcode(opcode),
                  .position = beside.position,
                  .first_item = static_cast<uint32_t>(listing.items.size()),
                  .result_count = static_cast<uint32_t>(results.size()),
                  .operand_count = static_cast<uint32_t>(operands.size())};
  listing.items.insert(listing.items.end(), results.begin(), results.end());
  listing.items.insert(listing.items.end(), operands.begin(), operands.end());
  return line;
}

void insert_lines(Listing& listing, std::span<const Insertion> insertions) {
  if (insertions.empty()) {
    return;
  }
  std::vector<Line> lines;
  lines.reserve(listing.lines.size() + insertions.size());
  for (ListedBlock& block : listing.blocks) {
    const auto first = static_cast<uint32_t>(lines.size());
    for (uint32_t index = block.first_line; index < block.end_line; ++index) {
      for (; !insertions.empty() && insertions[0].first == index;
           insertions = insertions.subspan(1)) {
        lines.push_back(insertions[0].second);
      }
      lines.push_back(listing.lines[index]);
    }
    block.first_line = first;
    block.end_line = static_cast<uint32_t>(lines.size());
  }
  listing.lines = std::move(lines);
}

std::string place_of(const Item& item) {
  return ir::print_location(item.at, std::max<unsigned>(item.size, 1));
}

std::string quote(const Line& line) {
  constexpr size_t kMostShown = 300;
  std::string text;
  // A long copy takes several lines.
  bool is_indent = false;
  for (const char c : line.text.substr(0, kMostShown)) {
    if (c == '\n' || c == '\r') {
      text += std::exchange(is_indent, true) ? "" : "; ";
    } else if (!is_indent || !ir::is_blank(c)) {
      text += c < ' ' || c > '~' ? '?' : c;
      is_indent = false;
    }
  }
  return fmt::format("line {}: {}", line.position.line, text);
}

} // namespace regproof::verifier::aco
