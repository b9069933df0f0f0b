#include "fuzz/formats/ll/graph.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

namespace regproof::fuzz::ll {
namespace {

std::vector<size_t> post_order(const std::vector<std::vector<size_t>>& successors) {
  std::vector<size_t> order;
  std::vector<bool> is_seen(successors.size());
  is_seen[0] = true;
  for (std::vector<std::pair<size_t, size_t>> open{{0, 0}}; !open.empty();) {
    auto& [block, next] = open.back();
    if (next == successors[block].size()) {
      order.push_back(block);
      open.pop_back();
    } else if (const size_t to = successors[block][next++]; !is_seen[to]) {
      is_seen[to] = true;
      open.emplace_back(to, 0);
    }
  }
  return order;
}

void prune_phis(Function& function, const Graph& graph, size_t block) {
  for (std::string& line : function.blocks[block].lines) {
    std::optional<Phi> phi = as_phi(line);
    if (!phi) {
      return;
    }
    Phi pruned{phi->start};
    for (const size_t from : graph.predecessors(block)) {
      const std::string& label = function.blocks[from].label;
      const auto input =
          std::ranges::find(phi->inputs, label, &std::pair<std::string, std::string>::second);
      pruned.inputs.emplace_back(input == phi->inputs.end() ? "zeroinitializer" : input->first,
                                 label);
    }
    if (!std::ranges::is_permutation(pruned.inputs, phi->inputs)) {
      line = pruned.print();
    }
  }
}

/// Leaves the later block without lines.
void join_blocks(Function& function, size_t first, size_t second) {
  Block& later = function.blocks[second];
  while (const std::optional<Phi> phi = as_phi(later.lines[0])) {
    erase_line(function, {second, 0}, phi->inputs.at(0).first);
  }
  std::vector<std::string>& lines = function.blocks[first].lines;
  lines.pop_back();
  std::ranges::move(std::exchange(later.lines, {}), std::back_inserter(lines));
  rename_predecessor(function, later.label, function.blocks[first].label);
}

} // namespace

/// The dominators are found as by Cooper, Harvey and Kennedy.
Graph::Graph(const Function& function)
    : function_(function), successors_(function.blocks.size()),
      predecessors_(function.blocks.size()), dominators_(function.blocks.size(), kNone) {
  std::unordered_map<std::string_view, size_t> numbers;
  for (const Block& block : function.blocks) {
    numbers.emplace(block.label, &block - function.blocks.data());
  }
  for (size_t block = 0; block < function.blocks.size(); ++block) {
    for (const std::string_view name : names_in(function.blocks[block].lines.back())) {
      if (const auto to = numbers.find(name); to != numbers.end()) {
        successors_[block].push_back(to->second);
      }
    }
  }
  const std::vector<size_t> order = post_order(successors_);
  std::vector<size_t> rank(function.blocks.size());
  for (size_t i = 0; i < order.size(); ++i) {
    rank[order[i]] = i;
  }
  for (const size_t block : order | std::views::reverse) {
    for (const size_t to : successors_[block]) {
      predecessors_[to].push_back(block);
    }
  }
  dominators_[0] = 0;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const size_t block : order | std::views::reverse | std::views::drop(1)) {
      size_t common = kNone;
      for (size_t from : predecessors_[block]) {
        common = common == kNone && is_reached(from) ? from : common;
        while (is_reached(from) && from != common) {
          size_t& lower = rank[from] < rank[common] ? from : common;
          lower = dominators_[lower];
        }
      }
      has_changed |= std::exchange(dominators_[block], common) != common;
    }
  }
}

bool Graph::dominates(size_t above, size_t block) const {
  while (block != above && block != 0 && is_reached(block)) {
    block = dominators_[block];
  }
  return block == above;
}

bool Graph::is_in_loop(size_t block) const {
  std::vector<bool> is_seen(successors_.size());
  for (std::vector<size_t> open = successors_[block]; !open.empty() && !is_seen[block];) {
    const size_t next = open.back();
    open.pop_back();
    if (!is_seen[next]) {
      is_seen[next] = true;
      open.insert(open.end(), successors_[next].begin(), successors_[next].end());
    }
  }
  return is_seen[block];
}

std::vector<NamedValue> Graph::values_at(Place place) const {
  std::vector<NamedValue> values;
  for (size_t block = place.block; is_reached(block); block = dominators_[block]) {
    const std::vector<std::string>& lines = function_.blocks[block].lines;
    for (size_t line = block == place.block ? place.line : lines.size(); line-- > 0;) {
      if (std::string type = type_of_result(lines[line]); !type.empty()) {
        values.push_back({std::string(result_of(lines[line])), std::move(type), block});
      }
    }
    if (block == 0) {
      break;
    }
  }
  const std::string& head = function_.head;
  const size_t open = head.find('(', head.find('@')) + 1;
  for (const std::string& argument : split_list(head.substr(open, head.rfind(')') - open))) {
    if (const auto names = names_in(argument); !names.empty()) {
      values.push_back({std::string(names.back()), type_of_result("%x = argument " + argument)});
    }
  }
  std::ranges::reverse(values);
  return values;
}

size_t phi_count(const Block& block) {
  return static_cast<size_t>(std::ranges::count_if(block.lines, [](const std::string& line) {
    return line.find(" = phi ") != std::string::npos;
  }));
}

void replace_everywhere(Function& function, std::string_view name, std::string_view by) {
  for (Block& block : function.blocks) {
    for (std::string& line : block.lines) {
      replace_name(line, name, by);
    }
  }
}

void erase_line(Function& function, Place place, std::string_view by) {
  std::vector<std::string>& lines = function.blocks[place.block].lines;
  const std::string result(result_of(lines[place.line]));
  const std::string replacement(by == result ? "zeroinitializer" : by);
  lines.erase(lines.begin() + static_cast<ptrdiff_t>(place.line));
  if (!result.empty()) {
    replace_everywhere(function, result, replacement);
  }
}

void rename_predecessor(Function& function, std::string_view label, std::string_view by) {
  for (Block& block : function.blocks) {
    for (size_t line = 0, phis = phi_count(block); line < phis; ++line) {
      replace_name(block.lines[line], label, by);
    }
  }
}

void tidy(Function& function) {
  const Graph graph(function);
  const size_t count = function.blocks.size();
  for (size_t block = 0; block < count; ++block) {
    graph.is_reached(block) ? prune_phis(function, graph, block)
                            : function.blocks[block].lines.clear();
  }
  for (size_t first = 0; first < count; ++first) {
    for (size_t last = first; !function.blocks[first].lines.empty() &&
                              graph.successors(last).size() == 1 &&
                              graph.predecessors(graph.successors(last)[0]).size() == 1;) {
      last = graph.successors(last)[0];
      if (!function.blocks[last].lines.empty()) { // Else it has gone along with the one before.
        join_blocks(function, first, last);
      }
    }
  }
  std::erase_if(function.blocks, [](const Block& block) { return block.lines.empty(); });
}

void keep_function(Module& module, size_t kept) {
  std::string needed(module.functions[kept].name());
  for (const std::string& line : module.others) {
    needed += line.starts_with("declare ") ? "" : '\n' + line;
  }
  std::vector<bool> is_kept(module.functions.size());
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t i = 0; i < is_kept.size(); ++i) {
      const Function& function = module.functions[i];
      if (!is_kept[i] && needed.find(function.name()) != std::string::npos) {
        is_kept[i] = has_grown = true;
        needed += print_definitions({.functions = {function}});
      }
    }
  }
  size_t next = 0;
  std::erase_if(module.functions, [&](const Function&) { return !is_kept[next++]; });
}

} // namespace regproof::fuzz::ll
