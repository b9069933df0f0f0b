#include "fuzz/formats/ll/simplifications.h"

#include "fuzz/formats/ll/writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace regproof::fuzz::ll {
namespace {

/// A line, in a way that outlasts edits elsewhere: by its result, or else by its block and text.
struct LineKey {
  std::string function;
  std::string label;
  std::string line;

  /// Calls `edit`, if the line is still there.
  bool apply(Module& module, const std::function<bool(Function&, Place)>& edit) const {
    const auto owner = std::ranges::find(module.functions, function, &Function::name);
    for (size_t block = 0; owner != module.functions.end() && block < owner->blocks.size();
         ++block) {
      const std::vector<std::string>& lines = owner->blocks[block].lines;
      const auto found = std::ranges::find_if(lines, [&](const std::string& other) {
        return result_of(line).empty() ? other == line && owner->blocks[block].label == label
                                       : result_of(other) == result_of(line);
      });
      if (found != lines.end()) {
        return edit(*owner, {block, static_cast<size_t>(found - lines.begin())});
      }
    }
    return false;
  }
};

/// The last first, since a reader must go before what it reads can.
std::vector<LineKey> keys_of(const Module& module, bool terminators) {
  std::vector<LineKey> keys;
  for (const Function& function : module.functions) {
    for (const Block& block : function.blocks) {
      for (const std::string& line : block.lines) {
        if ((&line == &block.lines.back()) == terminators) {
          keys.push_back({std::string(function.name()), block.label, line});
        }
      }
    }
  }
  std::ranges::reverse(keys);
  return keys;
}

Edit at(const LineKey& key, std::function<bool(Function&, Place)> edit) {
  return [key, edit = std::move(edit)](Module& module) { return key.apply(module, edit); };
}

std::string& line_at(Function& function, Place place) {
  return function.blocks[place.block].lines[place.line];
}

/// Its one predecessor goes straight on to its successor.
bool skip_block(Function& function, Place place) {
  const Graph graph(function);
  const auto& before = graph.predecessors(place.block);
  const auto& after = graph.successors(place.block);
  if (place.line != 0 || before.size() != 1 || after.size() != 1 ||
      std::ranges::count(graph.successors(before[0]), after[0]) != 0) {
    return false;
  }
  const std::string label = function.blocks[place.block].label;
  replace_name(function.blocks[before[0]].lines.back(), label, function.blocks[after[0]].label);
  rename_predecessor(function, label, function.blocks[before[0]].label);
  tidy(function);
  return true;
}

/// By the `rank`th choice: its own operands come first, and then the latest values.
bool forward(Function& function, Place place, size_t rank) {
  const std::string line = line_at(function, place);
  const Value old = value_named(std::string(result_of(line)), type_of_result(line));
  const Graph graph(function);
  const bool is_phi = as_phi(line).has_value();
  const std::vector<std::string_view> read = names_in(line);
  std::vector<std::string> choices;
  ptrdiff_t operands = 0;
  for (NamedValue& named : graph.values_at({place.block, is_phi ? 0 : place.line})) {
    Value other = value_named(std::move(named.name), std::move(named.type));
    other.is_uniform =
        other.is_uniform && (named.block == place.block || !graph.is_in_loop(named.block));
    if (can_stand_for(other, old)) {
      const bool is_read = std::ranges::count(read, other.name) != 0;
      choices.insert(choices.begin() + (is_read ? 0 : operands), std::move(other.name));
      operands += is_read ? 1 : 0;
    }
  }
  const bool makes_uniform =
      !old.is_uniform && (line.find("readfirstlane") != kNowhere || line.find("=s") != kNowhere);
  if (rank >= choices.size() || makes_uniform) {
    return false;
  }
  erase_line(function, place, choices[rank]);
  return true;
}

/// `START asm sideeffect "TEXT", "CONSTRAINTS"(ARGUMENTS)`, whose text is only a comment.
struct Assembly {
  std::string start;
  std::vector<std::string> constraints;
  std::vector<std::string> arguments;

  static std::optional<Assembly> read(const std::string& line) {
    const size_t text = line.find(R"( asm sideeffect "; )");
    const size_t list = line.find(R"(", ")", text);
    const size_t open = line.find("\"(", list + 4);
    if (text == kNowhere || list == kNowhere || open == kNowhere || !line.ends_with(')')) {
      return std::nullopt;
    }
    return Assembly{line.substr(0, text), split_list(line.substr(list + 4, open - list - 4)),
                    split_list(line.substr(open + 2, line.size() - open - 3))};
  }

  [[nodiscard]] size_t results() const {
    return static_cast<size_t>(std::ranges::count_if(
        constraints, [](const std::string& one) { return one.starts_with('='); }));
  }

  [[nodiscard]] std::string print() const {
    std::string text = results() != 0 ? "; def" : (arguments.empty() ? "; busy" : "; use");
    for (size_t i = 0; i < results() + arguments.size(); ++i) {
      text += fmt::format("{} ${}", i == results() && i != 0 ? " from" : "", i);
    }
    return fmt::format(R"({} asm sideeffect "{}", "{}"({}))", start, text,
                       fmt::join(constraints, ","), fmt::join(arguments, ", "));
  }
};

bool drop_constraint(std::string& line, size_t index) {
  std::optional<Assembly> call = Assembly::read(line);
  if (!call || index >= call->constraints.size()) {
    return false;
  }
  const size_t results = call->results();
  if (std::string& constraint = call->constraints[index]; index < results) {
    if (constraint.size() == 2) {
      return false;
    }
    constraint = {'=', constraint[2]}; // Neither early nor fixed.
  } else {
    call->constraints.erase(call->constraints.begin() + static_cast<ptrdiff_t>(index));
    if (index - results < call->arguments.size()) {
      call->arguments.erase(call->arguments.begin() + static_cast<ptrdiff_t>(index - results));
    }
  }
  line = call->print();
  return true;
}

bool make_definition(Function& function, Place place) {
  std::string line = line_at(function, place);
  const Value result = value_named(std::string(result_of(line)), type_of_result(line));
  if (result.type.empty() || result.type == "i1" || result.type.find_first_of("{[") != kNowhere ||
      line.find(" asm ") != kNowhere) {
    return false;
  }
  Block& block = function.blocks[place.block];
  block.lines.erase(block.lines.begin() + static_cast<ptrdiff_t>(place.line));
  line = fmt::format(R"({} = call {} asm sideeffect "; def $0", "={}"())", result.name, result.type,
                     result.is_uniform ? 's' : 'v');
  block.lines.insert(block.lines.begin() +
                         static_cast<ptrdiff_t>(std::max(place.line, phi_count(block))),
                     std::move(line));
  return true;
}

bool drop_argument(Function& function, size_t index) {
  std::string& head = function.head;
  const size_t open = head.find('(', head.find('@')) + 1;
  const size_t length = head.rfind(')') - open;
  std::vector<std::string> arguments = split_list(head.substr(open, length));
  if (index >= arguments.size() || names_in(arguments[index]).empty()) {
    return false;
  }
  replace_everywhere(function, names_in(arguments[index]).back(), "zeroinitializer");
  arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(index));
  head.replace(open, length, fmt::to_string(fmt::join(arguments, ", ")));
  return true;
}

void erase_references(Module& module, const std::regex& reference) {
  const auto erase = [&reference](std::string& line) {
    line = std::regex_replace(line, reference, "");
  };
  std::ranges::for_each(module.others, erase);
  for (Function& function : module.functions) {
    erase(function.head);
    for (Block& block : function.blocks) {
      std::ranges::for_each(block.lines, erase);
    }
  }
}

} // namespace

std::vector<Edit> function_choices(const Module& module) {
  std::vector<Edit> edits;
  edits.reserve(module.functions.size());
  for (const Function& function : module.functions) {
    edits.emplace_back([name = std::string(function.name())](Module& edited) {
      const size_t before = edited.functions.size();
      const auto kept = std::ranges::find(edited.functions, name, &Function::name);
      if (kept != edited.functions.end()) {
        keep_function(edited, static_cast<size_t>(kept - edited.functions.begin()));
      }
      return edited.functions.size() < before;
    });
  }
  return edits;
}

std::vector<Edit> branch_removals(const Module& module) {
  std::vector<Edit> edits;
  std::vector<LineKey> keys = keys_of(module, true);
  std::ranges::reverse(keys); // An outer branch takes the inner ones along.
  for (const LineKey& key : keys) {
    for (size_t way = 0; way < 2; ++way) {
      edits.push_back(at(key, [way](Function& function, Place place) {
        const std::vector<size_t> ways = Graph(function).successors(place.block);
        if (ways.size() < 2) {
          return way == 0 && skip_block(function, place);
        }
        line_at(function, place) = "br label " + function.blocks[ways[ways.size() - 1 - way]].label;
        tidy(function);
        return true;
      }));
    }
  }
  return edits;
}

std::vector<Edit> line_removals(const Module& module, size_t run) {
  const std::vector<LineKey> keys = keys_of(module, false);
  std::vector<Edit> edits;
  for (size_t first = 0; first < keys.size(); first += run) {
    const std::span<const LineKey> part =
        std::span(keys).subspan(first, std::min(run, keys.size() - first));
    edits.emplace_back([doomed = std::vector(part.begin(), part.end())](Module& edited) {
      return 0 != std::ranges::count_if(doomed, [&edited](const LineKey& key) {
               return key.apply(edited, [](Function& function, Place place) {
                 erase_line(function, place);
                 return true;
               });
             });
    });
  }
  return edits;
}

std::vector<Edit> forwardings(const Module& module) {
  constexpr size_t kChoices = 2;
  std::vector<Edit> edits;
  for (size_t rank = 0; rank < kChoices; ++rank) {
    for (const LineKey& key : keys_of(module, false)) {
      if (!type_of_result(key.line).empty()) {
        edits.push_back(at(key, [rank](Function& function, Place place) {
          return forward(function, place, rank);
        }));
      }
    }
  }
  return edits;
}

std::vector<Edit> line_simplifications(const Module& module) {
  std::vector<Edit> edits;
  for (const LineKey& key : keys_of(module, false)) {
    edits.push_back(at(key, make_definition));
    const std::optional<Assembly> call = Assembly::read(key.line);
    for (size_t index = call ? call->constraints.size() : 0; index-- > 0;) {
      edits.push_back(at(key, [index](Function& function, Place place) {
        return drop_constraint(line_at(function, place), index);
      }));
    }
  }
  return edits;
}

std::vector<Edit> setting_removals(const Module& module) {
  std::vector<Edit> edits;
  for (const std::string& option : module.options) {
    if (!option.starts_with("-mtriple") && !option.starts_with("-mcpu") &&
        !option.starts_with("-mattr") && !option.starts_with("-global-isel-")) {
      edits.emplace_back([option](Module& edited) {
        return 0 != std::erase_if(edited.options, [&option](const std::string& other) {
                 return other.starts_with(option);
               });
      });
    }
  }
  for (const std::string_view cap : {kSgprCap, kVgprCap}) {
    edits.emplace_back([cap](Module& edited) {
      const std::string before = edited.functions[0].head;
      set_cap(edited.functions[0], cap, std::nullopt);
      return edited.functions[0].head != before;
    });
  }
  for (size_t index = module.functions.size() == 1 ? names_in(module.functions[0].head).size() : 0;
       index-- > 0;) {
    edits.emplace_back(
        [index](Module& edited) { return drop_argument(edited.functions[0], index); });
  }
  // These may well be needed, and then llc refuses the candidate.
  for (const std::string_view start :
       {"!", "@", "%", "attributes ", "source_filename", "target "}) {
    edits.emplace_back([start](Module& edited) {
      if (std::erase_if(edited.others, [start](const std::string& line) {
            return line.starts_with(start);
          }) == 0) {
        return false;
      }
      if (start == "!" || start == "attributes ") {
        erase_references(edited, std::regex(start == "!" ? R"(,? ![\w.]+ !\d+)" : R"( #\d+)"));
      }
      return true;
    });
  }
  return edits;
}

} // namespace regproof::fuzz::ll
