// The YAML around the bodies of functions. LLVM writes, and people type, only a few of its forms.
#include "alloc/ir/cursor.h"
#include "verifier/mir/names.h"
#include "verifier/mir/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace regproof::verifier::mir {
namespace {

std::string_view trimmed(std::string_view text, std::string_view junk) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(junk)));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

class Documents {
public:
  std::vector<FunctionText> split(std::string_view text) {
    ir::Lines lines(text);
    for (ir::Cursor line; lines.next(line);) {
      const std::string_view rest = line.rest();
      if (line.position().column != 1 || rest.empty() || rest.starts_with("- ")) {
        continue_section(rest);
      } else if (rest.starts_with("---") || rest.starts_with("...")) {
        close(true);
        in_module_ = rest.starts_with("---") && rest.find('|') != std::string_view::npos;
      } else if (rest[0] != '#') {
        start_section(rest, lines.number(), lines.rest());
      }
    }
    close(false);
    return std::move(functions_);
  }

private:
  void continue_section(std::string_view line) {
    if (in_module_) {
      read_module_line(line);
    } else if (section_ != nullptr && !line.empty()) {
      *section_ = {section_->begin(), line.end()};
    }
  }

  void read_module_line(std::string_view line) {
    const size_t at = line.find('@');
    if (line.starts_with("define ") && at != std::string_view::npos) {
      const std::string_view name = line.substr(at + 1, line.find('(', at) - at - 1);
      definitions_[trimmed(name, "\"")] = line.substr(at);
    } else if (line.starts_with("attributes #")) {
      groups_[word_after(line, "#")] = line;
    }
  }

  void start_section(std::string_view line, uint32_t number, std::string_view following) {
    const size_t colon = line.find(':');
    const std::string_view key = trimmed(line.substr(0, colon), " \t");
    const std::string_view value = line.substr(std::min(colon, line.size() - 1) + 1);
    if (colon == std::string_view::npos && section_ == &current_.body) {
      throw ir::InputError({number, 1}, "the lines of a body are indented");
    }
    if (key.starts_with("bb.") || line[0] == '%' || line[0] == '$') {
      throw ir::InputError({number, 1}, "a body follows 'body: |', and its lines are indented");
    }
    section_ = nullptr;
    if (key == "name") {
      if (current_.line != 0) {
        throw ir::InputError({number, 1}, "a second name: a '---' line starts each function");
      }
      current_.name = trimmed(value.substr(0, value.find(" #")), " \t\r'\"");
      current_.line = number;
      current_.head = line;
    } else if (key == "stack" || key == "machineFunctionInfo") {
      section_ = &((key == "stack" ? current_.stack : current_.machine_info) = value);
    } else if (key == "registers") {
      section_ = &(current_.registers = value);
      current_.registers_line = number;
    } else if (key == "body") {
      if (!trimmed(value, " \t").starts_with('|')) {
        throw ir::InputError({number, 1}, "only a body of the form 'body: |' is read");
      }
      section_ = &(current_.body = following.substr(0, 0));
      current_.body_line = number + 1;
      current_.head = {current_.line != 0 ? current_.head.begin() : line.begin(), line.begin()};
    }
  }

  void close(bool closed) {
    section_ = nullptr;
    FunctionText function = std::exchange(current_, {});
    if (function.line == 0 && function.body_line == 0) {
      return;
    }
    if (function.line == 0) {
      throw ir::InputError({function.body_line - 1, 1}, "this function has no 'name:'");
    }
    const std::string name = ir::excerpt(function.name);
    if (function.body_line == 0) {
      throw ir::InputError({function.line, 1},
                           fmt::format("the function {} has no body{}", name,
                                       closed ? "" : ": is the file truncated?"));
    }
    if (!names_.insert(function.name).second) {
      throw ir::InputError({function.line, 1}, fmt::format("two functions are named {}", name));
    }
    function.closed = closed;
    function.attributes = definitions_[function.name];
    function.attribute_group = groups_[word_after(function.attributes, "#")];
    functions_.push_back(function);
  }

  std::vector<FunctionText> functions_;
  FunctionText current_;
  std::string_view* section_ = nullptr;
  bool in_module_ = false;
  std::unordered_map<std::string_view, std::string_view> definitions_;
  std::unordered_map<std::string_view, std::string_view> groups_;
  std::unordered_set<std::string_view> names_;
};

} // namespace

std::string_view value_of(const FunctionText& text, std::string_view key) {
  const size_t at = text.head.find(fmt::format("\n{}:", key));
  const std::string_view rest =
      at == std::string_view::npos ? "" : text.head.substr(at + key.size() + 2);
  return trimmed(rest.substr(0, rest.find('\n')), " \t\r");
}

std::string_view word_after(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) {
    return {};
  }
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of(" \t\r\n\"',"));
}

bool is_mir(std::string_view text) {
  return text.find("\nbody:") != std::string_view::npos ||
         text.find("\rbody:") != std::string_view::npos;
}

std::vector<FunctionText> find_functions(std::string_view text) {
  ir::require_plain_text(text);
  std::vector<FunctionText> functions = Documents().split(text);
  if (functions.empty()) {
    throw ir::InputError({1, 1}, "no MIR function: each has a 'name:' and a 'body: |'");
  }
  return functions;
}

std::vector<Function> read_functions(std::string_view text) {
  std::vector<Function> functions;
  for (const FunctionText& part : find_functions(text)) {
    functions.push_back(read_function(part));
  }
  return functions;
}

std::string_view stated_processor(std::string_view text) {
  const std::string_view attribute = word_after(text, R"("target-cpu"=")");
  return attribute.empty() ? word_after(text, "-mcpu=") : attribute;
}

std::optional<ir::Target> stated_target(std::string_view text) {
  const std::string_view processor = stated_processor(text);
  if (processor.empty()) {
    return std::nullopt;
  }
  const std::optional<ir::Target> named = ir::find_target(processor);
  if (!named) {
    const auto line = std::count(text.begin(), processor.begin(), '\n') + 1;
    throw ir::InputError(
        {static_cast<uint32_t>(line), 1},
        fmt::format("regproof does not know the processor {}; --target names another",
                    ir::excerpt(processor)));
  }
  ir::Target target = *named;
  if (target.info().wave32 && text.find("+wavefrontsize64") == std::string_view::npos) {
    target.wave_size = 32;
  }
  return target;
}

} // namespace regproof::verifier::mir
