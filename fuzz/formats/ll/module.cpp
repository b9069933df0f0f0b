#include "fuzz/formats/ll/module.h"

#include "fuzz/formats/ll/run_line.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>

namespace regproof::fuzz::ll {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r")));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

/// The first of `wanted` that is outside quotes, and with `at_top` outside brackets too.
size_t find_plain(std::string_view text, char wanted, bool at_top) {
  bool in_quotes = false;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == wanted && !in_quotes && (depth == 0 || !at_top)) {
      return at;
    }
    in_quotes = in_quotes != (c == '"');
    if (!in_quotes) {
      depth += std::string_view("([{<").find(c) != kNowhere ? 1 : 0;
      depth -= std::string_view(")]}>").find(c) != kNowhere ? 1 : 0;
    }
  }
  return kNowhere;
}

/// Of the name at the start of `text`, with its sign.
size_t name_length(std::string_view text) {
  if (text.substr(1).starts_with('"')) {
    return std::min(text.find('"', 2), text.size() - 1) + 1;
  }
  const auto is_part = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '_' || c == '-' ||
           c == '$';
  };
  return static_cast<size_t>(std::find_if_not(text.begin() + 1, text.end(), is_part) -
                             text.begin());
}

std::string_view global_name(std::string_view line) {
  const size_t at = find_plain(line, '@', false);
  return at == kNowhere ? "" : line.substr(at, name_length(line.substr(at)));
}

/// A first block without a label has the number after those of the arguments.
std::string first_label(std::string_view head) {
  return fmt::format("%{}", std::ranges::count_if(names_in(head), [](std::string_view name) {
                       return name.find_first_not_of("0123456789", 1) == kNowhere;
                     }));
}

/// The type that `text` starts with.
std::string_view leading_type(std::string_view text) {
  size_t end = std::min(find_plain(text, ' ', true), text.size());
  if (text.substr(end).starts_with(" addrspace(")) {
    end = std::min(text.find(')', end), text.size() - 1) + 1;
  }
  return text.substr(0, end);
}

bool is_type(std::string_view word) {
  return word.starts_with('<') || word.starts_with('{') || word.starts_with('[') ||
         word.starts_with("ptr") || word == "float" || word == "half" || word == "double" ||
         word == "bfloat" ||
         (word.size() > 1 && word[0] == 'i' && word[1] >= '1' && word[1] <= '9');
}

/// Passes over opcodes, flags and attributes.
std::string_view first_type(std::string_view text) {
  for (std::string_view word; !(word = leading_type(text)).empty();
       text = trimmed(text.substr(word.size()))) {
    if (is_type(word) || word[0] == '%') {
      return word[0] == '%' ? "" : word;
    }
  }
  return "";
}

void add_line(Function& function, std::string_view line) {
  if (line.ends_with(':')) {
    function.blocks.push_back({fmt::format("%{}", line.substr(0, line.size() - 1))});
    return;
  }
  if (function.blocks.empty()) {
    function.blocks.push_back({first_label(function.head)});
  }
  std::vector<std::string>& lines = function.blocks.back().lines;
  if (!lines.empty() && lines.back().starts_with("switch ") && lines.back().find(']') == kNowhere) {
    (lines.back() += ' ') += line;
  } else {
    lines.emplace_back(line);
  }
}

} // namespace

std::string_view Function::name() const {
  return global_name(head);
}

size_t Function::instruction_count() const {
  return std::transform_reduce(blocks.begin(), blocks.end(), size_t{0}, std::plus(),
                               [](const Block& block) { return block.lines.size(); });
}

size_t Module::instruction_count() const {
  return std::transform_reduce(functions.begin(), functions.end(), size_t{0}, std::plus(),
                               std::mem_fn(&Function::instruction_count));
}

std::optional<Module> parse_module(std::string_view text) {
  Module module{llvm::read_run_line(text).options};
  bool in_body = false;
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    const std::string_view line =
        trimmed(text.substr(0, std::min(end, find_plain(text.substr(0, end), ';', false))));
    if (line.empty()) {
      continue;
    }
    if (in_body && line == "}") {
      in_body = false;
    } else if (in_body) {
      add_line(module.functions.back(), line);
    } else if (line.starts_with("define ") && line.ends_with('{')) {
      module.functions.push_back({std::string(trimmed(line.substr(0, line.size() - 1)))});
      in_body = true;
    } else {
      module.others.emplace_back(line);
    }
  }
  const auto is_whole = [](const Function& function) {
    return !function.blocks.empty() &&
           std::ranges::none_of(function.blocks,
                                [](const Block& block) { return block.lines.empty(); });
  };
  return !in_body && !module.functions.empty() && std::ranges::all_of(module.functions, is_whole)
             ? std::optional(std::move(module))
             : std::nullopt;
}

std::string print_definitions(const Module& module) {
  std::string bodies;
  for (const Function& function : module.functions) {
    (bodies += function.head) += " {\n";
    for (const Block& block : function.blocks) {
      bodies.append(block.label, 1) += ":\n";
      for (const std::string& line : block.lines) {
        ((bodies += "  ") += line) += '\n';
      }
    }
    bodies += "}\n";
  }
  const bool has_globals = std::ranges::any_of(
      module.others, [](const std::string& line) { return line[0] == '@' || line[0] == '!'; });
  std::string before;
  std::string after;
  for (const std::string& line : module.others) {
    if (!line.starts_with("declare ") || bodies.find(global_name(line)) != kNowhere ||
        (has_globals && !global_name(line).starts_with("@llvm."))) {
      ((line[0] == '!' || line.starts_with("attributes ") ? after : before) += line) += '\n';
    }
  }
  return before + bodies + after;
}

std::string print_module(const Module& module) {
  return fmt::format("; RUN: llc {} -o - %s\n{}", fmt::join(module.options, " "),
                     print_definitions(module));
}

bool is_self_contained(const Module& module) {
  return module.functions.size() == 1 &&
         std::ranges::all_of(module.others, [](const std::string& line) {
           return line.starts_with("declare ") && line.find('#') == kNowhere;
         });
}

std::vector<std::string_view> names_in(std::string_view line) {
  std::vector<std::string_view> names;
  for (size_t at = 0; (at = find_plain(line, '%', false)) != kNowhere;
       line.remove_prefix(at + names.back().size())) {
    names.push_back(line.substr(at, name_length(line.substr(at))));
  }
  return names;
}

std::string_view result_of(std::string_view line) {
  return line.starts_with('%') ? line.substr(0, name_length(line)) : "";
}

std::string type_of_result(std::string_view line) {
  const size_t equals = line.find(" = ");
  if (result_of(line).empty() || equals == kNowhere) {
    return "";
  }
  const std::string_view rest = line.substr(equals + 3);
  const std::string_view opcode = rest.substr(0, rest.find(' '));
  const std::vector<std::string> parts = split_list(rest);
  const std::string_view first = first_type(parts[0]);
  const size_t times = first.find(" x ");
  if (opcode == "icmp" || opcode == "fcmp") {
    return times == kNowhere ? "i1" : "";
  }
  if (opcode == "extractelement" || opcode == "shufflevector") {
    const std::string_view lanes = opcode[0] == 's' ? first_type(parts.back()) : "";
    return times == kNowhere
               ? ""
               : std::string(lanes.substr(0, lanes.find(" x "))) +
                     std::string(opcode[0] == 's'
                                     ? first.substr(times)
                                     : first.substr(times + 3, first.size() - times - 4));
  }
  if (const size_t to = parts[0].rfind(" to ");
      to != kNowhere && parts[0].find("call ") == kNowhere) {
    return std::string(first_type(std::string_view(parts[0]).substr(to + 4)));
  }
  constexpr auto kOtherwise = std::to_array<std::string_view>(
      {"getelementptr", "alloca", "extractvalue", "atomicrmw", "cmpxchg"});
  return std::ranges::count(kOtherwise, opcode) != 0
             ? ""
             : std::string(opcode == "select" ? first_type(parts.back()) : first);
}

void replace_name(std::string& line, std::string_view name, std::string_view by) {
  if (line.find(name) == kNowhere) {
    return;
  }
  std::string edited;
  const char* from = line.data();
  for (const std::string_view found : names_in(line)) {
    if (found == name) {
      edited.append(from, found.data()).append(by);
      from = found.data() + found.size();
    }
  }
  line = edited.append(from);
}

std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> parts;
  for (size_t end = 0; !trimmed(list).empty(); list.remove_prefix(std::min(end + 1, list.size()))) {
    end = std::min(find_plain(list, ',', true), list.size());
    parts.emplace_back(trimmed(list.substr(0, end)));
  }
  return parts;
}

std::string Phi::print() const {
  std::string line = start;
  for (const auto& [value, block] : inputs) {
    line += fmt::format("{} [ {}, {} ]", line.size() == start.size() ? "" : ",", value, block);
  }
  return line;
}

std::optional<Phi> as_phi(std::string_view line) {
  const size_t name = result_of(line).size();
  if (name == 0 || !line.substr(name).starts_with(" = phi ")) {
    return std::nullopt;
  }
  Phi phi;
  for (const std::string& part : split_list(line)) {
    std::string_view entry = part;
    if (phi.start.empty()) { // The entry is its last pair of brackets.
      size_t open = 0;
      for (size_t next = 0; (next = find_plain(entry.substr(open + 1), '[', true)) != kNowhere &&
                            entry[open] != '[';) {
        open += next + 1;
      }
      const size_t end =
          open + 1 +
          std::min(find_plain(entry.substr(open + 1), ']', true), entry.size() - open - 2);
      open = end + 1 == entry.size() ? open : std::min(entry.find('[', end), entry.size() - 1);
      phi.start = trimmed(entry.substr(0, open));
      entry.remove_prefix(open);
    }
    if (const auto halves = split_list(entry.substr(1, entry.size() - 2));
        entry[0] == '[' && halves.size() == 2) {
      phi.inputs.emplace_back(halves[0], halves[1]);
    }
  }
  return phi;
}

std::optional<unsigned> cap_of(const Function& function, std::string_view attribute) {
  const size_t at = function.head.find(attribute);
  unsigned cap = 0;
  const std::string_view digits =
      std::string_view(function.head)
          .substr(at == kNowhere ? 0 : std::min(at + attribute.size() + 3, function.head.size()));
  return at != kNowhere && std::from_chars(digits.data(), digits.data() + digits.size(), cap).ec ==
                               std::errc()
             ? std::optional(cap)
             : std::nullopt;
}

void set_cap(Function& function, std::string_view attribute, std::optional<unsigned> cap) {
  std::string& head = function.head;
  const auto spelled = [attribute](unsigned registers) {
    return fmt::format(R"( "{}"="{}")", attribute, registers);
  };
  if (const std::optional<unsigned> old = cap_of(function, attribute);
      old && head.find(spelled(*old)) != kNowhere) {
    head.erase(head.find(spelled(*old)), spelled(*old).size());
  }
  if (cap) { // Attributes stand before these.
    const size_t from = head.rfind(')');
    size_t at = head.size();
    for (const char* later : {" section ", " comdat", " align ", " !"}) {
      at = std::min(at, head.find(later, from));
    }
    head.insert(at, spelled(*cap));
  }
}

} // namespace regproof::fuzz::ll
