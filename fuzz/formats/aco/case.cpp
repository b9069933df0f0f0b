#include "fuzz/formats/aco/case.h"

#include <algorithm>

namespace regproof::fuzz::mesa {

size_t ShaderCase::instruction_count() const {
  size_t count = 0;
  for (const Statement& statement : statements) {
    if (opens(statement.keyword)) {
      count += 1 + statement.definitions.size() + statement.carried.size();
    } else if (statement.keyword == Keyword::instruction) {
      ++count;
    }
  }
  return count;
}

uint32_t ShaderCase::id_bound() const {
  uint32_t last = 0;
  for (const Statement& statement : statements) {
    for (const auto* list : {&statement.definitions, &statement.carried, &statement.operands}) {
      for (const Reference& reference : *list) {
        last = std::max(last, index_of(reference.id));
      }
    }
  }
  return last + 1;
}

size_t ShaderCase::end_of(size_t statement) const {
  int depth = 0;
  do {
    const Keyword keyword = statements[statement++].keyword;
    depth += opens(keyword) ? 1 : (keyword == Keyword::end ? -1 : 0);
  } while (depth > 0);
  return statement;
}

unsigned gfx_level(const ir::Target& target) {
  constexpr std::array<unsigned, 8> kByGeneration{70, 80, 90, 0, 100, 103, 110, 120};
  return target.info().processor.starts_with("gfx115")
             ? 115
             : kByGeneration.at(static_cast<size_t>(target.generation));
}

} // namespace regproof::fuzz::mesa
