#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

// Mesa's own figures for the real dumps, one row for each.
namespace regproof::baseline {

using Row = std::map<std::string, std::string>;

inline std::vector<Row> baseline_rows() {
  std::ifstream table(REGPROOF_DUMPS "/baseline.tsv");
  std::vector<std::string> columns;
  std::vector<Row> rows;
  for (std::string line; std::getline(table, line);) {
    std::vector<std::string> cells;
    std::istringstream stream(line);
    for (std::string cell; std::getline(stream, cell, '\t');) {
      cells.push_back(cell);
    }
    if (columns.empty()) {
      columns = cells;
      continue;
    }
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) {
      row[columns.at(i)] = cells[i];
    }
  }
  return rows;
}

inline uint64_t number(const Row& row, const char* column) {
  return std::stoull(row.at(column));
}

} // namespace regproof::baseline
